// The sandbox's control API: figures, quota, preemption, broken nodes, signals, injected faults, and stopping the apps.
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { KEY_HEADER, sameSecret } from '../../app/http/auth/guard.js';
import { problem } from '../../app/http/routing/problem.js';
import { duration } from '../../config/fields.js';
import { parseInput } from '../../config/schema-findings.js';
import { DAY, isoTime, MINUTE, SECOND } from '../../core/clock.js';
import { decodeText } from '../../core/decode.js';
import { InputError, messageOf } from '../../core/errors.js';
import { listSome, nearest } from '../../core/text.js';
import { type BatchModel, BatchRefusal } from '../../model/batch/index.js';
import { CALLERS, type SandboxGate } from './kit/gate.js';
import type { Hosts } from './kit/hosts.js';
import type { BatchApi } from './kit/stand-in.js';
import { type SignalBoard, signalsIn } from './signals/board.js';
import { listSignals, setSignal, signalBody } from './signals/control.js';
import type { WorkerLosses } from './world/worker-losses.js';
import type { SandboxAccount, World } from './world/world.js';

const MAX_BODY_KB = 64;
const CALLS =
  'GET /stats, PUT /quota, POST /preempt, POST /spot-outage, POST /break-nodes, PUT /new-nodes, PUT /old-certificates, PUT /faults, PUT /omissions, GET /signals, PUT /signals, PUT /app and PUT /watchdog';

const account = z.string().optional();
const amount = z.int().min(0).optional();
const quotaBody = z.strictObject({ account, dedicatedCores: amount, spotCores: amount, jobs: amount });
const outageBody = z.strictObject({ account, duration: duration({ min: SECOND, max: 30 * DAY }) });
const nodesBody = z.strictObject({ account, pool: z.string(), count: z.int().min(0) });
const newNodesBody = z.strictObject({ account, pool: z.string(), fail: z.boolean() });
const oldCertificatesBody = z.strictObject({
  account,
  pool: z.string(),
  thumbprints: z.array(z.string().regex(/^[\da-f]{40}$/i, 'give 40 hexadecimal digits')),
});
const runningBody = z.strictObject({ running: z.boolean() });
const omissionsBody = z.array(
  z.strictObject({ kind: z.enum(['pool', 'node', 'job']), id: z.string(), fields: z.array(z.string()) }),
);
const faultsBody = z.array(
  z.strictObject({
    service: z.enum(['batch', 'arm', 'serviceBus', 'keyVault', 'prices']),
    share: z.number().min(0).max(1),
    caller: z.enum(CALLERS).optional(),
    onlyWrites: z.boolean().optional(),
    status: z.int().min(400).max(599).optional(),
    latencyMs: z
      .number()
      .min(0)
      .max(10 * MINUTE)
      .optional(),
  }),
);

interface Stats {
  now: string;
  requests: { batch: number; arm: number; serviceBus: number; keyVault: number };
  apiVersions: Record<BatchApi, string[]>;
  poolkeeperApiVersions: Record<BatchApi, string[]>;
  tasksInterrupted: number;
  workersInterrupted: number;
  paidNodeSeconds: number;
}

class NotFound extends InputError {}

function listed({ batch, batchManagement }: Record<BatchApi, Set<string>>): Record<BatchApi, string[]> {
  return { batch: [...batch].sort(), batchManagement: [...batchManagement].sort() };
}

async function statsOf(world: World, gate: SandboxGate, losses: WorkerLosses): Promise<Stats> {
  const now = isoTime(world.now());
  const { batch, arm, serviceBus, keyVault } = gate.requests;
  const stats = {
    now,
    requests: { batch, arm, serviceBus, keyVault },
    apiVersions: listed(gate.apiVersions),
    poolkeeperApiVersions: listed(gate.poolkeeperApiVersions),
    tasksInterrupted: 0,
    workersInterrupted: await losses.count(),
    paidNodeSeconds: 0,
  };
  for (const { model } of world.accounts) {
    const { tasksInterrupted, paidNodeSeconds } = model.figures();
    stats.tasksInterrupted += tasksInterrupted;
    stats.paidNodeSeconds += paidNodeSeconds.dedicated + paidNodeSeconds.spot;
  }
  return stats;
}

function notFound(what: string, name: string, names: string[]): NotFound {
  const meant = nearest(name, names);
  const advice = meant ? `Did you mean ${meant}?` : `There is ${listSome(names, 5) || 'none yet'}.`;
  return new NotFound(`There is no ${what} "${name.slice(0, 100)}". ${advice}`);
}

/** Up to date with the clock. All of them, where none is named. */
function accountsNamed(world: World, name: string | undefined): SandboxAccount[] {
  world.now();
  if (name === undefined) return world.accounts;
  const named = world.accounts.filter((candidate) => candidate.name === name);
  if (named.length > 0) return named;
  throw notFound(
    'account',
    name,
    world.accounts.map((candidate) => candidate.name),
  );
}

