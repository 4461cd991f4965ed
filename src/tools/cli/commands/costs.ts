import { type Command, Option } from 'commander';
import { type Currency, formatMoney } from '../../../core/money.js';
import { listSome, printable } from '../../../core/text.js';
import { costsCsv } from '../../../reports/costs/csv.js';
import type { BudgetView, CostFigures, Costs } from '../../../reports/schemas/costs.js';
import { numberFlag } from '../../terminal/flags.js';
import { note, table } from '../../terminal/output.js';
import { Remote } from '../../terminal/remote.js';
import { type PoolFlags, remoteCommand, show } from '../remote/command.js';

interface Flags extends PoolFlags {
  by: string;
  since?: string;
  until?: string;
  spread?: true;
  jobPattern?: string;
  currency?: string;
  limit?: number;
  csv?: true;
}

/** Of a table. CSV and JSON have every row. */
const ROWS_SHOWN = 50;

const hours = (value: number): string => value.toFixed(2);
const toMinute = (time: string): string => `${time.slice(0, 16).replace('T', ' ')}`;

function cellsOf(row: CostFigures): string[] {
  const { nodeHours, spotNodeHours, idleNodeHours, startingNodeHours, cost, unpricedNodeHours } = row;
  const amount = cost === null ? '' : `${unpricedNodeHours > 0 ? '+' : ''}${cost.toFixed(2)}`;
  return [...[nodeHours, spotNodeHours, idleNodeHours, startingNodeHours].map(hours), amount];
}

function budgetLine({ name, perMonth, spent, forecast }: BudgetView, currency: Currency): string {
  const money = (amount: number): string => formatMoney(amount, currency);
  const used = spent === null ? 'not added up yet' : `${money(spent)} spent`;
  const trend = forecast === null ? '' : `, heading for ${money(forecast)}`;
  return `Budget of ${name}: ${money(perMonth)} a month, ${used}${trend}.`;
}

/** What a reader must know before trusting the sums. */
function caveatsOf({ total, gaps, warnings }: Costs): string[] {
  const { unpricedNodeHours, estimatedNodeHours } = total;
  const unseen = gaps.map(
    ({ account, from, until }) => `${account} from ${toMinute(from)} to ${toMinute(until)}`,
  );
  return [
    unpricedNodeHours > 0 &&
      `${hours(unpricedNodeHours)} node-hours had no price. A cost that lacks some is marked +, or left empty.`,
    estimatedNodeHours > 0 &&
      `${hours(estimatedNodeHours)} node-hours are estimates, because their nodes were not read.`,
    gaps.length > 0 && `poolkeeper did not see ${listSome(unseen)}.`,
    ...warnings,
  ].flatMap((line) => (line ? printable(line) : []));
}

function costsText(costs: Costs): string {
  const { by, from, until, currency, rows, total, budgets } = costs;
  const period = `from ${toMinute(from)} to ${toMinute(until)} UTC`;
  const several = new Set(rows.flatMap(({ account }) => account ?? [])).size > 1;
  const lines = rows.map((row) => [
    several && row.account ? `${row.account}/${row.key}` : row.key,
    ...cellsOf(row),
  ]);
  const header = [by.replace('label:', '').toUpperCase(), 'NODE-HOURS', 'SPOT', 'IDLE', 'STARTING', currency];
  const sums =
    rows.length === 0
      ? [`No node was paid for ${period}.`]
      : [table(header, [...lines, ['Total', ...cellsOf(total)]]), '', `Costs ${period}.`];
  return [
    ...sums,
    ...caveatsOf(costs),
    ...budgets.map((budget) => printable(budgetLine(budget, currency))),
  ].join('\n');
}

async function costs(flags: Flags): Promise<void> {
  const { by, since, until, account, spread, jobPattern, currency, csv, json } = flags;
  const limit = flags.limit ?? ((csv ?? json ?? /^(day|month)$/.test(by)) ? undefined : ROWS_SHOWN);
  const query = { by, since, until, account, spread: spread && 'true', jobPattern, currency, limit };
  const reply = await new Remote(flags).get<Costs>('/costs', query);
  if (csv) for (const caveat of caveatsOf(reply)) note(caveat);
  show(flags, reply, csv ? () => costsCsv(reply).trimEnd() : costsText);
}

export function register(program: Command): void {
  remoteCommand(program, 'costs', 'Show where the money went.')
    .option('--by <grouping>', 'pool, account, job, day, month or label:<key>', 'pool')
    .option('--since <when>', "a time in ISO 8601, or how long ago (default: this month's start)")
    .option('--until <when>', 'the same, for the end (default: now)')
    .option('--account <name>', 'only this account')
    .option('--spread', "share each pool's idle and starting time among its jobs")
    .option('--job-pattern <pattern>', "group jobs by the part in brackets, such as 'job-*-(*)'")
    .option('--currency <code>', 'for time that was recorded in an earlier currency')
    .option(
      '--limit <n>',
      `most rows; one more holds the rest (default: ${ROWS_SHOWN} in a table)`,
      numberFlag({ min: 1, whole: true }),
    )
    .addOption(new Option('--csv', 'print CSV that is safe in a spreadsheet').conflicts('json'))
    .action(costs);
}
