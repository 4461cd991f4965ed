import { describe, expect, it } from 'vitest';
import { accountId, Rig } from '../support/rig.js';
import {
  CERTIFICATE,
  certified,
  eventAbout,
  machineWith,
  NAME,
  observing,
  patches,
  unfit,
  START_TASK,
  VAULT,
} from './support.js';

describe('delivery by the extension', () => {
  const url = `${VAULT}/secrets/${NAME}`;
  const extended = (settings) => certified({ body: machineWith(settings), entry: { startTask: undefined } });

  it.each([
    ['version 3 settings', observing({ url })],
    ['version 1 settings', observing(url.toUpperCase())],
    ['settings as JSON text', JSON.stringify(observing({ url: `${url}/` }))],
  ])('leaves a new version to the nodes and claims none of them, with %s', async (_, settings) => {
    const { rig, publish, shown } = await extended(settings);
    const second = await publish();
    const status = await shown();
    expect(status).toMatchObject({
      delivery: 'extension',
      thumbprint: second.certificate.thumbprint,
      nodes: { known: null, total: 3 },
    });
    await rig.run(Date.parse(status.expectedBy) - rig.clock.now());
    for (const { id } of rig.model.listNodes('p'))
      expect(rig.model.nodeRecord('p', id).keyVaultPolledAt).toBeGreaterThanOrEqual(second.created);
    expect([patches(rig), rig.callsTo('batch', 'rebootNode').length]).toEqual([0, 0]);
    expect(await rig.conditions('p')).toEqual([]);
  });

  it.each(['disabled', 'expired'])('calls for a person when the newest version is %s', async (fault) => {
    const { rig, publish, condition } = await extended(observing({ url }));
    await publish(unfit(rig.clock.now())[fault]);
    expect(await condition('CertificateUnusable')).toMatchObject({ needsPerson: true });
    await publish();
    expect(await rig.conditions('p')).toEqual([]);
  });

  it('says that a URL with a version never gets the next', async () => {
    const { condition } = await extended(observing({ url: `${url}/${'a'.repeat(32)}` }));
    expect((await condition('CertificateNotDelivered')).message).toContain('Take the version out');
  });

  it('uses the start task for a certificate that the extension does not observe', async () => {
    const { shown } = await certified({ body: machineWith(observing({ url: `${url}-2` })) });
    expect(await shown()).toMatchObject({ delivery: 'startTask', nodes: { known: 3 } });
  });
});

describe('reading the vault', () => {
  it('takes either schema of event as a prompt, and ignores other objects', async () => {
    const { rig, reads } = await certified();
    const { eventType: type, topic: source, subject } = eventAbout();
    await rig.send({ specversion: '1.0', id: '2', type, source, subject: subject.toUpperCase() });
    await rig.send([eventAbout()]);
    await rig.send(eventAbout('another'));
    expect(reads()).toBe(3);
    expect(rig.broker.describe('rejected').counts.active).toBe(0);
  });

  it('shares one read among pools and accounts, and reads again for a new user', async () => {
    const rig = new Rig();
    rig.vault.addCertificate(NAME);
    const pool = (account) => ({
      account,
      scale: { max: 1 },
      startTask: START_TASK,
      certificates: [CERTIFICATE],
    });
    const accounts = { main: { id: accountId() }, other: { id: accountId('other') } };
    const pools = { a: pool('main'), b: pool('main'), c: pool('other') };
    await rig.configure({ accounts, pools });
    await rig.run('5m');
    expect(rig.callsTo('vaults')).toHaveLength(1);
    await rig.configure({ accounts, pools: { ...pools, d: pool('main') } });
    await rig.run('1m');
    expect(rig.callsTo('vaults')).toHaveLength(2);
  });

  it('changes nothing while the vault fails, and catches up afterwards', async () => {
    const { rig, first, publish, shown, condition, reaches, reads } = await certified();
    const before = patches(rig);
    const mend = rig.fail(({ service }) => service === 'vaults');
    const second = await publish();
    expect(await condition('CertificateUnreadable')).toMatchObject({ needsPerson: false });
    await rig.run('45m');
    expect(await condition('CertificateUnreadable')).toMatchObject({ needsPerson: true });
    expect(await shown()).toMatchObject({ version: first.version, nodes: { known: 3 } });
    expect([patches(rig), reads() < 10]).toEqual([before, true]);
    mend();
    await reaches(second, '30m');
  });

  it('scales while the vault hangs, and takes its answer when it comes', async () => {
    const { rig, pool, reaches, reads } = await certified();
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    rig.intercept(async ({ service }, proceed) => (service === 'vaults' && (await answered), proceed()));
    const second = rig.vault.addCertificate(NAME);
    await rig.send(eventAbout());
    await rig.configure({ pools: { p: { ...pool, scale: { max: 4, fixed: 4 } } } });
    await rig.run('3m');
    expect([rig.target('p'), reads()]).toEqual([4, 2]);
    await rig.configure({ pools: { p: pool } });
    answer();
    await reaches(second, '30m');
  });

  it('names a certificate that the vault does not have', async () => {
    const { condition, rig } = await certified({ entry: { certificates: [{ vault: VAULT, name: 'typo' }] } });
    expect(await condition('CertificateUnreadable')).toMatchObject({
      needsPerson: true,
      message: expect.stringContaining('typo'),
    });
    expect(patches(rig)).toBe(0);
  });
});
