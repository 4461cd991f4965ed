// What a node costs for an hour.
import type { AccountConfig, PoolConfig } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import type { Currency, Price, RegionPrices } from '../../core/money.js';

export interface PoolPrice extends Price {
  currency: Currency;
  /** `config`: the pool's own `price`. `list`: Azure's, less the account's discount. */
  source: 'config' | 'list';
}

export type Machine = Pick<PoolInfo, 'vmSize' | 'nodeAgentSku'>;
type Buyer = Pick<AccountConfig, 'currency' | 'discount'>;

/** Undefined where Azure lists none. Spot counts as dedicated where it has no price of its own. */
export function listPriceOf(
  { vmSize, nodeAgentSku }: Machine,
  { currency, discount = 0 }: Buyer,
  list: RegionPrices | undefined,
): PoolPrice | undefined {
  const system = nodeAgentSku?.toLowerCase().includes('windows') ? 'windows' : 'linux';
  const { dedicated, spot = dedicated } = list?.[vmSize.toLowerCase()]?.[system] ?? {};
  if (dedicated === undefined || spot === undefined) return undefined;
  const paid = (price: number): number => Number((price * (1 - discount)).toPrecision(10));
  return { dedicated: paid(dedicated), spot: paid(spot), currency, source: 'list' };
}

export function ownPriceOf({ price }: Pick<PoolConfig, 'price'>, currency: Currency): PoolPrice | undefined {
  return (
    price && { dedicated: price.dedicated, spot: price.spot ?? price.dedicated, currency, source: 'config' }
  );
}

/** A pool's own `price` wins. Undefined where there is no price to go by. */
export function priceOf(
  pool: Pick<PoolConfig, 'price'> | undefined,
  machine: Machine,
  account: Buyer,
  list: RegionPrices | undefined,
): PoolPrice | undefined {
  return (pool && ownPriceOf(pool, account.currency)) ?? listPriceOf(machine, account, list);
}

/** `nodes` includes `spot`. Given node-hours it gives money, and given nodes, money per hour. */
export function costOf(price: Price, nodes: number, spot: number): number {
  return (nodes - spot) * price.dedicated + spot * price.spot;
}
