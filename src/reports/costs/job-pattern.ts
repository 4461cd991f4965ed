// Groups jobs by a pattern such as `job-*-(*)`. It never backtracks, so no pattern can be slow.
import { InputError } from '../../core/errors.js';

const PATTERN = /^[\w*-]*(\([\w*-]+\)[\w*-]*)?$/;

/** Each `*` takes as little as it can. Gives where in `id` each character of `glob` begins, and where it ends. */
function align(glob: string, id: string): number[] | undefined {
  const pieces = glob.split('*');
  const places: number[] = [];
  let at = 0;
  for (const [index, piece] of pieces.entries()) {
    const isLast = index === pieces.length - 1;
    const found = isLast ? id.length - piece.length : index === 0 ? 0 : id.indexOf(piece, at);
    if (found < at || (index === 0 && found > 0) || !id.startsWith(piece, found)) return undefined;
    for (let letter = 0; letter <= piece.length; letter++) places.push(found + letter);
    at = found + piece.length;
  }
  return places;
}

function matcherOf(pattern: string): (id: string) => string | undefined {
  if (pattern === '' || !PATTERN.test(pattern)) {
    throw new InputError(
      `The job pattern "${pattern}" is wrong. Write part of an id, with * for any text and one pair of brackets round the part to group by, such as job-*-(*).`,
    );
  }
  const glob = pattern.replace(/[()]/g, '').toLowerCase();
  const [open, close] = [pattern.indexOf('('), pattern.indexOf(')') - 1];
  return (id) => {
    const places = align(glob, id.toLowerCase());
    return places && (open < 0 ? pattern : id.slice(places[open], places[close]));
  };
}

/** Of patterns with commas between them, the first that matches counts. A job that matches none stands alone. */
export function jobGrouper(patterns: string | undefined): (id: string) => string {
  const matchers = patterns?.split(',').map((pattern) => matcherOf(pattern.trim())) ?? [];
  return (id) => {
    for (const match of matchers) {
      const group = match(id);
      if (group) return group;
    }
    return id;
  };
}
