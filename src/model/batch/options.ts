import type { SupportedImage } from '../../core/batch.js';
import { MINUTE, SECOND } from '../../core/clock.js';
import type { CoreQuota } from '../../core/ports/accounts.js';

export interface Timings {
  /** Not billed; the pool is `resizing`. */
  allocateMs: number;
  /** Billed. A reboot takes as long, and a start task's `sleep` comes on top. */
  bootMs: number;
  /** Billed; the pool is `resizing`. */
  removeMs: number;
  /** How long a pool stays `stopping`. */
  stopMs: number;
  countsLagMs: number;
  /** How long Batch takes to win back a preempted node. `Infinity` is never. */
  spotRestoreMs: number;
}

export const DEFAULT_TIMINGS: Timings = {
  allocateMs: 75 * SECOND,
  bootMs: 120 * SECOND,
  removeMs: 90 * SECOND,
  stopMs: 10 * SECOND,
  countsLagMs: 10 * SECOND,
  spotRestoreMs: 30 * MINUTE,
};

/** Behaviour that Batch does not document. poolkeeper must be right either way. */
export interface Quirks {
  rebootRefusedOutOfScheduling?: boolean;
  rebootEnablesScheduling?: boolean;
  rebootRefusedOnUnusable?: boolean;
  rebootRefusedOnStartTaskFailed?: boolean;
  /** Scheduling can be switched only on a node that is idle, running or offline. */
  schedulingNeedsReadyNode?: boolean;
  reuseNodeIds?: boolean;
  /** A node shows the pool's new start task before it has run it. */
  nodeStartTaskSwitchesAtPatch?: boolean;
  /** Waiting tasks of a disabled or finished job are left out of its `active` count. */
  stoppedJobsCountNoActive?: boolean;
  /** A resize that shrinks takes busy nodes before idle ones. Batch's own autoscaler never does. */
  shrinkPicksBusyNodes?: boolean;
  /** At `resizeTimeout` the pool turns steady, while its draining nodes go on leaving. */
  timeoutEndsDrain?: boolean;
  /** Stopping a resize puts the nodes that were draining back to work. */
  stopKeepsDrainingNodes?: boolean;
  removalKeepsTargets?: boolean;
  removalRefusedUnderAutoscale?: boolean;
  omittedTargetIsZero?: boolean;
  /** A resize that cannot get Spot nodes lasts until `resizeTimeout`. */
  spotShortfallHoldsResize?: boolean;
  /** Even reading a pool that holds certificate references is refused. The list of pools still works. */
  certificatesBlockReads?: boolean;
  /** A pool whose image is past its end of life gets no new nodes. */
  endOfLifeBlocksGrowth?: boolean;
}

/** Of two answers, the one that refuses, withholds or harms more. For a quirk that is not here, that is off, or neither. */
export const STRICT_QUIRKS: Quirks = {
  rebootRefusedOutOfScheduling: true,
  rebootRefusedOnUnusable: true,
  rebootRefusedOnStartTaskFailed: true,
  schedulingNeedsReadyNode: true,
  nodeStartTaskSwitchesAtPatch: true,
  shrinkPicksBusyNodes: true,
  removalRefusedUnderAutoscale: true,
  omittedTargetIsZero: true,
  spotShortfallHoldsResize: true,
  certificatesBlockReads: true,
  endOfLifeBlocksGrowth: true,
};

export interface AccountLimits extends CoreQuota {
  pools: number;
  jobs: number;
  /** User-subscription mode: the core quota binds, but the account does not show it. */
  hidden: boolean;
}

export const DEFAULT_LIMITS: AccountLimits = {
  dedicatedCores: 10_000,
  spotCores: 10_000,
  pools: 500,
  jobs: 1000,
  hidden: false,
};

export interface ModelOptions {
  /** The default is 2024-01-01T00:00:00Z. */
  start?: number;
  timings?: Partial<Timings>;
  /** Laid over `STRICT_QUIRKS`. */
  quirks?: Quirks;
  quota?: Partial<AccountLimits>;
  seed?: number;
  /** The chance that a Spot node is preempted within an hour. The default is 0. */
  preemptionPerHour?: number;
  /** With false a task is forgotten when it ends, though it stays in the counts and figures. */
  keepFinishedTasks?: boolean;
  images?: readonly SupportedImage[];
}
