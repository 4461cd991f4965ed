import { describe, expect, it } from 'vitest';
import { CREATED_BY_US, rigWith } from '../support/rig.js';
import { guarded, watched } from '../pools/watchdog/watched.js';

const cordoned = (rig) => rig.model.listNodes('p').filter((node) => !node.schedulingEnabled);
const waiting = (rig) => rig.model.exactTaskCounts('p-job').tasks.active;

/** Two 10-minute tasks a minute, so that about 20 run at once. */
async function trickle(rig, minutes: number, afterEachTick?: () => unknown) {
  for (let minute = 0; minute < minutes; minute++) {
    rig.submit('p', 2, '10m');
    await rig.run('1m', afterEachTick);
  }
}

/** Eight nodes of eight slots, which a burst has just left with two or three tasks each. */
async function afterBurst(scale = {}, body = {}, options = (given) => given) {
  const pool = {
    ...CREATED_BY_US,
    vmSize: 'Standard_D8s_v3',
    taskSlotsPerNode: 8,
    targetDedicatedNodes: 8,
    ...body,
  };
  const rig = await rigWith(
    { pools: { p: { scale: { max: 8, ...scale } } } },
    options({ pools: { p: pool } }),
  );
  rig.advance('5m');
  for (let minutes = 3; minutes <= 12; minutes++) rig.submit('p', 2, `${minutes}m`);
  return rig;
}

it('brings a pool that a trickle keeps slightly busy down to the nodes that it needs', async () => {
  const rig = await afterBurst();
  await trickle(rig, 30);
  expect(rig.model.listNodes('p')).toHaveLength(3);
  expect(rig.model.figures().tasksInterrupted).toBe(0);
  expect(Math.max(...rig.model.waitsSeconds())).toBeLessThanOrEqual(30);
});

it('leaves alone a node that the work still needs', async () => {
  const rig = await afterBurst();
  await trickle(rig, 30);
  rig.calls.length = 0;
  await trickle(rig, 30);
  expect(rig.callsTo('batch', 'disableScheduling')).toEqual([]);
});

it('goes on during a rollout, which then reboots only nodes that stay', async () => {
  const rig = await afterBurst();
  await rig.tick();
  await rig.configure({ pools: { p: { scale: { max: 8 }, startTask: { commandLine: 'true' } } } });
  // A task lands on each node as it is put back for its reboot, so each is waited for twice.
  await trickle(rig, 140);
  expect((await rig.status('p')).rollout.state).toBe('succeeded');
  expect(rig.callsTo('batch', 'rebootNode').length).toBeLessThanOrEqual(4);
  expect(rig.model.listNodes('p')).toHaveLength(3);
  expect(rig.model.figures().tasksInterrupted).toBe(0);
  expect(Math.max(...rig.model.waitsSeconds())).toBeLessThan(5 * 60);
});

it('cordons a large, thinly used fleet over several passes', async () => {
  const ids = Array.from({ length: 15 }, (_, index) => `p${index}`);
  const each = (value) => Object.fromEntries(ids.map((id) => [id, value]));
  const pool = { ...CREATED_BY_US, taskSlotsPerNode: 8, targetDedicatedNodes: 23 };
  const rig = await rigWith({ pools: each({ scale: { max: 23 } }) }, { pools: each(pool) });
  rig.advance('5m');
  for (const id of ids) rig.submit(id, 23, '1h');
  await rig.tick();
  expect(rig.callsTo('batch', 'disableScheduling')).toHaveLength(200);
  await rig.tick();
  expect(rig.callsTo('batch', 'disableScheduling')).toHaveLength(15 * 20);
});

it('says so in the reason, the journal and the list of nodes', async () => {
  const rig = await afterBurst();
  await rig.run('20s');
  expect((await rig.status('p')).reason).toMatch(/consolidating: \d nodes out of scheduling/);
  expect(rig.journal.find(({ kind }) => kind === 'disableScheduling').reason).toContain('to consolidate');
  const { nodes } = (await rig.api('GET', '/pools/p/nodes')).body;
  expect(nodes.filter(({ held }) => held === 'consolidation')).toHaveLength(cordoned(rig).length);
});

