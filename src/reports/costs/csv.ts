// A report's rows as CSV that a spreadsheet opens without running anything.
import { printable } from '../../core/text.js';
import type { CostRow, Costs } from '../schemas/costs.js';

/** A spreadsheet takes a cell that begins so for a formula, also after spaces or in full-width letters. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

function cell(value: unknown): string {
  if (typeof value === 'number') return String(value);
  // Where a semicolon separates cells, a spreadsheet ignores quotes that do not begin the line.
  const parts = typeof value === 'string' ? printable(value).split(';') : [];
  const text = parts.map((part) => (FORMULA.test(part.replaceAll('"', '')) ? `'${part}` : part)).join(';');
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** An unknown cost is an empty cell. */
export function costsCsv({
  by,
  rows,
  total,
  currency,
}: Pick<Costs, 'by' | 'rows' | 'total' | 'currency'>): string {
  const columns = ['key', ...(by === 'pool' ? ['account'] : []), ...Object.keys(total)] as (keyof CostRow)[];
  const lines = rows.map((row) => [...columns.map((column) => cell(row[column])), currency]);
  return [[...columns, 'currency'], ...lines].map((cells) => `${cells.join()}\n`).join('');
}
