// An account that leaves the config still gets passes, until its pools have been handed back.
import type { AccountConfig, Config } from '../../config/config.js';
import { attempt } from '../../core/reading.js';
import { sameName } from '../../core/text.js';
import type { ConfigRevision, DroppedAccount } from '../../engine/storage/config-store.js';
import type { AccountState } from '../state/state.js';
import type { StateStore } from '../state/stored-format.js';
import { isOurs } from './entries.js';

function isUnfinished({ pools, lineages = [] }: AccountState): boolean {
  const holdsSomething = [...pools.values()].some(
    (pool) => isOurs(pool) || (pool.cordons.length > 0 && pool.missingSince === undefined),
  );
  return holdsSomething || lineages.some(({ moves }) => moves.some(({ resume }) => resume));
}

/**
 * The accounts that still have pools to hand back, or whose state is unreadable. `force` gives up on unreachable
 * ones.
 */
async function unfinished(
  accounts: readonly DroppedAccount[],
  states: StateStore,
  force = false,
): Promise<DroppedAccount[]> {
  const readings = await Promise.all(accounts.map(({ id }) => attempt(() => states.read(id))));
  return accounts.filter((_, index) => {
    const state = readings[index];
    return state?.known ? isUnfinished(state.value) && !(force && state.value.problem) : !force;
  });
}

/** What to store beside a new config. An account that has just gone is kept in any case: a pass may be under way. */
export async function accountsDropped(
  before: { accounts: readonly DroppedAccount[]; dropped?: readonly DroppedAccount[] },
  after: Config,
  states: StateStore,
  force: boolean,
): Promise<DroppedAccount[]> {
  const isGone = ({ id }: DroppedAccount): boolean =>
    ![...after.accounts.values()].some((account) => sameName(account.id, id));
  const justGone = before.accounts.filter(isGone);
  return [
    ...(await unfinished((before.dropped ?? []).filter(isGone), states, force)),
    ...(force ? await unfinished(justGone, states, force) : justGone),
  ];
}

/** The config, with each unfinished account back in it without any pool. */
export async function withDroppedAccounts(
  config: Config,
  { dropped, revision: configRevision }: ConfigRevision,
  states: StateStore,
): Promise<Config> {
  const leaving = dropped ? await unfinished(dropped, states) : [];
  if (leaving.length === 0) return config;
  const accounts = new Map<string, AccountConfig>(config.accounts);
  for (const { id, name: former } of leaving) {
    let name = former;
    while (accounts.has(name)) name += '.old';
    accounts.set(name, {
      id,
      name,
      pools: new Map(),
      globs: [],
      currency: config.currency,
      dropped: true,
      configRevision,
    });
  }
  return { ...config, accounts };
}
