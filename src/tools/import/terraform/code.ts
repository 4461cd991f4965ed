// Terraform code: the files of one folder are one module, which may call the modules of other folders.
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.js';
import type { InputFile, Reading, Resource } from '../convert/model.js';
import { type Declarations, declarationsOf, localSource, type Source } from './declarations.js';
import { Module } from './module.js';

const MAX_FOLDERS = 200;

const CODE_FILE = /\.tf(\.json)?$/i;

const isValues = ({ path }: Source): boolean => /\.tfvars(\.json)?$/i.test(path);

type Parse = (file: InputFile) => Promise<Source>;

/** The code of a called folder. A file that the user named is not read again. */
async function completed(
  folder: string,
  named: Source[],
  { disk }: Reading,
  parse: Parse,
): Promise<Source[]> {
  const sources = [...named];
  for (const name of disk.listFolder?.(folder)?.files ?? []) {
    const path = join(folder, name);
    if (!CODE_FILE.test(name) || named.some((source) => resolve(source.path) === resolve(path))) continue;
    const text = disk.readFile?.(path);
    if (text === undefined)
      throw new InputError(`Cannot read ${path}, which a module needs. The limit is 4 MB.`);
    sources.push(await parse({ path, text }));
  }
  return sources;
}

function calledFolders(folder: string, declared: Declarations): string[] {
  return [...declared].flatMap(([address, { body }]) => {
    const source = address.startsWith('module.') && localSource(body);
    return source ? [join(folder, source)] : [];
  });
}

/** Every folder that the code calls is read first, since evaluating cannot wait for the parser. */
export async function readCode(
  sources: readonly Source[],
  reading: Reading,
  parse: Parse,
): Promise<Resource[]> {
  const named = new Map<string, Source[]>();
  for (const source of sources.filter((one) => !isValues(one))) {
    const folder = resolve(dirname(source.path));
    if (!named.get(folder)?.push(source)) named.set(folder, [source]);
  }
  const folders = new Map([...named].map(([key, files]) => [key, declarationsOf(files, reading.notes)]));
  const called = new Set<string>();
  const waiting = [...named].flatMap(([key, [first]]) =>
    calledFolders(dirname(first?.path ?? ''), folders.get(key) ?? new Map()),
  );
  for (const folder of waiting) {
    const key = resolve(folder);
    if (called.has(key)) continue;
    if (called.add(key).size > MAX_FOLDERS)
      throw new InputError(`This code calls more than the limit of ${MAX_FOLDERS} folders of modules.`);
    const files = await completed(folder, named.get(key) ?? [], reading, parse);
    if (!files.length) continue;
    const declared = declarationsOf(files, reading.notes);
    folders.set(key, declared);
    waiting.push(...calledFolders(folder, declared));
  }
  // Folders that only call each other still need a place to start from.
  const uncalled = [...named.keys()].filter((key) => !called.has(key));
  const roots = uncalled.length ? uncalled : [...named.keys()].slice(0, 1);
  return roots.flatMap((root) => {
    // Values beside a module are its own. Any others, such as env/prod.tfvars, are for all.
    const values = sources.filter((source) => {
      const folder = resolve(dirname(source.path));
      return isValues(source) && (folder === root || !named.has(folder));
    });
    return Module.root({ root, folders, reading }, values).resources();
  });
}
