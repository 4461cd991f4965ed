import { randomBytes } from 'node:crypto';
import type { Config } from '../../config/config.js';
import { withEarlierMeaning } from '../../config/earlier-meaning.js';
import type { ConfigReader } from '../../config/load.js';
import { type Clock, isoTime } from '../../core/clock.js';
import { digestOfText } from '../../core/digest.js';
import { AzureError } from '../../core/errors.js';
import type { BlobsPort, StoredBlob } from '../../core/ports/blobs.js';
import { decodeVersioned, encodeJson, UnreadableBlobError } from './format.js';

/** Version 1 has the same fields, and a text that was read by YAML's own rules. */
const REVISION_VERSION = 2;
const CURRENT = 'config/current.json';
const EARLIER = 'config/revisions/';
const DAMAGED = 'config/damaged/';
const MOST_EARLIER_ORIGINS = 10;

export interface DroppedAccount {
  id: string;
  /** Its key in the config that last had it. */
  name: string;
}

/** Where a revision's text came from. */
export interface Origin {
  /** `file`: the installation's own file, as `serve` and `deploy` give it. `set`: `config set`. */
  via: 'file' | 'set' | 'api';
  /** The same for the same file on the same machine. */
  fileId?: string;
  /** Without its folder. It recognises a file in a new checkout, as in CI. */
  fileName?: string;
}

export interface ConfigRevision {
  version: number;
  /** Counts from 1. */
  revision: number;
  savedAt: string;
  by: string;
  /** Why it was stored, in its author's words. */
  message?: string;
  /** The file as it was given, comments and all. */
  text: string;
  /** Absent in what earlier releases stored. */
  origin?: Origin;
  /** Where the same text came from before `origin` gave it again. Newest first. */
  earlierOrigins?: readonly Origin[];
  /** The earlier revision whose text this one brought back. */
  restores?: number;
  /** Accounts of earlier revisions that may still have pools to hand back. */
  dropped?: readonly DroppedAccount[];
  /** Keys the placeholders that stand for secrets, so that no guess can be checked against one. Never shown. */
  salt: string;
}

export interface StoredRevision {
  revision: ConfigRevision;
  etag: string;
  bytes: Uint8Array;
}

export type NewRevision = Pick<ConfigRevision, 'text' | 'by' | 'message' | 'origin' | 'restores' | 'dropped'>;

/** The config in force is damaged. Storing a good one repairs it. */
export class DamagedConfigError extends UnreadableBlobError {
  constructor(
    readonly blob: StoredBlob,
    damage: string,
  ) {
    super(
      CURRENT,
      `${damage}: store a good config with "poolkeeper config set" or "poolkeeper deploy"`,
      damage,
    );
  }
}

interface CurrentConfig {
  revision: ConfigRevision;
  config: Config;
}

function decode(name: string, blob: StoredBlob, reader: ConfigReader): ConfigRevision {
  const stored = decodeVersioned<ConfigRevision>(
    name,
    blob.bytes,
    REVISION_VERSION,
    ({ revision, text, salt }) =>
      typeof revision === 'number' && typeof text === 'string' && typeof salt === 'string',
    1,
  );
  if (stored.version === REVISION_VERSION) return stored;
  let text: string | undefined;
  return {
    ...stored,
    // Only when asked for, since the history lists many revisions and reads none.
    get text() {
      return (text ??= withEarlierMeaning(stored.text, reader));
    },
  };
}

function decodeCurrent(blob: StoredBlob, reader: ConfigReader): ConfigRevision {
  try {
    return decode(CURRENT, blob, reader);
  } catch (error) {
    throw error instanceof UnreadableBlobError && error.damage
      ? new DamagedConfigError(blob, error.damage)
      : error;
  }
}

function ifDamaged<Value>(instead: Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof UnreadableBlobError && error.damage) return instead;
    throw error;
  };
}

/** Every file, or the API, that has given this revision's text. Newest first. */
export function originsOf({ origin, earlierOrigins = [] }: ConfigRevision): Origin[] {
  return origin ? [origin, ...earlierOrigins] : [];
}

/** Each account says which revision it is from, so that a pass can record the one that it used. */
function withRevision(config: Config, configRevision: number): Config {
  const accounts = [...config.accounts].map(
    ([name, account]) => [name, { ...account, configRevision }] as const,
  );
  const targets = config.targets.map((target) => ({ ...target, configRevision }));
  return { ...config, accounts: new Map(accounts), targets };
}

function nameOf(revision: number): string {
  return `${EARLIER}${String(revision).padStart(8, '0')}.json`;
}

/** The config in force and every one before it. */
export class ConfigStore {
  private cached?: { blob: StoredBlob; revision: ConfigRevision };
  private loaded?: CurrentConfig;

  constructor(
    private readonly blobs: BlobsPort,
    private readonly clock: Clock,
    private readonly reader: ConfigReader,
  ) {}

  /** The revision in force, without checking its text, so that one that no longer loads can be replaced. */
  async latest(): Promise<StoredRevision | undefined> {
    const blob = await this.blobs.read(CURRENT, this.cached?.blob);
    if (!blob) return undefined;
    if (blob !== this.cached?.blob) this.cached = { blob, revision: decodeCurrent(blob, this.reader) };
    return { revision: this.cached.revision, etag: blob.etag, bytes: blob.bytes };
  }

