// Resolves the names of pools and accounts that messages and routes give.
import {
  type AccountConfig,
  type Config,
  configOfPool,
  entriesOf,
  isGlob,
  type PoolConfig,
} from '../../config/config.js';
import { InputError } from '../../core/errors.js';
import { listSome, nearest, sameName } from '../../core/text.js';
import type { StateStore } from '../../pools/state/stored-format.js';

export interface FoundPool {
  account: AccountConfig;
  config: PoolConfig;
  /** Its id in Batch. */
  id: string;
}

export class PoolLookupError extends InputError {
  constructor(
    readonly problem: 'unknown' | 'ambiguous',
    message: string,
  ) {
    super(message);
  }
}

const BATCH_POOL_ID = /^[\w-]{1,64}$/;

/** By id first, then by key, then by glob. */
function within(account: AccountConfig, name: string): FoundPool[] {
  const byKey = [...account.pools.values()].find((entry) => sameName(entry.name, name));
  const entry =
    account.pools.get(name.toLowerCase()) ??
    byKey ??
    (BATCH_POOL_ID.test(name) ? configOfPool(account, name) : undefined);
  return entry ? [{ account, config: entry, id: isGlob(entry.id) ? name : entry.id }] : [];
}

/** Without a name, every account. */
export function accountsNamed(config: Config | undefined, accountName?: string): AccountConfig[] {
  const all = [...(config?.accounts.values() ?? [])];
  const accounts = all.filter((account) => accountName === undefined || sameName(account.name, accountName));
  if (accountName !== undefined && accounts.length === 0) {
    throw new PoolLookupError(
      'unknown',
      `The config has no account "${accountName}". It has ${listSome(all.map((account) => account.name)) || 'none'}.`,
    );
  }
  return accounts;
}

/** The pool that a message or a route means by its id, or by its key in the config. */
export async function findPool(
  config: Config | undefined,
  states: StateStore,
  name: string,
  accountName?: string,
): Promise<FoundPool> {
  const accounts = accountsNamed(config, accountName);
  let found = accounts.flatMap((account) => within(account, name));
  if (found.length > 1) {
    // Globs in several accounts may match a pool that only one of them has.
    const exists = await Promise.all(
      found.map(
        async ({ account, config: entry, id }) =>
          !isGlob(entry.id) ||
          (await states.read(account.id)).pools.get(id.toLowerCase())?.status !== undefined,
      ),
    );
    if (exists.includes(true)) found = found.filter((_, index) => exists[index]);
  }
  const [only, other] = found;
  if (only && !other) return only;
  if (other) {
    throw new PoolLookupError(
      'ambiguous',
      `Pool "${name}" is in accounts ${listSome(found.map(({ account }) => account.name))}. Say which with "account".`,
    );
  }
  if (isGlob(name))
    throw new PoolLookupError(
      'unknown',
      `"${name}" is a glob. Name one pool: \`poolkeeper status\` lists them.`,
    );
  const meant = nearest(
    name,
    accounts.flatMap(entriesOf).map((entry) => entry.id),
  );
  throw new PoolLookupError(
    'unknown',
    `The config matches no pool "${name}".${meant ? ` Did you mean "${meant}"?` : ''}`,
  );
}
