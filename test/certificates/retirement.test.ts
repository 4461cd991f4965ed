import { describe, expect, it } from 'vitest';
import { DAY } from '../../src/core/clock.js';
import { selfSigned } from '../../src/sandbox/key-vault/index.js';
import { CERTIFICATE, certified, NAME, START_TASK } from './support.js';

describe('rotate', () => {
  it('gets a new version onto the nodes without any event', async () => {
    const { rig, reaches, reads } = await certified();
    const { body } = await rig.api('POST', '/pools/p/rotate');
    expect(body.certificates).toEqual([{ ...CERTIFICATE, outcome: 'requested' }]);
    expect((await rig.api('POST', '/pools/p/rotate')).body.certificates[0].outcome).toBe('pending');
    await reaches(rig.vault.get('Certificate', NAME), '15m');
    expect(rig.vault.versions('Certificate', NAME)).toHaveLength(2);
    expect(reads()).toBeLessThan(8);
  });

  it('says why where there is nothing that the vault can renew', async () => {
    const { rig } = await certified();
    const wrong = await rig.api('POST', '/pools/p/rotate', { certificate: 'other' });
    expect([wrong.status, wrong.body.detail]).toEqual([409, expect.stringContaining(NAME)]);
    const now = rig.clock.now();
    rig.vault.importCertificate(
      NAME,
      selfSigned({ subject: 'CN=a', notBefore: now, expires: now + DAY }).pfx,
    );
    const imported = await rig.api('POST', '/pools/p/rotate');
    expect([imported.status, imported.body.detail]).toEqual([409, expect.stringContaining('import it')]);
  });
});

describe("S20: Batch's certificate store is gone", () => {
  it('names the pool and the command, repeats no call, and rotates once it is migrated', async () => {
    const { rig, first, publish, reaches, condition, pool } = await certified();
    rig.model.seedCertificateReferences('p', [first.certificate.thumbprint.toLowerCase()]);
    rig.calls.length = 0;
    const second = await publish();
    await rig.configure({ pools: { p: { ...pool, scale: { max: 3, fixed: 2 } } } });
    await rig.run('15m');
    expect((await condition('CertificateRetired')).message).toContain('poolkeeper certificate migrate p');
    expect(rig.callsTo('batch').filter(({ write }) => write)).toEqual([]);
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
    expect(rig.model.getPool('p')).toMatchObject({ certificateReferences: [], startTask: START_TASK });
  });
});
