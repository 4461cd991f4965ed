// The newest part of an account's ledger. It lives in the account's state, whose ETag lets only one pass book any
// stretch of time: a pass that crashes or loses its lease books nothing, and the next one covers its time.
import { type AccountConfig, configOfPool } from '../../config/config.js';
import { DAY, HOUR, MINUTE } from '../../core/clock.js';
import { total } from '../../core/node-counts.js';
import type { RegionPrices } from '../../core/money.js';
import { batchIdOf, familyOf } from '../../pools/lineage/names.js';
import type { Lineages } from '../../pools/lineage/state.js';
import { atLeast } from '../../scaling/facts/bounds.js';
import { priceOf } from '../../scaling/facts/node-prices.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { GAP_AFTER } from '../history/record.js';
import { labelsOf } from './labels.js';
import { latePriceName, type LatePrices, latePricesAfter } from './late-prices.js';
import { advance, type Meter, type Sighting, unbooked } from './meter.js';
import {
  endOf,
  mergedBy,
  type Sheet,
  SHORTEST,
  type Span,
  type Tile,
  tileAt,
  tileKey,
  tilesOver,
} from './sheet.js';

/** Nodes that are older than the ledger are estimated this far back, which covers a budget's month. */
const REACH_BACK = 31 * DAY;

/** While storage refuses sheets, those that wait are merged from this many on. */
const MOST_WAITING = 24;

export interface Book {
  /** The first pass. */
  began: number;
  /** When the oldest node of the first pass came, from which time on the book has estimates. */
  reachesBackTo?: number;
  /** The last. State that differs only in fields of this name is not stored each time. */
  asOf: number;
  meters: readonly Meter[];
  /** Those that are not known to be filed, oldest first. */
  sheets: readonly Sheet[];
  /** The end of the last sheet that was dropped from here. */
  filedUntil?: number;
  latePrices?: LatePrices;
}

declare module '../../pools/state/state.js' {
  interface AccountState {
    costs?: Book;
  }
}

export interface PassFacts {
  account: AccountConfig;
  lineages: Lineages;
  /** Every pool of the account, whether or not the config matches it. */
  pools: readonly PoolSnapshot[];
  listPrices?: RegionPrices;
  now: number;
}

function sightingOf(snapshot: PoolSnapshot, { account, lineages, listPrices }: PassFacts): Sighting {
  const { info, jobs } = snapshot;
  const batchId = batchIdOf(lineages, info.id);
  const id = familyOf(lineages, batchId) ?? batchId;
  const config = configOfPool(account, id);
  const price = priceOf(config, info, account, listPrices);
  const jobLabels = new Map(
    (jobs.known ? jobs.value : []).map(({ info: job }) => [
      job.id.toLowerCase(),
      labelsOf(job.metadata, account),
    ]),
  );
  return {
    key: `${batchId.toLowerCase()} ${info.createdAt}`,
    terms: {
      id,
      currency: account.currency,
      price: price && { dedicated: price.dedicated, spot: price.spot },
      awaits: price || listPrices ? undefined : latePriceName(info, account.currency),
      labels: labelsOf(info.metadata, account),
      opaque: config?.scale.workers?.runAs === 'daemons' || undefined,
    },
    snapshot,
    labelsOfJob: (job) => jobLabels.get(job.toLowerCase()),
  };
}

const createdAtOf = ({ key }: Meter): number => Number(key.slice(key.lastIndexOf(' ')));

/** A pool that cannot be read goes on as its meter has it, since its size, system and labels are only guesses. */
function asMetered(seen: Sighting, meters: readonly Meter[]): Sighting {
  const { info } = seen.snapshot;
  if (info.unreadable === undefined) return seen;
  const isItsOwn = ({ key }: Meter): boolean =>
    info.createdAt ? key === seen.key : key.split(' ')[0] === seen.key.split(' ')[0];
  const meter = meters.find(isItsOwn);
  if (!meter) return seen;
  const snapshot = { ...seen.snapshot, info: { ...info, current: atLeast(info.current, meter.current) } };
  return { ...seen, key: meter.key, terms: meter.terms, snapshot };
}

function hasNodes({ info, nodes }: PoolSnapshot): boolean {
  return nodes.known ? nodes.value.length > 0 : total(info.current) > 0;
}

/** Just before the oldest of the nodes came. */
function startOfFirstBook({ pools, now }: PassFacts): number {
  let start = now;
  for (const { info, nodes } of pools.filter(hasNodes)) {
    const times = nodes.known ? nodes.value.map(({ allocatedAt }) => allocatedAt) : [info.allocationSince];
    for (const time of times) start = Math.min(start, time - 1);
  }
  return Math.max(start, now - REACH_BACK);
}

function firstBook(facts: PassFacts): Book {
  const start = startOfFirstBook(facts);
  return { began: facts.now, reachesBackTo: start, asOf: start, meters: [], sheets: [] };
}