function modelOfPool(world: World, { account: name, pool }: { account?: string; pool: string }): BatchModel {
  const accounts = accountsNamed(world, name);
  const idsIn = ({ model }: SandboxAccount): string[] => model.listPools().map(({ id }) => id);
  const holders = accounts.filter((holder) =>
    idsIn(holder).some((id) => id.toLowerCase() === pool.toLowerCase()),
  );
  if (!holders[0]) throw notFound('pool', pool, accounts.flatMap(idsIn));
  if (holders.length === 1) return holders[0].model;
  const names = listSome(holders.map((holder) => holder.name));
  throw new InputError(`Pool ${pool} is in several accounts (${names}). Add "account" to say which.`);
}

async function bodyOf<Schema extends z.ZodType>({ req }: Context, schema: Schema): Promise<z.output<Schema>> {
  const text = decodeText(new Uint8Array(await req.arrayBuffer()), 'The body');
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new InputError('The body must be JSON.');
  }
  const parsed = parseInput(schema, value);
  if (!parsed.ok) throw new InputError(parsed.why);
  return parsed.value;
}

function refusalOf(error: Error): Response {
  if (error instanceof InputError) return problem(error instanceof NotFound ? 404 : 400, error.message);
  return problem(error instanceof BatchRefusal ? 409 : 500, messageOf(error));
}

export function controlApp(
  world: World,
  gate: SandboxGate,
  hosts: Hosts,
  losses: WorkerLosses,
  adminKey: string,
  signals: SignalBoard,
): Hono {
  const tooLarge = (): Response => problem(413, `The body is larger than the limit of ${MAX_BODY_KB} KB.`);
  return new Hono()
    .onError(refusalOf)
    .notFound(() => problem(404, `The control calls are ${CALLS}.`))
    .use(async ({ req }, next) => {
      if (sameSecret(req.header(KEY_HEADER) ?? '', adminKey)) return next();
      return problem(401, `Send the admin key in the ${KEY_HEADER} header.`);
    })
    .use(bodyLimit({ maxSize: MAX_BODY_KB * 1024, onError: tooLarge }))
    .get('/stats', async () => Response.json(await statsOf(world, gate, losses)))
    .put('/quota', async (context) => {
      const { account: name, ...quota } = await bodyOf(context, quotaBody);
      if (Object.keys(quota).length === 0) throw new InputError('Give dedicatedCores, spotCores or jobs.');
      for (const { model } of accountsNamed(world, name)) model.setQuota(quota);
      return Response.json(quota);
    })
    .post('/preempt', async (context) => {
      const body = await bodyOf(context, nodesBody);
      return Response.json({ nodes: modelOfPool(world, body).preempt(body.pool, body.count) });
    })
    .post('/spot-outage', async (context) => {
      const body = await bodyOf(context, outageBody);
      for (const { model } of accountsNamed(world, body.account)) model.startSpotOutage(body.duration);
      return Response.json({ until: isoTime(world.now() + body.duration) });
    })
    .post('/break-nodes', async (context) => {
      const body = await bodyOf(context, nodesBody);
      return Response.json({ nodes: modelOfPool(world, body).breakNodes(body.pool, body.count) });
    })
    .put('/new-nodes', async (context) => {
      const body = await bodyOf(context, newNodesBody);
      modelOfPool(world, body).setNewNodeFault(
        body.pool,
        body.fail ? { state: 'starttaskfailed' } : undefined,
      );
      return Response.json(body);
    })
    .put('/old-certificates', async (context) => {
      const body = await bodyOf(context, oldCertificatesBody);
      modelOfPool(world, body).seedCertificateReferences(body.pool, body.thumbprints);
      return Response.json(body);
    })
    .put('/:name{(?:app|watchdog)}', async (context) => {
      const body = await bodyOf(context, runningBody);
      await hosts.setRunning(context.req.param('name') === 'app' ? 'app' : 'watchdog', body.running);
      return Response.json(body);
    })
    .put('/omissions', async (context) => {
      gate.omissions = await bodyOf(context, omissionsBody);
      return Response.json(gate.omissions);
    })
    .get('/signals', async () => Response.json({ signals: await listSignals(signals) }))
    .put('/signals', async (context) => {
      const body = await bodyOf(context, signalBody);
      const all = signalsIn(await signals.config());
      const named = all.filter(({ name }) => name === body.signal);
      if (named.length === 0)
        throw notFound('signal', body.signal, [...new Set(all.map(({ name }) => name))]);
      setSignal(signals, named, body);
      return Response.json(body);
    })
    .put('/faults', async (context) => {
      const faults = await bodyOf(context, faultsBody);
      gate.setFaults(faults);
      return Response.json(faults);
    });
}
