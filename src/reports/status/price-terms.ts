// The prices behind a reply's sums, and what it says of them.
import { entriesOf } from '../../config/config.js';
import { isoTime } from '../../core/clock.js';
import { withoutFullStop } from '../../core/text.js';
import type { PriceOrigin } from '../../pools/prices/price-lists.js';
import { ownPriceOf, type PoolPrice } from '../../scaling/facts/node-prices.js';
import type { PriceTerms } from '../schemas/common.js';
import type { AccountRecord, PoolRecord } from './fleet.js';

/** Its own by the config in force, or else the list price that the last pass found. */
export function priceOfPool({ owner, config, state }: PoolRecord): PoolPrice | undefined {
  const { currency } = owner.account;
  const found = state.status?.price;
  return (
    ownPriceOf(config, currency) ??
    (found?.source === 'list' && found.currency === currency ? found : undefined)
  );
}

function troubleWith({ readAt, problem }: PriceOrigin): string[] {
  if (problem === undefined) return [];
  const meanwhile =
    readAt === undefined
      ? 'Pools without a `price` of their own have no known cost.'
      : `The last known prices, of ${isoTime(readAt).slice(0, 10)}, are used.`;
  return [`${withoutFullStop(problem)}. ${meanwhile}`];
}

export function priceTermsOf(fleet: readonly AccountRecord[]): PriceTerms {
  const listed = fleet.filter(({ account }) => entriesOf(account).some(({ price }) => !price));
  const sources = [
    ...(fleet.some(({ account }) => entriesOf(account).some(({ price }) => price))
      ? ["the config's prices"]
      : []),
    ...(listed.length === 0
      ? []
      : [`list prices${listed.some(({ account }) => account.discount) ? ' less your discount' : ''}`]),
  ];
  const troubles = new Set(listed.flatMap(({ state }) => (state.prices ? troubleWith(state.prices) : [])));
  return {
    currency: fleet[0]?.account.currency ?? 'USD',
    note: `at ${sources.join(' and ') || 'list prices'}`,
    warning: [...troubles].join(' ') || undefined,
  };
}
