// Chooses the kind of a pool's nodes, and stands dedicated ones in where Spot cannot be had.
import type { SpotSettings } from '../config/capacity.js';
import { pauseAfter } from '../core/backoff.js';
import type { NodeCounts, NodeInfo } from '../core/batch.js';
import { MINUTE } from '../core/clock.js';
import type { Condition } from '../core/journal.js';
import { countKinds, total } from '../core/node-counts.js';
import { plural } from '../core/text.js';
import { type Situation, type DesiredSize, withoutInterrupting } from './facts/desired-size.js';
import { presentSize } from './facts/inventory.js';
import { isBusy } from './facts/node-states.js';
import { ceilingAt } from './schedules.js';

/** After a preemption, this long passes before Spot nodes are asked for in place of those lost. */
const AFTER_PREEMPTION = 5 * MINUTE;
const BACKOFF = { first: 2 * MINUTE, longest: 30 * MINUTE };

/** A node that has been idle for less is likely to be used again, so it is not swapped for the other kind. */
const SWAP_WHEN_IDLE_FOR = 5 * MINUTE;

/** Dedicated nodes that never fall idle are traded for Spot after this long, this share of the pool at a time. */
const TRADE_AFTER = 30 * MINUTE;
const TRADED_AT_ONCE = 0.1;

export interface SpotMemory {
  /** Preempted nodes at the last pass. */
  preempted: number;
  /** Nodes that were preempted just now, and the dedicated nodes that the pool had then. */
  lost?: { nodes: number; dedicated: number; until: number };
  /** A resize ended short of its Spot target, with `usable` Spot nodes in the pool. */
  refusal?: { at: number; count: number; usable: number };
}

/** The nodes that work or soon will. Batch counts preempted ones too. */
export function usableSize({ info, inventory }: Situation): NodeCounts {
  const promised = presentSize(info, inventory);
  const size = info.allocation === 'steady' && inventory ? inventory.counted : promised;
  return { dedicated: size.dedicated, spot: Math.max(0, size.spot - (inventory?.preempted.length ?? 0)) };
}

function fellShort({ info }: Situation): boolean {
  return info.allocation === 'steady' && info.current.spot < info.target.spot;
}

export function watchSpot(before: SpotMemory | undefined, situation: Situation): SpotMemory {
  const { info, inventory, now } = situation;
  const preempted = inventory?.preempted.length ?? before?.preempted ?? 0;
  const { dedicated, spot: usable } = usableSize(situation);
  let { lost, refusal } = before ?? {};
  if (lost && lost.until <= now) lost = undefined;
  const newly = preempted - (before?.preempted ?? 0);
  if (newly > 0)
    lost = { dedicated, until: now + AFTER_PREEMPTION, ...lost, nodes: (lost?.nodes ?? 0) + newly };
  if (fellShort(situation)) {
    if (refusal?.at !== info.allocationSince)
      refusal = { at: info.allocationSince, count: (refusal?.count ?? 0) + 1, usable };
  } else if (refusal && info.allocation === 'steady' && usable > refusal.usable) refusal = undefined;
  return { preempted, lost, refusal };
}

/** Most Spot nodes to count on, and why no more. */
function spotLimit(
  { lost, refusal }: SpotMemory,
  situation: Situation,
  nodes: number,
): { nodes: number; why: string } | undefined {
  const usable = usableSize(situation).spot;
  const pause = pauseAfter(refusal?.count ?? 1, BACKOFF);
  if (refusal && (fellShort(situation) || situation.now < refusal.at + pause)) {
    return { nodes: usable, why: 'Batch could not get Spot nodes' };
  }
  if (!lost) return undefined;
  // Losing most of them at once means that there are none to be had, for new work either.
  const most = lost.nodes > usable ? usable : Math.max(usable, nodes - lost.dedicated - lost.nodes);
  return { nodes: most, why: `Azure took back ${plural(lost.nodes, 'Spot node')}` };
}

function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

/** The Spot count nearest to `aim` that buys no node while one of the other kind is there to do the work. */
function withoutSwapping(aim: number, desired: DesiredSize, situation: Situation): number {
  const nodes = total(desired.nodes);
  const { inventory, work, now } = situation;
  if (!inventory) return aim;
  const longIdle = (node: NodeInfo): boolean =>
    !desired.idleMayBeWorking && !isBusy(node) && now - node.stateSince >= SWAP_WHEN_IDLE_FOR;
  const usable = usableSize(situation);
  const swappable = countKinds(inventory.ready.filter(longIdle));
  const staying = { dedicated: usable.dedicated - swappable.dedicated, spot: usable.spot - swappable.spot };
  if (total(staying) <= nodes) return clamp(aim, staying.spot, nodes - staying.dedicated);
  const busy = countKinds(inventory.ready.filter(isBusy));
  const among = clamp(aim, nodes - staying.dedicated, staying.spot);
  // Nodes that were bought in a trade are about to be busy too.
  const trading = work.waitingTasks > 0 && total(staying) - nodes <= tradedAtOnce(nodes);
  const keepsBusy = total(busy) <= nodes && !trading;
  return clamp(keepsBusy ? clamp(among, busy.spot, nodes - busy.dedicated) : among, 0, nodes);
}

function tradedAtOnce(nodes: number): number {
  return Math.ceil(TRADED_AT_ONCE * nodes);
}

/**
 * Under steady load no node is idle for long, so dedicated nodes would stay for ever. Gives how many to
 * trade for Spot now. One that has a single long task, and nothing waiting behind it, is left to finish.
 */
