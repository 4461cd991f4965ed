// Azure's Retail Prices API, which is public and takes no credential.
import { createPipelineFromOptions, createPipelineRequest } from '@azure/core-rest-pipeline';
import { z } from 'zod';
import { AzureError } from '../core/errors.js';
import type { Currency, RegionPrices } from '../core/money.js';
import type { PricesPort } from '../core/ports/prices.js';
import { clientOptions } from './client-options.js';
import type { AzureContext } from './context.js';
import { callAzure, checkedReply, parseJson, refusalOf } from './failure.js';
import { linkChecker } from './page-links.js';

export const PRICES_ORIGIN = 'https://prices.azure.com';

const pageSchema = z.object({ Items: z.array(z.unknown()), NextPageLink: z.string().nullish() });
const meterSchema = z.object({
  armSkuName: z.string().regex(/^(standard|basic)_/i),
  productName: z.string(),
  skuName: z.string(),
  type: z.literal('Consumption'),
  unitOfMeasure: z.literal('1 Hour'),
  currencyCode: z.string(),
  // A size that is announced and not yet sold is listed at 0.
  retailPrice: z.number().positive(),
  effectiveStartDate: z.string(),
});
type Meter = z.output<typeof meterSchema>;

/** These share a VM's `armSkuName`. Low Priority is the retired forerunner of Spot. */
const NOT_A_NODE = /cloud ?services|dedicated ?host|low priority/i;

function pricesOf(items: readonly unknown[], currency: Currency, now: number): RegionPrices {
  const startOf = (meter: Meter): number => Date.parse(meter.effectiveStartDate);
  const meters = items
    .flatMap((item) => meterSchema.safeParse(item).data ?? [])
    .filter((meter) => meter.currencyCode === currency && startOf(meter) <= now)
    .filter(({ productName, skuName }) => !NOT_A_NODE.test(`${productName} ${skuName}`))
    // Around a change of price both are listed, and the later one holds.
    .sort((a, b) => startOf(a) - startOf(b));
  const prices: RegionPrices = {};
  for (const { armSkuName, productName, skuName, retailPrice } of meters) {
    const size = (prices[armSkuName.toLowerCase()] ??= {});
    const system = (size[/\bWin(dows)?\b/.test(productName) ? 'windows' : 'linux'] ??= {});
    system[/\bSpot$/.test(skuName) ? 'spot' : 'dedicated'] = retailPrice;
  }
  return prices;
}

export function azurePrices(context: AzureContext, now: () => number): PricesPort {
  const options = clientOptions(context);
  const pipeline = createPipelineFromOptions(options);
  return {
    async listVmPrices(region, currency) {
      const what = `read the list prices of ${region}`;
      const filter = `serviceName eq 'Virtual Machines' and priceType eq 'Consumption' and armRegionName eq '${region}'`;
      const first = `${context.route(PRICES_ORIGIN)}/api/retail/prices?currencyCode='${currency}'&$filter=${encodeURIComponent(filter)}`;
      const checkLink = linkChecker(what, first);
      const items: unknown[] = [];
      for (let url: string | null | undefined = first; url;) {
        checkLink(url);
        const request = createPipelineRequest({ url });
        const reply = await callAzure(what, () => pipeline.sendRequest(options.httpClient, request));
        if (reply.status !== 200) throw refusalOf(reply, what);
        const page: z.output<typeof pageSchema> = checkedReply(pageSchema, parseJson(reply.bodyAsText), what);
        items.push(...page.Items);
        url = page.NextPageLink;
      }
      const prices = pricesOf(items, currency, now());
      // An empty answer must not take the place of the prices that are known.
      if (Object.keys(prices).length === 0)
        throw new AzureError('unavailable', `Could not ${what}: Azure lists none.`);
      return prices;
    },
  };
}
