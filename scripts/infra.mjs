// node scripts/infra.mjs [--check]: compiles infra/main.bicep to infra/main.json, with warnings as errors.
// With --check it writes nothing, and fails if the committed file is not current.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, installed } from './conda.mjs';
import { INFRA, sourcesHash } from './infra-sources.mjs';

const PINNED = '0.29.47';
const COMPILED = join(INFRA, 'main.json');

function run(command, ...args) {
  // conda-forge's Bicep asks for an older .NET than the one that comes with it.
  const env = { ...process.env, DOTNET_ROLL_FORWARD: 'Major', AZURE_BICEP_CHECK_VERSION: 'false' };
  // On Windows, az is a batch file.
  const shell = command === 'az' && process.platform === 'win32';
  return spawnSync(command, args, { cwd: INFRA, env, shell, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

const works = (...command) => run(...command).status === 0;

/** The command that lints and builds the file named after it. */
function compiler() {
  if (works('bicep', '--version')) return ['bicep', 'build', '--stdout'];
  if (works('az', 'bicep', 'version')) return ['az', 'bicep', 'build', '--stdout', '--file'];
  if (!works('micromamba', '--version'))
    fail('Bicep is needed. Put bicep or micromamba on PATH, or run "az bicep install".');
  return ['micromamba', 'run', '-p', installed({ bicep: PINNED }), 'bicep', 'build', '--stdout'];
}

function compile() {
  const { status, stdout, stderr } = run(...compiler(), 'main.bicep');
  if (status !== 0 || /: (Warning|Error) /.test(stderr)) fail(stderr);
  const template = JSON.parse(stdout);
  return { ...template, metadata: { ...template.metadata, sourcesHash: sourcesHash() } };
}

function isCurrent(fresh) {
  const committed = JSON.parse(readFileSync(COMPILED, 'utf8'));
  // Another release of Bicep words the same template differently.
  return committed.metadata._generator.version === fresh.metadata._generator.version
    ? JSON.stringify(committed) === JSON.stringify(fresh)
    : committed.metadata.sourcesHash === fresh.metadata.sourcesHash;
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const template = compile();
if (!values.check) writeFileSync(COMPILED, `${JSON.stringify(template, null, 2)}\n`);
else if (!isCurrent(template)) fail('infra/main.json is not current. Run "npm run infra" and commit it.');
