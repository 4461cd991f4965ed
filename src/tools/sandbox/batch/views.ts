// The model's records as Batch's REST API shows them.
import type { NodeInfo, NodeState, ServiceError, StartTask, StateCounts } from '../../../core/batch.js';
import { isoTime } from '../../../core/clock.js';
import { formatIsoDuration } from '../../../core/duration.js';
import { perKey } from '../../../core/per-key.js';
import type {
  AutoScaleRun,
  JobRecord,
  NodeRecord,
  NodeStateCounts,
  PoolBody,
  PoolRecord,
  TaskRecord,
} from '../../../model/batch/index.js';
import { inVersion, withDefaults, withoutSecrets, withPoolDefaults } from './stored.js';
import { type Json, SLIMMED_SINCE } from './validate.js';

/** Each state, and its name in the node counts. */
export const NODE_STATES: Record<NodeState, string> = {
  creating: 'creating',
  starting: 'starting',
  waitingforstarttask: 'waitingForStartTask',
  starttaskfailed: 'startTaskFailed',
  idle: 'idle',
  running: 'running',
  rebooting: 'rebooting',
  reimaging: 'reimaging',
  offline: 'offline',
  unusable: 'unusable',
  unknown: 'unknown',
  leavingpool: 'leavingPool',
  preempted: 'preempted',
  upgradingos: 'upgradingOS',
  deallocating: 'deallocating',
  deallocated: 'deallocated',
};

export function timeIfAny(time: number | undefined): string | undefined {
  return time === undefined ? undefined : isoTime(time);
}

/** Batch leaves an empty list out. */
function unlessEmpty<T>(items: readonly T[]): readonly T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function failureView(failure: ServiceError | undefined): Json | undefined {
  return failure && { category: 'usererror', ...failure };
}

export function autoScaleRunView({ at, results, error }: AutoScaleRun): Json {
  return { timestamp: isoTime(at), results, error };
}

export function poolView(record: PoolRecord, origin: string, apiVersion: string): Json {
  const { info, autoScaleRun } = record;
  const view = poolBodyView(apiVersion)(record.body);
  return {
    ...view,
    taskSchedulingPolicy: {
      ...(view.taskSchedulingPolicy as Json),
      nodeFillType: info.fill === 'pack' ? 'Pack' : 'Spread',
    },
    id: info.id,
    url: `${origin}/pools/${info.id}`,
    eTag: info.etag,
    lastModified: isoTime(record.lastModified),
    creationTime: isoTime(info.createdAt),
    state: info.state,
    stateTransitionTime: isoTime(record.stateSince),
    allocationState: info.allocation,
    allocationStateTransitionTime: isoTime(info.allocationSince),
    vmSize: info.vmSize,
    resizeTimeout: formatIsoDuration(record.resizeTimeoutMs),
    resizeErrors: unlessEmpty(info.resizeErrors),
    currentDedicatedNodes: info.current.dedicated,
    currentLowPriorityNodes: info.current.spot,
    targetDedicatedNodes: info.target.dedicated,
    targetLowPriorityNodes: info.target.spot,
    enableAutoScale: info.autoScale !== undefined,
    autoScaleFormula: info.autoScale?.formula,
    autoScaleEvaluationInterval: info.autoScale?.interval,
    autoScaleRun: info.autoScale && autoScaleRun && autoScaleRunView(autoScaleRun),
    metadata: unlessEmpty(info.metadata),
    applicationPackageReferences: unlessEmpty(info.applicationPackages),
    certificateReferences: apiVersion < SLIMMED_SINCE ? (record.body.certificateReferences ?? []) : undefined,
  };
}

/** The model gives the same object until the thing changes, so a pass over a quiet account redoes little. */
function remembered<Key extends object, View>(view: (key: Key) => View): (key: Key) => View {
  const views = new WeakMap<Key, View>();
  return (key) => {
    const shown = views.get(key) ?? view(key);
    views.set(key, shown);
    return shown;
  };
}

const poolBodyView = perKey((apiVersion) =>
  remembered(({ tags: _onlyInResourceManager, ...body }: PoolBody) =>
    inVersion(withoutSecrets(withPoolDefaults(body)), apiVersion),
  ),
);

const startTaskView = remembered(
  (startTask: StartTask) => withoutSecrets(withDefaults({ startTask })).startTask,
);

function recentTasksView(info: NodeInfo): Json[] {
  return info.recentTasks.map(({ jobId, taskId, startedAt, endedAt }) => ({
    jobId,
    taskId,
    taskState: endedAt === undefined ? 'running' : 'completed',
    executionInfo: { startTime: isoTime(startedAt), endTime: timeIfAny(endedAt) },
  }));
}

