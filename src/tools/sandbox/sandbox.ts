// Puts the sandbox together: the stand-ins, the app and its watchdog in local hosts, the control API and the clock.
import { randomBytes } from 'node:crypto';
import { CONFIG_READER } from '../../signals/config.js';
import { registerFunctions } from '../../../functions/register.js';
import { registerWatchdog } from '../../../functions/watchdog/register.js';
import { createApp } from '../../app/app.js';
import { azureServices } from '../../app/azure-services.js';
import { DASHBOARD_PATH } from '../../app/dashboard/serve.js';
import { problem } from '../../app/http/routing/problem.js';
import type { Services } from '../../app/keeper/services.js';
import { readSettings } from '../../app/settings.js';
import { systemClock } from '../../core/clock.js';
import { InputError } from '../../core/errors.js';
import type { JournalEntry } from '../../core/journal.js';
import { type Log, silentLog } from '../../core/log.js';
import { ConfigStore } from '../../engine/storage/config-store.js';
import { sizeThatFits } from '../../model/replay/node-size.js';
import type { Summary } from '../../model/replay/summary.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import { DEFAULT_MAX_NODES, DEFAULT_WORLD } from '../../model/replay/world.js';
import { Watchdog } from '../../pools/watchdog/watchdog.js';
import type { MessageSource } from '../host/deliveries.js';
import { LocalHost } from '../host/host.js';
import { DEFAULT_MACHINE, samplePoolId } from './arm/sample-pools.js';
import { controlApp } from './control.js';
import { DEMO_POOLS, DEMO_TARGETS, demoEditor, playDemo } from './demo/index.js';
import { Closers } from './kit/closers.js';
import { type ConfigSource, configWith, readSandboxConfig, type SandboxConfig } from './kit/config-source.js';
import { type AppName, Hosts } from './kit/hosts.js';
import { serve, type ServeOptions } from './kit/serve.js';
import type { Broker } from './service-bus/index.js';
import { ModelClock, TimeKeeper } from './world/model-time.js';
import { type Endpoints, type StandInOptions, type StandIns, startStandIns } from './world/stand-ins.js';
import { WorkerLosses } from './world/worker-losses.js';
import { playWorkload } from './world/workload.js';

export interface SandboxOptions extends Pick<StandInOptions, 'empty' | 'model' | 'shared'> {
  /** With none, and neither `empty` nor `trace`, the sandbox plays its demo. */
  config?: ConfigSource;
  /** Submitted to the config's first pool. */
  trace?: readonly TraceTask[];
  /** Model time over real time. At 0, time moves only in `advance`. */
  speed: number;
  /** Where model time starts. The default is now or, for a trace, where `simulate` starts. */
  start?: number;
  listen?: Omit<ServeOptions, 'tls'>;
  log?: Log;
  onJournal?(entry: JournalEntry): void;
}

/** The first line of `sandbox --json`. Its keys are a public contract. */
export interface Ready extends Endpoints {
  url: string;
  adminKey: string;
  controlUrl: string;
}

interface Sandbox {
  ready: Ready;
  standIns: StandIns;
  services: Services;
  /** With a trace: resolves once it is done and the pool is back at its minimum. */
  summary?: Promise<Summary>;
  /** At speed 0: moves time on, running each pass and delivery that falls due to its end. */
  advance(ms: number): Promise<void>;
  /** Resolves once the app has dealt with every message that is waiting. */
  deliver(): Promise<void>;
  close(): Promise<void>;
}

export function isDemo({
  config,
  empty,
  trace,
}: Pick<SandboxOptions, 'config' | 'empty' | 'trace'>): boolean {
  return !config && !empty && !trace;
}

function defaultConfig(options: SandboxOptions): ConfigSource {
  if (isDemo(options)) return configWith(DEMO_POOLS, DEMO_TARGETS);
  if (!options.trace) return configWith({});
  const size = sizeThatFits(options.trace);
  const definition = size && { ...DEFAULT_MACHINE, vmSize: size.name, taskSlotsPerNode: size.cores };
  return configWith({ trace: { scale: { max: DEFAULT_MAX_NODES }, definition } });
}

/** Functions run in real time, so their locks must not lapse by the model's. */
function messagesOf(broker: Broker): MessageSource {
  return {
    receive: (queue, limit) => broker.receive(queue, limit, systemClock),
    renewLock: (queue, lockToken) => broker.renewLock(queue, lockToken),
    complete: (queue, lockToken) => broker.complete(queue, lockToken),
    abandon: (queue, lockToken) => broker.abandon(queue, lockToken),
    onAvailable: (listener) => broker.onAvailable(listener),
  };
}

/** The host serves nothing outside its route prefix, and people do open the bare address. */
function frontOf(hosts: Hosts): Pick<LocalHost, 'fetch'> {
  const stopped = (): Response =>
    problem(503, 'The app is stopped. Start it with PUT /app {"running": true} on the control URL.');
  return {
    fetch: async (request) =>
      new URL(request.url).pathname === '/'
        ? Response.redirect(new URL(DASHBOARD_PATH, request.url))
        : (hosts.hostOf('app')?.fetch(request) ?? stopped()),
  };
}

