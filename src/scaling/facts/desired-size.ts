import type { PoolConfig } from '../../config/config.js';
import type { Deallocation, NodeCounts, PoolInfo } from '../../core/batch.js';
import type { Condition } from '../../core/journal.js';
import type { Backlog } from '../../signals/backlog.js';
import type { NodeInventory } from './inventory.js';
import type { PoolPrice } from './node-prices.js';
import type { Work } from './work.js';

/** What a policy gets to look at. */
export interface Situation {
  config: PoolConfig;
  info: PoolInfo;
  price?: PoolPrice;
  /** Absent where the nodes could not be read. */
  inventory?: NodeInventory;
  work: Work;
  backlog: Backlog;
  /** A message has just said that there is new work. */
  announced?: boolean;
  /** The pool has queue workers, and its queues are not known to be quiet. */
  workersMayWork?: boolean;
  now: number;
}

/** The size that a pool should have, and why. Broken nodes come on top; preempted ones are part of it. */
export interface DesiredSize {
  nodes: NodeCounts;
  reason: string;
  /** Busy nodes are drained only to bring the pool down to this many. Otherwise they leave as they fall idle. */
  drainAbove: number;
  /** What the policy needed and could not read. While there is any, the pool does not shrink. */
  unknown: readonly string[];
  /** Set only where a formula says so in as many words. */
  deallocation?: Deallocation;
  /** Workers that Batch cannot see may hold messages, so a node that looks idle is not safe to take. */
  idleMayBeWorking?: boolean;
  /** Dedicated nodes would be bought for Spot ones that do not come. */
  coversSpot?: boolean;
  conditions: readonly Condition[];
}

/** For nodes that leave for another cause than the formula's own answer. */
export function withoutInterrupting(deallocation: Deallocation | undefined): Deallocation | undefined {
  return deallocation === 'requeue' || deallocation === 'terminate' ? undefined : deallocation;
}
