import type { JobInfo, StateCounts, TaskCounts } from '../../../core/batch.js';
import { isFailure } from '../../../core/errors.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { attempt, known, type Reading, unknown } from '../../../core/reading.js';
import type { JobSnapshot } from '../../../scaling/facts/snapshot.js';
import type { RestingJobs } from './empty-jobs.js';

const NONE: StateCounts = { active: 0, running: 0, succeeded: 0, failed: 0 };

async function countsOf(batch: BatchPort, job: JobInfo): Promise<TaskCounts> {
  try {
    return await batch.taskCounts(job.id);
  } catch (error) {
    // Deleted since it was listed.
    if (isFailure(error, 'notFound')) return { tasks: NONE, slots: NONE };
    throw error;
  }
}

/** One request, whose answer does not lag as the counts do. */
async function hasOpenTask(batch: BatchPort, job: JobInfo): Promise<boolean> {
  try {
    const { tasks } = await batch.listTasks(job.id, { states: ['active', 'preparing', 'running'], limit: 1 });
    return tasks.length > 0;
  } catch (error) {
    if (isFailure(error, 'notFound')) return false;
    throw error;
  }
}

async function observeJob(batch: BatchPort, info: JobInfo, resting?: RestingJobs): Promise<JobSnapshot> {
  if (info.unreadable !== undefined) return { info, counts: unknown(info.unreadable) };
  const empty = resting?.get(info.id);
  if (empty) {
    if (!empty.due) return { info, counts: known(empty.counts), resting: 'unread' };
    const hasTask = await attempt(() => hasOpenTask(batch, info));
    if (!hasTask.known) return { info, counts: hasTask };
    if (!hasTask.value) return { info, counts: known(empty.counts), resting: 'checked' };
  }
  const [counts, nodes] = await Promise.all([
    attempt(() => countsOf(batch, info)),
    info.hasReleaseTask ? attempt(() => batch.listJobNodes(info.id)) : undefined,
  ]);
  return empty ? { info, counts, nodes, woken: true } : { info, counts, nodes };
}

/** Adds each job's task counts and, where it has a release task, the nodes that it has used. */
export async function observeJobs(
  batch: BatchPort,
  jobs: Reading<readonly JobInfo[]>,
  resting?: RestingJobs,
): Promise<Reading<readonly JobSnapshot[]>> {
  return jobs.known
    ? known(await Promise.all(jobs.value.map((job) => observeJob(batch, job, resting))))
    : jobs;
}
