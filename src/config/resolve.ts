// The checks that span several parts of a config, and the `Config` that comes of them.
import { digestOf } from '../core/digest.js';
import { isNextflowId, KEEP_NEXTFLOW_START_TASK } from '../core/pool-makers.js';
import { listSome, nearest, sameName } from '../core/text.js';
import { labelSettingsOf } from './budgets.js';
import {
  type AccountConfig,
  type Config,
  isGlob,
  matchesGlob,
  type PoolConfig,
  type TargetConfig,
} from './config.js';
import { droppedFields } from './definition/index.js';
import { fileModesOnWindows } from './definition/rules.js';
import type { Findings } from './findings.js';
import { EXPOSED_WEBHOOK, exposedWebhooks, type NotifySettings } from './notify.js';
import { Policies } from './policies.js';
import { type ConfigFile, POOL_PATTERN, POOL_PATTERN_ADVICE, type PoolEntry } from './schema.js';
import { MAX_TARGETS } from './targets.js';

const NO_MAX =
  'it has no scale.max, so it is sized only once it is adopted from a capped formula or a fixed size';

class Resolver {
  private readonly policies: Policies;
  private readonly accountNames: string[];

  constructor(
    private readonly file: ConfigFile,
    private readonly findings: Findings,
  ) {
    this.policies = new Policies(findings);
    this.accountNames = [...file.accounts.keys()];
  }

  config(): Config {
    const { pools, ...rest } = this.file;
    const poolsByAccount = new Map(this.accountNames.map((name): [string, PoolConfig[]] => [name, []]));
    for (const [name, entry] of pools) {
      if (this.findings.isFull) break;
      const pool = this.pool(name, entry);
      if (pool) poolsByAccount.get(pool.account)?.push(pool);
    }
    return {
      ...rest,
      notify: this.notify(),
      accounts: this.accounts(poolsByAccount),
      targets: this.targets(),
    };
  }

  private notify(): NotifySettings {
    const { notify } = this.file;
    for (const path of exposedWebhooks(notify)) this.findings.warn('literal-secret', path, EXPOSED_WEBHOOK);
    const webhooks = notify.webhooks?.map((webhook) => ({
      ...webhook,
      pools: webhook.pools?.flatMap((name, index) =>
        this.heardAs(name, ['notify', 'webhooks', webhook.name, 'pools', index]),
      ),
    }));
    return webhooks ? { ...notify, webhooks } : notify;
  }

  /** Notices name a pool by its id, so the key of an entry stands for that too. */
  private heardAs(name: string, path: readonly PropertyKey[]): string[] {
    const { pools, targets } = this.file;
    const id = pools.get(name)?.id;
    if (id !== undefined) return [name, id];
    if (pools.has(name) || isGlob(name) || !this.findings.takesWarnings) return [name];
    const known = [...[...pools].map(([key, entry]) => entry.id ?? key), ...targets.keys()];
    if (!known.some((one) => matchesGlob(one.toLowerCase(), name.toLowerCase()))) {
      const meant = nearest(name, known);
      const message = `the config has no such pool or target${meant ? `; did you mean "${meant}"?` : ''}`;
      this.findings.warn('unknown-pool', path, message);
    }
    return [name];
  }

  private pool(name: string, entry: PoolEntry): PoolConfig | undefined {
    const id = entry.id ?? name;
    if (!POOL_PATTERN.test(id)) this.findings.refuse('bad-pool-id', ['pools', name], POOL_PATTERN_ADVICE);
    this.checkStartTask(name, id, entry);
    for (const { path, message } of droppedFields(entry.definition))
      this.findings.warn('dropped-field', ['pools', name, 'definition', ...path], message);
    const account = this.accountOf(name, entry);
    const policy = this.policies.policyOf(entry.scale, 'pool', ['pools', name, 'scale']);
    const { max } = entry.scale;
    if (max === undefined && !entry.autoAdopt) this.findings.warn('no-max', ['pools', name], NO_MAX);
    if (account === undefined || !policy) return undefined;
    const scale = { ...entry.scale, max: max ?? 0 };
    return { ...entry, name, id, account, policy, scale, lacksMax: max === undefined || undefined };
  }

