// Repair as a step: opens a case for each broken node, and removes the node.
import { isForScaling } from '../../scaling/facts/cordons.js';
import type { StepContext } from '../nodes/context.js';
import type { NodeStep, StepReview } from '../nodes/node-step.js';
import type { PoolState } from '../state/state.js';
import { repairConditions, reviewCases, withinHalt } from './cases.js';
import { planRepairs, releaseCured, repairsAtHand } from './remedies.js';

function review(context: StepContext, before: PoolState, earlier: readonly StepReview[]): StepReview {
  const { config } = context;
  const newRevision = earlier.some((other) => other.newRevision);
  const repair = reviewCases(context, before.repair, newRevision);
  return {
    state: { repair },
    conditions: repairConditions(context, repair),
    changes: config.scale.workers && repairsAtHand(context),
    resize: (desired) => withinHalt(context, repair, desired),
    addCalls(planned) {
      const released = releaseCured(context, planned);
      return { plan: repair && config.repair.enabled ? planRepairs(context, repair, released) : released };
    },
  };
}

export const repairStep: NodeStep = {
  reset: { repair: undefined },
  nodes: {
    // Another step may leave its cordoned node to repair within this very pass.
    needsReview: ({ repair, cordons }, _config, _snapshot, { broken }) =>
      repair !== undefined || broken.length > 0 || !cordons.every(isForScaling),
    review,
  },
};

declare module '../../scaling/facts/cordons.js' {
  interface CordonPurposes {
    /** The node broke while another step had it cordoned. Repair puts it back if it recovers. */
    repair: true;
  }
}
