import { blankText } from './blank.js';
import type { Place } from './model.js';

export const BATCH_ACCOUNT = 'Microsoft.Batch/batchAccounts';

export const isGroupType = (type: string): boolean =>
  /^Microsoft\.Resources\/resourceGroups(@|$)/i.test(type);

export function subscriptionId(place: Place): string {
  return `/subscriptions/${place.subscription ?? blankText('subscription id')}`;
}

export function groupId(place: Place): string {
  return `${subscriptionId(place)}/resourceGroups/${place.resourceGroup ?? blankText('resource group')}`;
}

/** The end of an id. `type` is such as `Microsoft.Batch/batchAccounts/pools`, with one name for each level. */
export function providerPath(type: string, names: readonly string[]): string {
  const [provider, ...levels] = type.split('/').filter(Boolean);
  const path = levels.map((level, index) => `${level}/${names[index] ?? blankText(`name in ${level}`)}`);
  return `/providers/${provider}/${path.join('/')}`;
}

export function resourceId(place: Place, type: string, names: readonly string[]): string {
  return groupId(place) + providerPath(type, names);
}

/** For a pool whose file may not name its account. */
export function poolId(place: Place, name: string, account = place.account): string {
  return resourceId(place, `${BATCH_ACCOUNT}/pools`, [account ?? blankText('account name'), name]);
}

export interface ParsedId extends Place {
  /** In lower case. */
  type: string;
  names: string[];
}

export function parseId(id: string): ParsedId | undefined {
  const match = /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)\/providers\/([^/]+)\/(.+)$/i.exec(id);
  if (!match) return undefined;
  const [, subscription, resourceGroup, provider, rest = ''] = match;
  const parts = rest.split('/');
  return {
    subscription,
    resourceGroup,
    type: [provider, ...parts.filter((_, index) => index % 2 === 0)].join('/').toLowerCase(),
    names: parts.filter((_, index) => index % 2 === 1),
  };
}
