import type { Command } from 'commander';
import { renderDiagnostic } from '../../../core/diagnostic.js';
import { printable } from '../../../core/text.js';
import type { ConfigDiff, ConfigHistory, SavedConfig } from '../../../reports/schemas/config.js';
import { numberFlag } from '../../terminal/flags.js';
import { readInputText } from '../../terminal/input.js';
import { note, printJson, table } from '../../terminal/output.js';
import { Remote, RemoteError } from '../../terminal/remote.js';
import { fileQuery, MESSAGE_HELP, noteNotice } from '../../terminal/store-file.js';
import {
  remoteCommand,
  type RemoteFlags,
  type RevealFlags,
  show,
  withRevealFlag,
} from '../remote/command.js';
import { lines, rolloutDetail, shortTime } from '../remote/render.js';
import { rolledOut } from '../remote/rolled-out.js';
import { type WaitFlags, withWaitFlags } from '../remote/wait.js';

const MAX_FILE_BYTES = 4 * 2 ** 20;

const positive = numberFlag({ min: 1, whole: true });

interface SaveFlags extends RemoteFlags, WaitFlags {
  ifRevision?: number;
  force?: boolean;
  message?: string;
}

async function get(flags: RemoteFlags & RevealFlags & { revision?: number }): Promise<void> {
  const headers = { accept: flags.json ? 'application/json' : 'application/yaml' };
  const reply = await new Remote(flags).send('GET', '/config', {
    query: { revision: flags.revision, reveal: flags.reveal },
    headers,
  });
  if (flags.json) return printJson(await reply.json());
  note(`This is revision ${reply.headers.get('etag')?.replace(/\D/g, '')}.`);
  process.stdout.write(await reply.text());
}

async function save(
  flags: SaveFlags,
  method: string,
  path: string,
  body: string,
  file: string,
): Promise<void> {
  const headers = {
    'content-type': method === 'PUT' ? 'application/yaml' : 'application/json',
    ...(flags.ifRevision && { 'if-match': `"${flags.ifRevision}"` }),
  };
  // Whoever names the revision in force has seen its changes.
  const overwrite = flags.force === true || flags.ifRevision !== undefined;
  const query = {
    ...(method === 'PUT' ? fileQuery(file, 'set', overwrite) : { file }),
    force: flags.force,
    message: flags.message,
  };
  const saved = await new Remote(flags).json<SavedConfig>(method, path, { query, headers, body });
  noteNotice(saved);
  for (const diagnostic of saved.diagnostics) note(renderDiagnostic(diagnostic, file));
  const pools = flags.wait ? await rolledOut(flags, saved) : undefined;
  show(flags, { ...saved, pools }, ({ revision, changed }) =>
    lines(
      changed
        ? `Revision ${revision} is in force.`
        : `Nothing changed: revision ${revision} has the same text.`,
      ...(pools ?? []).map((pool) => `\n${rolloutDetail(pool)}`),
    ),
  );
}

async function set(file: string, flags: SaveFlags): Promise<void> {
  const text = await readInputText(file, MAX_FILE_BYTES);
  await save(flags, 'PUT', '/config', text, file).catch((error: unknown) => {
    const diagnostics = error instanceof RemoteError && error.problem?.diagnostics;
    if (!diagnostics || !flags.json) throw error;
    process.exitCode = 1;
    printJson({ ok: false, error: { message: error.message }, diagnostics });
  });
}

async function history(flags: RemoteFlags & { limit?: number; before?: number }): Promise<void> {
  const { limit, before } = flags;
  const reply = await new Remote(flags).get<ConfigHistory>('/config/history', { limit, before });
  const rows = reply.revisions.map(({ revision, savedAt, by = '(damaged)', restores, message = '' }) => [
    revision,
    savedAt ? shortTime(savedAt) : '-',
    restores ? `${by}, restoring revision ${restores}` : by,
    printable(message),
  ]);
  show(flags, reply, () =>
    rows.length > 0 ? table(['REVISION', 'STORED', 'BY', 'MESSAGE'], rows) : 'No revisions.',
  );
  if (reply.next && !flags.json) note(`For earlier ones, add --before ${reply.next}.`);
}

async function diff(
  from: number | undefined,
  to: number | undefined,
  flags: RemoteFlags & RevealFlags,
): Promise<void> {
  show(
    flags,
    await new Remote(flags).get<ConfigDiff>('/config/diff', { from, to, reveal: flags.reveal }),
    (reply) =>
      reply.diff === ''
        ? `Revisions ${reply.from} and ${reply.to} have the same text.`
        : lines(...reply.diff.trimEnd().split('\n').map(printable)),
  );
}

export function register(program: Command): void {
  const config = program.command('config').description("Read or change the running app's config.");
  const saving = (name: string, description: string): Command =>
    withWaitFlags(remoteCommand(config, name, description))
      .option('-m, --message <text>', MESSAGE_HELP)
      .option('--if-revision <number>', 'only if this revision is still in force', positive)
      .option(
        '--force',
        'undo changes that others have stored, and give up on a dropped account that cannot be reached',
      );
  withRevealFlag(remoteCommand(config, 'get', 'Print the config, with placeholders for hidden values.'))
    .option('--revision <number>', 'an earlier revision', positive)
    .action(get);
  saving('set', 'Check a config and put it in force.')
    .argument('<file>', 'a YAML or JSON config, or - for standard input')
    .action(set);
  remoteCommand(config, 'history', 'List who stored each revision, when and why.')
    .option('--limit <count>', 'how many (default: 20)', numberFlag({ min: 1, max: 100, whole: true }))
    .option('--before <number>', 'only revisions before this one', positive)
    .action(history);
  withRevealFlag(remoteCommand(config, 'diff', 'Show what changed between two revisions.'))
    .argument('[from]', 'by default, the one before', positive)
    .argument('[to]', 'by default, the one in force', positive)
    .action(diff);
  saving('revert', 'Put an earlier revision back in force, as a new one.')
    .argument('<revision>', 'its number', positive)
    .action((revision: number, flags: SaveFlags) =>
      save(flags, 'POST', '/config/revert', JSON.stringify({ revision }), `revision ${revision}`),
    );
}
