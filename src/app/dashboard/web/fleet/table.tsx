import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';
import { urgencyOf } from '../common/concerns.js';
import { figure, money, sentence } from '../common/format.js';
import { poolLink } from '../common/place.js';
import type { FleetRow } from '../common/pool-rows.js';
import { PoolBadges } from '../pool/badges.js';
import { Icon } from '../ui/icon.js';
import { Card, Empty, More } from '../ui/parts.js';
import { Sparkline } from '../ui/sparkline.js';

/** Only this many rows are drawn at a time, which keeps a fleet of any size quick. */
const PAGE = 50;

/** Each gives the figure to sort by, largest first. Ties keep the order by name. */
const ORDERS = {
  pool: ({ pool }: FleetRow) => urgencyOf(pool),
  demand: ({ demand }: FleetRow) => demand ?? -1,
  nodes: ({ pool }: FleetRow) => pool.nodes ?? -1,
  cost: ({ pool }: FleetRow) => pool.costPerHour ?? -1,
};

const HEALTH = [
  { tone: 'good', label: 'Healthy' },
  { tone: 'warn', label: 'Has a warning' },
  { tone: 'bad', label: 'Needs a person' },
];

interface Props {
  terms?: PriceTerms;
  showAccount: boolean;
}

export function HealthDot({ of }: { of: Pick<PoolView, 'conditions'> }): VNode {
  const health = HEALTH[urgencyOf(of)];
  return <span class={`dot ${health?.tone}`} role="img" aria-label={health?.label} />;
}

function PoolRow({ row, terms, showAccount }: Props & { row: FleetRow }): VNode {
  const { pool, outline, demand } = row;
  return (
    <tr class={pool.stale ? 'stale' : undefined}>
      <th scope="row">
        <div class="pool-name">
          <HealthDot of={pool} />
          <a href={poolLink(pool)}>{pool.id}</a>
          {showAccount && <span class="quiet">{pool.account}</span>}
          <PoolBadges pool={pool} />
        </div>
        <div class="pool-reason">{sentence(pool.reason)}</div>
      </th>
      <td class="wide-only trend">{outline && <Sparkline {...outline} />}</td>
      <td class="number">{figure(demand)}</td>
      <td class="number">
        <b>{figure(pool.nodes)}</b>
        {pool.target !== pool.nodes && <span class="quiet"> → {figure(pool.target)}</span>}
      </td>
      <td class="number wide-only quiet">{figure(pool.max)}</td>
      <td class="number">{money(pool.costPerHour, terms)}</td>
    </tr>
  );
}

export function PoolTable({ rows, ...props }: Props & { rows: readonly FleetRow[] }): VNode {
  const [filter, setFilter] = useState('');
  const [order, setOrder] = useState<keyof typeof ORDERS>('pool');
  const [shown, setShown] = useState(PAGE);
  const wanted = filter.trim().toLowerCase();
  const matching = rows
    .filter(({ key }) => key.toLowerCase().includes(wanted))
    .sort((a, b) => ORDERS[order](b) - ORDERS[order](a));
  const heading = (by: typeof order, label: string): VNode => (
    <th
      scope="col"
      class={by === 'pool' ? undefined : 'number'}
      aria-sort={order === by ? 'descending' : undefined}
    >
      <button onClick={() => setOrder(by)}>{label}</button>
    </th>
  );
  const search = (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Filter pools"
        placeholder="Filter pools"
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
    </label>
  );
  return (
    <Card title="Pools" aside={search}>
      {matching.length === 0 ? (
        <Empty icon="search" title={`No pool matches “${filter.trim()}”`} />
      ) : (
        <table class="pools fleet">
          <thead>
            <tr>
              {heading('pool', 'Pool')}
              <th scope="col" class="wide-only trend">
                Last hour <span class="key demand">Demand</span> <span class="key nodes">Nodes</span>
              </th>
              {heading('demand', 'Demand')}
              {heading('nodes', 'Nodes')}
              <th scope="col" class="number wide-only">
                Max
              </th>
              {heading('cost', 'Cost/h')}
            </tr>
          </thead>
          <tbody>
            {matching.slice(0, shown).map((row) => (
              <PoolRow key={row.key} row={row} {...props} />
            ))}
          </tbody>
        </table>
      )}
      <More left={matching.length - shown} onClick={() => setShown(shown + PAGE)} />
    </Card>
  );
}
