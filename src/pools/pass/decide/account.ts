// The decision of one pass: size each pool, fit the sizes into the quota, then plan each pool's calls.
import { type AccountConfig, configOfPool, type PoolConfig } from '../../../config/config.js';
import type { PoolInfo } from '../../../core/batch.js';
import { DAY } from '../../../core/clock.js';
import { liveCordons } from '../../../scaling/facts/cordons.js';
import type { AccountSnapshot, PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import { spentBudgetOf } from '../../budgets/standing.js';
import type { PoolDecision } from '../../nodes/decision.js';
import { type HandsOff, handsOff } from '../../ownership/standing.js';
import { type AccountState, type PoolState, poolStateOf } from '../../state/state.js';
import { withConditionsSettled } from './conditions.js';
import { MOST_NEW_CORDONS_IN_A_PASS, newCordonsOf } from './consolidation.js';
import { withStepsPrepared, withStepsReported, withStepsReset } from './node-steps.js';
import { withOverlay } from './overlay.js';
import { planPool, uncordonOurs } from './plan-pool.js';
import { quotaRoom, type SharedQuota, shareQuota } from './share-quota.js';
import { type SizedPool, sizePool } from './size-pool.js';
import { decidedAlone, undecided, unreadable, unshared } from './undecided.js';

/** A pool is decided at most this often in one pass. */
export const MAX_ROUNDS = 3;

/** A pool that is deleted and made again within this time keeps what was learned of it. */
const FORGET_MISSING_AFTER = DAY;

export interface AccountDecision {
  state: AccountState;
  pools: PoolDecision[];
}

/** All that a decision depends on. */
interface Inputs {
  account: AccountConfig;
  snapshot: AccountSnapshot;
  before: AccountState;
  now: number;
}

/** An account's pools once each has been sized, by what is left to do for them. */
interface SortedPools {
  /** Ours to write to. They share the quota. */
  managed: SizedPool[];
  /** In `observe` mode. */
  watched: { sized: SizedPool; off: HandsOff }[];
  /** These have no claim on the quota, so they are decided already. */
  decided: PoolDecision[];
}

/** What does not carry over to a new pool with the same id. */
const FORGOTTEN_WITH_POOL: Partial<PoolState> = {
  cordons: [],
  formula: undefined,
  resizeFailures: undefined,
  failing: undefined,
  backoff: undefined,
  alarms: undefined,
  workerWaits: undefined,
};

/** Drops what belonged to an earlier pool of the same id, and what has lapsed. */
function refreshed(before: PoolState, { id, createdAt }: PoolInfo, now: number): PoolState {
  let state = before;
  if (before.createdAt !== createdAt)
    state = { ...withStepsReset(state), ...FORGOTTEN_WITH_POOL, id, createdAt };
  if (state.missingSince !== undefined) state = { ...state, id, missingSince: undefined };
  if (state.pin && state.pin.until <= now) state = { ...state, pin: undefined };
  if (state.recount && state.recount.until <= now) state = { ...state, recount: undefined };
  if (state.protectedNodes?.some(({ until }) => until <= now)) {
    state = { ...state, protectedNodes: state.protectedNodes.filter(({ until }) => until > now) };
  }
  return state;
}

/** For a pool that has left the config while some of its nodes were cordoned. */
function letGo(snapshot: PoolSnapshot, before: PoolState, now: number): PoolDecision {
  const cordons = snapshot.nodes.known
    ? liveCordons(before.cordons, snapshot.nodes.value, now)
    : before.cordons;
  const state = { ...before, cordons, status: undefined };
  return {
    snapshot,
    state,
    actions: uncordonOurs(snapshot, state, 'the pool left the config'),
    withheld: [],
  };
}

function size(
  { account, snapshot, before, now }: Inputs,
  config: PoolConfig,
  pool: PoolSnapshot,
  state: PoolState,
): SizedPool {
  const prepared = withStepsPrepared({ config, snapshot: pool, account: before, now }, state);
  const room = quotaRoom(account, snapshot, { config, pool, state }, before.quota, now);
  const spent = spentBudgetOf(before, pool.info);
  return withOverlay(sizePool(config, pool, snapshot.queues, prepared, now, room, spent));
}

function plan({ before, now }: Inputs, pool: SizedPool, off?: HandsOff): PoolDecision {
  const { snapshot, situation, state } = pool;
  return decidedAlone(snapshot, state, () =>
    withConditionsSettled(
      withStepsReported({ config: situation.config, snapshot, account: before, now }, planPool(pool, off)),
      situation,
      state.status?.conditions ?? [],
    ),
  );
}

function sizeEach(inputs: Inputs): SortedPools {
  const { account, snapshot, before, now } = inputs;
  const sorted: SortedPools = { managed: [], watched: [], decided: [] };
  for (const pool of snapshot.pools) {
    const stored = poolStateOf(before, pool.info.id);
    if (pool.info.unreadable !== undefined) {
      if (stored.status ?? configOfPool(account, pool.info.id))
        sorted.decided.push(unreadable(pool, stored, now));
      continue;
    }
    if (pool.undecidable !== undefined) {
      sorted.decided.push(undecided(pool, stored, pool.undecidable));
      continue;
    }
    try {
      const config = configOfPool(account, pool.info.id);
      const state = refreshed(stored, pool.info, now);
      if (!config) {
        if (state.cordons.length > 0) sorted.decided.push(letGo(pool, state, now));
        continue;
      }
      const sized = size(inputs, config, pool, state);
      const off = handsOff(config, pool.info, sized.state, before);
      if (!off) sorted.managed.push(sized);
      else if (config.mode === 'observe') sorted.watched.push({ sized, off });
      else sorted.decided.push(plan(inputs, sized, off));
    } catch (error) {
      sorted.decided.push(undecided(pool, stored, error));
    }
  }
  return sorted;
}

function share({ account, snapshot, before, now }: Inputs, pools: readonly SizedPool[]): SharedQuota {
  try {
    return shareQuota(account, snapshot, pools, before.quota, now);
  } catch (error) {
    return { pools: pools.map((pool) => unshared(pool, account, error)) };
  }
}

/** Observed pools are shown what they would get if they were enforced. No other pool gives way for that. */
function planWatched(inputs: Inputs, { watched, managed }: SortedPools): PoolDecision[] {
  const supposed = share(inputs, [...watched.map(({ sized }) => sized), ...managed]).pools;
  return watched.map(({ sized, off }, index) => plan(inputs, supposed[index] ?? sized, off));
}

/** The states of the pools that were decided, and for a while those of the pools that have gone. */
function poolStatesAfter({ before, now }: Inputs, decisions: readonly PoolDecision[]): AccountState['pools'] {
  const pools = new Map<string, PoolState>();
  for (const { state } of decisions) pools.set(state.id.toLowerCase(), state);
  for (const [key, state] of before.pools) {
    if (pools.has(key)) continue;
    const missingSince = state.missingSince ?? now;
    if (now - missingSince < FORGET_MISSING_AFTER)
      pools.set(key, { ...state, missingSince, status: undefined });
  }
  return pools;
}

/**
 * It is pure: the deployed app, `observe` mode and the simulator differ only in where the snapshot comes
 * from and what becomes of the actions.
 */
export function decideAccount(
  account: AccountConfig,
  snapshot: AccountSnapshot,
  before: AccountState,
  now: number,
): AccountDecision {
  const inputs = { account, snapshot, before, now };
  const sorted = sizeEach(inputs);
  const { pools: fitted, quota } = share(inputs, sorted.managed);
  const decisions = sorted.decided;
  if (sorted.watched.length > 0) decisions.push(...planWatched(inputs, sorted));
  let newCordonsAllowed = MOST_NEW_CORDONS_IN_A_PASS;
  for (const pool of fitted) {
    const decision = plan(inputs, { ...pool, newCordonsAllowed });
    newCordonsAllowed -= newCordonsOf(decision, now);
    decisions.push(decision);
  }

  const pools = poolStatesAfter(inputs, decisions);
  return {
    state: { ...before, pools, quota, queues: snapshot.queues, problem: undefined },
    pools: decisions,
  };
}
