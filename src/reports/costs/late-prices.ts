// Time that is booked before Azure's price list has come is priced when it is reported, since sheets never change.
import { HOUR } from '../../core/clock.js';
import type { Currency, Price, RegionPrices } from '../../core/money.js';
import { listPriceOf, type Machine } from '../../scaling/facts/node-prices.js';
import type { Line, PoolLines, Sheet } from './sheet.js';

interface LatePrice extends Machine {
  currency: Currency;
  /** From the first list that had one. */
  price?: Price;
}

/** By the name that a sheet's pool `awaits`. */
export type LatePrices = Readonly<Record<string, LatePrice>>;

export function latePriceName({ vmSize, nodeAgentSku = '' }: Machine, currency: Currency): string {
  return `${currency} ${vmSize} ${nodeAgentSku}`;
}

/** @param awaiting the machines that this pass found no price for, because it had no list */
export function latePricesAfter(
  before: LatePrices | undefined,
  awaiting: readonly Machine[],
  buyer: Parameters<typeof listPriceOf>[1],
  list: RegionPrices | undefined,
): LatePrices | undefined {
  if (!before && awaiting.length === 0) return undefined;
  const { currency } = buyer;
  const after = { ...before };
  for (const { vmSize, nodeAgentSku } of awaiting)
    after[latePriceName({ vmSize, nodeAgentSku }, currency)] ??= { vmSize, nodeAgentSku, currency };
  for (const [name, late] of Object.entries(after)) {
    const found = !late.price && late.currency === currency && listPriceOf(late, buyer, list);
    if (found) after[name] = { ...late, price: { dedicated: found.dedicated, spot: found.spot } };
  }
  return after;
}

function priced(pool: PoolLines, prices: LatePrices): PoolLines {
  const price = pool.awaits === undefined ? undefined : prices[pool.awaits]?.price;
  if (!price) return pool;
  const lines = pool.lines.map(([use, spot, ms, , ...rest]): Line => {
    return [use, spot, ms, ((spot ? price.spot : price.dedicated) * ms) / HOUR, ...rest];
  });
  return { ...pool, lines };
}

export function withLatePrices(sheet: Sheet, prices: LatePrices | undefined): Sheet {
  return prices ? { ...sheet, pools: sheet.pools.map((pool) => priced(pool, prices)) } : sheet;
}
