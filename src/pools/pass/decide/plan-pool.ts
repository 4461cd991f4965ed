// Turns the size that a pool should have, and the state of its nodes, into the calls to make now.
import type { NodeCounts } from '../../../core/batch.js';
import type { Condition } from '../../../core/journal.js';
import { sameCounts } from '../../../core/node-counts.js';
import { makerOf } from '../../../core/pool-makers.js';
import { listSome } from '../../../core/text.js';
import { type Cordon, cordonOn, idsOf, liveCordons } from '../../../scaling/facts/cordons.js';
import { type NodeInventory, takeInventory } from '../../../scaling/facts/inventory.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import { keepRule } from '../../../scaling/keep.js';
import { type Moves, planMoves } from '../../../scaling/moves.js';
import { isClearingDue, resizeTrouble, triesAfter } from '../../../scaling/resize-errors.js';
import { patienceWithWorkers, waitConditions } from '../../../scaling/worker-waits.js';
import { keepForWorkers } from '../../../scaling/workers.js';
import type { StepContext } from '../../nodes/context.js';
import type { PoolDecision } from '../../nodes/decision.js';
import type { Action } from '../../nodes/failures.js';
import type { HandsOff } from '../../ownership/standing.js';
import { failingCall, refusalCondition, stillWanted } from '../../state/failing-calls.js';
import type { PoolState, PoolStatus } from '../../state/state.js';
import { consolidation } from './consolidation.js';
import { needsReview, type Review, reviewPool } from './node-steps.js';
import { isProtected, protectionInTheWay } from './protection.js';
import type { SizedPool } from './size-pool.js';
import { waitsForWorkers } from './workers.js';

/** The one write to a pool that is no longer ours: the nodes that we cordoned go back in scheduling. */
export function uncordonOurs({ info, nodes }: PoolSnapshot, state: PoolState, why: string): Action[] {
  if (!nodes.known || state.cordons.length === 0 || info.state === 'deleting') return [];
  const cordoned = nodes.value.filter(
    (node) => !node.schedulingEnabled && node.state !== 'leavingpool' && cordonOn(state.cordons, node),
  );
  return cordoned.length > 0
    ? [{ kind: 'enableScheduling', nodeIds: idsOf(cordoned), reason: `put back, because ${why}` }]
    : [];
}

function foreignNodes(inventory: NodeInventory | undefined): Condition[] {
  if (!inventory?.foreign.length) return [];
  const theirs = inventory.foreign.filter(({ unreadable }) => unreadable === undefined);
  const flaws = inventory.foreign.flatMap(({ unreadable }) => unreadable ?? []);
  const conditions: Condition[] = [];
  if (theirs.length > 0) {
    const message = `Someone else took ${listSome(idsOf(theirs))} out of scheduling, so poolkeeper neither uses nor removes them.`;
    conditions.push({ code: 'NodesOutOfScheduling', message });
  }
  if (flaws.length > 0)
    conditions.push({
      code: 'NodesUnreadable',
      message: `Some nodes are left as they are: ${listSome(flaws)}.`,
    });
  return conditions;
}

function statusOf(
  { situation, desired }: SizedPool,
  delays: readonly string[],
  conditions: readonly Condition[],
): PoolStatus {
  const { info, work, backlog } = situation;
  const unknown = work.unknown.length > 0 || backlog.unknown.length > 0;
  return {
    current: info.current,
    wanted: desired.nodes,
    demand: unknown ? null : work.runningSlots + work.waitingSlots + backlog.slots,
    runningTasks: work.runningTasks,
    waitingTasks: work.waitingTasks,
    vmSize: info.vmSize,
    slotsPerNode: info.slotsPerNode,
    price: situation.price,
    nodeAgentSku: info.nodeAgentSku,
    image: info.image,
    maker: makerOf(info),
    reason: delays.length > 0 ? `${desired.reason}; ${delays.join('; ')}` : desired.reason,
    conditions: [...desired.conditions, ...work.conditions, ...backlog.conditions, ...conditions],
  };
}

/** Undefined where no step has anything to look at. */
function stepContext(
  { snapshot, situation, desired, state }: SizedPool,
  cordons: readonly Cordon[],
  { handsOff, followsWork }: Pick<StepContext, 'handsOff' | 'followsWork'>,
): StepContext | undefined {
  const { config, inventory, now } = situation;
  const { info, nodes } = snapshot;
  if (
    !inventory ||
    !nodes.known ||
    info.state === 'deleting' ||
    !needsReview(state, config, snapshot, inventory)
  )
    return undefined;
  return {
    config,
    snapshot,
    info,
    inventory,
    desired,
    cordons,
    handsOff,
    followsWork,
    now,
    nodes: nodes.value,
    daemonsMayWork: situation.workersMayWork === true && config.scale.workers?.runAs === 'daemons',
    workerWaits: state.workerWaits,
    isProtected: (node) => isProtected(state, node),
    notes: [],
  };
}

/** The desired size, once the steps have adjusted it. */
export function sizeAfterReview(sized: SizedPool): NodeCounts {
  const context = stepContext(sized, sized.state.cordons, { handsOff: false, followsWork: false });
  return (context ? reviewPool(context, sized.state) : sized).desired.nodes;
}

