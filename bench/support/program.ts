// The program as it is shipped, so that no compiler's start-up is timed.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SECOND } from '../../src/core/clock.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PRINT_USAGE = `data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))`;

export interface Cost {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
}

type Program = (args: readonly string[]) => Cost & { stdout: string };

function runOnce(file: string, args: readonly string[]): ReturnType<Program> {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', PRINT_USAGE, file, ...args], {
    encoding: 'utf8',
  });
  const seconds = (performance.now() - began) / SECOND;
  if (status !== 0) throw new Error(stderr);
  const usage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage;
  return {
    stdout,
    seconds,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    megabytes: usage.maxRSS / 1024,
  };
}

/** Builds it in a folder that is removed afterwards. */
export function withProgram<Result>(use: (program: Program, folder: string) => Result): Result {
  // Inside the project, where the program finds its packages.
  mkdirSync(join(ROOT, 'test-output'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, 'test-output', 'speed-'));
  try {
    execFileSync(process.execPath, [join(ROOT, 'scripts/build.mjs'), '--only', 'cli', '--out', folder]);
    return use((args) => runOnce(join(folder, 'cli.js'), args), folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
