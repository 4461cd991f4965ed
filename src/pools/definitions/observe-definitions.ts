import { type AccountConfig, entriesOf } from '../../config/config.js';
import { MINUTE } from '../../core/clock.js';
import { digestOf } from '../../core/digest.js';
import type { DefinitionsPort } from '../../core/ports/definitions.js';
import { attempt, known, type Reading } from '../../core/reading.js';
import { BackgroundRead } from '../../engine/background-read.js';
import type { Lineages } from '../lineage/state.js';
import type { AccountState } from '../state/state.js';
import {
  applicationName,
  canDrift,
  type DefinitionsReading,
  type Drift,
  type Edition,
  packageKey,
  withEditions,
} from './drift-reading.js';
import { governedPools } from './live-pool.js';
import { differencesOf } from './pool-bodies.js';

const READ_EVERY = 5 * MINUTE;
const MOST_PATHS = 20;

/** What an account's config gives us to watch. */
interface Watch {
  digest: string;
  pools: boolean;
  applications: ReadonlySet<string>;
}

interface Findings {
  drift: Reading<Drift[]>;
  editions: Reading<Edition[]>;
}

/** Every pass asks about the same config. */
const watches = new WeakMap<AccountConfig, Watch>();

function watchOf(account: AccountConfig): Watch {
  let watch = watches.get(account);
  if (!watch) {
    const defined = entriesOf(account).filter(({ definition }) => definition);
    const used = defined.flatMap(({ definition }) => definition?.applicationPackages ?? []);
    watch = {
      digest: digestOf(defined.map(({ id, definition }) => [id, definition])),
      pools: defined.some(canDrift),
      applications: new Set(used.map(({ id }) => applicationName(id))),
    };
    watches.set(account, watch);
  }
  return watch;
}

/** Reads, every few minutes, how pools differ from their definitions and what their packages stand for. */
export class DefinitionObserver {
  private running?: { subject: string; read: BackgroundRead<Findings> };

  constructor(private readonly port: DefinitionsPort) {}

  async read(
    account: AccountConfig,
    state: AccountState,
    now: number,
  ): Promise<DefinitionsReading | undefined> {
    const { definitions: stored, lineages } = state;
    const watch = watchOf(account);
    if (!watch.pools && watch.applications.size === 0) return undefined;
    const stages = lineages?.map(({ batchId, replacement }) => [batchId, replacement?.stage === 'ended']);
    const subject = stages ? digestOf([watch.digest, stages]) : watch.digest;
    if (stored?.subject === subject && now < stored.nextReadAt) {
      this.running = undefined;
      return stored;
    }
    // Another process may have read since this one began to. The older reading must not replace that.
    const storedAt = (stored?.nextReadAt ?? -Infinity) - READ_EVERY;
    if (this.running?.subject !== subject || this.running.read.startedAt < storedAt)
      this.running = {
        subject,
        read: new BackgroundRead(now, this.find(account, watch, lineages, stored?.drift ?? [])),
      };
    const { read } = this.running;
    await read.awaited;
    if (!read.outcome) return stored;
    this.running = undefined;
    const { drift, editions } = read.outcome;
    return {
      subject,
      nextReadAt: read.startedAt + READ_EVERY,
      drift: drift.known ? drift.value : (stored?.drift ?? []),
      editions: withEditions(stored?.editions ?? [], editions.known ? editions.value : [], now),
      poolsUnread: drift.known ? undefined : drift.why,
      packagesUnread: editions.known ? undefined : editions.why,
    };
  }

  private async find(
    account: AccountConfig,
    watch: Watch,
    lineages: Lineages,
    before: readonly Drift[],
  ): Promise<Findings> {
    const [drift, editions] = await Promise.all([
      watch.pools ? attempt(() => this.drift(account, lineages, before)) : known([]),
      watch.applications.size > 0 ? attempt(() => this.editions(account.id, watch.applications)) : known([]),
    ]);
    return { drift, editions };
  }

  private async drift(
    account: AccountConfig,
    lineages: Lineages,
    before: readonly Drift[],
  ): Promise<Drift[]> {
    const pools = governedPools(account, await this.port.listPoolsJson(account.id), lineages);
    return pools.flatMap(({ name, config, live }) => {
      if (live?.unreadable) return before.filter(({ pool }) => pool === name.toLowerCase());
      const differences = live && canDrift(config) ? differencesOf(config, live) : [];
      const paths = differences.filter(({ takes }) => takes !== 'reboot').map(({ path }) => path);
      return paths.length > 0 ? { pool: name.toLowerCase(), paths: paths.slice(0, MOST_PATHS) } : [];
    });
  }

  private async editions(accountId: string, used: ReadonlySet<string>): Promise<Edition[]> {
    const editions: Edition[] = [];
    for (const { name, defaultVersion } of await this.port.listApplications(accountId)) {
      if (!used.has(name.toLowerCase())) continue;
      for (const { version, activatedAt } of await this.port.listPackages({ accountId, application: name })) {
        if (activatedAt === undefined) continue;
        const content = `${version.toLowerCase()} ${activatedAt}`;
        editions.push({ key: packageKey(name, version), content });
        if (version.toLowerCase() === defaultVersion?.toLowerCase())
          editions.push({ key: packageKey(name), content });
      }
    }
    return editions;
  }
}
