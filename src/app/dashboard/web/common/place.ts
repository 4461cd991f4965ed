// Where the user is, as the address's fragment says.
import type { PoolName } from './api.js';

const POOL_TABS = ['overview', 'advice', 'formula', 'config'] as const;
export type PoolTab = (typeof POOL_TABS)[number];

export type Place =
  | { page: 'fleet' }
  | { page: 'costs' | 'savings' | 'advice' }
  | { page: 'pool'; pool: PoolName; tab: PoolTab };

/** Names of accounts and ids of pools hold nothing that needs escaping. */
export function poolLink({ account, id }: PoolName, tab: PoolTab = 'overview'): string {
  return `#/pools/${account}/${id}${tab === 'overview' ? '' : `/${tab}`}`;
}

export function placeOf(fragment: string): Place {
  const [, page, account, id, tab] = fragment.split('/');
  if (page === 'pools' && account && id)
    return { page: 'pool', pool: { account, id }, tab: POOL_TABS.find((one) => one === tab) ?? 'overview' };
  return { page: page === 'costs' || page === 'savings' || page === 'advice' ? page : 'fleet' };
}
