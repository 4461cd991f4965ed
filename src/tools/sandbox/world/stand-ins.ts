// Starts every stand-in for Azure, and fills each with what the config names.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { Agent } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SettingName } from '../../../app/settings.js';
import { CLOUDS } from '../../../azure/cloud.js';
import { PRICES_ORIGIN } from '../../../azure/prices.js';
import { type AccountConfig, type Config, entriesOf, type PoolConfig } from '../../../config/config.js';
import type { Clock } from '../../../core/clock.js';
import type { VaultObject } from '../../../core/ports/vaults.js';
import { BatchModel, type ModelOptions } from '../../../model/batch/index.js';
import { DEFAULT_LIMITS } from '../../../model/batch/options.js';
import { referencesIn } from '../../../pools/rollout/secrets.js';
import { serviceBus as serviceBusSource } from '../../../signals/service-bus.js';
import { isFrom } from '../../../signals/source.js';
import { loopbackAgent } from '../../terminal/loopback-agent.js';
import { armStandIn } from '../arm/index.js';
import { permissionsProvider } from '../arm/permissions.js';
import { createSamplePool, SAMPLE_SECRET } from '../arm/sample-pools.js';
import { vaultsProvider } from '../arm/vaults.js';
import { batchStandIn } from '../batch/index.js';
import { keyVaultStandIn, VaultModel } from '../key-vault/index.js';
import { Closers } from '../kit/closers.js';
import { SANDBOX_ACCOUNT_ID } from '../kit/config-source.js';
import { SandboxGate } from '../kit/gate.js';
import { serve } from '../kit/serve.js';
import { createTls, type Tls } from '../kit/tls.js';
import { pricesStandIn } from '../prices/index.js';
import { Broker, serviceBusProvider, startServiceBus } from '../service-bus/index.js';
import { endpointOf, SignalBoard, signalsIn, urlOf } from '../signals/board.js';
import { monitorProvider } from '../signals/monitor.js';
import { signalServers } from '../signals/servers.js';
import type { Estate } from '../targets/estate.js';
import { targetsProvider } from '../targets/provider.js';
import { sampleEstate } from '../targets/samples.js';
import { type Azurite, startAzurite } from './azurite.js';
import { packageStorage } from './package-storage.js';
import { createStorageQueues } from './storage-queues.js';
import { type SandboxAccount, World } from './world.js';

const REQUEST_QUEUE = 'requests';
const REJECTED_QUEUE = 'rejected';

/** Slow to start, so several sandboxes may share them. Each has a container of its own. */
export interface Shared {
  tls: Tls;
  azurite: Azurite;
}

export interface StandInOptions {
  config: Config;
  clock: Clock;
  /** Creates accounts and queues only. */
  empty?: boolean;
  /** For every account's model. */
  model?: Omit<ModelOptions, 'start'>;
  shared?: Shared;
}

/** Where anyone's client finds the stand-ins. */
export interface Endpoints {
  accountId: string;
  batchUrl: string;
  armUrl: string;
  keyVaultUrl: string;
  caFile: string;
  tokens: {
    batch: string;
    arm: string;
    keyVault: string;
    serviceBus: string;
    storage: string;
    prometheus: string;
  };
  /** From the hosts that a config may name to their stand-ins. */
  routes: Record<string, string>;
  serviceBus: { connectionString: string; requestQueue: string; rejectedQueue: string };
  /** Where the app's heartbeats go. */
  watchdog: { storageUrl: string; container: string };
}

/** Azure, as far as poolkeeper uses it, on loopback. */
export interface StandIns {
  world: World;
  /** The config's first. */
  account: SandboxAccount;
  gate: SandboxGate;
  broker: Broker;
  vault: VaultModel;
  /** Service Fabric, Discovery and NetworkCloud. */
  estate: Estate;
  signals: SignalBoard;
  /** Reaches the stand-ins and nothing else. */
  agent: Agent;
  endpoints: Endpoints;
  /** Leads an installation here, given `gate.credential()` and trust in `caFile`. */
  appSettings: Partial<Record<SettingName, string>>;
  close(): Promise<void>;
}

export async function startShared(): Promise<Shared & { close(): Promise<void> }> {
  const tls = await createTls();
  const azurite = await startAzurite({ tls });
  return { tls, azurite, close: () => azurite.close() };
}

