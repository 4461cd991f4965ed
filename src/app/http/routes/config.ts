import { z } from 'zod';
import { ConfigError } from '../../../config/load.js';
import { parseSource } from '../../../config/parse.js';
import { redact } from '../../../core/redact.js';
import { printable } from '../../../core/text.js';
import type { ConfigRevision, Origin } from '../../../engine/storage/config-store.js';
import { wholeNumber } from '../../../reports/schemas/common.js';
import {
  configCheckSchema,
  type ConfigDiff,
  configDiffSchema,
  configHistorySchema,
  savedSchema,
} from '../../../reports/schemas/config.js';
import type { Keeper } from '../../keeper/keeper.js';
import { entriesToRollOut } from '../config/changed-entries.js';
import { diffText, MAX_CHANGED_LINES } from '../config/diff.js';
import { etagOf, saveConfig, type Saved, whyNotStored } from '../config/save.js';
import { mask } from '../config/secrets.js';
import { Refusal } from '../routing/problem.js';
import { reveal } from '../routing/reveal.js';
import { jsonReply, type Route, route } from '../routing/route.js';

const CONFIG_TYPES = ['application/json', 'application/yaml'];

const MAX_MESSAGE = 1000;

const revisionNumber = wholeNumber(1, 99_999_999);

const saving = {
  role: 'operator',
  headers: z.object({
    'if-match': z.string().optional().describe('The ETag of the config that was edited.'),
  }),
  query: z.strictObject({
    file: z.string().max(256).default('config').describe('Names the text in diagnostics.'),
    message: z
      .string()
      .max(MAX_MESSAGE, `is longer than the limit of ${MAX_MESSAGE} characters`)
      .transform((text) => redact(printable(text)).trim() || undefined)
      .optional()
      .describe('Why, for the history.'),
    force: z
      .stringbool()
      .default(false)
      .describe('Give up on handing back the pools of a dropped account that cannot be reached.'),
  }),
  reply: savedSchema,
  statuses: {
    400: 'The config is wrong: see `diagnostics`. The one in force stays.',
    409: 'It drops an account that has nodes out of scheduling.',
    412: 'The config has changed since the ETag was given.',
  },
} as const;

const textQuery = saving.query.extend({
  via: z
    .enum(['file', 'set', 'api'])
    .default('api')
    .describe(
      "`file`: the installation's own file, which may lose no stored change. `set`: a file that may undo none.",
    ),
  fileId: z.string().max(64).optional().describe('The same for each version of one file.'),
  overwrite: z.stringbool().default(false).describe('Store the file though it loses changes.'),
});

/** Without a number, the one in force. */
async function revisionOf({ configs }: Keeper, number: number | undefined): Promise<ConfigRevision> {
  const latest = (await configs.latest())?.revision;
  if (!latest) throw new Refusal(404, 'No config has been stored yet.');
  const found = number === undefined ? latest : await configs.revision(number);
  if (!found)
    throw new Refusal(404, `The config has no revision ${number}. The newest is ${latest.revision}.`);
  return found;
}

function shownText(revision: ConfigRevision, revealed: boolean): string {
  return revealed ? revision.text : mask(revision);
}

/** Does not use `jsonReply`, whose redaction would blank the placeholders. */
function configReply(revision: ConfigRevision, accept: string, revealed: boolean): Response {
  const text = shownText(revision, revealed);
  const headers = { etag: etagOf(revision), vary: 'accept' };
  if (/yaml|json/.exec(accept)?.[0] === 'yaml')
    return new Response(text, { headers: { ...headers, 'content-type': 'application/yaml; charset=utf-8' } });
  const parsed = parseSource(text);
  if ('problems' in parsed) throw new ConfigError(`stored config ${revision.revision}`, parsed.problems);
  return Response.json(parsed.value, { headers });
}

async function savedReply({ configs }: Keeper, { revision, config, ...rest }: Saved): Promise<Response> {
  const rollsOut = await entriesToRollOut(configs, config, revision.revision);
  const body = { revision: revision.revision, savedAt: revision.savedAt, ...rest, rollsOut };
  return jsonReply(body, 200, { etag: etagOf(revision) });
}

