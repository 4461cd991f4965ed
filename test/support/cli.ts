import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { TARGETS } from '../../scripts/targets.mjs';

interface Options {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  cwd?: string;
}

/** A new folder, removed when the run ends. */
export function scratchFolder() {
  const folder = join(inject('runFolder'), randomUUID());
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function scratchFile(name: string, content: string | Uint8Array) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

async function build() {
  const folder = join(inject('runFolder'), 'built');
  if (!existsSync(folder)) {
    const draft = scratchFolder();
    await TARGETS.cli(draft);
    // Another worker may have been quicker, and its build is as good.
    if (!existsSync(folder)) renameSync(draft, folder);
  }
  return join(folder, 'cli.js');
}

let building: Promise<string> | undefined;

/** The path of the program, built once for the run. */
export const builtCli = () => (building ??= build());

/** Starts the program as `npm run build` makes it. It ends with the test at the latest. */
export async function startCli(args: string[], { input, env, cwd }: Options = {}) {
  const program = await builtCli();
  const child = spawn(process.execPath, [program, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on('close', (code) => resolve({ code, ...output })),
  );
  onTestFinished(async () => {
    child.kill();
    await ended;
  });

  /** Resolves with the match once the stream has shown it. */
  const shows = (pattern: RegExp, stream: 'stdout' | 'stderr' = 'stdout') =>
    new Promise<string>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output[stream]);
        if (match) resolve(match[0]);
      };
      look();
      child[stream].on('data', look);
      void ended.then(() => reject(new Error(`It ended without showing ${pattern}:\n${output.stderr}`)));
    });

  return { child, ended, shows };
}

/** Runs the built program to its end. */
export async function runCli(args: string[], options?: Options) {
  return (await startCli(args, options)).ended;
}
