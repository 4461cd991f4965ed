// What a pool's nodes of one kind are doing at the moment of a pass.
import type { NodeInfo, StateCounts } from '../../core/batch.js';
import type { JobSnapshot } from '../../scaling/facts/snapshot.js';
import { isPaidFor } from '../history/record.js';
import { roundTo } from '../history/series.js';
import type { Labels } from './labels.js';

/** In nodes: a task that takes 4 of 16 slots is 0.25. */
export type JobShare = readonly [job: string, nodes: number, labels?: Labels];

export interface Level {
  paid: number;
  starting?: number;
  leaving?: number;
  jobs?: readonly JobShare[];
}

/** One task, as its node lists it. */
export interface Run {
  job: string;
  from: number;
  /** `Infinity` while it runs. */
  until: number;
  nodes: number;
}

const STARTING_STATES = new Set<NodeInfo['state']>([
  'starting',
  'waitingforstarttask',
  'rebooting',
  'reimaging',
]);

export function isStarting({ state, runningTasks }: NodeInfo): boolean {
  return STARTING_STATES.has(state) && runningTasks === 0;
}

/** Each job's mean slots for a task: of those that run, or else of all. By id in lower case. */
export function widthsOf(jobs: readonly JobSnapshot[]): Map<string, number> {
  const all = ({ active, running, succeeded, failed }: StateCounts): number =>
    active + running + succeeded + failed;
  const widths = new Map<string, number>();
  for (const { info, counts } of jobs) {
    if (!counts.known) continue;
    const { tasks, slots } = counts.value;
    const width = tasks.running > 0 ? slots.running / tasks.running : all(slots) / all(tasks);
    if (width >= 1) widths.set(info.id.toLowerCase(), width);
  }
  return widths;
}

/** The tasks that ran after `since`. A node tells only the sum of its tasks' slots, which their jobs' widths share out. */
export function runsOn(
  nodes: readonly NodeInfo[],
  slotsPerNode: number,
  widths: ReadonlyMap<string, number>,
  since: number,
): Run[] {
  const runs: Run[] = [];
  for (const { recentTasks, runningSlots } of nodes) {
    let listedSlots = 0;
    for (const { jobId, endedAt } of recentTasks)
      if (endedAt === undefined) listedSlots += widths.get(jobId.toLowerCase()) ?? 1;
    for (const { jobId, startedAt, endedAt } of recentTasks) {
      if (endedAt !== undefined && endedAt <= since) continue;
      const slots =
        (widths.get(jobId.toLowerCase()) ?? 1) * (endedAt === undefined ? runningSlots / listedSlots : 1);
      runs.push({
        job: jobId,
        from: startedAt,
        until: endedAt ?? Infinity,
        nodes: Math.min(1, slots / slotsPerNode),
      });
    }
  }
  return runs;
}

export function sharesOf(runs: readonly Run[]): Map<string, number> {
  const shares = new Map<string, number>();
  for (const { job, nodes } of runs) shares.set(job, (shares.get(job) ?? 0) + nodes);
  return shares;
}

export function levelOf(
  nodes: readonly NodeInfo[],
  runs: readonly Run[],
  labelsOfJob: (job: string) => Labels | undefined,
): Level {
  const jobs = [...sharesOf(runs.filter(({ until }) => until === Infinity))].map(([job, share]): JobShare => {
    const labels = labelsOfJob(job);
    return labels ? [job, roundTo(share, 5), labels] : [job, roundTo(share, 5)];
  });
  return {
    paid: nodes.filter(isPaidFor).length,
    starting: nodes.filter(isStarting).length || undefined,
    leaving: nodes.filter(({ state }) => state === 'leavingpool').length || undefined,
    jobs: jobs.length > 0 ? jobs : undefined,
  };
}
