import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readOptions } from '../../../src/tools/deploy/options.js';
import { appSettingsOf } from '../../../src/tools/sandbox/arm/deployments/index.js';
import { HOME, OTHER, resource, watchdogOf } from '../../infra/support.js';
import { scratchFolder } from '../../support/cli.js';
import { account, configText, startAzure, steps } from './support.js';

const render = { pools: { render: { scale: { max: 5 } } } };
const HERE = ['--location', 'westeurope'];

describe('the command', () => {
  it('deploys, publishes, stores the config and prints the URL, and never the key', async () => {
    const azure = await startAzure();
    const keyFile = join(scratchFolder(), 'key');
    const { code, stdout, stderr } = await azure.deploy(render, ...HERE, '--yes', '--save-key', keyFile);
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining(`Azure Batch Data Contributor on ${account.id}`),
    ]);
    expect(stdout).toMatch(/^https:\/\/func-poolkeeper-\w{8}\.azurewebsites\.net\n$/);
    expect(await azure.storedConfig()).toBe(configText(render));
    expect(readFileSync(keyFile, 'utf8')).toBe(`${azure.adminKey()}\n`);
    if (process.platform !== 'win32') expect(statSync(keyFile).mode & 0o777).toBe(0o600);
    expect(stdout + stderr).not.toContain(azure.adminKey());
  });

  it('shows what it would create, and writes nothing without a terminal or --yes', async () => {
    const azure = await startAzure();
    const { code, stderr } = await azure.deploy(render, ...HERE);
    expect(code).toBe(1);
    expect(stderr).toMatch(/This will create, in resource group rg-poolkeeper[^]*Add --yes to go ahead/);
    const dry = await azure.deploy(render, ...HERE, '--dry-run', '--json');
    expect(JSON.parse(dry.stdout)).toMatchObject({ ok: true, parameters: { observeOnly: false } });
    expect(azure.gate.writes.app.arm).toBe(0);
  });
});

