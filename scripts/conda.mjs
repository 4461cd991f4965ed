// Installs the programs that npm does not have, from conda-forge, once for each version.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** `versions` maps packages to versions. Gives the folder whose `bin` holds their programs. */
export function installed(versions) {
  const packages = Object.entries(versions);
  const prefix = join(homedir(), '.cache', 'poolkeeper', packages.flat().join('-'));
  // micromamba writes a package's record last, so an install that was cut short is done again.
  const folder = join(prefix, 'conda-meta');
  const records = existsSync(folder) ? readdirSync(folder) : [];
  if (packages.every((one) => records.some((record) => record.startsWith(one.join('-'))))) return prefix;
  const specs = packages.map((one) => one.join('='));
  console.error(`Installing ${specs.join(' and ')} in ${prefix}...`);
  const channel = ['--override-channels', '-c', 'conda-forge'];
  const { error, status, stderr } = spawnSync(
    'micromamba',
    ['create', '-y', '-p', prefix, ...channel, ...specs],
    {
      encoding: 'utf8',
    },
  );
  if (error) fail(`To install ${specs.join(' and ')}, put micromamba on PATH.`);
  if (status !== 0) fail(stderr);
  return prefix;
}
