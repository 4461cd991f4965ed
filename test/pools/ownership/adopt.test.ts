import { describe, expect, it } from 'vitest';
import { rigWith } from '../../support/rig.js';
import {
  batchWrites,
  dieAfter,
  marksOn,
  NATIVE,
  NATIVE_POOL,
  nativeRig,
  releaseDirectly,
  renderWith,
  THEIRS,
} from './support.js';

describe('adopting', () => {
  it('leaves a native pool alone until asked, takes it at its size, and then scales it', async () => {
    const rig = await nativeRig();
    expect(batchWrites(rig)).toEqual([]);
    expect(await rig.conditions('render')).toContain('NativeAutoscale');

    const { status, body } = await rig.api('POST', '/pools/render/adopt');
    expect([status, body.pool.custody]).toEqual([200, { stage: 'held' }]);
    expect(batchWrites(rig).map(({ method }) => method)).toEqual(['setMetadata', 'disableAutoScale']);
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: undefined, target: { dedicated: 3 } });
    expect(rig.journal.at(-1)).toMatchObject({ kind: 'adopted', outcome: 'done', details: NATIVE });

    rig.submit('render', 8, '1h');
    await rig.runUntil(() => rig.target('render') === 8, '10m');
    expect(await rig.conditions('render')).toEqual([]);
  });

  it('keeps the saved formula when asked a second time', async () => {
    const rig = await nativeRig();
    for (const verb of ['adopt', 'adopt', 'release']) await rig.api('POST', `/pools/render/${verb}`);
    expect(rig.model.getPool('render').autoScale).toEqual(NATIVE);
  });

  it('refuses where nothing would size the pool afterwards', async () => {
    const rig = await nativeRig({ mode: 'observe' });
    const adopt = () => rig.api('POST', '/pools/render/adopt');
    expect(await adopt()).toMatchObject({
      status: 409,
      body: { detail: expect.stringMatching(/observe mode/) },
    });
    await rig.configure(renderWith());
    await rig.api('POST', '/pools/render/pause');
    expect(await adopt()).toMatchObject({ status: 409, body: { detail: expect.stringMatching(/paused/) } });
    expect(batchWrites(rig)).toEqual([]);
  });

  it('does not turn the autoscaler off while the formula cannot be saved, and says why', async () => {
    const rig = await nativeRig();
    const mend = rig.fail(({ method }) => method === 'setMetadata', 'denied');
    await rig.api('POST', '/pools/render/adopt');
    await rig.run('3m');
    expect(rig.model.getPool('render').autoScale).toEqual(NATIVE);
    expect(await rig.conditions('render')).toContain('Adopting');
    expect(rig.journal.filter(({ kind }) => kind === 'adopted')).toHaveLength(1);
    mend();
    await rig.runUntil(() => !rig.model.getPool('render').autoScale, '2m');
  });

  it("saves a formula and keeps an entry that someone changes in the pass's midst", async () => {
    const rig = await nativeRig();
    const theirs = [...THEIRS, { name: 'late', value: '1' }];
    const stop = rig.intercept(({ method }, proceed) => {
      if (method !== 'setMetadata') return proceed();
      stop();
      rig.model.enableAutoScale('render', '$TargetDedicatedNodes = 2 + 1;', 'PT5M');
      rig.model.patchPool('render', { metadata: theirs });
      return proceed();
    });
    await rig.api('POST', '/pools/render/adopt');
    rig.advance('30s');
    await releaseDirectly(rig);
    expect(rig.model.getPool('render')).toMatchObject({
      metadata: theirs,
      autoScale: { formula: '$TargetDedicatedNodes = 2 + 1;', interval: 'PT5M' },
    });
  });

  it('steps aside when someone turns the autoscaler back on, and a release keeps their formula', async () => {
    const rig = await nativeRig({ autoAdopt: true, scale: { max: 10, fixed: 3 } });
    const theirs = { formula: '$TargetDedicatedNodes = 5;', interval: 'PT5M' };
    rig.model.enableAutoScale('render', theirs.formula, theirs.interval);
    rig.calls.length = 0;
    await rig.run('10m');
    expect(batchWrites(rig)).toEqual([]);
    expect((await rig.status('render')).conditions).toEqual([
      { code: 'NativeAutoscale', message: expect.stringMatching(/back on.*stepped aside/) },
    ]);
    await rig.api('POST', '/pools/render/release');
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: theirs, metadata: THEIRS });
  });

  it('writes the formula again after a tool has replaced the metadata', async () => {
    const rig = await nativeRig({ autoAdopt: true, scale: { max: 10, fixed: 3 } });
    rig.model.patchPool('render', { metadata: [] });
    await rig.tick();
    await releaseDirectly(rig);
    expect(rig.model.getPool('render').autoScale).toEqual(NATIVE);
  });
});