  async current(): Promise<CurrentConfig | undefined> {
    const revision = (await this.latest())?.revision;
    if (!revision) return undefined;
    if (this.loaded?.revision.revision !== revision.revision || this.loaded.revision.text !== revision.text) {
      const config = this.reader.requireStored(revision.text, revision.revision);
      this.loaded = { revision, config: withRevision(config, revision.revision) };
    }
    return { revision, config: this.loaded.config };
  }

  /** Whether a later revision has been read here since. It costs no request. */
  isOutdated(revision = Infinity): boolean {
    return revision < (this.loaded?.revision.revision ?? 0);
  }

  /**
   * Stores text that has passed `loadConfig`. Fails with `changed` unless `replaces`, which came from
   * `latest()`, is still in force.
   */
  async save(change: NewRevision, replaces: StoredRevision | undefined): Promise<ConfigRevision> {
    if (replaces) await this.blobs.write(nameOf(replaces.revision.revision), replaces.bytes, 'any');
    const number = (replaces?.revision.revision ?? 0) + 1;
    return this.putInForce(this.stamped(change, number, replaces?.revision), replaces?.etag);
  }

  /** As `save`, over a damaged config. Gives the name of the blob that keeps its bytes. */
  async mend(
    change: NewRevision,
    { blob }: DamagedConfigError,
  ): Promise<{ revision: ConfigRevision; keptAs: string }> {
    const keptAs = `${DAMAGED}${digestOfText(blob.bytes)}.json`;
    await this.blobs.write(keptAs, blob.bytes, 'any');
    const [newest = 0] = await this.numbersKept();
    const last = await this.lastReadable();
    // Earlier releases kept no copy of the revision in force, and its number must not be given out again.
    const number = newest + (last?.origin ? 1 : 2);
    return { revision: await this.putInForce(this.stamped(change, number, last), blob.etag), keptAs };
  }

  /** Records that a file now has the same text as the revision in force. Fails as `save` does. */
  setOrigin({ revision, etag }: StoredRevision, origin: Origin): Promise<ConfigRevision> {
    const earlierOrigins = originsOf(revision).slice(0, MOST_EARLIER_ORIGINS);
    return this.putInForce({ ...revision, version: REVISION_VERSION, origin, earlierOrigins }, etag);
  }

  /** Those below `number` that are still there and whole, newest first. */
  async *before(number: number): AsyncGenerator<ConfigRevision> {
    for (const earlier of await this.numbersKept()) {
      const blob = earlier < number ? await this.blobs.read(nameOf(earlier)) : undefined;
      try {
        if (blob) yield decode(nameOf(earlier), blob, this.reader);
      } catch (error) {
        if (!(error instanceof UnreadableBlobError)) throw error;
      }
    }
  }

  /** The newest revision that can still be read, for when the one in force is damaged. */
  async lastReadable(): Promise<ConfigRevision | undefined> {
    const seen = this.cached?.revision;
    for await (const kept of this.before(Infinity))
      return seen && seen.revision > kept.revision ? seen : kept;
    return seen;
  }

  /** Up to `limit` revisions below `before`, newest first. One that is damaged is given as its number. */
  async history(
    limit: number,
    before: number,
  ): Promise<{ found: (ConfigRevision | number)[]; next?: number }> {
    const latest = await this.latest().catch(ifDamaged(undefined));
    const top = latest?.revision.revision ?? (await this.numbersKept())[0] ?? 0;
    const newest = Math.min(before - 1, top);
    const numbers = Array.from({ length: Math.min(limit, newest) }, (_, index) => newest - index);
    const found = await Promise.all(
      numbers.map(async (number) => {
        if (!latest && number === top) return number;
        return number === top ? latest?.revision : this.kept(number).catch(ifDamaged(number));
      }),
    );
    return {
      found: found.filter((one) => one !== undefined),
      next: newest > limit ? numbers.at(-1) : undefined,
    };
  }

  private async kept(number: number): Promise<ConfigRevision | undefined> {
    const blob = await this.blobs.read(nameOf(number));
    return blob && decode(nameOf(number), blob, this.reader);
  }

  private async numbersKept(): Promise<number[]> {
    const names = await this.blobs.list(EARLIER);
    return names
      .map((name) => Number.parseInt(name.slice(EARLIER.length), 10))
      .filter(Number.isInteger)
      .reverse();
  }

  private stamped(change: NewRevision, number: number, earlier: ConfigRevision | undefined): ConfigRevision {
    return {
      version: REVISION_VERSION,
      revision: number,
      savedAt: isoTime(this.clock.now()),
      salt: earlier?.salt ?? randomBytes(16).toString('hex'),
      ...change,
    };
  }

  private async putInForce(revision: ConfigRevision, etag: string | undefined): Promise<ConfigRevision> {
    const bytes = encodeJson(revision);
    await this.blobs.write(CURRENT, bytes, etag === undefined ? 'absent' : { etag });
    // A backup, in case the current blob is damaged. If this write fails, the next save repeats it.
    await this.blobs.write(nameOf(revision.revision), bytes, 'any').catch((error: unknown) => {
      if (!(error instanceof AzureError)) throw error;
    });
    return revision;
  }

  async revision(number: number): Promise<ConfigRevision | undefined> {
    const latest = (await this.latest())?.revision;
    if (!latest || number >= latest.revision) return number === latest?.revision ? latest : undefined;
    return this.kept(number);
  }
}
