import { describe, expect, it } from 'vitest';
import { AzureError } from '../../../src/core/errors.js';
import { LATE_CALL_WINDOW } from '../../../src/scaling/facts/cordons.js';
import { intercepted } from '../../support/calls.js';
import { rigWith } from '../../support/rig.js';
import {
  batchWrites,
  drainingRig,
  marksOn,
  NATIVE,
  nativeRig,
  outOfScheduling,
  releaseDirectly,
  renderWith,
  THEIRS,
} from './support.js';

const WAYS = [
  ['through the app', (rig) => rig.api('POST', '/pools/render/release')],
  ['without the app', releaseDirectly],
] as const;

describe.each(WAYS)('a release %s', (_, release) => {
  it("puts back our nodes and not other people's, and interrupts no task", async () => {
    const rig = await drainingRig();
    const theirs = rig.model.listNodes('render').find((node) => node.schedulingEnabled).id;
    rig.model.disableScheduling('render', theirs, 'taskcompletion');
    await release(rig);
    expect(outOfScheduling(rig)).toEqual([theirs]);
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
    expect(rig.model.listNodes('render').map((node) => node.runningTasks)).toEqual([1, 1, 1]);
  });

  it('of a pool without a formula keeps the app out until it is adopted again', async () => {
    const rig = await rigWith(renderWith());
    await rig.tick();
    await release(rig);
    rig.submit('render', 4, '1h');
    await rig.run('5m');
    expect([rig.target('render'), marksOn(rig), await rig.conditions('render')]).toEqual([
      0,
      [],
      ['Released'],
    ]);
    await rig.api('POST', '/pools/render/adopt');
    await rig.runUntil(() => rig.target('render') === 4, '2m');
  });

  it('that meets a resize is finished by the app, which starts nothing more', async () => {
    const rig = await nativeRig({ autoAdopt: true, scale: { max: 10, fixed: 3 } });
    await rig.configure(renderWith({ scale: { max: 10, fixed: 6 } }));
    await rig.runUntil(() => rig.model.getPool('render').allocation === 'resizing');
    await release(rig);
    await rig.configure(renderWith({ scale: { max: 10, fixed: 9 } }));
    rig.calls.length = 0;
    await rig.run('20s');
    expect(await rig.conditions('render')).toContain('Releasing');
    await rig.runUntil(() => marksOn(rig).length === 0, '10m');
    expect(rig.model.getPool('render').autoScale).toEqual(NATIVE);
    expect(rig.callsTo('batch', 'resize')).toEqual([]);
  });
});

describe('a release without the app', () => {
  it('leaves a node that we had put back and someone else then took out', async () => {
    const rig = await drainingRig();
    const [node] = outOfScheduling(rig);
    await rig.configure(renderWith({ scale: { max: 3, fixed: 3 } }));
    await rig.runUntil(() => outOfScheduling(rig).length === 0, '5m');
    // Until then, a late call of our own could be what takes it out.
    await rig.run(LATE_CALL_WINDOW);
    rig.model.disableScheduling('render', node, 'taskcompletion');
    await releaseDirectly(rig);
    expect(outOfScheduling(rig)).toEqual([node]);
  });

  it("waits out Batch's rule of 30 seconds with the formula still saved", async () => {
    const rig = await drainingRig();
    const tooSoon = new AzureError('unavailable', 'no', {
      code: 'TooManyEnableAutoScaleRequests',
      status: 503,
    });
    const refusing = (port) =>
      intercepted('batch', port, Date.now, ({ method }, proceed) =>
        method === 'enableAutoScale' ? Promise.reject(tooSoon) : proceed(),
      );
    expect(await releaseDirectly(rig, ['RENDER'], refusing)).toMatchObject([
      { outcome: 'waiting', detail: expect.stringMatching(/30 seconds/) },
    ]);
    expect(await releaseDirectly(rig, ['render'])).toMatchObject([{ outcome: 'released', restored: NATIVE }]);
  });

  it('restores no formula that has been tampered with', async () => {
    const rig = await drainingRig();
    const metadata = rig.model
      .getPool('render')
      .metadata.map((entry) => (entry.name.endsWith('formula:1') ? { ...entry, value: 'JA==' } : entry));
    rig.model.patchPool('render', { metadata });
    expect(await releaseDirectly(rig)).toMatchObject([
      { outcome: 'failed', detail: expect.stringMatching(/edited/) },
    ]);
    // The app still has its copy.
    await rig.tick();
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
  });

  it('does not write to a pool that was never ours', async () => {
    const rig = await nativeRig();
    const { etag } = rig.model.getPool('render');
    expect(await releaseDirectly(rig)).toEqual([]);
    expect(await releaseDirectly(rig, ['render'])).toMatchObject([{ outcome: 'unmanaged' }]);
    await expect(releaseDirectly(rig, ['rendre'])).rejects.toThrow('Did you mean "render"?');
    expect([rig.model.getPool('render').etag, batchWrites(rig)]).toEqual([etag, []]);
  });
});

it('waits out a read from before the pool was marked, and then gives the pool its size back', async () => {
  const rig = await rigWith(renderWith());
  const stale = rig.model.getPool('render');
  rig.submit('render', 2, '1m');
  await rig.runUntil(() => rig.model.figures().tasksCompleted === 2);
  await rig.run('2m');
  let reads = 0;
  const staleOnce = (port) =>
    intercepted(
      'batch',
      port,
      () => 0,
      async ({ method }, proceed) => (method === 'getPool' && ++reads === 2 ? stale : proceed()),
    );
  expect(await releaseDirectly(rig, [], staleOnce)).toMatchObject([{ outcome: 'waiting' }]);
  expect(await releaseDirectly(rig)).toMatchObject([{ detail: expect.stringMatching(/fixed size of 0/) }]);
});

it('leaves it to the next pass where the marks go in the midst of a release, as when another instance finishes it', async () => {
  const rig = await rigWith(renderWith());
  await rig.run('1m');
  const stop = rig.intercept(async ({ method }, proceed) => {
    if (method !== 'setMetadata') return proceed();
    stop();
    rig.model.updatePool('render', { metadata: [] });
    return proceed();
  });
  rig.calls.length = 0;
  await rig.api('POST', '/pools/render/release');
  expect(batchWrites(rig).map(({ method }) => method)).toEqual(['setMetadata']);
  await rig.run('1m');
  expect([(await rig.status('render')).custody.stage, marksOn(rig)]).toEqual(['released', []]);
});
