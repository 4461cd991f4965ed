// Batch's calls on pools: their checks, and what they set off.
import { CERTIFICATE_RETIRED, type NodeCounts } from '../../core/batch.js';
import { SECOND } from '../../core/clock.js';
import { MAX_NODES_PER_REMOVAL } from '../../core/ports/batch.js';
import type { Changes, PoolBody, ResizeOptions, ResizeRequest } from './bodies.js';
import { vmSizeOf } from './catalog.js';
import { type AutoScaleRequest, checkedAutoScale, startAutoScale } from './native-autoscale.js';
import { isLeaving } from './node-state.js';
import { BatchRefusal, conflict, invalidProperty, missingProperty } from './refusal.js';
import { beginDeletion, dismiss, openResize, pursueTarget, setTarget, stop } from './resizing.js';
import type { Pool, Resize } from './state.js';
import { checkedCount, checkedPeriod, checkedPool, withChanges } from './validation.js';
import { keyOf, type World } from './world.js';

const ENABLE_AUTOSCALE_GAP = 30 * SECOND;
const MAX_SLOTS = 256;

export const FIXED_ONCE_NODES_EXIST = [
  'displayName',
  'vmSize',
  'virtualMachineConfiguration',
  'taskSlotsPerNode',
  'taskSchedulingPolicy',
  'networkConfiguration',
  'userAccounts',
  'mountConfiguration',
  'enableInterNodeCommunication',
];

function refuseCertificates({ certificateReferences }: PoolBody): void {
  if (!certificateReferences?.length) return;
  const message = "Batch's certificates are retired. Remove the pool's certificate references, or delete it.";
  throw new BatchRefusal(400, CERTIFICATE_RETIRED, message);
}

export function readablePool(world: World, poolId: string): Pool {
  const pool = world.pool(poolId);
  if (world.quirks.certificatesBlockReads) refuseCertificates(pool.body);
  return pool;
}

function livePool(world: World, poolId: string, etag?: string): Pool {
  const pool = world.pool(poolId, etag);
  if (pool.state === 'deleting') throw conflict('PoolBeingDeleted', `The pool ${poolId} is being deleted.`);
  return pool;
}

function writablePool(world: World, poolId: string, etag?: string): Pool {
  const pool = livePool(world, poolId, etag);
  refuseCertificates(pool.body);
  return pool;
}

function requireSteady(pool: Pool): void {
  if (pool.resize) throw conflict('PoolBeingResized', `The pool ${pool.body.id} is ${pool.allocation}.`);
}

function hardwareOf(body: PoolBody): Pick<Pool, 'size' | 'slots'> {
  const size = vmSizeOf(body.vmSize);
  if (!size) throw invalidProperty('vmSize', `${body.vmSize} is not a VM size`);
  const slots = body.taskSlotsPerNode ?? 1;
  const most = Math.min(4 * size.cores, MAX_SLOTS);
  if (slots > most) throw invalidProperty('taskSlotsPerNode', `${size.name} allows at most ${most}`);
  return { size, slots };
}

export function addPool(world: World, given: object): void {
  const {
    targetDedicatedNodes: dedicated = 0,
    targetLowPriorityNodes: spot = 0,
    enableAutoScale: automatic,
    autoScaleFormula: formula,
    autoScaleEvaluationInterval: interval,
    resizeTimeout,
    ...body
  } = checkedPool(given);
  refuseCertificates(body);
  const pool = newPool(world, body, checkedPeriod('resizeTimeout', resizeTimeout));
  if (automatic && dedicated + spot > 0) throw invalidProperty('enableAutoScale', 'give no targets with it');
  const autoScale = automatic ? checkedAutoScale({ formula, interval }) : undefined;
  if (world.pools.has(pool.key)) {
    livePool(world, body.id);
    throw conflict('PoolExists', `The pool ${body.id} already exists.`);
  }
  if (world.pools.size >= world.limits.pools) {
    throw conflict('PoolQuotaReached', `The account has reached its quota of ${world.limits.pools} pools.`);
  }
  world.pools.set(pool.key, pool);
  world.poolModified(pool);
  if (autoScale) startAutoScale(world, pool, autoScale);
  if (dedicated + spot === 0) return;
  pool.target = { dedicated, spot };
  pursueTarget(world, pool, openResize(world, pool, 'requeue', pool.resizeTimeoutMs), false);
}

function newPool(world: World, body: PoolBody, resizeTimeoutMs: number): Pool {
  const { now } = world;
  return {
    ...hardwareOf(body),
    key: keyOf(body.id),
    body,
    createdAt: now,
    ledger: world.ledger(body.id),
    etag: '',
    lastModified: now,
    state: 'active',
    stateSince: now,
    allocation: 'steady',
    allocationSince: now,
    target: { dedicated: 0, spot: 0 },
    current: { dedicated: 0, spot: 0 },
    resizeTimeoutMs,
    resizeErrors: [],
    nodes: new Map(),
    idle: new Set(),
    partlyFree: new Set(),
    draining: new Set(),
  };
}

