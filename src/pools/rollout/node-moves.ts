// Moves each node through a rollout: cordoned, drained, rebooted, verified, and put back in scheduling.
// Batch reboots only a node that is idle or running, so one that is down is replaced.
import { pauseAfter } from '../../core/backoff.js';
import type { NodeInfo } from '../../core/batch.js';
import { MINUTE, SECOND } from '../../core/clock.js';
import { MAX_NODES_PER_REMOVAL } from '../../core/ports/batch.js';
import { listSome, plural } from '../../core/text.js';
import { describeWindow, isOpen } from '../../core/time-window.js';
import {
  LATE_CALL_WINDOW,
  type Cordon,
  cordonOn,
  idsOf,
  withCordons,
  withoutCordons,
} from '../../scaling/facts/cordons.js';
import { isBooting, isBusy, isUp, waitingFor } from '../../scaling/facts/node-states.js';
import { keepRule } from '../../scaling/keep.js';
import { type ChangeAtHand, leaveFor } from '../../scaling/worker-waits.js';
import { type StepContext, mayRemove, type CallPlan } from '../nodes/context.js';
import { outOfService, roomInBudget } from '../nodes/disruption-budget.js';
import { awaitsStderr } from '../nodes/evidence.js';
import { rebootRequest, unanswered } from '../nodes/reboots.js';
import { runsWorkerTask, waitsForDaemon } from '../nodes/workers.js';
import { lostNodes, withLoss } from './disruption-budget.js';
import { outdatedFinder } from './outdated-nodes.js';
import { expiredLink } from './secrets.js';
import { inProgress, type Rollout, rolloutChange, type RolloutState } from './state.js';
import { isDealtWith, type Verdict, verdicts } from './verdict.js';

/** A working node is never given up for a refusal. The pause is shorter than a cordon outlasts its last call. */
const AFTER_REFUSAL = { first: 10 * SECOND, longest: 90 * SECOND };

/** About what it takes to replace the node, so a start task that ends sooner is worth waiting for. */
const PATIENCE_WITH_ABANDONED = 5 * MINUTE;

const WAITS_FOR_QUEUES = 'waits until the queues are quiet';

type Move = 'wait' | 'disable' | 'reboot' | 'replace' | 'release' | 'leaveToRepair';

interface Round {
  context: StepContext;
  state: RolloutState;
  latest: Rollout;
  results: ReadonlyMap<NodeInfo, Verdict>;
  isOutdated(node: NodeInfo): boolean;
  /** Its daemon may be working on a message. */
  mustWait(node: NodeInfo): boolean;
  /** An admin has said to stop the worker task that keeps it busy. */
  mayInterrupt(node: NodeInfo): boolean;
  /** Why no node may be rebooted. */
  stopped?: string;
  /** Why no working node may be rebooted: no maintenance window is open. */
  closed?: string;
}

function whyStopped(
  { info, now }: StepContext,
  { patch }: RolloutState,
  { pause }: Rollout,
): string | undefined {
  if (pause) return 'is paused';
  if (patch) return 'waits for the pool to show the change';
  const expired = expiredLink(info.startTask, now);
  return expired && `reboots no node, because ${expired}`;
}

function whyClosed({ config, now }: StepContext): string | undefined {
  const { windows } = config.rollout;
  if (windows.length === 0 || windows.some((window) => isOpen(window, now))) return undefined;
  return `waits for a maintenance window (${listSome(windows.map(describeWindow))})`;
}

/** Its start task has failed or hung, so it has no work to lose and a new node may do better. */
function isDown(node: NodeInfo, { config, now }: StepContext): boolean {
  const hung = node.state === 'waitingforstarttask' && waitingFor(node, now) >= config.rollout.timeout;
  return hung || node.state === 'starttaskfailed';
}

/** Whether an outdated node has spent too long in its old start task, whose result no longer matters. */
function isAbandoned(node: NodeInfo, { now }: StepContext): boolean {
  return node.state === 'waitingforstarttask' && waitingFor(node, now) >= PATIENCE_WITH_ABANDONED;
}

