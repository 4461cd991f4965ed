// Keeps a node's shown state, and its pool's indexes of nodes, in step with the node.
import type { NodeState } from '../../core/batch.js';
import type { Drain, Node } from './state.js';
import type { World } from './world.js';

const WHILE_DRAINING = { remove: 'leavingpool', reboot: 'rebooting', deallocate: 'deallocating' } as const;

function shownState(node: Node): NodeState {
  if (node.drain) return WHILE_DRAINING[node.drain.goal];
  if (node.phase !== 'ready') return node.phase;
  if (node.runs.length > 0) return 'running';
  return node.schedulingEnabled ? 'idle' : 'offline';
}

function isEmpty(state: NodeState): boolean {
  return state === 'idle' || state === 'offline';
}

function setMember(set: Set<Node>, node: Node, member: boolean): void {
  if (member) set.add(node);
  else set.delete(node);
}

/** Call after any change to a node: it brings its state and the pool's indexes into line. */
export function nodeChanged(world: World, node: Node): void {
  const { pool } = node;
  const state = shownState(node);
  if (state !== node.state) {
    if (isEmpty(state) && !isEmpty(node.state)) node.emptiedAt = world.now;
    node.state = state;
    node.stateSince = world.now;
  }
  const hasRoom = node.usedSlots < pool.slots && !node.runs[0]?.task.spec.exclusive;
  const isOpen = node.schedulingEnabled && !pool.resize?.closed.has(node);
  setMember(pool.idle, node, state === 'idle' && isOpen);
  setMember(pool.partlyFree, node, state === 'running' && isOpen && hasRoom);
  node.info = undefined;
  pool.nodeList = undefined;
  world.dirtyPools.add(pool);
}

/** Cancels the steps that were due on the node. */
export function enterPhase(world: World, node: Node, phase: Node['phase']): void {
  node.epoch++;
  node.phase = phase;
  nodeChanged(world, node);
}

export function setDrain(world: World, node: Node, drain: Drain | undefined): void {
  node.drain = drain;
  setMember(node.pool.draining, node, drain !== undefined);
  nodeChanged(world, node);
}

export function setBilled(world: World, node: Node, billed: boolean): void {
  if (billed === (node.billedSince !== undefined)) return;
  node.billedSince = billed ? world.now : undefined;
  node.pool.ledger.paid[node.kind].change(world.now, billed ? 1 : -1);
}

export function isLeaving(node: Node): boolean {
  return node.state === 'leavingpool';
}

export function isBooting(node: Node): boolean {
  return ['creating', 'starting', 'waitingforstarttask', 'rebooting'].includes(node.state);
}