describe('pools that a glob matches', () => {
  const withGlob = (entry) => rigWith({ pools: { 'nf-*': { scale: { max: 5 }, ...entry } } });

  it.each([
    [{}, false],
    [{ autoAdopt: true, mode: 'observe' }, false],
    [{ autoAdopt: true }, true],
  ])('with %j are adopted as they appear: %s', async (entry, adopted) => {
    const rig = await withGlob(entry);
    for (const id of ['nf-1', 'other']) rig.addPool(id, NATIVE_POOL);
    await rig.run('2m');
    expect(rig.model.getPool('nf-1').autoScale).toEqual(adopted ? undefined : NATIVE);
    expect(rig.model.getPool('other')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
    expect(rig.target('nf-1')).toBe(3);
  });

  it.each([
    ['the app', (rig) => rig.api('POST', '/pools/nf-1/release')],
    ['the command line', releaseDirectly],
  ])('stay released by %s, until one is made anew', async (_, release) => {
    const rig = await withGlob({ autoAdopt: true, scale: { max: 5, fixed: 3 } });
    rig.addPool('nf-1', NATIVE_POOL);
    await rig.run('6m');
    await release(rig);
    rig.restart();
    await rig.run('5m');
    expect(rig.model.getPool('nf-1')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });

    rig.model.deletePool('nf-1');
    await rig.runUntil(() => rig.model.listPools().length === 0);
    rig.addPool('nf-1', NATIVE_POOL);
    await rig.run('2m');
    expect(rig.model.getPool('nf-1').autoScale).toBeUndefined();
  });
});

describe('a release without the app, in the midst of an adoption,', () => {
  it('waits for the call that turns the autoscaler off, which takes no ETag', async () => {
    const rig = await nativeRig();
    let meanwhile;
    rig.intercept(async ({ method }, proceed) => {
      if (method === 'disableAutoScale') meanwhile = await releaseDirectly(rig);
      return proceed();
    });
    await rig.api('POST', '/pools/render/adopt');
    expect(meanwhile).toMatchObject([{ outcome: 'waiting', detail: expect.stringMatching(/adoption/) }]);
    expect(await releaseDirectly(rig)).toMatchObject([{ outcome: 'released' }]);
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
  });

  it('calls off one that keeps failing', async () => {
    const rig = await nativeRig();
    rig.fail(({ method }) => method === 'disableAutoScale');
    await rig.api('POST', '/pools/render/adopt');
    expect(await releaseDirectly(rig)).toMatchObject([{ outcome: 'waiting' }]);
    await rig.run('2m');
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
  });

  it('loses no formula where the app tries again on a stale read of its marks', async () => {
    const rig = await nativeRig();
    const mend = rig.fail(({ method }) => method === 'disableAutoScale');
    await rig.api('POST', '/pools/render/adopt');
    mend();
    const stale = rig.model.listPools();
    rig.advance('1m');
    expect(await releaseDirectly(rig)).toMatchObject([{ outcome: 'released' }]);
    rig.intercept(async ({ method }, proceed) => (method === 'listPools' ? stale : proceed()));
    await rig.tick();
    expect(rig.model.getPool('render').autoScale).toBeUndefined();
    await releaseDirectly(rig);
    expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
  });
});

describe('a crash', () => {
  /** Runs `verb`, and lets no call through after its nth write. False once there is no such write. */
  async function crashAfter(rig, writes: number, verb: string) {
    const revive = dieAfter(rig, writes);
    await rig.api('POST', `/pools/render/${verb}`);
    const crashed = revive();
    rig.restart();
    rig.advance('1m');
    return crashed;
  }

  it.each(['adopt', 'release'])('after any write of %s loses no formula', async (verb) => {
    let crashes = 0;
    for (let writes = 1, crashed = true; crashed; writes++) {
      for (const appComesBack of [true, false]) {
        const rig = await nativeRig({ scale: { max: 10, fixed: 3 } });
        if (verb === 'release') await rig.api('POST', '/pools/render/adopt');
        crashed = await crashAfter(rig, writes, verb);
        crashes += Number(crashed);
        if (appComesBack) {
          await rig.run('20s');
          expect(rig.model.getPool('render').autoScale).toEqual(verb === 'adopt' ? undefined : NATIVE);
          expect(marksOn(rig).length > 0).toBe(verb === 'adopt');
        }
        await releaseDirectly(rig);
        expect(rig.model.getPool('render')).toMatchObject({ autoScale: NATIVE, metadata: THEIRS });
      }
    }
    expect(crashes).toBeGreaterThan(10);
  });
});
