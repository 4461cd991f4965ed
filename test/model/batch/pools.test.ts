import { describe, expect, it } from 'vitest';
import type { ModelEvent } from '../../../src/model/batch/index.js';
import { ready, refusal } from './support.js';

describe('resizing', () => {
  it('allocates for 75 s unbilled, boots for 120 s and removes for 90 s, billed', () => {
    const { model, pass, pool, states, ids } = ready(0);
    model.resize('POOL', { dedicated: 2 });
    pass(74);
    expect([pool().allocation, states()]).toEqual(['resizing', []]);
    pass(1);
    expect([pool().allocation, states()]).toEqual(['steady', ['starting', 'starting']]);
    pass(120);
    expect(states()).toEqual(['idle', 'idle']);
    model.removeNodes('pool', [ids()[0]]);
    pass(89);
    expect([pool().allocation, states()]).toEqual(['resizing', ['leavingpool', 'idle']]);
    pass(1);
    expect(pool()).toMatchObject({
      allocation: 'steady',
      target: { dedicated: 1 },
      current: { dedicated: 1 },
    });
    pass(10);
    expect(model.figures()).toMatchObject({ paidNodeSeconds: { dedicated: 210 + 220, spot: 0 }, resizes: 2 });
  });

  it.each([
    ['requeue', 90, 'active', 1],
    ['terminate', 90, 'completed', 1],
    ['taskcompletion', 300 + 90, 'completed', 0],
    ['retaineddata', 300 + 600 + 90, 'completed', 0],
  ] as const)('with %s a busy node is gone after %i s', (deallocation, seconds, state, interrupted) => {
    const { model, pass, add, pool, task } = ready(1);
    add('a', 'sleep 300', { constraints: { retentionTime: 'PT10M' } });
    model.resize('pool', { dedicated: 0 }, { deallocation });
    pass(seconds - 1);
    expect(refusal(() => model.resize('pool', { dedicated: 5 }))).toBe('409 PoolBeingResized');
    pass(1);
    expect(pool()).toMatchObject({ allocation: 'steady', current: { dedicated: 0 } });
    expect([task('a').info.state, model.figures().tasksInterrupted]).toEqual([state, interrupted]);
  });

  it('lets a node that retains data go once the task is deleted', () => {
    const { model, pass, add, ids } = ready(1);
    add('a');
    model.removeNodes('pool', ids(), { deallocation: 'retaineddata' });
    pass(3600);
    expect(ids()).toHaveLength(1);
    model.deleteTask('job', 'a');
    pass(90);
    expect(ids()).toEqual([]);
  });

  it.each([
    [false, ['running', 'leavingpool']],
    [true, ['leavingpool', 'idle']],
  ])('picks its victims itself (busy ones: %s)', (shrinkPicksBusyNodes, expected) => {
    const { model, add, states } = ready(2, { quirks: { shrinkPicksBusyNodes } });
    add('a');
    model.resize('pool', { dedicated: 1 }, { deallocation: 'taskcompletion' });
    expect(states()).toEqual(expected);
  });

  it('times out, and keeps the error until the next resize', () => {
    const { model, pass, pool, errors } = ready(0, { timings: { allocateMs: 400_000 } });
    model.resize('pool', { dedicated: 1 }, { resizeTimeout: 'PT5M' });
    pass(86_400);
    expect([errors(), pool().current.dedicated]).toEqual([['AllocationTimedout'], 0]);
    model.resize('pool', { dedicated: 1 });
    expect(errors()).toEqual([]);
  });

  it.each([
    [false, 'resizing'],
    [true, 'steady'],
  ])('may or may not end a drain at the timeout (%s)', (timeoutEndsDrain, allocation) => {
    const { model, pass, add, pool, ids, states } = ready(1, { quirks: { timeoutEndsDrain } });
    add('a', 'sleep 2h');
    model.removeNodes('pool', ids(), { deallocation: 'taskcompletion' });
    pass(900);
    expect([pool().allocation, states()]).toEqual([allocation, ['leavingpool']]);
  });

  it.each([
    [false, 'leavingpool'],
    [true, 'running'],
  ])('stops a resize (keeping draining nodes: %s)', (stopKeepsDrainingNodes, state) => {
    const { model, pass, add, pool, states, errors } = ready(1, { quirks: { stopKeepsDrainingNodes } });
    add('a', 'sleep 2h');
    model.resize('pool', { dedicated: 0, spot: 3 }, { deallocation: 'taskcompletion' });
    model.stopResize('pool');
    expect(pool().allocation).toBe('stopping');
    pass(600);
    expect([pool().allocation, errors(), states()]).toEqual(['steady', ['ResizeStopped'], [state]]);
  });

  it('has switches for what a removal and an omitted target do to the targets', () => {
    const { model, pass, pool, ids } = ready(2, {
      quirks: { removalKeepsTargets: true, omittedTargetIsZero: false },
    });
    model.removeNodes('pool', [ids()[0]]);
    pass(90);
    model.resize('pool', { spot: 1 });
    expect(pool().target).toEqual({ dedicated: 2, spot: 1 });
    pass(75);
    model.setQuirks({ omittedTargetIsZero: true });
    model.resize('pool', { spot: 1 });
    expect(pool().target).toEqual({ dedicated: 0, spot: 1 });
  });

  it('tells a listener of resizes and removals', () => {
    const { model, pass, ids } = ready(1);
    const events: ModelEvent[] = [];
    const [first] = ids();
    model.onEvent((event) => events.push(event));
    model.resize('pool', { dedicated: 2 });
    pass(75);
    model.removeNodes('pool', [first]);
    expect(events).toMatchObject([
      { type: 'resize', at: model.now - 75_000, from: { dedicated: 1 }, to: { dedicated: 2 } },
      { type: 'removal', at: model.now, nodeIds: [first], to: { dedicated: 1 } },
      { type: 'nodeStopped', nodeId: first },
    ]);
  });
});

