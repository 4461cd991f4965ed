import { expect, it } from 'vitest';
import { AzureError } from '../../../src/core/errors.js';
import { NAMESPACE, rigWith } from '../../support/rig.js';

const named = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const poolsOf = (ids, scale) => Object.fromEntries(ids.map((id) => [id, { scale }]));

/** Batch takes `limit` calls in each ten seconds. Gives the calls that it refused. */
function limitBatch(rig, limit) {
  const refused = [];
  const taken = new Map();
  const lift = rig.intercept(async (call, proceed) => {
    if (call.service !== 'batch') return proceed();
    taken.set(call.at, (taken.get(call.at) ?? 0) + 1);
    if (taken.get(call.at) <= limit) return proceed();
    refused.push(call);
    throw new AzureError('throttled', 'too many requests', { retryAfterMs: 5000 });
  });
  return { refused, lift };
}

it.each([
  ['throttled', 'listPools'],
  ['throttled', 'taskCounts'],
  ['unavailable', 'taskCounts'],
  ['throttled', 'resize'],
])('waits out the Retry-After of a %s %s, on every instance', async (kind, refused) => {
  const rig = await rigWith({ pools: poolsOf(['render'], { max: 5 }) });
  rig.submit('render', 5, '1h');
  const mend = rig.fail(({ method }) => method === refused, kind, { retryAfterMs: 60_000 });
  await rig.tick();
  mend();
  rig.restart();
  rig.calls.length = 0;

  expect(await rig.conditions('render')).toContain(
    refused === 'listPools' ? 'AccountUnreadable' : 'AccountThrottled',
  );
  await rig.run('50s');
  await rig.send({ version: 1, type: 'evaluate', pool: 'render' });
  expect(rig.callsTo('batch')).toEqual([]);
  await rig.tick();
  expect(rig.target('render')).toBe(5);
});

it.each(['listPools', 'resize', 'depth'])(
  'comes back within ten minutes, whatever the Retry-After of %s',
  async (refused) => {
    const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
    const rig = await rigWith({ pools: poolsOf(['render'], { max: 5, queues }) });
    rig.broker.send('frames', [{ body: 'x' }]);
    const mend = rig.fail(({ method }) => method === refused, 'throttled', { retryAfterMs: 1e12 });
    await rig.tick();
    mend();
    await rig.run('590s');
    expect(rig.target('render')).toBe(0);
    await rig.tick();
    expect(rig.target('render')).toBe(1);
  },
);

it("patches within ten minutes, whatever the Retry-After of the start task's vault", async () => {
  const value = { keyVault: 'https://test.vault.azure.net/secrets/licence' };
  const startTask = { commandLine: 'true', environmentSettings: [{ name: 'LICENCE', value }] };
  const rig = await rigWith({ pools: { render: { scale: { max: 1 }, startTask } } });
  rig.vault.setSecret('licence', { value: 'x' });
  const mend = rig.fail(({ service }) => service === 'vaults', 'throttled', { retryAfterMs: 1e12 });
  await rig.tick();
  mend();
  await rig.run('590s');
  expect(rig.callsTo('batch', 'patchPool')).toHaveLength(0);
  await rig.tick();
  expect(rig.callsTo('batch', 'patchPool')).toHaveLength(1);
});

it("waits out Resource Manager's Retry-After, and scales meanwhile", async () => {
  const rig = await rigWith({ pools: poolsOf(['render'], { max: 5 }) });
  await rig.tick();
  rig.fail(({ service }) => service === 'arm', 'throttled', { retryAfterMs: 300_000 });
  rig.calls.length = 0;
  await rig.run('3m');
  rig.submit('render', 5, '1h');
  await rig.run('3m');
  expect(rig.callsTo('arm')).toHaveLength(1);
  expect(rig.target('render')).toBe(5);
});

it('learns what Batch will take, serves every pool within it, and recovers', async () => {
  const ids = named('pool', 80);
  const rig = await rigWith({ pools: poolsOf(ids, { max: 2 }) });
  for (const id of ids) rig.submit(id, 2, '1h');
  const { refused, lift } = limitBatch(rig, 60);
  await rig.run('3m');
  expect(ids.filter((id) => rig.target(id) < 2)).toEqual([]);
  expect(refused.length).toBeLessThan(rig.callsTo('batch').length / 10);

  lift();
  await rig.run('2m');
  rig.calls.length = 0;
  await rig.tick();
  expect(rig.callsTo('batch', 'taskCounts')).toHaveLength(ids.length);
});

it('grows a pool before it shrinks others, when the budget is short', async () => {
  const idle = named('idle', 5);
  const pools = (fixed) => ({ ...poolsOf(idle, { max: 30, fixed }), urgent: { scale: { max: 5 } } });
  const rig = await rigWith({ pools: pools(30) });
  await rig.run('5m');
  const mend = rig.fail(({ method }) => method === 'listPools', 'throttled');
  await rig.tick();
  mend();

  await rig.configure({ pools: pools(0) });
  rig.submit('urgent', 5, '1h');
  rig.calls.length = 0;
  await rig.tick();
  expect(rig.target('urgent')).toBe(5);
  expect(rig.callsTo('batch').length).toBeLessThanOrEqual(40);
  expect(rig.journal.map(({ error }) => error).join()).toMatch(/request budget is spent/);

  await rig.runUntil(() => idle.every((id) => rig.target(id) === 0), '10m');
  expect(rig.journal.filter(({ details }) => details?.code === 'CallRefused')).toEqual([]);
});

it('needs under three Batch requests a pass for a quiet account, and writes only checkpoints', async () => {
  const rig = await rigWith({ pools: poolsOf(named('pool', 20), { min: 1, max: 5 }) });
  // The ledger files the nodes' start after ten minutes.
  await rig.run('11m');
  rig.calls.length = 0;
  await rig.run('10m');
  expect(rig.callsTo('batch').length / 60).toBeLessThan(3);
  const writes = rig.calls.filter(({ write, method }) => write && method !== 'acquireLease');
  expect(writes.map(({ args }) => args[0].split('/').at(-1))).toEqual(Array(10).fill('state.json.gz'));
});

it("sees a task before Batch's counts do, and forgets one that was deleted before they did", async () => {
  const model = { timings: { countsLagMs: 60_000 } };
  const rig = await rigWith({ pools: poolsOf(['render'], { max: 5 }) }, { model });
  rig.submit('render', 1, '1h', { id: 'mistake' });
  await rig.tick();
  expect(rig.target('render')).toBe(1);
  rig.model.deleteTask('render-job', 'mistake');
  await rig.tick();
  expect((await rig.status('render')).demand).toBe(0);
});

it('leaves new work to the counts while nodes are changing state, so that it buys for the whole burst', async () => {
  const rig = await rigWith({ pools: { render: { scale: { min: 1, max: 100 } } } });
  rig.submit('render', 1, '1m');
  await rig.runUntil(() => rig.model.exactTaskCounts('render-job').tasks.succeeded === 1);
  await rig.tick();
  const asked = () => rig.callsTo('batch', 'listTasks').length;
  const before = asked();
  await rig.tick();
  expect(asked()).toBe(before);
  await rig.run('30s');
  expect(asked()).toBeGreaterThan(before);
});
