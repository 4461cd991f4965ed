import { expect, it } from 'vitest';
import { rigWith } from '../../support/rig.js';
import { NEXTFLOW_POOL, nextflowPool, TES_METADATA } from '../../support/workflow-pools.js';
import { NEW_IMAGE, QUICK } from './support.js';

const definition = { ...NEW_IMAGE, vmSize: 'Standard_D4s_v3' };

async function planned(id: string, entry = {}, body = {}) {
  const pools = { [id]: { autoAdopt: true, scale: { min: 1 }, definition, ...entry } };
  const rig = await rigWith({ pools }, { model: QUICK, pools: { [id]: { ...nextflowPool(), ...body } } });
  await rig.run('1m');
  return { rig, change: (await rig.api('POST', '/plan')).body.changes[0] };
}

it.each([NEXTFLOW_POOL, 'a-queue'])('keeps the id %s, which Nextflow looks for', async (id) => {
  const { rig, change } = await planned(id);
  await rig.api('POST', '/apply', { approve: [change.approval] });
  await rig.runUntil(() => rig.model.getPool(id).image.offer === 'ubuntu-24_04-lts', '20m');
  expect(rig.model.listPools().map((pool) => pool.id)).toEqual([id]);
});

it('makes a successor only when told to, and under another approval', async () => {
  const kept = await planned(NEXTFLOW_POOL);
  const { change } = await planned(NEXTFLOW_POOL, { replacement: { keepId: false } });
  expect(change.reason).toContain('successor');
  expect(change.approval).not.toBe(kept.change.approval);
});

it("applies no definition to TES's pool", async () => {
  const { change } = await planned('tes', {}, { metadata: TES_METADATA, startTask: undefined });
  expect(change).toMatchObject({ outcome: 'blocked', reason: expect.stringContaining('TES manages it') });
});
