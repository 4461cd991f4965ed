// Snapshots of the model's insides. Those that every pass reads are kept until the thing changes.
import type { JobInfo, NodeInfo, PoolInfo, TaskCounts, TaskInfo } from '../../core/batch.js';
import type { JobRecord, PoolNodeCounts, PoolRecord, TaskRecord } from './records.js';
import type { Job, Node, Pool, Task } from './state.js';
import { satisfiesDependents } from './task-spec.js';
import type { World } from './world.js';

const NONE: readonly never[] = [];

export function poolList(world: World): PoolInfo[] {
  return (world.poolList ??= [...world.pools.values()].map(poolInfo));
}

export function poolInfo(pool: Pool): PoolInfo {
  const { body, autoScale } = pool;
  const machine = body.virtualMachineConfiguration;
  return (pool.info ??= {
    id: body.id,
    etag: pool.etag,
    createdAt: pool.createdAt,
    state: pool.state,
    allocation: pool.allocation,
    allocationSince: pool.allocationSince,
    vmSize: pool.size.name,
    slotsPerNode: pool.slots,
    fill: body.taskSchedulingPolicy?.nodeFillType?.toLowerCase() === 'pack' ? 'pack' : 'spread',
    target: pool.target,
    current: { ...pool.current },
    resizeTimeoutMs: pool.resizeTimeoutMs,
    resizeErrors: pool.resizeErrors,
    autoScale: autoScale && { formula: autoScale.formula, interval: autoScale.interval },
    startTask: body.startTask,
    metadata: body.metadata ?? NONE,
    image: machine?.imageReference,
    nodeAgentSku: machine?.nodeAgentSKUId,
    extensions: machine?.extensions ?? NONE,
    applicationPackages: body.applicationPackageReferences ?? NONE,
    identities: body.identity?.userAssignedIdentities ?? NONE,
  });
}

export function poolRecord(pool: Pool): PoolRecord {
  const { body, lastModified, stateSince, resizeTimeoutMs } = pool;
  const last = pool.autoScale?.last;
  const autoScaleRun = last && { at: last.at, results: last.run.results, error: last.run.error };
  return { info: poolInfo(pool), body, lastModified, stateSince, resizeTimeoutMs, autoScaleRun };
}

export function nodeList(pool: Pool): NodeInfo[] {
  if (pool.nodeList) return pool.nodeList;
  const list: NodeInfo[] = [];
  for (const node of pool.nodes.values()) list.push(nodeInfo(node));
  return (pool.nodeList = list);
}

export function nodeInfo(node: Node): NodeInfo {
  return (node.info ??= {
    id: node.id,
    allocatedAt: node.allocatedAt,
    state: node.state,
    stateSince: node.stateSince,
    bootedAt: node.bootedAt,
    dedicated: node.kind === 'dedicated',
    schedulingEnabled: node.schedulingEnabled,
    runningTasks: node.runs.length,
    runningSlots: node.usedSlots,
    totalTasksRun: node.totalTasksRun,
    recentTasks: [
      ...node.endedTasks,
      ...node.runs.map(({ task, startedAt }) => ({ jobId: task.job.body.id, taskId: task.id, startedAt })),
    ],
    startTaskRun: node.startTaskRun,
    errors: node.errors,
  });
}

export function nodeCounts(pool: Pool): PoolNodeCounts {
  const counts: PoolNodeCounts = { poolId: pool.body.id, dedicated: {}, spot: {} };
  for (const { kind, state } of pool.nodes.values()) counts[kind][state] = (counts[kind][state] ?? 0) + 1;
  return counts;
}

export function jobList(world: World, which: 'open' | 'all'): JobInfo[] {
  return (world.jobLists[which] ??= [...world.jobs.values()]
    .filter((job) => which === 'all' || job.state !== 'completed')
    .map(jobInfo));
}

export function jobInfo(job: Job): JobInfo {
  const { id, priority = 0, maxParallelTasks = -1, jobManagerTask: manager } = job.body;
  return (job.info ??= {
    id,
    etag: job.etag,
    createdAt: job.createdAt,
    state: job.state,
    stateSince: job.stateSince,
    poolId: job.poolId,
    priority,
    maxParallelTasks: maxParallelTasks > 0 ? maxParallelTasks : undefined,
    usesTaskDependencies: job.body.usesTaskDependencies ?? false,
    hasPreparationTask: job.body.jobPreparationTask !== undefined,
    hasReleaseTask: job.body.jobReleaseTask !== undefined,
    metadata: job.body.metadata,
    manager: manager && {
      taskId: manager.id,
      exclusive: manager.runExclusive !== false,
      allowSpot: manager.allowLowPriorityNode !== false,
    },
  });
}

export function jobRecord(job: Job): JobRecord {
  const { body, lastModified, endedAt, terminateReason } = job;
  return { info: jobInfo(job), body, lastModified, endedAt, terminateReason };
}

export function reportedCounts(world: World, job: Job): TaskCounts {
  if (job.wrongCounts && world.now < job.wrongCounts.until) return job.wrongCounts.counts;
  const counts = job.counts.lagged(world.now);
  if (job.state === 'active' || !world.quirks.stoppedJobsCountNoActive) return counts;
  return { tasks: { ...counts.tasks, active: 0 }, slots: { ...counts.slots, active: 0 } };
}

export function taskInfo(task: Task): TaskInfo {
  const { spec, outcome, lastRun } = task;
  const { dependsOn } = spec.body;
  const run = task.state === 'active' ? undefined : lastRun;
  return {
    id: task.id,
    state: task.state,
    createdAt: task.createdAt,
    requiredSlots: spec.slots,
    instances: spec.instances,
    dependsOn: dependsOn && { taskIds: dependsOn.taskIds ?? [], taskIdRanges: dependsOn.taskIdRanges ?? [] },
    nodeId: run?.nodes[0].id,
    startedAt: run?.startedAt,
    endedAt: outcome && task.stateSince,
    result: outcome && (outcome.failure ? 'failure' : 'success'),
    satisfiesDependents: outcome?.failure && satisfiesDependents(task),
    retentionMs: spec.retentionMs,
  };
}

export function taskEtag({ serial, stateSince }: Task): string {
  return `0x${(serial.toString(16) + Math.floor(stateSince).toString(16)).toUpperCase()}`;
}

export function taskRecord(task: Task): TaskRecord {
  const { id, stateSince, retryCount, requeueCount, runs } = task;
  return {
    info: taskInfo(task),
    body: { ...task.spec.body, id },
    etag: taskEtag(task),
    stateSince,
    poolId: task.lastRun?.nodes[0].pool.body.id,
    ...task.outcome,
    retryCount,
    requeueCount,
    runs,
  };
}
