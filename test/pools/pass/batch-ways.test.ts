import { describe, expect, it } from 'vitest';
import { DAY, MINUTE } from '../../../src/core/clock.js';
import { AzureError } from '../../../src/core/errors.js';
import { rigWith } from '../../support/rig.js';
import { fleet, NEW, OLD } from '../rollout/support.js';

const fixed = (size: number, more = {}) => ({ pools: { p: { scale: { max: size, fixed: size }, ...more } } });

describe('a reboot', () => {
  it('is asked only of a node that is idle or running, and every node is kept', async () => {
    const pool = await fleet(4, { taskLength: '2m' });
    const ids = () => pool.nodes().map(({ id }) => id);
    const [before, states] = [ids(), new Set()];
    pool.rig.intercept(({ method, args }, proceed) => {
      if (method === 'rebootNode') states.add(pool.nodes().find(({ id }) => id === args[1]).state);
      return proceed();
    });
    await pool.change({ startTask: NEW });
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW);
    // With tasks waiting, one lands on each node as it is put back.
    expect([ids(), [...states]]).toEqual([before, ['running']]);
  });

  it.each(['conflict', 'denied'] as const)(
    'that is refused (%s) costs no node, and reaches a person',
    async (kind) => {
      const pool = await fleet(3);
      const mend = pool.rig.fail(({ method }) => method === 'rebootNode', kind);
      await pool.change({ startTask: NEW });
      await pool.run('20m');
      expect(pool.inService()).toHaveLength(3);
      expect((await pool.rig.status('p')).conditions).toMatchObject([
        { code: 'CallRefused', needsPerson: true },
      ]);
      expect(pool.rig.callsTo('batch', 'rebootNode').length).toBeLessThan(20);
      mend();
      await pool.reaches('succeeded');
      pool.expectAllOn(NEW);
      expect(pool.rig.callsTo('batch', 'removeNodes')).toEqual([]);
    },
  );

  it('leaves a canary out of scheduling while a start task that holds no task back is judged', async () => {
    const pool = await fleet(2);
    await pool.change({ startTask: { commandLine: 'sleep 300', waitForSuccess: false } });
    await pool.until(() => pool.nodes().some(({ startTaskRun }) => startTaskRun.state === 'running'));
    await pool.run('3m');
    expect(pool.inService()).toHaveLength(1);
    await pool.reaches('succeeded');
    expect(pool.inService()).toHaveLength(2);
  });

  it('follows a change from all folders in the container to none', async () => {
    const startTask = (more = {}) => ({ ...OLD, containerSettings: { imageName: 'x', ...more } });
    const pool = await fleet(1, { startTask: startTask() });
    await pool.change({ startTask: startTask({ containerHostBatchBindMounts: [] }) });
    await pool.reaches('succeeded', '10m');
    expect(pool.rig.model.getPool('p').startTask.containerSettings).toMatchObject({
      containerHostBatchBindMounts: [],
    });
  });
});

it('leaves a node that is deallocated, and waits for one whose system is being upgraded', async () => {
  const pool = await fleet(2, { repair: { startTimeout: '10m' } });
  const [stopped, upgraded] = pool.nodes().map(({ id }) => id);
  pool.rig.model.deallocateNode('p', stopped);
  pool.rig.model.upgradeOs('p', upgraded, 5 * MINUTE);
  await pool.run('15m');
  expect(pool.nodes()).toMatchObject([
    { id: stopped, state: 'deallocated' },
    { id: upgraded, state: 'idle' },
  ]);
  expect(await pool.conditions()).toEqual(['NodesOutOfScheduling']);
});

describe("a resize's timeout", () => {
  const custom = {
    virtualMachineConfiguration: {
      imageReference: { virtualMachineImageId: '/images/own' },
      nodeAgentSKUId: 'x',
    },
  };
  it.each([
    ["the pool's own", 2, {}, { resizeTimeout: 'PT45M' }, 45],
    [
      "the definition's",
      2,
      { definition: { scaleSettings: { fixedScale: { resizeTimeout: '20m' } } } },
      {},
      20,
    ],
    ['15 minutes for 301 nodes', 301, {}, {}, 15],
    ['30 minutes for 301 nodes of a custom image', 301, {}, custom, 30],
    ['30 minutes for 1,001 nodes', 1001, {}, {}, 30],
  ])('is %s', async (_, size, entry, body, minutes) => {
    const rig = await rigWith(fixed(size, entry), { pools: { p: body } });
    await rig.tick();
    expect(rig.model.getPool('p')).toMatchObject({
      target: { dedicated: size },
      resizeTimeoutMs: minutes * MINUTE,
    });
  });

  it('outlasts a removal', async () => {
    const pool = await fleet(2, { body: { resizeTimeout: 'PT45M' }, quick: true });
    await pool.change({ scale: { max: 2, fixed: 1 } });
    await pool.run('1m');
    expect(pool.rig.model.getPool('p')).toMatchObject({
      current: { dedicated: 1 },
      resizeTimeoutMs: 45 * MINUTE,
    });
  });
});

