// What a pass knows about the pools of a replacement, and the steps that it may take.
import { type AccountConfig, configOfPool, type PoolConfig } from '../../config/config.js';
import type { PoolInfo, ServiceError } from '../../core/batch.js';
import { total } from '../../core/node-counts.js';
import { sameName } from '../../core/text.js';
import { atLeast } from '../../scaling/facts/bounds.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { leaveFor } from '../../scaling/worker-waits.js';
import { nameOfPool } from '../lineage/names.js';
import { type Lineage, replacementChange } from '../lineage/state.js';
import type { Note } from '../nodes/actions.js';
import { handsOff } from '../ownership/standing.js';
import { type AccountState, type PoolState, poolStateOf } from '../state/state.js';

/** What one pass knows about the pools of one lineage. */
export interface ReplacementContext {
  /** Absent where the pool has left the config. */
  config?: PoolConfig;
  /** The pool that has the config's name. */
  main?: PoolSnapshot;
  state: PoolState;
  other?: PoolSnapshot;
  otherStatus?: PoolState['status'];
  /** Why Batch could not grow the other pool, which shows that only until its errors are cleared. */
  otherRefusal?: ServiceError;
  /** Why nothing may be done, except to enable the jobs that we disabled. */
  onHold?: string;
  /** One of its pools cannot be read, so nothing can be told of it. */
  unreadable?: boolean;
  /** Its tasks are queue workers, and an admin has said to requeue them. */
  stopsWorkerTasks?: boolean;
  now: number;
}

/** Of a pool that is still in the config. */
export type ManagedContext = ReplacementContext & { config: PoolConfig };

export type Step = { reason: string } & (
  | { kind: 'createPool' | 'updatePool'; batchId: string }
  /** `nodes` is how many it was seen to have. */
  | { kind: 'deletePool'; batchId: string; nodes: number }
  | { kind: 'disableJob' | 'moveJob' | 'enableJob'; jobId: string }
);

export interface Progress {
  /** To be stored before any step is taken. */
  lineage: Lineage;
  /** Each list is taken in order, and ends at its first failure. */
  steps?: readonly (readonly Step[])[];
  note?: Note;
}

/** The nodes that a pool has or has asked for, whichever is more. */
export function nodesHeld(pool: { info: PoolInfo } | undefined): number {
  return pool ? total(atLeast(pool.info.current, pool.info.target)) : 0;
}

function whyOnHold({ config, main, state }: ReplacementContext, account: AccountState): string | undefined {
  if (!config) return 'the pool has left the config';
  if (main) return handsOff(config, main.info, state, account)?.why;
  if (config.mode === 'observe') return 'the pool is in observe mode';
  return (state.pause ?? account.pause) && 'the pool is paused';
}

export function contextOf(
  { name, replacement }: Lineage,
  account: AccountConfig,
  state: AccountState,
  pools: readonly PoolSnapshot[],
  now: number,
): ReplacementContext {
  const named = (id: string): PoolSnapshot | undefined => pools.find(({ info }) => sameName(info.id, id));
  const main = named(name);
  const expected = replacement?.other;
  const other = expected && named(nameOfPool(state.lineages, expected.batchId));
  const context = {
    config: configOfPool(account, name),
    main: main?.info.state === 'active' ? main : undefined,
    state: poolStateOf(state, name),
    // A pool that someone has made again under the same id is theirs.
    other: (expected?.createdAt ?? other?.info.createdAt) === other?.info.createdAt ? other : undefined,
    unreadable: (main?.info.unreadable ?? other?.info.unreadable) !== undefined,
    otherStatus: other && poolStateOf(state, other.info.id).status,
    otherRefusal: other && poolStateOf(state, other.info.id).resizeFailures?.error,
    now,
  };
  const stopsWorkerTasks =
    context.config?.scale.workers?.runAs === 'tasks' &&
    replacement !== undefined &&
    leaveFor(context.state.workerWaits, replacementChange(replacement)) !== undefined;
  return { ...context, stopsWorkerTasks, onHold: whyOnHold(context, state) };
}
