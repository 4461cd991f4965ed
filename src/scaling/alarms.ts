// The two alarms that need not know the cause: money spent on nothing, and work that does not start. Pure.
import type { NodeInfo } from '../core/batch.js';
import { DAY, HOUR, MINUTE } from '../core/clock.js';
import { formatDuration } from '../core/duration.js';
import type { Condition } from '../core/journal.js';
import { formatMoney } from '../core/money.js';
import { plural } from '../core/text.js';
import { headroomFor } from './demand/index.js';
import type { Cordon } from './facts/cordons.js';
import type { Situation } from './facts/desired-size.js';
import type { NodeInventory } from './facts/inventory.js';
import { costOf } from './facts/node-prices.js';
import { isBusy } from './facts/node-states.js';
import { lastTaskEnd } from './keep.js';
import { scheduledBounds } from './schedules.js';

const IDLE_FOR = HOUR;
/** When a schedule closes, nodes that have long been idle are suddenly above `min`. They get this long to leave. */
const TIME_TO_LEAVE = 10 * MINUTE;
const WAITING_FOR = 20 * MINUTE;
const TIME_TO_GROW = 5 * MINUTE;
/** The figures in a message move on in such steps, so that a quiet pool's state is not stored at every pass. */
const STEP = 5 * MINUTE;

export interface AlarmMemory {
  /** Since when there have been long-idle nodes that the config does not ask for. */
  spareSince?: number;
  waiting?: {
    /** Since when work has waited on a pool that could be larger, and has not grown. */
    since: number;
    /** The most nodes that it has had meanwhile, with and without those that were starting. */
    mostNodes: number;
    mostWorking?: number;
    raised?: true;
  };
}

interface Watch<Memory> {
  memory?: Memory;
  /** Completed by the cause. */
  condition?: Condition;
}

type Seen = Situation & { inventory: NodeInventory };

/** What the config itself asks for, in place of `min` and `max`. */
function statedBounds({ config: { scale, policy }, now }: Situation): { least: number; most: number } {
  const { floors, ceiling } = scheduledBounds(scale, now, 0);
  const fixed = policy.kind === 'fixed' ? policy.nodes : 0;
  const least = Math.min(ceiling.nodes, Math.max(fixed, ...floors.map(({ nodes }) => nodes)));
  return { least, most: fixed > 0 ? least : ceiling.nodes };
}

function describeCost(
  { price, info }: Situation,
  idle: readonly { node: NodeInfo; hours: number }[],
): string {
  const sum = (some: typeof idle): number => some.reduce((hours, one) => hours + one.hours, 0);
  const [hours, spot] = [sum(idle), sum(idle.filter(({ node }) => !node.dedicated))];
  const nodeHours = `${hours.toFixed(1)} node-hours of ${info.vmSize}`;
  if (!price) return nodeHours;
  const cost = formatMoney(costOf(price, hours, spot), price.currency);
  return `${nodeHours}, or ${cost} at the ${price.source === 'config' ? "config's" : 'list'} price`;
}

export function watchIdleNodes(
  seen: Seen,
  nodes: readonly NodeInfo[],
  cordons: readonly Cordon[],
  before: number | undefined,
): Watch<number> {
  const { config, info, inventory, backlog, now } = seen;
  const { scale, policy } = config;
  if (scale.workers && backlog.unknown.length > 0) return { memory: before };
  const billed = nodes.filter(({ state }) => state !== 'preempted');
  // A daemon's node always looks idle, and a worker task's always busy, so only the backlog tells.
  const daemons = scale.workers?.runAs === 'daemons';
  const tasksIdle = scale.workers?.runAs === 'tasks' && backlog.emptyAt !== undefined;
  const busy = tasksIdle ? 0 : inventory.busy;
  if (billed.length <= busy) return {};
  const lookBack = daemons || tasksIdle ? 0 : IDLE_FOR - TIME_TO_LEAVE;
  const idle = billed
    .filter((node) => tasksIdle || !isBusy(node))
    .map((node) => {
      const ended = lastTaskEnd(node, cordons);
      return { node, since: ended === undefined ? node.allocatedAt : ended + scale.keepAfterTask };
    })
    .filter(({ since }) => now - since >= lookBack)
    .sort((a, b) => a.since - b.since);
  if (idle.length === 0) return {};
  const meant =
    (policy.kind === 'demand' ? headroomFor(policy.settings, busy) : 0) +
    (daemons ? Math.ceil(backlog.slots / info.slotsPerNode) : 0);
  const spare = Math.min(idle.length - meant, billed.length - statedBounds(seen).least);
  if (spare <= 0) return {};
  const memory = before ?? now;
  const length = Math.floor((now - memory + lookBack) / STEP) * STEP;
  if (length < IDLE_FOR) return { memory };

  const until = memory - lookBack + length;
  const paidFor = idle.slice(0, spare).map(({ node, since }) => ({
    node,
    hours: Math.max(0, until - Math.max(since, memory - lookBack)) / HOUR,
  }));
  const advice =
    tasksIdle && inventory.busy > 0
      ? ' Worker tasks keep running while the queues are empty: let them exit, or set workers.whenQuiet.'
      : '';
  const message = `${plural(spare, 'node')} above min ${spare === 1 ? 'has' : 'have'} been idle and billed for ${formatDuration(length)}. That has cost ${describeCost(seen, paidFor)}.${advice}`;
  return {
    memory,
    condition: { code: 'IdleNodes', message, needsPerson: true, stage: length >= DAY ? '1d' : '1h' },
  };
}

