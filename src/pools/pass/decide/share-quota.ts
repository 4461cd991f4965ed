// Fits the pools' desired sizes into their account's quota and budget.
import { type AccountConfig, configOfPool, type PoolConfig } from '../../../config/config.js';
import type { NodeCounts, PoolInfo } from '../../../core/batch.js';
import type { Floor } from '../../../core/floor.js';
import { countKinds, KINDS, sameCounts, total } from '../../../core/node-counts.js';
import type { CoreQuota, VmSize } from '../../../core/ports/accounts.js';
import { plural } from '../../../core/text.js';
import { atLeast, without } from '../../../scaling/facts/bounds.js';
import { withoutInterrupting } from '../../../scaling/facts/desired-size.js';
import type { AccountSnapshot, PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import {
  budgetLimits,
  costOfNodes,
  type Footprint,
  type LearnedLimit,
  learnedLimits,
  learnLimits,
  notToBeRetried,
  type PlacedPool,
  quotaLimits,
} from '../../../scaling/quota/limits.js';
import { type Claim, fitsAll, type Grant, roomAlone, shareLimits } from '../../../scaling/quota/share.js';
import { mayHaveWideTasks } from '../../../scaling/work/index.js';
import type { PoolState } from '../../state/state.js';
import type { SizedPool } from './size-pool.js';
import { usableNow } from './usable.js';

export interface QuotaState {
  /** As Resource Manager last showed it. Absent in user-subscription mode. */
  shown?: CoreQuota;
  learned: readonly LearnedLimit[];
  /** For the API. `key` is `dedicated`, `spot`, `family:<name>`, `budget.cores` or `budget.perHour`. */
  inUse: readonly { key: string; name: string; limit: number; used: number; learned?: true }[];
}

export interface SharedQuota {
  /** In the order given, each with the size that it may have. */
  pools: readonly SizedPool[];
  quota?: QuotaState;
}

/** Where Azure's list of sizes could not be read, the name says how many cores most sizes have. */
function footprintOf(
  info: PoolInfo,
  account: AccountConfig,
  sizes: ReadonlyMap<string, VmSize> | undefined,
): Footprint {
  const size = sizes?.get(info.vmSize);
  const cores = size?.cores ?? Math.max(1, Number(/\d+/.exec(info.vmSize)?.[0] ?? 1));
  return { cores, family: size?.family, price: configOfPool(account, info.id)?.price };
}

/** The nodes that take up quota: those that are there, and those that a resize is bringing. */
function nodesHeld(info: PoolInfo): NodeCounts {
  return info.allocation === 'steady' ? info.current : atLeast(info.current, info.target);
}

function claimOf({ situation, desired, state, minimum, fallbackLeft }: SizedPool, node: Footprint): Claim {
  const { config, info, inventory } = situation;
  const broken = countKinds(inventory?.broken ?? []);
  const asked = {
    dedicated: desired.nodes.dedicated + broken.dedicated,
    spot: desired.nodes.spot + broken.spot,
  };
  const held = nodesHeld(info);
  const lastGranted = state.status?.wanted;
  return {
    node,
    priority: config.priority,
    asked,
    minimum,
    // A pool whose demand is unknown is not made to shrink for another's sake either, and nor is one that
    // cannot tell which of its nodes are at work.
    mayYield: desired.unknown.length === 0 && !desired.idleMayBeWorking,
    // It has yet to get what it was granted: a resize, a back-off, a halted repair or max is in the way.
    lagging:
      info.allocation !== 'steady' ||
      KINDS.some((kind) => (lastGranted?.[kind] ?? 0) + broken[kind] > held[kind]),
    held,
    // Azure leaves existing Spot nodes alone when a quota is lowered, so only missing ones need a fallback.
    fallback: Math.min(fallbackLeft, Math.max(0, asked.spot - held.spot)),
  };
}

/** Where quota is short, a pool claims only what it can use now. */
function heldToUsable(pool: SizedPool): SizedPool {
  const { desired } = pool;
  const { nodes, why } = usableNow(pool, nodesHeld(pool.snapshot.info));
  if (why === undefined) return pool;
  const reason = `${desired.reason}; claiming quota for only ${total(nodes)}, because ${why}`;
  return { ...pool, desired: { ...desired, nodes, reason } };
}

function describeShortfall(wanted: NodeCounts, nodes: NodeCounts, limit: string): string {
  if (sameCounts(nodes, wanted)) return `trying once more to get past ${limit}`;
  if (total(nodes) !== total(wanted)) return `held to ${total(nodes)} of ${total(wanted)} by ${limit}`;
  return `${plural(nodes.dedicated - wanted.dedicated, 'dedicated node')} in Spot's place because of ${limit}`;
}

function describeOutlook({ yields, waits }: Grant): string {
  if (yields) return ' It gives up nodes as their tasks end.';
  return waits ? ' It gets more as other pools give them up.' : '';
}

function granted(pool: SizedPool, grant: Grant): SizedPool {
  const { desired, situation } = pool;
  const { heldBy: limit, yields } = grant;
  const nodes = without(grant.nodes, countKinds(situation.inventory?.broken ?? []));
  const outcome = describeShortfall(desired.nodes, nodes, limit?.name ?? 'the quota');
  const message =
    `The pool is short of nodes: ${outcome}.${describeOutlook(grant)} ${limit?.remedy ?? ''}`.trim();
  return {
    ...pool,
    desired: {
      ...desired,
      nodes,
      reason: `${desired.reason}; ${outcome}`,
      drainAbove: yields ? total(nodes) : desired.drainAbove,
      // A formula may stop tasks when it shrinks the pool itself, but not to free quota for another pool.
      deallocation: yields ? withoutInterrupting(desired.deallocation) : desired.deallocation,
      conditions: [...desired.conditions, { code: limit?.budget ? 'OverBudget' : 'QuotaShort', message }],
    },
  };
}

function shownQuota({ account }: AccountSnapshot, before: QuotaState | undefined): CoreQuota | undefined {
  return account?.known ? account.value.quota : before?.shown;
}

function placedPools(
  account: AccountConfig,
  { pools, vmSizes }: AccountSnapshot,
): (PlacedPool & { held: NodeCounts })[] {
  return pools.map(({ info }) => ({
    info,
    held: nodesHeld(info),
    node: footprintOf(info, account, vmSizes),
  }));
}

/**
 * Most nodes that the quota and the budget let a pool have, beside the pools that the config does not
 * match. Only multi-instance tasks need to know, so it is worked out only where one is waiting.
 */
export function quotaRoom(
  account: AccountConfig,
  snapshot: AccountSnapshot,
  { config, pool, state }: { config: PoolConfig; pool: PoolSnapshot; state: PoolState },
  before: QuotaState | undefined,
  now: number,
): Floor | undefined {
  if (!mayHaveWideTasks(pool, state.work)) return undefined;
  const placed = placedPools(account, snapshot);
  const limits = [
    ...quotaLimits(shownQuota(snapshot, before), placed),
    ...budgetLimits(account.budget),
    ...learnedLimits(notToBeRetried(before?.learned ?? [], now), now),
  ];
  const others = placed.filter(({ info }) => !configOfPool(account, info.id));
  const usesSpot = config.scale.spot !== undefined || config.policy.kind === 'formula';
  const node = footprintOf(pool.info, account, snapshot.vmSizes);
  const room = roomAlone(
    node,
    usesSpot ? ['spot', 'dedicated'] : ['dedicated'],
    config.scale.max,
    others,
    limits,
  );
  // Azure leaves existing nodes alone when a quota is lowered.
  return room && { ...room, nodes: Math.max(room.nodes, total(pool.info.current)) };
}

/** @param managed the pools that we may write to; every other one just takes up what it has */
export function shareQuota(
  account: AccountConfig,
  snapshot: AccountSnapshot,
  managed: readonly SizedPool[],
  before: QuotaState | undefined,
  now: number,
): SharedQuota {
  const shown = shownQuota(snapshot, before);
  const noLimitKnown = !shown && !account.budget && !before;
  if (noLimitKnown && snapshot.pools.every(({ info }) => info.resizeErrors.length === 0))
    return { pools: managed };

  const placed = placedPools(account, snapshot);
  const learned = learnLimits(before?.learned ?? [], placed, now);
  const limits = [
    ...quotaLimits(shown, placed),
    ...budgetLimits(account.budget),
    ...learnedLimits(learned, now),
  ];
  const ours = new Set(managed.map(({ snapshot: { info } }) => info));
  const others = placed.filter(({ info }) => !ours.has(info));
  const claimsOf = (pools: readonly SizedPool[]): Claim[] =>
    pools.map((pool) => claimOf(pool, footprintOf(pool.snapshot.info, account, snapshot.vmSizes)));
  const claiming = fitsAll(claimsOf(managed), others, limits) ? managed : managed.map(heldToUsable);
  const claims = claimsOf(claiming);
  const grants = shareLimits(claims, others, limits);
  const pools = claiming.map((pool, index) => {
    const claim = claims[index];
    const grant = claim && grants.get(claim);
    return grant ? granted(pool, grant) : pool;
  });
  // Where Azure has refused less than the quota that it shows, the lower of the two is the one that counts.
  const binding = new Map(limits.map((limit) => [limit.key, limit]));
  for (const limit of limits)
    if (limit.amount < (binding.get(limit.key)?.amount ?? 0)) binding.set(limit.key, limit);
  const inUse = [...binding.values()].map((limit) => ({
    key: limit.key,
    name: limit.name,
    limit: limit.amount,
    learned: limit.doubted === undefined ? undefined : (true as const),
    used: placed.reduce((sum, { node, held }) => sum + costOfNodes(limit, node, held), 0),
  }));
  return { pools, quota: { shown, learned, inUse } };
}

declare module '../../state/state.js' {
  interface AccountState {
    quota?: QuotaState;
  }
}
