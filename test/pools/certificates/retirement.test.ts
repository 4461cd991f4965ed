import { describe, expect, it } from 'vitest';
import { DAY } from '../../../src/core/clock.js';
import { rigWith } from '../../support/rig.js';
import { certified, START_TASK } from './support.js';

describe("S20: Batch's certificate store is gone", () => {
  it('names the pool and the command, repeats no call, and rotates once it is migrated', async () => {
    const { rig, first, publish, reaches, condition, pool } = await certified();
    rig.model.seedCertificateReferences('p', [first.certificate.thumbprint.toLowerCase()]);
    rig.calls.length = 0;
    const second = await publish();
    await rig.configure({ pools: { p: { ...pool, scale: { max: 3, fixed: 2 } } } });
    await rig.run('15m');
    expect((await condition('CertificateRetired')).message).toContain('poolkeeper certificate migrate p');
    expect(rig.callsTo('batch').filter(({ write }) => write)).toHaveLength(1);
    await rig.configure({ pools: { p: pool } });
    expect((await rig.api('POST', '/pools/p/migrate-certificates')).body.removed).toHaveLength(1);
    await reaches(second);
    expect(await rig.conditions('p')).toEqual([]);
  });

  it('drops a certificate that Key Vault does not take over only by force', async () => {
    const { rig } = await certified();
    rig.model.seedCertificateReferences('p', ['ab12']);
    const refused = await rig.api('POST', '/pools/p/migrate-certificates');
    expect([refused.status, refused.body.detail]).toEqual([409, expect.stringContaining('ab12')]);
    expect((await rig.api('POST', '/pools/p/migrate-certificates', { force: true })).body.removed).toEqual([
      'ab12',
    ]);
    expect(rig.model.poolRecord('p').body).toMatchObject({
      certificateReferences: [],
      startTask: START_TASK,
    });
  });
});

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
