// Answers a question about costs, from the filed sheets and the books in the accounts' states.
import pLimit from 'p-limit';
import type { AccountConfig } from '../../config/config.js';
import { DAY, isoTime } from '../../core/clock.js';
import { InputError } from '../../core/errors.js';
import { sameName } from '../../core/text.js';
import { UnreadableBlobError } from '../../engine/storage/format.js';
import type { StateStore } from '../../pools/state/stored-format.js';
import { GAP_AFTER } from '../history/record.js';
import type { Costs } from '../schemas/costs.js';
import { type Book, sheetsUpTo } from './book.js';
import { isLabelKey } from './labels.js';
import { withLatePrices } from './late-prices.js';
import { portionsByDay, type SheetReader } from './portions.js';
import { endOf, joinedSpans, overlap, parentOf, type Span, type Tile, tileAt, tileKey } from './sheet.js';
import { folderFor, keptSince, type Owner, type SheetStore } from './store.js';
import { type Grouping, type Steps, Tally } from './tally.js';

const DAYS_AT_ONCE = 8;
const MOST_STEPS = 1000;

export interface CostQuery extends Omit<Grouping, 'steps'> {
  from: number;
  until: number;
  /** An account's name. Without it, all that there have been. */
  account?: string;
  /** The length of a step, where each row is to have a series. */
  step?: number;
  limit?: number;
}

export interface Sources {
  sheets: SheetStore;
  states: StateStore;
  /** Those of the config. */
  accounts: readonly AccountConfig[];
  now: number;
}

/** All that is on record of one account. */
interface Records extends Owner {
  filed: readonly Tile[];
  inConfig: boolean;
}

export type CostReport = Omit<Costs, 'budgets'> & {
  /** When the oldest record begins, where that is within the period. */
  recordedFrom: number;
  /** Part of the ledger is damaged, so the sums may be too low. */
  damaged: boolean;
  /** By the value of the label: the pools in which it was paid for. */
  poolsByValue: ReadonlyMap<string, ReadonlySet<string>>;
};

async function recordsOf({ sheets, accounts }: Sources, name: string | undefined): Promise<Records[]> {
  const named = accounts.find((account) => sameName(account.name, name));
  const folders = await sheets.list(named?.id);
  const records = (named ? [named] : accounts).map(({ id, name: own }): Records => {
    const filed = folders.get(folderFor(id)) ?? [];
    folders.delete(folderFor(id));
    return { id, name: own, filed, inConfig: true };
  });
  for (const [folder, filed] of folders) {
    for (const tile of filed.toReversed()) {
      const owner = (await sheets.read(folder, tile))?.account;
      if (!owner) continue;
      records.push({ ...owner, filed, inConfig: false });
      break;
    }
  }
  const chosen = records.filter((one) => name === undefined || sameName(one.name, name));
  if (chosen.length > 0 || name === undefined) return chosen;
  const names = records.map((one) => one.name).join(', ');
  throw new InputError(`There are no costs of an account called "${name}". The accounts are: ${names}.`);
}

/** Time that has no sheet: since the last pass, and between the sheets and a book that was begun afresh. */
function unrecorded({ filed, inConfig }: Records, book: Book | undefined, now: number): Span[] {
  if (!inConfig) return [];
  // An hour that was summed from a few of its parts may hold less than it seems to.
  const sums = new Set(filed.flatMap((tile) => parentOf(tile) ?? []).map(tileKey));
  const parts = filed.filter((tile) => !sums.has(tileKey(tile)));
  const lastEnd = (tiles: readonly Tile[]): number =>
    tiles.reduce((last, tile) => Math.max(last, endOf(tile)), -Infinity);
  const began = book?.began ?? now;
  const spans: Span[] = [[lastEnd(parts.filter(({ at }) => at < began)), began]];
  if (book) spans.push([book.asOf, now]);
  const gaps = spans.filter(([from, until]) => until - from > GAP_AFTER);
  // A fresh book files estimates for the nodes that it finds, which would hide the time before those came.
  const start = book?.reachesBackTo ?? began;
  if (start < began) gaps.push([lastEnd(parts.filter((tile) => endOf(tile) <= start)), start]);
  return gaps.filter(([from, until]) => from > -Infinity && until > from);
}

function stepsOf([from, until]: Span, length: number | undefined): Steps | undefined {
  if (length === undefined) return undefined;
  const { at } = tileAt(from, length);
  const count = Math.max(1, Math.ceil((until - at) / length));
  if (count <= MOST_STEPS) return { from: at, length, count };
  throw new InputError(`A series has at most ${MOST_STEPS} steps. Ask for days, or for a shorter period.`);
}

