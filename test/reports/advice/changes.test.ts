import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { witness } from '../../pools/replacement/support.js';
import { accountId, rigWith } from '../../support/rig.js';
import { NEXTFLOW_POOL, nextflowPool, TES_METADATA } from '../../support/workflow-pools.js';
import { runMinutes } from '../costs/support.js';

const LARGE = { vmSize: 'standard_d16s_v3', taskSlotsPerNode: 16 };

/** An hour of work that leaves most of a large node empty, and the change that the best option asks for. */
async function advised(id: string, pools: object, body: object) {
  const rig = await rigWith({ pools }, { pools: { [id]: null } });
  rig.addPool(id, { ...body, ...LARGE });
  const seen = witness(rig.model);
  for (let burst = 0; burst < 4; burst++) {
    rig.submit(id, 3, '10m');
    await runMinutes(rig, 18);
  }
  const { options } = (await rig.api('GET', `/pools/${id}/advice`)).body;
  return { rig, seen, best: options[0] };
}

it('is applied as printed by a live replacement, which keeps the rest of the pool and stops no task', async () => {
  const { virtualMachineConfiguration, startTask } = nextflowPool();
  const own = { virtualMachineConfiguration, startTask: { ...startTask, commandLine: 'true' } };
  const { rig, seen, best } = await advised('render', { render: { scale: { max: 2 } } }, own);
  rig.submit('render', 3, '8m');
  await runMinutes(rig, 5);
  await rig.configure(parse(best.change.config));
  const { approval } = (await rig.api('POST', '/plan')).body.changes[0];
  await rig.api('POST', '/apply', { approve: [approval] });
  await rig.runUntil(() => rig.model.listJobs()[0].poolId !== 'render');
  rig.submit('render', 3, '1m');
  await rig.runUntil(() => seen.open() === 0);
  seen.expectEachRanOnce(18);
  const { batchId } = await rig.status('render');
  expect(rig.model.getPool(batchId)).toMatchObject({
    vmSize: best.vmSize.toLowerCase(),
    slotsPerNode: best.slots,
    fill: best.fill,
    image: virtualMachineConfiguration.imageReference,
    startTask: { commandLine: 'true' },
  });
  expect(
    JSON.stringify(await rig.definitions.getPoolJson({ accountId: accountId(), poolId: batchId })),
  ).toMatch(/dockerCompatible/i);
});

it('leaves the size of a pool that Nextflow names to nextflow.config, and makes room for its next pool', async () => {
  const pools = { 'nf-pool-*': { mode: 'observe', scale: { max: 4 } } };
  const { rig, best } = await advised(NEXTFLOW_POOL, pools, nextflowPool());
  expect(best.max).toBeGreaterThan(4);
  const next = { [`nf-pool-*-${best.vmSize}`]: { scale: { max: best.max } } };
  expect(parse(best.change.config)).toEqual({ pools: next });
  expect(best.change.nextflow).toContain(`vmType = '${best.vmSize}'`);

  await rig.configure({ pools: { ...pools, ...next } });
  rig.addPool(`nf-pool-1b-${best.vmSize}`, nextflowPool());
  await rig.tick();
  expect((await rig.status(`nf-pool-1b-${best.vmSize}`)).max).toBe(best.max);

  await rig.configure({ pools: { 'nf-pool-*': { mode: 'observe' } } });
  const { options } = (await rig.api('GET', `/pools/${NEXTFLOW_POOL}/advice`)).body;
  expect(options[0].max).toBe(best.max);
  expect(parse(options[0].change.config)).toBeNull();
  expect((await rig.api('GET', '/pools/nf-pool-*/advice')).body.detail).toContain('Name one pool');
});

it("offers no change to TES's pool that poolkeeper would refuse", async () => {
  const body = { metadata: TES_METADATA, targetDedicatedNodes: 1 };
  const { best } = await advised('tes', { tes: { scale: { max: 2 } } }, body);
  expect(parse(best.change.config)).toBeNull();
  expect(best.change.config).toContain(`ask TES for ${best.vmSize}`);
});
