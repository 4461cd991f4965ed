// The template functions that take a `lambda()`.
import { Blank, blankIn, mapValues } from '../convert/blank.js';
import { asBoolean, asList, asObject, asText, fail } from '../convert/conversions.js';
import { groupsOf, type Operations } from '../convert/operations.js';

export type Lambda = (...values: unknown[]) => unknown;

function asLambda(value: unknown): Lambda {
  return typeof value === 'function' ? (value as Lambda) : fail('needs a lambda');
}

const each = (list: unknown, lambda: unknown): unknown[] =>
  asList(list).map((item, index) => asLambda(lambda)(item, index));

function filter(list: unknown, test: unknown): unknown {
  const verdicts = each(list, test);
  return blankIn(verdicts)?.derived ?? asList(list).filter((_, index) => asBoolean(verdicts[index]));
}

function sort(list: unknown, comesFirst: unknown): unknown {
  let undecided: Blank | undefined;
  const before = (one: unknown, other: unknown): number => {
    const verdict = asLambda(comesFirst)(one, other);
    if (verdict instanceof Blank) undecided = verdict;
    return Number(!undecided && asBoolean(verdict));
  };
  const sorted = asList(list).toSorted((one, other) => before(other, one) - before(one, other));
  return undecided?.derived ?? sorted;
}

function keyed(
  list: unknown,
  key: unknown,
  values: unknown[],
  build: (entries: [string, unknown][]) => unknown,
): unknown {
  const keys = each(list, key);
  return blankIn(keys)?.derived ?? build(keys.map((name, index) => [asText(name), values[index]]));
}

/** By name in lower case. */
export const WITH_LAMBDAS: Operations = {
  map: each,
  filter,
  sort,
  reduce: (list, start, step) =>
    asList(list).reduce((sum, item, index) => asLambda(step)(sum, item, index), start),
  toobject: (list, key, value) =>
    keyed(list, key, value ? each(list, value) : asList(list), Object.fromEntries),
  groupby: (list, key) => keyed(list, key, asList(list), groupsOf),
  mapvalues: (object, change) => mapValues(asObject(object), (value) => asLambda(change)(value)),
};
