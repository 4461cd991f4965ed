// The app, through the real adapter, on a Batch that leaves fields out.
import { describe, expect, it, onTestFinished } from 'vitest';
import { azureBatch } from '../../../src/azure/batch/index.js';
import { batchStandIn } from '../../../src/tools/sandbox/batch/index.js';
import { accountId, Rig } from '../../support/rig.js';
import { startWire } from '../../support/wire.js';

const fixed = (size: number, more = {}) => ({ scale: { max: 4, fixed: size }, ...more });

async function account(pools: object) {
  const wire = await startWire();
  onTestFinished(() => wire.close());
  const rig = new Rig({
    model: { timings: { allocateMs: 5000, bootMs: 5000, removeMs: 5000 } },
    services: (_, watch) => ({ batchAt: () => watch('batch', port) }),
  });
  await rig.configure({ pools });
  const { model, clock } = rig;
  const port = azureBatch(
    wire.context,
    await wire.serve(batchStandIn({ model, clock, gate: wire.gate, accountId: accountId() })),
  );
  await rig.run('30s');
  const omit = (kind?, id?, ...fields: string[]) =>
    void (wire.gate.omissions = kind ? [{ kind, id, fields }] : []);
  return { rig, omit, ids: (pool: string) => model.listNodes(pool).map(({ id }) => id) };
}

describe('an odd item costs only itself:', () => {
  it('a pool outside the config', async () => {
    const { rig, omit } = await account({ a: fixed(0) });
    rig.addPool('theirs');
    omit('pool', 'theirs', 'taskSlotsPerNode', 'allocationState');
    await rig.configure({ pools: { a: fixed(2) } });
    await rig.tick();
    expect(rig.target('a')).toBe(2);
    expect((await rig.api('GET', '/pools')).body.pools).toMatchObject([{ id: 'a', conditions: [] }]);
  });

  it.each(['currentDedicatedNodes', 'id'])(
    'a pool without its %s is neither gone nor empty',
    async (field) => {
      const { rig, omit, ids } = await account({ a: fixed(0), b: fixed(2) });
      omit('pool', 'b', field, 'targetDedicatedNodes', 'creationTime');
      await rig.configure({ pools: { a: fixed(1), b: fixed(1) } });
      rig.calls.length = 0;
      await rig.run('20s');
      expect(rig.target('a')).toBe(1);
      expect(rig.callsTo('batch').filter(({ write, args }) => write && args[0] === 'b')).toEqual([]);
      expect(await rig.status('b')).toMatchObject({
        current: { dedicated: 2 },
        conditions: [{ code: 'PoolUnreadable' }],
      });
      rig.advance('15m');
      await rig.tick();
      expect((await rig.status('b')).conditions).toMatchObject([
        { code: 'PoolUnreadable', needsPerson: true },
      ]);
      omit();
      await rig.run('30s');
      expect([ids('b').length, await rig.conditions('b')]).toEqual([1, []]);
    },
  );

  it('a node is neither removed nor replaced, while the others go', async () => {
    const { rig, omit, ids } = await account({ a: fixed(3) });
    const [odd] = ids('a');
    omit('node', odd, 'state', 'allocationTime', 'runningTasksCount');
    await rig.tick();
    rig.advance('2h');
    await rig.run('20s');
    expect([rig.target('a'), await rig.conditions('a')]).toEqual([3, ['NodesUnreadable']]);
    await rig.configure({ pools: { a: fixed(0) } });
    await rig.run('30s');
    expect(ids('a')).toEqual([odd]);
  });

  it('a node has its turn in a rollout once it can be read again', async () => {
    const { rig, omit, ids } = await account({ a: fixed(2) });
    const booted = () => ids('a').map((id) => rig.model.nodeRecord('a', id).setup.startTask?.commandLine);
    omit('node', ids('a')[0], 'allocationTime', 'lastBootTime');
    await rig.configure({ pools: { a: fixed(2, { startTask: { commandLine: 'new' } }) } });
    await rig.run('1m');
    expect([booted(), (await rig.status('a')).rollout.state]).toEqual([[undefined, 'new'], 'running']);
    omit();
    await rig.run('40s');
    expect(booted()).toEqual(['new', 'new']);
  });

  it("a job keeps its pool's nodes, and other jobs get theirs", async () => {
    const pools = { a: { scale: { max: 4 } }, b: { scale: { max: 4 } } };
    const { rig, omit, ids } = await account(pools);
    rig.submit('a', 1, '5m', { job: 'odd' });
    await rig.run('40s');
    omit('job', 'odd', 'state', 'eTag');
    rig.advance('1h');
    await rig.run('20s');
    expect([ids('a').length, (await rig.status('a')).demand]).toEqual([1, null]);
    rig.submit('a', 3, '1h');
    rig.submit('b', 2, '1h');
    await rig.run('40s');
    expect([rig.target('a'), rig.target('b')]).toEqual([3, 2]);
  });
});
