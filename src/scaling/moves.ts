// Scaling's calls to Batch: from the size that a pool should have to what to resize, drain or remove now.
import type { NodeInfo, PoolInfo } from '../core/batch.js';
import { total } from '../core/node-counts.js';
import { MAX_NODES_PER_REMOVAL } from '../core/ports/batch.js';
import { listSome, plural } from '../core/text.js';
import type { ScalingAction } from './facts/actions.js';
import { type Cordon, cordonOn, idsOf, isForScaling, withCordons } from './facts/cordons.js';
import type { DesiredSize } from './facts/desired-size.js';
import type { NodeInventory } from './facts/inventory.js';
import { isBusy } from './facts/node-states.js';
import { staying, targetsToAsk } from './growth.js';
import { stopStuckResize } from './stuck-resize.js';
import { findSurplus, NO_SURPLUS, type Surplus, type SurplusRules } from './surplus.js';

interface MoveInput extends SurplusRules {
  info: PoolInfo;
  inventory?: NodeInventory;
  desired: DesiredSize;
  max: number;
  /** Why no more nodes may be asked for just now. */
  growthBlocked?: string;
  /** The last resize's errors are to be cleared, by a resize of its own if no other is due. */
  clearErrors?: boolean;
  /** Chooses the nodes to cordon so that they empty. Absent where the pool is not being consolidated. */
  consolidate?(nodes: readonly NodeInfo[]): NodeInfo[];
  now: number;
}

export interface Moves {
  actions: ScalingAction[];
  cordons: readonly Cordon[];
  /** Why the pool is not yet the size that it should be. */
  delays: string[];
  /** The nodes that are being shed or emptied. Node steps leave them alone. */
  going: ReadonlySet<NodeInfo>;
}

const NO_NODES: ReadonlySet<NodeInfo> = new Set();

/** A node that can take a task must be seen out of scheduling before it is removed. */
function canTakeTasks(node: NodeInfo): boolean {
  return node.schedulingEnabled && node.state !== 'preempted';
}

function resizeAction(
  { info, inventory, desired, max, growthBlocked, now }: MoveInput,
  delays: string[],
): ScalingAction | undefined {
  const to = targetsToAsk(info, inventory, desired.nodes, max, now);
  if (!to) return undefined;
  const grows = total(to) > total(info.current);
  if (grows && growthBlocked) {
    delays.push(growthBlocked);
    return undefined;
  }
  const reason = grows ? desired.reason : `no longer asking for nodes that did not come: ${desired.reason}`;
  return { kind: 'resize', from: info.target, to, reason };
}

/** Asks for the nodes that the pool has, so none comes or goes. */
function clearingResize({ info, inventory, max, clearErrors }: MoveInput): ScalingAction | undefined {
  if (!clearErrors || (!inventory && total(info.current) > 0)) return undefined;
  const to = staying(info, inventory);
  const reason = `to clear ${listSome(info.resizeErrors.map(({ code }) => code))}, since Nextflow refuses a pool that has resize errors and no dedicated nodes`;
  return total(to) <= max ? { kind: 'resize', from: info.target, to, reason } : undefined;
}

/** The removal that is possible now, and the nodes that must first leave scheduling for it. */
function removal(
  { info, desired, keep }: MoveInput,
  { free, draining }: Surplus,
): { action?: ScalingAction; leaving: NodeInfo[] } {
  const { deallocation, reason } = desired;
  if (deallocation === 'requeue' || deallocation === 'terminate') {
    const interrupted = draining.filter((node) => isBusy(node) && !keep(node));
    const leaving = [...free, ...interrupted].slice(0, MAX_NODES_PER_REMOVAL);
    if (leaving.some(isBusy)) {
      const told = `${reason}, and says ${deallocation} for running tasks`;
      return {
        action: { kind: 'removeNodes', nodeIds: idsOf(leaving), deallocation, reason: told },
        leaving,
      };
    }
  }
  // One call names at most 100 nodes. When every node goes, a resize to zero leaves Batch nothing to choose.
  const emptiesPool =
    free.length > MAX_NODES_PER_REMOVAL && free.length === total(info.current) && total(desired.nodes) === 0;
  const leaving = emptiesPool ? free : free.slice(0, MAX_NODES_PER_REMOVAL);
  if (leaving.length === 0 || leaving.some(canTakeTasks)) return { leaving };
  if (emptiesPool)
    return { action: { kind: 'resize', from: info.target, to: { dedicated: 0, spot: 0 }, reason }, leaving };
  const backstop = deallocation === 'retaineddata' ? deallocation : 'taskcompletion';
  return {
    action: { kind: 'removeNodes', nodeIds: idsOf(leaving), deallocation: backstop, reason },
    leaving,
  };
}

