import type { Currency, RegionPrices } from '../money.js';

/** Azure's Retail Prices API. Fails only with `AzureError`. */
export interface PricesPort {
  listVmPrices(region: string, currency: Currency): Promise<RegionPrices>;
}
