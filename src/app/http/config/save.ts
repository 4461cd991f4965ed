// The checks that a config must pass before it is put in force.
import type { Config } from '../../../config/config.js';
import { ConfigError } from '../../../config/load.js';
import { parseSource } from '../../../config/parse.js';
import type { Diagnostic } from '../../../core/diagnostic.js';
import { isFailure } from '../../../core/errors.js';
import { isFields } from '../../../core/plain-data.js';
import { withoutFullStop } from '../../../core/text.js';
import {
  type ConfigRevision,
  DamagedConfigError,
  type NewRevision,
  type Origin,
  type StoredRevision,
} from '../../../engine/storage/config-store.js';
import { accountsDropped } from '../../../pools/ownership/dropped-accounts.js';
import { loadConfig } from '../../../signals/config.js';
import type { Keeper } from '../../keeper/keeper.js';
import { Refusal } from '../routing/problem.js';
import { followsOn, type LostEdits, lostEdits, refusalToLose } from './lost-edits.js';
import { unmask } from './secrets.js';

const ATTEMPTS = 10;

interface Change {
  text: string;
  by: string;
  message?: string;
  /** Names the text in diagnostics. */
  file: string;
  /** The request's, for `If-Match`. */
  headers: Headers;
  force: boolean;
  origin: Origin;
  /** Go on though changes to the config in force would be lost. */
  overwrite?: boolean;
  /** The earlier revision that it brings back. */
  restores?: number;
}

export interface Saved {
  revision: ConfigRevision;
  config: Config;
  changed: boolean;
  diagnostics: Diagnostic[];
  /** What was overwritten or mended. */
  notice?: string;
}

interface Prepared {
  next: NewRevision;
  config: Config;
  diagnostics: Diagnostic[];
  lost?: LostEdits;
}

export function etagOf({ revision }: ConfigRevision): string {
  return `"${revision}"`;
}

