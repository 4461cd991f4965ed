// Terraform's functions that look at files.
import { isAbsolute, join, posix, resolve } from 'node:path';
import { Blank } from '../convert/blank.js';
import { asText } from '../convert/conversions.js';
import type { Budget, Disk } from '../convert/model.js';
import { encodeBase64, type Operations, withinLimit } from '../convert/operations.js';
import { DIGESTS } from './functions/encodings.js';
import { matchingGlob } from './functions/patterns.js';
import { toSet } from './functions/values.js';

const FILE_WORK = 1000;

/** Paths start from `root`, the folder in which Terraform would run. */
export function fileFunctions(root: string, disk: Disk, budget: Budget): Operations {
  const placeOf = (path: unknown): string =>
    isAbsolute(asText(path)) ? asText(path) : join(root, asText(path));
  const unread = (name: string): Blank => Blank.unknown(`${name}()`, 'names a file that cannot be read');
  const bytesOf = (path: unknown): Uint8Array | undefined => {
    const bytes = disk.readBytes?.(placeOf(path));
    budget.spend(FILE_WORK + (bytes?.length ?? 0) / 8);
    return bytes;
  };
  const ofBytes = (name: string, convert: (bytes: Uint8Array) => string): [string, Operations[string]] => [
    name,
    (path) => {
      const bytes = bytesOf(path);
      return bytes ? convert(bytes) : unread(name);
    },
  ];

  function fileset(folder: unknown, pattern: unknown): unknown {
    const glob = posix.normalize(asText(pattern));
    const depth = glob.includes('**') ? Infinity : glob.split('/').length;
    if (!disk.listFolder?.(placeOf(folder))) return unread('fileset');
    const paths: string[] = [];
    const waiting = [''];
    for (const inner of waiting) {
      const { files = [], folders = [] } = disk.listFolder(join(placeOf(folder), inner)) ?? {};
      budget.spend(100 * (1 + files.length));
      paths.push(...files.map((name) => inner + name));
      if (inner.split('/').length < depth) waiting.push(...folders.map((name) => `${inner}${name}/`));
      withinLimit(paths.length + waiting.length);
    }
    return toSet(matchingGlob(glob, paths, budget));
  }

  return {
    ...Object.fromEntries([...DIGESTS].map(([name, digest]) => ofBytes(`file${name}`, digest))),
    ...Object.fromEntries([ofBytes('filebase64', encodeBase64)]),
    file(path) {
      budget.spend(FILE_WORK);
      return budget.charge(disk.readFile?.(placeOf(path))) ?? unread('file');
    },
    fileexists: (path) => (disk.readBytes ? bytesOf(path) !== undefined : unread('fileexists')),
    fileset,
    abspath: (path) => resolve(placeOf(path)).replaceAll('\\', '/'),
    pathexpand: (path) =>
      asText(path).startsWith('~') ? Blank.unknown('pathexpand()', 'depends on who runs Terraform') : path,
  };
}
