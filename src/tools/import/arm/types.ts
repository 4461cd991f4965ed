// The types of a template's parameters, which from language version 2.0 may refer to its `definitions`.
import { at, type Fields } from '../../../core/plain-data.js';
import { Blank, isData, mapValues, stringOf } from '../convert/blank.js';
import { fieldAt } from '../convert/conform.js';

const MAX_REFERENCES = 20;

/** A type with all that its `$ref` says of it. */
export function resolveType(template: unknown, type: unknown): Fields {
  let [whole, next]: [Fields, unknown] = [{}, type];
  for (let count = 0; isData(next) && count < MAX_REFERENCES; count++) {
    whole = { ...next, ...whole };
    const pointer = fieldAt(next, '$ref');
    next = typeof pointer === 'string' && fieldAt(template, ...pointer.split('/').slice(1));
  }
  return whole;
}

export const isSecure = (type: unknown): boolean => /^secure/i.test(stringOf(fieldAt(type, 'type')));

/** The value, with a blank for each part that its type marks as secure. */
export function withoutSecureParts(
  template: unknown,
  declared: unknown,
  value: unknown,
  what: string,
): unknown {
  if (!isData(declared) || value === null) return value;
  const type = resolveType(template, declared);
  if (isSecure(type)) return Blank.secret(what);
  const part = (inner: unknown, item: unknown): unknown => withoutSecureParts(template, inner, item, what);
  if (Array.isArray(value))
    return value.map((item, index) => part(at(type, 'prefixItems', index) ?? type.items, item));
  if (!isData(value)) return value;
  const kind = fieldAt(value, stringOf(at(type, 'discriminator', 'propertyName')));
  const object = resolveType(template, at(type, 'discriminator', 'mapping', stringOf(kind)) ?? type);
  return mapValues(value, (item, key) =>
    part(fieldAt(object.properties, key) ?? object.additionalProperties, item),
  );
}
