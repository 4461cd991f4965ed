// Bookkeeping of the nodes that we took out of scheduling, so that none is ever forgotten.
import type { NodeInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { isUp } from './node-states.js';

/** A call that timed out may still take effect, so its hold outlives a read that says otherwise. */
export const LATE_CALL_WINDOW = 2 * MINUTE;

/** Forgets the cordons of nodes that have left, or that turned out to be in scheduling after all. */
export function liveCordons(
  cordons: readonly Cordon[],
  nodes: readonly NodeInfo[],
  now: number,
): readonly Cordon[] {
  if (cordons.every((cordon) => isForScaling(cordon) && now - cordon.since < LATE_CALL_WINDOW))
    return cordons;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return cordons.filter((cordon) => {
    // A node that is listed without an id may be any.
    const node = byId.get(cordon.nodeId) ?? byId.get('');
    if (node?.unreadable !== undefined) return true;
    if (node && node.allocatedAt !== cordon.allocatedAt) return false;
    // A node is put back in scheduling for its reboot, and is still ours to see through.
    if (node && cordon.reboot && (!isUp(node) || now - (node.bootedAt ?? 0) < LATE_CALL_WINDOW)) return true;
    return node?.schedulingEnabled === false || now - cordon.since < LATE_CALL_WINDOW;
  });
}

function idleRecord({ state, stateSince, totalTasksRun, recentTasks }: NodeInfo): Pick<Cordon, 'idle'> {
  const untold = totalTasksRun > 0 && recentTasks.every((task) => task.endedAt === undefined);
  return state === 'idle' && untold ? { idle: { since: stateSince, tasksRun: totalTasksRun } } : {};
}

export function withCordons(
  cordons: readonly Cordon[],
  nodes: readonly NodeInfo[],
  purpose: Cordon['purpose'],
  now: number,
): readonly Cordon[] {
  if (nodes.length === 0) return cordons;
  const added = nodes.map((node) => ({
    nodeId: node.id,
    allocatedAt: node.allocatedAt,
    purpose,
    since: now,
    repeated: cordonOn(cordons, node) && true,
    ...idleRecord(node),
  }));
  return [...withoutCordons(cordons, idsOf(nodes)), ...added];
}

export function withoutCordons(cordons: readonly Cordon[], nodeIds: readonly string[]): readonly Cordon[] {
  const dropped = new Set(nodeIds);
  return cordons.filter((cordon) => !dropped.has(cordon.nodeId));
}

/**
 * The holds once these nodes are back in scheduling. An instance that has lost its lease may still be
 * sending the call that takes one out, so a young hold stays as a plain one until that doubt has passed.
 */
export function released(
  cordons: readonly Cordon[],
  nodeIds: readonly string[],
  now: number,
): readonly Cordon[] {
  const back = new Set(nodeIds);
  return cordons.flatMap((cordon): Cordon | [] => {
    const { nodeId, allocatedAt, since } = cordon;
    if (!back.has(nodeId)) return cordon;
    return now - since < LATE_CALL_WINDOW ? { nodeId, allocatedAt, since, purpose: 'shrink' } : [];
  });
}

export function idsOf(nodes: readonly NodeInfo[]): string[] {
  return nodes.map((node) => node.id);
}

/** A reboot that we asked for, or are about to. It is stored before the call is made. */
export interface RebootRequest {
  at: number;
  /** The boot that it is to end, so that the next one is known for what it is. */
  bootedAt: number;
  refusals: number;
  /** The last call certainly did nothing. */
  refused?: boolean;
}

/** What a node can be cordoned for. A step adds its own purpose with `declare module`. */
export interface CordonPurposes {
  shrink: true;
  consolidation: true;
}

/** A node that we took, or are about to take, out of scheduling. It is stored before the call is made. */
export interface Cordon {
  nodeId: string;
  allocatedAt: number;
  purpose: keyof CordonPurposes;
  /** When we last asked Batch to stop scheduling on it. */
  since: number;
  /** We had asked before, so finding it out of scheduling already may be our own doing. */
  repeated?: boolean;
  reboot?: RebootRequest;
  /** For a node that lists no recent task: since when it was idle, which leaving scheduling overwrites. */
  idle?: { since: number; tasksRun: number };
}

export function cordonOn(cordons: readonly Cordon[], node: NodeInfo): Cordon | undefined {
  return cordons.find((cordon) => cordon.nodeId === node.id && cordon.allocatedAt === node.allocatedAt);
}

/** Scaling made it, and no node step. */
export function isForScaling(cordon: Cordon | undefined): boolean {
  return cordon?.purpose === 'shrink' || cordon?.purpose === 'consolidation';
}
