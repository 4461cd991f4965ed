// The simulator's port and the real adapter must be the same Batch to the app.
import { describe, expect, it } from 'vitest';
import { azureAccounts } from '../../src/azure/accounts.js';
import { HOUR, ManualClock, MINUTE } from '../../src/core/clock.js';
import type { BatchPort } from '../../src/core/ports/batch.js';
import { BatchModel, modelAccountsPort, modelBatchPort } from '../../src/model/batch/index.js';
import { ACCOUNT_ID, IMAGE, poolBody, sleeper, startAccount } from './account.js';

async function direct() {
  const clock = new ManualClock();
  const model = new BatchModel();
  const accounts = modelAccountsPort((id) => (id === ACCOUNT_ID ? model : undefined));
  return { clock, model, port: modelBatchPort(model, clock), accounts };
}

async function overTheWire() {
  const account = await startAccount({ pageSize: 2 });
  return { ...account, accounts: azureAccounts(account.wire.context) };
}

const job = (id: string, more: object = {}) => ({ id, poolInfo: { poolId: 'render' }, ...more });
const states = async (port: BatchPort) => (await port.listNodes('render')).map((node) => node.state).sort();

describe.each([
  ['the model', direct],
  ['the adapter through the stand-in', overTheWire],
])('Batch as %s shows it', (_, start) => {
  async function withNodes(count: number, more: object = {}) {
    const account = await start();
    account.model.addPool(poolBody('render', { targetDedicatedNodes: count, ...more }));
    account.clock.advance(5 * MINUTE);
    return { ...account, ids: (await account.port.listNodes('render')).map((node) => node.id) };
  }

  it('lists every pool, and finds one whatever the letter case', async () => {
    const { model, port } = await start();
    for (const id of ['e', 'd', 'Render', 'b', 'a']) model.addPool(poolBody(id, { taskSlotsPerNode: 2 }));
    expect((await port.listPools()).map((pool) => pool.id).sort()).toEqual(['Render', 'a', 'b', 'd', 'e']);
    expect(await port.getPool('RENDER')).toMatchObject({
      id: 'Render',
      vmSize: 'standard_d2s_v3',
      slotsPerNode: 2,
      image: IMAGE,
    });
    await expect(port.getPool('nope')).rejects.toMatchObject({ kind: 'notFound', code: 'PoolNotFound' });
  });

  it('takes one resize at a time, and none on a stale ETag', async () => {
    const { port, clock } = await withNodes(0);
    const { etag } = await port.getPool('render');
    await port.resize('render', { dedicated: 2, spot: 1 }, 'taskcompletion', etag);
    const again = (ifMatch?: string) =>
      port.resize('render', { dedicated: 5, spot: 0 }, 'taskcompletion', ifMatch);
    await expect(again()).rejects.toMatchObject({ kind: 'conflict', code: 'PoolBeingResized' });
    clock.advance(5 * MINUTE);
    await expect(again(etag)).rejects.toMatchObject({ kind: 'changed' });
    expect(await port.getPool('render')).toMatchObject({ current: { dedicated: 2, spot: 1 } });
    await again();
    await port.stopResize('render');
    expect((await port.getPool('render')).allocation).toBe('stopping');
  });

  it('reports a quota shortfall after the resize', async () => {
    const { model, port, clock } = await withNodes(0);
    model.setQuota({ dedicatedCores: 4 });
    await port.resize('render', { dedicated: 5, spot: 0 }, 'taskcompletion');
    clock.advance(20 * MINUTE);
    expect(await port.getPool('render')).toMatchObject({
      current: { dedicated: 2 },
      resizeErrors: [{ code: 'AccountCoreQuotaReached' }],
    });
  });

  it('interrupts no task when nodes are removed, rebooted or taken out of scheduling', async () => {
    const { model, port, clock, ids } = await withNodes(3);
    await port.addJob(job('shot'));
    await port.addTasks('shot', [sleeper('a'), sleeper('b'), sleeper('c')]);
    await port.removeNodes('render', ids.slice(0, 1), 'taskcompletion');
    await port.rebootNode('render', ids[1]);
    await port.disableScheduling('render', ids[2]);
    clock.advance(HOUR);
    expect(await states(port)).toEqual(['idle', 'offline']);
    expect(model.figures()).toMatchObject({ tasksInterrupted: 0, tasksCompleted: 3 });
    await port.enableScheduling('render', ids[2]);
    expect(await states(port)).toEqual(['idle', 'idle']);
  });

  it('refuses to remove more than 100 nodes at once', async () => {
    const { port } = await withNodes(0);
    const ids = Array.from({ length: 101 }, (_, index) => `node-${index}`);
    await expect(port.removeNodes('render', ids, 'taskcompletion')).rejects.toMatchObject({
      kind: 'invalid',
    });
  });

  it('removes a start task and keeps the rest of the pool', async () => {
    const applicationPackages = [{ applicationId: 'blender', version: '4' }];
    const { port } = await withNodes(0, { applicationPackageReferences: applicationPackages });
    const metadata = [{ name: 'owner', value: 'fx' }];
    const stale = (await port.getPool('render')).etag;
    await port.patchPool('render', { startTask: { commandLine: 'setup' }, metadata }, stale);
    for (const startTask of [null, { commandLine: 'other' }]) {
      await expect(port.patchPool('render', { startTask }, stale)).rejects.toMatchObject({ kind: 'changed' });
    }
    expect((await port.getPool('render')).startTask?.commandLine).toBe('setup');
    await port.patchPool('render', { startTask: null });
    const pool = await port.getPool('render');
    expect(pool).toMatchObject({ metadata, applicationPackages });
    expect(pool.startTask).toBeUndefined();
  });

  it('refuses writes to a pool until its certificate references are cleared', async () => {
    const { model, port } = await withNodes(0);
    model.seedCertificateReferences('render', ['abc123']);
    const grow = () => port.resize('render', { dedicated: 1, spot: 0 }, 'taskcompletion');
    await expect(grow()).rejects.toMatchObject({ kind: 'invalid', code: 'CertificateRetired' });
    expect(await port.listCertificateReferences()).toEqual([{ poolId: 'render', thumbprints: ['abc123'] }]);
    await port.patchPool('render', { clearCertificateReferences: true });
    await grow();
  });

  it('gives a formula back byte for byte', async () => {
    const { port } = await withNodes(0);
    const formula = '// größe\r\n$TargetDedicatedNodes = 0;\t';
    await port.enableAutoScale('render', formula, 'PT5M');
    expect((await port.getPool('render')).autoScale).toEqual({ formula, interval: 'PT5M' });
    await port.disableAutoScale('render');
    expect((await port.getPool('render')).autoScale).toBeUndefined();
  });

  it("shows a failed start task and the end of its node's stderr", async () => {
    const { model, port, ids } = await withNodes(1, { startTask: { commandLine: 'exit 3' } });
    expect(await port.listNodes('render')).toMatchObject([
      { state: 'starttaskfailed', startTaskRun: { exitCode: 3, result: 'failure' } },
    ]);
    const whole = model.readFile('render', ids[0], 'startup/stderr.txt');
    const tail = (path: string, bytes: number) => port.readFileTail('render', ids[0], path, bytes);
    expect(whole.length).toBeGreaterThan(5);
    expect(await tail('startup/stderr.txt', 5)).toBe(whole.slice(-5));
    expect(await tail('startup/stderr.txt', 10_000)).toBe(whole);
    await expect(tail('startup/nope.txt', 5)).rejects.toMatchObject({ kind: 'notFound' });
  });

  it('says what became of each task, in the order sent', async () => {
    const { port } = await withNodes(0);
    await port.addJob(job('shot'));
    await expect(port.addJob(job('SHOT'))).rejects.toMatchObject({ kind: 'conflict', code: 'JobExists' });
    await port.addTasks('shot', [sleeper('a')]);
    expect(await port.addTasks('shot', [sleeper('A'), sleeper('no good'), sleeper('b')])).toMatchObject([
      { taskId: 'A', outcome: 'exists' },
      { taskId: 'no good', outcome: 'refused', error: { code: 'InvalidPropertyValue' } },
      { taskId: 'b', outcome: 'added' },
    ]);
  });

  it('counts tasks and slots, and says when a list was cut short', async () => {
    const { port, clock } = await withNodes(1, { taskSlotsPerNode: 2 });
    await port.addJob(job('shot'));
    const tasks = [...'abcde'].map((id) => sleeper(id, 600, { requiredSlots: 2 }));
    await port.addTasks('shot', tasks);
    clock.advance(MINUTE);
    expect(await port.taskCounts('shot')).toEqual({
      tasks: { active: 4, running: 1, succeeded: 0, failed: 0 },
      slots: { active: 8, running: 2, succeeded: 0, failed: 0 },
    });
    const waiting = (limit: number) => port.listTasks('shot', { states: ['active'], limit });
    expect(await waiting(3)).toMatchObject({ tasks: { length: 3 }, complete: false });
    expect(await waiting(4)).toMatchObject({ tasks: { length: 4 }, complete: true });
  });

  it('moves only a disabled job, and leaves finished jobs out of the open ones', async () => {
    const { model, port, clock } = await withNodes(0);
    model.addPool(poolBody('next'));
    await port.addJob(job('shot'));
    await port.addJob(job('done'));
    model.terminateJob('done');
    await expect(port.moveJob('shot', 'next')).rejects.toMatchObject({ kind: 'conflict' });
    await port.disableJob('shot');
    clock.advance(MINUTE);
    await port.moveJob('shot', 'next');
    await port.enableJob('shot');
    expect(await port.listJobs('open')).toMatchObject([{ id: 'shot', poolId: 'next' }]);
    expect(await port.listJobs('all')).toHaveLength(2);
  });

  it("gives an account's quotas, and none in user-subscription mode", async () => {
    const { model, accounts } = await start();
    const quota = { dedicatedCores: 100, spotCores: 0, perFamily: { standarddsv3family: 20 } };
    model.setQuota(quota);
    expect(await accounts.getAccount(ACCOUNT_ID)).toMatchObject({ quota, poolQuota: 500, jobQuota: 1000 });
    model.setQuota({ hidden: true });
    expect((await accounts.getAccount(ACCOUNT_ID)).quota).toBeUndefined();
    await expect(accounts.getAccount(`${ACCOUNT_ID}2`)).rejects.toMatchObject({ kind: 'notFound' });
    expect(await accounts.listVmSizes(ACCOUNT_ID, 'eastus')).toContainEqual({
      name: 'standard_d4s_v3',
      family: 'standarddsv3family',
      cores: 4,
    });
  });
});

