// Resource Manager's template functions, apart from those that need the template itself.
import { isDeepStrictEqual } from 'node:util';
import { at, type Fields } from '../../../core/plain-data.js';
import { Blank, blankIn, isData, isUnset, joinParts } from '../convert/blank.js';
import { fieldAt } from '../convert/conform.js';
import { asBoolean, asInteger, asList, asNumber, asObject, asText, fail } from '../convert/conversions.js';
import { Network } from '../convert/network.js';
import { costly, type Library, pairsOf, sequence, sizeOf } from '../convert/operations.js';
import { DATES } from './dates.js';
import { WITH_LAMBDAS } from './lambdas.js';
import { format, string, TEXT } from './text.js';
import { URIS } from './uris.js';

const written = (value: unknown): unknown =>
  typeof value === 'boolean' || value === null ? string(value) : value;

function concat(...values: unknown[]): unknown {
  if (!values.some(Array.isArray)) return joinParts(values.map(written));
  return values.find((value) => value instanceof Blank)?.derived ?? values.flatMap(asList);
}

type Entry = [key: string, value: unknown];

/** Keys are the same in any letter case. */
function merged(objects: unknown[], pick: (earlier: Entry, later: Entry) => Entry): Fields {
  const entries = new Map<string, Entry>();
  for (const entry of objects.flatMap((object) => Object.entries(asObject(object)))) {
    const known = entries.get(entry[0].toLowerCase());
    entries.set(entry[0].toLowerCase(), known ? pick(known, entry) : entry);
  }
  return Object.fromEntries(entries.values());
}

/** A null takes the place of nothing. */
function mergeDeeply([, one]: Entry, [key, other]: Entry): Entry {
  if (one instanceof Blank && isData(other)) return [key, one.derived];
  return [key, isData(one) && isData(other) ? merged([one, other], mergeDeeply) : (other ?? one)];
}

const distinct = (list: unknown[]): unknown[] => [
  ...new Map(list.map((item) => [JSON.stringify(item), item])).values(),
];

function union(...given: unknown[]): unknown {
  const values = given.filter((value) => value !== null);
  return values.some(Array.isArray) ? distinct(values.flatMap(asList)) : merged(values, mergeDeeply);
}

function intersection(first: unknown, ...others: unknown[]): unknown {
  if (Array.isArray(first)) {
    const sets = others.map((other) => new Set(asList(other).map((item) => JSON.stringify(item))));
    return distinct(first).filter((item) => sets.every((set) => set.has(JSON.stringify(item))));
  }
  const isShared = ([key, value]: [string, unknown]): boolean =>
    others.every((other) => isDeepStrictEqual(at(asObject(other), key), value));
  return Object.fromEntries(Object.entries(asObject(first)).filter(isShared));
}

function contains(whole: unknown, part: unknown): unknown {
  // An object's keys are known even where its values are not.
  const blank = blankIn(isData(whole) ? part : [whole, part]);
  if (blank) return blank.derived;
  if (Array.isArray(whole)) return whole.some((item) => isDeepStrictEqual(item, part));
  return isData(whole) ? fieldAt(whole, asText(part)) !== undefined : asText(whole).includes(asText(part));
}

function position(whole: unknown, part: unknown, fromEnd: boolean): number {
  if (Array.isArray(whole))
    return whole[fromEnd ? 'findLastIndex' : 'findIndex']((item) => isDeepStrictEqual(item, part));
  return asText(whole).toLowerCase()[fromEnd ? 'lastIndexOf' : 'indexOf'](asText(part).toLowerCase());
}

const ALPHABET = new Intl.Collator('en');

function compare(one: unknown, other: unknown): number {
  const isText = typeof one === 'string' && typeof other === 'string';
  return isText ? ALPHABET.compare(one, other) : asNumber(one) - asNumber(other);
}

const byKey = (object: unknown): Entry[] =>
  Object.entries(asObject(object)).sort(([one], [other]) =>
    one.toUpperCase() < other.toUpperCase() ? -1 : 1,
  );

function tryGet(of: unknown, ...keys: unknown[]): unknown {
  return keys.reduce((here, key) => {
    if (here instanceof Blank) return here;
    return (isData(here) ? fieldAt(here, asText(key)) : at(here, asText(key))) ?? null;
  }, of);
}

const fromEnd = (list: unknown, place: unknown): unknown =>
  Array.isArray(list) ? list[list.length - asInteger(place)] : undefined;

