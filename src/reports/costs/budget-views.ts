import { monthlyBudgetsOf } from '../../config/budgets.js';
import { monthStart } from '../../pools/budgets/month.js';
import { roundTo } from '../history/series.js';
import type { BudgetView } from '../schemas/costs.js';
import type { AccountRecord } from '../status/fleet.js';

/** The budgets of the config, each once, as the last passes left them. */
export function budgetViews(fleet: readonly AccountRecord[]): BudgetView[] {
  const views = new Map<string, BudgetView>();
  for (const { account, state, now } of fleet) {
    for (const { name, perMonth, whenSpent } of monthlyBudgetsOf(account)) {
      if (typeof views.get(name)?.spent === 'number') continue;
      const { spending } = state.monthlyBudgets?.find((standing) => standing.name === name) ?? {};
      const isCurrent = spending?.currency === account.currency && spending.at >= monthStart(now);
      const shown = (amount: number | undefined): number | null =>
        isCurrent && amount !== undefined ? roundTo(amount, 2) : null;
      views.set(name, {
        name,
        perMonth,
        spent: shown(spending?.spent),
        forecast: shown(spending?.forecast),
        whenSpent,
      });
    }
  }
  return [...views.values()];
}
