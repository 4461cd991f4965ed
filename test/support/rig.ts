// The real app against the Batch model, the broker and blobs in memory, on a manual clock.
// A simulated hour takes a fraction of a second. The same app over the wire is in sandbox.ts.
import { stringify } from 'yaml';
import { createApp } from '../../src/app/app.js';
import type { App, Services } from '../../src/app/keeper/services.js';
import { entriesOf, isGlob } from '../../src/config/config.js';
import { ManualClock, PASS_INTERVAL } from '../../src/core/clock.js';
import { parseDuration } from '../../src/core/duration.js';
import { AzureError, type FailureKind } from '../../src/core/errors.js';
import type { JournalEntry } from '../../src/core/journal.js';
import type { DefinitionsPort } from '../../src/core/ports/definitions.js';
import { OFFLINE_PRICES } from '../../src/core/vm-sizes.js';
import { ConfigStore } from '../../src/engine/storage/config-store.js';
import {
  BatchModel,
  modelAccountsPort,
  modelBatchPort,
  type ModelOptions,
} from '../../src/model/batch/index.js';
import { NO_MARKS, withMarks } from '../../src/pools/ownership/marks.js';
import { CONFIG_READER, requireConfig } from '../../src/signals/config.js';
import type { ArmAccount } from '../../src/tools/sandbox/arm/index.js';
import { modelVaultsPort, VaultModel } from '../../src/tools/sandbox/key-vault/index.js';
import { Broker } from '../../src/tools/sandbox/service-bus/index.js';
import { WorkerLosses } from '../../src/tools/sandbox/world/worker-losses.js';
import { brokerBus, brokerQueues } from './broker-ports.js';
import { type Call, intercepted, type Interceptor } from './calls.js';
import { definitionsInMemory } from './definitions-port.js';
import { memoryBlobs } from './memory-blobs.js';

export const ADMIN_KEY = 'test-admin-key';
export const NAMESPACE = 'test.servicebus.windows.net';
export const accountId = (name = 'main') =>
  `/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test/providers/Microsoft.Batch/batchAccounts/${name}`;

/** Part of a pool's body. With it, a pool that has nodes is managed without being adopted. */
export const CREATED_BY_US = { metadata: withMarks([], { ...NO_MARKS, created: true }) };

const ms = (length: string | number) => (typeof length === 'number' ? length : parseDuration(length));

/** `version` and one account called `main` are filled in. */
export const configText = (config) =>
  typeof config === 'string'
    ? config
    : stringify({ version: 1, accounts: { main: { id: accountId() } }, ...config });

export interface RigOptions {
  model?: ModelOptions;
  /** More of Batch's pool body, by pool id. `null` leaves a pool of the config uncreated. */
  pools?: Record<string, object | null>;
  /** Services to add or replace, made anew for each instance. Wrap a port with `watch` to see its calls. */
  services?: (
    rig: Rig,
    watch: <Port extends object>(service: string, port: Port) => Port,
  ) => Partial<Services>;
}

export class Rig {
  readonly clock: ManualClock;
  readonly models = new Map<string, BatchModel>();
  readonly broker: Broker;
  readonly vault: VaultModel;
  readonly blobs: ReturnType<typeof memoryBlobs>;
  readonly definitions: DefinitionsPort;
  readonly workerLosses: WorkerLosses;
  readonly calls: Call[] = [];
  readonly journal: JournalEntry[] = [];
  readonly logs: string[] = [];
  app: App;
  /** Lets a timer invocation fail without failing the test. */
  tolerateFailures = false;
  private interceptors: Interceptor[] = [];
  private tasks = 0;
  private readonly armAccounts: ArmAccount[] = [];

  constructor(private readonly options: RigOptions = {}) {
    this.clock = new ManualClock(options.model?.start);
    this.broker = new Broker(this.clock);
    this.vault = new VaultModel(this.clock);
    this.blobs = memoryBlobs(this.clock);
    const configs = new ConfigStore(this.blobs.port, this.clock, CONFIG_READER);
    this.workerLosses = new WorkerLosses(this.broker, async () => (await configs.current())?.config);
    this.definitions = definitionsInMemory(this.armAccounts, this.clock);
    this.broker.ensureQueue('requests');
    this.broker.ensureQueue('rejected');
    this.app = this.newInstance();
  }

