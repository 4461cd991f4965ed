// The signals of a pool or a target, as the API and the dashboard show them.
import { watchedBy, type Watching } from '../../config/watched.js';
import { isoTime } from '../../core/clock.js';
import { pointersIn } from '../../engine/config-pointer.js';
import { slotsFor, whyUnread } from '../../signals/backlog.js';
import type { SignalReading } from '../../signals/reading.js';
import { sourceOf } from '../../signals/sources.js';
import type { SignalView } from '../schemas/signal.js';

export function signalViews(
  scale: Watching | undefined,
  readings: readonly SignalReading[] = [],
): SignalView[] | undefined {
  if (!scale?.signals.size) return undefined;
  return watchedBy({ ...scale, queues: new Map() }).map((signal) => {
    const { name, address, key } = signal;
    const reading = readings.find((candidate) => candidate.key === key);
    const value = reading?.failure ? undefined : reading?.depth?.active;
    return {
      name,
      // The state of a pool that the config has dropped holds its URL only as a pointer.
      source: pointersIn(address).length > 0 ? address.kind : sourceOf(address).nameOf(address),
      value: value ?? null,
      slots: value === undefined ? null : slotsFor(value, signal),
      readAt: reading ? isoTime(reading.asOf) : null,
      error: value === undefined ? whyUnread(reading) : undefined,
    };
  });
}
