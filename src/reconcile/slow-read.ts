import { SECOND } from '../core/clock.js';
import { settlesWithin } from './patience.js';

/** In real time, whatever clock the app was given. */
const PATIENCE = 2 * SECOND;

/** A read that scaling can do without. The pass that starts it waits a little; a later one collects the rest. */
export class SlowRead<Outcome> {
  outcome?: Outcome;
  /** Resolves with the outcome at hand, or when patience runs out. */
  readonly awaited: Promise<unknown>;

  /** @param read must not fail */
  constructor(
    readonly startedAt: number,
    read: Promise<Outcome>,
  ) {
    this.awaited = settlesWithin(
      read.then((outcome) => (this.outcome = outcome)),
      PATIENCE,
    );
  }
}