export function updatePool(world: World, poolId: string, changes: Changes<PoolBody>, etag?: string): void {
  const pool = livePool(world, poolId, etag);
  const body = checkedPool(withChanges(pool.body, changes));
  refuseCertificates(body);
  const hardware = hardwareOf(body);
  const comparable = (of: PoolBody, field: string): string | undefined =>
    field === 'vmSize' ? keyOf(of.vmSize) : JSON.stringify(of[field]);
  const fixed = FIXED_ONCE_NODES_EXIST.find(
    (field) => comparable(body, field) !== comparable(pool.body, field),
  );
  if (fixed && (pool.nodes.size > 0 || pool.resize)) {
    throw conflict(
      'OperationNotValidOnPool',
      `The property ${fixed} can change only while the pool is empty.`,
    );
  }
  Object.assign(pool, hardware, { body });
  world.poolModified(pool);
}

export function deletePool(world: World, poolId: string, etag?: string): void {
  beginDeletion(world, livePool(world, poolId, etag));
}

function beginRequested(world: World, pool: Pool, options: ResizeOptions): Resize {
  pool.resizeTimeoutMs = checkedPeriod('resizeTimeout', options.resizeTimeout);
  return openResize(world, pool, options.deallocation ?? 'requeue', pool.resizeTimeoutMs);
}

export function resize(world: World, poolId: string, request: ResizeRequest, options: ResizeOptions): void {
  const pool = writablePool(world, poolId, options.etag);
  if ((request.dedicated ?? request.spot) === undefined) throw missingProperty('targetDedicatedNodes');
  const omitted = world.quirks.omittedTargetIsZero ? { dedicated: 0, spot: 0 } : pool.target;
  const target: NodeCounts = {
    dedicated: checkedCount('targetDedicatedNodes', request.dedicated ?? omitted.dedicated),
    spot: checkedCount('targetLowPriorityNodes', request.spot ?? omitted.spot),
  };
  if (pool.autoScale) {
    throw conflict('OperationNotValidOnPool', `The pool ${poolId} cannot be resized while autoscale is on.`);
  }
  requireSteady(pool);
  const begun = beginRequested(world, pool, options);
  setTarget(world, pool, target);
  pursueTarget(world, pool, begun, false);
}

export function removeNodes(
  world: World,
  poolId: string,
  ids: readonly string[],
  options: ResizeOptions,
): void {
  const pool = writablePool(world, poolId, options.etag);
  if (ids.length === 0 || ids.length > MAX_NODES_PER_REMOVAL) {
    throw invalidProperty('nodeList', `name 1 to ${MAX_NODES_PER_REMOVAL} nodes`);
  }
  if (pool.autoScale && world.quirks.removalRefusedUnderAutoscale)
    throw conflict(
      'OperationNotValidOnPool',
      `No node can be removed from the pool ${poolId} while autoscale is on.`,
    );
  requireSteady(pool);
  const nodes = [...new Set(ids.map((id) => world.node(poolId, id)))];
  const begun = beginRequested(world, pool, options);
  const target = { ...pool.target };
  for (const node of nodes) {
    if (!isLeaving(node) && !world.quirks.removalKeepsTargets && target[node.kind] > 0) target[node.kind]--;
    dismiss(world, begun, node);
  }
  const removed = nodes.map(({ id }) => id);
  setTarget(world, pool, target, removed);
}

export function stopResize(world: World, poolId: string, etag?: string): void {
  const pool = writablePool(world, poolId, etag);
  if (!pool.resize || pool.allocation !== 'resizing') {
    throw conflict('OperationInvalidForCurrentState', `The pool ${poolId} is not resizing.`);
  }
  stop(world, pool, pool.resize);
}

export function enableAutoScale(
  world: World,
  poolId: string,
  request: AutoScaleRequest,
  etag?: string,
): void {
  const pool = writablePool(world, poolId, etag);
  const settings = checkedAutoScale({
    formula: request.formula ?? pool.autoScale?.formula,
    interval: request.interval ?? pool.autoScale?.interval,
  });
  requireSteady(pool);
  const lastEnabledAt = pool.autoScale?.enabledAt ?? pool.autoScaleAskedAt ?? -Infinity;
  if (world.now - lastEnabledAt < ENABLE_AUTOSCALE_GAP) {
    throw new BatchRefusal(
      503,
      'TooManyEnableAutoScaleRequests',
      'Autoscale can be enabled once in 30 seconds.',
    );
  }
  pool.autoScaleAskedAt = world.now;
  startAutoScale(world, pool, settings);
}

export function disableAutoScale(world: World, poolId: string): void {
  const pool = writablePool(world, poolId);
  const wasOn = pool.autoScale !== undefined;
  pool.autoScale = undefined;
  // Batch leaves the ETag as it is.
  world.poolChanged(pool);
  if (wasOn && pool.resize && pool.allocation === 'resizing') stop(world, pool, pool.resize);
}
