// What each pass adds to a pool's history, from what it has read anyway.
import type { FillType, NodeCounts, NodeInfo } from '../../core/batch.js';
import { DAY, MINUTE, PASS_INTERVAL } from '../../core/clock.js';
import { total } from '../../core/node-counts.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { cutOffAt, type FinishedTask, followTasks, type RunningTasks } from './running.js';
import { type Row, sameFigures, thinned } from './series.js';

export const TASK_RETENTION = 8 * DAY;
export const MAX_TASKS = 20_000;

/** Recent history moves out of the account's state at this size. A pool where nothing changes never gets there. */
const FULL = { rows: 30, tasks: 60 };

/** While storage refuses it, recent history grows to this size and then loses its oldest part. */
const OVERFULL = { rows: 360, tasks: 2000 };

/** A new instance knows the time of the last pass only to the minute, so a shorter silence is no gap. */
export const GAP_AFTER = 3 * MINUTE;

/** Both lists run oldest first. */
export interface History {
  rows: readonly Row[];
  tasks: readonly FinishedTask[];
}

/** The newest part of a pool's history. It lives in the account's state, so any instance can add to it. */
export interface RecentHistory extends History {
  /** Tasks that ended up to this time have been noted. */
  tasksUntil: number;
  /** Only on nodes of several slots. */
  running?: RunningTasks;
  fill?: FillType;
  /** Someone else sizes the pool, and poolkeeper only says what it would do. */
  watching: boolean;
  /** Since when `watching` has been as it is. */
  since: number;
  /** A reservation or a pin is in force. */
  booked?: boolean;
  /** When the last one ended. */
  bookedUntil?: number;
  asOf: number;
}

interface Observation {
  snapshot: PoolSnapshot;
  status: { demand: number | null; waitingTasks: number; current: NodeCounts; wanted: NodeCounts };
  watching: boolean;
  booked?: boolean;
}

export const NO_HISTORY: History = { rows: [], tasks: [] };

export function isPaidFor({ state }: NodeInfo): boolean {
  return state !== 'creating' && state !== 'preempted';
}

function rowOf({ snapshot: { nodes }, status }: Observation, now: number): Row {
  const paid = nodes.known ? nodes.value.filter(isPaidFor) : undefined;
  return [
    now,
    status.demand,
    status.demand === null ? null : status.waitingTasks,
    paid?.reduce((sum, node) => sum + node.runningSlots, 0) ?? null,
    paid?.length ?? total(status.current),
    paid?.filter((node) => !node.dedicated).length ?? status.current.spot,
    total(status.wanted),
    paid?.reduce((sum, node) => sum + node.runningTasks, 0) ?? null,
  ];
}

/** The rows, ending in one that says nothing is known if the pool has not been seen lately. */
function rowsUpTo(now: number, { rows, asOf }: RecentHistory): readonly Row[] {
  return now - asOf > GAP_AFTER ? [...rows, [asOf + PASS_INTERVAL]] : rows;
}

/** Recent history as a report reads it, with the tasks that still run cut off where it ends. */
export function historyUpTo(now: number, recent: RecentHistory): History {
  const end = now - recent.asOf > GAP_AFTER ? recent.asOf : now;
  return { rows: rowsUpTo(now, recent), tasks: [...recent.tasks, ...cutOffAt(end, recent.running)] };
}

export function withObservation(
  before: RecentHistory | undefined,
  observation: Observation,
  time: number,
): RecentHistory {
  const { watching, booked } = observation;
  const recent: RecentHistory = before ?? {
    ...NO_HISTORY,
    tasksUntil: time,
    watching,
    since: time,
    asOf: time,
  };
  // Instances' clocks differ a little, and history must not run backwards.
  const now = Math.max(time, recent.asOf);
  const earlier = rowsUpTo(now, recent);
  const row = rowOf(observation, now);
  const lastSeen = now - recent.asOf > GAP_AFTER ? recent.asOf : now - PASS_INTERVAL;
  const { running, ended } = followTasks(recent.running, observation.snapshot, {
    notedUntil: recent.tasksUntil,
    vanishedAt: Math.max(recent.tasksUntil + 1, lastSeen + PASS_INTERVAL / 2),
  });
  const bookedUntil = recent.booked && !booked ? now : recent.bookedUntil;
  return {
    rows: sameFigures(earlier.at(-1), row)
      ? earlier
      : [...earlier.filter(([at]) => at < now), row].slice(-OVERFULL.rows),
    tasks: ended.length > 0 ? [...recent.tasks, ...ended].slice(-OVERFULL.tasks) : recent.tasks,
    tasksUntil: ended.at(-1)?.[0] ?? recent.tasksUntil,
    ...(running && { running }),
    fill: observation.snapshot.info.fill,
    watching,
    since: watching === recent.watching ? recent.since : now,
    ...(booked && { booked }),
    ...(bookedUntil !== undefined && { bookedUntil }),
    asOf: now,
  };
}

/** At 1 or more, it is time to move recent history to the pool's own blob. */
export function fullness({ rows, tasks }: History): number {
  return Math.max(rows.length / FULL.rows, tasks.length / FULL.tasks);
}

/** The two may overlap, after a crash between storing the one and the other. */
export function joined(older: History, newer: History): History {
  const firstRow = newer.rows[0]?.[0] ?? Infinity;
  const firstTask = newer.tasks[0]?.[0] ?? Infinity;
  return {
    rows: [...older.rows.filter(([at]) => at < firstRow), ...newer.rows],
    tasks: [...older.tasks.filter(([endedAt]) => endedAt < firstTask), ...newer.tasks],
  };
}

/** Within its bounds of age and size. */
export function bounded({ rows, tasks }: History, now: number): History {
  return {
    rows: thinned(rows, now),
    tasks: tasks.filter(([endedAt]) => now - endedAt <= TASK_RETENTION).slice(-MAX_TASKS),
  };
}

declare module '../../pools/state/state.js' {
  interface PoolState {
    history?: RecentHistory;
  }
}
