import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../../core/errors.js';
import { type Currency, formatMoney } from '../../../../core/money.js';
import { listSome } from '../../../../core/text.js';
import type { BudgetView, CostRow, Costs } from '../../../../reports/schemas/costs.js';
import { request } from '../common/api.js';
import { dateAndClock, figure, sentence, sum } from '../common/format.js';
import { useLive } from '../common/live.js';
import { Card, Choice, Empty, Meter, Notice, Tile } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';
import { type Layer, Name, percent, SpendChart } from './chart.js';

const RANGES = ['24h', '7d', 'Month', '90d'] as const;
const GROUPINGS = ['Pool', 'Account', 'Job', 'Label'] as const;
const ROWS = 25;
const COLOURS = 6;

const money = (amount: number | null, currency: Currency): string =>
  amount === null ? '–' : formatMoney(amount, currency);

function nameOf({ key, account }: CostRow, { rows }: Costs): string {
  return account && rows.some((row) => row.account && row.account !== account) ? `${account}/${key}` : key;
}

const colourOf = (index: number): string => (index < COLOURS ? `layer-${index + 1}` : 'layer-rest');

/** Where nothing has a price, the chart shows hours. */
function Spend({ costs }: { costs: Costs }): VNode | null {
  const { rows, series, total, currency, gaps } = costs;
  if (!series) return null;
  const unit = total.cost === null ? 'nodeHours' : 'cost';
  const layers = rows.slice(0, COLOURS).map((row, index): Layer => ({
    name: nameOf(row, costs),
    colour: colourOf(index),
    values: row.series?.[unit] ?? [],
  }));
  const rest = rows.slice(COLOURS);
  const others = series.idle[unit].map((_, step) => sum(rest, (row) => row.series?.[unit][step]));
  if (rest.length > 0) layers.push({ name: 'Others', colour: colourOf(COLOURS), values: others });
  const title = unit === 'cost' ? 'Spend over time' : 'Node-hours over time';
  const show = (value: number): string => (unit === 'cost' ? money(value, currency) : figure(value));
  return (
    <Card title={title}>
      <SpendChart
        label={title}
        series={series}
        layers={layers}
        idle={series.idle[unit]}
        gaps={gaps}
        show={show}
      />
    </Card>
  );
}

function Budget({ budget, currency }: { budget: BudgetView; currency: Currency }): VNode {
  const { name, perMonth, spent, forecast } = budget;
  const atRisk = (spent ?? 0) >= 0.8 * perMonth || (forecast ?? 0) > perMonth;
  const tone = (spent ?? 0) >= perMonth ? 'bad' : atRisk ? 'warn' : undefined;
  return (
    <Tile
      label={`Budget of ${name}`}
      value={money(spent, currency)}
      unit={`of ${money(perMonth, currency)}`}
      note={forecast === null ? undefined : `heading for ${money(forecast, currency)} this month`}
    >
      <Meter label={`${percent(spent ?? 0, perMonth)} spent`} value={spent ?? 0} max={perMonth} tone={tone} />
    </Tile>
  );
}

