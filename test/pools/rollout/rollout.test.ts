import { describe, expect, it } from 'vitest';
import { BAD, fleet, NEW, OLD, QUIRKS } from './support.js';

describe.each(QUIRKS)('50 busy nodes, where Batch has the quirks %j', (quirks) => {
  it('all get the new revision, with no task interrupted and at most 5 out of service', async () => {
    const pool = await fleet(50, { taskLength: '3m', quirks });
    await pool.change({ startTask: NEW });
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW);
    expect(pool.seen.fewestInService).toBe(45);
    expect(new Set(pool.seen.rebooted).size).toBe(pool.seen.rebooted.length);
    expect(await pool.rollout()).toMatchObject({ unproven: false, progress: { updated: 50, total: 50 } });
    expect((await pool.state()).cordons.filter(({ purpose }) => purpose === 'rollout')).toEqual([]);
  });

  it('lose only the canary to `exit 1`, and end healthy on the old revision', async () => {
    const pool = await fleet(50, { taskLength: '3m', quirks });
    await pool.change({ startTask: BAD });
    await pool.reaches('rolledBack');
    pool.expectAllOn(OLD);
    expect(pool.rig.callsTo('batch', 'disableScheduling')).toHaveLength(1);
    expect(pool.seen.fewestInService).toBe(49);
    const { failure } = await pool.rollout();
    expect(failure).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no licence server') });
    expect(pool.entries('rolloutFailure')[0].details).toMatchObject(failure);

    await pool.run('20m');
    expect(pool.rig.callsTo('batch', 'patchPool')).toHaveLength(2);
    expect((await pool.state()).status.conditions).toMatchObject([{ code: 'RolledBack', needsPerson: true }]);
  });
});

