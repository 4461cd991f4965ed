// Judges the nodes that run the new revision, and so whether the rollout goes on, ends or is rolled back.
import { nodesAllowed } from '../../config/lifecycle.js';
import type { NodeInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { plural } from '../../core/text.js';
import { cordonOn } from '../../scaling/facts/cordons.js';
import { isBooting, isDeallocated, isUp, waitingFor } from '../../scaling/facts/node-states.js';
import { type StepContext, keyOf } from '../nodes/context.js';
import { isDisruption } from '../nodes/disruption-budget.js';
import { type Evidence, evidenceOf } from '../nodes/evidence.js';
import { unanswered } from '../nodes/reboots.js';
import { withLoss, withoutReplacedLoss } from './disruption-budget.js';
import { rollBack } from './goal.js';
import { outdatedFinder } from './outdated-nodes.js';
import { inProgress, POOLKEEPER, type Rollout, type RolloutState, withRollout } from './state.js';

export type Verdict = 'passed' | 'failed' | 'pending';

/** A node's boot and its start task are timed by different clocks. */
const CLOCK_SLACK = MINUTE;

function verdictOn(
  node: NodeInfo,
  { config, now }: StepContext,
  { goal, latest }: RolloutState,
): Verdict | undefined {
  const { timeout } = config.rollout;
  if (node.state === 'leavingpool' || node.state === 'preempted' || node.state === 'upgradingos')
    return undefined;
  if (isBooting(node)) return waitingFor(node, now) >= timeout ? 'failed' : 'pending';
  const run = node.startTaskRun;
  const thisBoot = run && run.startedAt >= (node.bootedAt ?? 0) - CLOCK_SLACK ? run : undefined;
  if (node.state === 'starttaskfailed' || thisBoot?.result === 'failure') return 'failed';
  if (thisBoot?.result === 'success') return 'passed';
  if (!isUp(node)) return 'failed';
  if (!goal.startTask) return 'passed';
  const overdue = now - (thisBoot?.startedAt ?? node.bootedAt ?? node.stateSince) >= timeout;
  // Without `waitForSuccess` a start task may be meant to run for ever. The canary gives it time to fail.
  if (thisBoot) return overdue || latest?.proven ? 'passed' : 'pending';
  return overdue ? 'failed' : 'pending';
}

/** An outdated node is judged only if we have rebooted it. */
function verdictOnOutdated(node: NodeInfo, context: StepContext, state: RolloutState): Verdict | undefined {
  const request = unanswered(cordonOn(context.cordons, node)?.reboot, node);
  if (!request) return undefined;
  if (isBooting(node)) return verdictOn(node, context, state) ?? 'pending';
  return node.state === 'unusable' ? 'failed' : undefined;
}

/** A verdict on each node that has booted with the goal revision, or was rebooted for it and never came up. */
export function verdicts(context: StepContext, state: RolloutState): Map<NodeInfo, Verdict> {
  const outdatedRecordOf = outdatedFinder(state.outdatedNodes);
  const all = new Map<NodeInfo, Verdict>();
  for (const node of state.patch ? [] : context.nodes) {
    if (node.unreadable !== undefined || isDeallocated(node)) continue;
    const verdict = outdatedRecordOf(node)
      ? verdictOnOutdated(node, context, state)
      : verdictOn(node, context, state);
    if (verdict) all.set(node, verdict);
  }
  return all;
}

function nodesThat(verdict: Verdict, all: ReadonlyMap<NodeInfo, Verdict>): NodeInfo[] {
  return [...all.keys()].filter((node) => all.get(node) === verdict);
}

/** Whether a node's failure is the revision's fault. One that has worked before answers only for our reboots. */
function countsAgainst(node: NodeInfo, { cordons }: StepContext, { restoring }: Rollout): boolean {
  return !restoring || cordonOn(cordons, node)?.reboot !== undefined;
}

function afterFailures(
  context: StepContext,
  before: RolloutState,
  latest: Rollout,
  failed: NodeInfo[],
  failure: Evidence,
): RolloutState {
  const { config, nodes, notes } = context;
  const failedNodes = [...latest.failedNodes, ...failed.map(keyOf)];
  const why = `${latest.proven || latest.restoring ? 'node' : 'the canary'} ${failure.nodeId} failed (${failure.summary})`;
  notes.push({
    kind: 'rolloutFailure',
    reason: `on revision ${before.goal.id}, ${why}`,
    details: { ...failure },
  });
  const workedBefore = failed.filter((node) => isDisruption(cordonOn(context.cordons, node)));
  const state = withRollout(withLoss(context, before, workedBefore), {
    failedNodes,
    failure: latest.rollback ? (latest.failure ?? failure) : failure,
  });
  if (latest.restoring)
    return withRollout(state, { pause: { by: POOLKEEPER, why: `${why} on a revision that worked before` } });
  if (!latest.proven) return rollBack(context, state, POOLKEEPER, why);
  if (failedNodes.length <= nodesAllowed(config.rollout.maxFailures, nodes.length)) return state;
  return rollBack(
    context,
    state,
    POOLKEEPER,
    `${why}; ${plural(failedNodes.length, 'node')} in all, more than maxFailures`,
  );
}

function withCanaryResult(
  context: StepContext,
  state: RolloutState,
  all: ReadonlyMap<NodeInfo, Verdict>,
): RolloutState {
  if (state.latest?.proven || state.latest?.restoring) return state;
  const passed = nodesThat('passed', all).length;
  const everyNode = passed > 0 && passed === all.size && state.outdatedNodes.length === 0;
  if (passed < context.config.rollout.canary && !everyNode) return state;
  context.notes.push({
    kind: 'canaryPassed',
    reason: `revision ${state.goal.id} works on ${plural(passed, 'node')}`,
  });
  return withRollout(state, { proven: true });
}

function endIfDone(
  context: StepContext,
  state: RolloutState,
  all: ReadonlyMap<NodeInfo, Verdict>,
): RolloutState {
  const { config, cordons, now, notes } = context;
  const { latest, goal } = state;
  if (!latest || !inProgress(state) || state.patch || state.outdatedNodes.length > 0 || latest.pause?.why)
    return state;
  const proven = latest.proven || latest.restoring;
  const awaitsReplacement = latest.loss && now - latest.loss.at < config.rollout.timeout;
  const awaitsTrialNode = latest.trialSince !== undefined && now - latest.trialSince < config.rollout.timeout;
  const awaitsCanary = !proven && (awaitsTrialNode || nodesThat('pending', all).length > 0);
  if (awaitsReplacement || awaitsCanary || cordons.some(({ purpose }) => purpose === 'rollout')) return state;
  notes.push({
    kind: latest.rollback ? 'rolledBack' : 'rolloutSucceeded',
    reason: proven
      ? `every node has revision ${goal.id}`
      : `the pool has revision ${goal.id}, unproven until a node joins`,
  });
  return withRollout(state, { endedAt: now, pause: undefined, loss: undefined, trialSince: undefined });
}

/** Passes the canary, rolls back or finishes, as the nodes' results call for. */
export function judge(context: StepContext, before: RolloutState): RolloutState {
  const { snapshot, config, nodes, now } = context;
  const all = verdicts(context, before);
  const counted = withRollout(withoutReplacedLoss(context, before), { nodes: nodes.length });
  const state = withCanaryResult(context, counted, all);
  const { latest } = state;
  if (!latest) return state;
  const failed = nodesThat('failed', all).filter(
    (node) => !latest.failedNodes.includes(keyOf(node)) && countsAgainst(node, context, latest),
  );
  const [first] = failed;
  if (!first) return endIfDone(context, state, all);
  const failure = evidenceOf(first, snapshot, config, now);
  return failure ? afterFailures(context, state, latest, failed, failure) : state;
}

/** Whether the node's failure is recorded already, or does not count against the revision. */
export function isDealtWith(node: NodeInfo, context: StepContext, latest: Rollout): boolean {
  return latest.failedNodes.includes(keyOf(node)) || !countsAgainst(node, context, latest);
}
