import { describe, expect, it } from 'vitest';
import { identity, IDS, targetRig, VAULT } from './support.js';

const id = IDS.nodeType;
const FIRST_REVISION = 'config/revisions/00000001.json';
const reference = (name) => ({ keyVault: `${VAULT}/secrets/${name}` });
const script = (commandToExecute, more = {}) => ({
  name: 'setup',
  properties: {
    publisher: 'Microsoft.Compute',
    type: 'CustomScriptExtension',
    typeHandlerVersion: '1.10',
    settings: { commandToExecute },
    ...more,
  },
});
const monitoring = {
  name: 'monitoring',
  novel: 1,
  properties: { publisher: 'p', type: 't', typeHandlerVersion: '2.0', protectedSettings: { key: 'hunter2' } },
};

describe('a node type', () => {
  const certificates = [{ vault: VAULT, name: 'server', overlap: '10m' }];
  const urls = (t) =>
    t.properties(id).vmSecrets[0].vaultCertificates.map(({ certificateUrl }) => certificateUrl);

  it('gets a new certificate version, keeps the old for the overlap, and loses nothing else', async () => {
    const t = await targetRig({
      t: {
        id,
        certificates,
        otherExtensions: [{ name: 'monitoring', protectedSettings: reference('monitoring') }],
      },
    });
    t.rig.vault.setSecret('monitoring', { value: '{"key":"hunter2"}' });
    const other = { certificateUrl: `${VAULT}:443/secrets/other/abc`, certificateStore: 'Root', novel: true };
    t.edit(id, ({ properties }) => {
      Object.assign(properties, { vmExtensions: [structuredClone(monitoring)], novel: { a: [1] } });
      const [group] = properties.vmSecrets;
      group.vaultCertificates[0].certificateUrl = urls(t)[0].replace(
        'keys.vault.azure.net',
        'KEYS.vault.azure.net:443',
      );
      group.vaultCertificates.push(other);
    });
    const before = structuredClone(t.properties(id));
    const [old] = urls(t);
    await t.settle();
    expect(t.writes()).toEqual([]);

    const renewed = `${VAULT}/secrets/server/${t.rig.vault.addCertificate('server').version}`;
    await t.rig.send({ eventType: 'Microsoft.KeyVault.CertificateNewVersionCreated', subject: 'server' });
    await t.rig.run('11m');
    expect(urls(t)).toEqual([old, other.certificateUrl, renewed]);
    await t.rig.run('4m');
    const vaultCertificates = [other, { certificateUrl: renewed, certificateStore: 'My' }];
    expect(t.properties(id)).toEqual({
      ...before,
      vmSecrets: [{ ...before.vmSecrets[0], vaultCertificates }],
    });
    expect(t.writes()).toHaveLength(2);
    expect(JSON.stringify([t.rig.journal, await t.view(), t.rig.logs])).not.toContain('hunter2');
  });

  it('keeps a version that someone installed before the vault was read again', async () => {
    const t = await targetRig({ t: { id, certificates } });
    await t.rig.run('12m');
    const renewed = `${VAULT}/secrets/server/${t.rig.vault.addCertificate('server').version}`;
    t.edit(id, ({ properties }) =>
      properties.vmSecrets[0].vaultCertificates.push({ certificateUrl: renewed, certificateStore: 'My' }),
    );
    await t.rig.run('20m');
    expect(t.writes()).toEqual([]);
    await t.rig.runUntil(() => urls(t).length === 1, '1h');
    expect(urls(t)).toEqual([renewed]);
  });

  it('is not written whole while an extension might lose its protected settings, and still scales', async () => {
    const t = await targetRig({ t: { id, capacities: { slots: 4 }, scale: { max: 5, fixed: 2 } } });
    t.edit(id, ({ properties }) => (properties.vmExtensions = [structuredClone(monitoring)]));
    await t.settle();
    expect(t.writes().map(({ method }) => method)).toEqual(['PATCH']);
    expect((await t.view()).conditions).toMatchObject([
      { code: 'ProtectedSettingsUnknown', message: expect.stringContaining('monitoring'), needsPerson: true },
    ]);
    expect(t.properties(id).vmExtensions).toEqual([monitoring]);
  });

  it('keeps the old certificate when installing the new one fails, and tries again', async () => {
    const t = await targetRig({ t: { id, certificates: [{ ...certificates[0], overlap: 0 }] } });
    const [old] = urls(t);
    t.rig.vault.addCertificate('server');
    t.estate.failNextOperation(id, 'The vault is not enabled for deployment.');
    await t.rig.run('4m');
    expect([urls(t).length, urls(t)[0], t.writes().length]).toEqual([2, old, 2]);
    await t.rig.run('5m');
    expect([urls(t).includes(old), await t.codes()]).toEqual([false, []]);
  });

  it('rolls out extensions, goes back when they fail, and does not try those again by itself', async () => {
    const good = script('setup.cmd', { protectedSettings: reference('first') });
    const t = await targetRig({ t: { id, vmExtensions: [good] } });
    t.rig.vault.setSecret('first', { value: '{"key":1}' });
    t.rig.vault.setSecret('second', { value: '{"key":2}' });
    await t.settle();
    const [{ properties: first }] = t.properties(id).vmExtensions;
    expect([first.protectedSettings, (await t.view()).rollout]).toEqual([{ key: 1 }, { state: 'succeeded' }]);

    const bad = [
      script('exit 1', { protectedSettings: reference('second') }),
      { ...script('x'), name: 'added' },
    ];
    await t.configure({ t: { id, vmExtensions: bad, placementProperties: { colour: 'green' } } });
    await t.rig.run('10m');
    const [back, ...more] = t.properties(id).vmExtensions;
    expect([{ ...back.properties, forceUpdateTag: 0 }, more]).toEqual([{ ...first, forceUpdateTag: 0 }, []]);
    expect(back.properties.forceUpdateTag).not.toBe(first.forceUpdateTag);
    expect(t.properties(id).placementProperties).toEqual({ colour: 'green' });
    expect([await t.codes(), (await t.view()).rollout.state, t.writes().length]).toEqual([
      ['RolloutFailed'],
      'rolledBack',
      4,
    ]);

    await t.rig.api('POST', '/targets/t/retry-rollout');
    await t.rig.run('5m');
    await t.configure({ t: { id, vmExtensions: [good] } });
    await t.settle();
    expect([await t.codes(), t.writes().length]).toEqual([[], 6]);
    await t.configure({ t: { id, vmExtensions: [] } });
    await t.settle();
    expect(t.properties(id).vmExtensions).toEqual([]);
  });

  describe('whose extension has a secret written out in its settings', () => {
    const good = script('setup.cmd --password hunter2');
    const bad = script('exit 1');
    const installed = (t) => t.properties(id).vmExtensions.map(({ properties }) => properties.settings);

    /** The secret is in revision 1 of the config alone, and no instance remembers it. */
    async function failingRollout() {
      const t = await targetRig({ t: { id, vmExtensions: [good] } });
      await t.settle();
      t.rig.restart();
      expect((await t.rig.api('POST', '/plan')).body.changes).toEqual([]);
      for (const name of ['skipped', 'setup'])
        await t.configure({ t: { id, vmExtensions: [{ ...bad, name }] } });
      await t.rig.tick();
      t.rig.restart();
      return t;
    }

    it('goes back to it, once its revision of the config can be read', async () => {
      const t = await failingRollout();
      const mend = t.rig.fail(({ args }) => args[0] === FIRST_REVISION);
      t.rig.tolerateFailures = true;
      await t.rig.run('3m');
      expect(t.writes()).toHaveLength(2);
      mend();
      await t.rig.runUntil(async () => (await t.view()).rollout.state === 'rolledBack', '10m');
      expect(installed(t)).toEqual([good.properties.settings]);
    });

    it('is sent no way back once that revision is deleted, and takes a corrected config', async () => {
      const t = await failingRollout();
      await t.rig.blobs.port.remove(FIRST_REVISION);
      await t.rig.run('5m');
      expect(t.writes()).toHaveLength(2);
      expect(JSON.stringify((await t.view()).conditions)).toContain(
        'revision 1 of the config, which is deleted',
      );
      await t.configure({ t: { id, vmExtensions: [script('setup.cmd')] } });
      await t.rig.runUntil(async () => (await t.view()).rollout.state === 'succeeded', '10m');
      expect(installed(t)).toEqual([{ commandToExecute: 'setup.cmd' }]);
    });
  });

  it('takes corrected extensions even where the way back keeps failing', async () => {
    const t = await targetRig({ t: { id, vmExtensions: [script('exit 1')] } });
    const doom = () => t.estate.failNextOperation(id, 'The nodes are stuck.');
    await t.rig.run('5m', doom);
    expect((await t.view()).rollout.state).toBe('rollingBack');
    await t.configure({ t: { id, vmExtensions: [script('setup.cmd')] } });
    await t.rig.runUntil(async () => (await t.view()).rollout.state === 'succeeded', '15m');
    expect(t.properties(id).vmExtensions).toMatchObject([script('setup.cmd')]);
  });

  it('restarts, reimages and deletes named nodes, one operation after another', async () => {
    const t = await targetRig({ t: { id }, agents: { id: IDS.agentPool } });
    t.edit(id, ({ properties }) => (properties.vmInstanceCount = 3));
    await t.rig.tick();
    const ask = async (path, body) => (await t.rig.api('POST', `/targets/${path}-nodes`, body)).status;
    expect([
      await ask('t/restart', { nodes: [] }),
      await ask('t/reimage', {}),
      await ask('agents/restart', { nodes: ['a'] }),
    ]).toEqual([400, 400, 409]);
    expect(await ask('t/delete', { nodes: ['backend_0', 'backend_1', 'backend_2'] })).toBe(409);
    for (const action of ['restart', 'reimage', 'delete']) await ask(`t/${action}`, { nodes: ['backend_1'] });
    await ask('t/delete', { nodes: ['backend_0', 'backend_2'] });
    await t.rig.run('8m');
    expect(t.writes().map(({ path, body, status }) => [path.split('/').at(-1), body.nodes, status])).toEqual(
      ['restart', 'reimage', 'deleteNode'].map((action) => [action, ['backend_1'], 202]),
    );
    expect(t.reasons()).toContain('it would leave 0 nodes');
  });
});

