// How Batch's replies about tasks are read.
import { z } from 'zod';
import type { StateCounts, TaskCounts, TaskInfo } from '../../core/batch.js';
import { DAY } from '../../core/clock.js';
import { parseIsoDuration } from '../../core/duration.js';
import type { AddTaskResult } from '../../core/ports/batch.js';
import { batchErrorOf } from '../failure.js';
import { count, listOf, oneOf, outcome, resultOf, time } from './fields.js';

const DEFAULT_RETENTION = 7 * DAY;

const exitOptions = z.object({ dependencyAction: z.string().toLowerCase().optional() });

const exitConditions = z.object({
  exitCodes: listOf(z.object({ code: z.number(), exitOptions })),
  exitCodeRanges: listOf(z.object({ start: z.number(), end: z.number(), exitOptions })),
  preProcessingError: exitOptions.optional(),
  fileUploadError: exitOptions.optional(),
  default: exitOptions.optional(),
});

const execution = z.object({
  startTime: time.optional(),
  endTime: time.optional(),
  exitCode: z.number().optional(),
  result: outcome.optional(),
  failureInfo: z.object({ code: z.string().optional() }).optional(),
});

/** The rule that Batch applies to a task that failed in this way. */
function exitRuleOf(
  conditions: z.infer<typeof exitConditions>,
  { exitCode, failureInfo }: z.infer<typeof execution>,
): z.infer<typeof exitOptions> | undefined {
  if (exitCode === undefined) return conditions.preProcessingError ?? conditions.default;
  const byCode =
    conditions.exitCodes.find(({ code }) => code === exitCode) ??
    conditions.exitCodeRanges.find(({ start, end }) => start <= exitCode && exitCode <= end);
  const byUpload = failureInfo?.code?.startsWith('FileUpload') ? conditions.fileUploadError : undefined;
  return byCode?.exitOptions ?? byUpload ?? conditions.default;
}

export const task = z
  .object({
    id: z.string(),
    state: oneOf('active', 'preparing', 'running', 'completed'),
    creationTime: time,
    requiredSlots: count.default(1),
    multiInstanceSettings: z.object({ numberOfInstances: count.optional() }).optional(),
    dependsOn: z
      .object({
        taskIds: listOf(z.string()),
        taskIdRanges: listOf(z.object({ start: z.number(), end: z.number() })),
      })
      .optional(),
    nodeInfo: z.object({ nodeId: z.string().optional() }).optional(),
    executionInfo: execution.optional(),
    exitConditions: exitConditions.optional(),
    constraints: z
      .object({ retentionTime: z.string().transform(parseIsoDuration).pipe(z.number()).optional() })
      .optional(),
  })
  .transform((wire): TaskInfo => {
    const { executionInfo: run, exitConditions: conditions } = wire;
    const result = run && wire.state === 'completed' ? resultOf(run) : run?.result;
    return {
      id: wire.id,
      state: wire.state,
      createdAt: wire.creationTime,
      requiredSlots: wire.requiredSlots,
      instances: wire.multiInstanceSettings?.numberOfInstances ?? 1,
      dependsOn: wire.dependsOn,
      nodeId: wire.nodeInfo?.nodeId,
      startedAt: run?.startTime,
      endedAt: run?.endTime,
      result,
      satisfiesDependents:
        run && result === 'failure'
          ? conditions !== undefined && exitRuleOf(conditions, run)?.dependencyAction === 'satisfy'
          : undefined,
      retentionMs: wire.constraints?.retentionTime ?? DEFAULT_RETENTION,
    };
  });

const stateCounts: z.ZodType<StateCounts> = z.object({
  active: count,
  running: count,
  succeeded: count,
  failed: count,
});

export const taskCounts = z
  .object({ taskCounts: stateCounts, taskSlotCounts: stateCounts })
  .transform((wire): TaskCounts => ({ tasks: wire.taskCounts, slots: wire.taskSlotCounts }));

export const addResults = z.object({
  value: z.array(
    z.object({ taskId: z.string(), status: z.string().toLowerCase(), error: z.unknown().optional() }),
  ),
});

/** One result for each task sent, in the order sent. Batch answers in any order. */
export function resultsFor(ids: readonly string[], reply: z.infer<typeof addResults>): AddTaskResult[] {
  const unclaimed = [...reply.value];
  return ids.map((taskId) => {
    const index = unclaimed.findIndex((item) => item.taskId.toLowerCase() === taskId.toLowerCase());
    const [item] = index < 0 ? [] : unclaimed.splice(index, 1);
    if (!item) {
      const error = { code: 'NoResult', message: 'Batch did not say whether the task was added.' };
      return { taskId, outcome: 'failed', error };
    }
    if (item.status === 'success') return { taskId, outcome: 'added' };
    const error = batchErrorOf(item.error);
    if (error.code === 'TaskExists') return { taskId, outcome: 'exists' };
    return { taskId, outcome: item.status === 'clienterror' ? 'refused' : 'failed', error };
  });
}
