import { expect, it } from 'vitest';
import { HOUR, MINUTE } from '../../src/core/clock.js';
import { batchWrites } from '../pools/ownership/support.js';
import { rigWith } from '../support/rig.js';
import { NEXTFLOW_POOL, nextflowPool } from '../support/workflow-pools.js';

const onSpot = { pools: { render: { scale: { max: 10, spot: { share: 1 } } } } };
const isRefused = (rig, id = 'render') => {
  const { resizeErrors, current } = rig.model.getPool(id);
  return resizeErrors.length > 0 && current.dedicated === 0;
};

it.each([false, true])(
  'clears errors in the pass that sees them, keeps trying and tells a person; a short resize hangs: %s',
  async (spotShortfallHoldsResize) => {
    const rig = await rigWith(onSpot, { model: { quirks: { spotShortfallHoldsResize } } });
    rig.model.startSpotOutage(40 * MINUTE);
    rig.submit('render', 6, '1h');
    await rig.run('16m', () => expect(isRefused(rig)).toBe(false));
    await rig.run('20m', async () => {
      expect(isRefused(rig)).toBe(false);
      expect(await rig.conditions('render')).toContain('ResizeFailedOnCapacity');
    });
    expect((await rig.status('render')).conditions).toContainEqual(
      expect.objectContaining({
        code: 'TasksWaiting',
        needsPerson: true,
        message: expect.stringMatching(/no capacity/),
      }),
    );
    // Each try and its clearing, with the pauses of a failing resize between them.
    expect(rig.callsTo('batch', 'resize').length).toBeLessThanOrEqual(20);
    await rig.run('14m');
    expect(rig.model.exactTaskCounts('render-job').tasks.running).toBe(6);
    expect(await rig.conditions('render')).toEqual([]);
  },
);

it('keeps the Spot nodes that did come, and their tasks', async () => {
  const rig = await rigWith(onSpot, { model: { quota: { spotCores: 4, hidden: true } } });
  rig.submit('render', 6, '1h');
  await rig.run('15m', () => expect(isRefused(rig)).toBe(false));
  expect(rig.model.exactTaskCounts('render-job').tasks.running).toBe(2);
  expect(rig.model.figures().tasksInterrupted).toBe(0);
});

async function stoppedAtZero(entry) {
  const rig = await rigWith({ pools: { render: { scale: { max: 5 }, mode: 'observe' } } });
  rig.model.resize('render', { dedicated: 1 });
  rig.model.stopResize('render');
  rig.advance('1m');
  expect(isRefused(rig)).toBe(true);
  await rig.configure({ pools: { render: { scale: { max: 5 }, autoAdopt: true, ...entry } } });
  return rig;
}

it('clears ResizeStopped from a pool that it has adopted, and from none that it observes', async () => {
  const [adopted, observed] = [await stoppedAtZero({}), await stoppedAtZero({ mode: 'observe' })];
  await Promise.all([adopted.run('30s'), observed.run('30s')]);
  expect([isRefused(adopted), isRefused(observed)]).toEqual([false, true]);
  expect(batchWrites(observed)).toEqual([]);
});

it('spaces its tries out where a resize does not clear the errors', async () => {
  const rig = await rigWith(onSpot);
  const resizeErrors = [{ code: 'AllocationTimedout', message: 'Days ago.' }];
  rig.intercept(async ({ method }, proceed) => {
    const reply = await proceed();
    return method === 'listPools' ? (reply as object[]).map((pool) => ({ ...pool, resizeErrors })) : reply;
  });
  await rig.run('10m');
  expect(rig.callsTo('batch', 'resize')).toHaveLength(5);
});

it('leaves no error behind when a release stops a resize', async () => {
  const model = { quirks: { spotShortfallHoldsResize: true } };
  const rig = await rigWith({ pools: { 'nf-pool-*': { autoAdopt: true } } }, { model });
  rig.addPool(NEXTFLOW_POOL, nextflowPool({ spot: true, now: 0 }));
  rig.model.startSpotOutage(HOUR);
  await rig.run('1m');
  rig.submit(NEXTFLOW_POOL, 2, '1m');
  await rig.run('2m');
  rig.model.deleteJob(`${NEXTFLOW_POOL}-job`);
  await rig.api('POST', `/pools/${NEXTFLOW_POOL}/release`);
  await rig.runUntil(() => rig.model.getPool(NEXTFLOW_POOL).autoScale, '15m');
  expect(rig.callsTo('batch', 'stopResize')).toHaveLength(1);
  expect(isRefused(rig, NEXTFLOW_POOL)).toBe(false);
});