function originOf({ via, fileId, file }: Pick<Origin, 'via' | 'fileId'> & { file: string }): Origin {
  return via === 'api' ? { via } : { via, fileId, fileName: file.split(/[/\\]/).at(-1) };
}

/** Without `from`, it compares with an empty text. */
function diffOf(from: ConfigRevision | undefined, to: ConfigRevision, revealed: boolean): ConfigDiff {
  const [before, after] = [from ? shownText(from, revealed) : '', shownText(to, revealed)];
  const numbers = { from: from?.revision ?? 0, to: to.revision };
  const diff = diffText(
    { name: `revision ${numbers.from}`, text: before },
    { name: `revision ${numbers.to}`, text: after },
  );
  if (diff !== undefined) return { ...numbers, diff };
  throw new Refusal(
    422,
    `They differ in more than the limit of ${MAX_CHANGED_LINES} lines. Fetch both instead.`,
  );
}

export const CONFIG_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/config',
    role: 'reader',
    summary:
      'The config as JSON or, for an `Accept` of YAML, as it was written. Hidden values show as placeholders.',
    query: z.strictObject({
      revision: revisionNumber.optional().describe('Default: the one in force.'),
      reveal,
    }),
    gives: CONFIG_TYPES,
    handle: async ({ keeper, query, headers }) =>
      configReply(await revisionOf(keeper, query.revision), headers.get('accept') ?? '', query.reveal),
  }),
  route({
    ...saving,
    method: 'put',
    path: '/config',
    summary: 'Put a config in force.',
    takes: CONFIG_TYPES,
    query: textQuery,
    statuses: { ...saving.statuses, 409: 'The file would lose changes to the stored config: see `diff`.' },
    handle: async ({ keeper, caller, query, text, headers }) =>
      savedReply(
        keeper,
        await saveConfig(keeper, { ...query, origin: originOf(query), text, headers, by: caller.name }),
      ),
  }),
  route({
    method: 'post',
    path: '/config/compare',
    // Not for readers, to whom the answer would confirm a guess at a hidden value.
    role: 'operator',
    summary: 'Whether storing a file would lose changes to the stored config. It stores nothing.',
    takes: CONFIG_TYPES,
    query: textQuery.pick({ file: true, via: true, fileId: true }),
    reply: configCheckSchema,
    handle: async ({ keeper, query, text }) =>
      Response.json({
        refusal: await whyNotStored(keeper, { text, file: query.file, origin: originOf(query) }),
      }),
  }),
  route({
    method: 'get',
    path: '/config/history',
    role: 'reader',
    summary: 'Who stored each revision, when and why.',
    query: z.strictObject({ limit: wholeNumber(1, 100).default(20), before: revisionNumber.optional() }),
    reply: configHistorySchema,
    async handle({ keeper: { configs }, query: { limit, before = Infinity } }) {
      const { found, next } = await configs.history(limit, before);
      const revisions = found.map((one) =>
        typeof one === 'number'
          ? { revision: one, damaged: true }
          : {
              revision: one.revision,
              savedAt: one.savedAt,
              by: one.by,
              message: one.message,
              restores: one.restores,
            },
      );
      return { revisions, next };
    },
  }),
  route({
    method: 'get',
    path: '/config/diff',
    role: 'reader',
    summary: 'What changed between two revisions.',
    query: z.strictObject({
      from: revisionNumber.optional().describe('Default: the one before `to`.'),
      to: revisionNumber.optional().describe('Default: the one in force.'),
      reveal,
    }),
    reply: configDiffSchema,
    async handle({ keeper, query }) {
      const to = await revisionOf(keeper, query.to);
      const from = query.from ?? to.revision - 1;
      return Response.json(diffOf(from > 0 ? await revisionOf(keeper, from) : undefined, to, query.reveal));
    },
  }),
  route({
    ...saving,
    method: 'post',
    path: '/config/revert',
    summary: "Store an earlier revision's text as a new revision.",
    body: z.strictObject({ revision: z.int().min(1) }),
    async handle({ keeper, caller, query, body, headers }) {
      const { text, revision: restores } = await revisionOf(keeper, body.revision);
      const change = { ...query, text, restores, headers, by: caller.name };
      return savedReply(keeper, await saveConfig(keeper, { ...change, origin: { via: 'api' } }));
    },
  }),
];
