// The importer's only I/O.
import { readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { decodeText } from '../../../core/decode.js';
import type { Disk } from './model.js';

const MAX_BYTES = 4 * 2 ** 20;
const CONFIGURATION = /\.tf(\.json)?$/i;
const AUTOMATIC_VALUES = /^(terraform|.*\.auto)\.tfvars(\.json)?$/i;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function filesIn(folder: string, pattern: RegExp): string[] {
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  // Terraform reads terraform.tfvars first, then the others by name.
  const rank = (name: string): string => (name.startsWith('terraform.') ? ` ${name}` : name);
  return names
    .filter((name) => pattern.test(name))
    .sort((one, other) => (rank(one) < rank(other) ? -1 : 1))
    .map((name) => join(folder, name));
}

/** The named files, the Terraform files of named folders, and first the values that Terraform reads unasked. */
export function filesToRead(named: readonly string[]): string[] {
  const files = named.flatMap((path) => {
    const inside = filesIn(path, CONFIGURATION);
    return inside.length ? inside : [path];
  });
  const folders = new Set(files.filter((path) => CONFIGURATION.test(path)).map((path) => dirname(path)));
  const given = new Map(files.map((path) => [resolve(path), path]));
  const values = [...folders].flatMap((folder) => filesIn(folder, AUTOMATIC_VALUES));
  return [...values.filter((path) => !given.has(resolve(path))), ...given.values()];
}

function readBytes(path: string): Buffer | undefined {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size > MAX_BYTES) return undefined;
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** What Terraform code names, such as a formula, a script or a module. */
export const DISK: Disk = {
  readBytes,
  fromShell: (name) => process.env[name],
  readFile(path) {
    const bytes = readBytes(path);
    return bytes && decodeText(bytes, path).replaceAll('\r\n', '\n');
  },
  listFolder(path) {
    try {
      const names = readdirSync(path).sort();
      const those = (kind: 'isFile' | 'isDirectory'): string[] =>
        names.filter((name) => statOf(join(path, name))?.[kind]());
      return { files: those('isFile'), folders: those('isDirectory') };
    } catch {
      return undefined;
    }
  },
};
