// Where each monthly budget stands: what to tell a person, and which pools it limits. Pure.
import type { MonthlyBudget } from '../../config/budgets.js';
import type { PoolInfo } from '../../core/batch.js';
import type { Condition } from '../../core/journal.js';
import { type Currency, formatMoney } from '../../core/money.js';
import { sameName } from '../../core/text.js';
import type { AccountState } from '../state/state.js';
import { monthStart } from './month.js';

const WARN_AT = 0.8;

/** A trend that hovers round the budget is told of once. */
const TREND_CLEARS_AT = 0.9;

/** Less, such as the first seconds before prices have come, hides nothing that matters. */
const UNPRICED = { nodeHours: 1, share: 0.01 };

/** A month so far, as the ledger had it at one time. */
export interface Spending {
  at: number;
  currency: Currency;
  spent: number;
  /** For the whole month. */
  forecast?: number;
  nodeHours: number;
  unpricedNodeHours: number;
  /** For a label: the pools of any account that it was spent in, where they are known. */
  pools?: readonly string[];
  /** Part of the ledger could not be read. */
  tooLow?: true;
}

export interface Standing extends MonthlyBudget {
  spending?: Spending;
  trendPasses?: true;
}

declare module '../state/state.js' {
  interface AccountState {
    monthlyBudgets?: readonly Standing[];
  }
}

/** Where there is nothing newer or it cannot be trusted, a budget stands as it did. A new month starts it afresh. */
export function standingsOf(
  budgets: readonly (readonly [MonthlyBudget, Spending | undefined])[],
  before: readonly Standing[] | undefined,
  currency: Currency,
  now: number,
): Standing[] | undefined {
  if (budgets.length === 0) return undefined;
  const current = (spending: Spending | undefined): Spending | undefined =>
    spending?.currency === currency && spending.at >= monthStart(now) ? spending : undefined;
  return budgets.map(([budget, latest]) => {
    const earlier = before?.find(({ name }) => name === budget.name);
    const [kept, fresh] = [current(earlier?.spending), current(latest)];
    const isBetter = fresh && (!kept || (fresh.at > kept.at && !(fresh.tooLow && fresh.spent < kept.spent)));
    const spending = isBetter ? fresh : kept;
    const threshold =
      kept && earlier?.trendPasses && earlier.perMonth === budget.perMonth ? TREND_CLEARS_AT : 1;
    const trendPasses = (spending?.forecast ?? 0) > budget.perMonth * threshold || undefined;
    return { ...budget, spending, trendPasses };
  });
}

const AT_THE_LIMIT = {
  notify: 'Nothing is limited.',
  hold: 'Its pools do not grow until the month ends or `budget.perMonth` is raised.',
  drain: 'Its pools give up their nodes as tasks end, until the month ends or `budget.perMonth` is raised.',
};

function conditionsOf({ name, perMonth, whenSpent, spending, trendPasses }: Standing): Condition[] {
  if (!spending) return [];
  const { spent, forecast = spent, nodeHours, unpricedNodeHours, currency } = spending;
  const money = (amount: number): string => formatMoney(amount, currency);
  const budget = `The budget of ${name} is ${money(perMonth)} a month`;
  const alert = { about: name, needsPerson: true } as const;
  const conditions: Condition[] = [];
  if (spent >= perMonth * WARN_AT) {
    const stage = spent >= perMonth ? '100%' : '80%';
    const outcome = spent >= perMonth ? ` ${AT_THE_LIMIT[whenSpent]}` : '';
    const message = `${budget}, and has reached ${stage}: ${money(spent)} is spent.${outcome}`;
    conditions.push({ code: 'BudgetSpent', stage, message, ...alert });
  }
  if (trendPasses) {
    const message = `${budget}, and the month's trend leads to ${money(forecast)}. So far ${money(spent)} is spent.`;
    conditions.push({ code: 'BudgetTrend', message, ...alert });
  }
  if (unpricedNodeHours >= Math.max(UNPRICED.nodeHours, nodeHours * UNPRICED.share)) {
    const message = `${budget}, and leaves out ${unpricedNodeHours.toFixed(1)} node-hours that had no price. \`poolkeeper costs\` names their pools.`;
    conditions.push({ code: 'BudgetUnpriced', message, ...alert });
  }
  return conditions;
}

export function budgetConditions({ monthlyBudgets = [] }: AccountState): Condition[] {
  return monthlyBudgets.filter(({ quiet }) => !quiet).flatMap(conditionsOf);
}

/** A label's budget concerns the pools that spent it, in whichever account. Undefined for any other condition. */
export function spendersOf(
  { monthlyBudgets }: AccountState,
  { code, about }: Pick<Condition, 'code' | 'about'>,
): Pick<Spending, 'pools'> | undefined {
  if (!code.startsWith('Budget') || !about?.startsWith('label ')) return undefined;
  return { pools: monthlyBudgets?.find(({ name }) => name === about)?.spending?.pools };
}

/** The strictest budget that is spent and limits this pool. A job's label limits no pool, since others share it. */
export function spentBudgetOf(
  { monthlyBudgets }: AccountState,
  { metadata }: PoolInfo,
): Standing | undefined {
  const limiting = monthlyBudgets?.filter(
    ({ whenSpent, spending, perMonth, label }) =>
      whenSpent !== 'notify' &&
      (spending?.spent ?? 0) >= perMonth &&
      (!label || metadata.some(({ name, value }) => sameName(name, label.key) && value === label.value)),
  );
  return limiting?.find(({ whenSpent }) => whenSpent === 'drain') ?? limiting?.[0];
}
