import { type AccountConfig, configOfPool } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import { copyWith } from '../../core/copy-with.js';
import { DAY } from '../../core/clock.js';
import { liveHolds } from '../../scaling/holds.js';
import type { AccountSnapshot, PoolSnapshot } from '../../scaling/snapshot.js';
import { withDelivery, withExpiries } from './certificates.js';
import { withOverlay } from './overlay.js';
import { handBack, planPool, type PoolDecision } from './plan-pool.js';
import { quotaRoom, shareQuota } from './share-quota.js';
import { type SizedPool, sizePool } from './size-pool.js';
import { type HandsOff, handsOff } from '../standing.js';
import { type AccountState, type PoolState, poolStateOf } from '../state.js';
import { decidedAlone, undecided } from './undecided.js';

/** A pool is looked at again at most this often in one pass. */
export const MAX_ROUNDS = 3;

/** A pool that is deleted and made again within this time keeps what was learned of it. */
const FORGET_MISSING_AFTER = DAY;

export interface AccountDecision {
  state: AccountState;
  pools: PoolDecision[];
}

/** Drops what belonged to an earlier pool of the same id, and what has lapsed. */
function refreshed(before: PoolState, info: PoolInfo, now: number): PoolState {
  let state = before;
  if (state.createdAt !== info.createdAt || state.missingSince !== undefined) {
    const sameOne = state.createdAt === info.createdAt;
    state = { ...state, id: info.id, createdAt: info.createdAt, missingSince: undefined };
    if (!sameOne)
      state = { ...state, holds: [], formula: undefined, resizeFailures: undefined, backoff: undefined };
    if (!sameOne) state = { ...state, rollout: undefined, repair: undefined };
  }
  if (state.pin && state.pin.until <= now) state = { ...state, pin: undefined };
  if (state.recount && state.recount.until <= now) state = { ...state, recount: undefined };
  if (state.protectedNodes?.some(({ until }) => until <= now)) {
    state = { ...state, protectedNodes: state.protectedNodes.filter(({ until }) => until > now) };
  }
  return state;
}

function letGo(snapshot: PoolSnapshot, before: PoolState, now: number): PoolDecision {
  const holds = snapshot.nodes.known ? liveHolds(before.holds, snapshot.nodes.value, now) : before.holds;
  const state = { ...before, holds, status: undefined };
  return { snapshot, state, actions: handBack(snapshot, state, 'the pool left the config'), withheld: [] };
}

/**
 * The whole decision of one pass over one account. It is pure: the deployed app, `observe` mode and the
 * simulator differ only in where the snapshot comes from and what becomes of the actions.
 */
export function decideAccount(
  account: AccountConfig,
  snapshot: AccountSnapshot,
  before: AccountState,
  now: number,
): AccountDecision {
  const managed: SizedPool[] = [];
  const watched: { sized: SizedPool; off: HandsOff }[] = [];
  const decisions: PoolDecision[] = [];
  const plan = (pool: SizedPool, off?: HandsOff): PoolDecision =>
    decidedAlone(pool.snapshot, pool.state, () =>
      withExpiries(pool.situation.config, planPool(pool, off), before, now),
    );
  const size = (pool: PoolSnapshot): void => {
    const config = configOfPool(account, pool.info.id);
    const state = refreshed(poolStateOf(before, pool.info.id), pool.info, now);
    if (config) {
      const delivering = withDelivery(config, pool.info, state, before, now);
      const room = quotaRoom(account, snapshot, { config, pool, state }, before.quota);
      const sized = withOverlay(sizePool(config, pool, snapshot.queues, delivering, now, room));
      const off = handsOff(config, pool.info, sized.state, before);
      if (!off) managed.push(sized);
      else if (config.mode === 'observe') watched.push({ sized, off });
      else decisions.push(plan(sized, off));
    } else if (state.holds.length > 0) decisions.push(letGo(pool, state, now));
  };
  for (const pool of snapshot.pools) {
    try {
      size(pool);
    } catch (error) {
      decisions.push(undecided(pool, poolStateOf(before, pool.info.id), error));
    }
  }
  const { pools: fitted, quota } = shareQuota(account, snapshot, managed, before.quota, now);
  if (watched.length > 0) {
    // Observed pools are shown what they would get if they were enforced. No other pool gives way for that.
    const all = [...watched.map(({ sized }) => sized), ...managed];
    const supposed = shareQuota(account, snapshot, all, before.quota, now).pools;
    watched.forEach(({ sized, off }, index) => decisions.push(plan(supposed[index] ?? sized, off)));
  }
  for (const pool of fitted) decisions.push(plan(pool));

  const pools = new Map<string, PoolState>();
  for (const { state } of decisions) pools.set(state.id.toLowerCase(), state);
  for (const [key, state] of before.pools) {
    if (pools.has(key)) continue;
    const missingSince = state.missingSince ?? now;
    if (now - missingSince < FORGET_MISSING_AFTER)
      pools.set(key, { ...state, missingSince, status: undefined });
  }
  return {
    state: copyWith(before, { pools, quota, queues: snapshot.queues, problem: undefined }),
    pools: decisions,
  };
}