/** A notice's line of JSON is for Azure Monitor. Here the journal shows the same condition in words. */
function withoutNotices(log: Log): Log {
  return {
    info: (message) => log.info(message),
    warn: (message) => {
      if (!message.startsWith('PoolkeeperNeedsPerson ')) log.warn(message);
    },
    error: (message) => log.error(message),
  };
}

/** Gives the stored config's ETag. */
async function storeConfig(
  host: Pick<LocalHost, 'fetch'>,
  { url, adminKey }: Ready,
  source: ConfigSource,
  etag?: string,
): Promise<string> {
  const headers = {
    'x-functions-key': adminKey,
    'content-type': 'application/yaml',
    ...(etag && { 'if-match': etag }),
  };
  const reply = await host.fetch(
    new Request(`${url}/api/v1/config?via=file&overwrite=true`, {
      method: 'PUT',
      headers,
      body: source.text,
    }),
  );
  if (!reply.ok) throw new InputError(`The app refused ${source.file}: ${await reply.text()}`);
  return reply.headers.get('etag') ?? '';
}

function playTrace(
  { world }: StandIns,
  { first }: SandboxConfig,
  tasks: readonly TraceTask[],
  log: Log,
): Promise<Summary> {
  const model = world.accounts.find(({ name }) => name === first?.account.name)?.model;
  const poolId = first && samplePoolId(first.account, first.entry);
  if (!model || !poolId)
    throw new InputError('The config has no pool to run the trace on. Add one under `pools`.');
  return playWorkload(world, { model, poolId, config: first.entry }, tasks, log);
}

async function start(options: SandboxOptions, closers: Closers): Promise<Sandbox> {
  const { trace, speed, log = silentLog } = options;
  const source = options.config ?? defaultConfig(options);
  const read = readSandboxConfig(source, log);
  const clock = new ModelClock(options.start ?? (trace ? DEFAULT_WORLD.start : Date.now()), speed);
  const standIns = await closers.keep(startStandIns({ ...options, config: read.config, clock }));
  const { world, gate, broker, vault, estate, signals, agent } = standIns;

  const adminKey = randomBytes(24).toString('hex');
  const servicesOf = (caller: AppName, own: StandIns['appSettings']): Services => {
    const surroundings = { credential: gate.credential(caller), agent, clock, log: withoutNotices(log) };
    const azure = azureServices(readSettings({ ...standIns.appSettings, ...own }), surroundings);
    return { ...azure, onJournal: options.onJournal };
  };
  const services = servicesOf('app', { POOLKEEPER_ADMIN_KEY: adminKey });
  closers.add(() => services.bus?.port.close());

  const hosts = new Hosts(
    {
      app() {
        const startUp = (): void => registerFunctions(createApp(services), services.bus?.requestQueue);
        return new LocalHost(startUp, { clock, log, messages: messagesOf(broker) });
      },
      watchdog() {
        const own = servicesOf('watchdog', { POOLKEEPER_CONTAINER: standIns.endpoints.watchdog.container });
        return new LocalHost(() => registerWatchdog(new Watchdog(own)), { clock, log });
      },
    },
    clock,
  );
  closers.add(() => hosts.close());
  await hosts.setRunning('app', true);
  await hosts.setRunning('watchdog', true);
  const host = frontOf(hosts);
  const app = await closers.keep(serve(host, options.listen));
  const configs = new ConfigStore(services.blobs, clock, CONFIG_READER);
  signals.config = async () => (await configs.current())?.config;
  const losses = new WorkerLosses(broker, signals.config);
  for (const { id, model } of world.accounts) losses.watch(id, model);
  const control = await closers.keep(serve(controlApp(world, gate, hosts, losses, adminKey, signals)));
  const ready = { url: app.url, adminKey, controlUrl: control.url, ...standIns.endpoints };
  const etag = await storeConfig(host, ready, source);

  const configure = demoEditor(
    etag,
    (pools, seen) => storeConfig(host, ready, configWith(pools, DEMO_TARGETS), seen),
    log,
  );
  if (isDemo(options))
    playDemo(world, { model: standIns.account.model, configure, broker, vault, estate }, log);
  const summary = trace && playTrace(standIns, read, trace, log);
  const catchUp = (): void => {
    world.now();
    broker.tick();
    vault.tick();
  };
  const keeper = new TimeKeeper(clock, hosts, catchUp, trace !== undefined);
  closers.add(() => keeper.stop());
  // First of all, or a pass could be waiting out an injected delay.
  closers.add(() => gate.close());
  if (speed > 0) await keeper.start();
  return {
    ready,
    standIns,
    services,
    summary,
    advance: (ms) => keeper.advance(ms),
    deliver: () => hosts.drain(),
    close: () => closers.close(),
  };
}

/** The real app, in a local Functions host, against stand-ins for Azure. Unless `speed` is 0, one pass has run. */
export function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const closers = new Closers();
  return closers.guard(() => start(options, closers));
}
