import type { Deallocation } from '../../core/batch.js';
import type { FormulaPool } from './run-types.js';
import { INTERVALS } from './time.js';
import type { Value } from './values.js';

export const DEALLOCATION = '$NodeDeallocationOption';
export const DEALLOCATIONS: readonly Deallocation[] = [
  'requeue',
  'terminate',
  'taskcompletion',
  'retaineddata',
];

export interface Target {
  name: string;
  alias: string;
  field: 'targetDedicatedNodes' | 'targetLowPriorityNodes';
}

export const DEDICATED: Target = {
  name: '$TargetDedicatedNodes',
  alias: '$TargetDedicated',
  field: 'targetDedicatedNodes',
};
export const LOW_PRIORITY: Target = {
  name: '$TargetLowPriorityNodes',
  alias: '$TargetLowPriority',
  field: 'targetLowPriorityNodes',
};

/** By full name and by alias. */
export const TARGETS: ReadonlyMap<string, Target> = new Map(
  [DEDICATED, LOW_PRIORITY].flatMap((target) => [
    [target.name, target] as const,
    [target.alias, target] as const,
  ]),
);

export const POOL_VARIABLES: ReadonlyMap<string, keyof FormulaPool> = new Map([
  ['$CurrentDedicatedNodes', 'currentDedicatedNodes'],
  ['$CurrentDedicated', 'currentDedicatedNodes'],
  ['$CurrentLowPriorityNodes', 'currentLowPriorityNodes'],
  ['$TaskSlotsPerNode', 'taskSlotsPerNode'],
]);

/** Nobody has established whether Batch samples this or gives a plain number, so both work. */
export const USABLE_NODES = '$UsableNodeCount';

export const QUEUE_PREFIX = 'Queue_';
export const SIGNAL_PREFIX = 'Signal_';

/** Whether a metric is one of the config's queues or signals. */
export function isWatchedMetric(metric: string): boolean {
  return metric.startsWith(QUEUE_PREFIX) || metric.startsWith(SIGNAL_PREFIX);
}

/** Metrics go by their names without `$`. */
export const EXTRA_METRICS = ['ActiveTaskSlots', 'RunningTaskSlots', 'PendingTaskSlots', 'IdleNodeCount'];

export const RETIRED_METRICS = [
  'WallClockSeconds',
  'MemoryBytes',
  'DiskBytes',
  'DiskReadBytes',
  'DiskWriteBytes',
  'DiskReadOps',
  'DiskWriteOps',
  'NetworkInBytes',
  'NetworkOutBytes',
  'SampleNodeCount',
];

export const METRICS: readonly string[] = [
  'PendingTasks',
  'ActiveTasks',
  'RunningTasks',
  'SucceededTasks',
  'FailedTasks',
  'PreemptedNodeCount',
  'UsableNodeCount',
  'CurrentDedicatedNodes',
  'CurrentLowPriorityNodes',
  'CPUPercent',
  ...EXTRA_METRICS,
  ...RETIRED_METRICS,
];

const METRIC_BY_VARIABLE = new Map(METRICS.map((metric) => [`$${metric}`, metric])).set(
  '$CurrentDedicated',
  'CurrentDedicatedNodes',
);

/** The metric whose samples a variable gives, if it gives any. */
export function metricOf(name: string): string | undefined {
  return (
    METRIC_BY_VARIABLE.get(name) ??
    (name.startsWith('$') && isWatchedMetric(name.slice(1)) ? name.slice(1) : undefined)
  );
}

export const CONSTANTS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ...INTERVALS,
  ...DEALLOCATIONS.map((word) => [word, word] as const),
]);

export const BUILT_IN_NAMES: readonly string[] = [
  ...new Set([
    ...TARGETS.keys(),
    DEALLOCATION,
    ...POOL_VARIABLES.keys(),
    ...METRIC_BY_VARIABLE.keys(),
    ...CONSTANTS.keys(),
  ]),
];

/** Formulas that are older than signals may have a variable of their own by such a name. */
export function mayBeOwn(name: string): boolean {
  return name.startsWith(`$${SIGNAL_PREFIX}`);
}

export function isReadOnly(name: string): boolean {
  if (mayBeOwn(name)) return false;
  return CONSTANTS.has(name) || POOL_VARIABLES.has(name) || metricOf(name) !== undefined;
}

/** Takes any letter case. */
export function deallocationOf(word: string): Deallocation | undefined {
  const lower = word.toLowerCase();
  return DEALLOCATIONS.find((option) => option === lower);
}