const nodeInfoView = remembered((info: NodeInfo) => {
  const run = info.startTaskRun;
  return {
    id: info.id,
    state: info.state,
    schedulingState: info.schedulingEnabled ? 'enabled' : 'disabled',
    stateTransitionTime: isoTime(info.stateSince),
    lastBootTime: timeIfAny(info.bootedAt),
    allocationTime: isoTime(info.allocatedAt),
    affinityId: `TVM:${info.id}`,
    totalTasksRun: info.totalTasksRun,
    runningTasksCount: info.runningTasks,
    runningTaskSlotsCount: info.runningSlots,
    recentTasks: unlessEmpty(recentTasksView(info)),
    startTaskInfo: run && {
      state: run.state,
      startTime: isoTime(run.startedAt),
      endTime: timeIfAny(run.endedAt),
      exitCode: run.exitCode,
      result: run.result,
      failureInfo: failureView(run.failure),
    },
    errors: unlessEmpty(info.errors),
    isDedicated: info.dedicated,
  };
});

export function nodeView(
  record: NodeRecord,
  pool: { url: string; vmSize: string },
  apiVersion: string,
): Json {
  const view = nodeInfoView(record.info);
  return {
    url: `${pool.url}/nodes/${view.id}`,
    vmSize: pool.vmSize,
    totalTasksSucceeded: record.totalTasksSucceeded,
    startTask: record.startTask && startTaskView(record.startTask),
    certificateReferences: apiVersion < SLIMMED_SINCE && record.info.bootedAt !== undefined ? [] : undefined,
    ...view,
    startTaskInfo: view.startTaskInfo && { retryCount: record.startTaskRetries, ...view.startTaskInfo },
  };
}

export function nodeCountsView(counts: NodeStateCounts): Json {
  const byName = Object.entries(NODE_STATES).map(
    ([state, name]) => [name, counts[state as NodeState] ?? 0] as const,
  );
  return { ...Object.fromEntries(byName), total: byName.reduce((sum, [, count]) => sum + count, 0) };
}

/** Batch's way to say for ever. */
const NO_CONSTRAINTS = { maxWallClockTime: 'P10675199DT2H48M5.4775807S', maxTaskRetryCount: 0 };

export function jobView(
  { info, body, lastModified, endedAt, terminateReason }: JobRecord,
  origin: string,
): Json {
  return {
    onAllTasksComplete: 'noaction',
    onTaskFailure: 'noaction',
    allowTaskPreemption: false,
    ...withoutSecrets(body),
    constraints: { ...NO_CONSTRAINTS, ...(body.constraints as Json | undefined) },
    url: `${origin}/jobs/${info.id}`,
    eTag: info.etag,
    lastModified: isoTime(lastModified),
    creationTime: isoTime(info.createdAt),
    state: info.state,
    stateTransitionTime: isoTime(info.stateSince),
    priority: info.priority,
    maxParallelTasks: info.maxParallelTasks ?? -1,
    usesTaskDependencies: info.usesTaskDependencies,
    executionInfo: {
      startTime: isoTime(info.createdAt),
      endTime: timeIfAny(endedAt),
      poolId: info.poolId,
      terminateReason,
    },
  };
}

export function stateCountsView(counts: StateCounts): Json {
  return { ...counts, completed: counts.succeeded + counts.failed };
}

export function taskView(record: TaskRecord, jobUrl: string): Json {
  const { info, body } = record;
  return {
    ...withDefaults({ userIdentity: { autoUser: {} }, ...withoutSecrets(body) }),
    url: `${jobUrl}/tasks/${info.id}`,
    eTag: record.etag,
    creationTime: isoTime(info.createdAt),
    lastModified: isoTime(info.createdAt),
    state: info.state,
    stateTransitionTime: isoTime(record.stateSince),
    requiredSlots: info.requiredSlots,
    constraints: {
      ...NO_CONSTRAINTS,
      retentionTime: formatIsoDuration(info.retentionMs),
      ...body.constraints,
    },
    executionInfo: {
      startTime: timeIfAny(info.startedAt),
      endTime: timeIfAny(info.endedAt),
      exitCode: record.exitCode,
      result: info.result,
      failureInfo: failureView(record.failure),
      retryCount: record.retryCount,
      requeueCount: record.requeueCount,
    },
    nodeInfo:
      info.nodeId === undefined
        ? undefined
        : { affinityId: `TVM:${info.nodeId}`, poolId: record.poolId, nodeId: info.nodeId },
  };
}
