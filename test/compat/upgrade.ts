// An earlier release's Function App runs against the stand-ins and is killed in mid-rollout. Today's then
// starts on the same storage.
import { deepStrictEqual as same, ok } from 'node:assert';
import { ContainerClient } from '@azure/storage-blob';
import { DAY, HOUR, ManualClock, MINUTE, SECOND } from '../../src/core/clock.js';
import { isMark } from '../../src/pools/state/metadata.js';
import { requireStored } from '../../src/signals/config.js';
import { DEFAULT_MACHINE } from '../../src/tools/sandbox/arm/sample-pools.js';
import { configWith } from '../../src/tools/sandbox/kit/config-source.js';
import { serve } from '../../src/tools/sandbox/kit/serve.js';
import { startStandIns } from '../../src/tools/sandbox/world/stand-ins.js';
import { NATIVE, THEIRS } from '../pools/ownership/support.js';
import { startIdentity } from '../support/identity.js';
import { ADMIN_KEY, breakLeases, startApp } from '../trust/kill.js';

const STEP = 30 * SECOND;
const ADOPTED = ['rolling', 'pinned'];
const [ROLLING_NODES, PINNED_NODES] = [6, 4];

const configOf = (setup: string, webhook: string) =>
  `notify: { webhook: "${webhook}" }\n` +
  configWith({
    rolling: {
      scale: { max: ROLLING_NODES, fixed: ROLLING_NODES },
      startTask: { commandLine: setup },
      rollout: { maxUnavailable: 3 },
    },
    pinned: { scale: { max: 5 }, price: { dedicated: 0.1 } },
    paused: { scale: { max: 1, fixed: 1 } },
    // Has what today's release refuses in a new file, or no longer sends.
    settled: {
      scale: { max: 2, min: 1, schedules: [{ from: '08:00', to: '08:00', min: 2 }] },
      startTask: { commandLine: 'setup once' },
      certificates: [{ vault: 'https://farm.vault.azure.net', name: 'licence' }],
      definition: { ...DEFAULT_MACHINE, targetNodeCommunicationMode: 'Simplified' },
    },
  }).text;

/** `now`, less the fields that `before` did not have. */
function asFarAs(before, now) {
  if (typeof before !== 'object' || !before || typeof now !== 'object' || !now) return now;
  if (Array.isArray(now)) return now.map((item, index) => asFarAs(before[index], item));
  return Object.fromEntries(Object.keys(before).map((key) => [key, asFarAs(before[key], now[key])]));
}

function kept(before, now) {
  ok(Object.keys(before ?? {}).length > 0, 'The earlier release had nothing to keep.');
  same(asFarAs(before, now), before);
}

async function startReceiver() {
  const receiver = { isUp: false, refused: [], taken: [] };
  const served = await serve({
    async fetch(request) {
      receiver[receiver.isUp ? 'taken' : 'refused'].push(await request.text());
      return new Response(null, { status: receiver.isUp ? 200 : 503 });
    },
  });
  return Object.assign(receiver, { url: served.url.replace('127.0.0.1', 'localhost'), close: served.close });
}

