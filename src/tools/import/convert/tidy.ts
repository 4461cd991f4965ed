// One spelling for one pool, whichever tool wrote it down.
import { isDeepStrictEqual } from 'node:util';
import { azureDefault, fieldOf } from '../../../config/definition/azure.js';
import { formatIsoDuration, parseDuration } from '../../../core/duration.js';
import { at, type Fields, isFields, type Path, textAt } from '../../../core/plain-data.js';
import { hasBlank, mapValues } from './blank.js';

/** Tools disagree on these defaults, so the config spells them out. Other defaults are left out. */
const SPELT_OUT = new Set([
  'taskSlotsPerNode',
  'startTask.maxTaskRetryCount',
  'startTask.waitForSuccess',
  'startTask.userIdentity.autoUser.scope',
  'startTask.userIdentity.autoUser.elevationLevel',
  'userAccounts.elevationLevel',
  'deploymentConfiguration.virtualMachineConfiguration.imageReference.version',
]);

/** Batch gives sizes back in one letter case; this is how Azure's price list writes them. */
function vmSize(size: string): string {
  const match = /^(standard|basic)_([a-z]+)(\d[\d-]*)([a-z]*)((?:_[a-z\d]+)*)$/.exec(size.toLowerCase());
  if (!match) return size;
  const [, tier, family = '', cores, features, rest = ''] = match;
  const suffixes = rest.replace(/_[a-z\d]+/g, (part) =>
    part === '_promo' ? '_Promo' : /^_(v\d+|cc|xl|flex)$/.test(part) ? part : part.toUpperCase(),
  );
  return `${tier === 'basic' ? 'Basic' : 'Standard'}_${family.toUpperCase()}${cores}${features}${suffixes}`;
}

function tidyText(text: string, path: Path): string {
  const field = path.at(-1);
  if (field === 'vmSize') return vmSize(text);
  if (field === 'formula') return text.trim();
  if (field === 'fileMode') return text.padStart(4, '0');
  const isLength = field === 'resizeTimeout' || field === 'evaluationInterval' || path[0] === 'timeouts';
  const ms = isLength ? parseDuration(text) : undefined;
  return ms === undefined ? text : formatIsoDuration(ms);
}

function withDefaults(fields: Fields, path: Path): Fields {
  const filled = (...keys: string[]): Fields => ({
    ...fields,
    ...Object.fromEntries(keys.map((key) => [key, fields[key] ?? azureDefault([...path, key])])),
  });
  switch (path.findLast((key) => typeof key === 'string')) {
    case undefined:
      return filled('taskSlotsPerNode');
    case 'startTask':
      return {
        ...filled('maxTaskRetryCount', 'waitForSuccess'),
        userIdentity: fields.userIdentity ?? { autoUser: {} },
      };
    case 'autoUser':
      return filled('scope', 'elevationLevel');
    case 'userAccounts':
      return filled('elevationLevel');
    case 'imageReference':
      return fields.id ? fields : filled('version');
    default:
      return fields;
  }
}

function saysNothing(value: unknown, path: Path): boolean {
  if (SPELT_OUT.has(fieldOf(path))) return false;
  return (isFields(value) && !Object.keys(value).length) || isDeepStrictEqual(value, azureDefault(path));
}

const OWN_DATA = new Set<unknown>(['settings', 'resourceTags', 'tags', 'userAssignedIdentities']);
const BY_NAME = new Set<unknown>(['metadata', 'environmentSettings']);

function tidied(value: unknown, path: Path): unknown {
  if (typeof value === 'string') return hasBlank(value) ? value : tidyText(value, path);
  if (Array.isArray(value)) {
    const items = value.map((item, index) => tidied(item, [...path, index]));
    const name = (item: unknown): string => textAt(item, 'name') ?? '';
    return BY_NAME.has(path.at(-1)) ? items.sort((one, other) => (name(one) < name(other) ? -1 : 1)) : items;
  }
  if (!isFields(value) || OWN_DATA.has(path.at(-1))) return value;
  const fields = mapValues(withDefaults(value, path), (item, key) => tidied(item, [...path, key]));
  return Object.fromEntries(
    Object.keys(fields).flatMap((key) => {
      const item = at(fields, key);
      return saysNothing(item, [...path, key]) ? [] : [[key, item]];
    }),
  );
}

export function tidyPool(definition: Fields): Fields {
  return tidied(definition, []) as Fields;
}
