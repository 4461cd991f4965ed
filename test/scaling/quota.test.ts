import { describe, expect, it } from 'vitest';
import type { PoolInfo } from '../../src/core/batch.js';
import { accountId, rigWith } from '../support/rig.js';

// Every pool here has nodes of 2 cores.
const size = (rig, id) => rig.model.getPool(id).current.dedicated;
const sizes = (rig) => Object.fromEntries(rig.model.listPools().map(({ id }) => [id, size(rig, id)]));
const pool = (priority = 0, scale = {}, rest = {}) => ({ priority, scale: { max: 100, ...scale }, ...rest });
const withQuota = (dedicatedCores, pools, quota = {}) =>
  rigWith({ pools }, { model: { quota: { dedicatedCores, ...quota } } });

it.each([false, true])('recovers from a short quota unaided (S10), the quota hidden: %s', async (hidden) => {
  const rig = await withQuota(16, { render: pool(0, { fixed: 20 }) }, { hidden });
  await rig.run('1h');
  expect(size(rig, 'render')).toBe(8);
  expect(JSON.stringify(await rig.status('render'))).toContain('quota');
  const asked = rig.callsTo('batch', 'resize').filter(({ args }) => args[1].dedicated > 8);
  expect(asked.length).toBeLessThanOrEqual(hidden ? 15 : 0);
  rig.model.setQuota({ dedicatedCores: 100 });
  await rig.run('5m');
  expect(rig.target('render')).toBe(20);
  await rig.run('5m');
  expect(await rig.status('render')).toMatchObject({ nodes: 20, conditions: [] });
});

it('keeps the quota used and priorities held when three pools want 300% of it', async () => {
  const rig = await withQuota(200, { high: pool(10), left: pool(0, { min: 5 }), right: pool() });
  const noResizeFailed = () =>
    expect(rig.model.listPools().flatMap(({ resizeErrors }) => resizeErrors)).toEqual([]);
  for (const id of ['left', 'right']) for (let n = 0; n < 20; n++) rig.submit(id, 100, `${10 + n}m`);
  await rig.run('10m', noResizeFailed);
  expect(sizes(rig)).toEqual({ high: 0, left: 50, right: 50 });

  rig.submit('high', 300, '20m');
  await rig.run('20m', noResizeFailed);
  expect(sizes(rig)).toEqual({ high: 95, left: 5, right: 0 });

  const used = [];
  await rig.run('2h', () => {
    noResizeFailed();
    used.push(
      rig.model
        .listPools()
        .reduce((sum, { current, target }) => sum + Math.max(current.dedicated, target.dedicated), 0),
    );
  });
  expect(used.reduce((a, b) => a + b) / used.length).toBeGreaterThanOrEqual(95);
  expect(sizes(rig)).toEqual({ high: 0, left: 50, right: 50 });
  expect(rig.model.figures().tasksInterrupted).toBe(0);
});

it('holds priorities under a quota that it had to learn', async () => {
  const rig = await withQuota(40, { high: pool(1), low: pool() }, { hidden: true });
  rig.submit('low', 500, '10m');
  await rig.run('10m');
  rig.submit('high', 15, '5h');
  await rig.run('40m');
  expect(sizes(rig)).toEqual({ high: 15, low: 5 });
  expect(rig.model.figures().tasksInterrupted).toBe(0);
});

describe('a learned quota is tried again', () => {
  it('though the first pool that it holds back has all that it asks for, and cannot be read', async () => {
    const rig = await withQuota(
      8,
      { first: pool(1, { fixed: 4 }), second: pool(0, { fixed: 2 }) },
      { hidden: true },
    );
    await rig.run('5m');
    await rig.configure({ pools: { first: pool(1), second: pool(0, { min: 2 }) } });
    rig.fail(({ method, args }) => method === 'listNodes' && args[0] === 'first');
    await rig.run('5m');
    expect(sizes(rig)).toEqual({ first: 4, second: 0 });
    rig.model.setQuota({ dedicatedCores: 100 });
    await rig.run('6m');
    expect(sizes(rig)).toEqual({ first: 4, second: 2 });
  });

  it('though Batch refuses every resize of the first pool that it holds back', async () => {
    const rig = await withQuota(
      8,
      { first: pool(1, { fixed: 9 }), second: pool(0, { fixed: 2 }) },
      { hidden: true },
    );
    await rig.run('5m');
    rig.fail(({ method, args }) => method === 'resize' && args[0] === 'first', 'denied');
    rig.model.setQuota({ dedicatedCores: 100 });
    await rig.run('6m');
    expect(sizes(rig)).toEqual({ first: 4, second: 2 });
  });

  it('within the budget, though two pools try it in the same pass', async () => {
    const bothAt = (fixed) => ({
      accounts: { main: { id: accountId(), budget: { cores: 20 } } },
      pools: { first: pool(0, { fixed }), second: pool(0, { fixed }) },
    });
    const rig = await rigWith(bothAt(2), { model: { quota: { dedicatedCores: 8, hidden: true } } });
    await rig.run('4m');
    await rig.configure(bothAt(9));
    await rig.run('100s');
    rig.model.setQuota({ dedicatedCores: 100 });
    // The first try is lost, so that pool repeats it just as the other is let through.
    let tries = 0;
    rig.fail(({ method }) => method === 'resize' && ++tries === 1);
    const ordered = () => rig.target('first') + rig.target('second');
    await rig.run('15m', () => expect(ordered()).toBeLessThanOrEqual(10));
    expect(ordered()).toBe(10);
  });
});

