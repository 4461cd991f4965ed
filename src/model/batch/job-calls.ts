// Batch's calls on jobs: their checks, and what they set off.
import type { JobNodeStatus } from '../../core/batch.js';
import type { Changes, DisableTasks, JobBody } from './bodies.js';
import { noDependencies } from './dependencies.js';
import { beginEnding, disable, EMPTY_JOB_GRACE, setJobState } from './job-life.js';
import { LaggingCounts } from './lagging-counts.js';
import { addPool } from './pool-calls.js';
import { conflict, invalidProperty, missingProperty } from './refusal.js';
import type { Job } from './state.js';
import { admitTask, requireOpen } from './task-calls.js';
import { checkedJob, withChanges } from './validation.js';
import { keyOf, type World } from './world.js';

export function addJob(world: World, given: object): void {
  const body = checkedJob(given);
  const existing = world.jobs.get(keyOf(body.id));
  if (existing?.state === 'deleting') requireOpen(existing);
  if (existing) throw conflict('JobExists', `The job ${body.id} already exists.`);
  if (body.jobReleaseTask && !body.jobPreparationTask) {
    throw invalidProperty('jobReleaseTask', 'it needs a jobPreparationTask');
  }
  if (world.openJobs.size >= world.limits.jobs) {
    const message = `The account has reached its quota of ${world.limits.jobs} active jobs.`;
    throw conflict('ActiveJobAndScheduleQuotaReached', message);
  }
  const job = newJob(world, body, poolFor(world, body));
  world.jobs.set(job.key, job);
  world.openJobs.add(job);
  world.jobsOn(job.poolId).add(job);
  world.jobModified(job);
  world.after(EMPTY_JOB_GRACE, () => world.markJobDirty(job));
  if (body.jobManagerTask) admitTask(world, job, body.jobManagerTask);
}

/** The pool that the job names, or an auto pool made for it. */
function poolFor(world: World, { poolInfo }: JobBody): string {
  const { poolId, autoPoolSpecification: auto } = poolInfo;
  if (poolId && auto) throw invalidProperty('poolInfo', 'give poolId or autoPoolSpecification, not both');
  if (poolId) return poolId;
  if (!auto?.pool) throw missingProperty('poolInfo.poolId');
  const suffix = Math.floor(world.random() * 2 ** 32).toString(16);
  const id = `${auto.autoPoolIdPrefix ?? 'auto'}_${suffix}`;
  addPool(world, { ...auto.pool, id });
  return id;
}

function newJob(world: World, body: JobBody, poolId: string): Job {
  return {
    key: keyOf(body.id),
    createdAt: world.now,
    body,
    poolId,
    ledger: world.ledger(poolId),
    etag: '',
    lastModified: world.now,
    state: 'active',
    stateSince: world.now,
    tasks: new Map(),
    lanes: new Map(),
    lots: new Map(),
    ready: 0,
    runs: new Set(),
    bulkTasksNamed: 0,
    dependencies: noDependencies(),
    visits: new Map(),
    counts: new LaggingCounts(world.timings.countsLagMs),
  };
}

function openJob(world: World, jobId: string, etag?: string): Job {
  return requireOpen(world.job(jobId, etag));
}

export function patchJob(world: World, jobId: string, changes: Changes<JobBody>, etag?: string): void {
  const job = openJob(world, jobId, etag);
  const body = checkedJob(withChanges(job.body, changes));
  const terminates = (of: JobBody): boolean => of.onAllTasksComplete?.toLowerCase() === 'terminatejob';
  if (terminates(job.body) && !terminates(body)) {
    throw invalidProperty('onAllTasksComplete', 'terminatejob cannot be switched off again');
  }
  if (keyOf(body.poolInfo.poolId ?? '') !== keyOf(job.body.poolInfo.poolId ?? '')) move(world, job, body);
  job.body = body;
  world.jobModified(job);
}

function move(world: World, job: Job, body: JobBody): void {
  if (job.state !== 'disabled') {
    throw conflict(
      'OperationInvalidForCurrentState',
      `The job ${body.id} must be disabled to change its pool.`,
    );
  }
  const poolId = poolFor(world, body);
  world.markJobDirty(job);
  world.jobsOn(job.poolId).delete(job);
  world.jobsOn(poolId).add(job);
  job.ledger.tasksAdded -= job.counts.tasks.active;
  job.poolId = poolId;
  job.ledger = world.ledger(poolId);
  job.ledger.tasksAdded += job.counts.tasks.active;
}

export function disableJob(world: World, jobId: string, running: DisableTasks, etag?: string): void {
  disable(world, openJob(world, jobId, etag), running);
}

export function enableJob(world: World, jobId: string, etag?: string): void {
  const job = openJob(world, jobId, etag);
  if (job.state === 'disabling') {
    throw conflict('OperationInvalidForCurrentState', `The job ${jobId} is still being disabled.`);
  }
  if (job.state === 'disabled') setJobState(world, job, 'active');
}

export function terminateJob(world: World, jobId: string, reason: string, etag?: string): void {
  beginEnding(world, openJob(world, jobId, etag), 'terminating', reason);
}

export function deleteJob(world: World, jobId: string, etag?: string): void {
  const job = world.job(jobId, etag);
  if (job.state === 'deleting') requireOpen(job);
  beginEnding(world, job, 'deleting');
}

export function listJobNodes(job: Job): JobNodeStatus[] {
  if (!job.body.jobPreparationTask) {
    throw conflict(
      'JobPreparationTaskOrReleaseTaskNotSpecified',
      `The job ${job.body.id} has no preparation task.`,
    );
  }
  return [...job.visits].map(([node, { preparation, release }]) => ({
    poolId: node.pool.body.id,
    nodeId: node.id,
    preparation,
    release,
  }));
}