  /** The first account's. */
  get model(): BatchModel {
    return this.models.values().next().value;
  }

  /** Another instance of the app, which shares nothing but Azure with the others. `own` sees only its calls. */
  newInstance(overrides?: Partial<Services>, own?: Interceptor): App {
    return createApp(this.newServices(overrides, own));
  }

  newServices(overrides: Partial<Services> = {}, own: Interceptor = (_, proceed) => proceed()): Services {
    const watch = (service, port) =>
      intercepted(
        service,
        port,
        () => this.clock.now(),
        (call, proceed) => own(call, () => this.through(call, proceed)),
      );
    const log = (line: string) => void this.logs.push(line);
    return {
      clock: this.clock,
      log: { info: log, warn: log, error: log },
      blobs: watch('blobs', this.blobs.port),
      accounts: watch(
        'arm',
        modelAccountsPort((id) => this.models.get(id.split('/').at(-1))),
      ),
      batchAt: (url) =>
        watch('batch', modelBatchPort(this.models.get(new URL(url).hostname.split('.')[0]), this.clock)),
      prices: watch('prices', { listVmPrices: async () => OFFLINE_PRICES }),
      queues: watch('queues', brokerQueues(this.broker)),
      definitions: watch('definitions', this.definitions),
      vaults: watch('vaults', modelVaultsPort(this.vault)),
      bus: {
        port: watch('bus', brokerBus(this.broker)),
        requestQueue: 'requests',
        rejectedQueue: 'rejected',
      },
      adminKey: ADMIN_KEY,
      onJournal: (entry) => this.journal.push(entry),
      ...this.options.services?.(this, watch),
      ...overrides,
    };
  }

  restart() {
    this.app = this.newInstance();
  }

  /** Creates what the config names and is not there yet, then stores it. */
  async configure(config) {
    const text = configText(config);
    for (const account of requireConfig(text, 'config').accounts.values()) {
      const name = account.id.split('/').at(-1);
      if (!this.models.has(name)) {
        this.models.set(name, new BatchModel({ ...this.options.model, start: this.clock.now() }));
        this.workerLosses.watch(account.id, this.models.get(name));
      }
      const model = this.models.get(name);
      this.armAccounts.push({ id: account.id, model, batchUrl: `https://${name}.eastus.batch.invalid` });
      for (const { id, scale } of entriesOf(account)) {
        const exists = model.listPools().some((pool) => pool.id === id);
        if (!isGlob(id) && !exists && this.options.pools?.[id] !== null)
          this.addPool(id, this.options.pools?.[id], model);
        for (const { address } of scale.queues.values()) {
          if (address.kind === 'subscription')
            this.broker.ensureSubscription(address.topic, address.subscription);
          else this.broker.ensureQueue(address.queue);
        }
      }
    }
    const { status, body } = await this.api('PUT', '/config', text);
    if (status >= 300) throw new Error(`The config was refused: ${JSON.stringify(body)}`);
  }

