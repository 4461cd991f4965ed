import { z } from 'zod';
import { configOfPool } from '../../../config/config.js';
import type { PoolInfo } from '../../../core/batch.js';
import { isFailure } from '../../../core/errors.js';
import { total } from '../../../core/node-counts.js';
import { isTesPool, WHY_NOT_TES } from '../../../core/pool-makers.js';
import { isRefusedForCertificates } from '../../../pools/certificates/retired-store.js';
import { rememberedIn } from '../../../pools/ownership/cycle.js';
import { ownerOf } from '../../../pools/ownership/marks.js';
import { inheritanceOf, originOf } from '../../../pools/ownership/origin.js';
import { adviceOnMax } from '../../../pools/ownership/standing.js';
import { isMark } from '../../../pools/state/metadata.js';
import { adoptionChange } from '../../../reports/adoption/change.js';
import { type AdoptionChange, adoptReplySchema } from '../../../reports/schemas/adoption.js';
import { type PoolRecord, readPool } from '../../../reports/status/fleet.js';
import { poolView } from '../../../reports/status/pool-view.js';
import { priceOfPool } from '../../../reports/status/price-terms.js';
import type { Keeper } from '../../keeper/keeper.js';
import {
  type Asked,
  batchOf,
  commandPool,
  notInBatch,
  poolParams,
  poolQuery,
  poolVerb,
  requireState,
  VERB_STATUSES,
} from '../routing/pool-route.js';
import { Refusal } from '../routing/problem.js';
import { commandReply, type Route, route } from '../routing/route.js';

function migrateFirst({ state }: PoolRecord): string {
  return `Batch refuses changes to a pool that refers to its retired certificate store. Run: poolkeeper certificate migrate ${state.id}`;
}

/** Undefined where Batch does not answer just now: the request is stored all the same, and a pass checks again. */
async function livePool(keeper: Keeper, pool: PoolRecord): Promise<PoolInfo | undefined> {
  try {
    return await (await batchOf(keeper, pool)).getPool(pool.state.id);
  } catch (error) {
    if (isFailure(error, 'notFound')) throw notInBatch(pool);
    if (isRefusedForCertificates(error))
      throw new Refusal(409, `Pool ${pool.state.id} cannot be read. ${migrateFirst(pool)}`);
    if (isFailure(error, 'unavailable', 'throttled')) return undefined;
    throw error;
  }
}

function otherOwner({ owner }: PoolRecord, info: PoolInfo | undefined): string | undefined {
  const id = info && ownerOf(info.metadata);
  return id === owner.state.installation ? undefined : id;
}

function changeOf(pool: PoolRecord, info: PoolInfo): AdoptionChange {
  const origin = originOf(info, rememberedIn(pool.state));
  const { max, spotShare } =
    (origin.saved ?? origin.size)
      ? inheritanceOf(origin, info.slotsPerNode)
      : (pool.state.inherited ?? { spotShare: 0 });
  const before = origin.saved
    ? ({ policy: 'formula', max: max ?? null, spotShare } as const)
    : ({ policy: 'fixed', max: max ?? 0, spotShare } as const);
  const entry = configOfPool(pool.owner.account, pool.state.id) ?? pool.config;
  const change = adoptionChange(entry, before, info.vmSize, priceOfPool(pool));
  const wanted = change.after.max === null ? undefined : pool.state.status?.wanted;
  return { ...change, nodes: wanted && { now: total(info.current), wanted: total(wanted) } };
}

function whyNotAdopted(
  pool: PoolRecord,
  info: PoolInfo | undefined,
  change: AdoptionChange | undefined,
  force: boolean,
): string | undefined {
  const { config, state, owner } = pool;
  const byTes = info ? isTesPool(info) : state.status?.conditions.some(({ code }) => code === 'ManagedByTes');
  if (byTes) return `${WHY_NOT_TES}.`;
  if (config.leaving) return 'it has left the config. Put it back first.';
  if (config.mode === 'observe')
    return (
      `it is in observe mode, so nothing would size it. Set pools.${config.name}.mode to enforce. ` +
      `To do that in your config file and adopt in one step, run: poolkeeper adopt ${state.id} --enforce FILE`
    );
  if (state.pause ?? owner.state.pause) return 'it is paused, so nothing would size it. Resume it first.';
  if (info?.state === 'deleting') return 'it is being deleted.';
  if (state.status?.conditions.some(({ code }) => code === 'CertificateRetired')) return migrateFirst(pool);
  if (change ? change.after.max === null : config.lacksMax) return `it has no max. ${adviceOnMax(config)}`;
  const other = otherOwner(pool, info);
  return other && !force
    ? `another installation (${other}) manages it. To take it over, adopt it with force.`
    : undefined;
}

const release = {
  type: 'release',
  name: 'release',
  summary: 'Give the pool back the formula, made safe, or the fixed size that it had.',
  evenIfUnseen: true,
  input: z.strictObject({
    force: z.boolean().default(false).describe('Go ahead though its queue workers may hold messages.'),
  }),
};

async function releaseCommand(
  pool: PoolRecord,
  keeper: Keeper,
  { force }: { force: boolean },
): Promise<Asked> {
  const { config, state } = pool;
  const info = await livePool(keeper, pool);
  const other = otherOwner(pool, info);
  if (other)
    throw new Refusal(409, `Another installation (${other}) manages pool ${state.id}. Release it there.`);
  const untouched = !state.ownership && !info?.metadata.some(isMark);
  // Recording a release would keep out an installation that is only now being tried.
  return config.mode === 'observe' && untouched ? { type: 'evaluate' } : { type: 'release', force };
}

export const ADOPTION_VERBS: readonly Route[] = [
  route({
    method: 'post',
    path: '/pools/{pool}/adopt',
    role: 'operator',
    summary: "Save the pool's formula or fixed size, and take over at the pool's present size.",
    params: poolParams,
    query: poolQuery,
    body: z.strictObject({
      force: z.boolean().default(false).describe('Take the pool from another installation.'),
      dryRun: z.boolean().default(false).describe('Only say what would change.'),
    }),
    reply: adoptReplySchema,
    statuses: VERB_STATUSES,
    async handle({ keeper, caller, params, query, body: { force, dryRun } }) {
      const pool = await readPool(keeper, params.pool, query.account);
      requireState(pool);
      const info = await livePool(keeper, pool);
      const change = info && changeOf(pool, info);
      const refusal = whyNotAdopted(pool, info, change, force);
      if (dryRun) {
        if (!change)
          throw new Refusal(503, `Batch does not answer just now, so pool ${pool.state.id} cannot be read.`);
        return { applied: false, pool: poolView(pool), change, refusal };
      }
      if (refusal) throw new Refusal(409, `Pool ${pool.state.id} was not adopted: ${refusal}`);
      return commandReply({
        ...(await commandPool(keeper, pool, { type: 'adopt', force }, caller.name)),
        change,
      });
    },
  }),
  poolVerb(release, releaseCommand),
];