it('reads a busy account over the wire exactly as the model has it, minute by minute', async () => {
  const { model, clock, port } = await startAccount({ pageSize: 3 });
  const extension = { name: 'vault', publisher: 'Microsoft.Azure.KeyVault', type: 'KeyVaultForLinux' };
  const body = poolBody('render', {
    targetDedicatedNodes: 3,
    targetLowPriorityNodes: 2,
    taskSlotsPerNode: 2,
  });
  const userIdentity = { username: 'fx' };
  model.addPool({
    ...body,
    virtualMachineConfiguration: { ...body.virtualMachineConfiguration, extensions: [extension] },
    startTask: { commandLine: 'sleep 30', userIdentity, maxTaskRetryCount: 1, waitForSuccess: true },
    identity: { type: 'UserAssigned', userAssignedIdentities: [{ resourceId: '/id', clientId: 'c' }] },
  });
  const steps = {
    jobPreparationTask: { commandLine: 'sleep 70' },
    jobReleaseTask: { commandLine: 'sleep 70' },
  };
  await port.addJob(job('shot', { ...steps, usesTaskDependencies: true, maxParallelTasks: 6, priority: 5 }));
  await port.addJob(job('managed', { jobManagerTask: sleeper('boss', 120) }));
  const exitOptions = { dependencyAction: 'satisfy' };
  await port.addTasks('shot', [
    {
      id: '1',
      commandLine: 'exit 2',
      exitConditions: { exitCodeRanges: [{ start: 1, end: 3, exitOptions }] },
    },
    { id: '2', commandLine: 'exit 4', exitConditions: { exitCodes: [{ code: 2, exitOptions }] } },
    sleeper('child', 60, { dependsOn: { taskIds: ['1'] }, constraints: { retentionTime: 'PT1H' } }),
    sleeper('orphan', 60, { dependsOn: { taskIdRanges: [{ start: 1, end: 2 }] } }),
    sleeper('wide', 900, { requiredSlots: 2 }),
  ]);

  const sorted = <T>(items: T[], key: keyof T) => items.toSorted((a, b) => (a[key] < b[key] ? -1 : 1));
  async function everything(batch: BatchPort) {
    return {
      pools: await batch.listPools(),
      nodes: sorted(await batch.listNodes('render'), 'id'),
      jobs: sorted(await batch.listJobs('all'), 'id'),
      tasks: sorted((await batch.listTasks('shot', { limit: 100 })).tasks, 'id'),
      counts: await batch.taskCounts('shot'),
      visits: sorted(await batch.listJobNodes('shot'), 'nodeId'),
    };
  }
  const truth = modelBatchPort(model, clock);
  for (let minute = 1; minute <= 12; minute++) {
    clock.advance(MINUTE);
    expect(await everything(port)).toEqual(await everything(truth));
    if (minute === 7) model.preempt('render', 1);
    if (minute === 8) model.breakNodes('render', 1);
    if (minute === 10) model.terminateJob('shot');
  }
  expect(model.figures().tasksCompleted).toBeGreaterThanOrEqual(3);
  expect(new Set(await port.listSupportedImages())).toEqual(new Set(await truth.listSupportedImages()));
});
