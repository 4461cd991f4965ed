// An expression's values as the types that its functions need.
import type { Fields } from '../../../core/plain-data.js';
import { isData, isScalar } from './blank.js';

/** An expression that its own tool would refuse too. The message never holds a value. */
export class ExpressionError extends Error {}

/** An expression that asks for more than a limit allows. It ends the import. */
export class TooMuchError extends Error {}

export function fail(why: string): never {
  throw new ExpressionError(why);
}

export function asText(value: unknown): string {
  if (isScalar(value)) return String(value);
  throw new ExpressionError('needs text');
}

export function asNumber(value: unknown): number {
  const number =
    typeof value === 'number' || (typeof value === 'string' && value.trim()) ? Number(value) : NaN;
  if (Number.isFinite(number)) return number;
  throw new ExpressionError('needs a number');
}

export function asInteger(value: unknown): number {
  return Number.isInteger(asNumber(value)) ? asNumber(value) : fail('needs a whole number');
}

export function asBoolean(value: unknown): boolean {
  if (value === true || value === 'true') return true;
  if (value === false || value === 'false') return false;
  throw new ExpressionError('needs true or false');
}

export function asList(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw new ExpressionError('needs a list');
}

export function asObject(value: unknown): Fields {
  if (isData(value)) return value;
  throw new ExpressionError('needs an object');
}
