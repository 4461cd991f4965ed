import { expect, it } from 'vitest';
import { nodeRevisions } from '../../../src/pools/rollout/view.js';
import { BAD, fleet, NEW, OLD } from './support.js';

it('pausing puts a draining node back, and resuming goes on', async () => {
  const pool = await fleet(3, { taskLength: '20m' });
  expect(await pool.tell('pauseRollout')).toBe('the pool has had no rollout');
  await pool.change({ startTask: NEW });
  await pool.until(() => pool.inService().length === 2);
  await pool.tell('pauseRollout');
  await pool.run('30m');
  expect(await pool.rollout()).toMatchObject({ state: 'paused', reason: 'paused by ada' });
  expect([pool.inService().length, pool.seen.rebooted]).toEqual([3, []]);
  await pool.tell('resumeRollout');
  await pool.reaches('succeeded');
  pool.expectAllOn(NEW);
  expect(await pool.tell('resumeRollout')).toBe('no rollout is in progress');
});

it('a rollback reboots only the nodes that changed, and holds until a retry', async () => {
  const pool = await fleet(4);
  await pool.change({ startTask: NEW });
  await pool.until(() => pool.entries('canaryPassed').length === 1);
  const { revision, previousRevision } = await pool.rollout();
  expect(pool.nodes().map(nodeRevisions(await pool.state()))).toEqual([
    revision,
    ...Array(3).fill(previousRevision),
  ]);
  expect(await pool.tell('retryRollout')).toBe('the last rollout was not rolled back');
  await pool.until(() => pool.seen.rebooted.length === 2);
  await pool.tell('rollBack');
  await pool.reaches('rolledBack');
  await pool.run('10m');
  pool.expectAllOn(OLD);
  expect(new Set(pool.seen.rebooted).size).toBe(2);
  expect(await pool.tell('rollBack')).toContain('has been rolled back already');
  await pool.tell('retryRollout');
  await pool.reaches('succeeded');
  pool.expectAllOn(NEW);

  await pool.tell('rollBack');
  await pool.reaches('rolledBack');
  pool.expectAllOn(OLD);
  expect(pool.seen.fewestInService).toBe(3);
});

it('pausing the whole pool hands its nodes back, and costs no second canary', async () => {
  const pool = await fleet(3);
  await pool.change({ startTask: BAD });
  await pool.until(() => pool.seen.rebooted.length === 1);
  await pool.tell('pause');
  expect(pool.nodes().every((node) => node.schedulingEnabled)).toBe(true);
  await pool.tell('resume');
  await pool.reaches('rolledBack');
  expect(new Set(pool.seen.rebooted).size).toBe(1);
  pool.expectAllOn(OLD);
});

it('neither a rollout nor repair touches a protected node', async () => {
  const pool = await fleet(3);
  const [healthy, broken, other] = pool.nodes().map(({ id }) => id);
  for (const nodeId of [healthy, broken])
    await pool.tell('protect', { nodeId, until: pool.rig.clock.now() + 1_800_000 });
  pool.rig.model.breakNodes('p', [broken], { state: 'starttaskfailed' });
  await pool.change({ startTask: NEW });
  await pool.run('25m');
  expect(pool.seen.rebooted).toEqual([other]);
  await pool.reaches('succeeded');
  pool.expectAllOn(NEW);
});

it('halted repair can be resumed before its next probe', async () => {
  const pool = await fleet(0);
  expect(await pool.tell('resumeRepair')).toBe('repair is not halted');
  pool.rig.model.setNewNodeFault('p', { state: 'starttaskfailed' });
  await pool.change({ scale: { max: 8, fixed: 4 } });
  await pool.until(
    async () => (await pool.conditions()).includes('RepairHalted') && pool.nodes().length === 0,
  );
  pool.rig.model.setNewNodeFault('p', undefined);
  await pool.tell('resumeRepair');
  expect(pool.rig.target('p')).toBe(4);
});

it.each(['/pools/p', ''])('a rollout shows as paused from POST %s/pause until the resume', async (path) => {
  const { rig, change, until, inService, reaches } = await fleet(3, { taskLength: '5m' });
  await change({ startTask: NEW });
  await until(() => inService().length === 2);
  await rig.api('POST', `${path}/pause`);
  expect((await rig.status('p')).rollout).toMatchObject({
    state: 'paused',
    reason: 'the pool was paused by the admin key',
  });
  await rig.api('POST', `${path}/resume`);
  expect((await rig.status('p')).rollout.state).toBe('running');
  await reaches('succeeded');
  await rig.api('POST', `${path}/pause`);
  expect((await rig.status('p')).rollout.state).toBe('succeeded');
});

it('points from a verb that is cut short to the whole one', async () => {
  const { rig } = await fleet(1);
  expect((await rig.api('POST', '/pools/p/retry')).body.detail).toContain('/pools/p/retry-rollout?');
});

it.each([
  ['a rollback', 'rolledBack', OLD, (pool) => pool.tell('rollBack')],
  ['the old start task', 'succeeded', OLD, (pool) => pool.change({ startTask: OLD })],
  ['a corrected one', 'succeeded', NEW, (pool) => pool.change({ startTask: NEW })],
])('%s does not wait out the timeout of a canary that hangs', async (_, ending, startTask, act) => {
  const pool = await fleet(3);
  await pool.change({ startTask: { commandLine: 'sleep 99999' } });
  await pool.run('4m');
  await act(pool);
  await pool.reaches(ending, '15m');
  pool.expectAllOn(startTask);
  expect(pool.seen.fewestInService).toBe(2);
});

it('a rollback does not wait for a node that joined with the start task that hangs', async () => {
  const pool = await fleet(1);
  await pool.change({ startTask: { commandLine: 'sleep 99999' }, scale: { max: 2, fixed: 2 } });
  await pool.run('4m');
  await pool.tell('rollBack');
  await pool.reaches('rolledBack', '15m');
  await pool.until(() => pool.inService().length === 2, '5m');
  pool.expectAllOn(OLD, 2);
});
