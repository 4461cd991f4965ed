// What the fuzz tests share. FUZZ_TIMES=50 runs each fifty times as long, and FUZZ_SEED=7 gives other cases.
import fc from 'fast-check';

export const FUZZ_TIMEOUT = 600_000;

/** Options for `fc.assert`. */
export function fuzzRuns(numRuns: number) {
  const { FUZZ_SEED = 1, FUZZ_TIMES = 1 } = process.env;
  return { seed: Number(FUZZ_SEED), numRuns: numRuns * Number(FUZZ_TIMES) };
}

/** Places all over a text or list. `fc.nat` would favour the first few. */
const place = fc.noBias(fc.nat());

/** The text with up to four stretches cut out, and one of `pieces` or any text put in their place. */
export function damagedText(text: string, pieces: string[]) {
  const edit = fc.tuple(place, fc.nat(12), fc.oneof(fc.constantFrom(...pieces), fc.string()));
  return fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) =>
    edits.reduce((rest, [position, cut, put]) => {
      const at = position % (rest.length + 1);
      return rest.slice(0, at) + put + rest.slice(at + cut);
    }, text),
  );
}

const slotsOf = (value) =>
  typeof value === 'object' && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
    : [];

const AWKWARD = ['__proto__', 'constructor', '', -1, 1e308, { toString: 1, valueOf: 1 }, [null], [[]]];

/** JSON text of the value with up to four of its parts replaced, by one of `pieces` or by any value. */
export function damagedJson(value: unknown, pieces: unknown[], mayChange = (_holder) => true) {
  const replacement = fc.oneof(fc.constantFrom(...AWKWARD, ...pieces), fc.jsonValue({ maxDepth: 2 }));
  return fc.array(fc.tuple(place, replacement), { minLength: 1, maxLength: 4 }).map((changes) => {
    const copy = JSON.parse(JSON.stringify(value));
    const slots = slotsOf(copy).filter(([holder]) => mayChange(holder));
    for (const [index, part] of changes) {
      const [holder, key] = slots[index % slots.length];
      holder[key] = part;
    }
    return JSON.stringify(copy);
  });
}