/** A sheet of no length, just after the first pass. If the book is lost before it files another, the gap still shows. */
export function openingSheet({ began }: Book): Sheet {
  const at = tileAt(began, MINUTE).at + MINUTE;
  return { at, length: 0, span: [at, at], pools: [], gaps: [] };
}

function gapSheets(gap: Span): Sheet[] {
  return tilesOver(gap).flatMap((tile) => {
    const span: Span = [Math.max(gap[0], tile.at), Math.min(gap[1], endOf(tile))];
    return span[1] > span[0] ? { ...tile, span, pools: [], gaps: [span] } : [];
  });
}

/** Each sheet goes into the longest of the tiles that it lies in, so that no two overlap. */
function gathered(sheets: readonly Sheet[], longer: readonly Tile[] = []): Sheet[] {
  const tiles = [...longer, ...sheets].filter(({ length }) => length > SHORTEST);
  const names = new Set(tiles.map(tileKey));
  return mergedBy(
    sheets,
    (sheet) =>
      [DAY, HOUR].map((length) => tileAt(sheet.at, length)).find((tile) => names.has(tileKey(tile))) ?? sheet,
  );
}

/** The hours and days that are over, and of which no part has left the book. */
function wholeTiles({ sheets, filedUntil = -Infinity }: Book, now: number): Tile[] {
  return sheets
    .flatMap(({ at }) => [tileAt(at, HOUR), tileAt(at, DAY)])
    .filter((tile) => tile.at >= filedUntil && endOf(tile) <= now);
}

/** All time before this is in sheets. */
export function earliestUnbooked({ asOf, meters }: Pick<Book, 'asOf' | 'meters'>): number {
  return meters.reduce((earliest, { since }) => Math.min(earliest, since), asOf);
}

/** The book after a pass that has listed the account's pools. */
export function withPass(before: Book | undefined, facts: PassFacts): Book {
  const { now } = facts;
  const earlier = before ?? firstBook(facts);
  // Instances' clocks differ a little, and no time may be booked twice.
  if (now <= earlier.asOf) return earlier;
  const span: Span = [earlier.asOf, now];
  const known = new Map(earlier.meters.map((meter) => [meter.key, meter]));
  const metered = new Set(earlier.meters.map(createdAtOf));
  const sightings = new Map(
    facts.pools
      .filter(
        (pool) => hasNodes(pool) || metered.has(pool.info.createdAt) || pool.info.unreadable !== undefined,
      )
      .map((pool) => asMetered(sightingOf(pool, facts), earlier.meters))
      .map((seen) => [seen.key, seen]),
  );
  const awaiting = [...sightings.values()].flatMap(({ terms, snapshot }) =>
    terms.awaits ? snapshot.info : [],
  );
  const book = {
    ...earlier,
    latePrices: latePricesAfter(before?.latePrices, awaiting, facts.account, facts.listPrices),
  };
  const added = now - book.asOf > GAP_AFTER ? gapSheets(span) : [];
  const moved: Meter[] = [];
  for (const key of new Set([...known.keys(), ...sightings.keys()])) {
    const { meter, sheets } = advance(known.get(key), sightings.get(key), span);
    added.push(...sheets);
    if (meter) moved.push(meter);
  }
  // A sheet closes with its tile, so all of its time must be in it by then. A quiet account has none, and waits a day.
  const bookedUntil = earliestUnbooked({ asOf: now, meters: moved });
  const isDue =
    bookedUntil < tileAt(now, DAY).at ||
    [...book.sheets, ...added].some((sheet) => endOf(sheet) > bookedUntil);
  const { at: open } = tileAt(now, SHORTEST);
  const meters = moved.map((meter) => {
    if (!isDue || meter.since >= open) return meter;
    added.push(...unbooked(meter, open));
    return { ...meter, since: open };
  });
  if (added.length === 0) return { ...book, asOf: now, meters };
  const longer = book.sheets.length > MOST_WAITING ? wholeTiles(book, now) : [];
  return { ...book, asOf: now, meters, sheets: gathered([...book.sheets, ...added], longer) };
}

/** Those that nothing more will be added to. */
export function closedSheets({ sheets, asOf }: Book): Sheet[] {
  return sheets.filter((sheet) => endOf(sheet) <= asOf);
}

export function withoutFiled(book: Book, filedUntil: number): Book {
  const last = closedSheets(book).findLast((sheet) => endOf(sheet) <= filedUntil);
  if (!last) return book;
  return { ...book, sheets: book.sheets.filter(({ at }) => at > last.at), filedUntil: endOf(last) };
}

/** The book as a report reads it: with the meters run on until now, unless passes have stopped. */
export function sheetsUpTo(book: Book, now: number): Sheet[] {
  const stopped = now - book.asOf > GAP_AFTER;
  const until = stopped ? book.asOf : Math.max(now, book.asOf);
  return gathered([...book.sheets, ...book.meters.flatMap((meter) => unbooked(meter, until))]);
}