describe('a rollout', () => {
  it('works on a pool of one node', async () => {
    const pool = await fleet(1, { taskLength: '10m', rollout: { canary: 3 } });
    await pool.change({ startTask: NEW });
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW);
  });

  it('does nothing where the pool has the start task already, with defaults filled in', async () => {
    const filled = {
      maxTaskRetryCount: 0,
      waitForSuccess: true,
      userIdentity: { autoUser: { scope: 'pool' } },
    };
    const pool = await fleet(2, { startTask: { ...OLD, ...filled } });
    await pool.change({ startTask: { ...OLD, userIdentity: { autoUser: { elevationLevel: 'NonAdmin' } } } });
    await pool.run('5m');
    expect(await pool.rollout()).toBeUndefined();
    expect(pool.rig.callsTo('batch', 'patchPool')).toEqual([]);
  });

  it('takes idle nodes first', async () => {
    const pool = await fleet(4);
    pool.rig.submit('p', 3, '1h');
    const idle = pool.nodes().find(({ state }) => state === 'idle');
    await pool.change({ startTask: NEW });
    await pool.run('10m');
    expect(pool.seen.rebooted).toEqual([idle.id]);
  });

  it.each(['disableScheduling', 'rebootNode'])(
    'lets a task finish that lands just before %s (S13)',
    async (method) => {
      const pool = await fleet(1);
      const stop = pool.rig.intercept(async (call, proceed) => {
        if (call.method === method) {
          stop();
          if (!pool.nodes()[0].schedulingEnabled) pool.rig.model.enableScheduling('p', call.args[1]);
          pool.rig.submit('p', 1, '45m');
        }
        return proceed();
      });
      await pool.change({ startTask: NEW });
      await pool.reaches('succeeded');
      pool.expectAllOn(NEW);
      expect(pool.rig.model.figures().tasksCompleted).toBe(1);
    },
  );

  it.each([
    ['hangs', { commandLine: 'sleep infinity' }],
    ['retries for ever', { ...BAD, maxTaskRetryCount: -1 }],
    ['fails without waitForSuccess', { commandLine: 'sleep 300; exit 3', waitForSuccess: false }],
  ])('rolls back when the canary %s', async (_, startTask) => {
    const pool = await fleet(4, { rollout: { timeout: '10m', maxUnavailable: 3 } });
    await pool.change({ startTask });
    await pool.reaches('rolledBack', '30m');
    pool.expectAllOn(OLD);
    expect(new Set(pool.seen.rebooted).size).toBe(1);
  });

  it('rolls back nodes that joined meanwhile, and a pool that had no start task', async () => {
    const pool = await fleet(2, { startTask: null });
    await pool.change({ startTask: BAD, scale: { max: 6, fixed: 6 } });
    await pool.reaches('rolledBack');
    await pool.run('10m');
    pool.expectAllOn({}, 6);
  });

  it('rolls back when too many nodes fail after the canary has passed', async () => {
    const pool = await fleet(6, { rollout: { maxFailures: 1 } });
    await pool.change({ startTask: NEW });
    await pool.until(() => pool.entries('canaryPassed').length > 0);
    for (const count of [1, 2]) {
      const rebooting = () => pool.nodes().find(({ state }) => state === 'waitingforstarttask');
      await pool.until(rebooting);
      expect(pool.entries('rollbackStarted')).toEqual([]);
      pool.rig.model.breakNodes('p', [rebooting().id], { state: 'starttaskfailed' });
      await pool.until(() => pool.entries('rolloutFailure').length === count);
      if (count === 1) await pool.until(() => pool.inService().length === 6);
    }
    await pool.reaches('rolledBack');
    pool.expectAllOn(OLD);
    expect(pool.seen.fewestInService).toBe(5);
  });

  it('does not blame the revision for a disk that was full before', async () => {
    const pool = await fleet(3, { taskLength: '30m' });
    await pool.change({ startTask: NEW });
    await pool.run('1m');
    pool.rig.model.breakNodes('p', [pool.inService()[0].id]);
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW);
  });

  it('cures a pool whose nodes have all failed their start task, even with repair off', async () => {
    const pool = await fleet(5, { startTask: BAD, repair: false });
    await pool.change({ startTask: NEW });
    await pool.reaches('succeeded', '15m');
    pool.expectAllOn(NEW);
  });

  it('is superseded by a change, and rolls back past the revision that never finished', async () => {
    const pool = await fleet(4);
    await pool.change({ startTask: NEW });
    await pool.until(() => pool.seen.rebooted.length === 2);
    await pool.change({ startTask: BAD });
    await pool.reaches('rolledBack');
    pool.expectAllOn(OLD);
    await pool.change({ startTask: OLD });
    await pool.run('1m');
    expect(await pool.conditions()).toEqual([]);
  });

  it('disturbs nodes only inside a maintenance window', async () => {
    const windows = [{ days: 'Mon', from: '02:00', to: '02:08', timeZone: 'Europe/Berlin' }];
    const pool = await fleet(6, { rollout: { windows } });
    await pool.change({ startTask: NEW });
    await pool.run('50m');
    expect(pool.seen.rebooted).toEqual([]);
    expect((await pool.state()).status.reason).toContain(
      'maintenance window (Mon 02:00-02:08 Europe/Berlin)',
    );
    await pool.run('40m');
    expect(pool.seen.rebooted).toHaveLength(3);
    expect(pool.inService()).toHaveLength(6);
  });

  it('leaves a node that someone else took out of scheduling, and waits for it', async () => {
    const pool = await fleet(3);
    const [{ id }] = pool.nodes();
    pool.rig.model.disableScheduling('p', id);
    await pool.change({ startTask: NEW });
    await pool.run('20m');
    expect(pool.seen.rebooted).not.toContain(id);
    expect(await pool.rollout()).toMatchObject({ state: 'running', progress: { updated: 2, total: 3 } });
    pool.rig.model.enableScheduling('p', id);
    await pool.reaches('succeeded');
  });

  it('reboots each node for a change of application packages', async () => {
    const pool = await fleet(2, {
      body: { applicationPackageReferences: [{ applicationId: 'blender', version: '4.1' }] },
    });
    const definition = (version) => ({
      vmSize: 'standard_d2s_v3',
      deploymentConfiguration: {
        virtualMachineConfiguration: {
          imageReference: { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' },
          nodeAgentSkuId: 'batch.node.ubuntu 24.04',
        },
      },
      applicationPackages: [{ id: 'blender', version }],
    });
    await pool.change({ definition: definition('4.1') });
    await pool.run('1m');
    expect(await pool.rollout()).toBeUndefined();
    await pool.change({ definition: definition('4.2') });
    await pool.reaches('succeeded');
    pool.expectAllOn(OLD);
    const versions = pool
      .nodes()
      .map(({ id }) => pool.rig.model.nodeRecord('p', id).setup.applicationPackages[0].version);
    expect(versions).toEqual(['4.2', '4.2']);
  });
});

