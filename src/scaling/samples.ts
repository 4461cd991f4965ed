// The metrics that formulas read, recorded pass by pass in place of Batch's own.
import { SECOND } from '../core/clock.js';
import type { SampleSeries } from '../formula/language/run-types.js';
import type { Backlog } from '../signals/backlog.js';
import type { Situation } from './facts/desired-size.js';

export const SAMPLE_PERIOD = 30 * SECOND;

/** Unchanged values are stored only now and then, so a gap this short is not a gap in what was seen. */
const BRIDGED_SLOTS = 3;

/** Null is a value that could not be read. */
type Values = readonly (number | null)[];

/**
 * One sample of each metric per 30-second slot. The newest slot is rewritten by every pass, so it has
 * no lag. A row is kept only where something changed, and holds until the next row.
 */
export interface SampleHistory {
  metrics: readonly string[];
  rows: readonly { slot: number; values: Values }[];
  /** When the newest sample was taken. */
  asOf: number;
}

const TASK_METRICS: readonly string[] = [
  'ActiveTasks',
  'RunningTasks',
  'PendingTasks',
  'SucceededTasks',
  'FailedTasks',
  'ActiveTaskSlots',
  'RunningTaskSlots',
  'PendingTaskSlots',
];
const POOL_METRICS = [
  ...TASK_METRICS,
  'IdleNodeCount',
  'UsableNodeCount',
  'PreemptedNodeCount',
  'CurrentDedicatedNodes',
  'CurrentLowPriorityNodes',
];

export interface Sample {
  metrics: readonly string[];
  values: Values;
}

export function sampleOfPool({ info, work, inventory, backlog }: Situation): Sample {
  const { waitingTasks, runningTasks, waitingSlots, runningSlots } = work;
  const values: (number | null)[] =
    work.unknown.length > 0
      ? TASK_METRICS.map(() => null)
      : [
          waitingTasks,
          runningTasks,
          waitingTasks + runningTasks,
          work.succeededTasks,
          work.failedTasks,
          waitingSlots,
          runningSlots,
          waitingSlots + runningSlots,
        ];
  if (inventory)
    values.push(inventory.ready.length - inventory.busy, inventory.ready.length, inventory.preempted.length);
  else values.push(null, null, null);
  values.push(info.current.dedicated, info.current.spot);
  return withBacklog({ metrics: POOL_METRICS, values }, backlog);
}

export function withBacklog(sample: Sample, { parts }: Backlog): Sample {
  if (parts.length === 0) return sample;
  return {
    metrics: [...sample.metrics, ...parts.map(({ metric }) => metric)],
    values: [...sample.values, ...parts.map(({ amount }) => amount)],
  };
}

function slotOf(time: number): number {
  return Math.floor(time / SAMPLE_PERIOD);
}

function same<T>(a: readonly T[], b: readonly T[] | undefined): boolean {
  return a === b || (a.length === b?.length && a.every((value, index) => value === b[index]));
}

/** The rows with one column per metric of `metrics`, for when the config's queues or signals have changed. */
function rowsFor(history: SampleHistory, metrics: readonly string[]): SampleHistory['rows'] {
  if (same(metrics, history.metrics)) return history.rows;
  const columns = metrics.map((metric) => history.metrics.indexOf(metric));
  return history.rows.map(({ slot, values }) => ({
    slot,
    values: columns.map((column) => values[column] ?? null),
  }));
}

export function recordSample(
  history: SampleHistory | undefined,
  { metrics, values }: Sample,
  now: number,
  keepFor: number,
): SampleHistory {
  if (!history) return { metrics, rows: [{ slot: slotOf(now), values }], asOf: now };
  // Instances' clocks differ a little, and history must not run backwards.
  const asOf = Math.max(now, history.asOf);
  const [slot, lastSlot] = [slotOf(asOf), slotOf(history.asOf)];
  const earlier = rowsFor(history, metrics);
  const gap = slot - lastSlot - 1 > BRIDGED_SLOTS;
  if (!gap && same(values, earlier.at(-1)?.values)) return { metrics, rows: earlier, asOf };

  const oldest = slotOf(asOf - keepFor);
  let first = 0;
  while ((earlier[first + 1]?.slot ?? Infinity) <= oldest) first++;
  const rows = earlier.slice(first, earlier.at(-1)?.slot === slot ? -1 : undefined);
  if (gap) rows.push({ slot: lastSlot + 1, values: metrics.map(() => null) });
  if (!same(values, rows.at(-1)?.values)) rows.push({ slot, values });
  return { metrics, rows, asOf };
}

/** One metric as a formula sees it, with the newest sample taken at `now`. */
export function seriesOf(history: SampleHistory, metric: string, now: number, keepFor: number): SampleSeries {
  const column = history.metrics.indexOf(metric);
  const newestSlot = slotOf(history.asOf);
  const oldestSlot = slotOf(history.asOf - keepFor);
  const slotAt = (time: number): number => newestSlot + Math.floor((time - now) / SAMPLE_PERIOD);

  /** Up to `most` samples from the slots `from` to `to`, newest first, and the slot of the last one. */
  function collect(from: number, to: number, most: number): { samples: number[]; oldest?: number } {
    const samples: number[] = [];
    const floor = Math.max(from, oldestSlot);
    let oldest: number | undefined;
    let slot = Math.min(to, newestSlot);
    for (let index = history.rows.length - 1; slot >= floor && samples.length < most; index--) {
      const row = history.rows[index];
      if (!row) break;
      const value = row.values[column] ?? null;
      if (value === null) slot = Math.min(slot, row.slot - 1);
      else {
        for (; slot >= row.slot && slot >= floor && samples.length < most; slot--) {
          samples.push(value);
          oldest = slot;
        }
      }
    }
    return { samples, oldest };
  }

  return {
    between: (after, until) => collect(slotAt(after) + 1, slotAt(until), Infinity).samples.reverse(),
    newest: (count) => collect(oldestSlot, newestSlot, count).samples.reverse(),
    count: () => collect(oldestSlot, newestSlot, Infinity).samples.length,
    beginTime: () => {
      const { oldest } = collect(oldestSlot, newestSlot, Infinity);
      return oldest === undefined ? undefined : now - (newestSlot - oldest) * SAMPLE_PERIOD;
    },
  };
}
