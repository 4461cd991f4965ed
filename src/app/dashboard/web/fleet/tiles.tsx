import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';
import { figure, money, priceNote, sum } from '../common/format.js';
import type { FleetRow } from '../common/pool-rows.js';
import { Tile } from '../ui/parts.js';
import { Sparkline } from '../ui/sparkline.js';

function added(rows: readonly FleetRow[], series: 'demand' | 'nodes'): (number | null)[] {
  const all = rows.flatMap(({ outline }) => (outline ? [outline[series]] : []));
  return (all[0] ?? []).map((_, step) =>
    all.every((values) => values[step] === null) ? null : sum(all, (values) => values[step]),
  );
}

/** The sum of what is known, and a note of how many pools it leaves out. */
function totalOf(
  rows: readonly FleetRow[],
  of: (row: FleetRow) => number | null | undefined,
): { total: number | null; without: string } {
  const unknown = rows.filter((row) => (of(row) ?? null) === null).length;
  return {
    total: unknown === rows.length ? null : sum(rows, of),
    without: unknown > 0 ? `; leaves out ${plural(unknown, 'pool')}` : '',
  };
}

export function FleetTiles({ rows, terms }: { rows: readonly FleetRow[]; terms?: PriceTerms }): VNode {
  const nodes = totalOf(rows, ({ pool }) => pool.nodes);
  const running = totalOf(rows, ({ pool }) => pool.tasks?.running);
  const waiting = totalOf(rows, ({ pool }) => pool.tasks?.waiting);
  const cost = totalOf(rows, ({ pool }) => pool.costPerHour);
  const demand = totalOf(rows, (row) => row.demand);
  return (
    <>
      <Tile
        label="Nodes"
        value={figure(nodes.total)}
        note={`for a demand of ${figure(demand.total)}${demand.without}`}
      >
        <Sparkline demand={added(rows, 'demand')} nodes={added(rows, 'nodes')} />
      </Tile>
      <Tile
        label="Tasks"
        value={figure(running.total)}
        unit="running"
        note={`${figure(waiting.total)} waiting${waiting.without}`}
      />
      <Tile
        label="Cost"
        value={money(cost.total, terms)}
        unit="per hour"
        note={
          terms &&
          (cost.total === null
            ? (terms.warning ?? 'Give pools a price in the config')
            : priceNote(terms) + cost.without)
        }
      />
    </>
  );
}
