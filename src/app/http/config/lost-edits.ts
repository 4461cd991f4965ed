// Finds the changes to the stored config that storing a file would wipe out.
import { isDeepStrictEqual } from 'node:util';
import { changesBetween } from '../../../core/changes.js';
import { at, formatPath } from '../../../core/plain-data.js';
import { listSome } from '../../../core/text.js';
import {
  type ConfigRevision,
  type ConfigStore,
  type Origin,
  originsOf,
} from '../../../engine/storage/config-store.js';
import { settingsIn } from '../../../reports/plan/settings.js';
import { diffText } from './diff.js';
import { mask } from './secrets.js';

const MOST_REVISIONS_READ = 100;
const MOST_FIELDS_NAMED = 10;

/** Whether a file from `origin` is this revision's next version, so that each difference is its author's own. */
export function followsOn({ via, fileId }: Origin, revision: ConfigRevision): boolean {
  if (via === 'api') return true;
  return originsOf(revision).some(
    (stored) =>
      (via === 'file' && stored.via === 'file') ||
      (stored.via !== 'api' && fileId !== undefined && fileId === stored.fileId),
  );
}

/**
 * The index of the revision that the file was last stored as, or -1. `config set` may bring a file that is
 * new here. It then counts as the last file of its name or, as after `config get`, as the last file of all.
 */
function indexOfBase(revisions: readonly ConfigRevision[], origin: Origin): number {
  const own = revisions.findIndex((revision) => followsOn(origin, revision));
  if (own >= 0 || origin.via !== 'set') return own;
  const files = revisions.map((revision) => originsOf(revision).filter(({ via }) => via !== 'api'));
  const namesake = files.findIndex((some) => some.some(({ fileName }) => fileName === origin.fileName));
  return namesake >= 0 ? namesake : files.findIndex((some) => some.length > 0);
}

/** Newest first, back to the one that the file was last stored as. */
async function sinceLastFile(
  configs: ConfigStore,
  inForce: ConfigRevision,
  origin: Origin,
): Promise<ConfigRevision[]> {
  const found = [inForce];
  for await (const revision of configs.before(inForce.revision)) {
    found.push(revision);
    if (followsOn(origin, revision) || found.length === MOST_REVISIONS_READ) break;
  }
  const base = indexOfBase(found, origin);
  return base < 0 ? found : found.slice(0, base + 1);
}

/**
 * A field is lost where the file puts back a value that a later revision replaced. The installation's own
 * file must also keep every value that others have set since. `config set` need not, because its file may
 * have been fetched a moment ago. Pools are compared with their defaults applied, so a value may move into those.
 */
function fieldsLost(revisions: readonly ConfigRevision[], text: string, origin: Origin): string[] {
  const versions = revisions.map((revision) => settingsIn(revision.text));
  const [stored, ...earlier] = versions;
  if (stored === undefined) return [];
  const unedited = versions[revisions.findIndex((one) => !one.origin || followsOn(origin, one))];
  return changesBetween(stored, settingsIn(text), [])
    .filter(
      ({ path, from, to }) =>
        earlier.some((version) => version !== undefined && isDeepStrictEqual(at(version, ...path), to)) ||
        (origin.via === 'file' && !isDeepStrictEqual(at(unedited, ...path), from)),
    )
    .map(({ path }) => formatPath(path));
}

export interface LostEdits {
  /** One sentence, which names the fields. */
  summary: string;
  /** From the stored config to the file, with placeholders for hidden values. */
  diff: string;
}

export async function lostEdits(
  configs: ConfigStore,
  inForce: ConfigRevision,
  { text, file, origin }: { text: string; file: string; origin: Origin },
): Promise<LostEdits | undefined> {
  if (inForce.text === text || followsOn(origin, inForce)) return undefined;
  const fields = fieldsLost(await sinceLastFile(configs, inForce, origin), text, origin);
  if (fields.length === 0) return undefined;
  const { revision, by, savedAt } = inForce;
  const diff = diffText(
    { name: `revision ${revision}`, text: mask(inForce) },
    { name: file, text: mask({ ...inForce, text }) },
  );
  return {
    summary: `Revision ${revision} of the config, stored by ${by} at ${savedAt}, has changes that ${file} does not contain: ${listSome(fields, MOST_FIELDS_NAMED)}.`,
    diff: diff ?? '',
  };
}

export function refusalToLose({ summary }: LostEdits): string {
  return `${summary} The file was not stored. Copy them into it ("poolkeeper config get" prints the stored config), or add --force to overwrite them.`;
}