export function rolloutAtHand(context: StepContext, state: RolloutState | undefined): ChangeAtHand[] {
  if (!state?.latest || !inProgress(state)) return [];
  const change = rolloutChange(state);
  const outdatedRecordOf = outdatedFinder(state.outdatedNodes);
  const inTheWay = (node: NodeInfo): boolean =>
    outdatedRecordOf(node) !== undefined &&
    !context.isProtected(node) &&
    !context.inventory.foreign.includes(node) &&
    (waitsForDaemon(node, change, context) || runsWorkerTask(node, context));
  const heldUpAnyway = whyStopped(context, state, state.latest) ?? whyClosed(context);
  return [{ ...change, waits: !heldUpAnyway && context.nodes.some(inTheWay) }];
}

function replaceIfFree(node: NodeInfo, round: Round): Move {
  const { config, snapshot, now } = round.context;
  if (round.mustWait(node)) return 'wait';
  if (round.mayInterrupt(node)) return 'replace';
  return isBusy(node) || awaitsStderr(node, snapshot, config, now) ? 'wait' : 'replace';
}

/** For an outdated node that is up. */
function rebootIfFree(node: NodeInfo, cordon: Cordon, round: Round): Move {
  const { config, snapshot, now } = round.context;
  const kept = keepRule(config.scale, snapshot, undefined, now)(node);
  const request = unanswered(cordon.reboot, node);
  // It has been drained once, and was put back for a reboot that did not happen. That is simply asked for again.
  if (node.schedulingEnabled && (!request || kept || round.mustWait(node))) return 'disable';
  if (round.stopped || round.mustWait(node)) return 'wait';
  // A reboot would wait for the task. A removal can requeue it.
  if (round.mayInterrupt(node)) return 'replace';
  if (request?.refusals && now - request.at < pauseAfter(request.refusals, AFTER_REFUSAL)) return 'wait';
  return kept || (isBusy(node) && !node.schedulingEnabled) ? 'wait' : 'reboot';
}

/** A node that has yet to be verified comes up in scheduling where its start task does not hold tasks back. */
function moveOfPending(node: NodeInfo, round: Round): Move {
  if (isUp(node)) return node.schedulingEnabled ? 'disable' : 'wait';
  // A worker task that landed just before the reboot would hold it up for ever.
  return round.isOutdated(node) && !round.stopped && round.mayInterrupt(node) ? 'replace' : 'wait';
}

/** What to do next with a node that the rollout has cordoned. */
function moveOfCordoned(node: NodeInfo, cordon: Cordon, round: Round): Move {
  const { context, latest, stopped, closed } = round;
  const result = round.results.get(node);
  if (node.state === 'leavingpool' || node.unreadable !== undefined) return 'wait';
  if (result === 'failed') return isDealtWith(node, context, latest) ? 'leaveToRepair' : 'wait';
  if (result === 'pending') return moveOfPending(node, round);
  if (!round.isOutdated(node)) return isUp(node) ? 'release' : 'leaveToRepair';

  const request = unanswered(cordon.reboot, node);
  if (request && !request.refused && context.now - request.at < LATE_CALL_WINDOW) return 'wait';
  if (!stopped && (isAbandoned(node, context) || isDown(node, context))) return replaceIfFree(node, round);
  if (isDown(node, context))
    return round.state.patch && !round.state.patch.error && !latest.pause ? 'wait' : 'leaveToRepair';
  if (!isUp(node))
    return isBooting(node) && !context.inventory.broken.includes(node) ? 'wait' : 'leaveToRepair';
  // Without `waitForSuccess`, a node whose start task failed would take tasks if it were put back.
  const unfit = node.startTaskRun?.result === 'failure' && cordon.reboot !== undefined && !latest.pause;
  if (context.isProtected(node) || (!unfit && (stopped || closed))) return 'release';
  if (round.mustWait(node) && !isBusy(node)) return 'release';
  return rebootIfFree(node, cordon, round);
}

