// The default policy. It buys the nodes that a backlog is worth, and keeps idle ones while work is likely to return.
import type { DemandSettings } from '../../config/demand.js';
import { formatDuration } from '../../core/duration.js';
import { plural } from '../../core/text.js';
import { describeParts } from '../../signals/backlog.js';
import type { Situation } from '../facts/desired-size.js';
import { type Purchase, purchaseFor } from './buy.js';
import { levelToKeep } from './lulls.js';
import { type DemandMemory, tasksPerNode } from './memory.js';
import { forKeeping, type Prices, pricesOf } from './prices.js';

export { type DemandMemory, leadTime, learn } from './memory.js';

export function headroomFor({ headroom }: DemandSettings, busy: number): number {
  if (!headroom) return 0;
  return 'count' in headroom ? headroom.count : Math.ceil(headroom.share * busy);
}

function describeWork({ work, backlog }: Situation): string {
  const queued = describeParts(backlog)
    .map((part) => `, ${part}`)
    .join('');
  const tasks = `${plural(work.runningTasks, 'task')} running, ${work.waitingTasks} waiting`;
  if (work.unknown.length === 0) return tasks + queued;
  return (work.waitingTasks > 0 ? `at least ${tasks}` : 'how many tasks are waiting is unknown') + queued;
}

function describeRestraint({ length, awaitsFirstTasks }: Purchase, { lead }: Prices): string {
  if (awaitsFirstTasks) return '; no more nodes until the first tasks have shown how long they take';
  if (length === undefined) return '';
  const why =
    length === Infinity
      ? 'running tasks should end soon'
      : `tasks here should take at most about ${formatDuration(length)}`;
  return `; not a slot for each, since ${why} and a new node takes ${formatDuration(lead)}`;
}

/** How many working nodes the pool should have. */
export function demandPolicy(
  settings: DemandSettings,
  situation: Situation,
  memory: DemandMemory,
): { nodes: number; reason: string } {
  const { info, inventory, work, backlog, now } = situation;
  const prices = pricesOf(settings.speed, memory.timings);
  const busy = inventory?.busy ?? Math.ceil(work.runningSlots / info.slotsPerNode);
  const forQueues = Math.ceil(Math.max(0, backlog.slots - work.spareSlots) / info.slotsPerNode);
  const headroom = headroomFor(settings, busy);
  const purchase = inventory
    ? purchaseFor(situation, inventory, memory, prices)
    : { nodes: work.nodesForWaiting };
  const needed = busy + purchase.nodes + forQueues + headroom;
  const present = inventory ? inventory.ready.length + inventory.arriving.length : 0;
  const worthKeeping = (given: Prices): number => levelToKeep(memory.lulls, present, now, given);
  // Without its last node, a pool holds up every task that comes.
  const kept =
    present > needed
      ? Math.max(
          worthKeeping(forKeeping(prices, tasksPerNode(memory, info))),
          Math.min(1, worthKeeping(prices)),
        )
      : 0;
  const nodes = Math.max(needed, kept);

  let reason = describeWork(situation) + describeRestraint(purchase, prices);
  if (headroom > 0) reason += `; ${plural(headroom, 'node')} of headroom`;
  if (nodes > needed)
    reason += `; keeping ${plural(nodes - needed, 'idle node')}, since work is likely to return and a new node takes ${formatDuration(prices.lead)}`;
  return { nodes, reason };
}