function toTrade(nodes: number, situation: Situation): number {
  const { config, inventory, work, now } = situation;
  // The new nodes come before the old ones go, which only the pool's own max would hold back.
  if (!inventory || ceilingAt(config.scale, now).nodes < config.scale.max) return 0;
  const turnsOver = ({ recentTasks }: NodeInfo): boolean =>
    work.waitingTasks > 0 || recentTasks.filter((task) => now - task.startedAt < TRADE_AFTER).length > 1;
  const due = inventory.ready.filter(
    (node) => node.dedicated && now - node.allocatedAt >= TRADE_AFTER && turnsOver(node),
  );
  const underWay = Math.abs(nodes - total(usableSize(situation))) + inventory.arriving.length;
  return clamp(tradedAtOnce(nodes) - underWay, 0, due.length);
}

/** The Spot nodes of a trade have come, and only its dedicated ones are left to go. */
function endsTrade(wanted: NodeCounts, have: NodeCounts): boolean {
  const spare = have.dedicated - wanted.dedicated;
  return wanted.spot > 0 && wanted.spot >= have.spot && spare > 0 && spare <= tradedAtOnce(total(wanted));
}

/** Preempted nodes stay in Batch's target while there is room and use for them, so that it wins them back. */
function withPreempted(usable: NodeCounts, ideal: number, situation: Situation): number {
  const preempted = situation.inventory?.preempted.length ?? 0;
  const have = usableSize(situation).spot;
  const room = Math.max(0, situation.config.scale.max - total(usable));
  if (usable.spot < have) return usable.spot;
  if (usable.spot === have) return have + clamp(ideal - have, 0, Math.min(preempted, room));
  // New Spot nodes come on top of the preempted ones, so those that do not fit under max go first.
  return preempted <= room ? usable.spot + preempted : have + room;
}

function spotShort(
  why: string,
  gap: number,
  ideal: number,
  { fallback }: SpotSettings,
  situation: Situation,
): Condition {
  const remedy =
    gap > fallback
      ? `Raise spot.fallback (${fallback}) to cover the gap with dedicated nodes.`
      : 'Dedicated nodes cover the gap.';
  return {
    code: 'SpotShort',
    message: `${why}, which leaves ${usableSize(situation).spot} of ${ideal} usable. ${remedy} Spot will be tried again.`,
  };
}

/** It lasts until the stand-ins have gone, and so outlasts `SpotShort`, which ends with each new try for Spot. */
function spotFallback(standIns: number, { fallback }: SpotSettings): Condition {
  return {
    code: 'SpotFallback',
    message: `Spot nodes could not be had, so the pool falls back to ${plural(standIns, 'dedicated node')} (spot.fallback is ${fallback}).`,
  };
}

interface SpotPlan {
  desired: DesiredSize;
  /** More dedicated nodes that may yet be bought in Spot's place. */
  fallbackLeft: number;
  /** The pool has dedicated nodes where it could have Spot ones. */
  tradeDue: boolean;
}

/** Divides the nodes that a pool should have between dedicated and Spot, and covers what Spot cannot. */
export function planSpot(
  desired: DesiredSize,
  settings: SpotSettings,
  share: number | undefined,
  memory: SpotMemory,
  situation: Situation,
  hadFallenBack = false,
): SpotPlan {
  const nodes = total(desired.nodes);
  const mostSpot = Math.max(0, nodes - situation.work.dedicatedOnly);
  const ideal = Math.min(mostSpot, share === undefined ? desired.nodes.spot : Math.round(share * nodes));
  const limit = spotLimit(memory, situation, nodes);
  const gap = Math.max(0, ideal - (limit?.nodes ?? ideal));
  const kept = Math.min(
    mostSpot,
    withoutSwapping(ideal - Math.min(gap, settings.fallback), desired, situation),
  );
  const mayTrade = !limit && kept < ideal && desired.unknown.length === 0 && !desired.idleMayBeWorking;
  const traded = mayTrade ? Math.min(ideal - kept, toTrade(nodes, situation)) : 0;
  const spot = kept + traded;
  const usable = { dedicated: nodes - spot, spot };
  const standIns = Math.max(0, ideal - spot);

  const split = { dedicated: usable.dedicated, spot: withPreempted(usable, ideal, situation) };
  const fallbackLeft = Math.max(0, settings.fallback - standIns);
  let { reason } = desired;
  if (standIns > 0) reason += `; ${plural(standIns, 'dedicated node')} in Spot's place`;
  if (traded > 0) reason += `; trading ${plural(traded, 'dedicated node')} for Spot`;
  // At max, the old nodes must go first.
  const drainAbove = Math.min(
    Math.max(desired.drainAbove, total(split)),
    situation.config.scale.max - traded,
  );
  // A formula's leave to stop tasks is for shrinking the pool, not for changing the kind of its nodes.
  const swaps = traded > 0 || endsTrade(usable, usableSize(situation));
  const conditions = [...desired.conditions];
  if (limit && gap > 0) conditions.push(spotShort(limit.why, gap, ideal, settings, situation));
  const fallsBack = Math.min(gap, settings.fallback, standIns);
  const leftOver = hadFallenBack ? usableSize(situation).dedicated - (nodes - ideal) : 0;
  if (Math.max(fallsBack, leftOver) > 0)
    conditions.push(spotFallback(Math.max(fallsBack, leftOver), settings));
  return {
    fallbackLeft,
    tradeDue: !limit && ideal > 0 && usableSize(situation).dedicated > nodes - ideal,
    desired: {
      ...desired,
      nodes: split,
      reason,
      drainAbove,
      coversSpot: fallbackLeft > 0,
      deallocation: swaps ? withoutInterrupting(desired.deallocation) : desired.deallocation,
      conditions,
    },
  };
}
