// Which revision each node has. Batch does not say, so we note each node's boot and see whether it boots again.
import type { NodeInfo } from '../../core/batch.js';
import type { OutdatedNode, RolloutState } from './state.js';

/** Finds the record that still applies to a node. A preempted node has lost its disk, and starts afresh. */
export function outdatedFinder(
  outdatedNodes: readonly OutdatedNode[],
): (node: NodeInfo) => OutdatedNode | undefined {
  const byId = new Map(outdatedNodes.map((record) => [record.nodeId, record]));
  return (node) => {
    const record = byId.get(node.id);
    if (node.unreadable !== undefined) return record;
    const stillApplies =
      record !== undefined &&
      (record.allocatedAt || node.allocatedAt) === node.allocatedAt &&
      (node.bootedAt ?? 0) <= record.bootedAt;
    return stillApplies && node.state !== 'preempted' ? record : undefined;
  };
}

function outdatedRecord(node: NodeInfo, { patch, asOf }: RolloutState, now: number): OutdatedNode {
  // Only a boot from now on shows that a node which cannot be read has the revision.
  const bootedAt = node.unreadable === undefined ? (node.bootedAt ?? 0) : now;
  const settledBefore = Math.max(bootedAt, node.startTaskRun?.startedAt ?? 0) <= asOf && bootedAt > 0;
  return {
    nodeId: node.id,
    allocatedAt: node.allocatedAt,
    bootedAt,
    revision: settledBefore ? patch?.from : undefined,
  };
}

/** Drops records of nodes that have rebooted or left. Until the pool shows its patch, every node is outdated. */
export function withOutdatedNodes(
  state: RolloutState,
  nodes: readonly NodeInfo[],
  now: number,
): RolloutState {
  const outdatedRecordOf = outdatedFinder(state.outdatedNodes);
  // A node that one listing misses would otherwise pass for new in the next.
  const listed = new Set(nodes.map((node) => node.id));
  const missed = state.outdatedNodes.filter(
    (record) => !listed.has(record.nodeId) && (!record.missed || listed.has('')),
  );
  const outdatedNodes = nodes.flatMap((node) => {
    const record = outdatedRecordOf(node);
    if (record) return record.missed ? { ...record, missed: undefined } : record;
    return state.patch && node.state !== 'preempted' ? outdatedRecord(node, state, now) : [];
  });
  return {
    ...state,
    outdatedNodes: [...outdatedNodes, ...missed.map((record) => ({ ...record, missed: true }))],
  };
}
