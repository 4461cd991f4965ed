// The small schemas that definitions are built from.
import { z } from 'zod';
import { formatDuration, formatIsoDuration, parseDuration } from '../../core/duration.js';
import { isFields } from '../../core/plain-data.js';

/** How `poolkeeper import` begins a value that the user has to supply. */
export const BLANK_MARK = '<FILL IN';
export const FILL_IN = 'fill in this blank, which the import left';

export const anyText = z.string().refine((value) => !value.includes(BLANK_MARK), FILL_IN);

export const text = anyText.min(1, 'this may not be empty');

const MAX_INT32 = 2 ** 31 - 1;

/** Not `z.int()`: after a fraction it stops every enclosing rule, and we report all errors at once. */
export function whole(min: number, max = MAX_INT32): z.ZodNumber {
  const message = `Give a whole number ${max === MAX_INT32 ? `of at least ${min}` : `from ${min} to ${max}`}.`;
  return z
    .number()
    .min(min, message)
    .max(max, message)
    .refine(Number.isInteger, message)
    .meta({ type: 'integer' });
}

/** One of `names` in any letter case. Gives it as `names` spells it. */
export function oneOf<const Name extends string>(...names: [Name, ...Name[]]): z.ZodType<Name> {
  const spell = (value: unknown): unknown =>
    (typeof value === 'string' && names.find((name) => name.toLowerCase() === value.toLowerCase())) || value;
  return z.preprocess(spell, z.enum(names));
}

/** `z.record` drops the key `__proto__`, so that key passes through it under another name. */
export function record<Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
): z.ZodType<Record<string, z.output<Value>>> {
  const renamed = <Item>(fields: Record<string, Item>, from: RegExp, to: string): Record<string, Item> =>
    Object.fromEntries(Object.entries(fields).map(([name, item]) => [name.replace(from, to), item]));
  return z.preprocess(
    (given) => (isFields(given) ? renamed(given, /^(__proto__+)$/, '$1_') : given),
    z.record(key, value).overwrite((fields) => renamed(fields, /^(__proto__+)_$/, '$1')),
  );
}

/** `90s`, `5m` or ISO 8601. Gives ISO 8601, which is all that Azure reads. */
export function isoDuration(min: number, max = Infinity): z.ZodString {
  const bounds = `at least ${formatDuration(min)}${max === Infinity ? '' : ` and at most ${formatDuration(max)}`}`;
  return z
    .string()
    .refine((value) => {
      const ms = parseDuration(value);
      return ms !== undefined && ms >= min && ms <= max;
    }, `give a length of time such as 15m or PT15M, ${bounds}`)
    .overwrite((value) => {
      const ms = parseDuration(value);
      return ms === undefined ? value : formatIsoDuration(ms);
    });
}

/** Also takes the key `other` for `name`: Azure's SDK and its wire format spell a few keys differently. */
export function alsoSpelt<Schema extends z.ZodType>(
  name: string,
  other: string,
  schema: Schema,
): z.ZodType<z.output<Schema>> {
  const rename = (value: unknown): unknown => {
    if (!isFields(value) || !Object.hasOwn(value, other) || Object.hasOwn(value, name)) return value;
    const { [other]: moved, ...rest } = value;
    return { ...rest, [name]: moved };
  };
  return z.preprocess(rename, schema);
}

export const identityReference = z
  .strictObject({ resourceId: text.describe("The resource id of one of the pool's identities.") })
  .describe('The managed identity to use in place of a secret.');
