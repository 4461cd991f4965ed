// Pools whose long-running workers read the queues themselves, out of sight of Batch.
import type { WorkerSettings } from '../config/workers.js';
import type { NodeCounts } from '../core/batch.js';
import { MINUTE } from '../core/clock.js';
import { formatDuration } from '../core/duration.js';
import { sameCounts, total } from '../core/node-counts.js';
import { plural } from '../core/text.js';
import { type Backlog, describeParts } from '../signals/backlog.js';
import { notFewerThan } from './facts/bounds.js';
import type { Situation, DesiredSize } from './facts/desired-size.js';
import type { NodeInventory } from './facts/inventory.js';
import type { KeepRule } from './keep.js';

/** An older count says too little about what workers have picked up since. */
const COUNT_HOLDS_FOR = MINUTE;

/** A long wait that began again at each missed read would never end. So a brief gap costs only this much. */
const WAIT_AFTER_GAP = 2 * MINUTE;

/** Since when every watched queue has been known to be empty, messages in flight included. */
export function quietSince(
  { quietFor }: WorkerSettings,
  before: number | undefined,
  { emptyAt, briefGap }: Backlog,
  now: number,
): number | undefined {
  if (briefGap && before !== undefined && quietFor > WAIT_AFTER_GAP)
    return Math.max(before, now - quietFor + WAIT_AFTER_GAP);
  return emptyAt === undefined ? undefined : (before ?? now);
}

export function isQuiet({ quietFor }: WorkerSettings, since: number | undefined, now: number): boolean {
  return since !== undefined && now - since >= quietFor;
}

/** Whether a worker may hold a message. A queue whose count is unknown or old is not quiet. */
export function workersMayWork(
  settings: WorkerSettings | undefined,
  since: number | undefined,
  { emptyAt = -Infinity }: Backlog,
  now: number,
): boolean {
  return settings !== undefined && (!isQuiet(settings, since, now) || now - emptyAt > COUNT_HOLDS_FOR);
}

function hasSignals({ parts }: Backlog): boolean {
  return parts.some(({ noun }) => noun === 'signal');
}

/** Long-running workers are there for the queues, so as tasks they are no demand of their own. */
export function sizeForWorkerTasks({ backlog, info }: Situation): { nodes: number; reason: string } {
  const messages = backlog.parts.reduce(
    (sum, { noun, amount }) => sum + (noun === 'queue' ? (amount ?? 0) : 0),
    0,
  );
  const work = hasSignals(backlog)
    ? describeParts(backlog).join(' and ') || 'nothing'
    : plural(messages, 'message');
  return { nodes: Math.ceil(backlog.slots / info.slotsPerNode), reason: `${work} for the workers` };
}

/**
 * Batch cannot tell which long-running worker holds a message, so no node is safe to remove while any
 * message is left. The pool only grows until its queues have been empty for a while.
 */
export function protectWorkers(
  desired: DesiredSize,
  settings: WorkerSettings,
  present: NodeCounts,
  mayWork: boolean,
  backlog: Backlog,
): DesiredSize {
  if (!mayWork) {
    if (settings.runAs === 'daemons') return desired;
    const deallocation = settings.whenQuiet === 'wait' ? desired.deallocation : settings.whenQuiet;
    return { ...desired, drainAbove: total(desired.nodes), deallocation };
  }
  const nodes = notFewerThan(desired.nodes, present);
  const quiet = hasSignals(backlog) ? 'the backlog has been at zero' : 'the queues have been empty';
  const kept = sameCounts(nodes, desired.nodes)
    ? ''
    : `; keeping every worker until ${quiet} for ${formatDuration(settings.quietFor)}`;
  return { ...desired, nodes, reason: desired.reason + kept, idleMayBeWorking: settings.runAs === 'daemons' };
}

/** While its workers may hold messages, a pool loses a node only where an admin has said so. */
export function keepForWorkers(
  desired: DesiredSize,
  inventory: NodeInventory | undefined,
): KeepRule | undefined {
  if (!desired.idleMayBeWorking || !inventory || total(inventory.counted) > desired.drainAbove)
    return undefined;
  return () => 'their workers, until the queues are empty';
}
