import { Blank, joinParts, sortedEntries } from '../../convert/blank.js';
import { asBoolean, asInteger, asList, asObject, asText, fail } from '../../convert/conversions.js';
import {
  groupsOf,
  type Operations,
  pairsOf,
  sequence,
  sizeOf,
  withinLimit,
} from '../../convert/operations.js';
import { charactersOf } from './text.js';
import { distinct, encodeJson, isSet, toSet } from './values.js';

function among(list: unknown): (item: unknown) => boolean {
  const known = new Set(asList(list).map(encodeJson));
  return (item) => known.has(encodeJson(item));
}

function indexOf(list: unknown, item: unknown): number {
  const index = asList(list).map(encodeJson).indexOf(encodeJson(item));
  return index < 0 ? fail('finds no such item') : index;
}

function element(list: unknown, index: unknown): unknown {
  const items = asList(list);
  return items.length ? items.at(asInteger(index) % items.length) : fail('finds no such item');
}

function slice(list: unknown, from: unknown, to: unknown): unknown[] {
  const [items, start, end] = [asList(list), asInteger(from), asInteger(to)];
  return start < 0 || start > end || end > items.length
    ? fail('reaches past the list')
    : items.slice(start, end);
}

function chunks(list: unknown, width: unknown): unknown[][] {
  const items = asList(list);
  const size = asInteger(width) || items.length || 1;
  if (size < 0) fail('needs a size of 0 or more');
  return sequence(0, Math.ceil(items.length / size), size).map((start) => items.slice(start, start + size));
}

function product(...given: unknown[]): unknown[] {
  const lists = given.map(asList);
  if (lists.some((list) => !list.length)) return [];
  withinLimit(lists.reduce((count, list) => count * list.length, 1));
  const rows = lists.reduce<unknown[][]>(
    (made, list) => made.flatMap((row) => list.map((item) => [...row, item])),
    [[]],
  );
  return lists.some(isSet) ? toSet(rows) : rows;
}

function zip(keys: unknown, values: unknown): unknown {
  if (asList(keys).length !== asList(values).length) fail('needs lists of one length');
  const unknownKey = asList(keys).find((key) => key instanceof Blank);
  return (
    unknownKey?.derived ??
    Object.fromEntries(asList(keys).map((key, at) => [asText(key), asList(values)[at]]))
  );
}

/** These compare items, and so need all of them known. */
export const COMPARING: Operations = {
  sort: (list) => asList(list).map(asText).sort(),
  contains: (list, item) => among(list)(item),
  index: indexOf,
  distinct: (list) => distinct(asList(list)),
  alltrue: (list) => asList(list).every((item) => asBoolean(item ?? false)),
  anytrue: (list) => asList(list).some((item) => asBoolean(item ?? false)),
  matchkeys(values, keys, wanted) {
    if (asList(keys).length !== asList(values).length) fail('needs lists of one length');
    const kept = asList(keys).map(among(wanted));
    return asList(values).filter((_, index) => kept[index]);
  },
  setunion: (...sets) => toSet(sets.flatMap(asList)),
  setintersection: (first, ...others) =>
    toSet(others.reduce<unknown[]>((kept, other) => kept.filter(among(other)), asList(first))),
  setsubtract(set, taken) {
    const isTaken = among(taken);
    return toSet(asList(set).filter((item) => !isTaken(item)));
  },
  transpose: (map) =>
    groupsOf(
      sortedEntries(asObject(map)).flatMap(([key, list]) =>
        asList(list).map((item): [string, string] => [asText(item), key]),
      ),
    ),
};

export const ARRANGING: Operations = {
  length: (value) => sizeOf(typeof value === 'string' ? charactersOf(value) : value),
  concat: (...lists) => lists.flatMap(asList),
  flatten: (list) => asList(list).flat(Infinity),
  compact: (list) => asList(list).filter((item) => (item ?? '') !== ''),
  reverse: (list) => asList(list).toReversed(),
  slice,
  element,
  chunklist: chunks,
  setproduct: product,
  one: (list) => (asList(list).length > 1 ? fail('needs at most one item') : (asList(list)[0] ?? null)),
  coalescelist: (...lists) => lists.find((list) => asList(list ?? []).length) ?? fail('finds no list'),
  merge: (...maps) => Object.fromEntries(maps.flatMap((map) => Object.entries(asObject(map ?? {})))),
  keys: (map) => sortedEntries(asObject(map)).map(([key]) => key),
  values: (map) => sortedEntries(asObject(map)).map(([, value]) => value),
  zipmap: zip,
  tolist: (list) => (list === null ? null : [...asList(list)]),
  toset: (list) => (list === null ? null : toSet(asList(list))),
  tomap: (map) => (map === null ? null : asObject(map)),
  join: (separator, ...lists) => joinParts(lists.flatMap(asList), asText(separator)),
  // Before Terraform 0.12.
  list: (...items) => items,
  map: pairsOf,
};