describe('scaling during a rollout', () => {
  it('buys one set of nodes in place of those that a bad revision broke', async () => {
    const pool = await fleet(0);
    await pool.change({ startTask: BAD, scale: { max: 20, fixed: 5 } });
    await pool.run('15m');
    pool.expectAllOn(OLD, 5);
    expect(pool.rig.callsTo('batch', 'resize')).toHaveLength(2);
  });

  it('sheds outdated nodes first', async () => {
    const pool = await fleet(6);
    await pool.change({ startTask: NEW });
    await pool.until(() => pool.seen.rebooted.length === 3);
    await pool.change({ startTask: NEW, scale: { max: 6, fixed: 3 } });
    await pool.reaches('succeeded');
    expect(pool.nodes().map(({ id }) => id)).toEqual(pool.seen.rebooted);
  });

  it('does not take a node that is out for its reboot for one too many', async () => {
    const pool = await fleet(0, { scale: { min: 4, max: 10 } });
    const startTask = { commandLine: 'sleep 1200' };
    await pool.change({ startTask });
    await pool.until(() => pool.seen.rebooted.length === 1);
    await pool.change({ startTask, scale: { min: 3, max: 10 } });
    await pool.run('18m');
    expect(pool.seen.fewestInService).toBe(3);
  });

  it('does not buy and shed nodes wave after wave under the demand policy', async () => {
    const pool = await fleet(0, { scale: { max: 40 } });
    // Always 20 tasks, so that the policy has no cause of its own to change the size.
    let sent = 20;
    pool.rig.submit('p', sent, '3m');
    const step = () => {
      const { active, running } = pool.rig.model.exactTaskCounts('p-job').tasks;
      for (let open = active + running; open < 20; open++)
        pool.rig.submit('p', 1, `${150 + ((sent++ * 37) % 200)}s`);
    };
    await pool.rig.run('20m', step);
    const changes = () =>
      pool.rig.callsTo('batch').filter(({ method }) => /resize|removeNodes/.test(method)).length;
    const before = changes();
    await pool.change({ startTask: NEW });
    await pool.until(async () => (step(), (await pool.rollout())?.state === 'succeeded'));
    expect(changes() - before).toBeLessThanOrEqual(4);
    expect(pool.rig.model.figures().tasksInterrupted).toBe(0);
  });
});

describe('an update is read back (S19)', () => {
  it('applies a retry count of -1 and one variable fewer, and changes nothing else', async () => {
    const [a, b] = [
      { name: 'A', value: '1' },
      { name: 'B', value: '2' },
    ];
    const metadata = [{ name: 'owner', value: 'render' }];
    const pool = await fleet(2, { startTask: { ...OLD, environmentSettings: [a, b] }, body: { metadata } });
    const startTask = { ...OLD, environmentSettings: [a], maxTaskRetryCount: -1 };
    await pool.change({ startTask });
    await pool.reaches('succeeded');
    expect(pool.rig.model.getPool('p')).toMatchObject({
      startTask,
      metadata: expect.arrayContaining(metadata),
    });
    for (const { id } of pool.nodes())
      expect(pool.rig.model.nodeRecord('p', id).setup.startTask).toMatchObject(startTask);
  });

  it('reboots nothing while Batch says yes and shows no change, and goes on scaling', async () => {
    const pool = await fleet(2);
    const stop = pool.rig.intercept(async (call, proceed) =>
      call.method === 'patchPool' ? undefined : proceed(),
    );
    await pool.change({ startTask: NEW, scale: { max: 3, fixed: 3 } });
    await pool.run('10m');
    expect(pool.seen.rebooted).toEqual([]);
    expect(pool.inService()).toHaveLength(3);
    expect(await pool.conditions()).toEqual(['StartTaskNotApplied']);
    stop();
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW, 3);
  });

  it.each([
    [NEW, { state: 'succeeded', unproven: false }, NEW],
    [BAD, { state: 'rolledBack' }, OLD],
  ])('is unproven on an empty pool, whose first node decides: %j', async (startTask, outcome, ending) => {
    const pool = await fleet(0);
    await pool.change({ startTask });
    await pool.run('30s');
    expect(await pool.rollout()).toMatchObject({ state: 'succeeded', unproven: true });
    await pool.change({ startTask, scale: { max: 3, fixed: 3 } });
    await pool.run('15m');
    expect(await pool.rollout()).toMatchObject(outcome);
    pool.expectAllOn(ending, 3);
  });
});

describe('drift', () => {
  it('is put right, on the pool and on the nodes that booted with it', async () => {
    const pool = await fleet(3);
    await pool.change({ startTask: OLD });
    await pool.run('1m');
    const [{ id }] = pool.nodes();
    pool.rig.model.patchPool('p', { startTask: NEW });
    pool.rig.model.rebootNode('p', id);
    pool.rig.advance('5m');
    await pool.reaches('succeeded');
    pool.expectAllOn(OLD);
    expect(pool.seen.rebooted).toEqual([id, id]);
    expect(pool.entries('condition')).toMatchObject([{ details: { code: 'StartTaskDrift' } }]);
  });

  it('is only reported in observe mode', async () => {
    const pool = await fleet(2, { mode: 'observe', body: { targetDedicatedNodes: 2 } });
    await pool.change({ startTask: NEW });
    const writes = () => pool.rig.callsTo('batch').filter(({ write }) => write).length;
    const before = writes();
    await pool.run('10m');
    expect(writes()).toBe(before);
    expect(await pool.conditions()).toEqual(['StartTaskDrift']);
    expect(pool.entries('patchPool')).toMatchObject([{ outcome: 'observed' }]);
  });
});
