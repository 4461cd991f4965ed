// The template functions of text.
import { templateGuid } from '../../../azure/template-guid.js';
import { Blank, blankIn, isScalar } from '../convert/blank.js';
import { asInteger, asNumber, asText, fail } from '../convert/conversions.js';
import type { Budget } from '../convert/model.js';
import {
  decodeBase64,
  decodeJson,
  encodeBase64,
  type Operations,
  replaceAll,
} from '../convert/operations.js';
import { uniqueString } from './unique-string.js';

export function string(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return isScalar(value) ? String(value) : value === null ? '' : (JSON.stringify(value) ?? '');
}

/** .NET's styles of number. Any other value takes no notice of one. */
function styled(value: unknown, style = ''): string {
  if (typeof value !== 'number' || !style) return string(value);
  const [, letter = '', digits] =
    /^([dxfn])(\d\d?)?$/i.exec(/^0+$/.test(style) ? `D${style.length}` : style) ?? [];
  if (!letter) fail('has a style that is not evaluated here');
  if (/[fn]/i.test(letter)) {
    const fixed = value.toFixed(Number(digits ?? 2));
    return /n/i.test(letter) ? fixed.replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ',') : fixed;
  }
  const text = Math.abs(asInteger(value)).toString(/x/i.test(letter) ? 16 : 10);
  return (
    (value < 0 ? '-' : '') + (letter === 'X' ? text.toUpperCase() : text).padStart(Number(digits ?? 0), '0')
  );
}

export function format(this: Budget, pattern: unknown, ...values: unknown[]): unknown {
  if (pattern instanceof Blank) return pattern.derived;
  const text = asText(pattern).replace(
    /\{\{|\}\}|\{(\d+)(?:, *(-?\d{1,4}))?(?::([^{}]*))?\}/g,
    (found, index?: string, width?: string, style?: string) => {
      if (index === undefined) return found.slice(1);
      if (Number(index) >= values.length) fail('has too few values');
      const value = values[Number(index)];
      const part = this.charge(value instanceof Blank ? value.text : styled(value, style));
      return this.charge(part.padStart(Number(width ?? 0)).padEnd(-Number(width ?? 0)));
    },
  );
  return blankIn(values)?.within(text) ?? text;
}

function split(this: Budget, text: unknown, separators: unknown): string[] {
  return [separators]
    .flat()
    .map(asText)
    .filter(Boolean)
    .reduce(
      (parts, separator) => this.charge(parts.flatMap((part) => part.split(separator))),
      [asText(text)],
    );
}

function substring(value: unknown, from: unknown = 0, length?: unknown): string {
  const [text, start] = [asText(value), asInteger(from)];
  const end = length === undefined ? text.length : start + asInteger(length);
  return start < 0 || end < start || end > text.length
    ? fail('reaches past the text')
    : text.slice(start, end);
}

/** `*` stands for any run of characters. */
function like(value: unknown, pattern: unknown): boolean {
  const text = asText(value).toLowerCase();
  const [first = '', ...parts] = asText(pattern).toLowerCase().split('*');
  const last = parts.pop();
  if (last === undefined || !text.startsWith(first)) return text === first;
  let done = first.length;
  for (const part of parts) {
    const at = text.indexOf(part, done);
    if (at < 0) return false;
    done = at + part.length;
  }
  return text.slice(done).endsWith(last);
}

/** Resource Manager also takes JSON with single quotes, and keys with none. */
function json(text: unknown): unknown {
  const strict = asText(text).replace(
    /"[^"\\]*(?:\\[^][^"\\]*)*"?|'([^'\\]*(?:\\[^][^'\\]*)*)('?)|([\w$]+)(\s*:)?/g,
    (token, quoted?: string, closed?: string, word?: string, colon?: string) => {
      if (colon) return `"${word}":`;
      if (quoted === undefined || !closed) return token;
      return `"${quoted.replace(/\\[^]|"/g, (one) => (one === '"' ? '\\"' : one === "\\'" ? "'" : one))}"`;
    },
  );
  return decodeJson(strict);
}

/** By name in lower case. */
export const TEXT: Operations = {
  string,
  split,
  substring,
  like,
  tolower: (text) => asText(text).toLowerCase(),
  toupper: (text) => asText(text).toUpperCase(),
  trim: (text) => asText(text).trim(),
  replace: (text, part, replacement) => replaceAll(asText(text), asText(part), asText(replacement)),
  padleft: (text, width, fill = ' ') => asText(text).padStart(Math.min(asNumber(width), 1024), asText(fill)),
  startswith: (text, start) => asText(text).toLowerCase().startsWith(asText(start).toLowerCase()),
  endswith: (text, end) => asText(text).toLowerCase().endsWith(asText(end).toLowerCase()),
  json,
  base64: encodeBase64,
  base64tostring: (text) => decodeBase64(text).toString(),
  base64tojson: (text) => json(decodeBase64(text).toString()),
  guid: (...parts) => templateGuid(...parts.map(asText)),
  uniquestring: (...parts) => uniqueString(parts.map(asText)),
};
