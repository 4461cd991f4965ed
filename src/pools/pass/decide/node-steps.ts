// The steps in a node's life, and how a pass runs them. nodes/node-step.ts says what a step can do.
import type { PoolConfig } from '../../../config/config.js';
import type { NodeInfo } from '../../../core/batch.js';
import type { Condition } from '../../../core/journal.js';
import { cordonOn } from '../../../scaling/facts/cordons.js';
import type { DesiredSize } from '../../../scaling/facts/desired-size.js';
import type { NodeInventory } from '../../../scaling/facts/inventory.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import type { ChangeAtHand } from '../../../scaling/worker-waits.js';
import { certificateStep, retiredStoreStep } from '../../certificates/step.js';
import type { CallPlan, StepContext } from '../../nodes/context.js';
import type { PoolDecision } from '../../nodes/decision.js';
import { imageExpiryStep } from '../../nodes/end-of-life.js';
import type { Action, ActionFailure } from '../../nodes/failures.js';
import type { NodeStep, PoolFacts, StepReview } from '../../nodes/node-step.js';
import { sizeExpiryStep } from '../../nodes/retirements.js';
import { repairStep } from '../../repair/step.js';
import { rolloutStep } from '../../rollout/step.js';
import type { PoolState } from '../../state/state.js';

/**
 * An earlier step has the first claim on the disruption budget, and on the one removal that Batch allows.
 * The rollout stays first, because its patch takes the place of all calls planned before it.
 */
const NODE_STEPS: readonly NodeStep[] = [
  rolloutStep,
  repairStep,
  retiredStoreStep,
  imageExpiryStep,
  sizeExpiryStep,
  certificateStep,
];

// Picked out once, so that a pass pays nothing for the parts that a step leaves out.
const PREPARING = NODE_STEPS.filter((step) => step.prepare);
const REVIEWING = NODE_STEPS.flatMap((step) => step.nodes ?? []);
const REPORTING = NODE_STEPS.filter((step) => step.report);

/** The reviews of all steps, as one. */
export interface Review {
  state: Partial<PoolState>;
  conditions: Condition[];
  /** The size to move towards. */
  desired: DesiredSize;
  changes: ChangeAtHand[];
  spares(node: NodeInfo): boolean;
  isOutdated(node: NodeInfo): boolean;
  addCalls(scaling: CallPlan): { plan: CallPlan; state: Partial<PoolState> };
}

export function withStepsReset(state: PoolState): PoolState {
  return NODE_STEPS.reduce((sofar, step) => ({ ...sofar, ...step.reset }), state);
}

export function withStepsPrepared(pool: PoolFacts, before: PoolState): PoolState {
  let state = before;
  for (const step of PREPARING) {
    const changes = step.prepare?.(pool, state);
    if (changes) state = { ...state, ...changes };
  }
  return state;
}

/** False for most pools in most passes, which then cost nothing more. */
export function needsReview(
  state: PoolState,
  config: PoolConfig,
  snapshot: PoolSnapshot,
  inventory: NodeInventory,
): boolean {
  return REVIEWING.some((step) => step.needsReview(state, config, snapshot, inventory));
}

export function reviewPool(context: StepContext, before: PoolState): Review {
  const reviews: StepReview[] = [];
  const state: Partial<PoolState> = {};
  const conditions: Condition[] = [];
  const changes: ChangeAtHand[] = [];
  let { desired } = context;
  for (const step of REVIEWING) {
    if (!step.needsReview(before, context.config, context.snapshot, context.inventory)) continue;
    const review = step.review(context, before, reviews);
    reviews.push(review);
    Object.assign(state, review.state);
    conditions.push(...(review.conditions ?? []));
    changes.push(...(review.changes ?? []));
    desired = review.resize?.(desired) ?? desired;
  }
  return {
    state,
    conditions,
    desired,
    changes,
    // A node that is being rebooted will soon be back, whichever step asked for that.
    spares: (node) =>
      cordonOn(context.cordons, node)?.reboot?.refusals === 0 ||
      reviews.some((review) => review.spares?.(node)),
    isOutdated: (node) => reviews.some((review) => review.isOutdated?.(node)),
    addCalls(scaling) {
      let intent = { plan: scaling, state };
      for (const review of reviews) {
        const added = review.addCalls?.(intent.plan);
        if (added) intent = { plan: added.plan, state: { ...intent.state, ...added.state } };
      }
      return intent;
    },
  };
}

/** Adds the steps' reports to the pool's status, in this round and in any that follows. */
export function withStepsReported(pool: PoolFacts, decision: PoolDecision): PoolDecision {
  const { state, next } = decision;
  let { status } = state;
  if (!status) return decision;
  for (const step of REPORTING) {
    const added = step.report?.(pool, state);
    if (added)
      status = { ...status, ...added, conditions: [...status.conditions, ...(added.conditions ?? [])] };
  }
  if (status === state.status && !next) return decision;
  return {
    ...decision,
    state: { ...state, status },
    next: next && ((snapshot, settled) => withStepsReported({ ...pool, snapshot }, next(snapshot, settled))),
  };
}

export function withStepsAfterCall(
  state: PoolState,
  action: Action,
  failures: readonly ActionFailure[],
  now: number,
): PoolState {
  return NODE_STEPS.reduce((sofar, step) => {
    const changes = step.afterCall?.(sofar, action, failures, now);
    return changes ? { ...sofar, ...changes } : sofar;
  }, state);
}
