import type { Config } from '../../config/config.js';
import { Engine } from '../../engine/engine.js';
import { ConfigStore, type ConfigRevision } from '../../engine/storage/config-store.js';
import { Journal } from '../../engine/storage/journal.js';
import { CertificateObserver } from '../../pools/certificates/observer.js';
import { withDroppedAccounts } from '../../pools/ownership/dropped-accounts.js';
import { type AccountEngine, accountKind } from '../../pools/pass/account-kind.js';
import type { Observers } from '../../pools/pass/observe/everything.js';
import { PriceLists } from '../../pools/prices/price-lists.js';
import type { StateStore } from '../../pools/state/stored-format.js';
import { SavingsCache } from '../../reports/history/savings-cache.js';
import { HistoryStore } from '../../reports/history/store.js';
import { figureReporter, targetReporter } from '../../reports/status/telemetry.js';
import { CONFIG_READER } from '../../signals/config.js';
import { SignalObserver } from '../../signals/observer.js';
import { signalReader } from '../../signals/reader.js';
import { type TargetEngine, targetKind } from '../../targets/target-kind.js';
import type { Services } from './services.js';

/** The stores and engines that the timer, the queue and the API share within one instance. */
export class Keeper {
  readonly configs: ConfigStore;
  readonly journal: Journal;
  readonly history: HistoryStore;
  readonly prices: PriceLists;
  readonly queues: Observers['queues'];
  readonly savings = new SavingsCache();
  readonly accounts: AccountEngine;
  readonly targets: TargetEngine;
  /** The accounts' states. */
  readonly states: StateStore;

  constructor(readonly services: Services) {
    const { blobs, clock, log, telemetry } = services;
    const configs = (this.configs = new ConfigStore(blobs, clock, CONFIG_READER));
    const journal = (this.journal = new Journal(blobs, clock, log, (entry) => services.onJournal?.(entry)));
    const history = (this.history = new HistoryStore(blobs, log));
    const prices = (this.prices = new PriceLists(services));
    const shared = {
      services,
      queues: new SignalObserver(signalReader(services)),
      certificates: new CertificateObserver(services.vaults),
    };
    this.queues = shared.queues;
    const tools = { blobs, clock, log, configs, journal };
    this.accounts = new Engine(
      accountKind({ ...shared, configs, history, prices }),
      tools,
      telemetry && figureReporter(clock, telemetry),
    );
    this.targets = new Engine(targetKind(shared), tools, telemetry && targetReporter(clock, telemetry));
    this.states = this.accounts.states;
  }

  /** The config in force, plus the accounts that it has dropped and that still have pools to hand back. */
  async current(): Promise<{ config: Config; revision: ConfigRevision } | undefined> {
    const current = await this.configs.current();
    if (!current) return undefined;
    const { config, revision } = current;
    return { config: await withDroppedAccounts(config, revision, this.states), revision };
  }

  /** Undefined until one has been stored. */
  async config(): Promise<Config | undefined> {
    return (await this.current())?.config;
  }
}
