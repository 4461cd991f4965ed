import { type AccountConfig, entriesOf } from '../config/config.js';
import { type Watched, watchedBy } from '../config/watched.js';
import { PASS_INTERVAL, SECOND } from '../core/clock.js';
import { isFailure, messageOf } from '../core/errors.js';
import { retryAfter } from '../core/throttling.js';
import { Deadlines } from '../engine/deadlines.js';
import type { SignalReader } from './reader.js';
import type { SignalReading } from './reading.js';

/** Timers do not fire to the millisecond, and a read that is all but due should not wait a whole pass. */
const SLACK = SECOND;
const THROTTLED_PAUSE = 30 * SECOND;

export function watchedIn(account: AccountConfig): Watched[] {
  return entriesOf(account).flatMap((pool) => watchedBy(pool.scale));
}

/** One entry for each queue or signal, with the shortest interval that anyone asks of it. */
function distinct(watched: readonly Watched[]): Watched[] {
  const byKey = new Map<string, Watched>();
  for (const one of watched)
    if (one.interval < (byKey.get(one.key)?.interval ?? Infinity)) byKey.set(one.key, one);
  return [...byKey.values()];
}

/** A missed deadline is otherwise put down to Azure. */
function isLate(error: unknown): boolean {
  return isFailure(error, 'unavailable') && error.code === 'Timeout';
}

function pauseAskedBy(error: unknown): number {
  const unsaid = isFailure(error, 'throttled') && error.retryAfterMs === undefined;
  return unsaid ? THROTTLED_PAUSE : retryAfter(error);
}

/** A read is costly for its source, so all who watch a queue or a signal share one read per interval. */
export class SignalObserver {
  private readonly deadlines = new Deadlines();
  private readonly latest = new Map<string, { asOf: number; reading: Promise<SignalReading> }>();

  constructor(private readonly reader: SignalReader) {}

  /** @param eager new work is likely or would matter, so read as often as a pass runs */
  async read(
    watched: readonly Watched[],
    stored: readonly SignalReading[],
    now: number,
    eager = false,
  ): Promise<{ readings: SignalReading[]; throttled: number }> {
    if (watched.length === 0) return { readings: [], throttled: 0 };
    let throttled = 0;
    const readOne = async (one: Watched): Promise<SignalReading> => {
      const own = stored.find(({ key }) => key === one.key);
      const interval = (eager ? PASS_INTERVAL : one.interval) - SLACK;
      const shared = this.latest.get(one.key);
      const sharedIsNewer = shared !== undefined && shared.asOf >= (own?.asOf ?? -Infinity);
      const last = sharedIsNewer ? await shared.reading : own;
      if (last && (now - last.asOf < interval || now < (last.failure?.retryAt ?? 0))) return last;
      // Another account may have started the read while we waited for the last one.
      const started = this.latest.get(one.key);
      if (started && started !== shared) return started.reading;
      const reading = this.fetch(one, last, now, () => throttled++);
      this.latest.set(one.key, { asOf: now, reading });
      return reading;
    };
    const readings = await Promise.all(distinct(watched).map(readOne));
    return { readings, throttled };
  }

  private async fetch(
    { key, address, noun }: Watched,
    last: SignalReading | undefined,
    now: number,
    onThrottled: () => void,
  ): Promise<SignalReading> {
    try {
      return {
        key,
        asOf: now,
        depth: await this.deadlines.read(key, () => this.reader(address, now)),
      };
    } catch (error) {
      if (noun === 'queue' && isFailure(error, 'throttled')) onThrottled();
      const pause = pauseAskedBy(error);
      const failure = {
        why: noun === 'signal' && isLate(error) ? 'no reply came in time' : messageOf(error),
        inARow: (last?.failure?.inARow ?? 0) + 1,
        retryAt: pause > 0 ? now + pause : undefined,
      };
      return { key, asOf: now, depth: last?.depth, failure };
    }
  }
}
