// A config's limits, and the refusals that need no parser. This loads nothing heavy, so a refusal is quick.
import type { Diagnostic } from '../core/diagnostic.js';
import { firstExcess, type Measures } from './measure.js';

export const MAX_CONFIG_BYTES = 4 * 2 ** 20;
export const MAX_POOLS = 5000;
export const MAX_DEPTH = 200;
export const MAX_VALUES = 1_000_000;
export const MAX_CHARACTERS = 64 * 2 ** 20;

const LIMITS: Measures = {
  depth: MAX_DEPTH,
  tokens: 1_000_000,
  aliases: 50_000,
  values: MAX_VALUES,
  pools: MAX_POOLS,
  // Escapes and indentation add to a formula's 64 KB, which are checked exactly later.
  formula: 2 ** 20,
};

export function wholeFileError(code: string, message: string): Diagnostic {
  return { severity: 'error', code, message, line: 1, column: 1 };
}

export const REFUSALS: Record<keyof Measures | 'bytes', Diagnostic> = {
  bytes: wholeFileError('too-large', 'the config is larger than the limit of 4 MB'),
  pools: wholeFileError(
    'too-many-pools',
    'the config names more than the limit of 5,000 pools; cover them with globs',
  ),
  depth: wholeFileError('too-deep', `it nests deeper than the limit of ${MAX_DEPTH}`),
  aliases: wholeFileError('too-large', 'it has more than the limit of 50,000 aliases; use globs'),
  values: wholeFileError(
    'too-large',
    'with its aliases followed and its defaults applied, the config holds more than the limit of a million values or 64 MB',
  ),
  tokens: wholeFileError('too-large', 'it has more than the limit of a million keys, values and brackets'),
  formula: wholeFileError('too-large', 'the formula is larger than the limit of 64 KB'),
};

/** The first limit that a scan of the text finds broken, with its line. Takes text from `cleanText`. */
export function scanForExcess(text: string): Diagnostic | undefined {
  const excess = firstExcess(text, LIMITS);
  if (!excess) return undefined;
  let line = 1;
  for (let at = 0; at < excess.offset; at++) if (text[at] === '\n') line++;
  return { ...REFUSALS[excess.limit], line };
}
