// Every call that a pass makes to Batch goes through here.
import { type Clock, systemClock } from '../../core/clock.js';
import { AzureError } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { isThrottling, retryAfter } from '../../core/throttling.js';
import { type Deadlines, NOT_SENT } from '../../engine/deadlines.js';
import { FULL_BUDGET, type RequestBudget, type Spending } from './request-budget.js';

const CALLS_AT_ONCE = 32;

/** After this many throttled calls in a row, the whole account is taken to be throttled. */
const REFUSALS_IN_A_ROW = 5;

/**
 * A call is sent only while less than its purpose's share of the budget is spent. A pass reads before it
 * acts, so reads get the smallest shares, and growth may use the whole budget.
 */
const SHARES = { growth: 1, survey: 0.65, detail: 0.75, housekeeping: 0.8 };
type Purpose = keyof typeof SHARES;

/** Any other call is housekeeping. */
const PURPOSES: Partial<Record<keyof BatchPort, Purpose>> = {
  resize: 'growth',
  enableScheduling: 'growth',
  enableJob: 'growth',
  listPools: 'survey',
  listJobs: 'survey',
  listNodes: 'survey',
  taskCounts: 'survey',
  listJobNodes: 'survey',
  listTasks: 'detail',
};

/** Reads whose failure makes only one part of the account unknown. Any other call is a write. */
const READS = new Set<keyof BatchPort>([
  'listJobs',
  'listNodes',
  'taskCounts',
  'listJobNodes',
  'listTasks',
  'readFileTail',
  'getPool',
  'getJob',
  'listCertificateReferences',
]);

/** No deadline: a pass can do nothing without the pools, and the images are read in the background. */
const WITHOUT_DEADLINE = new Set<keyof BatchPort>(['listPools', 'listSupportedImages']);

/** One pass's use of an account's data plane. */
interface BatchCalls {
  batch: BatchPort;
  /** What the pass has used so far. */
  spending: Readonly<Spending>;
}

interface Pacing {
  budget?: RequestBudget;
  clock?: Clock;
  /** Without them, every call is waited for to its end. */
  deadlines?: Deadlines;
}

/** A 503 that names no wait. The one for turning autoscale on too often is about a single pool. */
function isBusyReply(error: unknown): boolean {
  if (!(error instanceof AzureError) || error.code === 'TooManyEnableAutoScaleRequests') return false;
  return error.status === 503 && error.retryAfterMs === undefined;
}

class Dispatcher {
  readonly spending: Spending = { sent: 0, throttled: 0, busy: 0, withheld: 0 };
  private readonly waiting = { growth: [] as (() => void)[], others: [] as (() => void)[] };
  private inFlight = 0;
  private refusalsInARow = 0;
  private stopped = false;

  constructor(
    private readonly budget: number,
    private readonly clock: Clock,
  ) {}

  async dispatch(purpose: Purpose, call: () => Promise<unknown>): Promise<unknown> {
    // Even a call that finds a free place queues for a moment, so that growth asked for with it goes first.
    await new Promise<void>((start) => {
      this.waiting[purpose === 'growth' ? 'growth' : 'others'].push(start);
      queueMicrotask(() => this.startNext());
    });
    try {
      this.admit(purpose);
      return await this.send(call);
    } finally {
      this.inFlight--;
      this.startNext();
    }
  }

  private startNext(): void {
    if (this.inFlight === CALLS_AT_ONCE) return;
    const start = this.waiting.growth.shift() ?? this.waiting.others.shift();
    if (!start) return;
    this.inFlight++;
    start();
  }

  private admit(purpose: Purpose): void {
    if (!this.stopped && this.spending.sent < this.budget * SHARES[purpose]) return;
    this.spending.withheld++;
    const why = this.stopped ? 'Batch is throttling the account' : "the account's request budget is spent";
    throw new AzureError('throttled', `left for a later pass, because ${why}`, { code: NOT_SENT });
  }

  private async send(call: () => Promise<unknown>): Promise<unknown> {
    const { spending } = this;
    spending.sent++;
    try {
      const reply = await call();
      this.refusalsInARow = 0;
      return reply;
    } catch (error) {
      if (isBusyReply(error)) spending.busy++;
      if (!isThrottling(error) || error.code === NOT_SENT) throw error;
      const retryAfterMs = retryAfter(error);
      spending.throttled++;
      spending.retryAt = Math.max(spending.retryAt ?? 0, this.clock.now() + retryAfterMs);
      this.stopped ||= ++this.refusalsInARow >= REFUSALS_IN_A_ROW;
      // Callers store their own waits, so the error must carry the capped wait.
      const { kind, message, code, status } = error;
      throw new AzureError(kind, message, { code, status, retryAfterMs });
    }
  }
}

/** Bounds the calls in flight and keeps them within the budget, with growth before all else. */
export function paceCalls(
  port: BatchPort,
  { budget, clock = systemClock, deadlines }: Pacing = {},
): BatchCalls {
  const dispatcher = new Dispatcher(budget?.callsPerPass ?? FULL_BUDGET, clock);
  const send = (method: keyof BatchPort, args: unknown[]): Promise<unknown> => {
    const call = (): Promise<unknown> => (port[method] as (...given: unknown[]) => Promise<unknown>)(...args);
    if (!deadlines || WITHOUT_DEADLINE.has(method)) return call();
    return READS.has(method)
      ? deadlines.read(method + JSON.stringify(args), call)
      : deadlines.write(`${method} ${String(args[0])}`, call);
  };
  const batch = new Proxy(port, {
    get:
      (_, method: keyof BatchPort) =>
      (...args: unknown[]) =>
        dispatcher.dispatch(PURPOSES[method] ?? 'housekeeping', () => send(method, args)),
  });
  return { batch, spending: dispatcher.spending };
}
