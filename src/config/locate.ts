// Finds the line and column of what a path of the config leads to.
import { type Alias, type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter } from 'yaml';
import type { Node, Scalar } from 'yaml';
import type { Finding } from './findings.js';

export interface Source {
  text: string;
  document: Document;
  /** The node that each alias stands for. */
  targets: ReadonlyMap<Alias, Node>;
}

interface Position {
  line: number;
  column: number;
}

export function positionFinder(text: string): (offset: number) => Position {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines.addNewLine(at + 1);
  return (offset) => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
}

function childOf(parent: unknown, step: PropertyKey): { key?: unknown; node?: unknown } {
  if (isSeq(parent) && typeof step === 'number') return { node: parent.items[step] };
  if (!isMap(parent)) return {};
  const pair = parent.items.find(({ key }) => isScalar(key) && String(key.value) === step);
  return { key: pair?.key, node: pair?.value ?? pair?.key };
}

/** The node at `path`, or the key of the deepest part of the path that the file has. */
function nodeAt(
  { document, targets }: Source,
  path: readonly PropertyKey[],
  atKey: boolean,
): { node?: Node; exact: boolean } {
  const resolved = (node: unknown): unknown => (isAlias(node) ? targets.get(node) : node);
  let node: unknown = document.contents;
  let key: unknown;
  for (const step of path) {
    const child = childOf(resolved(node), step);
    if (!isNode(child.node)) return { node: [key, node].find(isNode), exact: false };
    ({ key, node } = child);
  }
  const value = resolved(node);
  const pointAtKey = atKey || !isScalar(value) || value.value === null;
  return { node: (pointAtKey ? [key, node] : [value]).find(isNode), exact: !pointAtKey };
}

function offsetOf(text: string, { line, column }: Position): number {
  const before = text.split(/(?<=\r\n|\r(?!\n)|\n)/, line - 1);
  return before.reduce((sum, earlier) => sum + earlier.length, 0) + column - 1;
}

/** How one character other than white space is written between quotes. */
const WRITTEN_CHARACTER = new Map<Scalar['type'], RegExp>([
  ['QUOTE_DOUBLE', /\\u.{4}|\\x..|\\[^]|\S/g],
  ['QUOTE_SINGLE', /''|\S/g],
]);

/**
 * Where a character of a scalar's value stands in the file. Quoting, folding and indentation change
 * only white space and escapes, so the other characters are counted off.
 */
function offsetInScalar(text: string, scalar: Scalar, valueOffset: number): number {
  const [start = 0, end = text.length] = scalar.range ?? [];
  const value = String(scalar.value);
  const isBlock = scalar.type === 'BLOCK_LITERAL' || scalar.type === 'BLOCK_FOLDED';
  const bodyStart = isBlock ? text.indexOf('\n', start) + 1 : scalar.type === 'PLAIN' ? start : start + 1;
  const unit = WRITTEN_CHARACTER.get(scalar.type) ?? /\S/g;
  let toSkip = Math.min(
    value.slice(0, valueOffset).replace(/\s/g, '').length,
    value.replace(/\s/g, '').length - 1,
  );
  for (const match of text.slice(bodyStart, end).matchAll(unit)) {
    if (/^\\([nrt\s]|u000[9ad])$/i.test(match[0])) continue;
    if (toSkip-- === 0) return bodyStart + match.index;
  }
  return start;
}

/** The offset in the file's text that a finding points at. */
export function locate(source: Source, { path, atKey = false, within }: Finding): number {
  const { node, exact } = nodeAt(source, path, atKey);
  return within && exact && isScalar(node)
    ? offsetInScalar(source.text, node, offsetOf(String(node.value), within))
    : (node?.range?.[0] ?? 0);
}
