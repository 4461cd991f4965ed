// Batch's calls on nodes: their checks, and what they set off.
import type { Deallocation, NodeState } from '../../core/batch.js';
import { boot } from './boot.js';
import { beginDrain, evict } from './drain.js';
import { enterPhase, isLeaving, nodeChanged, setBilled } from './node-state.js';
import { type BatchRefusal, conflict } from './refusal.js';
import type { Node } from './state.js';
import type { World } from './world.js';

const CODES: Partial<Record<NodeState, string>> = {
  creating: 'NodeBeingCreated',
  starting: 'NodeBeingStarted',
  waitingforstarttask: 'NodeBeingStarted',
  rebooting: 'NodeBeingRebooted',
  unusable: 'NodeStateUnusable',
};

function wrongState({ id, state }: Node): BatchRefusal {
  return conflict(
    CODES[state] ?? 'OperationNotValidOnNode',
    `The node ${id} refuses this while it is ${state}.`,
  );
}

function isReady(node: Node): boolean {
  return node.phase === 'ready' && !node.drain;
}

function setScheduling(world: World, node: Node, enabled: boolean): void {
  node.pool.ledger.schedulingCalls++;
  if (node.schedulingEnabled === enabled) {
    const message = `Scheduling on the node ${node.id} is already ${enabled ? 'enabled' : 'disabled'}.`;
    throw conflict('NodeAlreadyInTargetSchedulingState', message);
  }
  if (isLeaving(node) || (world.quirks.schedulingNeedsReadyNode && !isReady(node))) throw wrongState(node);
  node.schedulingEnabled = enabled;
  nodeChanged(world, node);
}

export function disableScheduling(world: World, node: Node, option: Deallocation): void {
  setScheduling(world, node, false);
  evict(world, node, option);
}

export function enableScheduling(world: World, node: Node): void {
  setScheduling(world, node, true);
}

function takesReboot({ quirks }: World, node: Node): boolean {
  if (node.fault?.reboot === 'refused') return false;
  if (!node.schedulingEnabled && quirks.rebootRefusedOutOfScheduling) return false;
  if (node.state === 'unusable') return !quirks.rebootRefusedOnUnusable;
  if (node.state === 'starttaskfailed') return !quirks.rebootRefusedOnStartTaskFailed;
  return isReady(node);
}

export function rebootNode(world: World, node: Node, option: Deallocation): void {
  if (!takesReboot(world, node)) throw wrongState(node);
  world.emit({ type: 'reboot', at: world.now, poolId: node.pool.body.id, nodeId: node.id });
  beginDrain(world, node, 'reboot', option);
}

/** Stops the VM and its bill. The node stays in the pool. */
export function deallocateNode(world: World, node: Node, option: Deallocation): void {
  if (!isReady(node)) throw wrongState(node);
  node.schedulingEnabled = false;
  beginDrain(world, node, 'deallocate', option);
}

export function startNode(world: World, node: Node): void {
  if (node.state !== 'deallocated') throw wrongState(node);
  node.schedulingEnabled = true;
  setBilled(world, node, true);
  boot(world, node, 'starting');
}

/** As an upgrade policy does to an empty node. */
export function upgradeOs(world: World, node: Node, durationMs: number): void {
  if (!isReady(node) || node.runs.length > 0) throw wrongState(node);
  enterPhase(world, node, 'upgradingos');
  world.afterOnNode(node, durationMs, () => boot(world, node, 'starting'));
}
