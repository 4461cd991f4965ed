// An account's real pass, as far as its decision. It takes no lease, stores nothing and only reads Azure.
import type { AccountConfig } from '../../config/config.js';
import type { Watched } from '../../config/watched.js';
import { isoTime } from '../../core/clock.js';
import { AzureError } from '../../core/errors.js';
import type { RegionPrices } from '../../core/money.js';
import type { BatchPort } from '../../core/ports/batch.js';
import type { Ports } from '../../core/ports/index.js';
import { Deadlines } from '../../engine/deadlines.js';
import { Pass } from '../../engine/pass.js';
import { paceCalls } from '../../pools/calls/batch-calls.js';
import { CertificateObserver } from '../../pools/certificates/observer.js';
import { underConfigNames } from '../../pools/lineage/named-batch.js';
import type { PoolDecision } from '../../pools/nodes/decision.js';
import { AccountFactsObserver } from '../../pools/pass/observe/account.js';
import type { Observers } from '../../pools/pass/observe/everything.js';
import { ImageObserver } from '../../pools/pass/observe/images.js';
import { PoolObserver } from '../../pools/pass/observe/pools.js';
import { observeAndDecide } from '../../pools/pass/pool-pass.js';
import type { PriceLists } from '../../pools/prices/price-lists.js';
import { referencesIn } from '../../pools/rollout/secrets.js';
import type { AccountState } from '../../pools/state/state.js';

/** For an account that no pass has reached, whose pools therefore carry no mark of ours. */
const NO_INSTALLATION = 'plan';

const READS = /^(list|get|read)|Counts$/;

const NOT_READ = "only an operator's plan reads what the config in force does not name";
const NO_SECRET = 'a plan sends no secret to a source that the config in force does not name';

export interface RehearsalTools {
  services: Pick<Ports, 'accounts' | 'batchAt' | 'clock' | 'vaults'>;
  prices: PriceLists;
  queues: Observers['queues'];
  /** Whether sources of demand and certificates that no pass has read may be read now. */
  readsNewSources: boolean;
}

export interface Rehearsed {
  /** With what its pools have inherited. */
  account: AccountConfig;
  state: AccountState;
  /** By id in lower case. */
  pools: ReadonlyMap<string, PoolDecision>;
  listPrices?: RegionPrices;
}

/** Each read is made once, so that two configs are judged on the same facts. */
function readOnly(port: BatchPort): BatchPort {
  const replies = new Map<string, Promise<unknown>>();
  return new Proxy(port, {
    get:
      (_, method: keyof BatchPort) =>
      (...args: unknown[]) => {
        if (!READS.test(method)) throw new Error(`A plan must not call ${method}.`);
        const key = JSON.stringify([method, args]);
        const reply =
          replies.get(key) ?? (port[method] as (...given: unknown[]) => Promise<unknown>)(...args);
        replies.set(key, reply);
        return reply;
      },
  });
}

/** Outside Batch, the last pass's readings serve. */
function observersFor({ services, queues, readsNewSources }: RehearsalTools): Observers {
  const certificates = new CertificateObserver(services.vaults);
  // A file under review could otherwise have any secret sent to any URL, and leave no trace in the history.
  const whyNotRead = ({ address }: Watched): string | undefined => {
    if (!readsNewSources) return NOT_READ;
    return referencesIn(address).length > 0 ? NO_SECRET : undefined;
  };
  return {
    pools: new PoolObserver(),
    images: new ImageObserver(),
    definitions: { read: async (_, state) => state.definitions },
    certificates: {
      read: async (watched, stored, now) =>
        readsNewSources ? certificates.read(watched, stored, now) : stored && [...stored],
    },
    queues: {
      async read(watched, stored, now) {
        const unread = watched.filter(({ key }) => !stored.some((reading) => reading.key === key));
        const refused = unread.flatMap((one) => {
          const why = whyNotRead(one);
          return why ? { key: one.key, asOf: now, failure: { why, inARow: 0 } } : [];
        });
        const { readings } = await queues.read(
          unread.filter((one) => !whyNotRead(one)),
          [],
          now,
        );
        return { readings: [...stored, ...refused, ...readings], throttled: 0 };
      },
    },
  };
}

/** Gives a function that decides the account's next pass under any config. Either may fail. */
export async function rehearsalOf(
  tools: RehearsalTools,
  accountId: string,
  state: AccountState,
): Promise<(account: AccountConfig) => Promise<Rehearsed>> {
  const { accounts, batchAt, clock } = tools.services;
  const now = clock.now();
  const { budget, lineages, installation = NO_INSTALLATION } = state;
  if (budget?.retryAt !== undefined && now < budget.retryAt)
    throw new AzureError('throttled', `Batch is throttling the account until ${isoTime(budget.retryAt)}.`);
  const facts = await new AccountFactsObserver(accounts, accountId).read(now);
  if (!facts.account.known) throw new AzureError('unavailable', facts.account.why);
  const { batchUrl, location } = facts.account.value;
  const port = underConfigNames(batchAt(batchUrl), lineages);
  const batch = readOnly(paceCalls(port, { budget, clock, deadlines: new Deadlines() }).batch);

  return async (account) => {
    const pass = new Pass({ state, save: () => Promise.resolve() }, () => [], now);
    const { sizes: listPrices } = await tools.prices.read(location, account.currency, now);
    const observers = observersFor(tools);
    const done = await observeAndDecide({ batch, observers, account, facts, listPrices, installation }, pass);
    if (!done) throw new AzureError('unavailable', pass.state.problem?.why ?? 'Its pools cannot be listed.');
    const pools = new Map(done.decision.pools.map((pool) => [pool.state.id.toLowerCase(), pool]));
    return { account: done.account, state: pass.state, pools, listPrices };
  };
}
