// Reports a mistake in `defaults` once, where it is written, and not in each pool that inherits it.
import type { z } from 'zod';
import { at, entriesAt, type Fields, isFields, type Path, textsIn } from '../core/plain-data.js';
import { listSome } from '../core/text.js';
import { comesFromDefaults } from './defaults.js';
import type { Finding } from './findings.js';
import { MAX_CHARACTERS, MAX_VALUES } from './limits.js';

function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, child) => sum + countValues(child), 1);
}

/** Defaults multiply as aliases do, and have the same limits. */
export function expandsTooFar({ defaults, pools }: Fields): boolean {
  if (defaults === undefined) return false;
  const copies = entriesAt(pools).length;
  const characters = textsIn(defaults).reduce((sum, text) => sum + text.length, 0);
  return countValues(defaults) * copies > MAX_VALUES || characters * copies > MAX_CHARACTERS;
}

/** A section of `defaults` may be incomplete, since each pool can give the rest. */
export function holdsWhateverPoolsAdd(file: Fields, { code, path }: z.core.$ZodIssue): boolean {
  const value = at(file, ...(path as Path));
  return code === 'unrecognized_keys' || (value !== undefined && !isFields(value));
}

export function placedInDefaults(findings: readonly Finding[], file: Fields): Finding[] {
  if (file.defaults === undefined) return [...findings];
  const groups = new Map<string, { finding: Finding; pools: string[]; inItself: boolean }>();
  for (const given of findings) {
    const [section, name, ...rest] = given.path as Path;
    const inherited = section === 'pools' && comesFromDefaults(file, String(name), rest);
    const finding = inherited ? { ...given, path: ['defaults', ...rest] } : given;
    const key = JSON.stringify([finding.path, finding.message, finding.within]);
    const group = groups.get(key) ?? { finding, pools: [], inItself: false };
    if (inherited) group.pools.push(String(name));
    else group.inItself = true;
    groups.set(key, group);
  }
  return [...groups.values()].map(({ finding, pools, inItself }) =>
    inItself ? finding : { ...finding, message: `${finding.message} (for ${listSome(pools)})` },
  );
}
