// A sheet: what one account's pools cost in ten minutes, an hour or a day. Once closed it never changes.
import { DAY, HOUR, MINUTE } from '../../core/clock.js';
import type { Currency } from '../../core/money.js';
import { sameData } from '../../core/plain-data.js';
import type { Labels } from './labels.js';

/** Node time that no job is known to have used. No job's id holds brackets. */
export const [IDLE, STARTING, UNSEEN] = ['(idle)', '(starting)', '(unseen)'] as const;

/** `use` is a job's id or one of the three above. `cost` is null where there was no price. */
export type Line = readonly [
  use: string,
  spot: 0 | 1,
  nodeMs: number,
  cost: number | null,
  estimatedMs: number,
  jobLabels?: Labels,
];

export interface PoolLines {
  id: string;
  currency: Currency;
  labels?: Labels;
  /** No price list had come yet. This names the price that its lines are to get. */
  awaits?: string;
  lines: readonly Line[];
}

export type Span = readonly [from: number, until: number];

/** A stretch of one of `LENGTHS` that begins at a multiple of its length, so tiles nest and never overlap in part. */
export interface Tile {
  at: number;
  length: number;
}

export interface Sheet extends Tile {
  /** The part of the tile that has anything in it. */
  span: Span;
  pools: readonly PoolLines[];
  /** When no pass saw the account. */
  gaps: readonly Span[];
}

export const SHORTEST = 10 * MINUTE;
const LENGTHS = [DAY, HOUR, SHORTEST];

export function tileAt(time: number, length: number): Tile {
  return { at: time - (time % length), length };
}

export function tileKey({ at, length }: Tile): string {
  return `${at} ${length}`;
}

export const endOf = ({ at, length }: Tile): number => at + length;

export function parentOf({ at, length }: Tile): Tile | undefined {
  const longer = LENGTHS.findLast((other) => other > length);
  return longer === undefined ? undefined : tileAt(at, longer);
}

export function childrenOf({ at, length }: Tile): Tile[] {
  const shorter = LENGTHS.find((other) => other < length);
  if (shorter === undefined) return [];
  return Array.from({ length: length / shorter }, (_, index) => tileAt(at + index * shorter, shorter));
}

/** The fewest tiles that hold a span. The last is the shortest tile with `until` in it, which is still open. */
export function tilesOver([from, until]: Span): Tile[] {
  const tiles: Tile[] = [];
  for (let at = tileAt(from, SHORTEST).at; at <= until;) {
    const length = LENGTHS.find((one) => at % one === 0 && at + one <= until) ?? SHORTEST;
    tiles.push({ at, length });
    at += length;
  }
  return tiles;
}

export function overlap([from, until]: Span, [start, end]: Span): number {
  return Math.max(0, Math.min(until, end) - Math.max(from, start));
}

/** In order, with those that touch made one. */
export function joinedSpans(spans: readonly Span[]): Span[] {
  const joined: [number, number][] = [];
  for (const [from, until] of [...spans].sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], until);
    else joined.push([from, until]);
  }
  return joined;
}

/** Nine digits keep sums exact to far less than a cent, and the stored text short. */
export const tidyMoney = (amount: number): number => Math.round(amount * 1e9) / 1e9;

function sumOf(a: Line, b: Line): Line {
  const cost = a[3] === null ? null : tidyMoney(a[3] + (b[3] ?? 0));
  const sum = [a[0], a[1], a[2] + b[2], cost, a[4] + b[4]] as const;
  return a[5] ? [...sum, a[5]] : sum;
}

/** Adds up the items that belong together. `nameOf` narrows the search, and `alike` settles it. */
function combined<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  alike: (a: Item, b: Item) => boolean,
): [Item, ...Item[]][] {
  const byName = new Map<string, [Item, ...Item[]][]>();
  for (const item of items) {
    const groups = byName.get(nameOf(item)) ?? [];
    if (groups.length === 0) byName.set(nameOf(item), groups);
    const group = groups.find(([first]) => alike(first, item));
    if (group) group.push(item);
    else groups.push([item]);
  }
  return [...byName.values()].flat();
}

function mergedLines(lines: readonly Line[]): Line[] {
  const alike = (a: Line, b: Line): boolean =>
    a[1] === b[1] && (a[3] === null) === (b[3] === null) && sameData(a[5], b[5]);
  return combined(lines, ([use]) => use, alike).map((group) => group.reduce(sumOf));
}

/** One sheet for `tile` that holds all of `sheets`, of which there is at least one. */
export function merged({ at, length }: Tile, sheets: readonly Sheet[]): Sheet {
  const pools = combined(
    sheets.flatMap((sheet) => sheet.pools),
    ({ id }) => id,
    (a, b) => a.currency === b.currency && a.awaits === b.awaits && sameData(a.labels, b.labels),
  ).map((parts) =>
    parts.length === 1 ? parts[0] : { ...parts[0], lines: mergedLines(parts.flatMap(({ lines }) => lines)) },
  );
  const span: Span = [
    Math.min(...sheets.map((sheet) => sheet.span[0])),
    Math.max(...sheets.map((sheet) => sheet.span[1])),
  ];
  return { at, length, span, pools, gaps: joinedSpans(sheets.flatMap(({ gaps }) => gaps)) };
}

/** One sheet for each tile that `tileOf` names, oldest first. */
export function mergedBy(sheets: readonly Sheet[], tileOf: (sheet: Sheet) => Tile): Sheet[] {
  const nameOf = (sheet: Sheet): string => `${tileOf(sheet).at} ${tileOf(sheet).length}`;
  return combined(sheets, nameOf, () => true)
    .map((parts) =>
      parts.length === 1 && parts[0].length === tileOf(parts[0]).length
        ? parts[0]
        : merged(tileOf(parts[0]), parts),
    )
    .sort((a, b) => a.at - b.at);
}

export function nodeMsOf({ pools }: Sheet): number {
  let sum = 0;
  for (const { lines } of pools) for (const line of lines) sum += line[2];
  return sum;
}