function toConsolidate(input: MoveInput, going: ReadonlySet<NodeInfo>): NodeInfo[] {
  const { inventory, cordons } = input;
  if (!inventory || !input.consolidate) return [];
  return input.consolidate(
    inventory.ready.filter((node) => {
      const cordon = cordonOn(cordons, node);
      return !going.has(node) && !input.spared(node) && (!cordon || isForScaling(cordon));
    }),
  );
}

/** Nodes that scaling cordoned, and that are now to take tasks again. */
function neededAgain({ inventory, cordons }: MoveInput, stayOut: (node: NodeInfo) => boolean): NodeInfo[] {
  if (!inventory || cordons.length === 0) return [];
  return [...inventory.ready, ...inventory.arriving].filter(
    (node) => !node.schedulingEnabled && isForScaling(cordonOn(cordons, node)) && !stayOut(node),
  );
}

/**
 * The calls that bring a pool closer to the size it should have. Batch allows one resize or removal
 * at a time, and growth goes first.
 */
export function planMoves(input: MoveInput): Moves {
  const { info, inventory, desired, cordons, now } = input;
  const delays: string[] = [];
  const steady = info.allocation === 'steady';
  const surplus = inventory ? findSurplus(info, inventory, desired, input) : NO_SURPLUS;
  const resize = steady ? resizeAction(input, delays) : undefined;
  const { action, leaving } = steady && !resize ? removal(input, surplus) : { action: resize, leaving: [] };
  if (!steady) delays.push(`Batch is ${info.allocation} the pool`);
  if (surplus.keptFor.length > 0) delays.push(`idle nodes are kept for ${listSome(surplus.keptFor)}`);
  if (surplus.draining.length > 0)
    delays.push(`${plural(surplus.draining.length, 'node')} will leave when free`);

  // Nodes that are about to be removed clear the errors as they go, and a resize would only delay that.
  const first = action ?? (leaving.length === 0 ? clearingResize(input) : undefined);
  const actions = first ? [first] : [];
  const stop = inventory && stopStuckResize(info, inventory, desired, surplus, now);
  if (stop) actions.push(stop);
  const removedNow = new Set(action ? leaving : []);
  const toDisable = [...leaving, ...surplus.draining].filter(
    (node) => canTakeTasks(node) && !removedNow.has(node),
  );
  if (toDisable.length > 0) {
    actions.push({
      kind: 'disableScheduling',
      nodeIds: idsOf(toDisable),
      reason: `to be removed once empty: ${desired.reason}`,
    });
  }
  const sheds = surplus.free.length + surplus.draining.length > 0;
  const going = sheds ? new Set([...surplus.free, ...surplus.draining]) : NO_NODES;
  const emptying = new Set(toConsolidate(input, going));
  const toCordon = [...emptying].filter(canTakeTasks);
  if (emptying.size > 0)
    delays.push(`consolidating: ${plural(emptying.size, 'node')} out of scheduling, to empty and leave`);
  if (toCordon.length > 0) {
    const reason = `to consolidate, since the other nodes have room: ${desired.reason}`;
    actions.push({ kind: 'disableScheduling', nodeIds: idsOf(toCordon), reason });
  }
  const toEnable = neededAgain(input, (node) => going.has(node) || emptying.has(node));
  if (toEnable.length > 0) {
    const forRoom = toEnable.every((node) => cordonOn(cordons, node)?.purpose === 'consolidation');
    const reason = `${forRoom ? 'to make room for tasks' : 'no longer to be removed'}: ${desired.reason}`;
    actions.unshift({ kind: 'enableScheduling', nodeIds: idsOf(toEnable), reason });
  }
  const after = withCordons(withCordons(cordons, toDisable, 'shrink', now), toCordon, 'consolidation', now);
  return {
    actions,
    cordons: after,
    delays,
    going: emptying.size > 0 ? new Set([...going, ...emptying]) : going,
  };
}