it('backs off from a 409 that lasts, and tells a person', async () => {
  const rig = await rigWith(fixed(1));
  rig.fail(({ method }) => method === 'resize', 'conflict', { status: 409, code: 'OperationNotValidOnPool' });
  await rig.run('16m');
  expect(rig.callsTo('batch', 'resize').length).toBeLessThan(12);
  expect((await rig.status('p')).conditions).toContainEqual(
    expect.objectContaining({ code: 'CallRefused', needsPerson: true }),
  );
});

describe('503s with no Retry-After', () => {
  async function countedInNextPass(busy: (job: string) => boolean) {
    const rig = await rigWith({ pools: { p: { scale: { max: 1 } } } });
    for (let job = 0; job < 100; job++) rig.submit('p', 1, '1h', { job: `j${job}` });
    const mend = rig.fail(
      ({ method, args }) => method === 'taskCounts' && busy(String(args[0])),
      'unavailable',
      { status: 503 },
    );
    await rig.tick();
    mend();
    rig.calls.length = 0;
    await rig.tick();
    return rig.callsTo('batch', 'taskCounts').length;
  }

  it('slow the account down where they answer most calls', async () => {
    expect(await countedInNextPass(() => true)).toBeLessThan(40);
  });

  it('do not where they concern a few jobs', async () => {
    expect(await countedInNextPass((job) => job.length === 2)).toBe(100);
  });
});

it("warns six months before support for a pool's size ends, and goes on while the sizes cannot be read", async () => {
  const rig = await rigWith(fixed(0), {
    pools: { p: { vmSize: 'Standard_HC44rs' } },
    model: { start: Date.parse('2026-11-20') },
  });
  const stageAfter = async (days: number) => {
    rig.advance(days * DAY);
    await rig.run('20s');
    return (await rig.status('p')).conditions.find(({ code }) => code === 'VmSizeEndOfLife')?.stage;
  };
  expect([await stageAfter(0), await stageAfter(10)]).toEqual([undefined, '184d']);
  rig.fail(({ method }) => method === 'listVmSizes');
  rig.restart();
  expect(await stageAfter(190)).toBe('past');
});

describe("the API version for Batch's old certificates", () => {
  async function withOldCertificate() {
    const config = { pools: { p: { scale: { max: 1, fixed: 1 } }, q: { scale: { max: 1, fixed: 1 } } } };
    const rig = await rigWith(config, { model: { start: Date.parse('2027-01-01') } });
    rig.model.seedCertificateReferences('p', ['ab12']);
    return rig;
  }

  it('is asked once, after a refusal, and is warned of until the pool is migrated', async () => {
    const rig = await withOldCertificate();
    await rig.run('1m');
    rig.restart();
    await rig.run('1m');
    expect(rig.callsTo('batch', 'listCertificateReferences')).toHaveLength(1);
    expect((await rig.status('p')).conditions).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ code: 'CertificateRetired', message: expect.stringContaining('ab12') }),
        expect.objectContaining({
          code: 'ApiVersionRetiring',
          stage: '184d',
          message: expect.stringContaining('2027-05-15'),
        }),
      ]),
    );
    await rig.api('POST', '/pools/p/migrate-certificates', { force: true });
    await rig.run('2m');
    expect([rig.target('p'), await rig.conditions('p')]).toEqual([1, []]);
  });

  it('harms nothing else when Azure refuses it', async () => {
    const rig = await withOldCertificate();
    rig.intercept(async ({ method }, proceed) => {
      if (method === 'listCertificateReferences') throw new AzureError('invalid', 'The version is retired.');
      return proceed();
    });
    await rig.run('2m');
    expect([rig.target('q'), rig.callsTo('batch', 'listCertificateReferences').length]).toEqual([1, 1]);
    expect(await rig.conditions('p')).toContain('CertificateRetired');
  });

  it('is neither used nor warned of without them', async () => {
    const rig = await rigWith(fixed(1), { model: { start: Date.parse('2027-05-01') } });
    await rig.run('1m');
    expect([rig.callsTo('batch', 'listCertificateReferences'), await rig.conditions('p')]).toEqual([[], []]);
  });
});
