// npm run bench -- limits [--only TEXT]
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { type Input, INPUTS, type Kind } from './limits/inputs.js';
import { target } from './support/targets.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAST = { cpuSeconds: 1, megabytes: 256 };
/** An instance of the app has 2 GB. */
const INSIDE = { cpuSeconds: 20, megabytes: 1024 };

/** Linux counts the parent's memory into a child's `maxRSS`, so there the peak is read from /proc. */
const PRINT_USAGE = `data:text/javascript,${encodeURIComponent(`
  import { readFileSync } from 'node:fs';
  process.on('exit', () => {
    const usage = process.resourceUsage();
    if (process.platform === 'linux')
      usage.maxRSS = Number(/VmHWM:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
    console.error(JSON.stringify(usage));
  });`)}`;

/** The command line's whole process is counted; of the app, which is already running, only the answer. */
const DOORS: Record<Kind, Record<string, string[]>> = {
  config: { validate: ['cli.js', 'validate'], 'PUT /config': ['door.js', 'config'] },
  formula: { 'formula check': ['cli.js', 'formula', 'check'] },
  message: { 'request queue': ['door.js', 'message'] },
  trace: { simulate: ['cli.js', 'simulate', '--trace'] },
  import: { import: ['cli.js', 'import'] },
};

async function buildDoors(folder: string): Promise<void> {
  execFileSync(process.execPath, [join(ROOT, 'scripts/build.mjs'), '--only', 'cli', '--out', folder]);
  await build({
    entryPoints: { door: join(ROOT, 'test/trust/limits-door.ts') },
    outdir: folder,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['esbuild'],
    banner: {
      js: "import { createRequire as __r } from 'node:module'; const require = __r(import.meta.url);",
    },
  });
}

function figure(name: string, printed: string): number {
  return Number(new RegExp(`"${name}":(\\d+)`).exec(printed)?.[1]);
}

function measure(folder: string, door: string, args: readonly string[], input: Input): void {
  const { stdout, stderr } = spawnSync(process.execPath, ['--import', PRINT_USAGE, ...args], {
    cwd: folder,
    encoding: 'utf8',
    timeout: 300_000,
    maxBuffer: 2 ** 26,
  });
  const whole = figure('userCPUTime', stderr) + figure('systemCPUTime', stderr);
  const cpuSeconds = (figure('answerCpuTime', stderr) || whole) / 1e6;
  const megabytes = figure('maxRSS', stderr) / 1024;
  const answer = stdout + stderr.replace(/^\{".*$/gm, '');
  const clear = input.says.test(answer) && !/^\s+at |call stack/m.test(answer);
  const most = input.inside ? INSIDE : PAST;
  target(
    `${input.inside ? 'inside' : 'past'}: ${door}, ${input.name}`,
    `${cpuSeconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB${clear ? '' : `, and it said ${answer.slice(0, 200)}`}`,
    clear && cpuSeconds <= most.cpuSeconds && megabytes <= most.megabytes,
  );
}

export async function run(args: string[]): Promise<void> {
  const { only = '' } = parseArgs({ args, options: { only: { type: 'string' } } }).values;
  const chosen = new RegExp(only, 'i');
  // Inside the project, where the program finds its packages.
  mkdirSync(join(ROOT, 'test-output'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, 'test-output', 'limits-'));
  console.log(
    `Past a limit: a refusal that names it, in ${PAST.cpuSeconds} s of CPU and ${PAST.megabytes} MB.`,
  );
  console.log(`Inside the limits: an answer in ${INSIDE.cpuSeconds} s of CPU and ${INSIDE.megabytes} MB.`);
  try {
    await buildDoors(folder);
    for (const input of INPUTS) {
      if (!chosen.test(`${input.inside ? 'inside' : 'past'} ${input.kind} ${input.name}`)) continue;
      const file = `input.${input.extension ?? 'txt'}`;
      writeFileSync(join(folder, file), input.text());
      for (const [door, command] of Object.entries(DOORS[input.kind]))
        measure(folder, door, [...command, file], input);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
