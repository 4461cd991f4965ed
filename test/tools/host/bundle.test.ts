import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../../../scripts/targets.mjs';
import { ManualClock } from '../../../src/core/clock.js';
import { requireConfig } from '../../../src/signals/config.js';
import { NODE_VERSION } from '../../../src/tools/deploy/template.js';
import { SandboxGate } from '../../../src/tools/sandbox/kit/gate.js';
import { startStandIns } from '../../../src/tools/sandbox/world/stand-ins.js';
import { startIdentity } from '../../support/identity.js';
import { accountId, configText } from '../../support/rig.js';
import { sharedParts } from '../../support/sandbox.js';

/** CI names the Node that the template gives the apps. */
const NODE = process.env.POOLKEEPER_FUNCTIONS_NODE ?? process.execPath;
const CLIENT_ID = '11111111-2222-4333-8444-555555555555';
const ADMIN_KEY = 'a-key-for-this-test-alone';

// Outside the repository, where there is no node_modules to fall back on.
const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-test-'));
const app = join(folder, 'unpacked');
const worker = join(folder, 'worker.cjs');
let files: Record<string, Uint8Array>;

beforeAll(async () => {
  const zip = execFileSync(process.execPath, [join(ROOT, 'scripts/package.mjs'), '--out', folder]);
  files = unzipSync(readFileSync(String(zip).trim()));
  mkdirSync(app);
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(app, name), bytes);
  await build({
    entryPoints: [join(ROOT, 'test/tools/host/worker.ts')],
    outfile: worker,
    bundle: true,
    platform: 'node',
  });
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

it('packs the app with nothing of the sandbox, the simulator, the host or the command line', () => {
  const parts = /^[a-z-]+-[A-Z\d]{8}\.js$/;
  expect(Object.keys(files).filter((name) => !parts.test(name))).toEqual([
    'host.json',
    'index.js',
    'package.json',
  ]);
  const sources = String(Buffer.concat(Object.values(files))).match(/^\/\/ src\/.+/gm);
  expect(sources).toContain('// src/pools/pass/account-pass.ts');
  expect(sources!.filter((source) => source.includes('src/tools/'))).toEqual([]);
});

/** Starts one function in a process of its own, as Flex Consumption does. */
async function startFunction(cwd: string, name: string, env: Record<string, string>) {
  const stdio = ['ignore', 'pipe', 'pipe', 'ipc'];
  const child = fork(worker, [name], {
    cwd,
    env,
    execPath: NODE,
    execArgv: [],
    serialization: 'advanced',
    stdio,
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (chunk) => (output[stream] += chunk));
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill(), await exited));
  const died = exited.then(() => Promise.reject(new Error(`${name} ended: ${output.stderr}`)));
  died.catch(() => {});
  const heard = async () => (await Promise.race([once(child, 'message'), died]))[0];
  /** Fires its timer or gives it these messages. Gives the lock tokens of those that it completed. */
  const run = (messages: object[] = []) => (child.send(messages), heard());
  return { ...(await heard()), output, run };
}

