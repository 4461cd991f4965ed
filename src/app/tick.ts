import type { AccountConfig, Config } from '../config/config.js';
import { HOUR, MINUTE, SECOND } from '../core/clock.js';
import { settlesWithin } from '../core/deadline.js';
import { messageOf } from '../core/errors.js';
import { Deadlines } from '../engine/deadlines.js';
import type { Engine } from '../engine/engine.js';
import type { Resource, ResourceState } from '../engine/resource-kind.js';
import type { Keeper } from './keeper/keeper.js';
import { requeueUnsent } from './messages/unsent.js';

/** With more accounts than this, the timer sends a message for each and the platform spreads them over instances. */
const ACCOUNTS_RUN_BY_TIMER = 4;

/** The next tick is armed only when this one ends, so it does not wait long for a slow account. */
const PATIENCE = 8 * SECOND;

const REQUEUE_INTERVAL = 5 * MINUTE;

/** What the timer does every 10 seconds. */
export class Ticker {
  private readonly deadlines = new Deadlines();
  private prunedAt = -Infinity;
  private requeuedAt = -Infinity;

  constructor(private readonly keeper: Keeper) {}

  async tick(): Promise<void> {
    const config = await this.keeper.config();
    if (!config) return;
    const accounts = [...config.accounts.values()];
    const own = (await this.handOut(accounts)) ? [] : accounts;
    const work = [
      ...this.passes(this.keeper.accounts, own),
      ...this.passes(this.keeper.targets, config.targets),
      ...this.housekeeping(config),
      ...this.requeueing(),
    ];
    // Waiting is limited whenever other accounts or targets exist, even if this tick runs only one piece of work.
    await this.finish(work, work.length > 1 || accounts.length + config.targets.length > 1);
  }

  private passes<Entry extends Resource, State extends ResourceState>(
    engine: Engine<Entry, State>,
    resources: readonly Entry[],
  ): Promise<Error | undefined>[] {
    return resources
      .filter((resource) => !engine.isBusy(resource))
      .map((resource) => this.attempt(`${engine.kind.noun} ${resource.name}`, engine.run(resource)));
  }

  private housekeeping(config: Config): Promise<Error | undefined>[] {
    const now = this.keeper.services.clock.now();
    if (now - this.prunedAt < HOUR) return [];
    this.prunedAt = now;
    const { journal, history, states, costs } = this.keeper;
    costs.prune();
    return [
      this.attempt('pruning the journal', journal.prune(config.journal.retention)),
      ...[...config.accounts.values()].map((account) =>
        this.attempt(
          'pruning history',
          history.prune(account, () => states.read(account.id)),
        ),
      ),
    ];
  }

  private requeueing(): Promise<Error | undefined>[] {
    const { services } = this.keeper;
    const now = services.clock.now();
    if (!services.bus || now - this.requeuedAt < REQUEUE_INTERVAL) return [];
    this.requeuedAt = now;
    return [this.attempt('requeueing messages', requeueUnsent(services))];
  }

  /** False where the timer should run the accounts itself. */
  private async handOut(accounts: readonly AccountConfig[]): Promise<boolean> {
    const { bus, clock, log } = this.keeper.services;
    if (!bus || accounts.length <= ACCOUNTS_RUN_BY_TIMER) return false;
    const messages = accounts.map(({ name }) => ({
      body: JSON.stringify({ version: 1, type: 'pass', account: name, askedAt: clock.now() }),
      contentType: 'application/json',
    }));
    try {
      // A send that gets through after all does no harm: a pass that is asked for twice runs once.
      await this.deadlines.read('hand-out', () => bus.port.send(bus.requestQueue, messages));
      return true;
    } catch (error) {
      log.warn(`Passes could not be handed out, so the timer runs them all: ${messageOf(error)}`);
      return false;
    }
  }

  /** Logs a failure under the name of the work, and gives it as a value. */
  private attempt(what: string, work: Promise<unknown>): Promise<Error | undefined> {
    return work.then(
      () => undefined,
      (error: unknown) => {
        const failure = new Error(`${what}: ${messageOf(error)}`);
        this.keeper.services.log.error(failure.message);
        return failure;
      },
    );
  }

  /** Fails the invocation if any part failed, but only after the others have had their turn. */
  private async finish(work: Promise<Error | undefined>[], othersWait: boolean): Promise<void> {
    const outcomes = Promise.all(work);
    if (othersWait && !(await settlesWithin(outcomes, PATIENCE))) return;
    const failures = (await outcomes).filter((outcome) => outcome !== undefined);
    if (failures.length > 0)
      throw new AggregateError(failures, failures.map(({ message }) => message).join('; '));
  }
}
