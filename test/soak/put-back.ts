// npm run soak:old-faults: shows that the simulation can fail, by putting each old fault back in turn.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { OLD_FAULTS } from './old-faults.js';

async function bundle(name: string, plugins = []) {
  const outfile = `test-output/${name}.mjs`;
  const how = { bundle: true, packages: 'external', platform: 'node', format: 'esm' } as const;
  await build({ entryPoints: ['test/soak/main.ts'], outfile, plugins, ...how, logLevel: 'error' });
  return (...args: string[]) => spawnSync(process.execPath, [outfile, ...args], { encoding: 'utf8' });
}

const sound = await bundle('soak');
for (const { fault, story, edits } of OLD_FAULTS) {
  const setup = ({ onLoad }) => {
    for (const [file, from, to] of edits) {
      const contents = readFileSync(file, 'utf8').replace(from, to);
      onLoad({ filter: new RegExp(`${file}$`) }, () => ({ contents, loader: 'ts' }));
    }
  };
  const faulty = await bundle('soak-faulty', [{ name: 'put-back', setup }]);
  const [, seed, violation] =
    /^seed (\d+): (.*), at /m.exec(
      faulty('--story', story, '--count', '300', '--jobs', '1', '--bail').stdout,
    ) ?? [];
  // The same seed must pass without the fault, or it has shown nothing.
  const found = seed !== undefined && sound('--story', story, '--seed', seed).status === 0;
  console.log(`${fault}: ${found ? `found by seed ${seed} of ${story}, as ${violation}` : 'NOT FOUND'}`);
  if (!found) process.exitCode = 1;
}
