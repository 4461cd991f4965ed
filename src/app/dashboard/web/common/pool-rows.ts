import type { FleetHistory } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';

export interface FleetRow {
  key: string;
  pool: PoolView;
  outline?: FleetHistory['pools'][number];
  /** The nodes that its demand would fill. */
  demand: number | null;
}

export function demandInNodes({ demand, slotsPerNode }: PoolView): number | null {
  return demand === null ? null : Math.ceil(demand / (slotsPerNode ?? 1));
}

export function fleetRows(pools: readonly PoolView[], history: FleetHistory | undefined): FleetRow[] {
  const byKey = new Map(history?.pools.map((outline) => [`${outline.account}/${outline.id}`, outline]));
  return pools.map((pool) => {
    const key = `${pool.account}/${pool.id}`;
    const outline = byKey.get(key);
    return {
      key,
      pool,
      outline,
      demand: demandInNodes(pool),
    };
  });
}
