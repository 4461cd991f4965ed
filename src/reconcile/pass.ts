import { Custodian } from '../adoption/custodian.js';
import { installationId } from '../adoption/installation.js';
import type { Marker } from '../adoption/marker.js';
import type { Services } from '../app/services.js';
import type { AccountConfig } from '../config/config.js';
import { messageOf } from '../core/errors.js';
import type { BatchPort } from '../core/ports/batch.js';
import { underConfigNames } from '../definitions/named-batch.js';
import type { DefinitionObserver } from '../definitions/observe-definitions.js';
import { withOtherPools, withOverlays } from '../definitions/overlays.js';
import { Replacer, underFamilyName } from '../definitions/replacer.js';
import type { HistoryStore } from '../history/store.js';
import type { AccountSnapshot } from '../scaling/snapshot.js';
import type { Inbox } from '../store/inbox.js';
import type { Journal, NewEntry } from '../store/journal.js';
import type { OpenState, StateStore } from '../store/state-store.js';
import { carryOut } from './act/carry-out.js';
import { paceCalls } from './batch-calls.js';
import { applyCommand, type Command, describeCommand } from './commands.js';
import { accountConditions } from './conditions.js';
import { type AccountDecision, decideAccount, MAX_ROUNDS } from './decide/account.js';
import { actionEntry, conditionEntries, noteWithheld } from './entries.js';
import type { AccountFactsObserver } from './observe/account.js';
import { type CertificateObserver, certificatesOf } from './observe/certificates.js';
import type { ImageObserver } from './observe/images.js';
import { type QueueObserver, queuesOf } from './observe/queues.js';
import type { PoolObserver, PoolsObserved } from './observe/pools.js';
import type { PoolDecision } from './decide/plan-pool.js';
import { nextBudget, retryAfter } from './request-budget.js';
import { settle } from './act/settle.js';
import { type AccountState, withPoolStates } from './state.js';
import type { Stragglers } from './stragglers.js';

/** What outlives a pass. All that it holds in memory is a cache. */
export interface PassTools {
  services: Services;
  states: StateStore;
  journal: Journal;
  history: HistoryStore;
  inbox: Inbox<Command>;
  facts: AccountFactsObserver;
  pools: PoolObserver;
  queues: QueueObserver;
  certificates: CertificateObserver;
  images: ImageObserver;
  stragglers: Stragglers;
  definitions: DefinitionObserver;
}

/** One pass over one account: observe, decide, act. The caller holds the account's lease. */
export class Pass {
  private readonly now: number;
  private readonly entries: NewEntry[] = [];
  private state: AccountState;
  private stored: AccountState;

  constructor(
    private readonly tools: PassTools,
    private readonly account: AccountConfig,
    private readonly open: OpenState,
  ) {
    this.now = tools.services.clock.now();
    this.state = this.stored = open.state;
  }

  async run(): Promise<AccountState> {
    const { inbox, journal } = this.tools;
    try {
      await this.takeCommands();
      const { problem, budget } = this.state;
      if (this.now >= Math.max(problem?.retryAt ?? 0, budget?.retryAt ?? 0)) await this.reconcile();
      await this.save();
    } finally {
      await journal.record(
        this.entries.map((entry) => ({
          account: this.account.name,
          ...underFamilyName(entry, this.state.lineages),
        })),
        this.now,
      );
    }
    if (this.state.lastCommand > this.open.state.lastCommand)
      await inbox.discardThrough(this.state.lastCommand);
    return this.state;
  }

  private async takeCommands(): Promise<void> {
    for (const { number, command } of await this.tools.inbox.after(this.state.lastCommand)) {
      this.state = { ...applyCommand(this.state, command, this.now), lastCommand: number };
      if (command.type !== 'evaluate')
        this.entries.push({
          pool: command.pool,
          kind: command.type,
          by: command.by,
          reason: describeCommand(command),
        });
    }
  }

  private async reconcile(): Promise<void> {
    const facts = await this.tools.facts.read(this.now);
    const batchUrl = facts.account.known ? facts.account.value.batchUrl : this.state.batchUrl;
    if (batchUrl === undefined) {
      this.state = {
        ...this.state,
        problem: { why: facts.account.known ? 'it has no endpoint' : facts.account.why },
      };
      return;
    }
    const installation = this.state.installation ?? (await installationId(this.tools.services.blobs));
    this.state = { ...this.state, batchUrl, installation };
    const { batch, spending } = paceCalls(
      underConfigNames(this.tools.services.batchAt(batchUrl), this.state.lineages),
      { budget: this.state.budget, clock: this.tools.services.clock, stragglers: this.tools.stragglers },
    );
    const custodian = new Custodian(batch, this.account, installation, this.now, (entry) =>
      this.entries.push(entry),
    );
    const decision = await this.observeAndDecide(batch, facts, custodian);
    if (decision) {
      await this.act(batch, decision, custodian.marker);
      const pools = decision.pools.map(({ snapshot }) => snapshot);
      const changed = await custodian.carryOn(pools, this.state, () => this.save());
      this.state = withPoolStates(this.state, changed);
    }
    this.state = await this.tools.history.record(this.account, this.state, decision?.pools ?? [], this.now);
    if (decision) await this.replace(batch, decision.seen);
    const { throttled, budget } = this.state;
    this.state = {
      ...this.state,
      budget: nextBudget(budget, spending),
      throttled: { ...throttled, batch: throttled.batch + spending.throttled },
    };
  }