function modelOf(account: AccountConfig, { clock, empty, model: options }: StandInOptions): BatchModel {
  const entries = empty ? [] : entriesOf(account);
  const quota = {
    pools: Math.max(DEFAULT_LIMITS.pools, 2 * entries.length),
    jobs: Math.max(DEFAULT_LIMITS.jobs, 2 * entries.length),
    hidden: account.definition?.poolAllocationMode === 'UserSubscription',
    ...options?.quota,
  };
  const model = new BatchModel({ ...options, quota, start: clock.now() });
  for (const entry of entries) createSamplePool(model, account, entry);
  return model;
}

function poolsOf(config: Config): PoolConfig[] {
  return [...config.accounts.values()].flatMap(entriesOf);
}

function vaultOf({ config, clock, empty }: StandInOptions): VaultModel {
  const vault = new VaultModel(clock);
  if (empty) return vault;
  const pools = poolsOf(config);
  const ofPools = pools.map((pool) => [pool.definition, pool.startTask]);
  const ofTargets = config.targets.map((target) => [target.vmExtensions, target.otherExtensions]);
  const endpoints = signalsIn(config).flatMap((signal) => endpointOf(signal) ?? []);
  const nameOf = (url: string): string => new URL(url).pathname.split('/')[2] ?? '';
  const secrets = new Map(
    referencesIn([ofPools, ofTargets, endpoints]).map((url) => [nameOf(url), SAMPLE_SECRET]),
  );
  for (const endpoint of endpoints)
    for (const url of referencesIn(endpoint.url)) secrets.set(nameOf(url), urlOf(endpoint).href);
  for (const [name, value] of secrets) vault.setSecret(name, { value });
  for (const { name } of [...pools, ...config.targets].flatMap(
    (owner): readonly VaultObject[] => owner.certificates ?? [],
  )) {
    if (vault.versions('Secret', name).length === 0) vault.addCertificate(name);
  }
  return vault;
}

function brokerOf({ config, clock }: StandInOptions): Broker {
  const broker = new Broker(clock);
  broker.ensureQueue(REQUEST_QUEUE);
  for (const queue of config.messages.replyQueues) broker.ensureQueue(queue);
  // Replaying some rejected messages counts as a delivery of the others.
  broker.ensureQueue(REJECTED_QUEUE, { maxDeliveryCount: 2000 });
  for (const { scale } of [...poolsOf(config), ...config.targets]) {
    for (const { address } of scale?.queues.values() ?? []) {
      if (!isFrom(serviceBusSource, address)) continue;
      if (address.kind === 'queue') broker.ensureQueue(address.queue);
      if (address.kind === 'subscription') broker.ensureSubscription(address.topic, address.subscription);
    }
  }
  return broker;
}

/** Plays Event Grid. The deployment subscribes to certificates' events only. */
function routeVaultEvents(vault: VaultModel, broker: Broker): void {
  vault.onEvent('https://sandbox.vault.azure.net', (event) => {
    if (event.data.ObjectType === 'Certificate')
      broker.send(REQUEST_QUEUE, [{ body: JSON.stringify(event) }]);
  });
}

/** A config without accounts still gets one, so that there is a Batch to talk to. */
function accountsOf({ accounts, currency }: Config): [AccountConfig, ...AccountConfig[]] {
  const [first = { name: 'main', currency, id: SANDBOX_ACCOUNT_ID, pools: new Map(), globs: [] }, ...others] =
    accounts.values();
  return [first, ...others];
}

async function writeAuthority(tls: Tls, closers: Closers): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'poolkeeper-sandbox-'));
  closers.add(() => rm(folder, { recursive: true, force: true }));
  const file = join(folder, 'ca.pem');
  await writeFile(file, tls.ca);
  return file;
}

function routesTo(urls: {
  serviceBus: string;
  keyVault: string;
  storageQueue: string;
  signals: string;
}): Endpoints['routes'] {
  const routes = Object.values(CLOUDS).flatMap((cloud) => [
    [`https://*.${cloud.serviceBusSuffix}`, urls.serviceBus],
    [`https://*.${cloud.keyVaultSuffix}`, urls.keyVault],
    [`https://*.queue.${cloud.storageSuffix}`, urls.storageQueue],
  ]);
  return { ...(Object.fromEntries(routes) as Endpoints['routes']), 'signal://*': urls.signals };
}

