// A pool on its way from one size to another.
import type { Deallocation, NodeCounts, PoolInfo, ServiceError } from '../../core/batch.js';
import { NO_SPOT, tightestBound } from './allocation.js';
import { beginDrain, tendDrain } from './drain.js';
import { isBooting, isLeaving, nodeChanged, setDrain } from './node-state.js';
import { addNode } from './power.js';
import { type Node, NODE_KINDS, type NodeKind, type Pool, type Resize } from './state.js';
import type { World } from './world.js';

const TIMED_OUT: ServiceError = { code: 'AllocationTimedout', message: 'The resize did not finish in time.' };
const STOPPED: ServiceError = { code: 'ResizeStopped', message: 'The resize was stopped.' };

function setAllocation(world: World, pool: Pool, allocation: PoolInfo['allocation']): void {
  pool.allocation = allocation;
  pool.allocationSince = world.now;
  world.poolChanged(pool);
}

/** The resize under way, or else a new one. */
export function openResize(world: World, pool: Pool, deallocation: Deallocation, timeoutMs: number): Resize {
  if (pool.resize) return Object.assign(pool.resize, { deallocation });
  const owed = { dedicated: 0, spot: 0 };
  const resize: Resize = {
    orders: new Set(),
    leaving: new Set(),
    owed,
    closed: new Set(),
    deallocation,
    errors: [],
    held: false,
  };
  pool.resize = resize;
  pool.resizeErrors = [];
  setAllocation(world, pool, 'resizing');
  world.after(timeoutMs, () => {
    if (pool.resize === resize && pool.allocation === 'resizing') timeOut(world, pool, resize);
  });
  return resize;
}

function timeOut(world: World, pool: Pool, resize: Resize): void {
  const abandonsDrain = world.quirks.timeoutEndsDrain && resize.leaving.size > 0;
  if (resize.orders.size > 0 || resize.held || abandonsDrain) resize.errors.push(TIMED_OUT);
  if (abandonsDrain) resize.leaving.clear();
  resize.orders.clear();
  resize.held = false;
  world.dirtyPools.add(pool);
}

export function stop(world: World, pool: Pool, resize: Resize): void {
  if (world.quirks.stopKeepsDrainingNodes) {
    for (const node of resize.leaving) if (node.drain) setDrain(world, node, undefined);
  }
  resize.orders.clear();
  resize.leaving.clear();
  resize.owed.dedicated = resize.owed.spot = 0;
  reopenNodes(world, resize);
  resize.errors.push(STOPPED);
  resize.held = true;
  setAllocation(world, pool, 'stopping');
  world.after(world.timings.stopMs, () => {
    resize.held = false;
    world.dirtyPools.add(pool);
  });
}

export function setTarget(world: World, pool: Pool, to: NodeCounts, nodeIds?: readonly string[]): void {
  const change = { at: world.now, poolId: pool.body.id, from: pool.target, to };
  pool.target = to;
  pool.ledger.resizes++;
  world.poolModified(pool);
  world.emit(nodeIds ? { type: 'removal', ...change, nodeIds } : { type: 'resize', ...change });
}

function staying(pool: Pool, kind: NodeKind): Node[] {
  return [...pool.nodes.values()].filter((node) => node.kind === kind && !isLeaving(node));
}

/** The target less what the pool has and has ordered. Negative where it has too many. */
export function shortfall(pool: Pool, kind: NodeKind): number {
  const ordered = [...(pool.resize?.orders ?? [])].reduce((sum, nodes) => sum + nodes[kind], 0);
  return pool.target[kind] - staying(pool, kind).length - ordered;
}

export function order(world: World, pool: Pool, resize: Resize, nodes: NodeCounts): void {
  resize.orders.add(nodes);
  world.after(world.timings.allocateMs, () => {
    if (!resize.orders.delete(nodes)) return;
    for (const kind of NODE_KINDS) if (nodes[kind] > 0) deliver(world, pool, resize, kind, nodes[kind]);
    world.dirtyPools.add(pool);
  });
}

function deliver(world: World, pool: Pool, resize: Resize, kind: NodeKind, wanted: number): void {
  const { nodes, error } = tightestBound(world, pool, kind);
  for (let left = Math.min(wanted, nodes); left > 0; left--) addNode(world, pool, kind);
  if (nodes >= wanted) return;
  if (error === NO_SPOT && world.quirks.spotShortfallHoldsResize && !pool.autoScale) resize.held = true;
  else if (!resize.errors.some(({ code }) => code === error.code)) resize.errors.push(error);
}