  addPool(id: string, body = {}, model = this.model) {
    const imageReference = { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' };
    const virtualMachineConfiguration = { imageReference, nodeAgentSKUId: 'batch.node.ubuntu 24.04' };
    model.addPool({ id, vmSize: 'standard_d2s_v3', virtualMachineConfiguration, ...body });
  }

  /** Adds tasks straight to Batch, to the job `<pool>-job` unless another is named. */
  submit(
    pool: string,
    count: number,
    length: string,
    { job = `${pool}-job`, model = this.model, ...task } = {},
  ) {
    if (!model.listJobs().some(({ id }) => id === job)) model.addJob({ id: job, poolInfo: { poolId: pool } });
    for (let added = 0; added < count; added++) {
      model.addTask(job, { id: `t${this.tasks++}`, commandLine: `sleep ${ms(length) / 1000}`, ...task });
    }
  }

  /** Moves time without running the app. */
  advance(length: string | number) {
    this.clock.advance(ms(length));
    for (const model of this.models.values()) model.advanceTo(this.clock.now());
  }

  /** Ten seconds pass, then the timer fires and waiting messages are delivered. */
  async tick() {
    this.advance(PASS_INTERVAL);
    await this.app.tick().catch((error) => {
      if (!this.tolerateFailures) throw error;
    });
    await this.deliver();
  }

  async run(length: string | number, afterEachTick?: () => unknown) {
    for (let left = ms(length); left > 0; left -= PASS_INTERVAL) {
      await this.tick();
      await afterEachTick?.();
    }
  }

  async runUntil(done: () => unknown, limit = '2h') {
    for (let left = ms(limit); !(await done()); left -= PASS_INTERVAL) {
      if (left <= 0)
        throw new Error(
          `Not done after ${limit}. Last entries:\n${this.journal
            .slice(-8)
            .map((entry) => JSON.stringify(entry))
            .join('\n')}`,
        );
      await this.tick();
    }
  }

  /** Puts messages on the request queue and delivers them. */
  async send(...messages) {
    const raw = (message) => typeof message === 'string' || message instanceof Uint8Array;
    this.broker.send(
      'requests',
      messages.map((message) => ({ body: raw(message) ? message : JSON.stringify(message) })),
    );
    await this.deliver();
  }

  /** As the Functions host does: 16 at a time, and a throw abandons. */
  async deliver(app = this.app) {
    for (let locked; (locked = this.broker.receive('requests', 16)).length > 0;) {
      await Promise.all(
        locked.map((message) =>
          app.receive(message).then(
            () => this.broker.complete('requests', message.lockToken),
            () => this.broker.abandon('requests', message.lockToken),
          ),
        ),
      );
    }
  }

  async api(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const text = typeof body === 'string';
    const response = await this.app.fetch(
      new Request(`http://localhost/api/v1${path}`, {
        method,
        headers: {
          'x-functions-key': ADMIN_KEY,
          ...(body !== undefined && { 'content-type': text ? 'application/yaml' : 'application/json' }),
          ...headers,
        },
        body: text || body === undefined ? body : JSON.stringify(body),
      }),
    );
    const json = /json/.test(response.headers.get('content-type') ?? '');
    return {
      status: response.status,
      headers: response.headers,
      body: json ? await response.json() : await response.text(),
    };
  }

  /** The pool as the API shows it. */
  async status(pool: string) {
    return (await this.api('GET', '/pools')).body.pools.find(({ id }) => id === pool);
  }

  async conditions(pool: string): Promise<string[]> {
    return (await this.status(pool)).conditions.map(({ code }) => code);
  }

  /** Batch's own target, dedicated and Spot together. */
  target(pool: string, model = this.model) {
    const { dedicated, spot } = model.getPool(pool).target;
    return dedicated + spot;
  }

  callsTo(service: string, method?: string) {
    return this.calls.filter(
      (call) => call.service === service && (method === undefined || call.method === method),
    );
  }

  /** Gives the function that takes the interceptor away again. */
  intercept(interceptor: Interceptor) {
    this.interceptors = [...this.interceptors, interceptor];
    return () => void (this.interceptors = this.interceptors.filter((other) => other !== interceptor));
  }

  /** Makes the calls that match fail, until the function that it gives is called. */
  fail(matches: (call: Call) => boolean, kind: FailureKind = 'unavailable', details = {}) {
    return this.intercept(async (call, proceed) => {
      if (matches(call)) throw new AzureError(kind, `injected ${kind} fault`, details);
      return proceed();
    });
  }

  private through(call: Call, proceed: () => Promise<unknown>) {
    this.calls.push(call);
    return this.interceptors.reduce((inner, interceptor) => () => interceptor(call, inner), proceed)();
  }
}

export async function rigWith(config, options: RigOptions = {}) {
  const rig = new Rig(options);
  await rig.configure(config);
  return rig;
}
