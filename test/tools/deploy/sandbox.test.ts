import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { azureDeployments } from '../../../src/azure/deployments.js';
import { isoTime, MINUTE } from '../../../src/core/clock.js';
import { requireConfig } from '../../../src/signals/config.js';
import { adminKeyFor, install } from '../../../src/tools/deploy/install.js';
import { planDeployment } from '../../../src/tools/deploy/plan.js';
import { whatIsMissing } from '../../../src/tools/deploy/signs-of-life.js';
import { azureAccess } from '../../../src/tools/terminal/azure-access.js';
import { loopbackAgent } from '../../../src/tools/terminal/loopback-agent.js';
import { runCli, scratchFile, scratchFolder, startCli } from '../../support/cli.js';
import { fetchThrough } from '../../support/https.js';
import { SANDBOX_ACCOUNT_ID, testSandbox } from '../../support/sandbox.js';

const ZIP = zipSync({
  'host.json': Buffer.from('{}'),
  'package.json': Buffer.from('{"main":"index.js"}'),
  'index.js': Buffer.from(''),
});
const configOf = (render: object) =>
  stringify({ version: 1, accounts: { main: { id: SANDBOX_ACCOUNT_ID } }, pools: { render } });
const PLAIN = configOf({ scale: { max: 5 } });

it('runs from the command line to the end, and prints an address that the saved key opens', async () => {
  const queues = {
    frames: { namespace: 'farm.servicebus.windows.net', queue: 'frames' },
    tiles: { storageAccount: 'spool.queue.core.windows.net', queue: 'tiles' },
  };
  const value = { keyVault: 'https://keys.vault.azure.net/secrets/licence' };
  const startTask = { commandLine: 'true', environmentSettings: [{ name: 'KEY', value }] };
  const config = (max: number) => scratchFile('config.yaml', configOf({ scale: { max, queues }, startTask }));
  const sandbox = await startCli([
    'sandbox',
    '--config',
    config(5),
    '--json',
    '--port',
    '0',
    '--speed',
    '60',
  ]);
  const line = await sandbox.shows(/^\{.*\n/);
  const keyFile = join(scratchFolder(), 'key');

  const { code, stdout, stderr } = await runCli([
    ...['deploy', config(7), '--endpoints', scratchFile('sandbox.json', line), '--location', 'westeurope'],
    ...['--package', scratchFile('app.zip', ZIP), '--yes', '--save-key', keyFile],
  ]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Waiting for a pass, its heartbeat')]);
  const get = (key: string) =>
    fetchThrough(loopbackAgent(readFileSync(JSON.parse(line).caFile, 'utf8')))(
      `${stdout.trim()}/api/v1/config`,
      {
        headers: { 'x-functions-key': key, accept: 'application/yaml' },
      },
    );
  expect(await (await get(readFileSync(keyFile, 'utf8').trim())).text()).toContain('max: 7');
  expect((await get('another')).status).toBe(401);
});

/** The command's steps against a sandbox whose time moves only in `wait`. */
async function deploying() {
  const sandbox = await testSandbox({ config: PLAIN });
  await sandbox.advance('1m');
  await sandbox.advance('10s');
  const endpoints = scratchFile('sandbox.json', JSON.stringify(sandbox.ready));
  const azure = azureDeployments((await azureAccess({ cloud: 'public', endpoints })).context);
  async function run(options = {}, wait = (ms: number): Promise<unknown> => sandbox.advance(ms)) {
    const config = requireConfig(PLAIN, 'config');
    const plan = await planDeployment(
      { config, name: 'pk', options: { location: 'eastus', ...options } },
      azure,
    );
    const payload = {
      zip: ZIP,
      watchdogZip: ZIP,
      config: { text: PLAIN, query: { via: 'file' } },
      adminKey: await adminKeyFor(plan, azure),
    };
    const clock = sandbox.services.clock;
    return install(plan, payload, { azure, clock, wait: async (ms) => void (await wait(ms)), progress() {} });
  }
  /** Moves time on, and runs no timer. */
  const skip = async () => sandbox.services.clock.jumpTo(sandbox.world.now() + 4 * MINUTE);
  return { sandbox, run, skip };
}

describe('a deployment', () => {
  it('fails where HTTP works and the timers are dead, whatever ran before it', async () => {
    const { run, skip } = await deploying();
    await expect(run({}, skip)).rejects.toThrow(/was published.*No pass has run over main/);
  });

  it('fails where the watchdog does not run, and works once it does', async () => {
    const { sandbox, run, skip } = await deploying();
    await sandbox.control('PUT', '/watchdog', { running: false });
    await expect(run({}, () => skip().then(() => sandbox.advance(0)))).rejects.toThrow(
      /The watchdog has not run/,
    );
    await sandbox.control('PUT', '/watchdog', { running: true });
    expect(await run()).toMatchObject({ warnings: [] });
  });

  it('takes Service Bus and the watchdog from the running app, and gives them back', async () => {
    const { sandbox, run } = await deploying();
    const has = async () => [
      (await sandbox.api('GET', '/health/detail')).body.watchdog !== undefined,
      (await sandbox.api('GET', '/rejected')).status === 200,
    ];
    await run();
    expect((await run({ serviceBus: false, watchdog: false })).namespace).toBeUndefined();
    expect(await has()).toEqual([false, false]);
    await run({ serviceBus: true, watchdog: true });
    expect(await has()).toEqual([true, true]);
  });
});

describe('what counts as working', () => {
  const since = { app: 60 * MINUTE, watchdog: 59 * MINUTE };
  const at = (minutes: number) => isoTime(minutes * MINUTE);
  const good = { kind: 'account', name: 'a', at: at(61) };
  const broken = { kind: 'account', name: 'b', at: at(61), problem: 'No access.' };
  const heard = (minutes: number) => ({ ranAt: at(60), heartbeats: [{ account: 'a', at: at(minutes) }] });

  it.each([
    [[good], heard(58), undefined],
    [[good, broken], heard(58), undefined],
    [[{ ...good, kind: 'target' }], { ranAt: at(60), heartbeats: [] }, undefined],
    [[good], heard(50), 'No heartbeat has reached'],
    [[good], { ranAt: at(60), heartbeats: [] }, 'No heartbeat has reached'],
    [
      [good],
      { ranAt: null, heartbeats: [], problem: 'Denied.' },
      "cannot read the watchdog's storage: Denied.",
    ],
    [[broken], heard(58), 'account b failed: No access.'],
    [[good, { ...good, name: 'c', at: null }], heard(58), 'No pass has run over c'],
  ])('case %#', (passes, watchdog, missing) => {
    const found = whatIsMissing({ now: at(61), passes, watchdog }, since);
    expect(found).toEqual(missing && expect.stringContaining(missing));
  });
});