class Reporter {
  readonly tally: Tally;
  readonly gaps: Costs['gaps'] = [];
  readonly damage = new Set<string>();
  recordedFrom = Infinity;
  private readonly inTurn = pLimit(DAYS_AT_ONCE);

  constructor(
    private readonly sources: Sources,
    private readonly query: CostQuery,
    private readonly period: Span,
    readonly steps: Steps | undefined,
  ) {
    this.tally = new Tally({ ...query, steps });
  }

  async add(records: Records, book: Book | undefined): Promise<void> {
    const { period, query } = this;
    const { now } = this.sources;
    const read = this.readerOf(records, book);
    const gaps = unrecorded(records, book, now);
    // A sheet that reaches the present is whole, though its tile is not over.
    const asked: Span = [period[0], period[1] >= now ? endOf(tileAt(now, DAY)) : period[1]];
    await this.inTurn.map(portionsByDay(read, asked, query.step ?? DAY), async (portionsOfDay) => {
      for (const portion of await portionsOfDay()) {
        this.tally.add(records.name, { ...portion, sheet: withLatePrices(portion.sheet, book?.latePrices) });
        gaps.push(...portion.sheet.gaps);
        this.recordedFrom = Math.min(this.recordedFrom, portion.span[0]);
      }
    });
    this.recordedFrom = Math.min(this.recordedFrom, Math.max(period[0], book?.began ?? Infinity));
    for (const [from, until] of joinedSpans(gaps).filter((gap) => overlap(gap, period) > 0)) {
      const [start, end] = [Math.max(from, period[0]), Math.min(until, period[1])];
      this.gaps.push({ account: records.name, from: isoTime(start), until: isoTime(end) });
    }
  }

  async bookOf({ id }: Owner): Promise<Book | undefined> {
    try {
      return (await this.sources.states.read(id)).costs;
    } catch (error) {
      if (!(error instanceof UnreadableBlobError)) throw error;
      this.damage.add(error.message);
      return undefined;
    }
  }

  /** A sheet may be both filed and still in the book. The filed one is final. */
  private readerOf({ id, filed }: Records, book: Book | undefined): SheetReader {
    const { sheets, now } = this.sources;
    const folder = folderFor(id);
    const isFiled = new Set(filed.map(tileKey));
    const inBook = new Map((book ? sheetsUpTo(book, now) : []).map((sheet) => [tileKey(sheet), sheet]));
    return async (tile) => {
      const sheet = isFiled.has(tileKey(tile)) ? await sheets.read(folder, tile) : undefined;
      if (sheet?.damaged) this.damage.add(sheet.damaged);
      return sheet ?? inBook.get(tileKey(tile));
    };
  }
}

function labelWarnings(by: string, accounts: readonly AccountConfig[]): string[] {
  const key = /^label:(.+)/s.exec(by)?.[1];
  if (key === undefined || accounts.every((account) => isLabelKey(key, account))) return [];
  return [
    `Metadata may hold secrets, so "${key}" is recorded only once the config names it under \`labels\`.`,
  ];
}

export async function costReport(sources: Sources, query: CostQuery): Promise<CostReport> {
  const { by, currency, account, limit } = query;
  const until = Math.min(query.until, sources.now);
  const period: Span = [Math.min(until, Math.max(query.from, keptSince(sources.now))), until];
  const reporter = new Reporter(sources, query, period, stepsOf(period, query.step));
  // The books are read before the list of sheets, since a sheet leaves its book only after it is filed.
  const asked = sources.accounts.filter(({ name }) => account === undefined || sameName(name, account));
  const books = new Map(
    await Promise.all(asked.map(async (one) => [one.id, await reporter.bookOf(one)] as const)),
  );
  await Promise.all(
    (await recordsOf(sources, account)).map(async (records) =>
      reporter.add(records, records.inConfig ? books.get(records.id) : await reporter.bookOf(records)),
    ),
  );
  const { tally, gaps, damage, steps } = reporter;
  const { rows, total, idle } = tally.finish(limit);
  const otherMoney = [...tally.otherCurrencies].map(
    (other) =>
      `Hours that were recorded in ${other} count as unpriced here. Ask for that currency to see them.`,
  );
  return {
    by,
    from: isoTime(period[0]),
    until: isoTime(until),
    currency,
    rows,
    total,
    series: steps && idle && { from: isoTime(steps.from), stepSeconds: steps.length / 1000, idle },
    gaps: gaps.sort((a, b) => (a.from < b.from ? -1 : 1)),
    warnings: [...labelWarnings(by, asked), ...otherMoney, ...damage],
    recordedFrom: Math.min(reporter.recordedFrom, until),
    damaged: damage.size > 0,
    poolsByValue: tally.poolsByValue,
  };
}
