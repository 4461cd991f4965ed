import type { NodeCounts, PoolInfo } from '../core/batch.js';
import { MINUTE } from '../core/clock.js';
import { countKinds, type NodeKind, sameCounts, total } from '../core/node-counts.js';
import type { NodeInventory } from './facts/inventory.js';

/** Batch gives up on dedicated nodes. It is said to go on seeking Spot ones, and is trusted to for this long. */
const SEEKS_SPOT_FOR = 4 * MINUTE;

/** A drain can outlast its resize. Its nodes are still counted and billed, and are in no target. */
export function staying({ current }: PoolInfo, inventory: NodeInventory | undefined): NodeCounts {
  if (!inventory?.leaving.length) return current;
  const [leaving, broken] = [countKinds(inventory.leaving), countKinds(inventory.broken)];
  // The list of nodes may be older than the pool's count, and name some that have left since.
  const count = (kind: NodeKind): number =>
    Math.min(current[kind], Math.max(current[kind] - leaving[kind], inventory.counted[kind] + broken[kind]));
  return { dedicated: count('dedicated'), spot: count('spot') };
}

/**
 * The targets to ask Batch for, or undefined where those in force will do. They are never below the
 * nodes that are staying, and never above `max` together.
 */
export function targetsToAsk(
  info: PoolInfo,
  inventory: NodeInventory | undefined,
  wanted: NodeCounts,
  max: number,
  now: number,
): NodeCounts | undefined {
  const { target } = info;
  const broken = countKinds(inventory?.broken ?? []);
  const current = staying(info, inventory);
  // A resize down to `max` would let Batch choose the nodes. They are removed by name.
  if (total(current) > max) return undefined;
  const room = Math.max(0, max - total(info.current));
  const dedicated = Math.min(room, Math.max(0, wanted.dedicated + broken.dedicated - current.dedicated));
  const spot = Math.min(room - dedicated, Math.max(0, wanted.spot + broken.spot - current.spot));
  const ask = { dedicated: current.dedicated + dedicated, spot: current.spot + spot };
  const seeking = info.resizeErrors.length === 0 && now - info.allocationSince < SEEKS_SPOT_FOR;
  const askAgain = dedicated > 0 || (spot > 0 && !seeking);
  return sameCounts(ask, target) && !askAgain ? undefined : ask;
}
