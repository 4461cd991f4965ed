import { posix } from 'node:path';
import { asNumber, asText } from '../../convert/conversions.js';
import { type Operations, replaceAll } from '../../convert/operations.js';
import { regex, regexAll, replace } from './patterns.js';

/** The segmenter's time grows faster than its text. */
const MAX_SEGMENTED = 2000;

/** Terraform counts what a reader takes for one character. */
export function charactersOf(text: string): string[] {
  if (text.length > MAX_SEGMENTED || !/[^\t\n -~]/.test(text)) return [...text];
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

function substring(text: unknown, offset: unknown, length: unknown): string {
  const rest = charactersOf(asText(text)).slice(asNumber(offset));
  return (asNumber(length) < 0 ? rest : rest.slice(0, asNumber(length))).join('');
}

function trim(text: unknown, cutset: unknown): string {
  const [characters, cut] = [[...asText(text)], new Set(asText(cutset))];
  const isKept = (character: string): boolean => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

function withoutEdge(text: string, edge: string, atEnd: boolean): string {
  if (atEnd) return edge && text.endsWith(edge) ? text.slice(0, -edge.length) : text;
  return text.startsWith(edge) ? text.slice(edge.length) : text;
}

export const TEXT: Operations = {
  lower: (text) => asText(text).toLowerCase(),
  upper: (text) => asText(text).toUpperCase(),
  title: (text) => asText(text).replace(/(?<![\p{L}\d_])\p{Ll}/gu, (letter) => letter.toUpperCase()),
  trim,
  trimspace: (text) => asText(text).trim(),
  chomp: (text) => asText(text).replace(/(?<![\r\n])[\r\n]+$/, ''),
  trimprefix: (text, prefix) => withoutEdge(asText(text), asText(prefix), false),
  trimsuffix: (text, suffix) => withoutEdge(asText(text), asText(suffix), true),
  startswith: (text, prefix) => asText(text).startsWith(asText(prefix)),
  endswith: (text, suffix) => asText(text).endsWith(asText(suffix)),
  strcontains: (text, part) => asText(text).includes(asText(part)),
  strrev: (text) => charactersOf(asText(text)).reverse().join(''),
  split: (separator, text) => asText(text).split(asText(separator)),
  indent: (width, text) => replaceAll(asText(text), '\n', '\n'.padEnd(asNumber(width) + 1)),
  substr: substring,
  regex,
  regexall: regexAll,
  replace,
  basename: (path) => posix.basename(asText(path)) || (asText(path) ? '/' : '.'),
  dirname: (path) => posix.dirname(posix.normalize(`${asText(path)}x`)),
};
