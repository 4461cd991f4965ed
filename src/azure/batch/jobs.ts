// The calls about jobs and their tasks, and how Batch's replies about jobs are read.
import { z } from 'zod';
import type { JobInfo, JobNodeStatus } from '../../core/batch.js';
import type { JobCalls } from '../../core/ports/batch.js';
import type { BatchConnection } from './connection.js';
import { legibleIn, nameValue, oneOf, outcome, resultOf, selectOf, time } from './fields.js';
import { addResults, resultsFor, task, taskCounts } from './tasks.js';

const onPool = z.object({ poolId: z.string().optional() }).optional();

const job = z
  .object({
    id: z.string(),
    eTag: z.string(),
    creationTime: time,
    state: oneOf('active', 'disabling', 'disabled', 'enabling', 'terminating', 'completed', 'deleting'),
    stateTransitionTime: time,
    poolInfo: onPool,
    executionInfo: onPool,
    priority: z.number().default(0),
    maxParallelTasks: z.number().default(-1),
    usesTaskDependencies: z.boolean().default(false),
    jobPreparationTask: z.object({}).optional(),
    jobReleaseTask: z.object({}).optional(),
    metadata: z.array(nameValue).optional(),
    jobManagerTask: z
      .object({
        id: z.string(),
        runExclusive: z.boolean().default(true),
        allowLowPriorityNode: z.boolean().default(true),
      })
      .optional(),
  })
  .transform(({ jobManagerTask: manager, ...wire }): JobInfo => ({
    id: wire.id,
    etag: wire.eTag,
    createdAt: wire.creationTime,
    state: wire.state,
    stateSince: wire.stateTransitionTime,
    // For a job with an auto pool, only `executionInfo` has the pool's id.
    poolId: wire.poolInfo?.poolId ?? wire.executionInfo?.poolId,
    priority: wire.priority,
    maxParallelTasks: wire.maxParallelTasks < 0 ? undefined : wire.maxParallelTasks,
    usesTaskDependencies: wire.usesTaskDependencies,
    hasPreparationTask: wire.jobPreparationTask !== undefined,
    hasReleaseTask: wire.jobReleaseTask !== undefined,
    metadata: wire.metadata,
    manager: manager && {
      taskId: manager.id,
      exclusive: manager.runExclusive,
      allowSpot: manager.allowLowPriorityNode,
    },
  }));

/** It is taken for active, so that it keeps its pool's nodes. */
function oddJob(item: unknown, why: string): JobInfo {
  const wire = legibleIn(job, item);
  return {
    id: wire.id ?? '',
    unreadable: why,
    etag: wire.eTag ?? '',
    createdAt: wire.creationTime ?? 0,
    state: wire.state ?? 'active',
    stateSince: wire.stateTransitionTime ?? 0,
    poolId: wire.poolInfo?.poolId ?? wire.executionInfo?.poolId,
    priority: 0,
    usesTaskDependencies: false,
    hasPreparationTask: false,
    hasReleaseTask: false,
  };
}

const run = z.object({
  state: oneOf('running', 'completed'),
  result: outcome.optional(),
  exitCode: z.number().optional(),
  failureInfo: z.object({}).optional(),
});

function preparationOf(wire: z.output<typeof run> | undefined): JobNodeStatus['preparation'] {
  if (wire?.state !== 'completed') return 'running';
  return resultOf(wire) === 'success' ? 'succeeded' : 'failed';
}

const jobNode = z
  .object({
    poolId: z.string(),
    nodeId: z.string(),
    jobPreparationTaskExecutionInfo: run.optional(),
    jobReleaseTaskExecutionInfo: run.optional(),
  })
  .transform((wire): JobNodeStatus => ({
    poolId: wire.poolId,
    nodeId: wire.nodeId,
    preparation: preparationOf(wire.jobPreparationTaskExecutionInfo),
    release: wire.jobReleaseTaskExecutionInfo?.state ?? 'notStarted',
  }));

export function jobCalls(batch: BatchConnection): JobCalls {
  const $select = selectOf(job);
  return {
    listJobs: async (which) => {
      const query = { $select, $filter: which === 'open' ? "state ne 'completed'" : undefined };
      return (await batch.list('list jobs', { item: job, otherwise: oddJob }, { path: ['jobs'], query }))
        .items;
    },
    getJob: (id) =>
      batch.read(`read job ${id}`, job, { method: 'GET', path: ['jobs', id], query: { $select } }),
    taskCounts: (id) =>
      batch.read(`count the tasks of job ${id}`, taskCounts, {
        method: 'GET',
        path: ['jobs', id, 'taskcounts'],
      }),
    listTasks: async (id, { states, limit }) => {
      if (states?.length === 0) return { tasks: [], complete: true };
      const $filter = states?.map((state) => `state eq '${state}'`).join(' or ');
      const call = { path: ['jobs', id, 'tasks'], query: { $select: selectOf(task), $filter } };
      const { items, complete } = await batch.list(
        `list the tasks of job ${id}`,
        { item: task, otherwise: () => undefined },
        call,
        limit,
      );
      const tasks = items.filter((item) => item !== undefined);
      return { tasks, complete: complete && tasks.length === items.length };
    },
    listJobNodes: async (id) => {
      const path = ['jobs', id, 'jobpreparationandreleasetaskstatus'];
      return (await batch.list(`list the nodes that job ${id} has used`, jobNode, { path })).items;
    },
    addJob: async (body) => {
      await batch.send(`add job ${body.id}`, { method: 'POST', path: ['jobs'], body });
    },
    addTasks: async (id, tasks) => {
      if (tasks.length === 0) return [];
      const call = {
        method: 'POST',
        path: ['jobs', id, 'addtaskcollection'],
        body: { value: tasks },
      } as const;
      const reply = await batch.read(`add tasks to job ${id}`, addResults, call);
      const ids = tasks.map((sent) => sent.id);
      return resultsFor(ids, reply);
    },
    disableJob: (id) => batch.command(`disable job ${id}`, (client) => client.job.disable(id, 'wait')),
    enableJob: (id) => batch.command(`enable job ${id}`, (client) => client.job.enable(id)),
    moveJob: (id, poolId) =>
      batch.command(`move job ${id} to pool ${poolId}`, (client) =>
        client.job.patch(id, { poolInfo: { poolId } }),
      ),
  };
}
