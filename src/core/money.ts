// Money: the currencies that Azure lists prices in, and how an amount is written.

export const CURRENCIES = [
  'USD',
  'AUD',
  'BRL',
  'CAD',
  'CHF',
  'CNY',
  'DKK',
  'EUR',
  'GBP',
  'INR',
  'JPY',
  'KRW',
  'NOK',
  'NZD',
  'RUB',
  'SEK',
  'TWD',
] as const;
export type Currency = (typeof CURRENCIES)[number];

/** For one node and one hour. */
export interface Price {
  dedicated: number;
  spot: number;
}

/** Such as `$12.50` or `€1,204`. */
export function formatMoney(amount: number, currency: Currency): string {
  const digits = Math.abs(amount) < 1000 ? undefined : 0;
  return amount.toLocaleString('en-US', { style: 'currency', currency, maximumFractionDigits: digits });
}

/** For one hour. Absent where Azure does not sell that kind. */
interface Meters {
  dedicated?: number;
  spot?: number;
}

/** A region's pay-as-you-go prices, by VM size in lower case. */
export type RegionPrices = Record<string, { linux?: Meters; windows?: Meters }>;