/** A proxy that compresses a reply makes its ETag weak, and shells drop quotes. Both still name the revision. */
function checkPrecondition(headers: Headers, inForce: ConfigRevision | undefined): void {
  const tags = headers.get('if-match')?.split(',');
  const names = (tag: string): boolean =>
    ['*', String(inForce?.revision)].includes(tag.trim().replace(/^W\/|"/g, ''));
  if (tags && !inForce) throw new Refusal(412, 'If-Match was given, and no config has been stored yet.');
  if (inForce && ((tags && !tags.some(names)) || headers.get('if-none-match') === '*')) {
    throw new Refusal(
      412,
      `The config in force is revision ${inForce.revision}, stored by ${inForce.by} at ${inForce.savedAt}. Fetch it, and make your change to that.`,
    );
  }
}

/** Does not need the revision to pass this release's checks. */
function accountsIn({ text }: ConfigRevision): { name: string; id: string }[] {
  const parsed = parseSource(text);
  const accounts = 'value' in parsed && isFields(parsed.value) ? parsed.value.accounts : undefined;
  return Object.entries(isFields(accounts) ? accounts : {}).flatMap(([name, entry]) =>
    isFields(entry) && typeof entry.id === 'string' ? [{ name, id: entry.id }] : [],
  );
}

function checked(text: string, file: string): { config: Config; diagnostics: Diagnostic[] } {
  const loaded = loadConfig(text);
  const diagnostics = loaded.diagnostics.map((diagnostic) => ({ ...diagnostic, file }));
  if (loaded.ok) return { config: loaded.config, diagnostics };
  const errors = new ConfigError(file, diagnostics).message;
  throw new Refusal(400, `The config was refused, and nothing has changed.\n${errors}`, {
    members: { diagnostics },
  });
}

/** Gives a damaged config as a value, since saving goes on over it. */
function latestOrDamaged({ configs }: Keeper): Promise<StoredRevision | DamagedConfigError | undefined> {
  return configs.latest().catch((error: unknown) => {
    if (error instanceof DamagedConfigError) return error;
    throw error;
  });
}

/** What would be stored in place of `before`, and which of its changes that would lose. */
async function prepare(
  keeper: Keeper,
  change: Change,
  before: ConfigRevision | undefined,
): Promise<Prepared> {
  const { by, message, restores, origin, file } = change;
  const text = await unmask(change.text, before, keeper.configs);
  const { config, diagnostics } = checked(text, file);
  const earlier = { accounts: before ? accountsIn(before) : [], dropped: before?.dropped };
  const dropped = await accountsDropped(earlier, config, keeper.states, change.force);
  return {
    next: { text, by, message, origin, restores, dropped: dropped.length > 0 ? dropped : undefined },
    config,
    diagnostics,
    lost: before && (await lostEdits(keeper.configs, before, { text, file, origin })),
  };
}

async function announce(
  { journal }: Keeper,
  revision: ConfigRevision,
  { config, diagnostics, lost }: Prepared,
  mended?: string,
): Promise<Saved> {
  const { by, message, restores } = revision;
  const stored = `stored revision ${revision.revision} of the config${restores ? `, which restores revision ${restores}` : ''}${message ? `: ${withoutFullStop(message)}` : ''}`;
  const said = [mended, lost && `${lost.summary} They have been overwritten.`].filter(Boolean).join(' ');
  const reason = said ? `${stored}. ${said}` : stored;
  await journal.record([{ kind: 'config', by, reason, details: { revision: revision.revision, restores } }]);
  return { revision, config, changed: true, diagnostics, notice: lost ? `${said}\n${lost.diff}` : mended };
}

/** Replaces a damaged config. Any good one is better than none, so lost changes are reported, not refused. */
async function mend(keeper: Keeper, change: Change, damaged: DamagedConfigError): Promise<Saved> {
  const last = await keeper.configs.lastReadable();
  if (change.headers.has('if-match') && !last) throw damaged;
  checkPrecondition(change.headers, last);
  const prepared = await prepare(keeper, change, last);
  const { revision, keptAs } = await keeper.configs.mend(prepared.next, damaged);
  const mended = `The stored config was damaged, and ${change.file} has taken its place. The damaged bytes are kept in the blob ${keptAs}.`;
  return announce(keeper, revision, prepared, mended);
}

async function trySaving(keeper: Keeper, change: Change): Promise<Saved> {
  const latest = await latestOrDamaged(keeper);
  if (latest instanceof DamagedConfigError) return mend(keeper, change, latest);
  const inForce = latest?.revision;
  checkPrecondition(change.headers, inForce);
  const prepared = await prepare(keeper, change, inForce);
  const { next, config, diagnostics, lost } = prepared;
  if (lost && !change.overwrite)
    throw new Refusal(409, refusalToLose(lost), { members: { diff: lost.diff } });

  const givesUp = change.force && (next.dropped?.length ?? 0) < (inForce?.dropped?.length ?? 0);
  if (latest?.revision.text !== next.text || givesUp)
    return announce(keeper, await keeper.configs.save(next, latest), prepared);
  const isKnown = followsOn(change.origin, latest.revision);
  const revision = isKnown ? latest.revision : await keeper.configs.setOrigin(latest, change.origin);
  return { revision, config, changed: false, diagnostics };
}

/** Why `saveConfig` would refuse the text for the changes that it loses, with the diff. */
export async function whyNotStored(
  keeper: Keeper,
  change: Pick<Change, 'text' | 'file' | 'origin'>,
): Promise<string | undefined> {
  const latest = await latestOrDamaged(keeper);
  if (!latest || latest instanceof DamagedConfigError) return undefined;
  const text = await unmask(change.text, latest.revision, keeper.configs);
  checked(text, change.file);
  const lost = await lostEdits(keeper.configs, latest.revision, { ...change, text });
  return lost && `${refusalToLose(lost)}\n${lost.diff}`;
}

/** Checks a config and puts it in force. Where someone else was quicker, every check is made again. */
export async function saveConfig(keeper: Keeper, change: Change): Promise<Saved> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await trySaving(keeper, change);
    } catch (error) {
      if (!isFailure(error, 'changed') || attempt === ATTEMPTS) throw error;
    }
  }
}
