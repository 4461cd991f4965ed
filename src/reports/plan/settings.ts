// The settings in which two configs differ.
import { withDefaultsApplied } from '../../config/defaults.js';
import { parseSource } from '../../config/parse.js';
import { changesBetween } from '../../core/changes.js';
import { entriesAt, type Fields, formatPath, isFields, type Path } from '../../core/plain-data.js';
import { hideValues } from '../../core/secret-places.js';
import type { Setting } from '../schemas/review.js';

/** A config's text as plain data, with its defaults in each pool. Undefined where it cannot be parsed. */
export function settingsIn(text: string): Fields | undefined {
  const parsed = parseSource(text);
  return 'value' in parsed && isFields(parsed.value) ? withDefaultsApplied(parsed.value) : undefined;
}

type Difference = ReturnType<typeof changesBetween>[number];

/** A section that is added or removed shows as its single settings. */
function spelledOut(difference: Difference): Difference[] {
  const { path, from, to } = difference;
  const entries = from === undefined || to === undefined ? entriesAt(from ?? to) : [];
  if (entries.length === 0) return [difference];
  return entries.flatMap(([key, value]) =>
    spelledOut({
      path: [...path, key],
      from: from === undefined ? undefined : value,
      to: to === undefined ? undefined : value,
    }),
  );
}

export function changedSettings(before: Fields, after: Fields, reveal: boolean): Setting[] {
  const shown = (value: unknown, path: Path): unknown => (reveal ? value : hideValues(value, path));
  return changesBetween(before, after, [])
    .filter(({ path }) => path[0] !== '$schema')
    .flatMap(spelledOut)
    .map(({ path, from, to }) => ({ path: formatPath(path), from: shown(from, path), to: shown(to, path) }));
}
