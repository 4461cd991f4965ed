// Nextflow leaves hundreds of empty jobs behind. Those that have long been empty are read in turns.
import type { PoolConfig } from '../../../config/config.js';
import type { JobInfo, TaskCounts } from '../../../core/batch.js';
import { MINUTE, PASS_INTERVAL } from '../../../core/clock.js';
import type { JobSnapshot, PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import { insightFor, signatureOf } from '../../../scaling/work/insight.js';
import { familyOfOther } from '../../lineage/names.js';
import { isUnderWay, lineageOf } from '../../lineage/state.js';
import { mayStopTasks } from '../../ownership/safe-formula.js';
import { type AccountState, type PoolState, poolStateOf } from '../../state/state.js';

const LONG_EMPTY = 5 * MINUTE;
/** So few cost no more to read in every pass than a turn of many does. */
const FEW = 15;
const LEAST_IN_A_TURN = 30;
/** Every job has had its turn after this many passes, so a new task is seen within two minutes. */
const TURNS = 10;

/** A job as it was last read, with no task waiting or running. */
interface EmptyJob {
  info: JobInfo;
  counts: TaskCounts;
  since: number;
  readAt: number;
}

/** The long-empty jobs of one pass, by id. One that is `due` is asked whether it has a task. */
export type RestingJobs = ReadonlyMap<string, EmptyJob & { due: boolean }>;

function isUnchanged(before: JobInfo, info: JobInfo): boolean {
  return before.etag === info.etag && before.createdAt === info.createdAt && before.state === info.state;
}

/** Whether a list of its tasks says other than its counts, or is newer: another instance may have run that pass. */
function wasSeenWithTasks({ info, counts, readAt }: EmptyJob, { work }: PoolState): boolean {
  const insight = insightFor(work?.jobs, info);
  if (!insight || insight.ready.length + insight.blocked + insight.running === 0) return false;
  return insight.asOf >= readAt || insight.signature === signatureOf(info, counts);
}

/** Announced work may be in any job, and a replacement empties or deletes a pool on the word of its jobs. */
function needsEveryJob({ id, recount }: PoolState, { lineages }: AccountState): boolean {
  return recount !== undefined || isUnderWay(lineageOf(lineages, familyOfOther(lineages, id) ?? id));
}

/** Undefined where none of the jobs is resting. */
export function restingAmong(jobs: readonly JobInfo[], resting: RestingJobs): RestingJobs | undefined {
  const own = jobs.flatMap(({ id }) => resting.get(id) ?? []);
  return own.length > 0 ? new Map(own.map((job) => [job.info.id, job])) : undefined;
}

/**
 * The resting jobs that can go on resting, now that the pool's nodes have been read. A formula that may stop
 * tasks is given every job while it has any to stop.
 */
export function stillResting(
  resting: RestingJobs,
  { policy }: PoolConfig,
  read: PoolSnapshot['nodes'],
): RestingJobs {
  const nodes = read.known ? read.value : [];
  const hasTasksToLose = !read.known || nodes.some(({ runningTasks }) => runningTasks > 0);
  if (hasTasksToLose && policy.kind === 'formula' && mayStopTasks(policy.text)) return new Map();
  const lastRan = new Map<string, number>();
  for (const { jobId, endedAt = Infinity } of nodes.flatMap(({ recentTasks }) => recentTasks)) {
    const key = jobId.toLowerCase();
    lastRan.set(key, Math.max(endedAt, lastRan.get(key) ?? 0));
  }
  return new Map([...resting].filter(([id, { readAt }]) => (lastRan.get(id.toLowerCase()) ?? 0) <= readAt));
}

/** Only a cache: an instance that knows nothing reads every job. */
export class EmptyJobs {
  private known = new Map<string, EmptyJob>();

  /** Those that have waited longest are due. So is any that a late pass would otherwise leave for too long. */
  resting(jobs: readonly JobInfo[], state: AccountState, now: number): RestingJobs {
    if (this.known.size <= FEW) return new Map();
    const line = jobs.flatMap((info) => {
      const job = this.known.get(info.id);
      if (!job || !isUnchanged(job.info, info) || now - job.since < LONG_EMPTY) return [];
      const pool = poolStateOf(state, info.poolId ?? '');
      return needsEveryJob(pool, state) || wasSeenWithTasks(job, pool) ? [] : job;
    });
    line.sort((a, b) => a.readAt - b.readAt);
    const turn = Math.max(LEAST_IN_A_TURN, Math.ceil(line.length / TURNS));
    const isDue = ({ readAt }: EmptyJob, place: number): boolean =>
      place < turn || now - readAt >= TURNS * PASS_INTERVAL;
    return new Map(line.map((job, place) => [job.info.id, { ...job, due: isDue(job, place) }]));
  }

  remember(pools: readonly PoolSnapshot[], state: AccountState, now: number): void {
    const jobs = pools.flatMap((pool) => (pool.jobs.known ? pool.jobs.value : []));
    const known = new Map<string, EmptyJob>();
    for (const job of jobs.length > FEW ? jobs : []) {
      const empty = this.asEmpty(job, state, now);
      if (empty) known.set(job.info.id, empty);
    }
    this.known = known;
  }

  private asEmpty(job: JobSnapshot, state: AccountState, now: number): EmptyJob | undefined {
    const { info, counts, look, resting, woken } = job;
    const before = this.known.get(info.id);
    if (!counts.known || resting === 'unread') return before;
    const { active, running } = counts.value.tasks;
    // A release task keeps nodes from leaving, so its job is always read.
    if (active + running > 0 || woken || look?.open.tasks.length || info.hasReleaseTask) return undefined;
    const isAsBefore = before && signatureOf(before.info, before.counts) === signatureOf(info, counts.value);
    // Of a job that this instance has not watched, the last list of its tasks says when it last had work.
    const lastWork = insightFor(poolStateOf(state, info.poolId ?? '').work?.jobs, info)?.asOf;
    const firstSince = this.known.size > 0 ? now : Math.max(info.stateSince, lastWork ?? 0);
    return { info, counts: counts.value, since: isAsBefore ? before.since : firstSince, readAt: now };
  }
}
