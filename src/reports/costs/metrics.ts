// This month's costs and budgets, for Prometheus.
import { monthStart } from '../../pools/budgets/month.js';
import type { CostFigures } from '../schemas/costs.js';
import type { AccountRecord } from '../status/fleet.js';
import { budgetViews } from './budget-views.js';
import type { CostLedger } from './ledger.js';

type Labels = Record<string, string>;

export interface CostFamily {
  name: string;
  help: string;
  samples: (readonly [Labels, number | null])[];
}

const FIGURES: readonly (readonly [name: string, figure: keyof CostFigures, help: string])[] = [
  ['cost', 'cost', 'Money spent this month.'],
  ['spot_cost', 'spotCost', 'The part that went on Spot nodes.'],
  ['idle_cost', 'idleCost', 'The part that went on idle time.'],
  ['node_hours', 'nodeHours', 'Node-hours paid this month.'],
  ['spot_node_hours', 'spotNodeHours', 'Those on Spot nodes.'],
  ['idle_node_hours', 'idleNodeHours', 'Those that were idle.'],
  ['starting_node_hours', 'startingNodeHours', 'Those that went on starting.'],
  ['estimated_node_hours', 'estimatedNodeHours', 'Those that are estimates.'],
  ['unpriced_node_hours', 'unpricedNodeHours', 'Those that had no price.'],
];

/** A job's label may have any number of values, so only the dearest become series. */
const MOST_VALUES = 100;

function familiesOf(
  subject: string,
  rows: readonly (readonly [Labels, CostFigures])[],
  currency: string,
): CostFamily[] {
  return FIGURES.map(([name, figure, help]) => ({
    name: `${subject}_month_${name}`,
    help,
    samples: rows.map(([labels, row]) => [
      name.endsWith('cost') ? { ...labels, currency } : labels,
      row[figure],
    ]),
  }));
}

/** By pool, and by each label that the config names. */
export async function costFamilies(
  ledger: CostLedger,
  fleet: readonly AccountRecord[],
): Promise<CostFamily[]> {
  const [first] = fleet;
  if (!first) return [];
  const from = monthStart(first.now);
  const { rows, currency } = await ledger.report({ from });
  const pools = rows.map((row) => [{ account: row.account ?? '', pool: row.key }, row] as const);
  const labels: (readonly [Labels, CostFigures])[] = [];
  for (const label of new Set(first.account.labels?.keys)) {
    const report = await ledger.report({ by: `label:${label}`, from, limit: MOST_VALUES });
    labels.push(...report.rows.map((row) => [{ label, value: row.key }, row] as const));
  }
  const budgets = budgetViews(fleet);
  const ofBudgets = (name: string, figure: 'perMonth' | 'spent' | 'forecast', help: string): CostFamily => ({
    name: `budget_${name}`,
    help,
    samples: budgets.map((budget) => [{ budget: budget.name, currency }, budget[figure]]),
  });
  return [
    ...familiesOf('pool', pools, currency),
    ...familiesOf('label', labels, currency),
    ofBudgets('per_month', 'perMonth', 'A monthly budget.'),
    ofBudgets('spent', 'spent', 'What it has spent this month.'),
    ofBudgets('forecast', 'forecast', "Where the month's trend leads."),
  ];
}
