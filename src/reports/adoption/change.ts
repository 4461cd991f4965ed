// What adopting a pool changes, in the terms that decide its bill. Pure.
import type { PoolConfig } from '../../config/config.js';
import type { NodeCounts } from '../../core/batch.js';
import { NO_NODES, total } from '../../core/node-counts.js';
import { spotShareOf, withInheritance } from '../../pools/ownership/entries.js';
import { raisedTo } from '../../scaling/facts/bounds.js';
import { costOf, type PoolPrice } from '../../scaling/facts/node-prices.js';
import { roundTo } from '../history/series.js';
import type { AdoptionChange, PoolSizing } from '../schemas/adoption.js';

/** How the pool is sized today. */
export type Before = Pick<PoolSizing, 'policy' | 'max' | 'spotShare'>;

function sizing(
  { policy, max, spotShare }: Before,
  fallback: number,
  costOfNodes: (nodes: NodeCounts) => number | null,
): PoolSizing {
  const most = raisedTo(NO_NODES, max ?? 0, spotShare);
  const standIns = Math.min(fallback, most.spot);
  const dearest = { dedicated: most.dedicated + standIns, spot: most.spot - standIns };
  return { policy, max, spotShare, fallback, maxCostPerHour: max === null ? null : costOfNodes(dearest) };
}

/** @param entry as the file has it */
export function adoptionChange(
  entry: PoolConfig,
  before: Before,
  vmSize: string,
  price: PoolPrice | undefined,
): AdoptionChange {
  const config = withInheritance(entry, { max: before.max || undefined, spotShare: before.spotShare });
  const cost = (nodes: NodeCounts): number | null =>
    price ? roundTo(costOf(price, total(nodes), nodes.spot), 6) : null;
  const after = {
    policy: config.policy.kind,
    max: config.lacksMax ? null : config.scale.max,
    spotShare: spotShareOf(config),
  };
  return {
    vmSize,
    price,
    before: sizing(before, 0, cost),
    after: sizing(after, config.scale.spot?.fallback ?? 0, cost),
  };
}