it("keeps a supercomputer's identities and tags, finds its node pools, and reports drift", async () => {
  const lab = IDS.supercomputer;
  const t = await targetRig({
    t: { id: lab, workloadIdentities: [identity('a')], tags: { team: 'risk', old: null } },
    gpu: { id: IDS.nodePool },
  });
  t.edit(lab, (body) => {
    body.tags = { Team: 'other', old: 'x', policy: 'theirs' };
    body.properties.identities.workloadIdentities = { [identity('b')]: {} };
  });
  await t.rig.run('3m');
  expect(t.estate.get(lab).body.tags).toEqual({ team: 'risk', policy: 'theirs' });
  expect(t.properties(lab).identities.workloadIdentities).toEqual({ [identity('a')]: {} });
  expect(await t.view()).toMatchObject({
    nodePools: [{ name: 'gpu' }],
    fixedSettings: { systemSku: 'Standard_D4s_v6' },
    conditions: [],
  });
  t.estate.report(lab, { systemSku: 'Standard_D4s_v4' });
  await t.rig.run('1m');
  expect([(await t.view()).conditions, t.writes().length]).toMatchObject([
    [{ code: 'Drift', about: 'systemSku' }],
    2,
  ]);
});

it("keeps a cluster manager's identity, and tells the webhook of its status and of each stage of ending support", async () => {
  const edge = IDS.clusterManager;
  const posts = [];
  const t = await targetRig(
    { t: { id: edge, identity: { userAssigned: [identity('a')] } } },
    {
      notify: { webhook: 'https://hooks.example.com/x' },
      services: { webhook: { post: async (_, body) => void posts.push(body) } },
    },
  );
  const look = async (later) => {
    t.rig.advance(later);
    await t.rig.tick();
    await t.rig.app.notify();
  };
  await look('1m');
  expect(t.estate.get(edge).body.identity).toEqual({
    type: 'UserAssigned',
    userAssignedIdentities: { [identity('a')]: {} },
  });
  for (const later of ['109d', '2d', '60d', '23d', '7d']) await look(later);
  t.estate.report(edge, { detailedStatus: 'Error', detailedStatusMessage: 'No route.' });
  t.wire.gate.revoke({ action: 'Microsoft.NetworkCloud/clusters/read' });
  await look('1m');
  expect(
    posts.map(
      ({ event, subject, condition }) =>
        `${event} ${subject.kind} ${condition.code} ${condition.stage ?? condition.message}`,
    ),
  ).toEqual([
    ...['90d', '30d', '7d', 'past'].map((stage) => `raised target SupportEnding ${stage}`),
    'raised target Unhealthy Its detailedStatus is Error: No route.',
  ]);
});
