import type { Condition } from '../core/journal.js';
import type { Currency } from '../core/money.js';
import { sameName } from '../core/text.js';
import type { Formula } from '../formula/index.js';
import type { LabelSettings } from './budgets.js';
import type { DemandSettings } from './demand.js';
import type { ScaleSettings } from './scale.js';
import type { AccountEntry, ConfigFile, PoolEntry } from './schema.js';
import type { TargetEntry } from './targets.js';

export type Policy =
  | { kind: 'demand'; settings: DemandSettings }
  | { kind: 'formula'; text: string; formula: Formula }
  | { kind: 'fixed'; nodes: number };

/** What a pass adds to a pool's entry at run time. It cannot be set in the config file. */
export interface Overlay {
  conditions: readonly Condition[];
  /** `scale.max` has been lowered to leave room for the other pool of a replacement. */
  lowersMax?: boolean;
  /** The replacement that is under way. */
  replacement?: {
    id: string;
    /** The file's `max`. */
    sharedMax: number;
    /** It cannot go on until nodes have left. */
    needsNodes: boolean;
    /** An admin has said not to wait for queue workers. */
    interruptsWorkers: boolean;
  };
  /** When the zip behind one of the pool's application packages last changed. */
  packagesChangedAt?: number;
}

export interface PoolConfig extends Omit<PoolEntry, 'scale'> {
  scale: ScaleSettings;
  /** The file gives no `max`, and none is known from the pool itself. `scale.max` is 0 meanwhile. */
  lacksMax?: boolean;
  /** The file has dropped this pool. This stand-in entry lasts until the pool has been handed back. */
  leaving?: boolean;
  /** Under a formula: the Spot share of the nodes that `min`, a pin and the like add. Default: none. */
  addedSpotShare?: number;
  /** Its key in the file. */
  name: string;
  /** A pool's id, or a glob. */
  id: string;
  account: string;
  policy: Policy;
  overlay?: Overlay;
}

export interface AccountConfig extends AccountEntry {
  name: string;
  currency: Currency;
  labels?: LabelSettings;
  /** The stored revision that it comes from. Absent for a file that is not stored. */
  configRevision?: number;
  /** The file has dropped it, and its pools are being handed back. */
  dropped?: boolean;
  /** Entries that name one pool, by its id in lower case. */
  pools: ReadonlyMap<string, PoolConfig>;
  /** Entries that are globs, the most specific first. */
  globs: readonly PoolConfig[];
}

export interface TargetConfig extends TargetEntry {
  /** Its key in the file. */
  name: string;
  /** As for an account. */
  configRevision?: number;
  /** Absent where it has no `scale`. */
  policy?: Policy;
  /** Changes with anything in its entry. */
  digest: string;
}

/** A config that has passed every check, with its references resolved and its formulas compiled. */
export interface Config extends Omit<ConfigFile, 'accounts' | 'defaults' | 'pools' | 'targets'> {
  accounts: ReadonlyMap<string, AccountConfig>;
  targets: readonly TargetConfig[];
}

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** Matches without backtracking further than the last `*`, so that no glob can be slow. */
export function matchesGlob(glob: string, id: string): boolean {
  let [g, i, star, resume] = [0, 0, -1, 0];
  while (i < id.length) {
    if (glob[g] === '*') [star, resume, g] = [g, i, g + 1];
    else if (glob[g] === '?' || glob[g] === id[i]) [g, i] = [g + 1, i + 1];
    else if (star >= 0) [g, resume, i] = [star + 1, resume + 1, resume + 1];
    else return false;
  }
  return /^\**$/.test(glob.slice(g));
}

/** The entry that governs a pool. Batch compares ids without regard to case, and so do we. */
export function configOfPool(account: AccountConfig, poolId: string): PoolConfig | undefined {
  const id = poolId.toLowerCase();
  return account.pools.get(id) ?? account.globs.find((entry) => matchesGlob(entry.id.toLowerCase(), id));
}

/** The account with an entry of their own for these pools, by id. */
export function withEntries(
  account: AccountConfig,
  entries: readonly (readonly [id: string, config: PoolConfig])[],
): AccountConfig {
  if (entries.length === 0) return account;
  const added = entries.map(([id, entry]) => [id.toLowerCase(), entry] as const);
  return { ...account, pools: new Map([...account.pools, ...added]) };
}

export function entriesOf(account: AccountConfig): PoolConfig[] {
  return [...account.pools.values(), ...account.globs];
}

export function targetNamed(config: Config | undefined, name: string): TargetConfig | undefined {
  return config?.targets.find((target) => sameName(target.name, name));
}