function scalingMoves(
  sized: SizedPool,
  cordons: readonly Cordon[],
  growthBlocked: string | undefined,
  review: Review | undefined,
  off: HandsOff | undefined,
): Moves {
  const { snapshot, situation, desired, state } = sized;
  const { config, inventory, now } = situation;
  return planMoves({
    info: snapshot.info,
    inventory,
    desired: review?.desired ?? desired,
    cordons,
    now,
    max: config.scale.max,
    growthBlocked,
    clearErrors: !off && isClearingDue(snapshot.info, state.clearingTries, now),
    consolidate: off ? undefined : consolidation(sized),
    keep:
      keepForWorkers(desired, inventory) ??
      keepRule(config.scale, snapshot, desired.deallocation, now, cordons),
    spared: (node) => isProtected(state, node) || review?.spares(node) === true,
    outdated: (node) => review?.isOutdated(node) === true,
  });
}

/** Nodes that have just left scheduling can be removed or rebooted in the same pass, once seen to be empty. */
function lookAgain(sized: SizedPool, actions: readonly Action[]): PoolDecision['next'] {
  const worthIt =
    actions.some(({ kind }) => kind === 'disableScheduling') &&
    actions.every(({ kind }) => kind.endsWith('Scheduling'));
  if (!worthIt) return undefined;
  return (snapshot, state) => {
    const { config, now } = sized.situation;
    const { nodes } = snapshot;
    const inventory = nodes.known
      ? takeInventory(nodes.value, state.cordons, { repair: config.repair, now })
      : undefined;
    return planPool({ ...sized, snapshot, situation: { ...sized.situation, inventory }, state }, undefined);
  };
}

/** @param off why the pool is not ours to write to. Its calls are then planned all the same, and withheld. */
export function planPool(sized: SizedPool, off: HandsOff | undefined): PoolDecision {
  const { snapshot, situation, state: before } = sized;
  const { config, inventory, now } = situation;
  const { info, nodes } = snapshot;
  const { backoff } = before;
  const cordons = nodes.known ? liveCordons(before.cordons, nodes.value, now) : before.cordons;
  const trouble = resizeTrouble(info, sized.desired.nodes, before.resizeFailures, now);
  const followsWork = config.policy.kind === 'demand' && !before.pin;
  const context = stepContext(sized, cordons, { handsOff: off !== undefined, followsWork });
  const review = context && reviewPool(context, before);
  const moves = scalingMoves(sized, cordons, trouble.growthBlocked, review, off);
  const intent = review?.addCalls(moves);
  const plan = intent?.plan ?? moves;

  const conditions = [...trouble.conditions, ...foreignNodes(inventory), ...(review?.conditions ?? [])];
  const workerWaits = waitsForWorkers(sized, review, off !== undefined);
  conditions.push(
    ...waitConditions(workerWaits, before.id, patienceWithWorkers(config.scale.workers?.quietFor), now),
  );
  const protection = protectionInTheWay(sized, moves.going);
  if (protection?.condition) conditions.push(protection.condition);
  if (off?.condition) conditions.push(off.condition);
  const couldCall = nodes.known && info.allocation === 'steady' && sized.desired.unknown.length === 0;
  const failing = couldCall ? stillWanted(before.failing, now) : before.failing;
  const refusal =
    refusalCondition(failing, now) ?? (backoff && { code: 'CallRefused', message: backoff.why });
  if (refusal) conditions.push(refusal);
  if (before.failedStep)
    conditions.push({ code: 'StepFailed', message: before.failedStep, needsPerson: true });

  const waiting = backoff !== undefined && now < backoff.retryAt;
  const acting = !off && !waiting;
  const idleBecause = off ? `not acting, because ${off.why}` : 'waiting to repeat a call that failed';
  const delays = protection ? [...plan.delays, protection.why] : [...plan.delays];
  // A size that does not depend on the nodes gives no reason of its own for this delay.
  if (!nodes.known && sized.desired.unknown.length === 0)
    delays.push(`its nodes are left as they are until they can be read (${nodes.why})`);
  const sendsSameTargets =
    acting && plan.actions.some((action) => action.kind === 'resize' && sameCounts(action.to, info.target));
  const stepsState = (acting ? intent : review)?.state;
  const state = {
    ...before,
    ...stepsState,
    cordons: acting ? plan.cordons : cordons,
    failing,
    workerWaits,
    // Kept until the repeated call has been answered, so that its condition stays up.
    backoff: waiting || (plan.actions.length > 0 && !off) ? backoff : undefined,
    resizeFailures: trouble.failures,
    clearingTries: triesAfter(info, before.clearingTries, sendsSameTargets, now),
    status: statusOf(sized, acting ? delays : [idleBecause], conditions),
  };
  const notes = context?.notes;
  if (waiting) {
    const addsRoom = ({ kind }: Action): boolean =>
      (kind === 'resize' || kind === 'enableScheduling') && !failingCall(failing, kind);
    const growth = backoff.mayGrow && !off ? plan.actions.filter(addsRoom) : [];
    return { snapshot, state, notes, actions: growth, withheld: [] };
  }
  if (off) {
    // With no entry or no max to go by, there is no telling what would have been done.
    const withheld = config.leaving || config.lacksMax ? [] : plan.actions;
    return { snapshot, state, notes, actions: uncordonOurs(snapshot, state, off.why), withheld };
  }
  return {
    snapshot,
    state,
    notes,
    actions: plan.actions,
    withheld: [],
    next: lookAgain(sized, plan.actions),
  };
}
