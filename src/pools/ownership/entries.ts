// A pool's config entry, completed with the cap and kinds of node that it inherits from its former setup. Pure.
import {
  type AccountConfig,
  configOfPool,
  type Policy,
  type PoolConfig,
  withEntries,
} from '../../config/config.js';
import { demandSettings } from '../../config/demand.js';
import { poolEntry } from '../../config/schema.js';
import { waitsLongForDaemons, withShortWait } from '../../config/workers.js';
import { NO_NODES } from '../../core/node-counts.js';
import { FormulaReach } from '../../formula/check/reach.js';
import type { Formula } from '../../formula/index.js';
import type { AccountState, PoolState } from '../state/state.js';
import type { OwnershipState } from './cycle.js';
import type { Terms } from './marks.js';
import type { Inheritance } from './origin.js';

const sharesOfFormulas = new WeakMap<Formula, number>();

function spotShareOfFormula({ formula, text }: Policy & { kind: 'formula' }): number {
  const share = sharesOfFormulas.get(formula) ?? FormulaReach.of(text, 1)?.spotShare(NO_NODES) ?? 0;
  sharesOfFormulas.set(formula, share);
  return share;
}

/** The part of a pool's nodes that an entry makes Spot. */
export function spotShareOf({ scale: { spot }, policy }: PoolConfig): number {
  return spot?.share ?? (policy.kind === 'formula' ? spotShareOfFormula(policy) : Number(spot !== undefined));
}

/** A pool keeps its own cap and kinds of node, unless the entry names others. */
export function withInheritance(config: PoolConfig, inherited: Inheritance | undefined): PoolConfig {
  let entry = config;
  if (config.lacksMax && inherited?.max !== undefined) {
    const { max } = inherited;
    entry = {
      ...entry,
      lacksMax: undefined,
      scale: { ...entry.scale, max, min: Math.min(entry.scale.min, max) },
    };
  }
  const { workers } = entry.scale;
  if (inherited?.bare && waitsLongForDaemons(workers))
    entry = { ...entry, scale: { ...entry.scale, workers: withShortWait(workers) } };
  if (config.scale.spot || !inherited?.spotShare) return entry;
  return config.policy.kind === 'formula'
    ? { ...entry, addedSpotShare: spotShareOf(config) }
    : { ...entry, scale: { ...entry.scale, spot: { share: inherited.spotShare, fallback: 0 } } };
}

export function termsOf(config: PoolConfig, temporary: boolean): Terms {
  const { min, max, workers } = config.scale;
  const { policy } = config;
  // A pool of a fixed size may run something other than tasks, so a hand-back must keep that size.
  const fixed = policy.kind === 'fixed' ? Math.min(max, Math.max(min, policy.nodes)) : undefined;
  return {
    min: temporary ? 0 : (fixed ?? min),
    max: fixed ?? max,
    spotShare: Number(spotShareOf(config).toFixed(4)),
    workers: workers !== undefined || undefined,
    temporary: temporary || undefined,
  };
}

/** What is kept of an entry, so that its pool can be shown, and its workers waited for, once the entry has gone. */
export function lastEntryOf({
  name,
  scale: { workers, queues, signals },
}: PoolConfig): OwnershipState['lastEntry'] {
  return workers
    ? { name, workers, queues: [...queues], ...(signals.size > 0 && { signals: [...signals] }) }
    : { name };
}

/** We have taken it, and have not finished handing it back. */
export function isOurs({ ownership, missingSince }: PoolState): boolean {
  return ownership !== undefined && ownership.stage !== 'released' && missingSince === undefined;
}

function leavingEntry(account: AccountConfig, { id, terms, lastEntry }: PoolState): PoolConfig {
  const defaults = poolEntry.parse({ mode: 'observe' });
  return {
    ...defaults,
    id,
    name: lastEntry?.name ?? id,
    account: account.name,
    leaving: true,
    policy: { kind: 'demand', settings: demandSettings.parse({}) },
    scale: {
      ...defaults.scale,
      min: terms?.min ?? 0,
      max: terms?.max ?? 0,
      workers: lastEntry?.workers,
      queues: new Map(lastEntry?.queues),
      signals: new Map(lastEntry?.signals),
    },
  };
}

/** A pool of ours that the config has dropped is observed, and shown, until it has been handed back. */
export function withLeavingPools(account: AccountConfig, { pools }: AccountState): AccountConfig {
  const leaving = [...pools.values()].filter((pool) => isOurs(pool) && !configOfPool(account, pool.id));
  return withEntries(
    account,
    leaving.map((pool) => [pool.id, leavingEntry(account, pool)]),
  );
}

/** The account as a pass applies it, with what each pool has inherited. */
export function withInheritances(account: AccountConfig, { pools }: AccountState): AccountConfig {
  const entries = [...pools.values()].flatMap(({ id, inherited }) => {
    const config = configOfPool(account, id);
    const entry = config && withInheritance(config, inherited);
    return entry && entry !== config ? [[id, entry] as const] : [];
  });
  return withEntries(account, entries);
}
