// Patience is real time, so these tests put the timers on a clock of their own.
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { AzureError } from '../../src/core/errors.js';
import { StateStore } from '../../src/pools/state/stored-format.js';
import { adoptedRig, formulaOf, NATIVE, NATIVE_POOL } from '../pools/ownership/support.js';
import { farm, QUICK } from '../pools/replacement/support.js';
import { accountId, CREATED_BY_US, NAMESPACE, rigWith } from '../support/rig.js';

const TIMEOUT = 20_000;
const pools = { bad: { scale: { min: 1, max: 5 } }, good: { scale: { max: 5 } } };

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function hang(rig, matches) {
  return rig.intercept(async (call, proceed) => {
    if (!matches(call)) return proceed();
    await wait(TIMEOUT);
    throw new AzureError('unavailable', 'no reply came in time');
  });
}

/** Runs the timer `count` times, ten seconds apart. Gives how long each run took. */
async function timesOfTicks(rig, count) {
  const times = [];
  while (times.length < count) {
    const start = performance.now();
    const timed = rig.tick().then(() => performance.now() - start);
    await vi.advanceTimersByTimeAsync(10_000);
    times.push(await Promise.race([timed, Infinity]));
  }
  return times;
}

it('waits once for a pool whose reads hang, keeps its nodes, and takes it up again', async () => {
  const rig = await rigWith({ pools });
  for (let job = 0; job < 10; job++) rig.submit('bad', 1, '1m', { job: `bad${job}` });
  await rig.run('4m');
  const size = rig.target('bad');
  const mend = hang(rig, ({ service, args }) => service === 'batch' && /^bad/.test(args[0]));
  rig.submit('good', 5, '1h');

  const [first, ...later] = await timesOfTicks(rig, 12);
  expect(first).toBeLessThanOrEqual(3000);
  expect(Math.max(...later)).toBeLessThanOrEqual(250);
  expect([rig.target('good'), rig.target('bad')]).toEqual([5, size]);
  expect(await rig.conditions('bad')).toContain('DataUnknown');

  mend();
  await timesOfTicks(rig, 3);
  expect(await rig.conditions('bad')).not.toContain('DataUnknown');
});

it.each(['never', 'earlier'])('serves a pool that is only slow, and %s hung', async (hung) => {
  const rig = await rigWith({ pools });
  await rig.run('4m');
  const reading = ({ method }) => method === 'taskCounts';
  rig.submit('bad', 5, '1h');
  const mend = hang(rig, reading);
  if (hung === 'earlier') await timesOfTicks(rig, 2);
  mend();
  rig.intercept((call, proceed) => (reading(call) ? wait(5000).then(proceed) : proceed()));
  await timesOfTicks(rig, 4);
  expect(rig.target('bad')).toBe(5);
});

it.each(['queues', 'arm'])('is not held up while %s hangs', async (hanging) => {
  const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
  const rig = await rigWith({ pools: { ...pools, bad: { scale: { max: 5, queues } } } });
  await rig.tick();
  hang(rig, ({ service }) => service === hanging);
  const times = await timesOfTicks(rig, 20);
  expect(times.filter((ms) => ms > 250)).toEqual([3000]);
});

it("is not held up while the vault hangs on one pool's secret", async () => {
  const value = { keyVault: 'https://test.vault.azure.net/secrets/licence' };
  const startTask = { commandLine: 'true', environmentSettings: [{ name: 'LICENCE', value }] };
  const rig = await rigWith({ pools: { ...pools, bad: { ...pools.bad, startTask } } });
  hang(rig, ({ method }) => method === 'readSecret');
  expect(Math.max(...(await timesOfTicks(rig, 6)))).toBe(3000);
  expect(rig.callsTo('batch', 'patchPool')).toEqual([]);
});