export async function runUpgrade({ folder, earlierApp, shared, check }) {
  // In the past, so that tokens from the real clock stay valid.
  const clock = new ManualClock(Date.now() - DAY - 3 * HOUR);
  const receiver = await startReceiver();
  const [oldSetup, newSetup] = ['setup 1; sleep 20', 'setup 2; sleep 20'];
  const config = requireStored(configOf(oldSetup, receiver.url), 1);
  const azure = await startStandIns({ config, clock, shared });
  const identity = await startIdentity(azure.gate.credential());
  const { model } = azure.account;
  const env = {
    ...azure.appSettings,
    ...identity.env,
    POOLKEEPER_WATCHDOG_STORAGE_URL: '',
    POOLKEEPER_ADMIN_KEY: ADMIN_KEY,
    NODE_EXTRA_CA_CERTS: azure.endpoints.caFile,
  };
  let app = await startApp(folder, env, clock.now(), earlierApp);

  async function call(method, path, body?) {
    const reply = await app.api(method, path, typeof body === 'object' ? JSON.stringify(body) : body);
    if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
    return reply.headers.get('content-type')?.includes('json') ? reply.json() : reply.text();
  }

  async function run(ms, isDone = () => false) {
    for (let passed = 0; passed < ms; passed += STEP) {
      clock.advance(STEP);
      await app.tick(azure.world.now());
      if (await isDone()) return true;
    }
    return false;
  }

  const status = (pool) => call('GET', `/pools/${pool}`);
  const nodes = (pool) => model.listNodes(pool);
  const setupOf = ({ id }) => model.nodeRecord('rolling', id).setup?.startTask?.commandLine;
  const submit = (pool, minutes: number[]) => {
    const job = `${pool}-${clock.now()}`;
    model.addJob({ id: job, poolInfo: { poolId: pool } });
    for (const [id, length] of minutes.entries())
      model.addTask(job, { id: `t${id}`, commandLine: `sleep ${length * 60}` });
    return job;
  };
  const records = async () => ({
    pools: Object.fromEntries((await call('GET', '/pools')).pools.map((pool) => [pool.id, pool])),
    revisions: (await call('GET', '/config/history')).revisions,
    journal: (await call('GET', '/journal?limit=1000')).entries,
    history: await call('GET', '/pools/pinned/history'),
    trace: await call('GET', '/pools/pinned/trace'),
  });

  try {
    for (const pool of ADOPTED) {
      model.patchPool(pool, { metadata: THEIRS });
      model.enableAutoScale(pool, NATIVE.formula, NATIVE.interval);
    }
    azure.vault.addCertificate('licence', { expires: clock.now() + 20 * DAY });
    await call('PUT', '/config', configOf(oldSetup, receiver.url));
    await run(5 * MINUTE);
    for (const pool of ADOPTED) await call('POST', `/pools/${pool}/adopt`);
    const jobs = [submit('pinned', [1, 2, 2, 3])];
    await run(20 * MINUTE);
    await call('POST', '/pools/pinned/pin', { nodes: PINNED_NODES, for: '8h' });
    await call('POST', '/pools/paused/pause');
    jobs.push(submit('rolling', [2, 2, 9, 20, 20, 25]));
    await run(MINUTE);
    await call('PUT', '/config', configOf(newSetup, receiver.url));
    const inMidRollout = () =>
      nodes('rolling').some((node) => node.state === 'idle' && setupOf(node) === newSetup) &&
      nodes('rolling').some((node) => node.state === 'running' && !node.schedulingEnabled);
    ok(await run(30 * MINUTE, inMidRollout), 'The earlier release never came to the middle of a rollout.');
    const before = await records();
    const undelivered = receiver.refused.flatMap((post) => JSON.parse(post).id ?? []);

    app.child.kill('SIGKILL');
    await app.exited;
    await breakLeases(
      new ContainerClient(shared.azurite.connectionString, env.POOLKEEPER_CONTAINER, { agent: azure.agent }),
    );
    const bystanders = () => ['settled', 'paused'].map((pool) => nodes(pool).map(({ id }) => id));
    const rebooted = new Set();
    model.onEvent((event) => event.type === 'reboot' && rebooted.add(event.poolId));
    const untouched = bystanders();
    receiver.isUp = true;
    app = await startApp(folder, env, clock.now());
    const opened = await records();
    check('the config history', () => kept(before.revisions, opened.revisions));
    check('the journal', () => kept(before.journal, opened.journal));
    check('the history', () => kept(before.history, opened.history));
    check('the trace', () => kept(before.trace.split('\n'), opened.trace.split('\n')));

    const hasEnded = async () => (await status('rolling')).rollout.state !== 'running';
    await run(HOUR, hasEnded);
    await run(10 * MINUTE);
    const after = await records();
    const { rolling, pinned, paused, settled } = after.pools;
    check('the pin', () => {
      kept(before.pools.pinned.pin, pinned.pin);
      same(nodes('pinned').length, PINNED_NODES);
    });
    check('the pause', () => kept(before.pools.paused.pause, paused.pause));
    check('the same rollout ends, with every node updated and in scheduling', () => {
      const { state, revision, startedAt } = before.pools.rolling.rollout;
      same(state, 'running');
      kept({ state: 'succeeded', revision, startedAt }, rolling.rollout);
      same(
        nodes('rolling').map((node) => [setupOf(node), node.schedulingEnabled]),
        Array(ROLLING_NODES).fill([newSetup, true]),
      );
    });
    check('no node of another pool is rebooted or replaced', () => {
      same(untouched.flat().length, 3);
      same(bystanders(), untouched);
      same([...rebooted], ['rolling']);
    });
    check('no pool has a new condition', () => {
      const codes = ({ pools }) =>
        Object.values(pools).flatMap(({ id, conditions }) => conditions.map(({ code }) => `${id}: ${code}`));
      same(
        codes(after).filter((code) => !codes(before).includes(code)),
        [],
      );
    });
    check('the certificate', () =>
      same(settled.certificates[0].thumbprint, before.pools.settled.certificates[0].thumbprint),
    );
    check('the journal and the history go on from where they were', () => {
      kept(before.journal, after.journal.slice(-before.journal.length));
      ok(after.history.from <= before.history.from);
      kept(before.trace.split('\n'), after.trace.split('\n'));
      ok(after.history.until > before.history.until);
    });
    check('each pending notice is delivered once', () =>
      kept(
        [...new Set(undelivered)],
        receiver.taken.map((post) => JSON.parse(post).id),
      ),
    );

    for (const pool of ADOPTED) await call('POST', `/pools/${pool}/release`);
    await run(20 * MINUTE, () => ADOPTED.every((pool) => model.getPool(pool).autoScale));
    check('the adopted pools get their own formula and metadata back', () => {
      for (const pool of ADOPTED) {
        same([before.pools[pool].custody.stage, after.pools[pool].custody.stage], ['held', 'held']);
        const { autoScale, metadata } = model.getPool(pool);
        same(autoScale, NATIVE);
        same(
          metadata.filter((entry) => !isMark(entry)),
          THEIRS,
        );
      }
    });
    check('every task finishes, and none is interrupted', () => {
      same(
        jobs.map((job) => model.exactTaskCounts(job).tasks.succeeded),
        [4, 6],
      );
      same(model.figures().tasksInterrupted, 0);
    });
  } finally {
    app.child.kill('SIGKILL');
    await app.exited;
    await identity.close();
    await receiver.close();
    await azure.close();
  }
}
