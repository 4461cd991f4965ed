import { isoTime, PASS_INTERVAL } from '../../core/clock.js';
import { type Condition, NEEDS_PERSON_AFTER } from '../../core/journal.js';
import { budgetConditions } from '../budgets/standing.js';
import { apiVersionConditions } from '../nodes/retirements.js';
import type { AccountState } from '../state/state.js';
import { jobQuotaConditions } from './job-quota.js';
import { requestQueueConditions } from './request-queue.js';

function accessConditions({ problem, budget, asOf = Infinity }: AccountState): Condition[] {
  if (problem) {
    const message = `The account cannot be read, so its pools are left as they are: ${problem.why}`;
    return [{ code: 'AccountUnreadable', message }];
  }
  // A wait that ends before the next pass delays nothing, so it is not reported.
  if (budget?.retryAt !== undefined && budget.retryAt > asOf + PASS_INTERVAL) {
    const message = `Batch is throttling the account, so its pools are left as they are until ${isoTime(budget.retryAt)}.`;
    return [{ code: 'AccountThrottled', message }];
  }
  return [];
}

/** The conditions that concern every pool of an account. */
export function accountConditions(state: AccountState): Condition[] {
  const watchdog = state.watchdog?.condition;
  const withOldCertificates = state.refusedForCertificates?.map(({ id }) => id) ?? [];
  return [
    ...accessConditions(state),
    ...(watchdog ? [watchdog] : []),
    ...apiVersionConditions(withOldCertificates, state.asOf ?? 0),
    ...jobQuotaConditions(state.jobQuota),
    ...requestQueueConditions(state.requestsWaitingSince),
    ...budgetConditions(state),
  ];
}

/** For an account whose pools nobody has sized for a long time, while other accounts may be doing well. */
export function stallConditions({ problem, asOf }: AccountState, now: number): Condition[] {
  const since = problem?.since ?? asOf ?? now;
  if (now - since < NEEDS_PERSON_AFTER) return [];
  const why = problem?.why ?? "no pass has finished; see the app's log";
  const message = `The app has not sized the account's pools since ${isoTime(since)}: ${why}`;
  return [{ code: 'AccountStalled', message, needsPerson: true }];
}
