// `format` and `formatlist`, whose verbs are Go's.
import { Blank, blankIn, isScalar } from '../../convert/blank.js';
import { asBoolean, asNumber, asText, fail } from '../../convert/conversions.js';
import type { Budget } from '../../convert/model.js';
import { sequence } from '../../convert/operations.js';
import { encodeJson } from './values.js';

const VERB = /%([-+#0 ]{0,5})([1-9]\d{0,3})?(?:\.(\d{1,2}))?(?:\[(\d+)\])?([^]?)/g;
const BASES: Record<string, number> = { b: 2, o: 8, d: 10, x: 16 };

/** Go writes at least two digits of an exponent. */
const exponential = (number: number, digits?: number): string =>
  number.toExponential(digits).replace(/e([-+])(\d)$/, 'e$10$2');

function general(number: number, precision?: number): string {
  const rounded = precision ? Number(number.toPrecision(precision)) : number;
  const isPlain = rounded === 0 || (rounded >= 1e-4 && rounded < 10 ** (precision ?? 6));
  return isPlain ? String(rounded) : exponential(rounded);
}

function digitsOf(size: number, verb: string, precision?: number): string {
  if (verb === 'f') return size.toFixed(precision ?? 6);
  if (verb === 'e') return exponential(size, precision ?? 6);
  if (verb === 'g') return general(size, precision);
  if (!Number.isInteger(size)) fail('needs a whole number');
  return BigInt(size)
    .toString(BASES[verb])
    .padStart(precision ?? 0, '0');
}

function textOf(value: unknown, verb: string, flags: string, precision?: number): string {
  if (verb === 'v') return isScalar(value) && !flags.includes('#') ? String(value) : encodeJson(value);
  if (verb === 't') return String(asBoolean(value));
  if (verb !== 's' && verb !== 'q') fail('has a verb that Terraform does not know');
  const text = precision ? [...asText(value)].slice(0, precision).join('') : asText(value);
  return verb === 'q' ? encodeJson(text) : text;
}

function formatOne(value: unknown, verb: string, flags: string, width: number, precision?: number): string {
  const fill = flags.includes('0') ? '0' : ' ';
  const padded = (text: string): string =>
    flags.includes('-') ? text.padEnd(width) : text.padStart(width, fill);
  if (!/[bodxXeEfgG]/.test(verb)) return padded(textOf(value, verb, flags, precision));
  const number = asNumber(value);
  const sign = number < 0 ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  const lower = digitsOf(Math.abs(number), verb.toLowerCase(), precision);
  const digits = /[XEG]/.test(verb) ? lower.toUpperCase() : lower;
  const zeros = fill === '0' && !flags.includes('-') ? width - sign.length : 0;
  return padded(sign + digits.padStart(zeros, '0'));
}

export function format(this: Budget, pattern: unknown, ...values: unknown[]): unknown {
  if (pattern instanceof Blank) return pattern.derived;
  let next = 0;
  const text = asText(pattern).replace(
    VERB,
    (_, flags: string, width?: string, precision?: string, index?: string, verb = '') => {
      if (verb === '%') return '%';
      next = index ? Number(index) : next + 1;
      if (next < 1 || next > values.length) fail('has too few values');
      const value = values[next - 1];
      if (value instanceof Blank) return this.charge(value.text);
      const digits = precision === undefined ? undefined : Number(precision);
      return this.charge(formatOne(value, String(verb), flags, Number(width ?? 0), digits));
    },
  );
  return blankIn(values)?.within(text) ?? text;
}

export function formatList(this: Budget, pattern: unknown, ...values: unknown[]): unknown[] {
  const { length } = values.find(Array.isArray) ?? [undefined];
  if (values.some((value) => Array.isArray(value) && value.length !== length))
    fail('needs lists of one length');
  return sequence(0, length).map((index) =>
    format.call(this, pattern, ...values.map((value) => (Array.isArray(value) ? value[index] : value))),
  );
}
