import { describe, expect, it } from 'vitest';
import { fleet, OLD } from '../rollout/support.js';

const removed = (pool) => pool.rig.callsTo('batch', 'removeNodes').flatMap(({ args }) => args[1]);

describe('a node with a full disk (S15)', () => {
  it('stops counting at once, has its error saved, and is replaced', async () => {
    const pool = await fleet(10, { scale: { max: 12, fixed: 10 }, taskLength: '5m' });
    const [id] = pool.rig.model.breakNodes('p', 1, { reboot: 'fails' });
    await pool.rig.tick();
    expect(pool.rig.target('p')).toBe(11);
    expect(pool.entries('nodeBroken')).toMatchObject([
      { details: { nodeId: id, errors: [{ code: 'DiskFull' }] } },
    ]);
    expect(pool.seen.rebooted).toEqual([]);
    await pool.run('20m');
    pool.expectAllOn(OLD);
    expect(pool.nodes().map((node) => node.id)).not.toContain(id);
    expect(await pool.conditions()).toEqual([]);
  });

  it('is replaced in a pool that is short of quota, and never rebooted', async () => {
    const pool = await fleet(4, { taskLength: '5m' });
    pool.rig.model.setQuota({ dedicatedCores: 8 });
    await pool.run('20m');
    const ids = pool.rig.model.breakNodes('p', 1);
    await pool.run('7m');
    expect([pool.rig.callsTo('batch', 'rebootNode'), removed(pool), pool.inService().length]).toEqual([
      [],
      ids,
      4,
    ]);
  });
});

describe('a node that Batch has lost (S16)', () => {
  it('is removed when its log cannot be had, without looping', async () => {
    const pool = await fleet(3);
    const ids = pool.rig.model.breakNodes('p', 1, { errors: [], filesReadable: false });
    await pool.run('15m');
    expect(pool.rig.callsTo('batch', 'readFileTail')).toHaveLength(1);
    expect(pool.entries('nodeBroken')[0].details.stderrUnread).toContain('cannot be read');
    expect(removed(pool)).toEqual(ids);
    pool.expectAllOn(OLD);
  });

  it('is left alone while merely slow to start, and replaced past the limit', async () => {
    const pool = await fleet(3);
    const ids = pool.rig.model.breakNodes('p', 1, { state: 'starting' });
    await pool.run('29m');
    expect(removed(pool)).toEqual([]);
    await pool.run('10m');
    expect(removed(pool)).toEqual(ids);
    pool.expectAllOn(OLD);
  });
});

it("does not double the full stop that ends Batch's own words", async () => {
  const pool = await fleet(0, { quick: true });
  const errors = [{ code: 'MountFailed', message: 'The share is gone.' }];
  pool.rig.model.setNewNodeFault('p', { errors, reboot: 'fails' });
  await pool.change({ scale: { max: 4, fixed: 4 } });
  await pool.until(async () => (await pool.conditions()).includes('RepairHalted'));
  expect(JSON.stringify(await pool.rig.status('p'))).toContain('The share is gone. The pool does not grow');
});

describe.each([{ errors: [], reboot: 'fails' }, { state: 'starttaskfailed' }])(
  'when every new node fails with %j (S17)',
  (fault) => {
    it.each([4, 20])('repair halts, probes with back-off and resumes, at a max of %i', async (max) => {
      const pool = await fleet(0);
      pool.rig.model.setNewNodeFault('p', fault);
      await pool.change({ scale: { max, fixed: 4 } });
      const bought = new Set();
      const count = () => pool.nodes().forEach(({ id }) => bought.add(id));
      await pool.until(async () => (count(), (await pool.conditions()).includes('RepairHalted')));
      await pool.rig.run('4m', count);
      expect(bought.size).toBeLessThanOrEqual(12);
      const before = bought.size;
      await pool.rig.run('2h', () => (count(), expect(pool.nodes().length).toBeLessThanOrEqual(4)));
      expect(bought.size - before).toBeGreaterThanOrEqual(3);
      expect(bought.size - before).toBeLessThanOrEqual(6);
      const alarms = pool.entries('condition').filter(({ details }) => details.needsPerson);
      expect(alarms).toMatchObject([{ reason: expect.stringMatching(/lost contact|exit code 1/) }]);

      pool.rig.model.setNewNodeFault('p', undefined);
      await pool.run('45m');
      pool.expectAllOn(OLD, 4);
      expect(await pool.conditions()).toEqual([]);
    });
  },
);

describe('repair', () => {
  it('is paced, and does not halt for many old nodes that break at once', async () => {
    const pool = await fleet(12, { repair: { maxAtOnce: 2 } });
    pool.rig.model.breakNodes('p', 8, { reboot: 'fails' });
    const inHand = () => pool.nodes().filter(({ state }) => state === 'rebooting' || state === 'leavingpool');
    await pool.rig.run('45m', () => expect(inHand().length).toBeLessThanOrEqual(2));
    pool.expectAllOn(OLD);
    expect(pool.entries('condition').filter(({ details }) => details.needsPerson)).toEqual([]);
  });

  it('lets an idle pool reach zero', async () => {
    const pool = await fleet(3);
    pool.rig.model.breakNodes('p', 2);
    await pool.change({ scale: { max: 3, fixed: 0 } });
    await pool.run('10m');
    expect([pool.nodes(), pool.seen.rebooted]).toEqual([[], []]);
  });

  it.each([
    [{ repair: false }, true, []],
    [{ mode: 'observe' }, undefined, [{ outcome: 'observed' }]],
  ])('only reports with %j', async (setting, needsPerson, entries) => {
    const pool = await fleet(2, { body: { targetDedicatedNodes: 2 }, autoAdopt: true });
    await pool.change(setting);
    pool.rig.model.breakNodes('p', 1);
    await pool.run('10m');
    expect([pool.seen.rebooted, removed(pool)]).toEqual([[], []]);
    const [condition] = (await pool.state()).status.conditions;
    expect([condition.code, condition.needsPerson]).toEqual(['BrokenNodes', needsPerson]);
    expect(pool.entries('removeNodes')).toMatchObject(entries);
  });

  it('keeps its alarm up through a pass that cannot read the nodes', async () => {
    const pool = await fleet(2, { repair: false, taskLength: '1h' });
    pool.rig.model.breakNodes('p', 1);
    await pool.run('1m');
    pool.rig.fail(({ method }) => method === 'listNodes');
    await pool.run('1m');
    expect(await pool.conditions()).toContain('BrokenNodes');
  });
});
