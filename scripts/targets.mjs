// What the build makes. Each target takes the output folder.
import { chmod, copyFile, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { dashboardFiles } from '../src/dashboard/bundle.mjs';
import { LEAN_PLUGINS } from './lean-bundle.mjs';
import { zipApp } from './zip.mjs';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** By the name of the file in the output folder. `exports` in package.json lists the same. */
const LIBRARIES = { index: 'src/index.ts', formula: 'src/formula/index.ts', client: 'src/client/index.ts' };

/** Puts the dashboard's finished files in place of the module that makes them. */
const embedDashboard = {
  name: 'dashboard',
  setup(bundler) {
    bundler.onLoad({ filter: /dashboard[\\/]bundle\.mjs$/ }, async () => ({
      contents: `export const dashboardFiles = async () => ${JSON.stringify(await dashboardFiles())};`,
    }));
  },
};

const NODE = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
  plugins: [embedDashboard],
};

/** Bundled, since loading the SDKs file by file takes seconds; split, so that what is not used is not loaded. */
const PROGRAM = {
  ...NODE,
  plugins: [...NODE.plugins, ...LEAN_PLUGINS],
  format: 'esm',
  splitting: true,
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
};

const clear = (folder) => rm(folder, { recursive: true, force: true });

async function cli(out) {
  await clear(join(out, 'cli'));
  await build({
    ...PROGRAM,
    entryPoints: { cli: 'src/cli/main.ts' },
    outdir: out,
    chunkNames: 'cli/[name]-[hash]',
    // The host supplies the first. The others read files that lie beside their code.
    external: ['@azure/functions-core', 'azurite', '@cdktf/hcl2json'],
  });
  await chmod(join(out, 'cli.js'), 0o755);
}

/** esbuild leaves comments and regular expressions as they are, and one wide character doubles the source in memory. */
async function makeAscii(file) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  await writeFile(file, (await readFile(file, 'utf8')).replace(/[\u0080-\uffff]/g, escaped));
}

/** The Function App as it is deployed, and its zip: it needs no node_modules. */
async function app(out) {
  const folder = join(out, 'app');
  await clear(folder);
  await build({
    ...PROGRAM,
    entryPoints: ['functions/index.ts'],
    outdir: folder,
    external: ['@azure/functions-core'],
  });
  for (const name of await readdir(folder)) await makeAscii(join(folder, name));
  const { name, version, license } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const manifest = {
    name: `${name}-app`,
    version,
    license,
    private: true,
    type: 'module',
    main: 'index.js',
  };
  await writeFile(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  await copyFile(join(ROOT, 'host.json'), join(folder, 'host.json'));
  await zipApp(out);
}

/** Dependencies stay outside, so that a user's own copies of them are shared. */
async function library(out) {
  await clear(join(out, 'library'));
  await build({
    ...NODE,
    entryPoints: LIBRARIES,
    outdir: out,
    chunkNames: 'library/[name]-[hash]',
    format: 'esm',
    splitting: true,
    packages: 'external',
  });
}

async function types(out) {
  const { default: ts } = await import('typescript');
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const outDir = join(out, 'types');
  await clear(outDir);
  const program = ts.createProgram(
    Object.values(LIBRARIES).map((path) => join(ROOT, path)),
    {
      ...ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT).options,
      typeRoots: [join(ROOT, 'node_modules', '@types')],
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: ROOT,
      outDir,
    },
  );
  const { diagnostics } = program.emit();
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
}

export const TARGETS = { cli, app, library, types };
