// One pass over one account. Start here: each step below leads to the folder that does it.
import type { AccountConfig } from '../../config/config.js';
import type { NotifySettings } from '../../config/notify.js';
import type { RegionPrices } from '../../core/money.js';
import type { BatchPort } from '../../core/ports/batch.js';
import type { Ports } from '../../core/ports/index.js';
import type { Deadlines } from '../../engine/deadlines.js';
import type { Pass } from '../../engine/pass.js';
import type { ConfigStore } from '../../engine/storage/config-store.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { paceCalls } from '../calls/batch-calls.js';
import { nextBudget, throttledIn } from '../calls/request-budget.js';
import { RetiredStoreWatch } from '../certificates/retired-store.js';
import { secretsWithin } from '../definitions/secrets.js';
import { underConfigNames } from '../lineage/named-batch.js';
import type { PoolDecision } from '../nodes/decision.js';
import type { PriceLists } from '../prices/price-lists.js';
import { Replacer } from '../replacement/replacer.js';
import { type AccountState, withProblem } from '../state/state.js';
import { holdingsOf, keepInContact } from '../watchdog/contact.js';
import { installationId } from '../watchdog/installation.js';
import type { AccountDecision } from './decide/account.js';
import { watchJobQuota } from './job-quota.js';
import type { AccountFacts, AccountFactsObserver } from './observe/account.js';
import type { Observers } from './observe/everything.js';
import type { PoolsObserved } from './observe/pools.js';
import { passOverPools } from './pool-pass.js';
import type { RequestQueueWatch } from './request-queue.js';
import { StepGuard } from './step-guard.js';

export interface HistoryRecorder {
  /** Adds what a pass saw, and gives the state to store. */
  record(
    account: AccountConfig,
    state: AccountState,
    seen: readonly PoolDecision[],
    now: number,
  ): Promise<AccountState>;
}

export interface CostRecorder {
  /** Books the time since the last pass, and gives the state to store. It never fails, and does no I/O. */
  record(
    state: AccountState,
    facts: { account: AccountConfig; pools: readonly PoolSnapshot[]; listPrices?: RegionPrices; now: number },
  ): AccountState;
}

/** What every account's passes have in common. */
export interface SharedTools extends Pick<Observers, 'queues' | 'certificates'> {
  services: Ports;
  configs: ConfigStore;
  history: HistoryRecorder;
  costs: CostRecorder;
  prices: PriceLists;
}

/** What is kept from one pass to the next. It is only a cache. */
export interface PassTools extends SharedTools, Observers {
  facts: AccountFactsObserver;
  requestQueue: RequestQueueWatch;
  deadlines: Deadlines;
}

/** Observes, decides and acts. The engine has taken the account's lease, state and commands. */
export class AccountPass {
  private readonly now: number;
  /** As configured at first. Once pools are reviewed, also with what they have inherited. */
  private account: AccountConfig;
  private readonly guard = new StepGuard();

  constructor(
    private readonly tools: PassTools,
    private readonly configured: AccountConfig,
    private readonly pass: Pass<AccountState>,
  ) {
    this.now = pass.now;
    this.account = configured;
  }

  async run(): Promise<void> {
    const { problem, budget } = this.pass.state;
    if (this.now >= Math.max(problem?.retryAt ?? 0, budget?.retryAt ?? 0)) await this.reachBatch();
    // A pass that only waits out throttling has not used the config.
    else if (!problem) return;
    // Set last, so that a save earlier in the pass does not claim it.
    this.pass.update({ configRevision: this.configured.configRevision });
  }

