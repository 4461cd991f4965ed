import { describe, expect, it } from 'vitest';
import { ManualClock } from '../../../src/core/clock.js';
import { AzureError } from '../../../src/core/errors.js';
import { BatchModel, modelAccountsPort, modelBatchPort } from '../../../src/model/batch/index.js';
import { ready } from './support.js';

describe('the model behind the ports', () => {
  it('follows the clock, spares running tasks and fails with AzureError', async () => {
    const { model, node } = ready(1);
    const clock = new ManualClock(model.now);
    const port = modelBatchPort(model, clock);
    await port.addTasks('job', [{ id: 'a', commandLine: 'work' }]);
    await port.disableScheduling('pool', node().id);
    await port.enableScheduling('pool', node().id);
    await port.rebootNode('pool', node().id);
    await port.disableJob('job');
    await port.resize('pool', { dedicated: 2, spot: 0 }, 'taskcompletion');
    const error = await port.removeNodes('pool', [node().id], 'taskcompletion').catch((thrown) => thrown);
    expect(error).toBeInstanceOf(AzureError);
    expect(error).toMatchObject({ kind: 'conflict', status: 409, code: 'PoolBeingResized' });
    clock.advance(195_000);
    expect((await port.listNodes('pool')).map(({ state }) => state)).toEqual(['idle', 'idle']);
    expect((await port.taskCounts('job')).tasks.succeeded).toBe(1);
  });

  it('shows the core quota, except in user-subscription mode', async () => {
    const model = new BatchModel({ quota: { dedicatedCores: 40, spotCores: 0 } });
    const port = modelAccountsPort((id) => (id === '/accounts/main' ? model : undefined));
    expect((await port.getAccount('/accounts/main')).quota).toEqual({ dedicatedCores: 40, spotCores: 0 });
    model.setQuota({ hidden: true });
    expect((await port.getAccount('/accounts/main')).quota).toBeUndefined();
    await expect(port.getAccount('/accounts/other')).rejects.toMatchObject({ kind: 'notFound' });
    expect(await port.listVmSizes('/accounts/main', 'eastus')).toContainEqual({
      name: 'standard_d4s_v3',
      family: 'standarddsv3family',
      cores: 4,
    });
  });
});
