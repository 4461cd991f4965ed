// What Terraform's and Resource Manager's expressions have in common.
import { InputError } from '../../../core/errors.js';
import type { Fields } from '../../../core/plain-data.js';
import { Blank, blankIn, isData, stringOf } from './blank.js';
import { asObject, asText, ExpressionError, fail, TooMuchError } from './conversions.js';
import { parseJson } from './json.js';
import { Budget, MAX_INSTANCES } from './model.js';

/** One whose work can far exceed its arguments and its result pays for it from `this`. */
type Operation = (this: Budget, ...values: unknown[]) => unknown;

export type Operations = Record<string, Operation>;

const CALL_WORK = 40;

/** Functions that take far longer than most, even over little. `weight` is what a character costs. */
export function costly(operations: Operations, weight = 1): Operations {
  const paying = (operation: Operation): Operation =>
    function (...values) {
      this.spend(50 * CALL_WORK + weight * JSON.stringify(values).length);
      return operation.apply(this, values);
    };
  return Object.fromEntries(Object.entries(operations).map(([name, one]) => [name, paying(one)]));
}

/** What it costs to go through a value without looking inside its items. */
function breadthOf(value: unknown): number {
  if (typeof value === 'string') return value.length / 2;
  return Array.isArray(value) ? value.length / 8 : isData(value) ? 4 * sizeOf(value) : 0;
}

export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return [...value].length;
  return Array.isArray(value) ? value.length : Object.keys(asObject(value)).length;
}

export function withinLimit(count: number): void {
  if (count > MAX_INSTANCES) throw new TooMuchError(`makes more than the limit of ${MAX_INSTANCES} items`);
}

/** An object from keys and values in turn. */
export function pairsOf(...values: unknown[]): Fields {
  const keys = values.filter((_, index) => index % 2 === 0);
  return Object.fromEntries(keys.map((key, index) => [stringOf(key), values[index * 2 + 1]]));
}

export function groupsOf(entries: readonly [string, unknown][]): Fields {
  const groups = new Map<string, unknown[]>();
  for (const [name, item] of entries) if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  return Object.fromEntries(groups);
}

export function encodeBase64(value: unknown): string {
  return Buffer.from(value instanceof Uint8Array ? value : asText(value)).toString('base64');
}

export function decodeBase64(value: unknown): Buffer {
  const text = asText(value).replace(/[\r\n]/g, '');
  if (text.length % 4 || !/^[a-z\d+/]*={0,2}$/i.test(text)) fail('needs valid base64');
  return Buffer.from(text, 'base64');
}

/** Leaves only what RFC 3986 calls unreserved. */
export function escapeForUrl(text: string): string {
  return text.replace(/[^\w.~-]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

export function sequence(start: number, count: number, step = 1): number[] {
  withinLimit(count);
  return Array.from({ length: Math.max(0, count) }, (_, index) => start + index * step);
}

const MAX_TEXT = 2 ** 22;

export function replaceAll(text: string, part: string, replacement: string): string {
  const pieces = part ? text.split(part) : ['', ...text, ''];
  if (pieces.length * replacement.length > MAX_TEXT)
    throw new TooMuchError('makes a text longer than the limit of 4 MB');
  return pieces.join(replacement);
}

export function decodeJson(text: unknown): unknown {
  try {
    return parseJson({ path: '', text: asText(text) });
  } catch {
    throw new ExpressionError('needs valid JSON');
  }
}

/** Runs an expression, and turns its error into a blank that names `what`. */
export function attempt(what: string, run: () => unknown): unknown {
  try {
    return run();
  } catch (error) {
    if (error instanceof ExpressionError) return Blank.failed(what, error.message);
    if (error instanceof TooMuchError) throw new InputError(`${what} ${error.message}.`);
    // The engine's own bound on recursion and on the length of a string.
    if (error instanceof RangeError) return Blank.unknown(what, 'is too large or too deeply nested');
    throw error;
  }
}

export interface Library {
  /** These need every argument in full. */
  strict: Operations;
  /** These only arrange their arguments, and so can carry blanks inside them. */
  arranging: Operations;
  /** These deal with blanks themselves. */
  lenient: Operations;
}

export function callFunction(
  library: Library,
  name: string,
  values: unknown[],
  budget = new Budget(),
): unknown {
  const find = (group: Operations): Operation | undefined =>
    Object.hasOwn(group, name) ? group[name] : undefined;
  const operation = find(library.strict) ?? find(library.arranging) ?? find(library.lenient);
  if (!operation) return Blank.unknown(`${name}()`, 'is not evaluated here');
  budget.spend(CALL_WORK);
  if (find(library.arranging)) for (const value of values) budget.spend(breadthOf(value));
  const blank = find(library.strict)
    ? blankIn(budget.charge(values))
    : find(library.arranging) && values.find((value) => value instanceof Blank);
  return blank ? blank.derived : attempt(`${name}()`, () => operation.apply(budget, values));
}
