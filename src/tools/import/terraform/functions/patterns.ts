// Terraform's regular expressions are RE2's, which never backtrack.
import { RE2JS, RE2JSException } from 're2js';
import { asText, fail, TooMuchError } from '../../convert/conversions.js';
import type { Budget } from '../../convert/model.js';
import { replaceAll } from '../../convert/operations.js';

const MAX_PATTERN = 2000;

interface Match {
  start: number;
  end: number;
  /** The whole match, then each group. */
  groups: (string | null)[];
}

function compile(pattern: string, budget: Budget): RE2JS {
  if (pattern.length > MAX_PATTERN)
    throw new TooMuchError(`has a pattern longer than the limit of ${MAX_PATTERN} characters`);
  try {
    const compiled = RE2JS.compile(pattern);
    budget.spend(1000 + 50 * compiled.programSize());
    return compiled;
  } catch (error) {
    if (error instanceof RE2JSException) fail('has a pattern that is not valid');
    throw error;
  }
}

function* matchesOf(pattern: RE2JS, text: string, budget: Budget): Generator<Match> {
  const matcher = pattern.matcher(text);
  for (let done = -1; ; done = matcher.end()) {
    // Each search may read all the rest of the text.
    budget.spend(20 + (pattern.programSize() * (text.length - done)) / 4);
    if (!matcher.find()) return;
    // Go skips an empty match that touches the one before it.
    if (matcher.end() === done) continue;
    const groups = Array.from({ length: pattern.groupCount() + 1 }, (_, index) => matcher.group(index));
    yield { start: matcher.start(), end: matcher.end(), groups };
  }
}

function captured(pattern: RE2JS, { groups }: Match): unknown {
  const named = Object.entries(pattern.namedGroups());
  if (!named.length) return groups.length > 1 ? groups.slice(1) : groups[0];
  if (named.length < pattern.groupCount()) fail('mixes named and unnamed groups');
  return Object.fromEntries(named.map(([name, index]) => [name, groups[index]]));
}

export function regex(this: Budget, source: unknown, text: unknown): unknown {
  const pattern = compile(asText(source), this);
  const [first] = matchesOf(pattern, asText(text), this);
  return first ? captured(pattern, first) : fail('finds no match');
}

export function regexAll(this: Budget, source: unknown, text: unknown): unknown[] {
  const pattern = compile(asText(source), this);
  return [...matchesOf(pattern, asText(text), this)].map((match) => captured(pattern, match));
}

export function replace(this: Budget, given: unknown, part: unknown, replacement: unknown): string {
  const [text, source] = [asText(given), /^\/([^]*)\/$/.exec(asText(part))?.[1]];
  if (source === undefined) return replaceAll(text, asText(part), asText(replacement));
  const pattern = compile(source, this);
  const numbers = new Map(Object.entries(pattern.namedGroups()));
  let [result, done] = ['', 0];
  for (const { start, end, groups } of matchesOf(pattern, text, this)) {
    const filled = asText(replacement).replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (_, braced, bare) => {
      const name = String(braced ?? bare ?? '');
      return name ? this.charge(groups[numbers.get(name) ?? Number(name)] ?? '') : '$';
    });
    result += text.slice(done, start) + this.charge(filled);
    done = end;
  }
  return result + text.slice(done);
}

const GLOB = /\*\*\/|\*\*|[*?{}]|\[[^\]]+\]|[^]/g;
const IN_GLOB = new Map([
  ['**/', '(?:.*/)?'],
  ['**', '.*'],
  ['*', '[^/]*'],
  ['?', '[^/]'],
  ['{', '(?:'],
  ['}', ')'],
]);

/** The paths that a pattern of `fileset` matches. */
export function matchingGlob(glob: string, paths: readonly string[], budget: Budget): string[] {
  const source = glob.slice(0, MAX_PATTERN + 1).replace(GLOB, (piece, at: number) => {
    if (piece === ',') return /^[^{]*\}/.test(glob.slice(at)) ? '|' : piece;
    return IN_GLOB.get(piece) ?? (piece.length > 1 ? piece.replace('[!', '[^') : RE2JS.quote(piece));
  });
  const pattern = compile(`^(?:${source})$`, budget);
  return paths.filter((path) => !matchesOf(pattern, path, budget).next().done);
}
