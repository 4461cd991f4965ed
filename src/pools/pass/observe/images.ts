import type { SupportedImage } from '../../../core/batch.js';
import { DAY, HOUR } from '../../../core/clock.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { attempt, type Reading } from '../../../core/reading.js';
import { BackgroundRead } from '../../../engine/background-read.js';
import { type ImageDates, mergeDates } from '../../nodes/end-of-life.js';

/** Reads, once a day, when Batch's support for each image ends. A failed read leaves the dates as they were. */
export class ImageObserver {
  private running?: BackgroundRead<Reading<SupportedImage[]>>;

  async read(batch: BatchPort, stored: ImageDates | undefined, now: number): Promise<ImageDates | undefined> {
    if (stored && now < stored.nextReadAt) {
      this.running = undefined;
      return stored;
    }
    // An outcome that no pass came for in time is older than what another process has stored since.
    if (this.running?.outcome && now - this.running.startedAt > HOUR) this.running = undefined;
    const read = (this.running ??= new BackgroundRead(
      now,
      attempt(() => batch.listSupportedImages()),
    ));
    await read.awaited;
    if (!read.outcome) return stored;
    this.running = undefined;
    const before = stored?.endOfLife ?? {};
    return read.outcome.known
      ? { endOfLife: mergeDates(before, read.outcome.value), nextReadAt: read.startedAt + DAY }
      : { endOfLife: before, nextReadAt: now + HOUR };
  }
}