/** The nodes whose turn begins now. */
function nextWave(round: Round, plan: CallPlan): Map<NodeInfo, Move> {
  const { going, cordons } = plan;
  const { context, state, latest, stopped, closed } = round;
  const { inventory, config, snapshot, now } = context;
  if (stopped) return new Map();
  const due = (node: NodeInfo): boolean =>
    round.isOutdated(node) && !going.has(node) && !context.isProtected(node);
  const keep = keepRule(config.scale, snapshot, undefined, now);
  const working = inventory.ready
    .filter((node) => due(node) && !cordonOn(cordons, node))
    // Empty nodes go first, then those that are kept for their files, then the least busy.
    .map((node) => ({ node, delay: (isBusy(node) ? 2 : 0) + (keep(node) ? 1 : 0) }))
    .sort((a, b) => a.delay - b.delay || a.node.runningSlots - b.node.runningSlots)
    .map(({ node }) => node);
  const isUseless = (node: NodeInfo): boolean =>
    isDown(node, context) || (latest.restoring === true && isAbandoned(node, context));
  const down = [...inventory.broken, ...inventory.arriving].filter(
    (node) =>
      due(node) && isUseless(node) && !round.mustWait(node) && cordonOn(cordons, node)?.purpose !== 'rollout',
  );

  const lost = lostNodes(context, state);
  const out = outOfService(context).length + lost;
  const proven = latest.proven || latest.restoring;
  const tried = Math.max(out, cordons.filter(({ purpose }) => purpose === 'rollout').length);
  const inService = [...round.results.keys()].filter((node) => isUp(node) && !cordonOn(cordons, node)).length;
  const canaries = proven ? Infinity : Math.max(0, config.rollout.canary - tried - inService);
  const workingLimit = closed ? 0 : Math.min(roomInBudget(context, { ...plan, lost }), canaries);
  // Where no node works, the canaries are the new nodes that take the place of the first few.
  const underWay = round.results.size + inventory.leaving.length;
  const downLimit = proven
    ? Infinity
    : working.length === 0
      ? Math.max(0, config.rollout.canary - underWay)
      : 0;
  return new Map<NodeInfo, Move>([
    ...working
      .filter((node) => !round.mustWait(node))
      .slice(0, workingLimit)
      .map((node) => [node, 'disable'] as const),
    ...down.slice(0, downLimit).map((node) => [node, replaceIfFree(node, round)] as const),
  ]);
}

function describeProgress(round: Round): string {
  const { context, state, latest, stopped, closed, isOutdated } = round;
  const outdated = context.nodes.filter(isOutdated);
  const notOurs = outdated.filter(
    (node) => context.isProtected(node) || context.inventory.foreign.includes(node),
  );
  const name = `the ${latest.rollback ? 'rollback to' : 'rollout of'} ${state.goal.id}`;
  if (stopped ?? closed) return `${name} ${stopped ?? closed}`;
  if (outdated.length === 0) return `${name} waits for its last nodes to come up`;
  if (notOurs.length === outdated.length)
    return `${name} waits for ${listSome(idsOf(notOurs))}, protected, unreadable or taken out of scheduling by someone else`;
  if (outdated.some(round.mustWait)) return `${name} ${WAITS_FOR_QUEUES}`;
  return `${name} has ${plural(outdated.length, 'node')} to go`;
}

function withRebootRequests(
  cordons: readonly Cordon[],
  nodes: readonly NodeInfo[],
  context: StepContext,
): readonly Cordon[] {
  const { now } = context;
  const requested = nodes.map((node): Cordon => {
    const reboot = rebootRequest(node, now, unanswered(cordonOn(cordons, node)?.reboot, node));
    return { nodeId: node.id, allocatedAt: node.allocatedAt, purpose: 'rollout', since: now, reboot };
  });
  return [...withoutCordons(cordons, idsOf(nodes)), ...requested];
}

/** A node that is cordoned again after its reboot keeps the record of that. */
function withRolloutCordons(
  cordons: readonly Cordon[],
  nodes: readonly NodeInfo[],
  now: number,
): readonly Cordon[] {
  const reboots = new Map(nodes.map((node) => [node.id, cordonOn(cordons, node)?.reboot]));
  return withCordons(cordons, nodes, 'rollout', now).map((cordon) =>
    reboots.get(cordon.nodeId) ? { ...cordon, reboot: reboots.get(cordon.nodeId) } : cordon,
  );
}