  private async replace(batch: BatchPort, seen: PoolsObserved): Promise<void> {
    const { account, now, tools } = this;
    const record = (entry: NewEntry): void => void this.entries.push(entry);
    const storeIntent = (state: AccountState): Promise<void> => {
      this.state = state;
      return this.save();
    };
    const replacer = new Replacer(
      { services: tools.services, batch, account, now, record, storeIntent },
      this.state,
    );
    this.state = await replacer.carryOn(seen);
  }

  private async observeAndDecide(
    batch: BatchPort,
    facts: Pick<AccountSnapshot, 'account' | 'vmSizes'>,
    custodian: Custodian,
  ): Promise<(AccountDecision & { seen: PoolsObserved }) | undefined> {
    const { account, now, tools } = this;
    const eager = [...this.state.pools.values()].some((pool) => pool.recount);
    const [observed, { readings, throttled }, certificates, images, definitions] = await Promise.all([
      tools.pools
        .read(batch, withOtherPools(account, this.state.lineages), this.state, now)
        .catch((error: unknown) => ({ error })),
      tools.queues.read(queuesOf(account), this.state.queues, now, eager),
      tools.certificates.read(certificatesOf(account), this.state.certificates, now),
      tools.images.read(batch, this.state.images, now),
      tools.definitions.read(account, this.state, now),
    ]);
    this.state = {
      ...this.state,
      queues: readings,
      certificates,
      images,
      definitions,
      throttled: { ...this.state.throttled, queues: this.state.throttled.queues + throttled },
    };
    if ('error' in observed) {
      const wait = retryAfter(observed.error) || undefined;
      this.state = {
        ...this.state,
        problem: { why: messageOf(observed.error), retryAt: wait && now + wait },
      };
      return undefined;
    }

    this.state = custodian.review(observed.pools, this.state);
    const decide = (pools: AccountSnapshot['pools']): AccountDecision =>
      decideAccount(
        withOverlays(account, this.state, pools, now),
        { ...facts, pools, queues: readings },
        this.state,
        now,
      );
    const decision = decide(observed.pools);
    const doubtful = new Set(
      decision.pools
        .filter(({ actions, snapshot }) => actions.length > 0 && observed.cached.has(snapshot.info.id))
        .map(({ snapshot }) => snapshot),
    );
    if (doubtful.size === 0) return { ...decision, seen: observed };
    const pools = await Promise.all(
      observed.pools.map(async (pool) =>
        doubtful.has(pool) ? { ...pool, nodes: await tools.pools.nodes(batch, pool.info, now) } : pool,
      ),
    );
    const confirmed = decide(pools);
    const stillCached = (pool: PoolDecision): boolean =>
      observed.cached.has(pool.snapshot.info.id) && observed.pools.includes(pool.snapshot);
    return {
      ...confirmed,
      seen: { ...observed, pools },
      pools: confirmed.pools.map((pool) =>
        pool.actions.length > 0 && stillCached(pool) ? { ...pool, actions: [], next: undefined } : pool,
      ),
    };
  }

  private async act(batch: BatchPort, decision: AccountDecision, marker: Marker): Promise<void> {
    this.state = decision.state;
    let pending = decision.pools.map((pool) => noteWithheld(pool, this.entries));
    for (let round = 1; pending.length > 0; round++) {
      this.state = withPoolStates(
        this.state,
        pending.map((pool) => pool.state),
      );
      for (const { state, notes = [] } of pending)
        for (const note of notes) this.entries.push({ pool: state.id, ...note });
      const acting = pending.filter((pool) => pool.actions.length > 0);
      // Intent is stored before anything is done, and storing it fails if another instance has taken over.
      if (acting.length > 0) await this.save();
      const followUps = await Promise.all(
        acting.map((pool) => this.actOnPool(batch, marker, pool, round < MAX_ROUNDS)),
      );
      pending = followUps.filter((pool) => pool !== undefined);
    }
  }

  private async actOnPool(
    batch: BatchPort,
    marker: Marker,
    decision: PoolDecision,
    mayLookAgain: boolean,
  ): Promise<PoolDecision | undefined> {
    const { snapshot, actions, next } = decision;
    let { state } = decision;
    for (const action of actions) {
      const failures = await marker.around(action, snapshot.info, state, (info) =>
        carryOut(batch, info, action, this.tools.services),
      );
      state = settle(state, action, failures, this.now);
      this.entries.push(actionEntry(state.id, action, failures));
    }
    this.state = withPoolStates(this.state, [state]);
    const nodes =
      next && mayLookAgain ? await this.tools.pools.nodes(batch, snapshot.info, this.now) : undefined;
    this.tools.pools.touched(snapshot.info.id);
    return nodes?.known ? next?.({ ...snapshot, nodes }, state) : undefined;
  }

  private async save(): Promise<void> {
    const [before, state] = [this.stored, { ...this.state, asOf: this.now }];
    await this.open.save(state);
    this.state = this.stored = state;
    this.entries.push(...conditionEntries(undefined, accountConditions(before), accountConditions(state)));
    for (const [key, { id, status }] of state.pools) {
      this.entries.push(
        ...conditionEntries(id, before.pools.get(key)?.status?.conditions ?? [], status?.conditions ?? []),
      );
    }
  }
}
