// Each region's list prices: read from Azure once a day, and kept in a blob that all instances share.
import { DAY, MINUTE } from '../../core/clock.js';
import type { Currency, RegionPrices } from '../../core/money.js';
import { isFields } from '../../core/plain-data.js';
import type { Ports } from '../../core/ports/index.js';
import { attempt } from '../../core/reading.js';
import { BackgroundRead } from '../../engine/background-read.js';
import { decodeVersioned, encodeJson } from '../../engine/storage/format.js';

declare module '../state/state.js' {
  interface AccountState {
    /** Where the pools' list prices come from. */
    prices?: PriceOrigin;
  }
}

const VERSION = 1;
const FRESH_FOR = DAY;
const RETRY_AFTER = 15 * MINUTE;

export interface PriceOrigin {
  region: string;
  currency: Currency;
  /** Absent while no list has ever been read. */
  readAt?: number;
  /** Why the last try to read a newer one failed. */
  problem?: string;
}

interface StoredList {
  readAt: number;
  sizes: RegionPrices;
}

interface Known {
  list?: StoredList;
  problem?: string;
  nextTryAt: number;
}

const blobOf = ({ region, currency }: PriceOrigin): string => `prices/${region}-${currency}.json`;

export class PriceLists {
  private readonly known = new Map<string, Known>();

  constructor(private readonly ports: Pick<Ports, 'blobs' | 'prices'>) {}

  /** The last known prices. It never fails, and only the call that starts a refresh waits a little for it. */
  async read(
    region: string,
    currency: Currency,
    now: number,
  ): Promise<{ origin: PriceOrigin; sizes?: RegionPrices }> {
    const origin = { region: region.toLowerCase().replace(/[^a-z\d]/g, ''), currency };
    const known = this.known.get(blobOf(origin)) ?? { nextTryAt: -Infinity };
    this.known.set(blobOf(origin), known);
    if (now >= known.nextTryAt) {
      known.nextTryAt = now + RETRY_AFTER;
      await new BackgroundRead(now, this.refresh(origin, known, now)).awaited;
    }
    const { list, problem } = known;
    return { origin: { ...origin, readAt: list?.readAt, problem }, sizes: list?.sizes };
  }

  private async refresh(origin: PriceOrigin, known: Known, now: number): Promise<void> {
    const { blobs, prices } = this.ports;
    const name = blobOf(origin);
    // The blob is only a copy of what Azure publishes, so one that cannot be opened is simply replaced.
    const stored = await attempt(async () => {
      const blob = await blobs.read(name);
      return blob && decodeVersioned<StoredList>(name, blob.bytes, VERSION, ({ sizes }) => isFields(sizes));
    });
    if (stored.known && stored.value) known.list = stored.value;
    if (!known.list || now - known.list.readAt >= FRESH_FOR) {
      const fresh = await attempt(() => prices.listVmPrices(origin.region, origin.currency));
      if (!fresh.known) return void (known.problem = fresh.why);
      const list = (known.list = { readAt: now, sizes: fresh.value });
      await attempt(() => blobs.write(name, encodeJson({ version: VERSION, ...list }), 'any'));
    }
    known.problem = undefined;
    known.nextTryAt = known.list.readAt + FRESH_FOR;
  }
}
