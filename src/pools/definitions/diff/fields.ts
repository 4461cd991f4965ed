// How each field of a pool compares, and what a change of it takes.
import { azureDefault, fieldOf } from '../../../config/definition/azure.js';
import type { Shape } from '../../../config/definition/shape.js';
import { parseDuration } from '../../../core/duration.js';
import { at, entriesAt, isFields, type Path } from '../../../core/plain-data.js';

export type Takes = 'inPlace' | 'reboot' | 'emptyPool' | 'newPool';

/** Resource Manager changes most fields of a pool that has no nodes. */
const TAKES = new Map<unknown, Takes>([
  ['metadata', 'inPlace'],
  ['tags', 'inPlace'],
  ['scaleSettings', 'inPlace'],
  ['startTask', 'reboot'],
  ['applicationPackages', 'reboot'],
]);

export function takesOf(path: Path): Takes {
  return TAKES.get(path[0]) ?? 'emptyPool';
}

/**
 * These fields, and the items of lists, are compared whole: a part that is left out is meant to be absent.
 * Otherwise two images could be mixed. Elsewhere, a field that is left out is not managed.
 */
const STATED_WHOLE = new Set<unknown>([
  'startTask',
  'imageReference',
  'identity',
  'publicIPAddressConfiguration',
]);

/** Left out, these get a value of Azure's choosing. */
const AZURE_CHOOSES = new Set<unknown>([
  'caching',
  'typeHandlerVersion',
  'autoUpgradeMinorVersion',
  'linuxUserConfiguration',
  'windowsUserConfiguration',
  'uid',
  'gid',
]);

export function absenceCounts(path: Path): boolean {
  if (AZURE_CHOOSES.has(path.at(-1))) return false;
  return path.slice(0, -1).some((key) => typeof key === 'number' || STATED_WHOLE.has(key));
}

/** Users' own text, where letter case matters. Azure's names and ids match in any case. */
const EXACT = new Set<unknown>([
  'displayName',
  'commandLine',
  'value',
  'formula',
  'httpUrl',
  'storageContainerUrl',
  'blobPrefix',
  'filePath',
  'imageName',
  'containerImageNames',
  'containerRunOptions',
  'userName',
  'source',
  'relativeMountPath',
  'mountOptions',
  'blobfuseOptions',
]);
const EXACT_NAMES = new Set(['startTask.environmentSettings.name', 'userAccounts.name', 'metadata.name']);

/** A plain value in the one spelling that is compared. */
export function comparable(value: unknown, path: Path): unknown {
  const given = value ?? azureDefault(path);
  if (typeof given !== 'string') return given;
  const field = path.findLast((key) => typeof key === 'string');
  if (given === '') return undefined;
  if (field === 'evaluationInterval' || field === 'pauseTimeBetweenBatches') return parseDuration(given);
  if (field === 'fileMode') return parseInt(given, 8);
  if (field === 'formula') return given.replaceAll('\r\n', '\n').trim();
  const exact = EXACT.has(field) || EXACT_NAMES.has(fieldOf(path)) || path[0] === 'tags';
  return exact ? given : given.toLowerCase();
}

const ITEM_KEYS = [
  'name',
  'lun',
  'id',
  'priority',
  'registryServer',
  'filePath',
  'blobPrefix',
  'source',
  'ipTagType',
];

/** What makes an item of a list the same item after a change. */
function identityOf(item: unknown, path: Path): string {
  if (!isFields(item)) return String(comparable(item, path));
  const mount = entriesAt(item).find(([, kind]) => at(kind, 'relativeMountPath') !== undefined);
  if (mount) return JSON.stringify([mount[0], at(mount[1], 'relativeMountPath')]);
  const keys = path[1] === 'resourceFiles' ? [...ITEM_KEYS, 'autoStorageContainerName'] : ITEM_KEYS;
  return JSON.stringify(keys.map((key) => comparable(at(item, key), [...path, key])));
}

/** For each desired item the live one that it stands for, whatever their order; then the live ones left. */
export function pairItems(
  desired: readonly unknown[],
  live: readonly unknown[],
  path: Path,
): { partners: unknown[]; leftOver: { item: unknown; index: number }[] } {
  const waiting = new Map<string, { item: unknown; index: number }[]>();
  for (const [index, item] of live.entries()) {
    const identity = identityOf(item, [...path, index]);
    waiting.set(identity, [...(waiting.get(identity) ?? []), { item, index }]);
  }
  const partners = desired.map(
    (item, index) => waiting.get(identityOf(item, [...path, index]))?.shift()?.item,
  );
  return { partners, leftOver: [...waiting.values()].flat() };
}

/** A field of a live object, under any letter case. Azure's `null` is absence. */
export function liveField(live: unknown, name: string): unknown {
  const folded = name.toLowerCase();
  return entriesAt(live).find(([key]) => key.toLowerCase() === folded)?.[1] ?? undefined;
}

/** Whether a value is data that the schema does not look into, such as an extension's settings. */
export function isOpaque(shape: Shape): boolean {
  return shape.kind === 'any' || (shape.kind === 'map' && shape.item.kind === 'any');
}

/** Whether a change of this field of the pool cannot reach the nodes that it has. */
export function needsNewNodes(field: string): boolean {
  return takesOf([field]) === 'emptyPool' || takesOf([field]) === 'newPool';
}