export function dismiss(world: World, resize: Resize, node: Node): void {
  resize.leaving.add(node);
  if (node.phase !== 'leavingpool') beginDrain(world, node, 'remove', resize.deallocation);
}

/**
 * Orders and dismisses nodes to meet the target. With `patient`, as the native autoscaler is, a working
 * node stays until it is empty: see `closeEmptiest`.
 */
export function pursueTarget(world: World, pool: Pool, resize: Resize, patient: boolean): void {
  const wanted = { dedicated: 0, spot: 0 };
  reopenNodes(world, resize);
  for (const kind of NODE_KINDS) {
    const gap = shortfall(pool, kind);
    wanted[kind] = Math.max(0, gap);
    const surplus = cancelOrders(resize, kind, Math.max(0, -gap));
    const candidates = surplus > 0 ? inOrderOfLeaving(world, staying(pool, kind)) : [];
    const victims = candidates.filter((node) => !patient || isFree(node)).slice(0, surplus);
    for (const node of victims) dismiss(world, resize, node);
    resize.owed[kind] = surplus - victims.length;
    closeEmptiest(world, pool, resize, kind);
  }
  if (wanted.dedicated + wanted.spot > 0) order(world, pool, resize, wanted);
  world.dirtyPools.add(pool);
}

/**
 * A node of several slots would never fall empty while it took tasks, so the emptiest stop taking them.
 * Busy nodes of one slot are all alike, and whichever comes free first leaves.
 */
function closeEmptiest(world: World, pool: Pool, resize: Resize, kind: NodeKind): void {
  if (pool.slots === 1 || resize.owed[kind] === 0) return;
  const emptiestFirst = staying(pool, kind).sort(
    (a, b) => a.usedSlots - b.usedSlots || (a.emptiedAt ?? world.now) - (b.emptiedAt ?? world.now),
  );
  for (const node of emptiestFirst.slice(0, resize.owed[kind])) {
    resize.closed.add(node);
    nodeChanged(world, node);
  }
}

function reopenNodes(world: World, { closed }: Resize): void {
  for (const node of closed) {
    closed.delete(node);
    nodeChanged(world, node);
  }
}

/** Returns the surplus that is left. */
function cancelOrders(resize: Resize, kind: NodeKind, surplus: number): number {
  let left = surplus;
  for (const nodes of [...resize.orders].reverse()) {
    const cancelled = Math.min(left, nodes[kind]);
    nodes[kind] -= cancelled;
    left -= cancelled;
  }
  return left;
}

function isFree(node: Node): boolean {
  return node.runs.length === 0 && !isBooting(node);
}

function inOrderOfLeaving(world: World, nodes: Node[]): Node[] {
  const worth = (node: Node): number => {
    if (node.runs.length > 0) return world.quirks.shrinkPicksBusyNodes && !node.pool.autoScale ? -1 : 3;
    if (isBooting(node)) return 2;
    return node.phase === 'ready' ? 1 : 0;
  };
  return nodes.sort((a, b) => worth(a) - worth(b) || a.stateSince - b.stateSince);
}

export function beginDeletion(world: World, pool: Pool): void {
  if (pool.state === 'deleting') return;
  pool.state = 'deleting';
  pool.stateSince = world.now;
  pool.autoScale = undefined;
  pool.target = { dedicated: 0, spot: 0 };
  const resize = openResize(world, pool, 'requeue', Infinity);
  resize.orders.clear();
  for (const node of pool.nodes.values()) dismiss(world, resize, node);
  world.poolModified(pool);
}

/** Takes every step that the pool's present state allows. */
export function tendPool(world: World, pool: Pool): void {
  const { resize } = pool;
  if (resize) collectOwed(world, pool, resize);
  for (const node of pool.draining) tendDrain(world, node);
  if (resize && isOver(resize)) {
    pool.resize = undefined;
    pool.resizeErrors = resize.errors;
    setAllocation(world, pool, 'steady');
  }
  if (pool.state === 'deleting' && pool.nodes.size === 0 && world.pools.get(pool.key) === pool) {
    world.pools.delete(pool.key);
    world.poolChanged(pool);
  }
}

function collectOwed(world: World, pool: Pool, resize: Resize): void {
  if (resize.owed.dedicated + resize.owed.spot === 0) return;
  for (const node of pool.slots === 1 ? pool.idle : resize.closed) {
    if (resize.owed[node.kind] === 0 || !isFree(node)) continue;
    resize.closed.delete(node);
    resize.owed[node.kind]--;
    dismiss(world, resize, node);
  }
}

function isOver({ orders, leaving, owed, held }: Resize): boolean {
  return !held && orders.size + leaving.size + owed.dedicated + owed.spot === 0;
}
