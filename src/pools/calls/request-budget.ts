// Batch publishes no request rate, so an account's budget is learned from what Batch refuses.

/** Enough to read the largest account that Batch allows, and to act on each of its pools. */
export const FULL_BUDGET = 5000;
/** Enough for a few pools in each pass, so that all of them get a turn. */
const LEAST_BUDGET = 40;
const RECOVERY = 1.25;
const FEWEST_BUSY = 5;

/** Stored while it is below the full budget, so that every instance keeps to it. */
export interface RequestBudget {
  callsPerPass: number;
  /** No pass calls Batch before this time. */
  retryAt?: number;
}

/** How one pass has spent its budget. */
export interface Spending {
  sent: number;
  throttled: number;
  /** Calls that got a 503 with no `Retry-After`, which may be throttling or a fault. */
  busy: number;
  /** Calls that were not sent, for lack of budget. */
  withheld: number;
  retryAt?: number;
}

/** Bare 503s count where they answered half of a pass. Fewer may be one broken pool, which must not slow the others. */
export function throttledIn({ sent, throttled, busy }: Spending): number {
  return throttled + (busy >= Math.max(FEWEST_BUSY, sent / 2) ? busy : 0);
}

/** When Batch throttles, the budget falls to what Batch accepted. It then climbs back. */
export function nextBudget(before: RequestBudget | undefined, spending: Spending): RequestBudget | undefined {
  const { sent, withheld, retryAt } = spending;
  const throttled = throttledIn(spending);
  if (throttled > 0) return { callsPerPass: Math.max(LEAST_BUDGET, sent - throttled), retryAt };
  if (!before || withheld === 0) return undefined;
  return { callsPerPass: Math.min(FULL_BUDGET, Math.ceil(before.callsPerPass * RECOVERY)) };
}
