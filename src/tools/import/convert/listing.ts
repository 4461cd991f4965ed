// What `az ... show`, `az ... list` and the REST APIs print.
import { at, type Fields, isFields, textAt } from '../../../core/plain-data.js';
import { blankText, stringOf } from './blank.js';
import { isDataPlanePool } from './data-plane.js';
import type { Reading, Resource } from './model.js';
import { BATCH_ACCOUNT, parseId, resourceId } from './resource-id.js';

function itemsOf(json: unknown): unknown[] {
  const list = Array.isArray(json) ? json : at(json, 'value');
  return Array.isArray(list) ? list : [json];
}

function isListed(item: unknown): item is Fields {
  return isFields(item) && (isDataPlanePool(item) || parseId(textAt(item, 'id') ?? '') !== undefined);
}

export function isListing(json: unknown): boolean {
  return itemsOf(json).length === 0 || itemsOf(json).some(isListed);
}

export function readListing(file: string, json: unknown, { place, notes }: Reading): Resource[] {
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
    const id = stringOf(body.id);
    if (!isDataPlanePool(body)) return [{ file, address: parseId(id)?.names.at(-1) ?? '', id, body }];
    const account = /^https:\/\/([a-z\d]+)\.[^/]*\bbatch\./i.exec(textAt(body, 'url') ?? '')?.[1];
    const names = [account ?? place.account ?? blankText('account name'), id];
    return [{ file, address: id, id: resourceId(place, `${BATCH_ACCOUNT}/pools`, names), body }];
  });
}
