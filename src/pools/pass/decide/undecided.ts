// A bug that one pool's data sets off must not stop the account's other pools.
import type { AccountConfig } from '../../../config/config.js';
import { messageOf } from '../../../core/errors.js';
import { type Condition, NEEDS_PERSON_AFTER } from '../../../core/journal.js';
import { presentSize } from '../../../scaling/facts/inventory.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import type { PoolDecision } from '../../nodes/decision.js';
import type { PoolState, PoolStatus } from '../../state/state.js';
import type { SizedPool } from './size-pool.js';

/** Leaves a pool as it is, with all that was known of it. */
function leftAsItIs(
  snapshot: PoolSnapshot,
  before: PoolState,
  because: string,
  condition: Condition,
): PoolDecision {
  const { current, target, vmSize, slotsPerNode, nodeAgentSku } = snapshot.info;
  const status: PoolStatus = {
    current,
    wanted: target,
    demand: null,
    runningTasks: 0,
    waitingTasks: 0,
    vmSize,
    slotsPerNode,
    price: snapshot.price,
    nodeAgentSku,
    reason: `not acting, because ${because}`,
    conditions: [
      condition,
      // The earlier conditions stay, since nothing has shown that they have cleared.
      ...(before.status?.conditions.filter(({ code }) => code !== condition.code) ?? []),
    ],
  };
  return { snapshot, state: { ...before, status }, actions: [], withheld: [] };
}

export function undecided(snapshot: PoolSnapshot, before: PoolState, error: unknown): PoolDecision {
  const message = `poolkeeper failed while deciding this pool, and leaves it as it is. Please report this: ${messageOf(error)}`;
  return leftAsItIs(snapshot, before, 'deciding failed', {
    code: 'DecisionFailed',
    message,
    needsPerson: true,
  });
}

export function unreadable(snapshot: PoolSnapshot, before: PoolState, now: number): PoolDecision {
  const since = before.troubledSince?.PoolUnreadable ?? now;
  const state = { ...before, troubledSince: { ...before.troubledSince, PoolUnreadable: since } };
  return leftAsItIs(snapshot, state, 'the pool cannot be read', {
    code: 'PoolUnreadable',
    message: `The pool is left as it is, because ${snapshot.info.unreadable}.`,
    needsPerson: now - since >= NEEDS_PERSON_AFTER,
  });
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

/** The fallback where sharing the quota throws. Azure enforces quota itself, so only a budget stops growth. */
export function unshared(pool: SizedPool, { budget }: AccountConfig, error: unknown): SizedPool {
  const { desired, situation } = pool;
  const present = presentSize(situation.info, situation.inventory);
  const grows = desired.nodes.dedicated > present.dedicated || desired.nodes.spot > present.spot;
  const isLimited = (budget?.cores ?? budget?.perHour) !== undefined;
  const meanwhile = isLimited
    ? 'no pool grows, lest it pass the budget'
    : 'pools grow as far as Azure lets them';
  const message = `poolkeeper failed while sharing the account's quota, so ${meanwhile}. Please report this: ${messageOf(error)}`;
  const conditions: Condition[] = [
    ...desired.conditions,
    { code: 'DecisionFailed', message, needsPerson: true },
  ];
  if (!isLimited || !grows) return { ...pool, desired: { ...desired, conditions } };
  const reason = `${desired.reason}; not growing, because the account's budget could not be shared`;
  return { ...pool, desired: { ...desired, nodes: present, reason, conditions } };
}
