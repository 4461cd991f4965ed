// What happened between two looks at a pool. Batch gives the time of most changes, and the rest are put halfway.
import type { NodeInfo, PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { isStarting, type Level, type Run, sharesOf } from './level.js';
import type { Span } from './sheet.js';

/** A node that is seen leaving has about this long to go. */
const STILL_TO_LEAVE = MINUTE;

/** So many nodes over a stretch of time. A negative number takes back part of another. */
export type Stretch = Omit<Run, 'job'>;

export interface Usage {
  paid: Stretch[];
  starting: Stretch[];
  runs: Run[];
}

/** The second look, at one kind of node. */
export interface Look {
  /** Absent where the pool has gone. */
  info?: PoolInfo;
  level: Level;
  /** Empty where they were not read. */
  nodes: readonly NodeInfo[];
  runs: readonly Run[];
  /** Nodes that were allocated after this time are new. */
  newAfter: number;
  /** Batch's own count of them has changed, which only a resize does. */
  resized?: boolean;
}

const always = (nodes: number): Stretch => ({ from: -Infinity, until: Infinity, nodes });
const change = (from: number, nodes: number): Stretch => ({ from, until: Infinity, nodes });
const halfway = ([from, until]: Span): number => (from + until) / 2;

/** For a time in which nothing changed. */
export function steadyUsage({ paid, starting = 0, jobs = [] }: Level): Usage {
  return {
    paid: [always(paid)],
    starting: [always(starting)],
    runs: jobs.map(([job, nodes]) => ({ job, ...always(nodes) })),
  };
}

/** A change by `count` nodes: at the known `times` as far as they go, and the rest at `otherwise`. */
function changes(count: number, times: readonly number[], otherwise: number): Stretch[] {
  const timed = times.slice(0, Math.abs(count)).map((time) => change(time, Math.sign(count)));
  return [...timed, change(otherwise, count - Math.sign(count) * timed.length)];
}

function paidBetween(before: Level, look: Look, span: Span): Stretch[] {
  const { info, level, nodes, newAfter, resized } = look;
  const [from] = span;
  const arrived = nodes.filter(({ allocatedAt, state }) => allocatedAt > newAfter && state !== 'creating');
  const changed = nodes.filter(({ stateSince }) => stateSince > from);
  const preempted = changed.filter(({ state }) => state === 'preempted');
  const restored = changed.filter((node) => node.allocatedAt <= newAfter && node.state === 'starting');
  const rest = level.paid - (before.paid + arrived.length + restored.length - preempted.length);
  // A resize ends as its last node comes or goes. One that had ended by the first look was missed by a stale read.
  const isTimed = info?.allocation === 'steady' && (resized === true || info.allocationSince > from);
  const otherwise = isTimed ? Math.max(from, info.allocationSince) : halfway(span);
  const leaving = rest < 0 && otherwise > from + STILL_TO_LEAVE ? (before.leaving ?? 0) : 0;
  return [
    always(before.paid),
    ...arrived.map(({ allocatedAt }) => change(allocatedAt, 1)),
    ...restored.map(({ stateSince }) => change(stateSince, 1)),
    ...preempted.map(({ stateSince }) => change(stateSince, -1)),
    ...changes(rest, Array<number>(leaving).fill(from + STILL_TO_LEAVE), otherwise),
  ];
}

function readyAt({ bootedAt, startTaskRun, allocatedAt }: NodeInfo): number {
  return startTaskRun?.endedAt ?? bootedAt ?? allocatedAt;
}

function startingBetween(before: Level, { nodes, newAfter }: Look, span: Span): Stretch[] {
  const arrived = nodes.filter(({ allocatedAt, state }) => allocatedAt > newAfter && state !== 'creating');
  const older = nodes.filter(({ allocatedAt }) => allocatedAt <= newAfter);
  const count = older.filter(isStarting).length - (before.starting ?? 0);
  const times =
    count > 0
      ? older.filter(isStarting).map(({ stateSince }) => stateSince)
      : older.filter((node) => !isStarting(node)).map(readyAt);
  return [
    always(before.starting ?? 0),
    ...arrived.map((node) => ({
      from: node.allocatedAt,
      until: isStarting(node) ? Infinity : readyAt(node),
      nodes: 1,
    })),
    ...changes(
      count,
      times.filter((time) => time > span[0]),
      halfway(span),
    ),
  ];
}

/** A node lists only its last few tasks, and one that has gone lists none. This makes up for those that are missing. */
function unlistedRuns(before: Level, { level, runs }: Look, span: Span): Run[] {
  const [from, until] = span;
  const stillListed = sharesOf(runs.filter((run) => run.from <= from));
  const listed = sharesOf(
    runs.map((run) => ({
      ...run,
      nodes:
        (run.nodes * Math.max(0, Math.min(until, run.until) - Math.max(from, run.from))) / (until - from),
    })),
  );
  const after = new Map(level.jobs?.map(([job, nodes]) => [job, nodes]));
  return (before.jobs ?? []).flatMap(([job, nodes]) => {
    const missing = nodes - (stillListed.get(job) ?? 0);
    if (missing < 0.001) return [];
    // Short tasks that follow one another keep their slots busy all the while.
    const throughout = Math.min(nodes, after.get(job) ?? 0) - (listed.get(job) ?? 0);
    return { job, ...always(Math.max(missing / 2, throughout)) };
  });
}

/** @param isGap the looks are too far apart to guess at tasks that no node lists */
export function usageBetween(before: Level, look: Look, span: Span, isGap: boolean): Usage {
  return {
    paid: paidBetween(before, look, span),
    starting: startingBetween(before, look, span),
    runs: isGap ? [...look.runs] : [...look.runs, ...unlistedRuns(before, look, span)],
  };
}
