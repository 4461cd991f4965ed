// Terraform code: the files of one folder are one module, which may call the modules of other folders.
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.js';
import type { InputFile, Reading, Resource } from '../convert/model.js';
import { type Declarations, declarationsOf, localSource, type Source } from './declarations.js';
import { Module } from './module.js';

const MAX_FOLDERS = 200;
/** A folder with more files than this is a heap of examples, not a module. */
const MAX_BESIDE = 200;

const CODE_FILE = /\.tf(\.json)?$/i;

const isValues = ({ path }: Source): boolean => /\.tfvars(\.json)?$/i.test(path);

type Parse = (file: InputFile) => Promise<Source>;

function unnamedIn(folder: string, named: readonly Source[], { disk }: Reading): string[] {
  const given = new Set(named.map(({ path }) => resolve(path)));
  return (disk.listFolder?.(folder)?.files ?? [])
    .map((name) => join(folder, name))
    .filter((path) => CODE_FILE.test(path) && !given.has(resolve(path)));
}

async function parsed(path: string, { disk }: Reading, parse: Parse): Promise<Source> {
  const text = disk.readFile?.(path);
  if (text === undefined)
    throw new InputError(`Cannot read ${path}, which a module needs. The limit is 4 MB.`);
  return parse({ path, text });
}

/** A file that the user did not ask for is no reason to refuse those that they did. */
function unlessBadInput(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}

/** Terraform reads a whole folder, so `main.tf` alone still has the variables and locals beside it. */
async function filesBeside(named: readonly Source[], reading: Reading, parse: Parse): Promise<Source[]> {
  const first = named.find(({ path }) => CODE_FILE.test(path));
  const paths = first ? unnamedIn(dirname(first.path), named, reading) : [];
  const sources: Source[] = [];
  for (const path of paths.length > MAX_BESIDE ? [] : paths) {
    const source = await parsed(path, reading, parse).catch(unlessBadInput);
    if (source) sources.push(source);
  }
  return sources;
}

function calledFolders(declared: Declarations, fromBeside = false): string[] {
  return [...declared].flatMap(([address, { file, body, beside = false }]) => {
    const source = address.startsWith('module.') && beside === fromBeside && localSource(body);
    return source ? [join(dirname(file), source)] : [];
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
  const folders = new Map<string, Declarations>();
  for (const [key, files] of named)
    folders.set(key, declarationsOf(files, reading.notes, await filesBeside(files, reading, parse)));
  const called = new Set<string>();

  async function follow(waiting: string[], leaving: ReadonlySet<string> = new Set()): Promise<void> {
    for (const folder of waiting) {
      const key = resolve(folder);
      if (called.has(key) || leaving.has(key)) continue;
      if (called.add(key).size > MAX_FOLDERS)
        throw new InputError(`This code calls more than the limit of ${MAX_FOLDERS} folders of modules.`);
      const files = [...(named.get(key) ?? [])];
      for (const path of unnamedIn(folder, files, reading)) files.push(await parsed(path, reading, parse));
      if (!files.length) continue;
      const declared = declarationsOf(files, reading.notes);
      folders.set(key, declared);
      waiting.push(...calledFolders(declared));
    }
  }

  const given = [...folders.values()];
  await follow(given.flatMap((declared) => calledFolders(declared)));
  const besides = given.flatMap((declared) => calledFolders(declared, true));
  await follow(besides, new Set(named.keys())).catch(unlessBadInput);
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
