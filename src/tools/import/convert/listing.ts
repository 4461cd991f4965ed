// What `az ... show`, `az ... list` and the REST APIs print, and what they take to create a pool or a job.
import { flattened } from '../../../config/definition/azure.js';
import { at, type Fields, isFields, textAt } from '../../../core/plain-data.js';
import { poolInfoOf, readAutoPool } from './auto-pool.js';
import { blankText, stringOf } from './blank.js';
import { fieldAt } from './conform.js';
import { isDataPlanePool } from './data-plane.js';
import type { Reading, Resource } from './model.js';
import { parseId, poolId } from './resource-id.js';

function itemsOf(json: unknown): unknown[] {
  const list = Array.isArray(json) ? json : at(json, 'value');
  return Array.isArray(list) ? list : [json];
}

const idOf = (item: Fields): string => stringOf(fieldAt(item, 'id') ?? '');

function isPool(item: Fields): boolean {
  return isDataPlanePool(item) || !!fieldAt(flattened(item), 'deploymentConfiguration');
}

function isListed(item: unknown): item is Fields {
  return isFields(item) && (isPool(item) || !!poolInfoOf(item) || parseId(idOf(item)) !== undefined);
}

export function isListing(json: unknown): boolean {
  return itemsOf(json).length === 0 || itemsOf(json).some(isListed);
}

export function readListing(file: string, json: unknown, reading: Reading): Resource[] {
  const { place, notes } = reading;
  if (at(json, 'nextLink') ?? at(json, 'odata.nextLink')) {
    notes.push({ file, field: 'nextLink', message: 'says that there are more pages. Import those too.' });
  }
  return itemsOf(json).flatMap((body, index) => {
    if (!isListed(body)) {
      notes.push({
        file,
        field: `[${index}]`,
        message: 'is left out: it is not a pool or other Azure resource.',
      });
      return [];
    }
    const id = idOf(body);
    const parsed = parseId(id);
    if (parsed) return [{ file, address: parsed.names.at(-1) ?? '', id, body }];
    if (!isPool(body)) return readAutoPool(file, id || 'job', poolInfoOf(body), reading);
    // A request to Resource Manager may have `account/pool` for a name, or leave both to its URL.
    const [name, parent] = id ? [id] : (textAt(body, 'name') ?? '').split('/').reverse();
    const account = /^https:\/\/([a-z\d]+)\.[^/]*\bbatch\./i.exec(textAt(body, 'url') ?? '')?.[1] ?? parent;
    return [{ file, address: name || 'pool', id: poolId(place, name || blankText('id'), account), body }];
  });
}