it('runs from the unpacked zips, one process for each function, with its identity as the only credential', async () => {
  const names = ['farm0', 'farm1', 'farm2', 'farm3', 'farm4'];
  const accounts = Object.fromEntries(names.map((name) => [name, { id: accountId(name) }]));
  const queues = { frames: { namespace: 'farm.servicebus.windows.net', queue: 'frames' } };
  const text = configText({ accounts, pools: { render: { account: 'farm0', scale: { max: 10, queues } } } });
  const clock = new ManualClock(Date.now());
  const azure = await startStandIns({
    config: requireConfig(text, 'config'),
    clock,
    shared: await sharedParts(),
  });
  onTestFinished(() => azure.close());
  const identity = await startIdentity(azure.gate.credential());
  onTestFinished(() => identity.close());
  const { broker, endpoints } = azure;
  broker.send('frames', Array(7).fill({ body: 'frame' }));

  const canAddAuthority = String(execFileSync(NODE, ['-p', '"setDefaultCACertificates" in tls'])).includes(
    'true',
  );
  const { POOLKEEPER_SERVICE_BUS: _, ...settings } = azure.appSettings;
  const common = {
    ...settings,
    ...identity.env,
    AZURE_CLIENT_ID: CLIENT_ID,
    // As the portal stores it, on one line.
    ...(canAddAuthority
      ? { POOLKEEPER_CA_CERTIFICATES: readFileSync(endpoints.caFile, 'utf8').replace(/\s+/g, ' ') }
      : { NODE_EXTRA_CA_CERTS: endpoints.caFile }),
  };
  const env = {
    ...common,
    POOLKEEPER_ADMIN_KEY: ADMIN_KEY,
    POOLKEEPER_SERVICE_BUS__fullyQualifiedNamespace: 'own.servicebus.windows.net',
  };
  const [watchdog, tick, notify, api, requests] = await Promise.all([
    startFunction(join(folder, 'watchdog'), 'watchdog', {
      ...common,
      POOLKEEPER_CONTAINER: endpoints.watchdog.container,
    }),
    ...['tick', 'notify', 'api', 'requests'].map((name) => startFunction(app, name, env)),
  ]);
  if (process.env.POOLKEEPER_FUNCTIONS_NODE) expect(api.node.split('.')[0]).toBe(NODE_VERSION);
  expect(api.triggers).toMatchObject([
    { type: 'timerTrigger', schedule: '*/10 * * * * *' },
    { type: 'timerTrigger', schedule: '*/30 * * * * *' },
    { type: 'httpTrigger', authLevel: 'anonymous' },
    { type: 'serviceBusTrigger', connection: 'POOLKEEPER_SERVICE_BUS', queueName: 'requests' },
  ]);
  const headers = { 'x-functions-key': ADMIN_KEY, 'content-type': 'application/yaml' };
  const get = async (path: string) => (await fetch(`${api.url}/api/v1${path}`, { headers })).json();
  expect((await fetch(`${api.url}/api/v1/config`, { method: 'PUT', headers, body: text })).ok).toBe(true);

  await tick.run();
  // On a busy machine the timer may stop waiting for its send, which still arrives.
  await expect.poll(() => broker.peek('requests', 16), { timeout: 60_000 }).toHaveLength(names.length);
  broker.send('requests', [{ body: 'nonsense' }]);
  expect(await requests.run(broker.receive('requests', 16))).toHaveLength(names.length + 1);
  // A pass goes on without a call that is slow, so on a busy machine it may take several.
  const afterAnotherPass = async () => {
    const body = JSON.stringify({ version: 1, type: 'pass', account: 'farm0', askedAt: Date.now() });
    broker.send('requests', [{ body }]);
    await requests.run(broker.receive('requests', 16));
    return [
      azure.account.model.getPool('render').target,
      (await get('/health/detail')).watchdog.heartbeats[0],
    ];
  };
  await expect
    .poll(afterAnotherPass, { timeout: 120_000 })
    .toMatchObject([{ dedicated: 7, spot: 0 }, { account: 'farm0' }]);
  await Promise.all([notify.run(), watchdog.run()]);

  expect((await get('/rejected')).messages).toMatchObject([{ reason: expect.stringContaining('JSON') }]);
  expect((await get('/health/detail')).watchdog.ranAt).toEqual(expect.any(String));
  expect(new Set(identity.asked.map((query) => query.get('client_id')))).toEqual(new Set([CLIENT_ID]));
  expect(identity.asked.map((query) => query.get('resource'))).toContainEqual(
    expect.stringContaining('servicebus'),
  );
  // The Functions host forwards what is printed to Application Insights.
  await expect
    .poll(() => tick.output.stdout + requests.output.stdout)
    .toMatch(/^poolkeeper\.pools .*"pool":"render"/m);
  const complaints = [watchdog, tick, notify, api, requests].map(({ output }) => output.stderr).join('');
  expect(complaints).not.toMatch(/Warning:|Function \w+ failed/);
});

it('loads without Service Bus, and then has no queue trigger', async () => {
  const identity = await startIdentity(new SandboxGate().credential());
  onTestFinished(() => identity.close());
  const settings = { POOLKEEPER_STORAGE_URL: 'https://storage.invalid' };
  const { triggers } = await startFunction(app, 'api', { ...settings, ...identity.env });
  expect(triggers.map(({ type }) => type)).toEqual(['timerTrigger', 'timerTrigger', 'httpTrigger']);
});
