// The rollout as a step: chooses the pool's revision, judges the nodes that have it, and brings it to the rest.
import type { NodeInfo } from '../../core/batch.js';
import { known } from '../../core/reading.js';
import { cordonOn } from '../../scaling/facts/cordons.js';
import type { CallPlan, StepContext } from '../nodes/context.js';
import type { NodeStep, StepReview } from '../nodes/node-step.js';
import type { PoolState } from '../state/state.js';
import { rolloutConditions } from './conditions.js';
import { keepingRolloutNodes, lostNodes } from './disruption-budget.js';
import { chooseGoal, type GoalChoice } from './goal.js';
import { notingSource, sparingNextflow } from './nextflow-start-task.js';
import { planNodeMoves, rolloutAtHand } from './node-moves.js';
import { outdatedFinder } from './outdated-nodes.js';
import { afterPatchCall, planPatch, readBack } from './patch.js';
import { inProgress, isWatched, type RolloutState } from './state.js';
import { isUnproven } from './trial.js';
import { judge } from './verdict.js';

const NO_VARIABLES = known([]);

function advance(context: StepContext, state: RolloutState | undefined): RolloutState | undefined {
  if (!state || !isWatched(state)) return state;
  const seen = readBack(context, state);
  const judged = judge(context, seen);
  // A rollback needs its list of outdated nodes at once: they say which nodes ran the revision that failed.
  return judged.goal === seen.goal ? judged : readBack(context, judged);
}

/** Scaling would remove an empty canary as surplus, and then nothing would show whether the revision works. */
function isCanary(
  node: NodeInfo,
  { config, cordons }: StepContext,
  rollout: RolloutState | undefined,
): boolean {
  return cordonOn(cordons, node)?.purpose === 'rollout' && isUnproven(rollout) && config.scale.max > 0;
}

function planCalls(
  context: StepContext,
  { state: rollout, unmet }: GoalChoice,
  plan: CallPlan,
): { state?: RolloutState; plan: CallPlan } {
  if (context.handsOff) {
    const revision = unmet ?? (rollout?.patch && rollout.goal);
    if (!revision) return { state: rollout, plan };
    const patch = { kind: 'patchPool', revision, reason: 'the pool differs from the config' } as const;
    return { state: rollout, plan: { ...plan, actions: [patch, ...plan.actions] } };
  }
  if (!rollout?.latest || !inProgress(rollout)) return { state: rollout, plan };
  const patch = planPatch(context, rollout);
  if (!patch) return planNodeMoves(context, rollout, rollout.latest, plan);
  // The patch changes the ETag that a resize relies on, and new nodes should have the new revision anyway.
  return { state: patch.state, plan: { ...plan, actions: [patch.action], cordons: context.cordons } };
}

/** The pool and all its nodes have the revision, as in most passes. */
function isAtRest({ state, unmet }: GoalChoice): boolean {
  return !unmet && (!state || (!state.patch && !isWatched(state) && state.outdatedNodes.length === 0));
}

function review(given: StepContext, before: PoolState): StepReview {
  const { context, refusal } = sparingNextflow(given, before.rollout);
  const chosen = chooseGoal(context, before.rollout, before.extraEnvironment ?? NO_VARIABLES);
  const rollout = notingSource(context, advance(context, chosen.state));
  const choice = { state: rollout, unmet: chosen.unmet };
  const conditions = [...rolloutConditions(context, choice), ...(refusal ? [refusal] : [])];
  const newRevision = before.rollout?.patch !== undefined && !rollout?.patch;
  if (isAtRest(choice)) return { state: { rollout }, conditions, newRevision };
  const outdatedRecordOf = outdatedFinder(rollout?.outdatedNodes ?? []);
  return {
    state: { rollout },
    conditions,
    changes: context.config.scale.workers && rolloutAtHand(context, rollout),
    newRevision,
    resize: (desired) =>
      inProgress(rollout) && context.followsWork ? keepingRolloutNodes(context, desired) : desired,
    spares: (node) => isCanary(node, context, rollout),
    isOutdated: (node) => outdatedRecordOf(node) !== undefined,
    addCalls(earlier) {
      const { state, plan } = planCalls(context, choice, earlier);
      if (!state || !inProgress(state)) return { state: { rollout: state }, plan };
      return { state: { rollout: state }, plan: { ...plan, lost: lostNodes(context, state) } };
    },
  };
}

export const rolloutStep: NodeStep = {
  reset: { rollout: undefined },
  nodes: {
    needsReview: ({ rollout, extraEnvironment, cordons }, config, { info }) =>
      Boolean(rollout ?? extraEnvironment ?? config.startTask ?? config.definition ?? info.startTask) ||
      config.addToStartTask !== undefined ||
      cordons.some(({ purpose }) => purpose === 'rollout'),
    review,
  },
  afterCall: ({ rollout }, { kind }, failures, now) =>
    rollout && kind === 'patchPool'
      ? { rollout: afterPatchCall(rollout, failures[0]?.error, now) }
      : undefined,
};

declare module '../../scaling/facts/cordons.js' {
  interface CordonPurposes {
    rollout: true;
  }
}