describe('quota', () => {
  it.each([
    [{ dedicatedCores: 9 }, 'AccountCoreQuotaReached', { dedicated: 2, spot: 5 }],
    [{ perFamily: { standarddsv3family: 4 } }, 'AccountVMSeriesCoreQuotaReached', { dedicated: 1, spot: 5 }],
    [{ spotCores: 0 }, 'AccountLowPriorityCoreQuotaReached', { dedicated: 5, spot: 0 }],
  ])('%j ends a resize short, with %s', (quota, code, current) => {
    const { pool, errors } = ready(5, { quota, pool: { targetLowPriorityNodes: 5 } });
    expect([errors(), pool().current]).toEqual([[code], current]);
  });

  it('is shared by the pools, and a shortfall is made up only when asked for again', () => {
    const { model, pass } = ready(2, { quota: { dedicatedCores: 12 } });
    model.addPool({ id: 'other', vmSize: 'standard_d2s_v3', targetDedicatedNodes: 5 });
    pass(75);
    model.setQuota({ dedicatedCores: 100 });
    pass(3600);
    expect(model.getPool('other').current.dedicated).toBe(2);
    model.resize('other', { dedicated: 5 });
    pass(75);
    expect(model.getPool('other').current.dedicated).toBe(5);
  });

  it('limits pools and open jobs', () => {
    const { model } = ready(0, { quota: { pools: 1, jobs: 1 } });
    const addJob = () => model.addJob({ id: 'second', poolInfo: { poolId: 'pool' } });
    expect(refusal(() => model.addPool({ id: 'b', vmSize: 'standard_d2s_v3' }))).toBe('409 PoolQuotaReached');
    expect(refusal(addJob)).toBe('409 ActiveJobAndScheduleQuotaReached');
    model.terminateJob('job');
    expect(refusal(addJob)).toBe('accepted');
  });
});

