import { describe, expect, it } from 'vitest';
import { farm, NEW_IMAGE, OLD_IMAGE, QUICK } from './support.js';

describe('a pool whose image changes', () => {
  it('is not replaced without the approval of that very change', async () => {
    const { rig, busy, define, poolIds } = await farm(3);
    await busy(3, '1h');
    const first = await define(NEW_IMAGE);
    expect(first).toMatchObject({ action: 'replace', takes: 'emptyPool' });
    expect((await rig.api('POST', '/apply')).body).toMatchObject({
      ok: false,
      changes: [{ outcome: 'needsApproval' }],
    });
    await define({ ...NEW_IMAGE, vmSize: 'Standard_D4s_v3' });
    const stale = (await rig.api('POST', '/apply', { approve: [first.approval] })).body;
    expect(stale.changes[0].outcome).toBe('needsApproval');
    expect(stale.warnings[0]).toContain('matches no change');
    await rig.run('2m');
    expect(poolIds()).toEqual(['render']);
    expect(await rig.conditions('render')).toEqual(['Drift']);
  });

  it('keeps its name, its pin, its history and its journal, and can be replaced again', async () => {
    const { rig, seen, busy, approve, untilStage, until, poolIds } = await farm(4, { accept: ['submit'] });
    await busy(4, '3m');
    const before = (await rig.api('GET', '/pools/render/history')).body;
    await rig.api('POST', '/pools/render/pin', { nodes: 3, for: '10h' });
    for (const definition of [NEW_IMAGE, OLD_IMAGE]) {
      await approve(definition);
      await untilStage('ended');
      await until(async () => (await rig.status('render')).nodes === 3);
      const { batchId, replacement, conditions } = await rig.status('render');
      expect({ pools: poolIds(), state: replacement.state, conditions }).toEqual({
        pools: [batchId],
        state: 'succeeded',
        conditions: [],
      });
      expect(batchId).toMatch(/^render-[\da-f]{6}$/);
      expect((await rig.api('POST', '/plan')).body).toMatchObject({ changes: [], unchanged: 1 });
      expect((await rig.api('GET', '/pools/render/nodes')).body.nodes).toHaveLength(3);
    }
    await rig.send({
      version: 1,
      type: 'submit',
      pool: 'render',
      job: 'sent',
      tasks: [{ id: 'a', commandLine: 'sleep 5' }],
    });
    rig.submit('render', 1, '5s', { job: 'to-the-first-id' });
    await until(() => seen.open() === 0);
    seen.expectEachRanOnce(6);
    expect(seen.mostNodes).toBe(4);
    expect(new Set(rig.journal.flatMap(({ pool }) => pool ?? []))).toEqual(new Set(['render']));
    const after = (await rig.api('GET', '/pools/render/history')).body;
    expect(after.from).toBe(before.from);
  });

  it('is found again by its mark when the state has been lost', async () => {
    const { rig, busy, approve, untilStage, poolIds } = await farm(2);
    await busy(1, '2m');
    await approve();
    await untilStage('ended');
    for (const name of await rig.blobs.port.list('resources/')) await rig.blobs.port.remove(name);
    rig.restart();
    await rig.run('30s');
    expect(await rig.status('render')).toMatchObject({ batchId: poolIds()[0], conditions: [] });
  });

  it('shares a full quota with its successor', async () => {
    const { seen, busy, approve, untilStage, until } = await farm(
      10,
      {},
      { model: { quota: { dedicatedCores: 8 } } },
    );
    await busy(40, '2m', 4);
    await approve();
    await untilStage('ended');
    await until(() => seen.open() === 0);
    seen.expectEachRanOnce(40);
    expect(seen.mostNodes).toBe(4);
  });

  it("makes room for the canary without using a formula's leave to stop tasks", async () => {
    const formula = '$TargetDedicatedNodes = 2; $NodeDeallocationOption = requeue;';
    const { seen, busy, approve, untilStage } = await farm(2, { scale: { max: 2, formula } });
    await busy(2, '8m');
    await approve();
    await untilStage('ended');
    seen.expectEachRanOnce(2);
  });

  it('takes a start task that changes with it, while that is being rolled out', async () => {
    const { rig, seen, busy, approve, untilStage, until } = await farm(4);
    await busy(24, '3m');
    await approve({ ...NEW_IMAGE, startTask: { commandLine: 'sleep 30' } });
    await untilStage('ended');
    await until(() => seen.open() === 0);
    seen.expectEachRanOnce(24);
    expect(seen.mostNodes).toBe(4);
    expect(rig.model.listPools()).toMatchObject([{ startTask: { commandLine: 'sleep 30' } }]);
    expect(await rig.conditions('render')).toEqual([]);
  });

  it('says so while Azure will not let it be deleted', async () => {
    const { rig, busy, approve, untilStage, until } = await farm(2);
    const allow = rig.fail(({ method }) => method === 'deletePool', 'denied');
    await busy(1, '1m');
    await approve();
    await until(async () => (await rig.conditions('render')).includes('ReplacementStuck'));
    expect((await rig.api('POST', '/pools/render/cancel-replacement')).status).toBe(409);
    allow();
    await untilStage('ended', '10m');
  });

  it('takes submit messages for a job that has yet to move', async () => {
    const { rig, seen, busy, approve, untilStage, until } = await farm(3, { accept: ['submit'] });
    await busy(2, '9m');
    await approve();
    await until(() => rig.model.getJob('render-job').state === 'disabling');
    await rig.send({
      version: 1,
      type: 'submit',
      pool: 'render',
      job: 'render-job',
      tasks: [{ id: 'late', commandLine: 'sleep 5' }],
    });
    await untilStage('ended');
    seen.expectEachRanOnce(3);
    expect(seen.starts.get('render-job/late')).toEqual([(await rig.status('render')).batchId]);
  });
});

