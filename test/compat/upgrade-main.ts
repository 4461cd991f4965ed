// npm run upgrade -- [COMMIT...]: upgrades a running installation of each earlier release. Needs git and tar.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../../scripts/targets.mjs';
import { startShared } from '../../src/tools/sandbox/world/stand-ins.js';
import { buildApp } from '../trust/kill.js';
import { runUpgrade } from './upgrade.js';

const RELEASES = ['828ff95', '01e679f'];

/** Builds the commit's Function App with its own scripts and today's packages, and gives its folder. */
async function buildRelease(commit: string, folder: string) {
  await mkdir(folder);
  execFileSync('git', ['archive', '--output', join(folder, 'source.tar'), commit], { cwd: ROOT });
  execFileSync('tar', ['-xf', 'source.tar'], { cwd: folder });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
  execFileSync(process.execPath, ['scripts/build.mjs', '--only', 'app'], { cwd: folder });
  return join(folder, 'dist', 'app');
}

const { positionals } = parseArgs({ allowPositionals: true });
const folder = await mkdtemp(join(tmpdir(), 'poolkeeper-upgrade-'));
const shared = await startShared();
try {
  await buildApp(folder);
  for (const [index, commit] of (positionals.length > 0 ? positionals : RELEASES).entries()) {
    console.log(`From ${commit}:`);
    const earlierApp = await buildRelease(commit, join(folder, `release-${index}`));
    const check = (name: string, assertion: () => void) => {
      try {
        assertion();
        console.log(`  passed: ${name}`);
      } catch (error) {
        console.log(`  FAILED: ${name}\n${String(error)}`);
        process.exitCode = 1;
      }
    };
    await runUpgrade({ folder, earlierApp, shared, check });
  }
} finally {
  await shared.close();
  await rm(folder, { recursive: true, force: true });
}
