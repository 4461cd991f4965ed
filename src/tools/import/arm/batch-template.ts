// The templates of the Batch CLI's extension and of Batch Explorer: ARM's parameters and variables around
// one pool, or one job, in the Batch service's own form.
import { entriesAt, type Fields, listAt } from '../../../core/plain-data.js';
import { poolInfoOf, readAutoPool } from '../convert/auto-pool.js';
import { Blank, blankText, isData, isUnset, joinParts, mapValues, stringOf } from '../convert/blank.js';
import { fieldAt, omit } from '../convert/conform.js';
import { fromDataPlane } from '../convert/data-plane.js';
import { isListing } from '../convert/listing.js';
import { type Reading, type Report, reportTo, type Resource } from '../convert/model.js';
import { poolId } from '../convert/resource-id.js';
import { type Call, evaluateText } from './expression.js';
import { TemplateScope } from './scope.js';

function partOf(json: unknown, name: 'pool' | 'job'): unknown {
  const part = fieldAt(json, name);
  if (!isData(part) || fieldAt(part, 'value') !== undefined) return undefined;
  return fieldAt(part, 'properties') ?? part;
}

export function isBatchTemplate(json: unknown): boolean {
  return (partOf(json, 'pool') ?? partOf(json, 'job')) !== undefined;
}

/** Their parameter files have nothing around the values, so only the names tell what they are. */
export function isParametersOf(template: unknown, json: unknown): boolean {
  const declared = fieldAt(template, 'parameters');
  const known = entriesAt(json).map(([name]) => fieldAt(declared, name) !== undefined);
  // A pool's own JSON may share some names with them.
  return !isBatchTemplate(json) && known.includes(true) && !(isListing(json) && known.includes(false));
}

/** Just past the bracket that closes the one at `start`. */
function closing(text: string, start: number): number | undefined {
  let [depth, quoted] = [0, false];
  for (let at = start; at < text.length; at++) {
    if (text[at] === "'") quoted = !quoted;
    else if (!quoted && text[at] === '[') depth++;
    else if (!quoted && text[at] === ']' && --depth === 0) return at + 1;
  }
  return undefined;
}

/** Unlike ARM, these take an expression anywhere in a text. */
function evaluateWithin(text: string, call: Call): unknown {
  const opening = /\[\[|\[\s*(?:parameters|variables|concat)\s*\(|^\[\w+\((?=[^]*\]$)/gi;
  const parts: unknown[] = [];
  let done = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const isEscape = found[0] === '[[';
    const end = isEscape ? found.index + 2 : closing(text, found.index);
    if (end === undefined) break;
    const value = isEscape ? '[' : evaluateText(text.slice(found.index, end), call);
    if (end - found.index === text.length) return value;
    parts.push(
      text.slice(done, found.index),
      typeof value === 'boolean' ? (value ? 'True' : 'False') : value,
    );
    opening.lastIndex = done = end;
  }
  return joinParts([...parts, text.slice(done)]);
}

/** A file group is a container of the linked storage account. An odd name gets a digest, which is not worked out. */
function containerOf(group: unknown): unknown {
  if (group === undefined || group instanceof Blank) return group?.derived;
  const name = `fgrp-${stringOf(group).toLowerCase()}`;
  return /^(?!.{64})[a-z\d]+(-[a-z\d]+)+$/.test(name)
    ? name
    : Blank.unknown("the file group's container", 'is named by the CLI');
}

function plainFile(file: unknown): unknown {
  const source = fieldAt(file, 'source');
  if (!isData(file) || !isData(source)) return file;
  return {
    ...omit(file, ['source']),
    autoStorageContainerName: containerOf(fieldAt(source, 'fileGroup')),
    storageContainerUrl: fieldAt(source, 'containerUrl'),
    httpUrl: fieldAt(source, 'url'),
    blobPrefix: fieldAt(source, 'prefix'),
  };
}

function withoutExtensions(pool: Fields, report: Report): Fields {
  const [startTask, rest] = [fieldAt(pool, 'startTask'), omit(pool, ['packageReferences', 'startTask'])];
  // Without the commands that install the packages, the template's start task would break the pool.
  if (!isUnset(fieldAt(pool, 'packageReferences'))) {
    report(
      'packageReferences',
      'is not carried over, nor is the start task that the CLI makes of it. Import `az batch pool show` to get that.',
    );
    return rest;
  }
  if (!isData(startTask)) return { ...rest, startTask };
  const files = fieldAt(startTask, 'resourceFiles');
  const resourceFiles = Array.isArray(files) ? listAt(files).map(plainFile) : files;
  return { ...rest, startTask: { ...omit(startTask, ['resourceFiles']), resourceFiles } };
}

function readPool(file: string, pool: unknown, reading: Reading): Resource[] {
  const report = reportTo(reading.notes, file, 'pool');
  if (!isData(pool)) {
    report('properties', 'cannot be resolved, so the pool is left out.');
    return [];
  }
  const id = poolId(reading.place, stringOf(fieldAt(pool, 'id') ?? blankText('id')));
  const body = omit(fromDataPlane(withoutExtensions(pool, report)), ['id', 'apiVersion']);
  return [{ file, address: 'pool', id, body }];
}

export function readBatchTemplate(
  file: string,
  template: unknown,
  parameterFiles: unknown[],
  reading: Reading,
): Resource[] {
  const given = parameterFiles
    .filter(isData)
    .map((values) =>
      mapValues(values, (value) => (fieldAt(value, 'value') === undefined ? { value } : value)),
    );
  const scope = new TemplateScope(template, given, { file, reading, evaluateText: evaluateWithin });
  const [pool, job] = [partOf(template, 'pool'), partOf(template, 'job')];
  return [
    ...(pool ? readPool(file, scope.evaluate(pool), reading) : []),
    ...(job ? readAutoPool(file, 'job', scope.evaluate(poolInfoOf(job)), reading) : []),
  ];
}
