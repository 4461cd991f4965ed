import { Option, type Command } from 'commander';
import type { JournalEntry } from '../../core/journal.js';
import { type AccessFlags, azureAccess, withAccessFlags } from '../azure-access.js';
import { readConfigFile } from '../config-file.js';
import { decisionLine, terminalLog, untilSignal, USUAL_PORT } from '../foreground.js';
import { patternFlag, portFlag } from '../flags.js';
import { note, print, printJson } from '../output.js';

interface Flags extends AccessFlags {
  config?: string;
  port?: number;
  state: string;
  storage?: string;
  container?: string;
  key?: string;
  json?: boolean;
}

const FAREWELL =
  'Stopped. Any pool that was adopted now has no autoscaler, and keeps its size and its bill. ' +
  'Serve again, or run: poolkeeper release --all --config FILE';

async function welcome(url: string, adminKey: string): Promise<string> {
  const { DASHBOARD_PATH } = await import('../../dashboard/serve.js');
  return [
    'poolkeeper is running on this machine. Ctrl+C stops it.',
    '',
    `  Dashboard: ${url}${DASHBOARD_PATH}#key=${encodeURIComponent(adminKey)}`,
    `  For other commands, set:  POOLKEEPER_URL=${url}  POOLKEEPER_KEY=${adminKey}`,
    '',
    'Decisions (UTC):',
  ].join('\n');
}

const containerFlag = patternFlag(
  /^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/,
  'Give 3 to 63 lower-case letters, digits and hyphens.',
);

async function serveCommand(flags: Flags, command: Command): Promise<void> {
  const { cloud, container, key, json } = flags;
  // Not a parser of the flag, whose complaint would print the key.
  if (key !== undefined && !/^[!-~]{16,}$/.test(key))
    command.error('error: the admin key needs at least 16 characters, and no spaces');
  const file = flags.config === undefined ? undefined : await readConfigFile(flags.config);
  const access = await azureAccess(flags);
  const { callAzure } = await import('../../azure/failure.js');
  await callAzure('sign in', () => access.context.credential.getToken(access.context.cloud.armScope));

  // With --json, stdout holds one line, so decisions go to stderr. Those of the first pass wait for the welcome.
  const show = json ? note : print;
  const early: string[] = [];
  let tell = (line: string): unknown => early.push(line);
  const stopped = untilSignal();
  const { startLocalApp } = await import('../../onboarding/local-app.js');
  const app = await startLocalApp({
    access,
    cloud,
    container,
    state: flags.storage === undefined ? { folder: flags.state } : { account: flags.storage },
    config: file?.text,
    adminKey: key,
    listen: { port: flags.port ?? USUAL_PORT, orAnyPort: flags.port === undefined },
    log: terminalLog,
    onJournal: (entry: JournalEntry) => void tell(decisionLine(entry)),
  });
  if (json) printJson({ url: app.url, adminKey: app.adminKey });
  else print(await welcome(app.url, app.adminKey));
  for (const line of early) show(line);
  tell = show;

  await stopped;
  await app.close();
  note(FAREWELL);
}

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('Run the app and its dashboard on this machine, against Azure, as the signed-in user.')
    .option('--config <file>', 'put this config in force (default: the one stored last)')
    .option('--port <n>', 'the port on 127.0.0.1; 0 picks a free one (default: 7071 if it is free)', portFlag)
    .option('--state <folder>', 'where config, state and journal are kept', '.poolkeeper')
    .addOption(
      new Option('--storage <account>', 'keep them in this storage account: its name or blob URL').conflicts(
        'state',
      ),
    )
    .option('--container <name>', 'the container in it (default: poolkeeper)', containerFlag)
    .addOption(new Option('--key <key>', 'the admin key (default: a generated one)').env('POOLKEEPER_KEY'))
    .option('--json', 'print {url, adminKey} as one line when ready');
  withAccessFlags(command).action(serveCommand);
}