  /** Finds the account's endpoint, and reconciles through it within the request budget. */
  private async reachBatch(): Promise<void> {
    const { pass } = this;
    const { services, deadlines } = this.tools;
    const facts = await this.tools.facts.read(this.now);
    const batchUrl = facts.account.known ? facts.account.value.batchUrl : pass.state.batchUrl;
    if (batchUrl === undefined) {
      const why = facts.account.known ? 'it has no endpoint' : facts.account.why;
      pass.state = withProblem(pass.state, why, this.now);
      return;
    }
    const installation = pass.state.installation ?? (await installationId(services.blobs, services.watchdog));
    pass.update({ batchUrl, installation });

    const { budget, lineages } = pass.state;
    const port = underConfigNames(services.batchAt(batchUrl), lineages);
    const { batch, spending } = paceCalls(port, { budget, clock: services.clock, deadlines });
    const retiredStore = new RetiredStoreWatch(batch, pass.state.refusedForCertificates);
    await this.reconcile(retiredStore.batch, facts, installation);
    const refusedForCertificates = await retiredStore.findings();
    const { throttled } = pass.state;
    pass.update({
      refusedForCertificates,
      budget: nextBudget(budget, spending),
      throttled: { ...throttled, batch: throttled.batch + throttledIn(spending) },
    });
  }

  private async reconcile(batch: BatchPort, facts: AccountFacts, installation: string): Promise<void> {
    const { pass, tools, guard, configured: account } = this;
    const { services, deadlines } = tools;
    const vaults = secretsWithin(deadlines, services.vaults);
    const ports = { batch, clock: services.clock, vaults, observers: tools };
    const listPrices = await this.readPrices(facts);
    const done = await passOverPools({ ...ports, account, facts, listPrices, installation, guard }, pass);
    if (!done) return;

    const { decision, seen } = done;
    this.account = done.account;
    const unread = decision.pools.flatMap(({ snapshot: { info, nodes } }) => (nodes.known ? [] : info.id));
    pass.update({ nodesUnread: unread.length > 0 ? unread : undefined });
    pass.update({ jobQuota: watchJobQuota(facts.account, seen.jobs, pass.state.jobQuota) });
    pass.update({
      requestsWaitingSince: tools.requestQueue.waitingSince(pass.state.requestsWaitingSince, this.now),
    });
    pass.state = tools.costs.record(pass.state, { account, pools: seen.pools, listPrices, now: this.now });
    await this.recordHistory(decision);
    await this.advanceReplacements(batch, seen);
    pass.state = this.guard.withFailures(pass.state);
    await this.tellWatchdog();
  }

  private async readPrices({ account }: AccountFacts): Promise<RegionPrices | undefined> {
    const region = account.known ? account.value.location : this.pass.state.prices?.region;
    if (region === undefined) return undefined;
    const { origin, sizes } = await this.tools.prices.read(region, this.configured.currency, this.now);
    this.pass.update({ prices: origin });
    return sizes;
  }

  private async tellWatchdog(): Promise<void> {
    const { pass } = this;
    const { services, deadlines, configs } = this.tools;
    const holdings = services.watchdog && holdingsOf(this.account, pass.state);
    const notify = async (): Promise<NotifySettings | undefined> => (await configs.current())?.config.notify;
    const line = services.watchdog && { blobs: services.watchdog, deadlines, notify };
    pass.update({
      watchdog: line && holdings && (await keepInContact(line, holdings, pass.state.watchdog, this.now)),
    });
  }

  private async recordHistory(decision: AccountDecision): Promise<void> {
    const { pass } = this;
    await this.guard.forPools("recording the pool's history", decision.pools, async (some) => {
      pass.state = await this.tools.history.record(this.account, pass.state, some, this.now);
    });
  }

  private async advanceReplacements(batch: BatchPort, seen: PoolsObserved): Promise<void> {
    const { account, now, pass } = this;
    const replacer = new Replacer(
      {
        services: this.tools.services,
        deadlines: this.tools.deadlines,
        batch,
        account,
        now,
        record: (entry) => pass.note(entry),
        storeIntent(state) {
          pass.state = state;
          return pass.save();
        },
      },
      pass.state,
    );
    const concerned = pass.state.lineages?.map(({ name }) => name) ?? [];
    await this.guard.once('moving replacements on', concerned, async () => {
      pass.state = await replacer.carryOn(seen);
    });
  }
}
