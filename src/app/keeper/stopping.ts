// When the app is stopped on purpose, it lends its pools to Batch at once, rather than leave that to the watchdog.
import type { AccountConfig, Config } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import { attempt } from '../../core/reading.js';
import { withDroppedAccounts } from '../../pools/ownership/dropped-accounts.js';
import { holdingsOf } from '../../pools/watchdog/contact.js';
import { installationId } from '../../pools/watchdog/installation.js';
import { lendPools, type Loan } from '../../pools/watchdog/lend-pools.js';
import { requireStored } from '../../signals/config.js';
import type { Keeper } from './keeper.js';

async function lendAccount({ states, services }: Keeper, account: AccountConfig): Promise<Loan[]> {
  const { blobs, accounts, batchAt, clock } = services;
  try {
    // Where the state is damaged, the pools' own marks still say enough.
    const state = await states.read(account.id).catch(() => undefined);
    const holdings = state
      ? holdingsOf(account, state)
      : {
          installation: await installationId(blobs),
          account,
          batchUrl: (await accounts.getAccount(account.id)).batchUrl,
          pools: [],
          disabledJobs: [],
        };
    if (!holdings || (state && holdings.pools.length === 0)) return [];
    return await lendPools(batchAt(holdings.batchUrl), holdings, clock.now());
  } catch (error) {
    return [{ pool: `the pools of account ${account.name}`, outcome: 'failed', detail: messageOf(error) }];
  }
}

/** Only the list of accounts is needed, so the last readable revision can stand in for a damaged config. */
async function configToGoBy(keeper: Keeper): Promise<Config | undefined> {
  try {
    return await keeper.config();
  } catch (error) {
    const last = await keeper.configs.lastReadable();
    if (!last) throw error;
    const config = requireStored(last.text, last.revision);
    return withDroppedAccounts(config, last, keeper.states);
  }
}

/** One try for every pool. Call it once the last pass has ended, and again while any is `waiting`. */
export async function lendEverything(keeper: Keeper): Promise<Loan[]> {
  const config = await attempt(() => configToGoBy(keeper));
  if (!config.known) return [{ pool: 'every pool', outcome: 'failed', detail: config.why }];
  const accounts = [...(config.value?.accounts.values() ?? [])];
  return (await Promise.all(accounts.map((account) => lendAccount(keeper, account)))).flat();
}
