import { distance } from 'fastest-levenshtein';

/** Without a byte order mark, and with each line ending in `\n`. */
export function cleanText(saved: string): string {
  return saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** Counts two swapped letters as one typo, where plain edit distance counts two. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join() === [...b].sort().join() ? 1 : edits;
}

/** The candidate that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > 200) return undefined;
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const apart = slipsBetween(word.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < Math.max(word.length, candidate.length)) {
      best = candidate;
      bestDistance = apart;
    }
  }
  return best;
}

/** Azure's names and ids are the same in any letter case. An absent one matches nothing. */
export function sameName(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.toLowerCase() === b?.toLowerCase();
}

/** `1 node`, `3 nodes`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `BrokenNodes` as `broken nodes`. */
export function codeInWords(code: string): string {
  return code.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
}

/** `a, b, c and 4 more`. */
export function listSome(names: readonly string[], most = 3): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** For someone else's words inside a sentence of ours, which brings its own full stop. */
export function withoutFullStop(text: string): string {
  return text.trimEnd().replace(/\.$/, '');
}

/** Keeps users' text from moving the cursor or starting a line of its own in a terminal or log. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

/** As `printable`, but line breaks stay. */
export function printableLines(text: string): string {
  return text.trimEnd().split('\n').map(printable).join('\n');
}
