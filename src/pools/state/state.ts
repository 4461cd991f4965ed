// All that is remembered of an account between passes. It is stored as plain JSON.
// Each feature adds its own fields, in its own folder: search for `declare module`.
import type { ImageReference, NodeCounts } from '../../core/batch.js';
import type { Condition } from '../../core/journal.js';
import type { PoolMaker } from '../../core/pool-makers.js';
import type { AlarmMemory } from '../../scaling/alarms.js';
import type { DemandMemory } from '../../scaling/demand/index.js';
import type { Cordon } from '../../scaling/facts/cordons.js';
import type { PoolPrice } from '../../scaling/facts/node-prices.js';
import type { ForecastMemory } from '../../scaling/forecast/index.js';
import type { FormulaMemory } from '../../scaling/formula-policy.js';
import type { ReservationState } from '../../scaling/reservations.js';
import type { ClearingTries, ResizeFailures } from '../../scaling/resize-errors.js';
import type { SampleHistory } from '../../scaling/samples.js';
import type { SpotMemory } from '../../scaling/spot.js';
import type { WorkMemory } from '../../scaling/work/index.js';
import type { WorkerWaits } from '../../scaling/worker-waits.js';
import type { SignalReading } from '../../signals/reading.js';
import type { RequestBudget } from '../calls/request-budget.js';
import type { FailingCall } from './failing-calls.js';
import type { Receipt } from './receipts.js';

/** What the last pass saw and decided, for the API. */
export interface PoolStatus {
  current: NodeCounts;
  wanted: NodeCounts;
  /** Task slots that running tasks, waiting tasks and queued messages need. Null where some are unknown. */
  demand: number | null;
  runningTasks: number;
  waitingTasks: number;
  vmSize: string;
  slotsPerNode: number;
  price?: PoolPrice;
  /** Tells which list prices hold for other sizes. */
  nodeAgentSku?: string;
  /** These two shape the change that advice asks for. */
  image?: ImageReference;
  maker?: PoolMaker;
  reason: string;
  conditions: readonly Condition[];
}

export interface Pause {
  by: string;
  at: number;
}

export interface PoolState extends ReservationState {
  id: string;
  /** Tells a pool from an earlier one with the same id. Absent until the pool has been seen. */
  createdAt?: number;
  /** Since when Batch has not listed it. */
  missingSince?: number;
  cordons: readonly Cordon[];
  samples?: SampleHistory;
  work?: WorkMemory;
  /** Since when the watched queues have been empty. Kept only where the pool has queue workers. */
  quietSince?: number;
  workerWaits?: WorkerWaits;
  formula?: FormulaMemory;
  demand?: DemandMemory;
  forecast?: ForecastMemory;
  spot?: SpotMemory;
  resizeFailures?: ResizeFailures;
  clearingTries?: ClearingTries;
  failing?: readonly FailingCall[];
  /** After a failed call, the pool is not written to until `retryAt`. */
  backoff?: {
    retryAt: number;
    why: string;
    /** The failure concerned only that call, so the pool may still grow. */
    mayGrow?: boolean;
    /** The call may still be on its way, so the pool does not change hands either. */
    unanswered?: boolean;
  };
  alarms?: AlarmMemory;
  /** When each temporary condition began, by its code. */
  troubledSince?: Readonly<Record<string, number>>;
  /** Someone said that there is new work, so tasks are listed until Batch's counts have caught up. */
  recount?: { since: number; until: number; jobs: readonly string[] };
  receipts?: readonly Receipt[];
  pause?: Pause;
  pin?: { nodes: number; until: number; by: string };
  protectedNodes?: readonly { nodeId: string; until: number; by: string }[];
  /** The last action that was decided and not sent, so that it is journalled once. */
  lastWithheld?: string;
  /** A bug stopped a step that follows the actions. The next decision shows this as a condition. */
  failedStep?: string;
  status?: PoolStatus;
}

export interface AccountState {
  /** By id in lower case. */
  pools: ReadonlyMap<string, PoolState>;
  queues: readonly SignalReading[];
  /** The number of the last command taken from the inbox. */
  lastCommand: number;
  /** Kept so that a new instance can reach Batch while Resource Manager is down. */
  batchUrl?: string;
  /** A copy of the id with which this installation marks its pools. */
  installation?: string;
  pause?: Pause;
  /** Why the last pass could not read the account. */
  problem?: { why: string; since?: number; retryAt?: number };
  budget?: RequestBudget;
  /** Calls that Azure throttled, ever. */
  throttled: { batch: number; queues: number };
  /** The revision of the config that the last finished pass used. */
  configRevision?: number;
  /** The ids of the pools whose nodes the last pass could not read. No rollout begins without them. */
  nodesUnread?: readonly string[];
  /** When a pass last finished. */
  asOf?: number;
}

export const EMPTY_STATE: AccountState = {
  pools: new Map(),
  queues: [],
  lastCommand: 0,
  throttled: { batch: 0, queues: 0 },
};

export function poolStateOf(state: AccountState, poolId: string): PoolState {
  return state.pools.get(poolId.toLowerCase()) ?? { id: poolId, cordons: [] };
}

export function withPoolStates(state: AccountState, changed: readonly PoolState[]): AccountState {
  if (changed.every((pool) => state.pools.get(pool.id.toLowerCase()) === pool)) return state;
  const pools = new Map(state.pools);
  for (const pool of changed) pools.set(pool.id.toLowerCase(), pool);
  return { ...state, pools };
}

/** The account could not be read. A problem keeps its start for as long as no pass succeeds. */
export function withProblem(state: AccountState, why: string, now: number, retryAt?: number): AccountState {
  return { ...state, problem: { why, since: state.problem?.since ?? now, retryAt } };
}
