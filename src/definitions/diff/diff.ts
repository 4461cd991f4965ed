// How a live pool differs from its definition.
import { isDeepStrictEqual } from 'node:util';
import { azureDefault } from '../../config/definition/azure.js';
import { isSecretReference, poolDefinition, type PoolDefinition } from '../../config/definition/index.js';
import { shapeOf, type ObjectShape, type Shape } from '../../config/definition/shape.js';
import { at, entriesAt, formatPath, listAt, type Fields, type Path } from '../../core/plain-data.js';
import { isSecretName, withoutSecrets } from '../../config/definition/literal-secrets.js';
import { absenceCounts, comparable, isOpaque, liveField, pairItems, takesOf, type Takes } from './fields.js';
import { sidesOf } from './sides.js';

export interface Difference {
  /** Such as `startTask.environmentSettings[0].value`. An item that goes has its place in the live list. */
  path: string;
  /** Absent where something is added. Safe to show, as `to` is. */
  from?: unknown;
  /** Absent where something is removed. */
  to?: unknown;
  takes: Takes;
}

const HIDDEN = 'REDACTED';

function shown(value: unknown, name = ''): unknown {
  if (value === undefined || isSecretReference(value)) return value;
  if (isSecretName(name)) return HIDDEN;
  if (typeof value === 'string') return withoutSecrets(value, HIDDEN);
  if (Array.isArray(value)) return value.map((item) => shown(item));
  if (typeof value !== 'object' || value === null) return value;
  // A variable's value may have come from Key Vault, and the live pool does not say.
  const hide = (key: string): boolean => key === 'value' && isSecretName(String(at(value, 'name')));
  return Object.fromEntries(
    entriesAt(value).map(([key, item]) => [key, shown(item, hide(key) ? 'secret' : key)]),
  );
}

function difference(path: Path, from: unknown, to: unknown, name?: string): Difference[] {
  return [{ path: formatPath(path), from: shown(from, name), to: shown(to, name), takes: takesOf(path) }];
}

/** A live variable that the definition does not name is shown by its name alone. */
function removal(path: Path, item: unknown): Difference[] {
  return difference(path, path[1] === 'environmentSettings' ? { name: at(item, 'name') } : item, undefined);
}

function compareObjects(shape: ObjectShape, desired: unknown, live: unknown, path: Path): Difference[] {
  return [...shape.fields].flatMap(([name, field]) => {
    const wanted = at(desired, name);
    const here = [...path, name];
    if (wanted === undefined && !absenceCounts(here)) return [];
    const found = liveField(live, name);
    const differences = compare(field, wanted, found, here);
    const label = at(desired, 'name');
    if (name !== 'value' || !differences.length || typeof label !== 'string') return differences;
    // Whatever its name, a live variable may have come from Key Vault.
    const from = path[1] === 'environmentSettings' && found !== undefined ? HIDDEN : found;
    return difference(here, from, wanted, label);
  });
}

function compareLists(item: Shape, desired: unknown, live: unknown, path: Path): Difference[] {
  const items = (list: unknown): unknown[] => listAt(listAt(list).length ? list : azureDefault(path));
  const wanted = items(desired);
  const { partners, leftOver } = pairItems(wanted, items(live), path);
  return [
    ...wanted.flatMap((one, index) =>
      partners[index] === undefined
        ? difference([...path, index], undefined, one)
        : compare(item, one, partners[index], [...path, index]),
    ),
    ...leftOver.flatMap((gone) => removal([...path, gone.index], gone.item)),
  ];
}

function compareMaps(item: Shape, desired: unknown, live: unknown, path: Path): Difference[] {
  const added = entriesAt(desired).flatMap(([key, wanted]) => {
    const found = liveField(live, key);
    const here = [...path, key];
    return found === undefined ? difference(here, undefined, wanted) : compare(item, wanted, found, here);
  });
  const gone = entriesAt(live).filter(([key]) => liveField(desired, key) === undefined);
  return [...added, ...gone.flatMap(([key, found]) => removal([...path, key], found))];
}

/** Through JSON, so that neither key order nor an empty object counts. */
function sameData(one: unknown, other: unknown): boolean {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? {}));
  return isDeepStrictEqual(plain(one), plain(other));
}

function compare(shape: Shape, desired: unknown, live: unknown, path: Path): Difference[] {
  // Azure withholds a secret, and what a reference stands for is not known here.
  if (shape.kind === 'secret' || (isSecretReference(desired) && live !== undefined)) return [];
  if (isOpaque(shape)) return sameData(desired, live) ? [] : difference(path, live, desired);
  switch (shape.kind) {
    case 'object':
      return compareObjects(shape, desired, live, path);
    case 'list':
      return compareLists(shape.item, desired, live, path);
    case 'map':
      return compareMaps(shape.item, desired, live, path);
    default:
      return comparable(desired, path) === comparable(live, path)
        ? []
        : difference(path, live ?? azureDefault(path), desired ?? azureDefault(path));
  }
}

/**
 * What would change if `definition` were written to the pool, which is Resource Manager's JSON or the SDK's
 * flattened model. A field that the definition leaves out is not managed; `[]` empties a list.
 */
export function diffDefinition(definition: PoolDefinition, liveArmPool: Fields): Difference[] {
  const { desired, live } = sidesOf(definition, liveArmPool);
  const differences = compare(shapeOf(poolDefinition), desired, live, []);
  if (!at(live, 'deploymentConfiguration', 'cloudServiceConfiguration')) return differences;
  return differences.map((one) => (one.takes === 'emptyPool' ? { ...one, takes: 'newPool' } : one));
}
