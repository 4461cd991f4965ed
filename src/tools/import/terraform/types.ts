// Terraform's type constraints.
import { at } from '../../../core/plain-data.js';
import { Blank, isData, mapValues, stringOf } from '../convert/blank.js';
import { asBoolean, asNumber } from '../convert/conversions.js';
import { toSet } from './functions/values.js';
import { Namespace, spelt } from './namespace.js';
import type { Node } from './syntax.js';

type Evaluate = (node: Node) => unknown;

function convertObject(value: unknown, attributes: Node | undefined, evaluate: Evaluate): unknown {
  if (!isData(value) || attributes?.kind !== 'object') return value;
  const entries = attributes.entries.map(([key, type]) => {
    const name = stringOf(evaluate(key));
    const given = value instanceof Namespace ? value.member(name) : at(value, name);
    return [name, convert(given ?? null, type, evaluate)];
  });
  return Object.fromEntries(entries);
}

/** Applies a type constraint, which gives `optional` attributes their defaults and makes sets of lists. */
export function convert(value: unknown, type: Node | undefined, evaluate: Evaluate): unknown {
  if (value instanceof Blank) return value;
  if (type?.kind === 'name' && value !== null) {
    if (type.name === 'string' && typeof value !== 'object') return String(value);
    return type.name === 'number' ? asNumber(value) : type.name === 'bool' ? asBoolean(value) : value;
  }
  if (type?.kind !== 'call') return value;
  const [inner, fallback] = type.values;
  const each = (item: unknown): unknown => convert(item, inner, evaluate);
  if (type.name === 'optional') return each(value ?? (fallback ? evaluate(fallback) : null));
  if (type.name === 'object') return convertObject(value, inner, evaluate);
  if (type.name === 'tuple' && inner?.kind === 'list' && Array.isArray(value))
    return value.map((item, index) => convert(item, inner.items[index], evaluate));
  const plain = spelt(value);
  if (type.name === 'map') return isData(plain) ? mapValues(plain, each) : plain;
  if (type.name === 'list' && Array.isArray(value)) return value.map(each);
  return type.name === 'set' && Array.isArray(value) ? toSet(value.map(each)) : value;
}