it("takes no task for another pool's sake, even where the formula says requeue", async () => {
  const formula = '$TargetDedicatedNodes = 10; $NodeDeallocationOption = requeue;';
  const rig = await withQuota(20, { high: pool(1), low: pool(0, { formula }) });
  rig.submit('low', 100, '20m');
  await rig.run('5m');
  rig.submit('high', 4, '5h');
  await rig.run('30m');
  expect(sizes(rig)).toEqual({ high: 4, low: 6 });
  expect(rig.model.figures().tasksInterrupted).toBe(0);
});

it('leaves room for pools that it does not manage, and minds the family quota', async () => {
  const rig = await withQuota(
    100,
    { render: pool(0, { fixed: 50 }), big: pool(0, { fixed: 0 }) },
    { perFamily: { standarddsv3family: 30 } },
  );
  rig.addPool('theirs', { targetDedicatedNodes: 5 });
  await rig.run('5m');
  expect(await rig.status('render')).toMatchObject({
    nodes: 10,
    conditions: [{ code: 'QuotaShort', message: expect.stringContaining('standarddsv3family') }],
  });
});

it('keeps nodes above a lowered quota while nobody else needs it', async () => {
  const rig = await withQuota(20, { render: pool(0, { fixed: 10 }) });
  await rig.run('5m');
  rig.model.setQuota({ dedicatedCores: 4 });
  await rig.run('10m');
  expect(size(rig, 'render')).toBe(10);
});

describe('a budget', () => {
  it.each([
    [{ cores: 24 }, { cheap: 6, dear: 6 }],
    [{ perHour: 3 }, { cheap: 6, dear: 6 }],
  ])('of %j is shared as quota is, and enforced when it is lowered', async (budget, expected) => {
    const pools = {
      cheap: pool(0, { fixed: 20 }, { price: { dedicated: 0.1 } }),
      dear: pool(0, { fixed: 20 }, { price: { dedicated: 0.4 } }),
    };
    const rig = await rigWith({ pools });
    await rig.run('5m');
    await rig.configure({ accounts: { main: { id: accountId(), budget } }, pools });
    await rig.run('5m');
    expect(sizes(rig)).toEqual(expected);
    expect(await rig.conditions('dear')).toEqual(['OverBudget']);
  });
});

it('tells a resize that failed on its configuration, and backs off', async () => {
  const image = { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' };
  const images = [
    { nodeAgentSku: 'batch.node.ubuntu 24.04', os: 'linux', image, endOfLife: Date.UTC(2024, 0, 1, 0, 0, 5) },
  ];
  const rig = await rigWith(
    { pools: { render: pool(0, { fixed: 3 }) } },
    { model: { images, quirks: { endOfLifeBlocksGrowth: true } } },
  );
  await rig.run('30m');

  expect(await rig.conditions('render')).toContain('ResizeFailedOnConfiguration');
  expect(rig.callsTo('batch', 'resize').filter(({ args }) => args[1].dedicated > 0).length).toBeLessThan(9);
});

it('shows in observe mode what the quota would allow, and takes nothing from other pools for it', async () => {
  const rig = await withQuota(40, {
    watched: pool(1, { fixed: 50 }, { mode: 'observe' }),
    low: pool(0, { fixed: 15, min: 5 }),
  });
  await rig.run('10m');
  expect(sizes(rig)).toEqual({ watched: 0, low: 15 });
  expect(await rig.status('watched')).toMatchObject({ target: 5, conditions: [{ code: 'QuotaShort' }] });
});

it("learns a subscription's quota from a refusal that names it only in its text", async () => {
  const rig = await withQuota(40, { high: pool(1), low: pool() }, { hidden: true });
  const message = 'It results in exceeding approved Total Regional Cores quota.';
  rig.intercept(async ({ method }, proceed) => {
    const reply = await proceed();
    if (method !== 'listPools') return reply;
    return (reply as PoolInfo[]).map((info) => ({
      ...info,
      resizeErrors: info.resizeErrors.map(() => ({ code: 'AllocationFailed', message })),
    }));
  });
  rig.submit('low', 500, '10m');
  await rig.run('10m');
  rig.submit('high', 15, '5h');
  await rig.run('40m');
  expect(sizes(rig)).toEqual({ high: 15, low: 5 });
});
