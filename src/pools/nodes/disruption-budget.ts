// How many working nodes the steps may have out of service at once. They all share `rollout.maxUnavailable`.
import { nodesAllowed } from '../../config/lifecycle.js';
import type { NodeInfo } from '../../core/batch.js';
import { total } from '../../core/node-counts.js';
import { type Cordon, cordonOn, isForScaling } from '../../scaling/facts/cordons.js';
import { waitingFor } from '../../scaling/facts/node-states.js';
import type { CallPlan, StepContext } from './context.js';

/** A node that is being shed, or was broken already, is no loss to the pool. */
export function isDisruption(cordon: Cordon | undefined): boolean {
  return cordon !== undefined && !isForScaling(cordon) && cordon.purpose !== 'repair';
}

/** Leaves out a node that takes too long, since it has failed. */
export function rebooting({ inventory, cordons, config, now }: StepContext): NodeInfo[] {
  return inventory.arriving.filter(
    (node) => isDisruption(cordonOn(cordons, node)) && waitingFor(node, now) < config.rollout.timeout,
  );
}

export function outOfService(context: StepContext): NodeInfo[] {
  const { inventory, cordons } = context;
  return [...inventory.ready.filter((node) => isDisruption(cordonOn(cordons, node))), ...rebooting(context)];
}

/** How many more working nodes may be cordoned. One that this pass puts back counts until the next. */
export function roomInBudget(context: StepContext, { cordons, lost = 0 }: CallPlan): number {
  const budget = nodesAllowed(context.config.rollout.maxUnavailable, total(context.inventory.counted));
  const out = new Set([...outOfService(context), ...outOfService({ ...context, cordons })]);
  return Math.max(0, budget - out.size - lost);
}
