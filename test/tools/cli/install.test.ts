import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ROOT, TARGETS } from '../../../scripts/targets.mjs';
import { scratchFolder } from '../../support/cli.js';

it('depends at run time on just the Terraform parser and what the library and its types import', async () => {
  const folder = scratchFolder();
  await Promise.all([TARGETS.library(folder), TARGETS.types(folder)]);
  const imported = readdirSync(folder, { recursive: true })
    .filter((name) => /\.[jt]s$/.test(name))
    .flatMap((name) => [
      ...readFileSync(join(folder, name), 'utf8').matchAll(
        /(?: from |import\()["'](?!node:)((?:@[\w-]+\/)?\w[\w.-]*)/g,
      ),
    ])
    .map(([, name]) => name);
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(new Set(Object.keys(dependencies))).toEqual(new Set([...imported, '@cdktf/hcl2json']));
});

it('says how to get Azurite where an install has left it out', async () => {
  // Outside the repository, where there is no node_modules to fall back on.
  const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  await TARGETS.cli(folder);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const { status, stderr } = spawnSync(process.execPath, ['cli.js', 'sandbox', '--port', '0'], {
    cwd: folder,
    env: { ...process.env, NODE_PATH: '' },
    encoding: 'utf8',
    timeout: 120_000,
  });
  expect(stderr).toMatch(/^poolkeeper: .*Azurite, which is not installed.*--include=optional\.$/m);
  expect(status).toBe(1);
});
