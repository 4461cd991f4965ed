// What each monthly budget has spent, and where its month is heading.
import type { MonthlyBudget } from '../../config/budgets.js';
import { DAY, HOUR } from '../../core/clock.js';
import type { Currency } from '../../core/money.js';
import { monthStart } from '../../pools/budgets/month.js';
import type { Spending } from '../../pools/budgets/standing.js';
import type { CostFigures } from '../schemas/costs.js';
import { costReport, type CostReport, type Sources } from './report.js';

/** A whole week, so that neither a night's burst nor a weekend sets the trend. */
const TREND_OVER = 7 * DAY;

/** A new ledger has no trend for this long. */
const SHORTEST_TREND = HOUR;

/** They are kept in the account's state. */
const MOST_POOLS_NAMED = 500;

/** Two reports that serve every budget of one account, or of one label key. */
export interface Outlook {
  month: CostReport;
  week: CostReport;
  now: number;
}

export function scopeOf({ label }: MonthlyBudget, account: string): { by: string; account?: string } {
  return label ? { by: `label:${label.key}` } : { by: 'account', account };
}

export async function outlookOf(
  sources: Sources,
  scope: ReturnType<typeof scopeOf>,
  currency: Currency,
): Promise<Outlook> {
  const { now } = sources;
  const since = (from: number): Promise<CostReport> =>
    costReport(sources, { ...scope, currency, from, until: now });
  return { month: await since(monthStart(now)), week: await since(now - TREND_OVER), now };
}

export function spendingOf({ label, quiet }: MonthlyBudget, { month, week, now }: Outlook): Spending {
  const figures = (report: CostReport): CostFigures | undefined =>
    label ? report.rows.find(({ key }) => key === label.value) : report.total;
  const spent = figures(month)?.cost ?? 0;
  const watched = now - week.recordedFrom;
  const toCome = ((figures(week)?.cost ?? 0) * (monthStart(now, 1) - now)) / watched;
  const pools = label && !quiet ? month.poolsByValue.get(label.value) : undefined;
  return {
    spent,
    pools: pools && pools.size <= MOST_POOLS_NAMED ? [...pools].sort() : undefined,
    forecast: watched >= SHORTEST_TREND ? spent + toCome : undefined,
    nodeHours: figures(month)?.nodeHours ?? 0,
    unpricedNodeHours: figures(month)?.unpricedNodeHours ?? 0,
    currency: month.currency,
    tooLow: month.damaged || undefined,
    at: now,
  };
}
