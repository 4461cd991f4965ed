// Puts zod's issues into plain words.
import { z } from 'zod';
import { isHiddenField } from '../core/secret-places.js';
import { nearest } from '../core/text.js';
import { isFields, formatPath } from '../core/plain-data.js';
import type { Finding } from './findings.js';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  int: 'a whole number',
  number: 'a number',
  string: 'text (put it in quotes)',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of keys and values',
  map: 'a set of keys and values',
  record: 'a set of keys and values',
};

const PART_OF_A_VALUE = 'has an unknown key that may be part of a value; put text with a comma in quotes';

/** Words zod's findings for people. It never repeats the value, which may be a secret. */
const plainMessage: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'is required; add it'
        : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.map(String).join(', ')}`;
    case 'too_small':
      return issue.origin === 'number'
        ? `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`
        : undefined;
    case 'too_big':
      return issue.origin === 'number'
        ? `must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}`
        : undefined;
    case 'unrecognized_keys':
      // Only here is the schema at hand, so its known keys are passed along inside the message.
      return isFields(issue.inst) && 'shape' in issue.inst
        ? Object.keys(issue.inst.shape as object).join(' ')
        : '';
    default:
      return undefined;
  }
};

function unknownKey(key: string, known: string[]): string {
  const meant = nearest(key, known);
  if (meant) return `unknown key; did you mean "${meant}"?`;
  return known.length > 0 ? `unknown key; the keys here are ${known.join(', ')}` : 'unknown key; remove it';
}

/** Between braces, YAML reads the rest of a value after a comma as a key. */
function mayBePartOfSecret(key: string, known: readonly string[]): boolean {
  const holdsSecret = known.some((field) => isHiddenField(field) || field === 'url');
  return holdsSecret && !/^[a-z_-]+$/i.test(key) && !nearest(key, known);
}

/** For issues that were raised with `plainMessage` as the error map. */
export function findingsOf(issues: readonly Issue[]): Finding[] {
  return issues.flatMap((issue): Finding[] => {
    if (issue.code !== 'unrecognized_keys') {
      return [{ severity: 'error', code: 'invalid-value', path: issue.path, message: issue.message }];
    }
    const known = issue.message.split(' ').filter(Boolean);
    return issue.keys.slice(0, 100).map((key) => ({
      severity: 'error',
      code: 'unknown-key',
      atKey: true,
      ...(mayBePartOfSecret(key, known)
        ? { path: issue.path, message: PART_OF_A_VALUE }
        : { path: [...issue.path, key], message: unknownKey(key, known) }),
    }));
  });
}

/** `pools.render.accept[1]`. */
export function pathText(path: readonly PropertyKey[]): string {
  return formatPath(path.map((step) => (typeof step === 'number' ? step : String(step).slice(0, 128))));
}

/** With issues in plain words. zod overflows the stack where it has some 100,000 of them to report. */
export function safeParse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.ZodSafeParseResult<z.output<Schema>> {
  try {
    return schema.safeParse(input, { error: plainMessage });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return z.never('too many values are wrong to list them; check the longest lists').safeParse(input);
  }
}

/** Checks a value that came without lines and columns, such as a message or a request's body. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): { ok: true; value: z.output<Schema> } | { ok: false; why: string } {
  const parsed = safeParse(schema, input);
  if (parsed.success) return { ok: true, value: parsed.data };
  const findings = findingsOf(parsed.error.issues.slice(0, 5));
  return {
    ok: false,
    why: findings
      .map(({ path, message }) => (path.length ? `${pathText(path)}: ${message}` : message))
      .join('; '),
  };
}
