// Watches the app's own request queue. While its trigger is dead passes go on, so nothing else shows that
// submitters' messages wait.
import { isoTime, MINUTE } from '../../core/clock.js';
import { type Condition, NEEDS_PERSON_AFTER } from '../../core/journal.js';
import type { Ports } from '../../core/ports/index.js';
import { attempt } from '../../core/reading.js';

const LOOK_INTERVAL = 5 * MINUTE;
/** Past this, another instance may have seen something newer. */
const FRESH_FOR = MINUTE;
/** Enough to see past retries that are not due yet. */
const MESSAGES_LOOKED_AT = 32;

/** One for all accounts. No pass waits for it: a later one collects what it saw. */
export class RequestQueueWatch {
  private lookedAt?: number;
  private seen?: { at: number; waitingSince?: number };

  constructor(private readonly services: Pick<Ports, 'bus'>) {}

  /** Since when messages have waited, if that is too long. What could not be read stays as it was. */
  waitingSince(before: number | undefined, now: number): number | undefined {
    const { bus } = this.services;
    if (!bus) return undefined;
    this.lookedAt ??= now;
    if (now - this.lookedAt >= LOOK_INTERVAL) void this.look(bus, now);
    return this.seen && now - this.seen.at <= FRESH_FOR ? this.seen.waitingSince : before;
  }

  private async look({ port, requestQueue }: NonNullable<Ports['bus']>, at: number): Promise<void> {
    this.lookedAt = at;
    const head = await attempt(() => port.peek(requestQueue, MESSAGES_LOOKED_AT));
    if (!head.known) return;
    const oldest = Math.min(
      ...head.value.map(({ enqueuedAt, notBefore = 0 }) => Math.max(enqueuedAt, notBefore)),
    );
    this.seen = { at, waitingSince: at - oldest >= NEEDS_PERSON_AFTER ? oldest : undefined };
  }
}

export function requestQueueConditions(waitingSince: number | undefined): Condition[] {
  if (waitingSince === undefined) return [];
  const message = `Messages have waited in the request queue since ${isoTime(waitingSince)}, so what they ask for is not done. Pools are still sized. Restart the app, or run \`poolkeeper deploy\` to grant its roles again.`;
  return [{ code: 'RequestsWaiting', message, needsPerson: true }];
}

declare module '../state/state.js' {
  interface AccountState {
    requestsWaitingSince?: number;
  }
}
