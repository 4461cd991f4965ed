// Closed sheets, one blob each. A blob is written once and never changed, so filing a sheet twice does no harm.
import { gzipSync } from 'node:zlib';
import { DAY, HOUR, isoTime, MINUTE } from '../../core/clock.js';
import { isFailure } from '../../core/errors.js';
import { isFields } from '../../core/plain-data.js';
import type { BlobsPort } from '../../core/ports/blobs.js';
import {
  decodeVersioned,
  encodeJson,
  folderOf,
  UnreadableBlobError,
  unzipped,
} from '../../engine/storage/format.js';
import { monthStart } from '../../pools/budgets/month.js';
import { endOf, merged, parentOf, type Sheet, SHORTEST, type Tile } from './sheet.js';

const VERSION = 1;
const ROOT = 'costs/';
const NAME = /^(.+\/)(\d{4}-\d\d-\d\dT\d\d)(\d\d)Z-(\d+)m\.json\.gz$/;

/** Besides the present one. */
const MONTHS_KEPT = 13;

/** How long sheets stay once a longer one holds their time. */
const DETAIL_KEPT = new Map([
  [SHORTEST, 2 * DAY],
  [HOUR, 8 * DAY],
]);

/** About 40 MB, and more than a month of 500 pools and 100,000 jobs. */
const MOST_CACHED_LINES = 300_000;

export interface Owner {
  id: string;
  name: string;
}

/** It names its account, so that it can be reported after the account has left the config. */
export type FiledSheet = Sheet & { account?: Owner; damaged?: string };

export function keptSince(now: number): number {
  return monthStart(now, -MONTHS_KEPT);
}

export function folderFor(accountId: string): string {
  return `${folderOf(accountId).replace(/^[^/]+\//, ROOT)}/`;
}

function blobFor(folder: string, { at, length }: Tile): string {
  return `${folder}${isoTime(at).slice(0, 16).replace(':', '')}Z-${length / MINUTE}m.json.gz`;
}

function isWhole({ span, pools, gaps }: Record<string, unknown>): boolean {
  const isPool = (pool: unknown): boolean => isFields(pool) && Array.isArray(pool.lines);
  return Array.isArray(span) && Array.isArray(gaps) && Array.isArray(pools) && pools.every(isPool);
}

const sizeOf = ({ pools }: Sheet): number => pools.reduce((sum, { lines }) => sum + lines.length + 1, 1);

export class SheetStore {
  /** The one used longest ago comes first. */
  private readonly cache = new Map<string, FiledSheet>();
  private cachedLines = 0;

  constructor(private readonly blobs: BlobsPort) {}

  /** The filed tiles by folder, oldest first: of one account, or of all that there have been. */
  async list(accountId?: string): Promise<Map<string, Tile[]>> {
    const folders = new Map<string, Tile[]>();
    for (const name of await this.blobs.list(accountId === undefined ? ROOT : folderFor(accountId))) {
      const [, folder, hour, minute, minutes] = NAME.exec(name) ?? [];
      if (folder === undefined) continue;
      const tiles = folders.get(folder) ?? [];
      tiles.push({ at: Date.parse(`${hour}:${minute}Z`), length: Number(minutes) * MINUTE });
      folders.set(folder, tiles);
    }
    return folders;
  }

  /** A damaged sheet reads as a gap, so that it does not hide the other 13 months. */
  async read(folder: string, tile: Tile): Promise<FiledSheet | undefined> {
    const name = blobFor(folder, tile);
    const cached = this.cache.get(name);
    if (cached) return this.remember(name, cached);
    const blob = await this.blobs.read(name);
    try {
      return blob && this.remember(name, decodeVersioned(name, unzipped(blob.bytes), VERSION, isWhole));
    } catch (error) {
      if (!(error instanceof UnreadableBlobError) || error.damage === undefined) throw error;
      const span = [tile.at, endOf(tile)] as const;
      return { ...tile, span, pools: [], gaps: [span], damaged: error.message };
    }
  }

  async file({ id, name }: Owner, sheet: Sheet): Promise<void> {
    const bytes = gzipSync(encodeJson({ version: VERSION, account: { id, name }, ...sheet }), { level: 1 });
    await this.blobs.write(blobFor(folderFor(id), sheet), bytes, 'absent').catch((error: unknown) => {
      if (!isFailure(error, 'changed')) throw error;
    });
  }

  /** Sums sheets into hours and days. All of the account's time before `filedUntil` must have been filed. */
  async sumUp(account: Owner, filedUntil: number): Promise<void> {
    const folder = folderFor(account.id);
    const tiles = (await this.list(account.id)).get(folder) ?? [];
    const names = new Set(tiles.map((tile) => blobFor(folder, tile)));
    for (const length of DETAIL_KEPT.keys()) {
      const due = new Map<number, { parent: Tile; parts: Tile[] }>();
      for (const tile of tiles) {
        const parent = tile.length === length && parentOf(tile);
        if (!parent || endOf(parent) > filedUntil || names.has(blobFor(folder, parent))) continue;
        due.set(parent.at, { parent, parts: [...(due.get(parent.at)?.parts ?? []), tile] });
      }
      for (const { parent, parts } of due.values()) {
        const sheets = (await Promise.all(parts.map((part) => this.read(folder, part)))).filter(
          (sheet) => !!sheet,
        );
        // Parts go only once someone else has summed them.
        if (sheets.length < parts.length) return;
        await this.file(account, merged(parent, sheets));
        tiles.push(parent);
      }
    }
  }

  /** Deletes what is older than 13 months, and old detail that a longer sheet holds. */
  async prune(now: number): Promise<void> {
    for (const [folder, tiles] of await this.list()) {
      const names = new Set(tiles.map((tile) => blobFor(folder, tile)));
      const isSummed = (tile: Tile): boolean => {
        const parent = parentOf(tile);
        return parent !== undefined && (names.has(blobFor(folder, parent)) || isSummed(parent));
      };
      for (const tile of tiles) {
        const isOldDetail = now - endOf(tile) > (DETAIL_KEPT.get(tile.length) ?? Infinity) && isSummed(tile);
        if (isOldDetail || endOf(tile) <= keptSince(now)) await this.blobs.remove(blobFor(folder, tile));
      }
    }
  }

  private remember(name: string, sheet: FiledSheet): FiledSheet {
    if (!this.cache.delete(name)) this.cachedLines += sizeOf(sheet);
    this.cache.set(name, sheet);
    for (const [oldest, dropped] of this.cache) {
      if (this.cachedLines <= MOST_CACHED_LINES) break;
      this.cache.delete(oldest);
      this.cachedLines -= sizeOf(dropped);
    }
    return sheet;
  }
}
