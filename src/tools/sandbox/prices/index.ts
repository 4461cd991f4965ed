// A stand-in for Azure's Retail Prices API. Only the Linux prices in US dollars are real.
import { Hono } from 'hono';
import { CURRENCIES } from '../../../core/money.js';
import { VM_SIZES } from '../../../core/vm-sizes.js';

const PAGE_SIZE = 1000;
const SPOT_SHARE = 0.2;
const WINDOWS_PER_CORE = 0.046;
/** For every currency but the dollar. */
const EXCHANGE_RATE = 0.9;
const FIELD_OF_FILTER: Record<string, string> = { priceType: 'type' };
const FILTERS = [
  'armRegionName',
  'location',
  'meterName',
  'productName',
  'skuName',
  'serviceName',
  'serviceFamily',
  'priceType',
  'armSkuName',
];

type Item = Record<string, unknown>;

/** Each size with all the meters that share its name in Azure's list, of which a node pays only some. */
function itemsOf(region: string, currencyCode: string): Item[] {
  return VM_SIZES.flatMap(({ name, cores, price }) => {
    if (price === undefined) return [];
    const armSkuName = name.replace(
      /^standard_([a-z]+)/,
      (_, family: string) => `Standard_${family.toUpperCase()}`,
    );
    const sku = armSkuName.slice('Standard_'.length).replaceAll('_', ' ');
    const series = `${sku.replace(/\d+/, '').replaceAll(' ', '')} Series`;
    const windows = price + cores * WINDOWS_PER_CORE;
    const meters: [productName: string, skuName: string, type: string, dollars: number][] = [
      [`Virtual Machines ${series}`, sku, 'Consumption', price],
      [`Virtual Machines ${series}`, `${sku} Spot`, 'Consumption', price * SPOT_SHARE],
      [`Virtual Machines ${series}`, `${sku} Low Priority`, 'Consumption', price * 0.25],
      [`Virtual Machines ${series}`, sku, 'Reservation', price * 5200],
      [`Virtual Machines ${series} Windows`, sku, 'Consumption', windows],
      [`Virtual Machines ${series} Windows`, `${sku} Spot`, 'Consumption', windows * SPOT_SHARE],
      [`Virtual Machines ${series} Windows`, `${sku} Low Priority`, 'Consumption', windows * 0.4],
      [`Virtual Machines ${series} Windows`, sku, 'DevTestConsumption', price],
      [`${series} Cloud Services`, sku, 'Consumption', windows],
    ];
    return meters.map(([productName, skuName, type, dollars]) => {
      const retailPrice = Number((dollars * (currencyCode === 'USD' ? 1 : EXCHANGE_RATE)).toFixed(6));
      return {
        currencyCode,
        tierMinimumUnits: 0,
        retailPrice,
        unitPrice: retailPrice,
        armRegionName: region,
        location: region,
        effectiveStartDate: '2021-11-01T00:00:00Z',
        meterName: skuName,
        productName,
        skuName,
        serviceName: 'Virtual Machines',
        serviceFamily: 'Compute',
        unitOfMeasure: '1 Hour',
        type,
        isPrimaryMeterRegion: true,
        armSkuName,
      };
    });
  });
}

/** Only `field eq 'value'`, joined by `and`. Undefined for any other filter. */
function termsOf(filter: string | undefined): [field: string, value: string][] | undefined {
  const terms: [string, string][] = [];
  for (const term of filter?.split(' and ') ?? []) {
    const [, field = '', value = ''] = /^(\w+) eq '([^']*)'$/.exec(term) ?? [];
    if (!FILTERS.includes(field)) return undefined;
    terms.push([FIELD_OF_FILTER[field] ?? field, value]);
  }
  return terms;
}

/** @param refusal the status with which to refuse the next request, if any */
export function pricesStandIn(refusal: () => Promise<number | undefined>): Hono {
  const failure = (status: number, Message: string): Response =>
    Response.json({ Error: { Code: status === 400 ? 'BadRequest' : 'Unavailable', Message } }, { status });
  return new Hono().get('/api/retail/prices', async ({ req }) => {
    const status = await refusal();
    if (status) return failure(status, 'The service is unavailable.');
    const terms = termsOf(req.query('$filter'));
    if (!terms) return failure(400, 'Invalid OData parameters supplied');
    const currency = (req.query('currencyCode') ?? 'USD').replaceAll("'", '');
    if (!CURRENCIES.some((known) => known === currency)) return failure(400, 'Unsupported currency');
    const region = terms.find(([field]) => field === 'armRegionName')?.[1].toLowerCase() ?? 'eastus';
    // The newer API version compares with regard to case, and that is the stricter one.
    const found = itemsOf(region, currency).filter((item) =>
      terms.every(([field, value]) => item[field] === value),
    );
    const skip = Number(req.query('$skip') ?? 0);
    const Items = found.slice(skip, skip + PAGE_SIZE);
    const next = new URL(req.url);
    next.searchParams.set('$skip', String(skip + PAGE_SIZE));
    return Response.json({
      BillingCurrency: currency,
      CustomerEntityId: 'Default',
      CustomerEntityType: 'Retail',
      Items,
      NextPageLink: skip + PAGE_SIZE < found.length ? next.href : null,
      Count: Items.length,
    });
  });
}
