// A quick look at how well work fills nodes of one size, to choose which sizes deserve a replay.
import { Heap } from '../../model/batch/heap.js';
import { type NodeRoom, splitOverNodes, type TraceTask } from '../../model/replay/trace-task.js';

/** About what a node is paid for besides its tasks: booting, idling and leaving. */
const OVERHEAD_SECONDS = 300;

interface PackedNode {
  free: number;
  paidUntil: number;
}

export interface Packing {
  nodeSeconds: number;
  peakSlots: number;
}

/** Gives a promise to wait for when others should have a turn. */
export type GiveWay = () => Promise<void> | undefined;

/** Each task starts at once, on the fullest node that has room. */
export async function pack(tasks: readonly TraceTask[], room: NodeRoom, giveWay?: GiveWay): Promise<Packing> {
  const byFree = Array.from({ length: room.slotsPerNode + 1 }, () => new Set<PackedNode>());
  const running = new Heap<{ end: number; slots: number; node: PackedNode }>((a, b) => a.end < b.end);
  let [nodeSeconds, busySlots, peakSlots] = [0, 0, 0];
  const occupy = (node: PackedNode, slots: number): void => {
    byFree[node.free]?.delete(node);
    node.free -= slots;
    byFree[node.free]?.add(node);
    busySlots += slots;
    peakSlots = Math.max(peakSlots, busySlots);
  };
  const nodeWith = (slots: number, now: number): PackedNode => {
    for (const nodes of byFree.slice(slots))
      for (const node of nodes) {
        if (node.paidUntil >= now) return node;
        nodes.delete(node);
      }
    return { free: room.slotsPerNode, paidUntil: now };
  };

  for (const task of tasks) {
    const { submitSeconds: now, durationSeconds } = task;
    for (let run; (run = running.peek()) && run.end <= now; running.dropTop()) occupy(run.node, -run.slots);
    const { count, slots } = splitOverNodes(task, room);
    for (let left = count; left > 0;) {
      const node = nodeWith(slots, now);
      const placed = Math.min(left, Math.floor(node.free / slots));
      left -= placed;
      occupy(node, placed * slots);
      running.push({ end: now + durationSeconds, slots: placed * slots, node });
      const paidUntil = Math.max(node.paidUntil, now + durationSeconds + OVERHEAD_SECONDS);
      nodeSeconds += paidUntil - node.paidUntil;
      node.paidUntil = paidUntil;
    }
    const turn = giveWay?.();
    if (turn) await turn;
  }
  return { nodeSeconds, peakSlots };
}
