// The calls about nodes, and how Batch's replies to them are read.
import { z } from 'zod';
import type { NodeInfo, NodeState, RecentTask, StartTaskRun } from '../../core/batch.js';
import type { NodeCalls } from '../../core/ports/batch.js';
import { checkedReply } from '../failure.js';
import type { BatchConnection } from './connection.js';
import {
  count,
  legibleIn,
  listOf,
  oneOf,
  outcome,
  resultOf,
  selectOf,
  serviceError,
  time,
} from './fields.js';

/** A node in these states is never taken for idle, so only here may a missing count mean none. */
const TASKLESS_STATES: readonly NodeState[] = [
  'creating',
  'starting',
  'waitingforstarttask',
  'starttaskfailed',
  'reimaging',
  'preempted',
  'leavingpool',
  'unusable',
  'rebooting',
  'unknown',
  'upgradingos',
  'deallocating',
  'deallocated',
];

const startTaskRun = z
  .object({
    state: oneOf('running', 'completed'),
    startTime: time,
    endTime: time.optional(),
    exitCode: z.number().optional(),
    result: outcome.optional(),
    failureInfo: serviceError.optional(),
  })
  .transform((wire): StartTaskRun => ({
    state: wire.state,
    startedAt: wire.startTime,
    endedAt: wire.endTime,
    exitCode: wire.exitCode,
    result: wire.state === 'completed' ? resultOf(wire) : wire.result,
    failure: wire.failureInfo,
  }));

const recentTask = z.object({
  jobId: z.string().optional(),
  taskId: z.string().optional(),
  executionInfo: z.object({ startTime: time.optional(), endTime: time.optional() }).optional(),
});

/** A task that has not started yet has left nothing on the node. */
function ifStarted({ jobId, taskId, executionInfo }: z.infer<typeof recentTask>): RecentTask[] {
  if (jobId === undefined || taskId === undefined || executionInfo?.startTime === undefined) return [];
  return [{ jobId, taskId, startedAt: executionInfo.startTime, endedAt: executionInfo.endTime }];
}

const node = z
  .object({
    id: z.string(),
    allocationTime: time,
    state: oneOf('idle', 'running', 'offline', ...TASKLESS_STATES),
    stateTransitionTime: time,
    lastBootTime: time.optional(),
    isDedicated: z.boolean(),
    schedulingState: oneOf('enabled', 'disabled'),
    runningTasksCount: count.optional(),
    runningTaskSlotsCount: count.optional(),
    totalTasksRun: count.optional(),
    recentTasks: listOf(recentTask),
    startTaskInfo: startTaskRun.optional(),
    errors: listOf(serviceError),
  })
  .transform((wire, context): NodeInfo => {
    const tally = (field: 'runningTasksCount' | 'runningTaskSlotsCount' | 'totalTasksRun'): number => {
      if (wire[field] === undefined && !TASKLESS_STATES.includes(wire.state)) {
        context.addIssue({ code: 'custom', path: [field], message: 'missing' });
      }
      return wire[field] ?? 0;
    };
    return {
      id: wire.id,
      allocatedAt: wire.allocationTime,
      state: wire.state,
      stateSince: wire.stateTransitionTime,
      bootedAt: wire.lastBootTime,
      dedicated: wire.isDedicated,
      schedulingEnabled: wire.schedulingState === 'enabled',
      runningTasks: tally('runningTasksCount'),
      runningSlots: tally('runningTaskSlotsCount'),
      totalTasksRun: tally('totalTasksRun'),
      recentTasks: wire.recentTasks.flatMap(ifStarted),
      startTaskRun: wire.startTaskInfo,
      errors: wire.errors,
    };
  });

function oddNode(item: unknown, why: string): NodeInfo {
  const wire = legibleIn(node, item);
  const id = wire.id ?? '';
  return {
    id,
    unreadable: why,
    allocatedAt: wire.allocationTime ?? 0,
    state: 'unknown',
    stateSince: wire.stateTransitionTime ?? 0,
    // The id of a Spot node ends so.
    dedicated: wire.isDedicated ?? !id.endsWith('_p'),
    schedulingEnabled: wire.schedulingState === 'enabled',
    runningTasks: wire.runningTasksCount ?? 0,
    runningSlots: wire.runningTaskSlotsCount ?? 0,
    totalTasksRun: wire.totalTasksRun ?? 0,
    recentTasks: [],
    errors: [],
  };
}

const fileHeaders = z.object({ 'content-length': z.string().regex(/^\d+$/).transform(Number) });

export function nodeCalls(batch: BatchConnection): NodeCalls {
  const query = { $select: selectOf(node) };
  return {
    listNodes: async (poolId) => {
      const path = ['pools', poolId, 'nodes'];
      const nodes = { item: node, otherwise: oddNode };
      return (await batch.list(`list the nodes of pool ${poolId}`, nodes, { path, query })).items;
    },
    disableScheduling: (poolId, nodeId) =>
      batch.command(`take node ${nodeId} out of scheduling`, ({ computeNode }) =>
        computeNode.disableScheduling(poolId, nodeId, { nodeDisableSchedulingOption: 'taskcompletion' }),
      ),
    enableScheduling: (poolId, nodeId) =>
      batch.command(`put node ${nodeId} back into scheduling`, ({ computeNode }) =>
        computeNode.enableScheduling(poolId, nodeId),
      ),
    rebootNode: (poolId, nodeId) =>
      batch.command(`reboot node ${nodeId}`, ({ computeNode }) =>
        computeNode.reboot(poolId, nodeId, { nodeRebootOption: 'taskcompletion' }),
      ),
    readFileTail: async (poolId, nodeId, file, bytes) => {
      const what = `read ${file} on node ${nodeId}`;
      const path = ['pools', poolId, 'nodes', nodeId, 'files', file];
      // Batch has no range that counts from the end, so the size comes first.
      const { headers } = await batch.send(what, { method: 'HEAD', path });
      const size = checkedReply(fileHeaders, headers.toJson(), what)['content-length'];
      if (size === 0 || bytes <= 0) return '';
      const range = `bytes=${Math.max(0, size - bytes)}-${size - 1}`;
      return batch.download(what, { method: 'GET', path, headers: { 'ocp-range': range } });
    },
  };
}
