import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, it } from 'vitest';

/** Public formulas and traces are other people's work, so they stay outside the repository. */
export const sharedPath = (path = '') => fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));

export const readShared = (path: string) => readFileSync(sharedPath(path), 'utf8');

export function describeWithShared(name: string, body: () => void, folder = 'formulas') {
  if (existsSync(sharedPath(folder))) return describe(name, body);
  const missing = existsSync(sharedPath()) ? `../shared/${folder}` : '../shared';
  // Not through the console, which some reporters show only for tests that fail.
  process.stderr.write(`Skipping "${name}": it needs ${missing}, which is not there.\n`);
  return describe(name, () => it.skip('needs ../shared'));
}
