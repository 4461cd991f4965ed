// Waiting for Azure, in the steps of a deployment.
import { pauseAfter } from '../../core/backoff.js';
import { type Clock, MINUTE, SECOND } from '../../core/clock.js';
import { AzureError, type FailureKind, isFailure } from '../../core/errors.js';
import type { DeploymentsPort } from '../../core/ports/deployments.js';

const BACKOFF = { first: SECOND / 4, longest: 15 * SECOND };
export const TRANSIENT: FailureKind[] = ['throttled', 'unavailable'];
/** A starting app has no routes yet, and a restarting one may still hold the old key. */
export const STARTING: FailureKind[] = [...TRANSIENT, 'notFound', 'denied', 'changed'];

export interface Tools {
  clock: Clock;
  azure: DeploymentsPort;
  wait(ms: number): Promise<void>;
  progress(text: string): void;
}

/** Asks until there is an answer. Failures of the `transient` kinds count as "not yet". */
export async function until<T>(
  { wait }: Tools,
  { limit, transient, what }: { limit: number; transient: FailureKind[]; what: string },
  ask: () => Promise<T | undefined>,
): Promise<T> {
  let cause = '';
  for (let tries = 1, waited = 0; ; tries++) {
    let length = pauseAfter(tries, BACKOFF);
    try {
      const answer = await ask();
      if (answer !== undefined) return answer;
    } catch (error) {
      if (!isFailure(error, ...transient)) throw error;
      cause = ` ${error.message}`;
      length = pauseAfter(tries, BACKOFF, error.retryAfterMs);
    }
    if (waited >= limit) {
      throw new AzureError(
        'unavailable',
        `${what} within ${limit / MINUTE} minutes.${cause} Run deploy again to go on.`,
      );
    }
    await wait(length);
    waited += length;
  }
}
