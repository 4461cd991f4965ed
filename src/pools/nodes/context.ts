import type { PoolConfig } from '../../config/config.js';
import type { NodeInfo, PoolInfo } from '../../core/batch.js';
import type { ScalingAction } from '../../scaling/facts/actions.js';
import type { Cordon } from '../../scaling/facts/cordons.js';
import type { DesiredSize } from '../../scaling/facts/desired-size.js';
import type { NodeInventory } from '../../scaling/facts/inventory.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import type { WorkerWaits } from '../../scaling/worker-waits.js';
import type { PoolState } from '../state/state.js';
import type { LifecycleAction, Note } from './actions.js';

/** What a step gets to look at, in a pass that has read the pool's nodes. */
export interface StepContext {
  config: PoolConfig;
  snapshot: PoolSnapshot;
  info: PoolInfo;
  nodes: readonly NodeInfo[];
  inventory: NodeInventory;
  desired: DesiredSize;
  /** The pool's size follows its work, rather than a number that someone gave. */
  followsWork: boolean;
  cordons: readonly Cordon[];
  /** The pool is not ours to write to. */
  handsOff: boolean;
  /** Its nodes run daemons that read queues, and the queues are not known to be empty. */
  daemonsMayWork: boolean;
  workerWaits: WorkerWaits;
  isProtected(node: NodeInfo): boolean;
  now: number;
  /** Collects what is to be journalled. */
  notes: Note[];
}

/** A pool's calls in one pass. Scaling begins the plan, and each step adds to it. */
export interface CallPlan {
  actions: readonly (ScalingAction | LifecycleAction)[];
  cordons: readonly Cordon[];
  /** Why something that should happen is not happening yet. */
  delays: readonly string[];
  /** Nodes that scaling is shedding. */
  going: ReadonlySet<NodeInfo>;
  /** Working nodes that a step has lost. They use up the disruption budget until they are replaced. */
  lost?: number;
}

/** Batch allows one resize or removal at a time. */
export function mayRemove({ info, desired }: StepContext, { actions }: CallPlan): boolean {
  const taken = actions.some(({ kind }) => kind === 'resize' || kind === 'removeNodes');
  return info.allocation === 'steady' && !taken && desired.unknown.length === 0;
}

/** Tells a node from all others that the pool ever had, though Batch may reuse its id. */
export function keyOf({ id, allocatedAt }: NodeInfo): string {
  return `${id}@${allocatedAt}`;
}

/** The part of a pool's state that rollouts and repair keep. */
export type LifecycleState = Pick<PoolState, 'rollout' | 'repair' | 'extraEnvironment'>;