describe('a pool', () => {
  it('refuses what Batch refuses, and is left as it was', () => {
    const { model, pool, ids } = ready(1);
    const before = pool();
    const add = (body: object) => () => model.addPool({ id: 'b', vmSize: 'standard_d2s_v3', ...body });
    const refusals: [() => unknown, string][] = [
      [add({ id: 'POOL' }), '409 PoolExists'],
      [add({ id: 'a b' }), '400 InvalidPropertyValue'],
      [add({ vmSize: undefined }), '400 MissingRequiredProperty'],
      [add({ vmSize: 'large' }), '400 InvalidPropertyValue'],
      [add({ taskSlotsPerNode: 9 }), '400 InvalidPropertyValue'],
      [add({ certificateReferences: [{ thumbprint: 'ab' }] }), '400 CertificateRetired'],
      [() => model.getPool('constructor'), '404 PoolNotFound'],
      [() => model.resize('pool', {}), '400 MissingRequiredProperty'],
      [() => model.resize('pool', { dedicated: 1.5 }), '400 InvalidPropertyValue'],
      [() => model.resize('pool', { dedicated: 2 }, { resizeTimeout: 'PT4M' }), '400 InvalidPropertyValue'],
      [() => model.resize('pool', { dedicated: 2 }, { etag: '0x0' }), '412 ConditionNotMet'],
      [() => model.removeNodes('pool', [...ids(), 'gone']), '404 NodeNotFound'],
      [() => model.removeNodes('pool', Array(101).fill(ids()[0])), '400 InvalidPropertyValue'],
      [() => model.stopResize('pool'), '409 OperationInvalidForCurrentState'],
      [() => model.updatePool('pool', { vmSize: 'standard_d2s_v3' }), '409 OperationNotValidOnPool'],
    ];
    expect(refusals.map(([call]) => refusal(call))).toEqual(refusals.map(([, expected]) => expected));
    expect(model.listPools()).toEqual([before]);
  });

  it('keeps fields that it does not know, and takes a new ETag with each change', () => {
    const { model, pool } = ready(0, { pool: { future: [1], startTask: { commandLine: 'a' } } });
    const { etag } = pool();
    model.patchPool('pool', { startTask: null }, etag);
    model.updatePool('pool', { vmSize: 'Standard_F16s_v2' });
    expect(model.poolRecord('pool').body).toEqual({ id: 'pool', vmSize: 'Standard_F16s_v2', future: [1] });
    expect(pool().vmSize).toBe('standard_f16s_v2');
    expect(refusal(() => model.patchPool('pool', {}, etag))).toBe('412 ConditionNotMet');
  });

  it('refuses writes while it holds certificate references, until they are cleared', () => {
    const { model, pool } = ready(0);
    model.seedCertificateReferences('pool', ['ab12']);
    expect(model.listCertificateReferences()).toEqual([{ poolId: 'pool', thumbprints: ['ab12'] }]);
    const calls = [pool, () => model.patchPool('pool', {}), () => model.resize('pool', { dedicated: 1 })];
    expect(calls.map(refusal)).toEqual(Array(3).fill('400 CertificateRetired'));
    model.patchPool('pool', { clearCertificateReferences: true });
    expect(calls.map(refusal)).toEqual(Array(3).fill('accepted'));
  });

  it('can stop growing when its image reaches its end of life', () => {
    const image = { publisher: 'a', offer: 'b', sku: 'c' };
    const { states, errors } = ready(1, {
      quirks: { endOfLifeBlocksGrowth: true },
      images: [{ image, nodeAgentSku: 'd', os: 'linux', endOfLife: 0 }],
      pool: { virtualMachineConfiguration: { imageReference: image } },
    });
    expect([states(), errors()]).toEqual([[], ['AllocationFailed']]);
  });

  it('requeues its tasks when deleted, and a new pool of that name runs them', () => {
    const { model, pass, add, pool, task } = ready(1);
    add('a');
    model.deletePool('pool');
    expect(pool().state).toBe('deleting');
    pass(90);
    expect(model.listPools()).toEqual([]);
    model.addPool({ id: 'Pool', vmSize: 'standard_d2s_v3', targetDedicatedNodes: 1 });
    pass(195 + 60);
    expect(task('a')).toMatchObject({ runs: 2, requeueCount: 1, exitCode: 0 });
  });

  it('gives the same snapshots until something changes, and never alters an old one', () => {
    const { model, pass, add } = ready(2);
    const read = () => [
      model.listPools(),
      model.listNodes('pool'),
      model.listJobs(),
      model.taskCounts('job'),
    ];
    const before = read();
    const copy = structuredClone(before);
    pass(600);
    read().forEach((snapshot, index) => expect(snapshot).toBe(before[index]));
    add('a');
    expect(model.listNodes('pool')[1]).toBe(before[1][1]);
    model.resize('pool', { dedicated: 3 });
    pass(600);
    expect(before).toEqual(copy);
  });
});