/** `and` and `or`: one `decisive` value settles it, whatever else is not known. */
function logical(values: unknown[], decisive: boolean): unknown {
  if (values.includes(decisive)) return decisive;
  return blankIn(values)?.derived ?? (values.map(asBoolean).includes(decisive) ? decisive : !decisive);
}

function parseCidr(range: unknown): unknown {
  const network = Network.of(range);
  const [isV4, cidr] = [network.bits === 32, network.prefix];
  const reserved = Number(isV4 && network.size > 2n);
  return {
    network: network.address(0),
    netmask: network.mask,
    ...(isV4 && { broadcast: network.address(-1) }),
    firstUsable: network.address(reserved),
    lastUsable: network.address(-1 - reserved),
    cidr,
  };
}

const sliceable = (value: unknown): string | unknown[] => (Array.isArray(value) ? value : asText(value));
const numbers = (values: unknown[]): number[] => values.flat().map(asNumber);
const end = (value: unknown, index: number): unknown =>
  sliceable(value).at(index) ?? (Array.isArray(value) ? null : '');

/** By name in lower case. */
export const FUNCTIONS: Library = {
  strict: {
    ...TEXT,
    ...URIS,
    ...costly(DATES),
    true: () => true,
    false: () => false,
    null: () => null,
    fail: () => fail('stops the deployment'),
    int: (value) => Math.trunc(asNumber(value)),
    float: asNumber,
    bool: (value) => (typeof value === 'number' ? value !== 0 : asBoolean(asText(value).toLowerCase())),
    add: (a, b) => asNumber(a) + asNumber(b),
    sub: (a, b) => asNumber(a) - asNumber(b),
    mul: (a, b) => asNumber(a) * asNumber(b),
    div: (a, b) => Math.trunc(asNumber(a) / asNumber(b)),
    mod: (a, b) => asNumber(a) % asNumber(b),
    min: (...values) => Math.min(...numbers(values)),
    max: (...values) => Math.max(...numbers(values)),
    range: (start, count) => sequence(asNumber(start), asNumber(count)),
    equals: (a, b) => isDeepStrictEqual(a, b),
    less: (a, b) => compare(a, b) < 0,
    lessorequals: (a, b) => compare(a, b) <= 0,
    greater: (a, b) => compare(a, b) > 0,
    greaterorequals: (a, b) => compare(a, b) >= 0,
    not: (value) => !asBoolean(value),
    indexof: (whole, part) => position(whole, part, false),
    lastindexof: (whole, part) => position(whole, part, true),
    distinct: (list) => distinct(asList(list)),
    intersection,
    parsecidr: parseCidr,
    cidrsubnet: (range, prefix, index) =>
      String(Network.of(range).subnet(asInteger(prefix), asInteger(index))),
    cidrhost: (range, index) => Network.of(range).address(asInteger(index) + 1),
  },
  arranging: {
    ...WITH_LAMBDAS,
    length: (value) => (value === null ? 0 : typeof value === 'string' ? value.length : sizeOf(value)),
    empty: (value) => (isData(value) ? sizeOf(value) === 0 : isUnset(value)),
    first: (value) => end(value, 0),
    last: (value) => end(value, -1),
    take: (value, count) => sliceable(value).slice(0, Math.max(0, asNumber(count))),
    skip: (value, count) => sliceable(value).slice(Math.max(0, asNumber(count))),
    indexfromend: (list, place) => fromEnd(list, place) ?? fail('finds no such item'),
    tryindexfromend: (list, place, ...keys) => tryGet(fromEnd(list, place) ?? null, ...keys),
    join: (list, separator) => joinParts(asList(list).map(written), asText(separator)),
    array: (value) => (Array.isArray(value) ? value : [value]),
    flatten: (lists) =>
      asList(lists).find((one) => one instanceof Blank)?.derived ?? asList(lists).flatMap(asList),
    items: (object) => byKey(object).map(([key, value]) => ({ key, value })),
    objectkeys: (object) => byKey(object).map(([key]) => key),
    shallowmerge: (objects) =>
      asList(objects).find((one) => one instanceof Blank)?.derived ??
      merged(asList(objects), ([key], [, later]) => [key, later]),
    tryget: tryGet,
    union,
    contains,
  },
  lenient: {
    concat,
    format,
    and: (...values) => logical(values, false),
    or: (...values) => logical(values, true),
    createarray: (...values) => values,
    createobject: pairsOf,
    coalesce: (...values) => values.find((value) => value !== null) ?? null,
  },
};