async function start(options: StandInOptions, closers: Closers): Promise<StandIns> {
  const world = new World(options.clock);
  const gate = new SandboxGate();
  const broker = brokerOf(options);
  const vault = vaultOf(options);
  const estate = sampleEstate(options.empty ? [] : options.config.targets, vault, world);
  const signals = new SignalBoard(async () => options.config);
  routeVaultEvents(vault, broker);
  const { tls, azurite } = options.shared ?? (await closers.keep(startShared()));
  const container = `poolkeeper-${randomBytes(6).toString('hex')}`;
  const agent = loopbackAgent(tls.ca);
  closers.add(() => agent.destroy());
  await createStorageQueues(poolsOf(options.config), azurite, agent);
  const serveSecurely = async (app: Parameters<typeof serve>[0]): Promise<string> =>
    (await closers.keep(serve(app, { tls }))).url;

  async function addAccount(config: AccountConfig): Promise<SandboxAccount> {
    const { name, id, definition } = config;
    const model = modelOf(config, options);
    const batchUrl = await serveSecurely(batchStandIn({ model, clock: world, gate, accountId: id }));
    const account = { name, id, model, batchUrl, location: definition?.location };
    world.accounts.push(account);
    return account;
  }

  const [first, ...others] = accountsOf(options.config);
  const account = await addAccount(first);
  for (const other of others) await addAccount(other);
  const armUrl = await serveSecurely(
    armStandIn({
      accounts: world.accounts,
      clock: world,
      gate,
      providers: [
        permissionsProvider(gate),
        vaultsProvider(options.config, referencesIn(signalsIn(options.config))),
        serviceBusProvider(broker),
        targetsProvider(estate),
        monitorProvider(signals, world),
      ],
      packageStorage: packageStorage(azurite, `${container}-packages`, agent),
    }),
  );
  const keyVaultUrl = await serveSecurely(keyVaultStandIn({ model: vault, gate }));
  const signalsUrl = await serveSecurely(signalServers(signals, gate, world));
  const bus = await closers.keep(startServiceBus({ broker, gate, tls }));
  closers.add(() => gate.close());

  const { batch, arm, keyVault, serviceBus, storageQueue: storage, prometheus } = gate.tokens.user;
  const routes = routesTo({
    serviceBus: bus.url,
    keyVault: keyVaultUrl,
    storageQueue: azurite.queueUrl,
    signals: signalsUrl,
  });
  routes[PRICES_ORIGIN] = await serveSecurely(
    pricesStandIn(async () => (await gate.admitToPrices())?.status),
  );
  const watchdog = { storageUrl: azurite.blobUrl, container: `${container}-watchdog` };
  return {
    world,
    account,
    gate,
    broker,
    vault,
    estate,
    signals,
    agent,
    endpoints: {
      accountId: account.id,
      batchUrl: account.batchUrl,
      armUrl,
      keyVaultUrl,
      caFile: await writeAuthority(tls, closers),
      tokens: { batch, arm, keyVault, serviceBus, storage, prometheus },
      routes,
      serviceBus: {
        connectionString: bus.connectionString('user', serviceBus),
        requestQueue: REQUEST_QUEUE,
        rejectedQueue: REJECTED_QUEUE,
      },
      watchdog,
    },
    appSettings: {
      POOLKEEPER_STORAGE_URL: azurite.blobUrl,
      POOLKEEPER_CONTAINER: container,
      POOLKEEPER_WATCHDOG_STORAGE_URL: watchdog.storageUrl,
      POOLKEEPER_WATCHDOG_CONTAINER: watchdog.container,
      POOLKEEPER_SERVICE_BUS: bus.connectionString('app', gate.tokens.app.serviceBus),
      POOLKEEPER_REQUEST_QUEUE: REQUEST_QUEUE,
      POOLKEEPER_REJECTED_QUEUE: REJECTED_QUEUE,
      POOLKEEPER_ARM_URL: armUrl,
      POOLKEEPER_ROUTES: JSON.stringify(routes),
    },
    close: () => closers.close(),
  };
}

/** Starts the stand-ins, holding what the config names. */
export function startStandIns(options: StandInOptions): Promise<StandIns> {
  const closers = new Closers();
  return closers.guard(() => start(options, closers));
}
