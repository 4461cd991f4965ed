import type { QueueDepth } from '../core/ports/queues.js';

/** What is known of one watched queue or signal. It is stored, so that every instance shares one reading. */
export interface SignalReading {
  key: string;
  /** The last count that was read, which is stale while `failure` is set. */
  depth?: QueueDepth;
  /** When a read was last tried. */
  asOf: number;
  failure?: { why: string; inARow: number; retryAt?: number };
}
