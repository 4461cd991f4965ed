// A reader's terminal: bash, with the built program on its path and nothing of this machine's environment.
import { spawn } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { TARGETS } from '../../scripts/targets.mjs';
import { run } from '../../src/tools/cli/program.js';
import { builtCli, scratchFolder } from '../support/cli.js';

/** Gives a folder with the `poolkeeper` command, and the zips that `deploy` publishes. */
export async function install(): Promise<string> {
  const folder = scratchFolder();
  cpSync(dirname(await builtCli()), folder, { recursive: true });
  await TARGETS.app(folder);
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${join(folder, 'cli.js')}' "$@"\n`;
  writeFileSync(join(folder, 'poolkeeper'), launcher, { mode: 0o755 });
  return folder;
}

export interface Running {
  /** Both streams, so far. */
  output: string;
  /** Set once it has ended. */
  exit?: number | string;
  ended: Promise<unknown>;
  stop(): void;
}

export class Shell {
  private env: Record<string, string>;
  private readonly home = scratchFolder();

  constructor(installed: string, cwd: string, env: Record<string, string>) {
    this.env = { PATH: installed + delimiter + process.env.PATH, HOME: this.home, PWD: cwd, ...env };
  }

  start(line: string): Running {
    const options = { cwd: this.env.PWD, env: this.env };
    const child = spawn('bash', ['--norc', '-e', '-o', 'pipefail', '-c', line], options);
    child.stdin.end();
    const running: Running = {
      output: '',
      ended: new Promise((resolve) =>
        child.on('close', (code, signal) => resolve((running.exit = code ?? signal))),
      ),
      stop: () => void child.kill(),
    };
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => (running.output += text));
    onTestFinished(() => void child.kill('SIGKILL'));
    return running;
  }

  /** Runs a `poolkeeper` line in this process, which spares its start-up. Bash still splits the words. */
  async inProcess(line: string): Promise<Pick<Running, 'output' | 'exit'>> {
    const [command, file] = line.split(' > ');
    const split = this.start(`printf '%s\\0' ${command}`);
    await split.ended;
    const written = { stdout: '', stderr: '' };
    const spies = (['stdout', 'stderr'] as const).map((name) =>
      vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((written[name] += text))),
    );
    for (const name of Object.keys({ ...process.env, ...this.env }))
      if (name.startsWith('POOLKEEPER_')) vi.stubEnv(name, this.env[name]);
    const before = process.cwd();
    process.chdir(this.env.PWD);
    try {
      await run(split.output.split('\0').slice(1, -1));
      if (file) writeFileSync(file, written.stdout);
      return { output: written.stdout + written.stderr, exit: process.exitCode ?? 0 };
    } finally {
      process.exitCode = undefined;
      process.chdir(before);
      vi.unstubAllEnvs();
      for (const spy of spies) spy.mockRestore();
    }
  }

  /** Runs an `export` or a `cd`, whose effect lasts. */
  async change(line: string): Promise<Running> {
    const file = join(this.home, 'environment.json');
    const running = this.start(`${line}; jq -n env > '${file}'`);
    if ((await running.ended) === 0) this.env = JSON.parse(readFileSync(file, 'utf8'));
    return running;
  }
}
