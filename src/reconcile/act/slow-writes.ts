// Keeps one pool's write that hangs from holding up the account's pass.
//
// To stop waiting is safe because it looks like a timeout, which the loop must survive anyway: the intent
// was stored first, and each of these writes is guarded by an ETag, by `taskcompletion` or by a hold.
import { SECOND } from '../../core/clock.js';
import { AzureError } from '../../core/errors.js';
import { NOT_SENT, UNANSWERED } from '../actions.js';
import { settlesWithin } from '../patience.js';

/** In real time, whatever clock the app was given. */
const PATIENCE = 3 * SECOND;

/** What is known of one kind of write to one pool, once such a write has been slow. */
interface Slowness {
  /** Calls that are still out, and that no pass waits for. */
  abandoned: number;
  patience: number;
}

export class SlowWrites {
  private readonly slow = new Map<string, Slowness>();

  /**
   * Fails with `UNANSWERED` when patience runs out, and with `NOT_SENT` while such a write is still out.
   *
   * @param key names the pool and the kind of write
   */
  async send<T>(key: string, write: () => Promise<T>): Promise<T> {
    const { abandoned = 0, patience = PATIENCE } = this.slow.get(key) ?? {};
    if (abandoned > 0) {
      const message = 'left for a later pass, because Batch has yet to answer the last such call';
      throw new AzureError('throttled', message, { code: NOT_SENT });
    }
    const startedAt = performance.now();
    const reply = write();
    if (!(await settlesWithin(reply, patience))) {
      this.abandon(key, reply, startedAt);
      const message = 'Batch is slow to answer, so the pass went on. The call may still take effect.';
      throw new AzureError('unavailable', message, { code: UNANSWERED });
    }
    const wasQuick = performance.now() - startedAt < PATIENCE / 2;
    if (wasQuick) this.forget(key);
    return reply.catch((error: unknown) => {
      // Patience may have grown past the call's own timeout, and every hang would then be waited out.
      this.forget(key);
      throw error;
    });
  }

  private forget(key: string): void {
    if (this.slow.get(key)?.abandoned === 0) this.slow.delete(key);
  }

  /** A write that succeeds late was only slow, so the next one is waited for. One that fails had hung. */
  private abandon(key: string, reply: Promise<unknown>, startedAt: number): void {
    const slowness = this.slow.get(key) ?? { abandoned: 0, patience: PATIENCE };
    slowness.abandoned++;
    this.slow.set(key, slowness);
    void reply
      .then(
        () => 2 * (performance.now() - startedAt),
        () => PATIENCE,
      )
      .then((patience) => {
        slowness.abandoned--;
        slowness.patience = patience;
        if (patience === PATIENCE) this.forget(key);
      });
  }
}
