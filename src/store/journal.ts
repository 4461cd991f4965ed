import { type Clock, isoTime } from '../core/clock.js';
import { isFailure, messageOf } from '../core/errors.js';
import type { JournalEntry } from '../core/journal.js';
import type { Log } from '../core/log.js';
import type { BlobsPort } from '../core/ports/blobs.js';
import { redact } from '../core/redact.js';

const FOLDER = 'journal/';
const MAX_UNSTORED = 10_000;
const MAX_APPEND_BYTES = 2 ** 21;

export type NewEntry = Omit<JournalEntry, 'version' | 'time'>;

export interface JournalQuery {
  account?: string;
  pool?: string;
  target?: string;
  kind?: string;
  since?: number;
  until?: number;
  limit: number;
  /** From the page before. */
  cursor?: string;
}

export const CURSOR_PATTERN = /^\d{4}-\d\d-\d\d_\d+$/;

/** A blob per day and account or target, since an append blob takes only 50,000 appends. */
function blobOf({ time, account, target }: JournalEntry): string {
  const owner =
    account === undefined ? (target === undefined ? 'app' : `target-${target}`) : `account-${account}`;
  return `${FOLDER}${time.slice(0, 10)}/${owner}.jsonl`;
}

function dayOf(blob: string): string {
  return blob.slice(FOLDER.length, FOLDER.length + 10);
}

function parseLine(line: string): JournalEntry[] {
  try {
    const entry = JSON.parse(line) as JournalEntry;
    return typeof entry.time === 'string' ? [entry] : [];
  } catch {
    // One damaged line must not hide the rest of the day.
    return [];
  }
}

function matches(
  entry: JournalEntry,
  { account, pool, target, kind, since = -Infinity, until = Infinity }: JournalQuery,
): boolean {
  const time = Date.parse(entry.time);
  return (
    (account === undefined || entry.account === account) &&
    (pool === undefined || entry.pool?.toLowerCase() === pool.toLowerCase()) &&
    (target === undefined || entry.target?.toLowerCase() === target.toLowerCase()) &&
    (kind === undefined || entry.kind === kind) &&
    time >= since &&
    time <= until
  );
}

/** The append-only record of what was done and why. */
export class Journal {
  private unstored: { blob: string; line: string }[] = [];

  constructor(
    private readonly blobs: BlobsPort,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly listener?: (entry: JournalEntry) => void,
  ) {}

  /** Never fails: what storage refuses now goes with the next entries. */
  async record(entries: readonly NewEntry[], at = this.clock.now()): Promise<void> {
    for (const fields of entries) {
      const line = JSON.stringify({ version: 1, time: isoTime(at), ...fields }, (_, value: unknown) =>
        typeof value === 'string' ? redact(value) : value,
      );
      const entry = JSON.parse(line) as JournalEntry;
      this.listener?.(entry);
      this.unstored.push({ blob: blobOf(entry), line: `${line}\n` });
    }
    const appends: { blob: string; line: string }[] = [];
    for (const { blob, line } of this.unstored.splice(0)) {
      const open = appends.findLast((append) => append.blob === blob);
      if (open && open.line.length + line.length < MAX_APPEND_BYTES / 2) open.line += line;
      else appends.push({ blob, line });
    }
    for (const append of appends) {
      await this.append(append.blob, Buffer.from(append.line)).catch((error: unknown) => {
        this.log.warn(`The journal could not be written, and will be tried again: ${messageOf(error)}`);
        this.unstored = [...this.unstored, append].slice(-MAX_UNSTORED);
      });
    }
  }

  /** Newest first. */
  async read(query: JournalQuery): Promise<{ entries: JournalEntry[]; next?: string }> {
    const [cursorDay, cursorIndex] = query.cursor?.split('_') ?? [];
    const firstDay = query.since === undefined ? '' : isoTime(query.since).slice(0, 10);
    const lastDay = cursorDay ?? (query.until === undefined ? '9' : isoTime(query.until).slice(0, 10));
    const blobs = await this.blobs.list(FOLDER);
    const days = [...new Set(blobs.map(dayOf))].filter((day) => day >= firstDay && day <= lastDay).reverse();
    const entries: JournalEntry[] = [];
    for (const day of days) {
      const all = await this.readDay(blobs.filter((blob) => dayOf(blob) === day));
      // Counted from the start of the day, so entries that arrive later do not shift a page.
      const end = day === cursorDay ? Math.min(all.length, Number(cursorIndex)) : all.length;
      for (let index = end - 1; index >= 0; index--) {
        const entry = all[index];
        if (!entry || !matches(entry, query)) continue;
        if (entries.length === query.limit) return { entries, next: `${day}_${index + 1}` };
        entries.push(entry);
      }
    }
    return { entries };
  }

  /** Deletes the days that ended more than `retention` ago. */
  async prune(retention: number): Promise<void> {
    const oldestKept = isoTime(Math.max(0, this.clock.now() - retention)).slice(0, 10);
    for (const blob of await this.blobs.list(FOLDER))
      if (dayOf(blob) < oldestKept) await this.blobs.remove(blob);
  }

  /** A flood of messages can use up a blob's 50,000 appends. The day then goes on in `<name>~2.jsonl`. */
  private async append(blob: string, bytes: Uint8Array, part = 1): Promise<void> {
    try {
      await this.blobs.append(part === 1 ? blob : blob.replace(/\.jsonl$/, `~${part}.jsonl`), bytes);
    } catch (error) {
      if (!isFailure(error, 'conflict') || error.code !== 'BlockCountExceedsLimit') throw error;
      await this.append(blob, bytes, part + 1);
    }
  }

  private async readDay(names: readonly string[]): Promise<JournalEntry[]> {
    const blobs = await Promise.all(names.map((name) => this.blobs.read(name)));
    const lines = blobs.flatMap((blob) =>
      blob ? Buffer.from(blob.bytes).toString().trimEnd().split('\n') : [],
    );
    return lines.flatMap(parseLine).sort((a, b) => (a.time < b.time ? -1 : Number(a.time > b.time)));
  }
}
