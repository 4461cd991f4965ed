import { DAY } from '../../core/clock.js';

/** The longest that a workload may last. */
export const MAX_SPAN = 731 * DAY;

/** One task of a recorded workload. Times are seconds from the start of the trace. */
export interface TraceTask {
  submitSeconds: number;
  durationSeconds: number;
  /** How many such tasks arrive together. */
  count: number;
  /** The slots of one node that each takes. The default is 1. */
  slots?: number;
  /** What it needs on each of its nodes. */
  memoryGiB?: number;
}

/** By submission. Ties are ordered too, so that the order of a trace's rows never matters. */
export function inQueueOrder(a: TraceTask, b: TraceTask): number {
  const [slotsOfA, slotsOfB] = [a.slots ?? 1, b.slots ?? 1];
  return (
    a.submitSeconds - b.submitSeconds ||
    a.durationSeconds - b.durationSeconds ||
    a.count * slotsOfA - b.count * slotsOfB ||
    slotsOfA - slotsOfB ||
    (a.memoryGiB ?? 0) - (b.memoryGiB ?? 0)
  );
}

export interface NodeRoom {
  slotsPerNode: number;
  /** Without it, tasks' memory does not count. */
  memoryGiB?: number;
}

/**
 * The tasks that Batch is given. Each takes its slots or its share of the node's memory, whichever is
 * more, as Nextflow has it. One that is wider than a node becomes a task on each of several whole nodes.
 */
export function splitOverNodes(task: TraceTask, node: NodeRoom): { count: number; slots: number } {
  const { count, slots = 1, memoryGiB = 0 } = task;
  const { slotsPerNode } = node;
  const memorySlots = Math.ceil((memoryGiB * slotsPerNode) / (node.memoryGiB ?? Infinity));
  return {
    count: count * Math.ceil(slots / slotsPerNode),
    slots: Math.min(Math.max(slots, memorySlots), slotsPerNode),
  };
}

/** The tasks' mean width on such nodes, weighted by their length. */
export function meanSlotsOf(tasks: readonly TraceTask[], node: NodeRoom): number {
  let [seconds, slotSeconds] = [0, 0];
  for (const task of tasks) {
    const { count, slots } = splitOverNodes(task, node);
    seconds += count * task.durationSeconds;
    slotSeconds += count * task.durationSeconds * slots;
  }
  return seconds > 0 ? slotSeconds / seconds : 1;
}
