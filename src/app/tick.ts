import type { AccountConfig, Config } from '../config/config.js';
import { HOUR, MINUTE, SECOND } from '../core/clock.js';
import { settlesWithin } from '../core/deadline.js';
import { messageOf } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';
import type { Resource, ResourceState } from '../engine/resource-kind.js';
import { HandOut } from './hand-out.js';
import type { Keeper } from './keeper/keeper.js';
import { requeueUnsent } from './messages/unsent.js';

/** The next tick is armed only when this one ends, so it does not wait long for a slow account. */
const PATIENCE = 8 * SECOND;

const REQUEUE_INTERVAL = 5 * MINUTE;

/** What the timer does every 10 seconds. */
export class Ticker {
  private readonly handOut: HandOut;
  private prunedAt = -Infinity;
  private requeuedAt = -Infinity;

  constructor(private readonly keeper: Keeper) {
    this.handOut = new HandOut(keeper);
  }

  async tick(): Promise<void> {
    const current = await this.keeper.current();
    if (!current) return;
    const { config, revision } = current;
    const accounts = [...config.accounts.values()];
    const work = [
      ...((await this.handOut.send(accounts))
        ? accounts.map((account) => this.passIfOverdue(account, Date.parse(revision.savedAt)))
        : this.passes(this.keeper.accounts, accounts)),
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
    const { journal, history, states } = this.keeper;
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

  private async passIfOverdue(account: AccountConfig, configuredAt: number): Promise<Error | undefined> {
    if (!(await this.handOut.isOverdue(account, configuredAt))) return undefined;
    return this.passes(this.keeper.accounts, [account])[0];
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