describe('a second deployment', () => {
  it('keeps the key and the options that it does not mention, until it is told to rotate', async () => {
    const azure = await steps();
    await azure.run(render, { location: 'westeurope', resourceGroupName: 'ops', privateNetworking: true });
    const [key, count] = [azure.adminKey(), azure.estate.all().length];
    const larger = { pools: { render: { scale: { max: 9 } } } };
    await azure.run(larger, {});
    expect([azure.adminKey(), azure.estate.all().length]).toEqual([key, count]);
    expect(azure.estate.all('Microsoft.Storage/storageAccounts')[0].properties.publicNetworkAccess).toBe(
      'Disabled',
    );
    expect(await azure.storedConfig()).toBe(configText(larger));
    await azure.run(larger, {}, { rotate: true });
    expect(azure.adminKey()).toMatch(/^[\w-]{43}$/);
    expect(azure.adminKey()).not.toBe(key);
  });

  it('stops, and makes no new key, where the old one cannot be read', async () => {
    const azure = await steps();
    await azure.run(render);
    const key = azure.adminKey();
    azure.gate.revoke({ action: 'Microsoft.Web/sites/config/list/action' });
    await expect(azure.run(render)).rejects.toThrow(/Could not read the Function App's settings/);
    expect(azure.adminKey()).toBe(key);
  });
});

describe('roles', () => {
  const bus = resource('Microsoft.ServiceBus/namespaces', 'work');
  const store = resource('Microsoft.Storage/storageAccounts', 'spool');
  const queues = {
    byHost: { namespace: 'work.servicebus.windows.net', queue: 'frames' },
    byId: { namespace: bus.id, topic: 'shots', subscription: 'render' },
    stored: { storageAccount: 'spool.queue.core.windows.net', queue: 'tiles' },
  };

  it('go on each watched queue itself, which is found by its host in another subscription', async () => {
    const azure = await steps([bus, store]);
    await azure.run({ pools: { render: { scale: { max: 5, queues } } } });
    expect(azure.roles().sort()).toEqual([
      'Azure Batch Data Contributor: farm',
      'Azure Service Bus Data Owner: frames',
      'Reader: render',
      'Storage Queue Data Reader: tiles',
      `poolkeeper VM Size Reader: ${HOME}`,
    ]);
  });

  it("reach the identity, subnet and image that a pool's definition uses", async () => {
    const identity = resource('Microsoft.ManagedIdentity/userAssignedIdentities', 'nodes');
    const network = resource('Microsoft.Network/virtualNetworks', 'net');
    const gallery = resource('Microsoft.Compute/galleries', 'images');
    const imageReference = { id: `${gallery.id}/images/renderer` };
    const definition = {
      vmSize: 'standard_d2s_v3',
      identity: { type: 'UserAssigned', userAssignedIdentities: { [identity.id]: {} } },
      networkConfiguration: { subnetId: `${network.id}/subnets/batch` },
      deploymentConfiguration: {
        virtualMachineConfiguration: { imageReference, nodeAgentSkuId: 'batch.node.ubuntu 24.04' },
      },
    };
    const azure = await steps([identity, network, gallery]);
    await azure.run({ pools: { render: { scale: { max: 5 }, definition } } });
    expect(azure.roles()).toEqual(
      expect.arrayContaining([
        'Managed Identity Operator: nodes',
        'poolkeeper Network Joiner: batch',
        'Reader: renderer',
      ]),
    );
  });

  it('only read where every pool is observed, with a warning about the queue that needs more', async () => {
    const azure = await steps([bus, store]);
    const config = { pools: { render: { mode: 'observe', scale: { max: 5, queues } } } };
    expect((await azure.plan(config)).warnings).toContainEqual(
      expect.stringContaining(`namespace to ${bus.id}.`),
    );
    await azure.run(config);
    expect(azure.roles().filter((role) => !role.includes('Reader:'))).toEqual([]);
  });
});

describe('the watchdog', () => {
  const sitesOf = ({ estate }) =>
    estate.all('Microsoft.Web/sites').map(({ tags }) => tags['azd-service-name']);

  it('is published from the zip that comes with the command, whichever zip --package names', async () => {
    const azure = await startAzure();
    const { stdout, stderr } = await azure.deploy(render, ...HERE, '--yes', '--json');
    expect(stderr).toContain(
      `The watchdog gets these roles:\n  - Azure Batch Data Contributor on ${account.id}\n`,
    );
    expect(JSON.parse(stdout).watchdogSiteId).toBe(watchdogOf(azure.estate).site.id);
    expect([azure.site.published, azure.watchdog.published]).toEqual([true, true]);
    expect(String(Buffer.from(azure.watchdog.files['package.json']))).toContain('"poolkeeper-watchdog"');
    expect(Object.keys(azure.site.files)).toEqual(['host.json', 'package.json']);
  });

  it('is left out by --no-watchdog, until --watchdog asks for it', async () => {
    const azure = await startAzure();
    const { stderr } = await azure.deploy(render, ...HERE, '--yes', '--no-watchdog');
    expect(stderr).toContain('Warning: With no watchdog');
    expect([sitesOf(azure), azure.watchdog.uploads]).toEqual([['app'], 0]);
    const planned = async (...flags: string[]) =>
      JSON.parse((await azure.deploy(render, '--dry-run', '--json', ...flags)).stdout).parameters.watchdog;
    expect([await planned(), await planned('--watchdog')]).toEqual([false, true]);
  });

  it('is deleted before the app stops its heartbeats, when it is turned off', async () => {
    const azure = await steps();
    await azure.run(render);
    const allow = azure.gate.revoke({ action: 'Microsoft.Web/sites/delete' });
    const heartbeats = () =>
      appSettingsOf(azure.estate.all('Microsoft.Web/sites')[0]).POOLKEEPER_WATCHDOG_STORAGE_URL;
    await expect(azure.run(render, { watchdog: false })).rejects.toThrow(/Could not delete .*-watchdog/);
    expect(heartbeats()).toBeDefined();
    allow();
    await azure.run(render, { watchdog: false });
    expect([sitesOf(azure), heartbeats()]).toEqual([['app'], undefined]);
    await azure.run(render, { watchdog: true });
    expect(sitesOf(azure)).toEqual(['app', 'watchdog']);
  });

  it('is in place though the app cannot be published, and a rerun finishes the rest', async () => {
    const azure = await steps();
    azure.watchdog.failingUploads = Infinity;
    await expect(azure.run(render)).rejects.toThrow(/The watchdog was not published/);
    [azure.watchdog.failingUploads, azure.site.failingUploads] = [0, Infinity];
    await expect(azure.run(render)).rejects.toThrow(/The app was not published/);
    expect(azure.watchdog.published).toBe(true);
    azure.site.failingUploads = 0;
    await azure.run(render);
    expect(await azure.storedConfig()).toBe(configText(render));
  });

  it("may write where pools are enforced, read where they are observed, and read the webhook's secret alone", async () => {
    const [lab, vault] = [resource(account.type, 'lab', HOME), resource('Microsoft.KeyVault/vaults', 'keys')];
    const secret = (name: string) => ({ keyVault: `https://keys.vault.azure.net/secrets/${name}` });
    const startTask = {
      commandLine: 'true',
      environmentSettings: [{ name: 'KEY', value: secret('licence') }],
    };
    const queues = { q: { storageAccount: 'spool.queue.core.windows.net', queue: 'tiles' } };
    const azure = await steps([lab, vault, resource('Microsoft.Storage/storageAccounts', 'spool')]);
    await azure.run({
      accounts: { main: { id: account.id }, lab: { id: lab.id } },
      notify: { webhook: secret('hook') },
      pools: {
        render: { account: 'main', accept: ['submit'], scale: { max: 5, queues }, startTask },
        trial: { account: 'lab', mode: 'observe', scale: { max: 5 } },
      },
    });
    expect(azure.roles(watchdogOf(azure.estate).principalId).sort()).toEqual([
      'Azure Batch Account Reader: lab',
      'Azure Batch Data Contributor: farm',
      'Key Vault Secrets User: hook',
    ]);
  });
});

describe('Service Bus', () => {
  const without = { location: 'westeurope', serviceBus: false };

  it('stays as the last deployment had it, and is named for as long as it is billed for nothing', async () => {
    const azure = await steps();
    await azure.run(render);
    const billed = async (options: object) =>
      (await azure.plan(render, options)).warnings.filter((warning) => warning.includes('is billed'));
    expect([(await azure.plan(render, {})).parameters.serviceBus, await billed({})]).toEqual([true, []]);
    const [{ id }] = azure.estate.all('Microsoft.ServiceBus/namespaces');
    expect(await billed({ privateNetworking: true })).toEqual([expect.stringContaining(id)]);
    await azure.run(render, without);
    expect(await billed({})).toEqual([expect.stringContaining(id)]);
    azure.estate.remove(id);
    expect([(await azure.plan(render, {})).parameters.serviceBus, await billed({})]).toEqual([false, []]);
  });

  it('cannot be left out where messages are expected', async () => {
    const azure = await steps();
    const submitterIds = ['33333333-3333-4333-8333-333333333333'];
    const cases: [object, object, string][] = [
      [render, { submitterIds }, '--submitter'],
      [{ ...render, messages: { replyQueues: ['answers'] } }, {}, 'messages.replyQueues'],
      [{ pools: { render: { accept: ['submit'], scale: { max: 5 } } } }, {}, 'pools.render.accept'],
    ];
    for (const [config, options, place] of cases)
      await expect(azure.plan(config, { ...without, ...options })).rejects.toThrow(
        `${place} needs Service Bus`,
      );
  });

  it('is a flag, as the version of Node is', async () => {
    const azure = await startAzure();
    const flags = ['--no-service-bus', '--node-version', '22', '--dry-run', '--json'];
    expect(JSON.parse((await azure.deploy(render, ...HERE, ...flags)).stdout)).toMatchObject({
      parameters: { serviceBus: false, nodeVersion: '22' },
      warnings: expect.arrayContaining([expect.stringContaining('run on Node 22')]),
    });
  });
});

it('only publishes, with --publish-only, to what has been deployed', async () => {
  const azure = await steps();
  const publish = (config: object) => azure.deploy(config, '--name', 'pk', '--publish-only', '--yes');
  expect((await publish(render)).stderr).toContain('needs a finished deployment of pk');
  await azure.run(render);
  azure.gate.revoke({ action: 'Microsoft.Resources/deployments/write' });
  const larger = { pools: { render: { scale: { max: 9 } } } };
  expect(await publish(larger)).toMatchObject({ code: 0 });
  expect([azure.site.uploads, azure.watchdog.uploads, await azure.storedConfig()]).toEqual([
    2,
    2,
    configText(larger),
  ]);
});

it('creates an account that has a definition and does not exist, with its pool, once', async () => {
  const azure = await steps();
  const id = account.id.replace(/farm$/, 'fresh');
  const config = { ...render, accounts: { main: { id, definition: { tags: { team: 'risk' } } } } };
  await azure.run(config);
  expect(azure.estate.require(id).tags).toEqual({ team: 'risk' });
  expect(azure.estate.find(`${id}/pools/render`)).toBeDefined();
  expect((await azure.plan(config)).parameters.newBatchAccounts).toEqual([]);
});

describe('trouble', () => {
  it('is ridden out while Azure throttles and the new role does not work yet', async () => {
    const azure = await steps();
    azure.site.failingUploads = 2;
    let waits = 0;
    const wait = () => azure.gate.setFaults(++waits < 4 ? [{ service: 'arm', share: 1, status: 429 }] : []);
    await azure.run(render, undefined, { wait });
    expect(azure.site).toMatchObject({ uploads: 3, published: true });
  });

  it('is not made of a partial success in publishing', async () => {
    const azure = await steps();
    azure.site.success = 6;
    await azure.run(render);
    expect(azure.site.uploads).toBe(1);
  });

  it.each([0, 1])('is not made of a publication that Azure forgets after %i reports', async (reports) => {
    const azure = await steps();
    azure.site.reports = reports;
    await azure.run(render);
    expect([azure.site.uploads, await azure.storedConfig()]).toEqual([1, configText(render)]);
  });

  it('is reported with its cause where publishing never works', async () => {
    const azure = await steps();
    azure.site.failingUploads = Infinity;
    await expect(azure.run(render)).rejects.toThrow(/not published within 15 minutes.*InaccessibleStorage/);
  });

  it("is reported with the failed deployment's innermost cause, and nothing is published", async () => {
    const azure = await steps();
    const namespace = resource('Microsoft.ServiceBus/namespaces', 'gone', HOME).id;
    const config = { pools: { render: { scale: { max: 5, queues: { q: { namespace, queue: 'q' } } } } } };
    await expect(azure.run(config)).rejects.toThrow(/deployment failed.*\nResourceNotFound: .*gone/);
    expect(azure.site.uploads).toBe(0);
  });

  it('is found before anything is written, where the plan cannot work', async () => {
    const azure = await steps([resource('Microsoft.Batch/batchAccounts', 'far')]);
    const queues = { q: { namespace: 'nowhere.servicebus.windows.net', queue: 'q' } };
    const two = { a: { id: account.id }, b: { id: account.id.replace(HOME, OTHER).replace(/m$/, '') } };
    const cases: [object, object | undefined, RegExp][] = [
      [render, {}, /Name a region with --location/],
      [render, { location: 'westeurope', resourceGroupName: 'theirs' }, /theirs is in northeurope/],
      [render, { location: 'westeurope', privateApi: true }, /needs privateNetworking/],
      [{ accounts: two }, undefined, /--subscription/],
      [{ accounts: { main: { id: `${account.id}x` } } }, undefined, /Account main .* does not exist/],
      [{ pools: { render: { scale: { max: 1, queues } } } }, undefined, /nowhere.* in no subscription/],
    ];
    for (const [config, options, message] of cases)
      await expect(azure.plan(config, options)).rejects.toThrow(message);
    expect(azure.gate.writes.app.arm).toBe(0);
  });
});

it.each([
  ['[]', /is not a parameter file/],
  ['{"parameters":{"privateApy":{"value":true}}}', /Did you mean privateApi\?/],
  ['{"parameters":{"adminKey":{"value":"x"}}}', /works out adminKey itself/],
  ['{"parameters":{"alertEmails":{"value":["ops"]}}}', /alertEmails.0: must be an email address/],
])('refuses the parameter file %s', (text, message) => {
  expect(() => readOptions(text, 'p.json')).toThrow(message);
});
