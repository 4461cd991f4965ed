// What the build makes. Each target takes the output folder.
import { chmod, copyFile, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { dashboardFiles } from '../src/app/dashboard/bundle.mjs';
import { WATCHDOG_ZIP_NAME, ZIP_NAME, zipFolder } from './zip.mjs';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** By the name of the file in the output folder. `exports` in package.json lists the same. */
const LIBRARIES = {
  index: 'src/index.ts',
  formula: 'src/formula/index.ts',
  client: 'src/app/client/index.ts',
};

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
  // The Batch SDK loads Node's own `punycode`, for which Node 22 prints a warning. This is the package.
  alias: { punycode: 'punycode/punycode.js' },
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
    entryPoints: {
      cli: 'src/tools/cli/main.ts',
      'cli/replay-thread': 'src/tools/cli/advise/replay-thread.ts',
    },
    outdir: out,
    chunkNames: 'cli/[name]-[hash]',
    // The host supplies the first. The others read files that lie beside their code.
    external: ['@azure/functions-core', 'azurite', '@cdktf/hcl2json'],
  });
  await chmod(join(out, 'cli.js'), 0o755);
  // `deploy --package` names only the app's zip, so every build of the command line carries the other.
  await watchdog(out);
}

/** A Function App as it is deployed, and its zip: it needs no node_modules. */
async function functionApp(out, { part, entry, hostFile, zipName }) {
  const folder = join(out, part);
  await clear(folder);
  await build({ ...PROGRAM, entryPoints: [entry], outdir: folder, external: ['@azure/functions-core'] });
  const { name, version, license } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const manifest = {
    name: `${name}-${part}`,
    version,
    license,
    private: true,
    type: 'module',
    main: 'index.js',
  };
  await writeFile(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  await copyFile(join(ROOT, hostFile), join(folder, 'host.json'));
  await zipFolder(folder, join(out, zipName));
}

const app = (out) =>
  functionApp(out, { part: 'app', entry: 'functions/index.ts', hostFile: 'host.json', zipName: ZIP_NAME });

/** Bundled apart from the app, so that an app which cannot load leaves it running. */
export const watchdog = (out) =>
  functionApp(out, {
    part: 'watchdog',
    entry: 'functions/watchdog/index.ts',
    hostFile: 'functions/watchdog/host.json',
    zipName: WATCHDOG_ZIP_NAME,
  });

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