describe('the jobs of a pool that is replaced', () => {
  it('stay disabled where their owner disabled them', async () => {
    const { rig, busy, approve, untilStage } = await farm(2);
    await busy(3, '2m');
    rig.model.disableJob('render-job');
    await approve();
    await untilStage('ended');
    expect(rig.model.getJob('render-job')).toMatchObject({
      state: 'disabled',
      poolId: (await rig.status('render')).batchId,
    });
  });

  it('go on running short tasks beside a long one, and move once it has ended', async () => {
    const { rig, seen, busy, approve, untilStage, until, replacement } = await farm(4);
    await busy(1, '50m');
    await rig.run('11m');
    await approve();
    await untilStage('moving');
    rig.submit('render', 6, '1m');
    await until(() => seen.open() === 1, '15m');
    expect((await replacement()).reason).toContain('task t0 has run for long');
    await untilStage('ended');
    seen.expectEachRanOnce(7);
    expect(seen.mostNodes).toBeLessThanOrEqual(4);
  });

  it('are never disabled while their job manager runs', async () => {
    const { rig, seen, approve, untilStage, until } = await farm(4);
    const jobManagerTask = { id: 'manager', commandLine: 'sleep 900' };
    rig.model.addJob({ id: 'managed', poolInfo: { poolId: 'render' }, jobManagerTask });
    await until(() => seen.starts.size === 1);
    await approve();
    await untilStage('ended');
    expect(rig.callsTo('batch', 'disableJob')).toEqual([]);
    seen.expectEachRanOnce(1);
  });

  it('are enabled again where Batch refuses to move them', async () => {
    const { rig, seen, busy, approve, until, poolIds } = await farm(3);
    rig.fail(({ method }) => method === 'moveJob', 'denied');
    await busy(30, '1m');
    await approve();
    await until(async () => (await rig.conditions('render')).includes('JobNotMoved'));
    await until(() => seen.open() === 0, '25m');
    seen.expectEachRanOnce(30);
    expect(poolIds()).toContain('render');
  });

  it('keep the old pool, even with no nodes, while Batch refuses to move them', async () => {
    const { rig, seen, busy, approve, until, poolIds } = await farm(2, {}, { model: QUICK });
    rig.fail(({ method }) => method === 'moveJob', 'denied');
    await busy(1, '1m');
    await approve();
    await until(async () => (await rig.conditions('render')).includes('JobNotMoved'));
    await rig.run('40m');
    expect(poolIds()).toContain('render');
    rig.submit('render', 2, '1m');
    await until(() => seen.open() === 0, '15m');
    seen.expectEachRanOnce(3);
  });

  it.each([
    ['is paused', (rig) => rig.api('POST', '/pools/render/pause')],
    ['leaves the config', (rig) => rig.configure({ pools: {} })],
    ['loses its account', (rig) => rig.api('PUT', '/config', { version: 1 })],
  ])('are enabled again where the pool %s meanwhile', async (_, interfere) => {
    const { rig, busy, approve, until } = await farm(3);
    await busy(2, '9m');
    await approve();
    await until(() => rig.model.getJob('render-job').state === 'disabling');
    await interfere(rig);
    await until(() => rig.model.getJob('render-job').state === 'active', '10m');
    expect(rig.model.getJob('render-job').poolId).toBe('render');
    expect(rig.callsTo('definitions', 'deletePool')).toEqual([]);
  });
});

