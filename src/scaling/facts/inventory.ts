// A pool's nodes, sorted by what they are good for, and the words for counting them.
import type { RepairSettings } from '../../config/lifecycle.js';
import type { NodeCounts, NodeInfo, PoolInfo } from '../../core/batch.js';
import { countKinds } from '../../core/node-counts.js';
import { type Cordon, cordonOn } from './cordons.js';
import { isBusy, isDeallocated, waitingFor } from './node-states.js';

/** A pool's nodes, sorted by what they are good for. */
export interface NodeInventory {
  /** Takes tasks now, or would if we had not taken it out of scheduling. */
  ready: NodeInfo[];
  /** On its way to being ready. */
  arriving: NodeInfo[];
  /** Someone else took it out of scheduling or stopped it, or it cannot be read. It is left alone. */
  foreign: NodeInfo[];
  broken: NodeInfo[];
  preempted: NodeInfo[];
  /** Batch is removing it, once its tasks have ended or their files have expired. */
  leaving: NodeInfo[];
  /** The nodes that make up the pool's size: all but the broken and the leaving. */
  counted: NodeCounts;
  /** Ready nodes with a task on them. */
  busy: number;
  /** On all nodes. */
  runningTasks: number;
  runningSlots: number;
}

/** When a node that is still starting counts as broken. */
interface StartLimits {
  repair: RepairSettings;
  now: number;
}

function isStuck(node: NodeInfo, { repair, now }: StartLimits): boolean {
  return (
    waitingFor(node, now) >=
    (node.state === 'waitingforstarttask' ? repair.startTaskTimeout : repair.startTimeout)
  );
}

type Role = 'ready' | 'arriving' | 'foreign' | 'broken' | 'preempted';

function roleOf(node: NodeInfo, cordons: readonly Cordon[], limits?: StartLimits): Role {
  if (!node.schedulingEnabled && !cordonOn(cordons, node)) return 'foreign';
  if (node.unreadable !== undefined || isDeallocated(node)) return 'foreign';
  switch (node.state) {
    case 'idle':
    case 'running':
    case 'offline':
      return 'ready';
    case 'unusable':
    case 'starttaskfailed':
      return 'broken';
    case 'preempted':
      return 'preempted';
    default:
      return limits && isStuck(node, limits) ? 'broken' : 'arriving';
  }
}

export function takeInventory(
  nodes: readonly NodeInfo[],
  cordons: readonly Cordon[],
  limits?: StartLimits,
): NodeInventory {
  const inventory: NodeInventory = {
    ready: [],
    arriving: [],
    foreign: [],
    broken: [],
    preempted: [],
    leaving: [],
    counted: { dedicated: 0, spot: 0 },
    busy: 0,
    runningTasks: 0,
    runningSlots: 0,
  };
  for (const node of nodes) {
    inventory.runningTasks += node.runningTasks;
    inventory.runningSlots += node.runningSlots;
    if (node.state === 'leavingpool') {
      inventory.leaving.push(node);
      continue;
    }
    const role = roleOf(node, cordons, limits);
    if (role === 'ready') {
      inventory.ready.push(node);
      if (isBusy(node)) inventory.busy++;
    } else inventory[role].push(node);
    if (role === 'broken') continue;
    if (node.dedicated) inventory.counted.dedicated++;
    else inventory.counted.spot++;
  }
  return inventory;
}

/** The size that the pool has or has been promised, less its broken nodes. */
export function presentSize(info: PoolInfo, inventory: NodeInventory | undefined): NodeCounts {
  const broken = countKinds(inventory?.broken ?? []);
  return {
    dedicated: Math.max(0, info.target.dedicated - broken.dedicated),
    spot: Math.max(0, info.target.spot - broken.spot),
  };
}