  private checkStartTask(name: string, id: string, entry: PoolEntry): void {
    for (const key of ['startTask', 'addToStartTask'] as const) {
      for (const { path, message } of fileModesOnWindows(entry[key], entry.definition))
        this.findings.refuse('invalid-value', ['pools', name, key, ...path], message);
    }
    if (!entry.startTask && !entry.definition?.startTask) return;
    if (entry.addToStartTask) {
      const message = 'it adds to the start task that the pool has, and `startTask` replaces that; keep one';
      this.findings.refuse('invalid-value', ['pools', name, 'addToStartTask'], message);
    } else if (isNextflowId(id) && !entry.replaceStartTask) {
      this.findings.warn('nextflow-start-task', ['pools', name], KEEP_NEXTFLOW_START_TASK);
    }
  }

  private accountOf(name: string, pool: PoolEntry): string | undefined {
    const names = this.accountNames;
    const account = pool.account ?? (names.length === 1 ? names[0] : undefined);
    if (account !== undefined && this.file.accounts.has(account)) return account;
    const choices =
      names.length > 0 ? `one of ${listSome(names, 5)}` : 'an account that you add under `accounts`';
    if (account === undefined) {
      const message = `say which account it is in: set \`account\` to ${choices}`;
      this.findings.refuse('missing-account', ['pools', name], message);
    } else {
      const message = `there is no account "${account}"; use ${nearest(account, names) ?? choices}`;
      this.findings.refuse('unknown-account', ['pools', name, 'account'], message);
    }
    return undefined;
  }

  private accounts(poolsByAccount: ReadonlyMap<string, PoolConfig[]>): Map<string, AccountConfig> {
    const accounts = new Map<string, AccountConfig>();
    const nameOfId = new Map<string, string>();
    for (const [name, entry] of this.file.accounts) {
      const twin = nameOfId.get(entry.id.toLowerCase());
      if (twin) {
        const message = `"${twin}" is the same account; keep one of them`;
        this.findings.refuse('duplicate-account', ['accounts', name], message);
      }
      nameOfId.set(entry.id.toLowerCase(), name);
      const pools = poolsByAccount.get(name) ?? [];
      if (entry.budget?.perHour !== undefined) this.requirePrices(pools);
      const labels = labelSettingsOf(this.file.labels, accounts.size === 0);
      accounts.set(name, { ...entry, name, currency: this.file.currency, labels, ...this.grouped(pools) });
    }
    return accounts;
  }

  private requirePrices(pools: readonly PoolConfig[]): void {
    for (const { name, account } of pools.filter(({ price }) => !price)) {
      const message = `account ${account} has a budget per hour, so give this pool a \`price\``;
      this.findings.refuse('missing-price', ['pools', name], message);
    }
  }

  private grouped(pools: readonly PoolConfig[]): Pick<AccountConfig, 'pools' | 'globs'> {
    const byId = new Map<string, PoolConfig>();
    for (const pool of pools) {
      const twin = byId.get(pool.id.toLowerCase());
      if (twin) {
        const message = `"${twin.name}" names the same pool; keep one of them`;
        this.findings.refuse('duplicate-pool', ['pools', pool.name], message);
      } else byId.set(pool.id.toLowerCase(), pool);
    }
    const literalLength = (pool: PoolConfig): number => pool.id.replaceAll('*', '').length;
    return {
      pools: new Map([...byId].filter(([id]) => !isGlob(id))),
      globs: [...byId.values()]
        .filter((pool) => isGlob(pool.id))
        .sort((a, b) => literalLength(b) - literalLength(a)),
    };
  }

  private targets(): TargetConfig[] {
    if (this.file.targets.size > MAX_TARGETS) {
      const message = `the config names more than the limit of ${MAX_TARGETS} targets`;
      this.findings.refuse('too-many-targets', ['targets'], message);
      return [];
    }
    const targets: TargetConfig[] = [];
    for (const [name, entry] of this.file.targets) {
      const twin = targets.find((other) => sameName(other.id, entry.id) || sameName(other.name, name));
      if (twin) {
        const message = `"${twin.name}" has the same id or name; keep one of them`;
        this.findings.refuse('duplicate-target', ['targets', name], message);
      }
      const policy = entry.scale && this.policies.policyOf(entry.scale, 'target', ['targets', name, 'scale']);
      targets.push({ ...entry, name, policy, digest: digestOf(entry) });
    }
    return targets;
  }
}

/** The result is usable only if no error was added to `findings`. */
export function resolveConfig(file: ConfigFile, findings: Findings): Config {
  return new Resolver(file, findings).config();
}
