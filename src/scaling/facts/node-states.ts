import type { NodeInfo } from '../../core/batch.js';

/** A job's preparation and release tasks are in no count, and show only in the node's state. What is unknown may be busy. */
export function isBusy(node: NodeInfo): boolean {
  return node.runningTasks > 0 || node.state === 'running' || node.unreadable !== undefined;
}

/** It takes tasks, or would if it were in scheduling. */
export function isUp({ state }: NodeInfo): boolean {
  return state === 'idle' || state === 'running' || state === 'offline';
}

const NOT_BOOTING = new Set<NodeInfo['state']>(['unusable', 'starttaskfailed', 'preempted', 'leavingpool']);

/** Someone has stopped its VM on purpose. */
export function isDeallocated({ state }: NodeInfo): boolean {
  return state === 'deallocating' || state === 'deallocated';
}

export function isBooting(node: NodeInfo): boolean {
  return !isUp(node) && !NOT_BOOTING.has(node.state) && !isDeallocated(node) && node.unreadable === undefined;
}

/** How long a node has made no progress. A reboot that waits for a task has not begun. */
export function waitingFor(node: NodeInfo, now: number): number {
  if (node.runningTasks > 0) return 0;
  return (
    now - node.recentTasks.reduce((latest, task) => Math.max(latest, task.endedAt ?? 0), node.stateSince)
  );
}
