// The small schemas that poolkeeper's own settings are built from.
import { z } from 'zod';
import { formatDuration, parseDuration } from '../core/duration.js';
import { isFields } from '../core/plain-data.js';

/** A length of time as people write it. Parses to milliseconds. */
export function duration(range: { min?: number; max?: number } = {}): z.ZodType<number, string | 0> {
  const { min = 0, max = Number.MAX_SAFE_INTEGER } = range;
  const advice = 'write a length of time with its unit, such as 90s, 5m, 2h or PT5M';
  return z.union([z.string(), z.literal(0)], { error: advice }).transform((text, context) => {
    const ms = text === 0 ? 0 : parseDuration(text);
    if (ms === undefined) context.addIssue(advice);
    else if (ms < min) context.addIssue(`must be at least ${formatDuration(min)}`);
    else if (ms > max) context.addIssue(`must be at most ${formatDuration(max)}`);
    return ms ?? 0;
  });
}

export const MAX_NODES = 100_000;

export const nodeCount = z.int().min(0).max(MAX_NODES);

export type CountOrShare = { count: number } | { share: number };

/** `3` or `"10%"`. */
export const countOrShare: z.ZodType<CountOrShare, number | string> = z
  .union([nodeCount, z.string().regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, 'write a share such as "10%"')], {
    error: 'write a whole number such as 3, or a share such as "10%"',
  })
  .transform((value) => (typeof value === 'number' ? { count: value } : { share: parseFloat(value) / 100 }));

/** Entries that users name. A Map, so that `__proto__` is as good a name as any. */
export function named<Value extends z.ZodType>(
  name: z.ZodString,
  value: Value,
): z.ZodType<Map<string, z.output<Value>>> {
  return z.preprocess(
    (entries) => (isFields(entries) ? new Map(Object.entries(entries)) : entries),
    z.map(name, value),
  );
}