describe('a write to one pool', () => {
  const toBad = (method) => (call) => call.method === method && call.args[0] === 'bad';

  /** The pool `bad` is to lose three of its four nodes, which takes each of these calls. */
  async function shrinking() {
    const rig = await rigWith({ pools }, { pools: { bad: { ...CREATED_BY_US, targetDedicatedNodes: 4 } } });
    rig.advance('10m');
    return rig;
  }
  const inScheduling = (rig) => rig.model.listNodes('bad').map((node) => node.schedulingEnabled);

  it.each(['setMetadata', 'disableScheduling', 'removeNodes'])(
    'holds up no pass while %s hangs',
    async (method) => {
      const rig = await shrinking();
      const mend = hang(rig, toBad(method));
      const times = await timesOfTicks(rig, 6);
      rig.submit('good', 5, '1h');
      times.push(...(await timesOfTicks(rig, 2)));
      expect(Math.max(...times)).toBe(3000);
      expect(rig.target('good')).toBe(5);

      mend();
      await timesOfTicks(rig, 24);
      expect(inScheduling(rig)).toEqual([true]);
    },
  );

  it('is overtaken by no instance while it is out, and its node is not forgotten if it lands late', async () => {
    const rig = await shrinking();
    rig.intercept((call, proceed) =>
      toBad('disableScheduling')(call) ? wait(19_000).then(proceed) : proceed(),
    );
    await timesOfTicks(rig, 1);
    rig.restart();
    await rig.configure({ pools: { ...pools, bad: { scale: { min: 5, max: 5 } } } });
    rig.calls.length = 0;
    await timesOfTicks(rig, 2);
    expect(rig.callsTo('batch').filter(({ write, args }) => write && args[0] === 'bad')).toEqual([]);
    expect(inScheduling(rig)).toEqual([false, false, false, true]);

    await timesOfTicks(rig, 1);
    expect(inScheduling(rig)).toEqual([true, true, true, true]);
    expect(rig.target('bad')).toBe(5);
  });

  it('is put right if it lands after the pool has been released', async () => {
    const rig = await shrinking();
    rig.intercept((call, proceed) =>
      toBad('disableScheduling')(call) ? wait(19_000).then(proceed) : proceed(),
    );
    await timesOfTicks(rig, 1);
    expect((await rig.api('POST', '/pools/bad/release')).status).toBe(200);
    await timesOfTicks(rig, 4);
    expect(inScheduling(rig)).toEqual([true, true, true, true]);
  });

  it('pauses the pool for as long though the next call of the pass is refused', async () => {
    const rig = await shrinking();
    const refuse = rig.fail(toBad('removeNodes'), 'conflict');
    await timesOfTicks(rig, 1);
    refuse();
    await rig.configure({ pools: { ...pools, bad: { scale: { min: 2, max: 5 } } } });
    hang(rig, toBad('enableScheduling'));
    rig.fail(toBad('removeNodes'));
    rig.calls.length = 0;
    await timesOfTicks(rig, 3);
    const writes = rig.callsTo('batch').filter(({ write, args }) => write && args[0] === 'bad');
    expect(writes.map(({ method }) => method)).toEqual(['enableScheduling', 'removeNodes']);
  });

  it('is not waited for again once it has hung, though it was only slow before', async () => {
    const rig = await rigWith({ pools });
    const mend = rig.intercept((call, proceed) =>
      toBad('resize')(call) ? wait(15_000).then(proceed) : proceed(),
    );
    await timesOfTicks(rig, 18);
    mend();
    hang(rig, toBad('resize'));
    await rig.configure({ pools: { ...pools, bad: { scale: { min: 2, max: 5 } } } });
    await timesOfTicks(rig, 3);
    expect(Math.max(...(await timesOfTicks(rig, 6)))).toBe(3000);
  });

  it('is waited for once it has proved to be only slow', async () => {
    const rig = await rigWith({ pools });
    rig.intercept((call, proceed) => (toBad('resize')(call) ? wait(5000).then(proceed) : proceed()));
    await timesOfTicks(rig, 12);
    await rig.configure({ pools: { ...pools, bad: { scale: { min: 2, max: 5 } } } });
    await timesOfTicks(rig, 1);
    expect(rig.journal.filter(({ kind }) => kind === 'resize')).toMatchObject([
      { outcome: 'failed', error: expect.stringContaining('may still take effect') },
      { outcome: 'done' },
    ]);
  });
});

