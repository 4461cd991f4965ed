// What a signal's reply must hold to be believed. No message repeats any of it.
import { MINUTE } from '../core/clock.js';
import { formatDuration } from '../core/duration.js';
import { AzureError } from '../core/errors.js';
import type { QueueDepth } from '../core/ports/queues.js';

/** As far as Prometheus itself looks back for a sample. */
export const USUAL_MAX_AGE = 5 * MINUTE;

const DECIMAL = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export function noValue(why: string): AzureError {
  return new AzureError('unavailable', why, { code: 'NoValue' });
}

/** A number, or text that is nothing but one. `Number` alone would make 0 of null and of empty text. */
export function numberIn(given: unknown): number | undefined {
  if (typeof given === 'number') return given;
  return typeof given === 'string' && DECIMAL.test(given) ? Number(given) : undefined;
}

/** A negative number is no amount of work, and often stands for an error. */
export function amountOf(given: unknown): QueueDepth {
  const value = numberIn(given);
  if (value === undefined) throw noValue('its value is not a number');
  if (value < 0) throw noValue('its value is below zero');
  if (!(value <= Number.MAX_SAFE_INTEGER)) throw noValue('its value is too large to be true');
  return { active: value };
}

export function requireFresh(takenAt: number, now: number, maxAge: number): void {
  if (!(now - takenAt <= maxAge)) throw noValue(`its sample is stale: over ${formatDuration(maxAge)} old`);
}

/** `advice` says how to get one of `what` where there are several. */
export function theOnly<Item>(items: readonly Item[], what: string, advice: string): Item {
  const [first] = items;
  if (items.length > 1) throw noValue(`it gives several ${what}; ${advice}`);
  if (first === undefined) throw noValue('the result is empty');
  return first;
}