async function download(query: string): Promise<void> {
  const csv = await (await request(`/costs?${query}&format=csv`)).blob();
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(csv),
    download: 'costs.csv',
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

function Rows({ costs, query }: { costs: Costs; query: string }): VNode {
  const [failure, setFailure] = useState<string>();
  const save = (): void =>
    void download(query).then(
      () => setFailure(undefined),
      (error: unknown) => setFailure(messageOf(error)),
    );
  const name = costs.by.replace('label:', '');
  return (
    <Card
      title={`By ${name}`}
      aside={
        <button class="button" onClick={save}>
          Download CSV
        </button>
      }
    >
      {failure && <Notice tone="bad">{failure}</Notice>}
      <table class="pools costs">
        <thead>
          <tr>
            <th scope="col">{sentence(name)}</th>
            <th scope="col" class="number">
              Hours
            </th>
            <th scope="col" class="number wide-only">
              Spot
            </th>
            <th scope="col" class="number wide-only">
              Starting
            </th>
            <th scope="col" class="number">
              Idle
            </th>
            <th scope="col" class="number">
              Cost
            </th>
          </tr>
        </thead>
        <tbody>
          {costs.rows.map((row, index) => (
            <tr key={nameOf(row, costs)}>
              <td>
                <i class={`square ${colourOf(index)}`} /> <Name text={nameOf(row, costs)} />
              </td>
              <td class="number">{figure(row.nodeHours)}</td>
              <td class="number wide-only quiet">{percent(row.spotNodeHours, row.nodeHours)}</td>
              <td class="number wide-only quiet">{percent(row.startingNodeHours, row.nodeHours)}</td>
              <td class="number quiet">{percent(row.idleNodeHours, row.nodeHours)}</td>
              <td class="number">
                {row.cost !== null && row.unpricedNodeHours > 0 && '≥ '}
                {money(row.cost, costs.currency)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function Caveats({ costs: { total, gaps, warnings } }: { costs: Costs }): VNode {
  const unseen = gaps.map(
    ({ account, from, until }) => `${account} from ${dateAndClock(from)} to ${dateAndClock(until)}`,
  );
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {total.unpricedNodeHours > 0 && (
        <Notice tone="warn">
          {figure(total.unpricedNodeHours)} node-hours had no price, so the costs leave them out.
        </Notice>
      )}
      {gaps.length > 0 && (
        <Notice tone="info">
          poolkeeper did not see {listSome(unseen)}. That time is hatched, and its figures are estimates at
          best.
        </Notice>
      )}
    </>
  );
}

function Report({ costs, query }: { costs: Costs; query: string }): VNode {
  const { total, currency, budgets, rows } = costs;
  const share = (label: string, hours: number, cost: number | null): VNode => (
    <Tile
      label={label}
      value={percent(hours, total.nodeHours)}
      unit="of hours"
      note={money(cost, currency)}
    />
  );
  const estimated =
    total.estimatedNodeHours > 0 ? `, ${figure(total.estimatedNodeHours)} of them estimated` : '';
  return (
    <>
      <Caveats costs={costs} />
      <div class="tiles">
        <Tile
          label="Spent"
          value={money(total.cost, currency)}
          note={`${figure(total.nodeHours)} node-hours${estimated}`}
        />
        {share('Idle', total.idleNodeHours, total.idleCost)}
        {share('Starting', total.startingNodeHours, total.startingCost)}
        {share('Spot', total.spotNodeHours, total.spotCost)}
      </div>
      {budgets.length > 0 && (
        <div class="tiles budgets">
          {budgets.map((budget) => (
            <Budget key={budget.name} budget={budget} currency={currency} />
          ))}
        </div>
      )}
      {rows.length > 0 ? (
        <>
          <Spend costs={costs} />
          <Rows costs={costs} query={query} />
        </>
      ) : (
        <div class="card">
          <Empty title="Nothing spent">No node was paid for in this period.</Empty>
        </div>
      )}
    </>
  );
}

export function CostsPage(): VNode {
  const [range, setRange] = useState<(typeof RANGES)[number]>('Month');
  const [grouping, setGrouping] = useState<(typeof GROUPINGS)[number]>('Pool');
  const [label, setLabel] = useState('team');
  const [jobPattern, setJobPattern] = useState('');
  const [spread, setSpread] = useState(false);
  const byJobs = grouping === 'Job' || grouping === 'Label';
  const query = new URLSearchParams({
    ...(range !== 'Month' && { since: range }),
    by: grouping === 'Label' ? `label:${label}` : grouping.toLowerCase(),
    ...(byJobs && spread && { spread: 'true' }),
    ...(grouping === 'Job' && jobPattern && { jobPattern }),
  }).toString();
  const live = useLive<Costs>(`/costs?${query}&series=auto&limit=${ROWS}`, 30);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Costs</h1>
          <p class="subtitle">
            <LiveStatus live={live} />
            <span>Where the money went</span>
          </p>
        </div>
        <Choice label="Range" options={RANGES} value={range} onChange={setRange} />
      </div>
      <div class="buttons grouping">
        <Choice label="Group by" options={GROUPINGS} value={grouping} onChange={setGrouping} />
        {grouping === 'Label' && (
          <input
            type="text"
            aria-label="Label key"
            defaultValue={label}
            onChange={({ currentTarget }) => setLabel(currentTarget.value.trim() || 'team')}
          />
        )}
        {grouping === 'Job' && (
          <input
            type="text"
            aria-label="Job pattern"
            placeholder="Pattern, such as job-*-(*)"
            defaultValue={jobPattern}
            onChange={({ currentTarget }) => setJobPattern(currentTarget.value.trim())}
          />
        )}
        {byJobs && (
          <label>
            <input type="checkbox" checked={spread} onChange={() => setSpread(!spread)} /> Spread idle time
            over jobs
          </label>
        )}
      </div>
      <Loaded live={live} lines={8}>
        {(costs) => <Report costs={costs} query={query} />}
      </Loaded>
    </>
  );
}
