// Types each page's commands into a shell, in order, against a sandbox.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { ROOT } from '../../scripts/targets.mjs';
import { scratchFile, scratchFolder } from '../support/cli.js';
import { testSandbox } from '../support/sandbox.js';
import { captures, PAGES, read, scriptOf } from './markdown.js';
import { configOf, FILES, SCENES, type Stage } from './scenes.js';
import { install, type Running, Shell } from './shell.js';

/** Each command that cannot run here, by how it begins, and why. */
const NOT_RUN = {
  'az login': 'It signs in to Azure. The sandbox hands out its own tokens.',
  'az account get-access-token': 'It asks Entra for a token.',
  'az storage blob download-batch': 'It reads a real storage account.',
  'npm start': 'It installs from a registry. What it then starts, `poolkeeper sandbox`, is run.',
  'npm test': 'It is what runs this test.',
  'npm install -g .': 'It installs from a registry, outside the checkout.',
  'npm ci': 'It installs from a registry.',
  'npm run smoke': 'It needs a subscription. test/tools/deploy/smoke.test.ts runs it on the sandbox.',
  'npm run soak': 'It takes hours. test/soak runs its first seeds.',
};

/** These run until they are stopped. */
const SERVER = /^poolkeeper (serve|sandbox(?!.* --trace))/;
/** These wait for Azure or for a pass, so the model's time must move while they run. */
const WAITS = / --wait|^poolkeeper (adopt|release|deploy) /;
/** These need the built program, or are quicker in it. */
const BUILT = /^poolkeeper (advise --trace|deploy|import|sandbox|send|simulate) /;
const POLL_MS = 200;

const isRun = (line: string) => !Object.keys(NOT_RUN).some((start) => line.startsWith(start));
const LINES = PAGES.flatMap(scriptOf);

async function play(page: string, installed: string) {
  const scene = SCENES[page] ?? {};
  const sandbox = await testSandbox({
    config: scene.config ?? configOf(page),
    // `serve` and `watchdog` keep real time.
    start: Date.now(),
    model: { timings: { allocateMs: 10_000, bootMs: 10_000, removeMs: 10_000 } },
  });
  await sandbox.advance(0);
  const { ready } = sandbox;
  const folder = scratchFolder();
  const shell = new Shell(installed, folder, {
    // With these endpoints, the program resolves no outside name.
    POOLKEEPER_ENDPOINTS: scratchFile('endpoints.json', JSON.stringify(ready)),
    ...(!scene.isFirstUse && { POOLKEEPER_URL: ready.url, POOLKEEPER_KEY: ready.adminKey }),
  });
  const blanks = {
    url: ready.url,
    key: ready.adminKey,
    'account-id': ready.accountId,
    'connection-string': ready.serviceBus.connectionString,
    storage: ready.watchdog.storageUrl,
  };
  const servers = new Map<string, Running>();

  async function finish(line: string, running: Running, waits: boolean) {
    while (waits && (await Promise.race([running.ended, delay(POLL_MS)])) === undefined)
      await sandbox.advance('10s');
    expect(await running.ended, `${line}\n${running.output}`).toBe(0);
    return running.output;
  }

  async function stop(line: string) {
    const running = servers.get(line);
    servers.delete(line);
    running.stop();
    await finish(line, running, true);
  }

  /** `serve` stays up for "another shell". A sandbox does so only behind an `&`. */
  async function serve(line: string) {
    const running = shell.start(`exec ${line.replace(/ &$/, '')}`);
    servers.set(line, running);
    const file = captures(line, / > (\S+)/g).map((name) => join(folder, name))[0];
    const shown = () => (file ? existsSync(file) && readFileSync(file, 'utf8') : running.output) || '';
    while (!/(POOLKEEPER_KEY=|Decisions|"adminKey").*\n/.test(shown())) {
      expect(running.exit, `${line}\n${running.output}`).toBeUndefined();
      await delay(POLL_MS);
    }
    Object.assign(blanks, /POOLKEEPER_URL=(?<url>\S+) +POOLKEEPER_KEY=(?<key>\S+)/.exec(shown())?.groups);
    if (/^poolkeeper sandbox[^&]*$/.test(line)) await stop(line);
    return shown();
  }

  async function run(shown: string) {
    const line = shown.replace(
      /<([\w-]+)>/g,
      (blank, name) => blanks[name] ?? expect.fail(`${blank} has no value`),
    );
    if (SERVER.test(line)) return serve(line);
    if (line.startsWith('poolkeeper ') && !BUILT.test(line) && !WAITS.test(line)) {
      const { exit, output } = await shell.inProcess(line);
      expect(exit, `${line}\n${output}`).toBe(0);
      return output;
    }
    const running = /^(export|cd) /.test(line) ? await shell.change(line) : shell.start(line);
    return finish(line, running, WAITS.test(line));
  }

  function write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }

  cpSync(join(ROOT, 'examples'), join(folder, 'examples'), { recursive: true });
  for (const [name, content] of Object.entries(FILES)) write(name, content);
  if (!scene.isFirstUse) write('poolkeeper.yaml', stringify(configOf(page)));

  const stage: Stage = { sandbox, blanks, write, run };
  const steps = new Map(Object.entries(scene.before ?? {}));
  for (const line of scriptOf(page).filter(isRun)) {
    for (const [text, prepare] of steps) if (line.includes(text) && steps.delete(text)) await prepare(stage);
    await run(line);
  }
  expect([...steps.keys()], 'The scene prepares for commands that the page does not have').toEqual([]);
  for (const line of servers.keys()) await stop(line);
}

/** Checked before anything runs, so that a new line cannot reach beyond this machine. */
function expectOnlyLoopback(line: string) {
  expect(line, 'Run it through poolkeeper or curl, or list it in NOT_RUN').toMatch(
    /^(poolkeeper|curl|export|cd) /,
  );
  expect(line, 'Take the address from a blank or from sandbox.json').not.toMatch(/:\/\/|--namespace/);
  if (line.startsWith('curl'))
    expect(line, 'Without -f, curl exits with 0 on an error').toMatch(/^curl -f .*"\$/);
}

it('excuses no command that the manual has stopped showing', () => {
  expect(Object.keys(NOT_RUN).filter((start) => !LINES.some((line) => line.startsWith(start)))).toEqual([]);
});

it('finds no shell block under another name, where it would not be run', () => {
  const languages = PAGES.flatMap((page) => captures(read(page), /^ *```(\w+)$/gm));
  expect(languages.filter((name) => /^(bash|shell|zsh|powershell|pwsh)$/.test(name))).toEqual([]);
});

const hasTools = ['bash', 'curl', 'jq'].every((tool) => spawnSync(tool, ['--version']).status === 0);

describe.skipIf(!hasTools)('with bash, curl and jq, every command succeeds in', () => {
  let installed: string;
  beforeAll(async () => void (installed = await install()));

  it.each(PAGES.filter((page) => scriptOf(page).some(isRun)))('%s', async (page) => {
    scriptOf(page).filter(isRun).forEach(expectOnlyLoopback);
    await play(page, installed);
  });
});
