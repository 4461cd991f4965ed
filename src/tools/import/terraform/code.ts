// Terraform code: the files of one folder are one module, which may call the modules of other folders.
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.js';
import { at } from '../../../core/plain-data.js';
import { listSome } from '../../../core/text.js';
import { stringOf } from '../convert/blank.js';
import { type InputFile, type Note, type Reading, reportTo, type Resource } from '../convert/model.js';
import { groupsOf } from '../convert/operations.js';
import {
  type Declarations,
  type Declared,
  declarationsOf,
  isOverride,
  localSource,
  otherVersions,
  type Source,
} from './declarations.js';
import { Module } from './module.js';
import { isTranslated } from './resources.js';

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

/**
 * Terraform reads a whole folder, so `main.tf` alone still has the variables and locals beside it.
 * `notes` hears of each file that is passed over. An override never is, since it changes the named files.
 */
async function filesBeside(
  named: readonly Source[],
  reading: Reading,
  parse: Parse,
  notes: Note[],
): Promise<Source[]> {
  const first = named.find(({ path }) => CODE_FILE.test(path));
  if (!first) return [];
  const folder = dirname(first.path);
  const passOver = (path: string, why: string): void => reportTo(notes, path)('', why);
  const paths = unnamedIn(folder, named, reading);
  const isHeap = paths.length > MAX_BESIDE;
  if (isHeap)
    passOver(
      folder,
      `has over ${MAX_BESIDE} other files, so only overrides are read. Name those that count.`,
    );
  const sources: Source[] = [];
  for (const path of paths.filter((one) => !isHeap || isOverride({ path: one }))) {
    try {
      sources.push(await parsed(path, reading, parse));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (isOverride({ path }))
        throw new InputError(`${error.message} It overrides the files beside it, so correct it or move it.`);
      passOver(path, 'is left out, as it cannot be read. Import it to see why.');
    }
  }
  const versions = otherVersions(named, sources);
  for (const { path } of versions) passOver(path, 'is left out, as it declares the same as a named file.');
  return sources.filter((one) => !versions.includes(one));
}

type Folders = ReadonlyMap<string, Declarations>;

/** Whether a block makes or changes something of Batch's, itself or in the modules that it calls. */
function touchesBatch(
  [address, { file, body }]: [string, Declared],
  folders: Folders,
  seen = new Set<string>(),
): boolean {
  const [type = ''] = address.split('.');
  if (type.startsWith('azapi_')) return /Microsoft\.Batch\/|^\$\{/i.test(stringOf(at(body, 'type')));
  const source = type === 'module' && localSource(body);
  if (!source) return type.startsWith('azurerm_batch_') && isTranslated(type);
  const folder = resolve(dirname(file), source);
  if (seen.has(folder)) return false;
  seen.add(folder);
  return [...(folders.get(folder) ?? [])].some((block) => touchesBatch(block, folders, seen));
}

function notImported(root: string, folders: Folders): Note[] {
  const blocks = [...(folders.get(root) ?? [])].filter(
    (block) => block[1].beside && touchesBatch(block, folders),
  );
  return Object.entries(groupsOf(blocks.map(([address, { file }]) => [file, address]))).map(
    ([file, addresses]) => ({
      file,
      field: listSome(addresses as string[], 20),
      message: 'left out, as this file was not named. Name it too, or import the folder.',
    }),
  );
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
  const passedOver = new Map<string, Note[]>();
  for (const [key, files] of named) {
    const notes: Note[] = [];
    folders.set(key, declarationsOf(files, reading.notes, await filesBeside(files, reading, parse, notes)));
    passedOver.set(key, notes);
  }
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
    const used = new Set<string>();
    const resources = Module.root({ root, folders, reading, used }, values).resources();
    for (const file of used) reportTo(reading.notes, file)('', 'is read too, as Terraform would read it.');
    reading.notes.push(...(passedOver.get(root) ?? []), ...notImported(root, folders));
    return resources;
  });
}