it('puts nodes back for a burst before it buys any', async () => {
  const rig = await afterBurst({ max: 20 });
  await rig.run('1m');
  expect(cordoned(rig).length).toBeGreaterThan(4);
  rig.submit('p', 40, '10m');
  await rig.run('30s');
  expect([waiting(rig), rig.callsTo('batch', 'resize')]).toEqual([0, []]);
});

it('opens a node with room for a task that is wider than the others', async () => {
  const rig = await afterBurst({ max: 20 });
  await rig.run('1m');
  rig.submit('p', 3, '10m', { requiredSlots: 6 });
  await rig.run('30s');
  expect([waiting(rig), rig.callsTo('batch', 'resize')]).toEqual([0, []]);
});

it('keeps open the node whose tasks have longest left, though they are the youngest', async () => {
  const rig = await afterBurst({}, { targetDedicatedNodes: 2 });
  await rig.configure({ pools: { p: { scale: { max: 2, min: 2 } } } });
  await rig.runUntil(() => rig.model.figures().tasksCompleted === 20, '30m');
  for (let round = 0; round < 3; round++) {
    rig.submit('p', 16, '20m');
    await rig.run('21m');
  }
  rig.submit('p', 1, '20m');
  await rig.run('17m');
  const [old] = rig.model.listNodes('p').filter((node) => node.runningTasks > 0);
  rig.submit('p', 1, '20m');
  await rig.run('1m');
  await rig.configure({ pools: { p: { scale: { max: 2 } } } });
  await rig.tick();
  expect(cordoned(rig).map(({ id }) => id)).toEqual([old.id]);
});

it.each([
  ['`pack`', {}, { taskSchedulingPolicy: { nodeFillType: 'pack' } }],
  ['a `min` that keeps every node', { min: 8 }, {}],
  ['a fixed size', { fixed: 8 }, {}],
])('cordons no busy node under %s', async (_, scale, body) => {
  const rig = await afterBurst(scale, body);
  await trickle(rig, 3, () => expect(cordoned(rig).filter((node) => node.runningTasks > 0)).toEqual([]));
});

describe('leaves no node out of scheduling', () => {
  it.each([
    ['on a pause', (rig) => rig.api('POST', '/pools/p/pause')],
    ['on a pin', (rig) => rig.api('POST', '/pools/p/pin', { nodes: 8 })],
    ['while it cannot see what waits', (rig) => rig.fail(({ method }) => method === 'taskCounts')],
  ])('%s', async (_, happen) => {
    const rig = await afterBurst();
    await rig.run('20s');
    expect(cordoned(rig)).not.toEqual([]);
    rig.restart();
    await happen(rig);
    await rig.tick();
    expect(cordoned(rig)).toEqual([]);
  });

  it('when the app dies', async () => {
    const rig = watched(await afterBurst({}, {}, guarded));
    rig.submit('p', 8, '3h');
    await rig.both('15m');
    expect(cordoned(rig)).not.toEqual([]);
    rig.stopApp();
    await rig.both('30m');
    expect(cordoned(rig).filter(({ state }) => state !== 'leavingpool')).toEqual([]);
  });
});

it('buys fewer nodes for a burst of mixed lengths once it has seen what stragglers cost', async () => {
  const pool = { vmSize: 'Standard_D16s_v3', taskSlotsPerNode: 16 };
  const rig = await rigWith({ pools: { p: { scale: { max: 20 } } } }, { pools: { p: pool } });
  const peaks = [];
  for (let burst = 0; burst < 2; burst++) {
    for (let task = 0; task < 80; task++) rig.submit('p', 1, task < 70 ? `${20 + task}s` : `${task - 50}m`);
    let peak = 0;
    await rig.run('45m', () => (peak = Math.max(peak, rig.target('p'))));
    peaks.push(peak);
  }
  expect(peaks[0]).toBe(5);
  expect(peaks[1]).toBeLessThan(5);
  expect(rig.model.figures().tasksCompleted).toBe(160);
});
