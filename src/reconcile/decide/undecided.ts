// A bug that one pool's data sets off must not stop the account's other pools.
import { messageOf } from '../../core/errors.js';
import type { PoolSnapshot } from '../../scaling/snapshot.js';
import type { PoolDecision } from './plan-pool.js';
import type { PoolState } from '../state.js';

/** Leaves a pool as it is, with all that was known of it, and asks for a person. */
export function undecided(snapshot: PoolSnapshot, before: PoolState, error: unknown): PoolDecision {
  const { current, target, vmSize, slotsPerNode } = snapshot.info;
  const message = `poolkeeper failed while deciding this pool, and leaves it as it is. Please report this: ${messageOf(error)}`;
  const status = {
    current,
    wanted: target,
    demand: null,
    runningTasks: 0,
    waitingTasks: 0,
    vmSize,
    slotsPerNode,
    reason: 'not acting, because deciding failed',
    conditions: [{ code: 'DecisionFailed', message, needsPerson: true }],
  };
  return { snapshot, state: { ...before, status }, actions: [], withheld: [] };
}

/** What `decide` gives, or `undecided` if it or a later round throws. */
export function decidedAlone(
  snapshot: PoolSnapshot,
  before: PoolState,
  decide: () => PoolDecision,
): PoolDecision {
  try {
    const decision = decide();
    if (!decision.next) return decision;
    const next = decision.next.bind(decision);
    return { ...decision, next: (seen, state) => decidedAlone(seen, state, () => next(seen, state)) };
  } catch (error) {
    return undecided(snapshot, before, error);
  }
}
