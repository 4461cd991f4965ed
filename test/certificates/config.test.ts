import { describe, expect, it } from 'vitest';
import { DAY } from '../../src/core/clock.js';
import { rigWith } from '../support/rig.js';

describe("an image's end of life", () => {
  it('is announced ahead, and stays so when Batch stops listing the image', async () => {
    const imageReference = {
      publisher: 'Canonical',
      offer: '0001-com-ubuntu-server-focal',
      sku: '20_04-lts',
    };
    const old = {
      virtualMachineConfiguration: { imageReference, nodeAgentSKUId: 'batch.node.ubuntu 20.04' },
    };
    const pools = { old: { scale: { max: 1 } }, new: { scale: { max: 1 } } };
    const rig = await rigWith({ pools }, { pools: { old }, model: { start: Date.parse('2025-01-01') } });
    const stages = [];
    for (const days of [0, 30, 60, 17, 10]) {
      if (days === 10)
        rig.intercept(async ({ method }, proceed) => (method === 'listSupportedImages' ? [] : proceed()));
      rig.advance(days * DAY);
      await rig.run('1m');
      stages.push((await rig.status('old')).conditions.find(({ code }) => code === 'ImageEndOfLife')?.stage);
    }
    expect(stages).toEqual([undefined, '90d', '30d', '7d', 'past']);
    expect(await rig.conditions('new')).toEqual([]);
    expect(rig.callsTo('batch', 'listSupportedImages')).toHaveLength(5);
  });
});
