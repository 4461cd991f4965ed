// What one pass has read. Deciding sees nothing else of Azure.
import type { JobInfo, JobNodeStatus, NodeInfo, PoolInfo, TaskCounts, TaskInfo } from '../../core/batch.js';
import type { AccountInfo, VmSize } from '../../core/ports/accounts.js';
import type { Reading } from '../../core/reading.js';
import type { SignalReading } from '../../signals/reading.js';
import type { PoolPrice } from './node-prices.js';

export interface JobSnapshot {
  info: JobInfo;
  counts: Reading<TaskCounts>;
  /** Present where this pass listed the job's tasks. */
  look?: TaskLook;
  /** Read only for a job that has a release task. */
  nodes?: Reading<readonly JobNodeStatus[]>;
}

export interface PoolSnapshot {
  info: PoolInfo;
  nodes: Reading<readonly NodeInfo[]>;
  /** The pool's jobs that are not completed. */
  jobs: Reading<readonly JobSnapshot[]>;
  /** Until when each node holds tasks' retained files. Read only where a formula says `retaineddata`. */
  retainedUntil?: Reading<ReadonlyMap<string, number>>;
  /** The end of the start task's stderr, redacted, by node id. Read only for nodes that have failed. */
  stderr?: ReadonlyMap<string, Reading<string>>;
  /** What one of its nodes costs for an hour. Absent where that is unknown. */
  price?: PoolPrice;
  /** The bug that struck before the pool could be decided. It is left as it is. */
  undecidable?: string;
}

/** Everything that one pass read about an account. */
export interface AccountSnapshot {
  /** Every pool of the account, ours or not. */
  pools: readonly PoolSnapshot[];
  queues: readonly SignalReading[];
  account?: Reading<AccountInfo>;
  vmSizes?: ReadonlyMap<string, VmSize>;
}

export interface TaskList {
  tasks: readonly TaskInfo[];
  complete: boolean;
}

/** A job's tasks themselves, as one pass listed them. */
export interface TaskLook {
  /** Active, preparing and running. */
  open: TaskList;
  /** Listed only for a job with dependencies. */
  ended?: TaskList;
}
