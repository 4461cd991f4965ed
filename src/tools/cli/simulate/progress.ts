import { type Clock, SECOND } from '../../../core/clock.js';

const QUIET_AT_FIRST = 2 * SECOND;
const BAR_WIDTH = 30;

/** Says nothing during a short run. A terminal gets one line that is redrawn, a log a line now and then. */
export class Progress {
  private due: number;
  private drawn = false;

  constructor(
    private readonly stream: { isTTY?: boolean; write(text: string): unknown },
    private readonly clock: Clock,
  ) {
    this.due = clock.now() + QUIET_AT_FIRST;
  }

  show(what: string, share: number): void {
    this.draw(`${what}: ${Math.floor(share * 100)}% of tasks done`);
  }

  showBar(what: string, share: number): void {
    const bar = '#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
    this.draw(`${what} [${bar}] ${Math.floor(share * 100)}%`);
  }

  private draw(text: string): void {
    const now = this.clock.now();
    if (now < this.due) return;
    const { isTTY = false } = this.stream;
    this.due = now + (isTTY ? SECOND / 5 : 5 * SECOND);
    this.drawn = isTTY;
    this.stream.write(isTTY ? `\r${text}\x1b[K` : `${text}\n`);
  }

  clear(): void {
    if (this.drawn) this.stream.write('\r\x1b[K');
    this.drawn = false;
  }
}
