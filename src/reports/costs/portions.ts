// Chooses the sheets that cover a period, so that each moment is in exactly one of them.
import { DAY } from '../../core/clock.js';
import { childrenOf, endOf, nodeMsOf, overlap, type Sheet, type Span, type Tile, tileAt } from './sheet.js';

export interface Portion {
  sheet: Sheet;
  /** The part of the sheet that is asked for. Where that is not all, it counts in proportion. */
  span: Span;
}

export type SheetReader = (tile: Tile) => Promise<Sheet | undefined>;

function fits({ at, length }: Tile, [from, until]: Span, longest: number): boolean {
  return length <= longest && from <= at && at + length <= until;
}

async function portionsOf(read: SheetReader, tile: Tile, period: Span, longest: number): Promise<Portion[]> {
  if (overlap([tile.at, endOf(tile)], period) === 0) return [];
  const sheet = await read(tile);
  const children = childrenOf(tile);
  const inDetail = async (): Promise<Portion[]> =>
    (await Promise.all(children.map((child) => portionsOf(read, child, period, longest)))).flat();
  if (!sheet) return inDetail();
  if (!fits(tile, period, longest) && children.length > 0) {
    // Detail is deleted with age, and a gap never had any.
    const parts = (await Promise.all(children.map(read))).filter((part) => !!part);
    if (parts.length > 0 && parts.reduce((sum, part) => sum + nodeMsOf(part), 0) === nodeMsOf(sheet))
      return inDetail();
  }
  const span: Span = [Math.max(period[0], sheet.span[0]), Math.min(period[1], sheet.span[1])];
  return span[1] > span[0] ? [{ sheet, span }] : [];
}

/** For each day of the period, the work that gives its portions. `longest` is the coarsest detail that will do. */
export function portionsByDay(
  read: SheetReader,
  period: Span,
  longest: number,
): (() => Promise<Portion[]>)[] {
  const days: (() => Promise<Portion[]>)[] = [];
  for (let day = tileAt(period[0], DAY); day.at < period[1]; day = tileAt(endOf(day), DAY)) {
    const tile = day;
    days.push(() => portionsOf(read, tile, period, longest));
  }
  return days;
}
