import { describe, expect, it } from 'vitest';
import { accountId, rigWith } from '../support/rig.js';

const pool = (scale = {}, options = {}, rest = {}) =>
  rigWith({ pools: { render: { scale: { max: 20, ...scale } } }, ...rest }, options);

async function peak(rig, length) {
  let most = 0;
  await rig.run(length, () => (most = Math.max(most, rig.target('render'))));
  return most;
}

describe('a job too large for one list', () => {
  async function graph() {
    const rig = await pool();
    rig.model.addJob({ id: 'graph', poolInfo: { poolId: 'render' }, usesTaskDependencies: true });
    const add = (name, count, commandLine, parent?) => {
      for (let n = 0; n < count; n++)
        rig.model.addTask('graph', {
          id: `${name}${n}`,
          commandLine,
          ...(parent && { dependsOn: { taskIds: [parent] } }),
        });
    };
    return { rig, add };
  }

  it.each([1500, 10_500])('buys nothing for %i tasks whose parent is listed after them', async (count) => {
    const { rig, add } = await graph();
    add('align', count, 'sleep 60', 'setup0');
    add('setup', 1, 'sleep 7200');
    expect(await peak(rig, '20m')).toBeLessThanOrEqual(2);
    expect(rig.model.taskCounts('graph').tasks.running).toBe(1);
    expect(rig.target('render')).toBe(1);
  });

  it.each([1500, 10_500])('serves the tasks that are listed after %i that cannot start', async (count) => {
    const { rig, add } = await graph();
    add('align', count, 'sleep 60', 'missing');
    add('render', 100, 'sleep 7200');
    await rig.run('30m');
    expect(rig.model.taskCounts('graph').tasks.running).toBe(20);
  });
});

describe('a multi-instance task that needs more nodes than the pool can have for now', () => {
  const pools = { render: { enableInterNodeCommunication: true } };
  const submit = (rig) =>
    rig.submit('render', 1, '1h', {
      multiInstanceSettings: { numberOfInstances: 8, coordinationCommandLine: 'true' },
    });
  const running = (rig) => rig.model.taskCounts('render-job').tasks.running;

  it('holds no idle nodes under a short quota, and starts once that is raised', async () => {
    const rig = await pool({}, { pools, model: { quota: { dedicatedCores: 10 } } });
    submit(rig);
    expect(await peak(rig, '20m')).toBe(0);
    expect(await rig.conditions('render')).toEqual(['TasksLackRoom']);
    rig.model.setQuota({ dedicatedCores: 16 });
    await rig.run('10m');
    expect(running(rig)).toBe(1);
  });

  it('gives its nodes back under a quota that had to be learned, and tries again only now and then', async () => {
    const rig = await pool({}, { pools, model: { quota: { dedicatedCores: 10, hidden: true } } });
    submit(rig);
    const sizes = [];
    await rig.run('90m', () => sizes.push(rig.model.listNodes('render').length));
    expect(sizes.filter((size) => size > 0).length / sizes.length).toBeLessThan(0.25);
    expect(await rig.conditions('render')).toContain('TasksLackRoom');
    rig.model.setQuota({ dedicatedCores: 16 });
    await rig.runUntil(() => running(rig) === 1, '70m');
  });

  it('holds none under a budget', async () => {
    const rig = await pool({}, { pools }, { accounts: { main: { id: accountId(), budget: { cores: 10 } } } });
    await rig.tick();
    submit(rig);
    expect(await peak(rig, '20m')).toBe(0);
  });

  it("holds none under a schedule's max, and starts once that ends", async () => {
    const rig = await pool({ schedules: [{ from: '00:00', to: '00:30', max: 4 }] }, { pools });
    submit(rig);
    expect(await peak(rig, '29m')).toBe(0);
    await rig.run('7m');
    expect(running(rig)).toBe(1);
  });
});

it('buys no dedicated node for a task that runs on a Spot node from before', async () => {
  const rig = await pool({ spot: { share: 1 } });
  rig.submit('render', 10, '2h');
  await rig.run('6m');
  await rig.configure({ pools: { render: { scale: { max: 20 } } } });
  rig.submit('render', 2, '2h');
  await rig.run('15m');
  expect(rig.model.getPool('render').current).toEqual({ dedicated: 2, spot: 10 });
});

it('buys a dedicated node for a job manager while the others are busy', async () => {
  const rig = await pool({ spot: { share: 0.8 } });
  rig.submit('render', 10, '5h');
  await rig.run('6m');
  rig.model.addJob({
    id: 'managed',
    poolInfo: { poolId: 'render' },
    jobManagerTask: { id: 'm', commandLine: 'sleep 3600', allowLowPriorityNode: false },
  });
  await rig.run('15m');
  expect(rig.model.taskCounts('managed').tasks.running).toBe(1);
  expect(rig.model.getPool('render').current).toEqual({ dedicated: 3, spot: 8 });
});

it.each([
  [1, 'exit 1'],
  [1, 'sleep 300; exit 1'],
  [3, 'sleep 300; exit 1'],
])('does not swing for %i tasks whose job preparation task is "%s"', async (count, commandLine) => {
  const rig = await pool();
  rig.model.addJob({ id: 'render-job', poolInfo: { poolId: 'render' }, jobPreparationTask: { commandLine } });
  rig.submit('render', count, '10m');
  await rig.run('2h');
  expect(rig.callsTo('batch', 'resize').map(({ args }) => args[1].dedicated)).toEqual([count, 1]);
  expect(rig.target('render')).toBe(0);
});