describe('a write that changes more than a size', () => {
  it.each(['createPool', 'disableJob', 'moveJob', 'enableJob', 'deletePool'])(
    'holds up no pass while %s hangs, and the replacement still ends',
    async (method) => {
      const { rig, seen, approve, busy, until, untilStage } = await farm(2, {}, { model: QUICK });
      await busy(8, '2m');
      const unblock = rig.fail((call) => call.method === method, 'throttled');
      await approve();
      await until(() => rig.calls.some((call) => call.method === method));
      unblock();
      const mend = hang(rig, (call) => call.method === method);
      expect(Math.max(...(await timesOfTicks(rig, 9)))).toBe(3000);

      mend();
      await timesOfTicks(rig, 3);
      await untilStage('ended');
      await until(() => seen.open() === 0);
      seen.expectEachRanOnce(8);
    },
  );

  it("holds up no pass while Batch's autoscaler cannot be turned on", async () => {
    const rig = await adoptedRig(NATIVE_POOL);
    const mend = hang(rig, ({ method }) => method === 'enableAutoScale');
    const release = rig.api('POST', '/pools/render/release');
    await vi.advanceTimersByTimeAsync(3000);
    expect((await release).status).toBeLessThan(300);
    expect(Math.max(...(await timesOfTicks(rig, 6)))).toBe(3000);

    mend();
    await timesOfTicks(rig, 9);
    expect(formulaOf(rig)).toBe(NATIVE.formula);
  });

  it('leaves a released pool its formula though the call that turned it off lands late', async () => {
    const pool = { render: { scale: { max: 5 } } };
    const rig = await rigWith({ pools: pool }, { pools: { render: NATIVE_POOL } });
    await rig.run('6m');
    rig.intercept(({ method }, proceed) =>
      method === 'disableAutoScale' ? wait(19_000).then(proceed) : proceed(),
    );
    const adoption = rig.api('POST', '/pools/render/adopt');
    await vi.advanceTimersByTimeAsync(3000);
    await adoption;
    rig.restart();
    await rig.api('POST', '/pools/render/release');
    await timesOfTicks(rig, 9);
    expect(rig.callsTo('batch', 'enableAutoScale')).toHaveLength(1);
    expect(formulaOf(rig)).toBe(NATIVE.formula);
  });
});

/** Stores state that no release would write, to set off a bug. */
async function spoilState(rig, spoil) {
  const { state, save } = await new StateStore(rig.blobs.port).open(accountId());
  spoil(state);
  await save({ ...state, lastCommand: 1 });
}

function spoilListing(rig, fields) {
  return rig.intercept(async ({ method }, proceed) => {
    const reply = await proceed();
    return method === 'listPools'
      ? reply.map((info) => (info.id === 'bad' ? { ...info, ...fields } : info))
      : reply;
  });
}

