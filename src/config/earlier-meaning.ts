// A config that was stored in format 1 was read by YAML's own rules: the key `007` named the pool `7`, and
// `max: 1.000` was 1. Pools, packages and tags may exist under those names, and an upgrade must not leave them
// behind. So its text is respelt to say what it meant, and from there on it is a config like any other.
import { isScalar, type Scalar, visit } from 'yaml';
import { cleanText } from '../core/text.js';
import type { ConfigReader } from './load.js';
import { documentOf, readDocument } from './parse.js';

/** What to write in place of each scalar. */
type Spellings = Map<Scalar, string>;

function respelt(text: string, spellings: Spellings): string {
  const edits = [...spellings].flatMap(([{ range, type }, spelling]) =>
    range ? { range, type, spelling } : [],
  );
  let [result, done] = ['', 0];
  for (const { range, type, spelling } of edits.sort((one, other) => one.range[0] - other.range[0])) {
    const [from, to] = range;
    // A block takes its last line break with it, and `1,000` would look like one number.
    const gap = type === 'BLOCK_FOLDED' ? '\n' : /^,\d/.test(text.slice(to, to + 2)) ? ' ' : '';
    result += text.slice(done, from) + spelling + gap;
    done = to;
  }
  return result + text.slice(done);
}

function spellingOf(value: unknown): string {
  return typeof value === 'boolean' || Number.isFinite(value) ? String(value) : JSON.stringify(String(value));
}

/**
 * Code that a folded comment had swallowed is the one exception: it may be the formula's cap, so it comes back.
 * It was never checked, though, and stays a comment if the config would not load with it.
 */
export function withEarlierMeaning(stored: string, { loadsAsStored }: ConfigReader): string {
  const text = cleanText(stored);
  const composed = documentOf(text);
  const spellings: Spellings = new Map();
  visit(composed.document, {
    Pair(_, { key }) {
      if (!isScalar(key) || key.tag || ['string', 'symbol'].includes(typeof key.value)) return;
      const meant = key.value ?? '';
      if (key.source === String(meant)) return;
      spellings.set(key, spellingOf(meant));
      key.value = String(meant);
    },
  });
  const parsed = readDocument(composed, text);
  if ('problems' in parsed) return stored;

  const folded: Spellings = new Map();
  for (const scalar of parsed.doubts.keys()) spellings.set(scalar, spellingOf(scalar.value));
  for (const [scalar, meant] of parsed.yamlValues) {
    if (typeof meant === 'string') folded.set(scalar, spellingOf(meant));
    else if (String(meant) !== scalar.source || spellings.has(scalar))
      spellings.set(scalar, spellingOf(meant));
  }
  const upgraded = spellings.size > 0 ? respelt(text, spellings) : stored;
  return folded.size === 0 || loadsAsStored(upgraded)
    ? upgraded
    : respelt(text, new Map([...spellings, ...folded]));
}
