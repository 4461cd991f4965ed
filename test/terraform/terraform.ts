import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const LAUNCHER = fileURLToPath(new URL('../../scripts/terraform.mjs', import.meta.url));

export const fixturePath = (name: string) =>
  fileURLToPath(new URL(`../fixtures/import/${name}`, import.meta.url));

export const saveFixture = (name: string, json: unknown) =>
  writeFileSync(fixturePath(name), `${JSON.stringify(json, null, 1)}\n`);

/** The real Terraform in a new folder. It sees none of the caller's settings, and so none of their credentials. */
export function terraformIn(settings: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-terraform-'));
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, TF_CLI_ARGS: '-no-color', ...settings };

  const attempt = (args: string[], input = '') =>
    new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: folder, env, maxBuffer: 2 ** 28 };
      execFile(process.execPath, [LAUNCHER, ...args], options, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      ).stdin?.end(input);
    });

  async function run(args: string[], input?: string) {
    const { code, stdout, stderr } = await attempt(args, input);
    if (code !== 0) throw new Error(`terraform ${args.join(' ')} failed:\n${stdout}\n${stderr}`);
    return stdout;
  }

  return {
    folder,
    attempt,
    run,
    write: (name: string, text: string) => writeFileSync(join(folder, name), text),
  };
}