function withMoves(moves: ReadonlyMap<NodeInfo, Move>, round: Round, plan: CallPlan): CallPlan {
  const { context, state, latest } = round;
  const to = (move: Move): NodeInfo[] => [...moves.keys()].filter((node) => moves.get(node) === move);
  const purpose = `${latest.rollback ? 'back on' : 'on'} revision ${state.goal.id}`;
  const reason =
    latest.proven || latest.restoring
      ? `to put it ${purpose}`
      : `as the canary for revision ${state.goal.id}`;
  const stillOut = to('release').filter((node) => !node.schedulingEnabled);
  const interrupts = to('replace').some(round.mayInterrupt);
  const otherwise = stillOut.some(round.mustWait) ? WAITS_FOR_QUEUES : 'leaves protected nodes alone';
  const calls = [
    {
      kind: 'enableScheduling',
      nodeIds: idsOf(stillOut),
      reason: stillOut.some(round.isOutdated)
        ? `the rollout ${round.stopped ?? round.closed ?? otherwise}`
        : `verified ${purpose}`,
    },
    {
      kind: 'disableScheduling',
      nodeIds: idsOf(to('disable')),
      reason: to('disable').some(round.isOutdated)
        ? `to be rebooted once empty, ${reason}`
        : `until it is verified ${purpose}`,
    },
    {
      kind: 'rebootNodes',
      nodeIds: idsOf(to('reboot')),
      cordoned: idsOf(to('reboot').filter((node) => !node.schedulingEnabled)),
      reason,
    },
    {
      kind: 'removeNodes',
      nodeIds: idsOf(to('replace')),
      deallocation: interrupts ? 'requeue' : 'taskcompletion',
      reason: `${interrupts ? 'an admin said to interrupt its workers' : 'Batch reboots no node that is down'}, so a new node must come up ${purpose}`,
    },
  ] as const;

  const backAlready = to('release').filter((node) => node.schedulingEnabled);
  const forRepair = new Set(idsOf(to('leaveToRepair')));
  const kept = withoutCordons(plan.cordons, idsOf(backAlready)).map((cordon): Cordon =>
    forRepair.has(cordon.nodeId) ? { ...cordon, purpose: 'repair', reboot: undefined } : cordon,
  );
  return {
    ...plan,
    actions: [...plan.actions, ...calls.filter(({ nodeIds }) => nodeIds.length > 0)],
    cordons: withRebootRequests(withRolloutCordons(kept, to('disable'), context.now), to('reboot'), context),
    delays: [...plan.delays, describeProgress(round)],
  };
}

export function planNodeMoves(
  context: StepContext,
  state: RolloutState,
  latest: Rollout,
  plan: CallPlan,
): { state: RolloutState; plan: CallPlan } {
  const outdatedRecordOf = outdatedFinder(state.outdatedNodes);
  const change = rolloutChange(state);
  const round: Round = {
    context,
    state,
    latest,
    results: verdicts(context, state),
    isOutdated: (node) => outdatedRecordOf(node) !== undefined,
    mustWait: (node) => waitsForDaemon(node, change, context),
    mayInterrupt: (node) =>
      runsWorkerTask(node, context) && leaveFor(context.workerWaits, change) !== undefined,
    stopped: whyStopped(context, state, latest),
    closed: whyClosed(context),
  };
  const moves = nextWave(round, plan);
  for (const node of context.nodes) {
    const cordon = cordonOn(plan.cordons, node);
    if (cordon?.purpose === 'rollout' && !plan.going.has(node))
      moves.set(node, moveOfCordoned(node, cordon, round));
  }
  const replaced = [...moves.keys()].filter((node) => moves.get(node) === 'replace');
  for (const node of replaced.splice(mayRemove(context, plan) ? MAX_NODES_PER_REMOVAL : 0))
    moves.delete(node);
  return { state: withLoss(context, state, replaced), plan: withMoves(moves, round, plan) };
}