/** A count includes the messages in flight, so messages are known to wait only where their nodes are lacking. */
function messagesWait({ config, info, inventory, backlog }: Seen, desiredNodes: number): boolean {
  const working = inventory.ready.length;
  // A formula has its own idea of how many messages a node is good for.
  if (config.policy.kind === 'formula' && working > 0 && working >= desiredNodes) return false;
  return backlog.slots > working * info.slotsPerNode;
}

/**
 * Tasks that turn up after a time in which they could not be read may have waited through all of it. The pool still
 * gets time to grow.
 */
function startOfWait({ info, work, backlog, now }: Seen, unreadSince = now): number {
  // Then it may have been only a queue or a signal that could not be read.
  if (backlog.unknown.length > 0) return now;
  const oldest = work.readySince.length > 0 ? Math.min(...work.readySince) : unreadSince;
  return Math.min(now, Math.max(unreadSince, oldest, info.allocationSince, now - WAITING_FOR + TIME_TO_GROW));
}

/** @param unreadSince since when the passes before this one have failed to read the pool's nodes or work */
export function watchWaitingWork(
  seen: Seen,
  desiredNodes: number,
  before: AlarmMemory['waiting'],
  unreadSince: number | undefined,
): Watch<AlarmMemory['waiting']> {
  const { config, inventory, work, backlog, now } = seen;
  // Worker tasks that have no node are no work of their own.
  const tasks = work.waitingTasks > 0 && config.scale.workers?.runAs !== 'tasks';
  const messages = messagesWait(seen, desiredNodes);
  if (!tasks && !messages) return work.unknown.length + backlog.unknown.length > 0 ? { memory: before } : {};
  const { most } = statedBounds(seen);
  const working = inventory.ready.length;
  if (working >= most) return {};
  const nodes = working + inventory.arriving.length;
  const mostNodes = Math.max(nodes, before?.mostNodes ?? 0);
  const mostWorking = Math.max(working, before?.mostWorking ?? 0);
  const grew = !before || mostNodes > before.mostNodes || mostWorking > (before.mostWorking ?? working);
  const since = tasks && !before ? startOfWait(seen, unreadSince) : now;
  const memory = { ...(grew ? { since } : before), mostNodes, mostWorking };
  // Nodes that are starting are growth. Those that only replace broken ones do not clear the alarm.
  const growing = inventory.arriving.length > 0 && (grew || !before.raised);
  // Under a steady stream some task is always waiting, and none for long.
  const onlyFresh = work.readySince.length > 0 && work.readySince.every((at) => now - at < WAITING_FOR);
  if (now - memory.since < WAITING_FOR || growing || (onlyFresh && !messages)) return { memory };
  const outside = config.scale.signals.size > 0 ? 'Work items outside Batch' : 'Queued messages';
  const what = tasks && !onlyFresh ? 'Runnable tasks' : outside;
  const message = `${what} have waited for over ${formatDuration(WAITING_FOR)}, while the pool has ${plural(working, 'working node')} of the ${most} that it may have, and is not growing.`;
  return {
    memory: { ...memory, raised: true },
    condition: { code: 'TasksWaiting', message, needsPerson: true },
  };
}
