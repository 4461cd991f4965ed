// The hidden values in the signals that are kept for a pool's hand-back: their URLs' queries and their headers.
import type { WatchedSignal } from '../../config/watched.js';
import { AzureError } from '../../core/errors.js';
import { isFields, type Path } from '../../core/plain-data.js';
import { hideText, placeAt } from '../../core/secret-places.js';
import { isConfigPointer } from '../../engine/config-pointer.js';
import type { SecretStore } from '../../engine/secret-store.js';
import { type AccountState, type PoolState, withPoolStates } from '../state/state.js';

type Change = (value: unknown, path: Path) => unknown;

function mapLeaves(value: unknown, path: Path, change: Change): unknown {
  if (!isFields(value) || isConfigPointer(value)) return change(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapLeaves(child, [...path, key], change)]),
  );
}

/** Each value of each kept signal's address goes through `change`, with the path that it has in a config. */
function mapAddresses(state: AccountState, change: Change): AccountState {
  const changed = [...state.pools.values()].flatMap((pool): PoolState[] => {
    if (!pool.lastEntry?.signals) return [];
    const signals = pool.lastEntry.signals.map(([name, signal]): [string, WatchedSignal] => {
      const address = mapLeaves(signal.address, ['signals', name, signal.address.kind], change);
      return [name, { ...signal, address } as WatchedSignal];
    });
    return [{ ...pool, lastEntry: { ...pool.lastEntry, signals } }];
  });
  return withPoolStates(state, changed);
}

function valuesWhere(state: AccountState, holds: (value: unknown, path: Path) => boolean): unknown[] {
  const found = new Set<unknown>();
  mapAddresses(state, (value, path) => holds(value, path) && found.add(value));
  return [...found];
}

export async function withSignalPointers(state: AccountState, store: SecretStore): Promise<AccountState> {
  const hidden = valuesWhere(
    state,
    (value, path) => typeof value === 'string' && hideText(value, placeAt(path)) !== value,
  );
  const pointers = await store.pointersFor(hidden as string[]);
  return pointers.size === 0 ? state : mapAddresses(state, (value) => pointers.get(value) ?? value);
}

/** A signal that keeps a pointer cannot be read, so its pool goes on waiting for its workers. */
export async function withSignalTexts(state: AccountState, store: SecretStore): Promise<AccountState> {
  const texts = await store.textsFor(valuesWhere(state, isConfigPointer)).catch((error: unknown) => {
    if (error instanceof AzureError) return undefined;
    throw error;
  });
  if (!texts?.size) return state;
  return mapAddresses(state, (value) =>
    isConfigPointer(value) ? (texts.get(value.digest) ?? value) : value,
  );
}
