// Each source through the real adapter, against the sandbox's stand-ins.
import { expect, it } from 'vitest';
import { examine } from '../../../src/tools/doctor/index.js';
import { Finder } from '../../../src/tools/deploy/finder.js';
import { grantsFor, readingOnly } from '../../../src/tools/deploy/grants.js';
import { azureDeployments } from '../../../src/azure/deployments.js';
import { loopbackServer } from '../../support/loopback.js';
import { testSandbox } from '../../support/sandbox.js';
import { azureWith, configOf } from '../onboarding/support.js';

const WORKSPACE = 'https://farm-ab12.eastus.prometheus.monitor.azure.com';
const resource =
  '/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/spool/queueServices/default';
const secret = (name) => ({ keyVault: `https://keys.vault.azure.net/secrets/${name}` });
const SIGNALS = {
  own: { prometheus: { url: 'http://prometheus.farm:9090', query: 'sum(a)', bearerToken: secret('token') } },
  managed: { prometheus: { url: WORKSPACE, query: 'sum(a)' } },
  metric: { azureMonitor: { resource, metric: 'QueueMessageCount', grain: '1h' } },
  manager: { http: { url: secret('url'), path: 'farms[1].waiting', timePath: 'at' } },
};
const poolWith = (signals, mode = 'enforce') => ({
  pools: { render: { mode, scale: { max: 50, signals } } },
});

it('lets a user set each kind of signal, and break it in each way', async () => {
  const sandbox = await testSandbox(poolWith(SIGNALS));
  async function afterSetting(scene) {
    for (const signal of Object.keys(SIGNALS))
      expect((await sandbox.control('PUT', '/signals', { signal, ...scene })).status).toBe(200);
    await sandbox.advance('30s');
    return sandbox.status('render');
  }
  await sandbox.advance(0);
  expect(await sandbox.status('render')).toMatchObject({ demand: 0, conditions: [] });
  expect(await afterSetting({ value: 3 })).toMatchObject({ demand: 12, target: 12 });
  expect((await sandbox.control('GET', '/signals')).body.signals).toEqual(
    Object.keys(SIGNALS).map((signal) => ({ pool: 'render', signal, value: 3, reads: 2 })),
  );
  const whys = {
    empty: /empty|nothing at/,
    nan: /not a number/,
    stale: /stale|no sample/,
    series: /several|not a number/,
    huge: /1 MB/,
    down: /503/,
    redirect: /no redirect/,
  };
  for (const [fault, why] of Object.entries(whys)) {
    expect(await afterSetting({ fault })).toMatchObject({
      target: 12,
      signals: Array(4).fill({ value: null, error: expect.stringMatching(why) }),
    });
  }
  expect(await afterSetting({ value: 4 })).toMatchObject({ demand: 16 });
}, 60_000);

it('reads a server on this machine for real, and follows a config that changes', async () => {
  const { url } = await loopbackServer((_, reply) => reply.end('{"n":6}'));
  const sandbox = await testSandbox({ ...poolWith({}) });
  const { body: stored } = await sandbox.api('GET', '/config');
  const signals = {
    real: { http: { url, path: 'n' } },
    found: { http: { url: 'https://farm.test', path: '$[?@.gpu].n' } },
  };
  expect(
    (await sandbox.api('PUT', '/config', { version: 1, accounts: stored.accounts, ...poolWith(signals) }))
      .status,
  ).toBe(200);
  const set = async (body) => (await sandbox.control('PUT', '/signals', body)).body.detail;
  expect(await set({ signal: 'real', value: 1 })).toMatch(/its own server/);
  expect(await set({ signal: 'fond', value: 1 })).toMatch(/Did you mean found/);
  expect(await set({ signal: 'found', value: 1 })).toMatch(/give the whole reply as "body"/);
  await set({ signal: 'found', body: [{ n: 9 }, { gpu: true, n: 2 }] });
  await sandbox.advance('10s');
  expect(await sandbox.status('render')).toMatchObject({ demand: 8 });
}, 60_000);

it('has doctor read each signal, and name the role that one lacks', async () => {
  const { url } = await loopbackServer((_, reply) => reply.writeHead(401).end());
  const config = poolWith({ ...SIGNALS, locked: { http: { url } } }, 'observe');
  const azure = await azureWith(config);
  const checks = () => examine(azure.context, configOf(config), azure.world.now());
  const ofKind = (all, wanted) =>
    all.filter(({ kind }) => kind === wanted).map(({ subject, status }) => `${subject} ${status}`);
  const first = await checks();
  expect(ofKind(first, 'signal')).toEqual([
    'own ok',
    'managed ok',
    'metric ok',
    'manager ok',
    'locked failed',
  ]);
  expect(ofKind(first, 'secret')).toEqual(['token ok', 'url ok']);
  for (const action of ['Microsoft.Monitor/*', 'Microsoft.Insights/*']) azure.gate.revoke({ action });
  expect(
    (await checks()).filter(({ kind, status }) => kind === 'right' && status !== 'ok').map(({ fix }) => fix),
  ).toEqual([
    expect.stringMatching(/--role 'Monitoring Data Reader' --scope "\$\(az monitor account list .*farm-ab12/),
    expect.stringContaining(`--role 'Monitoring Reader' --scope ${resource}`),
  ]);
}, 60_000);

it('has deploy grant a role on the workspace and on the resource, also where it only observes', async () => {
  const config = poolWith({ managed: SIGNALS.managed, metric: SIGNALS.metric }, 'observe');
  const { context } = await azureWith(config);
  const grants = readingOnly(await grantsFor(configOf(config), new Finder(azureDeployments(context))));
  expect(grants.filter(({ role }) => role.startsWith('Monitoring'))).toEqual([
    {
      role: 'Monitoring Data Reader',
      scope: expect.stringMatching(/\/Microsoft\.Monitor\/accounts\/farm-ab12$/),
    },
    { role: 'Monitoring Reader', scope: resource },
  ]);
}, 60_000);