describe('a replacement that is given up leaves the old pool at work', () => {
  it.each([
    ['cancelled', 'proving', (pool) => pool.rig.api('POST', '/pools/render/cancel-replacement')],
    ['cancelled', 'moving', (pool) => pool.rig.api('POST', '/pools/render/cancel-replacement')],
    ['cancelled', 'proving', (pool) => pool.define(OLD_IMAGE)],
    ['failed', 'moving', (pool) => pool.rig.model.deletePool(pool.poolIds().find((id) => id !== 'render'))],
  ])('when it has been %s while %s', async (state, stage, interfere) => {
    const pool = await farm(3);
    await pool.busy(24, '3m');
    await pool.approve();
    await pool.untilStage(stage);
    await interfere(pool);
    await pool.untilStage('ended');
    await pool.until(() => pool.seen.open() === 0);
    expect(await pool.rig.status('render')).toMatchObject({ batchId: 'render', replacement: { state } });
    expect(pool.poolIds()).toEqual(['render']);
    pool.seen.expectEachRanOnce(24);
  });

  it('when Azure refuses the successor, and says so until someone has seen it', async () => {
    const { rig, busy, approve, untilStage, replacement } = await farm(2);
    await busy(2, '1h');
    await approve({ ...OLD_IMAGE, vmSize: 'Standard_None' });
    await untilStage('ended', '2m');
    await rig.tick();
    expect((await replacement()).reason).toContain('not a VM size');
    expect(await rig.conditions('render')).toEqual(['Drift', 'ReplacementFailed']);
    await rig.api('POST', '/pools/render/cancel-replacement');
    expect(await rig.conditions('render')).toEqual(['Drift']);
  });

  it('when no canary comes in time', async () => {
    const { rig, busy, approve, untilStage, replacement, poolIds } = await farm(3, {
      rollout: { timeout: '10m' },
    });
    await busy(1, '1h');
    await approve();
    rig.model.setNewNodeFault(
      poolIds().find((id) => id !== 'render'),
      { state: 'starting' },
    );
    await untilStage('ended', '20m');
    expect(await replacement()).toMatchObject({ state: 'failed', reason: expect.stringContaining('stuck') });
    expect(poolIds()).toEqual(['render']);
  });
});

describe('a pool that must keep its id', () => {
  const entry = { scale: { min: 2, max: 3 }, replacement: { keepId: true } };

  it('is updated at zero once it is idle, and grows again', async () => {
    const { rig, seen, busy, approve, untilStage, until, poolIds, replacement } = await farm(3, entry);
    await busy(6, '5m');
    await approve();
    await rig.run('4m');
    expect([(await replacement()).stage, rig.target('render')]).toEqual(['awaitingIdle', 3]);
    await untilStage('emptying');
    await until(() => rig.target('render') === 0);
    rig.submit('render', 1, '1m');
    await untilStage('ended');
    await until(() => seen.open() === 0 && rig.target('render') === 2);
    expect([poolIds(), rig.model.getPool('render').image.sku]).toEqual([['render'], 'server']);
    expect((await rig.api('POST', '/plan')).body.changes).toEqual([]);
    seen.expectEachRanOnce(7);
  });
});
