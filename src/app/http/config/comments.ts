// Comments are places too: people comment a command line out, or note the old password beside the new one.
import { isHiddenField } from '../../../core/secret-places.js';

const HOLDS_HIDDEN_FIELDS =
  /^(startTask|environmentSettings|metadata|headers|webhooks|bearerToken|(protectedS|s)ettings)$/;
const KEY = /\b(\w+)["']?:(?!\S)/g;
/** A line that is commented out keeps its depth, and a list may stand level with its key. */
const INDENT = /^( *)(?:#+ ?)?([ -]*)/;

/** Where the first key of a line ends that is hidden, or has hidden fields below it. */
function endOfOpeningKey(line: string): number | undefined {
  for (const { 0: key, 1: name = '', index } of line.matchAll(KEY))
    if (isHiddenField(name) || HOLDS_HIDDEN_FIELDS.test(name)) return index + key.length;
  return undefined;
}

const isComment = (line = ''): boolean => /^\s*#/.test(line);

/** The numbers of the comment lines that stand directly above a line for which `isHidden` holds. */
function commentsAbove(lines: readonly string[], isHidden: (number: number) => boolean): Set<number> {
  const above = new Set<number>();
  for (let number = lines.length - 1; number > 0; number--)
    if (isComment(lines[number - 1]) && (above.has(number) || isHidden(number))) above.add(number - 1);
  return above;
}

/** For each line, the column from which its comment is hidden, if it is. */
function hiddenColumns(lines: readonly string[]): (number | undefined)[] {
  const aboveField = commentsAbove(lines, (number) => {
    const line = lines[number] ?? '';
    return !isComment(line) && endOfOpeningKey(line.replace(/\s#.*/, '')) !== undefined;
  });
  let openedAt = Infinity;
  const columns = lines.map((line, number) => {
    // A key in such a comment is hidden with it, so it must not decide what else is hidden.
    if (aboveField.has(number)) return 0;
    const [, before = '', after = ''] = INDENT.exec(line) ?? [];
    const depth = before.length + after.length;
    const from = depth > openedAt ? 0 : endOfOpeningKey(line);
    if (depth <= openedAt && /^\s*[^\s#]/.test(line)) openedAt = Infinity;
    if (from !== undefined) openedAt = Math.min(openedAt, depth);
    return from;
  });
  const aboveHidden = commentsAbove(lines, (number) => columns[number] !== undefined);
  return columns.map((column, number) => column ?? (aboveHidden.has(number) ? 0 : undefined));
}

/**
 * For the offset of a comment, gives the offset from which it is hidden, if it is. That goes for all that
 * stands directly above a hidden field, follows its key on the line, or is indented below it, whether or
 * not the field is itself commented out.
 */
export function hiddenComments(text: string): (offset: number) => number | undefined {
  const lines = text.split('\n');
  const columns = hiddenColumns(lines);
  const hiddenFrom = new Map<number, number>();
  let start = 0;
  for (const [number, line] of lines.entries()) {
    const column = columns[number];
    if (column !== undefined) hiddenFrom.set(start, start + column);
    start += line.length + 1;
  }
  return (offset) => {
    const from = hiddenFrom.get(text.lastIndexOf('\n', offset) + 1);
    if (from === undefined) return undefined;
    const margin = /[# -]*/y;
    margin.lastIndex = Math.max(from, offset);
    margin.test(text);
    return margin.lastIndex;
  };
}
