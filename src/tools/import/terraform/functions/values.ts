// Terraform's sets, equality and JSON.
import { isData, isScalar, sortedEntries } from '../../convert/blank.js';

const sets = new WeakSet<unknown[]>();

/** In a set, an item's key is the item itself. */
export function isSet(list: unknown[]): boolean {
  return sets.has(list);
}

export function encodeJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(encodeJson).join()}]`;
  if (!isData(value)) return JSON.stringify(value) ?? 'null';
  return `{${sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}:${encodeJson(item)}`)}}`;
}

function isPlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return (Array.isArray(value) || value.constructor === Object) && Object.values(value).every(isPlain);
}

/** Two values that are not known, or two resources, may differ however alike they are written. */
export function distinct(list: unknown[]): unknown[] {
  return [...new Map(list.map((item) => [isPlain(item) ? encodeJson(item) : item, item])).values()];
}

export function toSet(list: unknown[]): unknown[] {
  const hasText = list.every(isScalar) && list.some((item) => typeof item === 'string');
  const set = distinct(hasText ? list.map(String) : list);
  if (hasText || set.every((item) => typeof item === 'boolean')) set.sort();
  else if (set.every((item) => typeof item === 'number')) set.sort((one, other) => one - other);
  sets.add(set);
  return set;
}
