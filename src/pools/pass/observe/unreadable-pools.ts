// A pool that cannot be read is still there, and still has the nodes that it was last seen with.
import type { PoolInfo } from '../../../core/batch.js';
import { unreadablePool } from '../../../core/unreadable-pool.js';
import { atLeast } from '../../../scaling/facts/bounds.js';
import { type AccountState, poolStateOf } from '../../state/state.js';

function asLastSeen(info: PoolInfo, state: AccountState): PoolInfo {
  const { status, createdAt = 0 } = poolStateOf(state, info.id);
  if (info.unreadable === undefined || !status) return info;
  const { vmSize, slotsPerNode, current } = status;
  return {
    ...info,
    createdAt: info.createdAt || createdAt,
    vmSize,
    slotsPerNode,
    current: atLeast(info.current, current),
  };
}

export function withLastSeen(listed: readonly PoolInfo[], state: AccountState): readonly PoolInfo[] {
  if (listed.every(({ unreadable }) => unreadable === undefined)) return listed;
  const why = listed.find(({ id }) => id === '')?.unreadable;
  const named = listed.filter(({ id }) => id !== '');
  const ids = new Set(named.map(({ id }) => id.toLowerCase()));
  // A pool that is listed without an id may be any of those that we miss.
  const missed = [...state.pools].flatMap(([key, { id, missingSince }]) =>
    why && !ids.has(key) && missingSince === undefined ? unreadablePool(id, why) : [],
  );
  return [...named, ...missed].map((info) => asLastSeen(info, state));
}