describe('a bug in a step that serves every pool', () => {
  async function running(config = {}) {
    const rig = await rigWith({ pools, ...config });
    await rig.run('4m');
    for (const pool of ['bad', 'good']) rig.submit(pool, 5, '1h');
    return rig;
  }
  const targets = (rig) => [rig.target('good'), rig.target('bad')];
  const raised = (rig, code) =>
    rig.journal.filter(({ kind, details }) => kind === 'condition' && details.code === code);

  it('leaves alone the one pool whose owner it cannot tell', async () => {
    const rig = await running();
    const mend = spoilListing(rig, { metadata: [null] });
    await rig.run('1m');
    expect(targets(rig)).toEqual([5, 1]);
    expect(raised(rig, 'DecisionFailed')).toMatchObject([{ pool: 'bad' }]);
    mend();
    await rig.tick();
    expect(targets(rig)).toEqual([5, 5]);
  });

  it("costs one pool its history, and neither pool's scaling, and is reported once", async () => {
    const rig = await running();
    await spoilState(rig, (state) => (state.pools.get('bad').history.rows = null));
    await rig.run('5m');
    expect(targets(rig)).toEqual([5, 5]);
    expect(raised(rig, 'StepFailed')).toMatchObject([
      { pool: 'bad', reason: expect.stringContaining('history'), details: { needsPerson: true } },
    ]);
    const { pools: stored } = await new StateStore(rig.blobs.port).read(accountId());
    expect(stored.get('good').history.rows.at(-1)).toContain(5);
  });

  it('keeps no other pool from being marked', async () => {
    const rig = await running();
    await spoilState(rig, (state) => (state.pools.get('bad').cordons = [null]));
    await rig.configure({ pools: { ...pools, added: { scale: { max: 1 } } } });
    await rig.run('30s');
    expect(rig.target('good')).toBe(5);
    expect(rig.model.getPool('added').metadata).not.toEqual([]);
  });

  it.each([
    ['lets pools grow without a budget', undefined, [5, 5]],
    ['lets none grow under a budget', { cores: 12 }, [0, 1]],
  ])('in sharing quota %s, and starts afresh', async (_, budget, expected) => {
    const rig = await running({ accounts: { main: { id: accountId(), budget } } });
    rig.advance('30s');
    await spoilState(rig, (state) => (state.quota.learned = [null]));
    await rig.tick();
    expect(targets(rig)).toEqual(expected);
    expect(await rig.conditions('good')).toEqual(['DecisionFailed']);
    await rig.tick();
    expect(targets(rig)).toEqual(budget ? [3, 3] : [5, 5]);
    expect(await rig.conditions('good')).not.toContain('DecisionFailed');
  });
});

it('leaves a pool alone when deciding it throws, says so, and scales the others', async () => {
  const rig = await rigWith({ pools });
  await rig.run('4m');
  await spoilState(rig, (state) => (state.pools.get('bad').samples.rows = null));

  for (const pool of ['bad', 'good']) rig.submit(pool, 5, '1h');
  await rig.run('1m');
  expect([rig.target('good'), rig.target('bad')]).toEqual([5, 1]);
  expect(await rig.conditions('bad')).toEqual(['DecisionFailed']);
  expect(rig.journal.filter(({ details }) => details?.code === 'DecisionFailed')).toMatchObject([
    { pool: 'bad', details: { needsPerson: true } },
  ]);
});

it.each([
  ['one of two accounts', 2, ({ args }) => String(args[0]).includes('/account0-')],
  ['one of six accounts', 6, ({ args }) => String(args[0]).includes('/account0-')],
  ['Service Bus', 6, ({ service }) => service === 'bus'],
])('goes on with every other account while %s hangs', async (_, count, hangs) => {
  const names = Array.from({ length: count }, (_, index) => `account${index}`);
  const rig = await rigWith({
    accounts: Object.fromEntries(names.map((name) => [name, { id: accountId(name) }])),
    pools: Object.fromEntries(names.map((account) => [account, { account, scale: { max: 5 } }])),
  });
  await rig.tick();
  hang(rig, hangs);
  const last = names.at(-1);
  rig.calls.length = 0;
  rig.tolerateFailures = true;
  await timesOfTicks(rig, 3);
  const passes = rig.callsTo('blobs', 'acquireLease').filter(({ args }) => args[0].includes(`/${last}-`));
  expect(passes).toHaveLength(3);
  await vi.advanceTimersByTimeAsync(3 * TIMEOUT);
});

it('runs no further pass under a config that was replaced during a slow one', async () => {
  const rig = await rigWith({ pools: { render: { scale: { max: 5 } } } });
  await rig.tick();
  rig.submit('render', 3, '1h');
  rig.advance('1m');
  const mend = rig.intercept(async ({ method }, proceed) => {
    if (method !== 'listPools') return proceed();
    mend();
    await wait(2000);
    throw new AzureError('unavailable', 'HTTP 500');
  });
  const slow = rig.app.tick();
  await vi.advanceTimersByTimeAsync(500);
  const waiting = rig.api('POST', '/pools/render/evaluate');
  await vi.advanceTimersByTimeAsync(500);
  await rig.configure({ pools: { render: { mode: 'observe', scale: { max: 5 } } } });
  await rig.app.tick();
  await vi.advanceTimersByTimeAsync(2000);
  await slow;
  expect([(await waiting).status, rig.callsTo('batch', 'resize')]).toEqual([202, []]);
});
