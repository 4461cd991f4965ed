import type { Currency } from '../money.js';

/** For one hour. Absent where Azure does not sell that kind. */
interface Meters {
  dedicated?: number;
  spot?: number;
}

/** A region's pay-as-you-go prices, by VM size in lower case. */
export type RegionPrices = Record<string, { linux?: Meters; windows?: Meters }>;

/** Azure's Retail Prices API. Fails only with `AzureError`. */
export interface PricesPort {
  listVmPrices(region: string, currency: Currency): Promise<RegionPrices>;
}
