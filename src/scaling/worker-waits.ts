// Changes that wait for queue workers, and an admin's leave to go ahead with them.
import { HOUR } from '../core/clock.js';
import { type Condition, NEEDS_PERSON_AFTER } from '../core/journal.js';
import { listSome } from '../core/text.js';

/** Something that is to be done to a pool's nodes, and would stop their workers. */
export interface Change {
  kind: 'rollout' | 'replacement' | 'repair' | 'trade' | 'shrink';
  /** Tells it from others of its kind, so that leave for one covers no other. */
  id: string;
}

export interface ChangeAtHand extends Change {
  /** Only workers are in the way of its next step. */
  waits: boolean;
  /** For a trade: the size to keep while the pool has both the old nodes and the new. */
  nodes?: number;
}

export interface WorkerWait extends Omit<ChangeAtHand, 'waits'> {
  since: number;
  /** Who said to go ahead. */
  allowedBy?: string;
}

export type WorkerWaits = readonly WorkerWait[] | undefined;

export const TRADE: Change = { kind: 'trade', id: 'spot' };

/** The way down to a pin or a `max`. Leave to go to one size covers no smaller one. */
export function shrinkTo(nodes: number): Change {
  return { kind: 'shrink', id: String(nodes) };
}

const NAMES: Record<Change['kind'], string> = {
  rollout: 'the rollout',
  replacement: 'the replacement',
  repair: 'the repair of broken nodes',
  trade: 'the trade of dedicated nodes for Spot',
  shrink: 'the removal of nodes above a max or a pin',
};

function waitOf(waits: WorkerWaits, { kind, id }: Change): WorkerWait | undefined {
  return waits?.find((wait) => wait.kind === kind && wait.id === id);
}

export function leaveFor(waits: WorkerWaits, change: Change): WorkerWait | undefined {
  const wait = waitOf(waits, change);
  return wait?.allowedBy === undefined ? undefined : wait;
}

export function stillWaiting(waits: WorkerWaits): WorkerWait[] {
  return waits?.filter(({ allowedBy }) => allowedBy === undefined) ?? [];
}

/** Leave lasts as long as its change does. */
export function updateWaits(before: WorkerWaits, changes: readonly ChangeAtHand[], now: number): WorkerWaits {
  const after = changes.flatMap(
    ({ waits, ...change }) =>
      leaveFor(before, change) ?? (waits ? { ...change, since: waitOf(before, change)?.since ?? now } : []),
  );
  return after.length > 0 ? after : undefined;
}

export function withLeave(waits: WorkerWaits, allowed: WorkerWaits, by: string): WorkerWaits {
  return waits?.map((wait) =>
    waitOf(allowed, wait)?.since === wait.since ? { ...wait, allowedBy: by } : wait,
  );
}

export function describeWaits(waits: readonly WorkerWait[]): string {
  return listSome([...new Set(waits.map(({ kind }) => NAMES[kind]))]);
}

/** How long something waits for workers before a person is needed. The quiet time alone must never call one. */
export function patienceWithWorkers(quietFor = 0): number {
  return Math.max(NEEDS_PERSON_AFTER, 1.5 * quietFor);
}

export function waitConditions(
  waits: WorkerWaits,
  poolId: string,
  patience: number,
  now: number,
): Condition[] {
  const waiting = stillWaiting(waits);
  if (waiting.length === 0) return [];
  const message =
    `Queue workers may hold messages, which holds up ${describeWaits(waiting)}. ` +
    `Let the workers finish, or go ahead and lose their work in hand: poolkeeper interrupt-workers ${poolId}`;
  // A trade that waits costs only the difference in price.
  const overdue = waiting.some(
    ({ kind, since }) => now - since >= Math.max(kind === 'trade' ? HOUR : 0, patience),
  );
  return [{ code: 'WaitingForWorkers', message, needsPerson: overdue || undefined }];
}
