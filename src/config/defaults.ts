// `defaults`: settings that every pool gets. The dashboard loads this too, so it needs only plain data.
import { at, entriesAt, type Fields, isFields, type Path } from '../core/plain-data.js';

export const POLICIES = ['demand', 'formula', 'fixed'] as const;

/** Sections join key by key. Anything else of the pool's wins whole, and its null takes the default away. */
function merged(given: unknown, own: unknown): unknown {
  if (!isFields(given) || !isFields(own)) return own === undefined ? given : own;
  const keys = [...new Set([...Object.keys(own), ...Object.keys(given)])];
  return Object.fromEntries(
    keys.flatMap((key) => {
      const [fromDefaults, fromPool] = [at(given, key), at(own, key)];
      return fromPool === null && fromDefaults !== undefined ? [] : [[key, merged(fromDefaults, fromPool)]];
    }),
  );
}

function without(fields: unknown, keys: readonly string[]): Fields {
  return Object.fromEntries(entriesAt(fields).filter(([key]) => !keys.includes(key)));
}

/** Less what the pool says in another way, and which would otherwise clash with it or win over it. */
function applicable(defaults: Fields, entry: Fields): Fields {
  const chosen = POLICIES.filter((policy) => (at(entry, 'scale', policy) ?? null) !== null);
  const others = chosen.length > 0 ? POLICIES.filter((policy) => !chosen.includes(policy)) : [];
  return {
    ...without(defaults, at(entry, 'definition', 'startTask') ? ['id', 'startTask'] : ['id']),
    ...(isFields(defaults.scale) && { scale: without(defaults.scale, others) }),
  };
}

function withRepairSpeltOut(entry: Fields): Fields {
  return typeof entry.repair === 'boolean' ? { ...entry, repair: { enabled: entry.repair } } : entry;
}

/** One entry of `pools` as it applies. Both arguments are plain data, as the file has them. */
export function entryWithDefaults(defaults: unknown, written: unknown): unknown {
  const entry = written ?? {};
  if (!isFields(defaults) || !isFields(entry)) return written;
  return merged(withRepairSpeltOut(applicable(defaults, entry)), withRepairSpeltOut(entry));
}

/** The same config without `defaults`. */
export function withDefaultsApplied({ defaults, ...file }: Fields): Fields {
  if (!isFields(defaults) || !isFields(file.pools)) return file;
  const pools = entriesAt(file.pools).map(([name, entry]) => [name, entryWithDefaults(defaults, entry)]);
  return { ...file, pools: Object.fromEntries(pools) };
}

/** Whether what is at `path` within the entry `name` was written in `defaults`. */
export function comesFromDefaults(file: Fields, name: string, path: Path): boolean {
  const entry = at(file, 'pools', name);
  const depth = path.findIndex((_, index) => at(entry, ...path.slice(0, index + 1)) === undefined);
  if (depth < 0 || path.slice(0, depth + 1).some((step) => typeof step === 'number')) return false;
  return at(entryWithDefaults(file.defaults, entry), ...path.slice(0, depth + 1)) !== undefined;
}
