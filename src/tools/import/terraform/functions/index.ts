// Terraform's functions, apart from those that read files or evaluate templates.
import { at } from '../../../../core/plain-data.js';
import { Blank, blankIn } from '../../convert/blank.js';
import { asBoolean, asNumber, asObject, asText, fail } from '../../convert/conversions.js';
import { costly, type Library } from '../../convert/operations.js';
import { ARRANGING, COMPARING } from './collections.js';
import { ENCODINGS, jsonEncode, YAML } from './encodings.js';
import { format, formatList } from './format.js';
import { NUMBERS } from './numbers.js';
import { HCL_ENCODINGS, RESOURCE_IDS } from './providers.js';
import { TEXT } from './text.js';
import { TIMES } from './times.js';

const isFailure = (value: unknown): boolean => blankIn(value)?.kind === 'failed';

export const FUNCTIONS: Library = {
  strict: {
    ...TEXT,
    ...NUMBERS,
    ...COMPARING,
    ...costly({ ...ENCODINGS, ...HCL_ENCODINGS, ...TIMES }),
    ...costly(YAML, 20),
    tonumber: (value) => (value === null ? null : asNumber(value)),
    tobool: (value) => (value === null ? null : asBoolean(value)),
  },
  arranging: { ...ARRANGING, jsonencode: jsonEncode, formatlist: formatList },
  lenient: {
    ...costly(RESOURCE_IDS),
    format,
    tostring: (value) => (value === null || value instanceof Blank ? value : asText(value)),
    lookup: (map, key, ...fallback) => {
      const blank = [map, key].find((value) => value instanceof Blank);
      const found = blank?.derived ?? at(asObject(map), asText(key));
      return found !== undefined ? found : fallback.length ? fallback[0] : fail('finds no such key');
    },
    coalesce: (...values) => values.find((value) => (value ?? '') !== '') ?? fail('finds no value'),
    try: (...values) =>
      values[values.findIndex((value) => !isFailure(value))] ?? (values.every(isFailure) ? values[0] : null),
    can: (value) => (isFailure(value) ? false : (blankIn(value)?.derived ?? true)),
    sensitive: () => Blank.secret('sensitive()'),
    rsadecrypt: () => Blank.secret('rsadecrypt()'),
    issensitive: (value) => (value instanceof Blank ? value.kind === 'secret' || value.derived : false),
    nonsensitive: (value) => value,
    ephemeralasnull: (value) => value,
  },
};
