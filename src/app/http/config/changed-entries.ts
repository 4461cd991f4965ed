// Finds the pool entries to which a revision of the config gives something new to roll out.
import { type Config, configOfPool, entriesOf, type PoolConfig } from '../../../config/config.js';
import { attempt } from '../../../core/reading.js';
import { sameName } from '../../../core/text.js';
import type { ConfigStore } from '../../../engine/storage/config-store.js';
import { configuredId } from '../../../pools/rollout/revision.js';
import { requireStored } from '../../../signals/config.js';

/** The same for two entries that would give nodes the same. Undefined for one that gives them nothing. */
function rolloutKey(entry: PoolConfig | undefined): string | undefined {
  if (!entry || entry.mode === 'observe') return undefined;
  const id = configuredId(entry);
  return id === undefined && entry.certificates.length === 0
    ? undefined
    : JSON.stringify([id, entry.certificates]);
}

async function configOf(configs: ConfigStore, number: number): Promise<Config | undefined> {
  const revision = number > 0 ? await configs.revision(number) : undefined;
  return revision && requireStored(revision.text, number);
}

/** Gives their keys in the file. Where the revision before cannot be read, all that it rolls out is new. */
export async function entriesToRollOut(
  configs: ConfigStore,
  config: Config,
  revision: number,
): Promise<string[]> {
  const before = await attempt(() => configOf(configs, revision - 1));
  const earlierAccounts = before.known && before.value ? [...before.value.accounts.values()] : [];
  const names = [...config.accounts.values()].flatMap((account) => {
    const earlier = earlierAccounts.find(({ id }) => sameName(id, account.id));
    // The earlier entries count too: a pool that loses its own entry may now match a glob.
    return [...entriesOf(account), ...(earlier ? entriesOf(earlier) : [])].flatMap(({ id }) => {
      const entry = configOfPool(account, id);
      const key = rolloutKey(entry);
      return entry && key !== undefined && key !== rolloutKey(earlier && configOfPool(earlier, id))
        ? entry.name
        : [];
    });
  });
  return [...new Set(names)];
}
