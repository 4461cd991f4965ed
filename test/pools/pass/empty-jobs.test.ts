import { describe, expect, it } from 'vitest';
import { rigWith } from '../../support/rig.js';

async function withEmptyJobs(count: number, scale = {}, model = {}) {
  const rig = await rigWith({ pools: { render: { scale: { max: 400, ...scale } } } }, { model });
  for (let job = 0; job < count; job++) rig.model.addJob({ id: `j${job}`, poolInfo: { poolId: 'render' } });
  rig.advance('10m');
  await rig.tick();
  return rig;
}

async function requestsOfAPass(rig) {
  const before = rig.callsTo('batch').length;
  await rig.tick();
  return rig.callsTo('batch').length - before;
}

const demandOf = async (rig) => (await rig.status('render')).demand;

describe('long-empty jobs', () => {
  it('cost at most 40 requests a pass for 300, and a task in any of them is seen within 2 minutes', async () => {
    const rig = await withEmptyJobs(300);
    for (let pass = 0; pass < 13; pass++) expect(await requestsOfAPass(rig)).toBeLessThanOrEqual(40);
    for (let job = 0; job < 300; job++) rig.submit('render', 1, '1h', { job: `j${job}` });
    await rig.run('110s');
    expect(await demandOf(rig)).toBe(300);
  });

  it('are all read within that time where passes are late', async () => {
    const rig = await withEmptyJobs(100);
    await rig.tick();
    for (let job = 0; job < 100; job++) rig.submit('render', 1, '1h', { job: `j${job}` });
    rig.advance('100s');
    await rig.tick();
    expect(await demandOf(rig)).toBe(100);
  });

  it('are read at once when work is announced', async () => {
    const rig = await withEmptyJobs(100);
    await rig.tick();
    rig.submit('render', 3, '1h', { job: 'j0' });
    await rig.api('POST', '/pools/render/evaluate', { job: 'j0' });
    expect(await demandOf(rig)).toBe(3);
  });

  it('are read at once when a node runs one of their tasks', async () => {
    const rig = await withEmptyJobs(200, { min: 1 });
    await rig.run('4m');
    const lastRead = rig.callsTo('batch', 'listTasks').at(-1).args[0] as string;
    rig.submit('render', 4, '1h', { job: lastRead });
    await rig.run('20s');
    expect(await demandOf(rig)).toBe(4);
  });

  it('cannot make a formula stop a task by hiding waiting ones', async () => {
    const formula =
      '$TargetDedicatedNodes = min(1, max(0, $ActiveTasks.GetSample(1))); $NodeDeallocationOption = terminate;';
    const rig = await withEmptyJobs(100, { formula });
    rig.submit('render', 2, '1h', { job: 'busy' });
    await rig.runUntil(() => rig.model.exactTaskCounts('busy').tasks.running === 1, '10m');
    await rig.tick();
    const lastRead = rig.callsTo('batch', 'listTasks').findLast(({ args }) => args[0] !== 'busy').args[0];
    rig.submit('render', 1, '1h', { job: lastRead as string });
    await rig.run('20s');
    expect((await rig.status('render')).tasks).toEqual({ running: 1, waiting: 2 });
  });

  it('count as unknown when their turn fails', async () => {
    const rig = await withEmptyJobs(50);
    rig.fail(({ method }) => method === 'listTasks');
    await rig.tick();
    expect(await demandOf(rig)).toBeNull();
  });

  it('keep the work that another instance has seen', async () => {
    const rig = await withEmptyJobs(200);
    await rig.tick();
    rig.submit('render', 3, '1h', { job: 'j0' });
    rig.advance('20s');
    await rig.newInstance().tick();
    await rig.tick();
    expect(await demandOf(rig)).toBe(3);
  });
});

it('shows the quota of active jobs, and warns from 80% until it is well below that', async () => {
  const rig = await withEmptyJobs(15, {}, { quota: { jobs: 20 } });
  const account = async () => {
    await rig.tick();
    return (await rig.api('GET', '/accounts')).body.accounts[0];
  };
  expect(await account()).toMatchObject({ conditions: [] });
  expect((await account()).quota).toContainEqual(
    expect.objectContaining({ key: 'jobs', used: 15, limit: 20 }),
  );
  rig.model.addJob({ id: 'elsewhere', poolInfo: { poolId: 'not-in-the-config' } });
  const warning = { code: 'JobQuotaNearlyFull', needsPerson: true };
  expect((await account()).conditions).toMatchObject([warning]);

  const mend = rig.fail(({ method }) => method === 'listJobs');
  expect((await account()).conditions).toMatchObject([warning]);
  mend();
  rig.model.terminateJob('j0');
  expect((await account()).conditions).toMatchObject([warning]);
  rig.model.terminateJob('j1');
  expect((await account()).conditions).toEqual([]);
});
