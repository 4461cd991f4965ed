import { isoTime, PASS_INTERVAL } from '../core/clock.js';
import type { Condition } from '../core/journal.js';
import type { AccountState } from './state.js';

/** The conditions that concern every pool of an account. */
export function accountConditions({ problem, budget, asOf = Infinity }: AccountState): Condition[] {
  if (problem) {
    const message = `The account cannot be read, so its pools are left as they are: ${problem.why}`;
    return [{ code: 'AccountUnreadable', message }];
  }
  // A wait that ends before the next pass keeps nothing from being done.
  if (budget?.retryAt !== undefined && budget.retryAt > asOf + PASS_INTERVAL) {
    const message = `Batch is throttling the account, so its pools are left as they are until ${isoTime(budget.retryAt)}.`;
    return [{ code: 'AccountThrottled', message }];
  }
  return [];
}
