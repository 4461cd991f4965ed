import type { NewEntry } from '../store/journal.js';
import type { OpenState } from '../store/state-store.js';
import { accountConditions } from './conditions.js';
import { conditionEntries } from './entries.js';
import { type AccountState, type PoolState, withPoolStates } from './state.js';

/** What a pass has to show so far: the account's state as it now stands, and the entries for the journal. */
export class PassRecord {
  state: AccountState;
  readonly entries: NewEntry[] = [];
  private stored: AccountState;

  constructor(
    private readonly open: OpenState,
    readonly now: number,
  ) {
    this.state = this.stored = open.state;
  }

  update(changes: Partial<AccountState>): void {
    this.state = { ...this.state, ...changes };
  }

  /** The account could not be read. A problem keeps its start for as long as no pass succeeds. */
  cannotRead(why: string, retryAt?: number): void {
    this.update({ problem: { why, since: this.state.problem?.since ?? this.now, retryAt } });
  }

  updatePools(pools: readonly PoolState[]): void {
    this.state = withPoolStates(this.state, pools);
  }

  note(...entries: NewEntry[]): void {
    this.entries.push(...entries);
  }

  /**
   * Stores what has changed, and notes the conditions that came or went with it. Storing fails if another
   * instance has taken over, so awaiting this before a write to Azure also stops a pass that lost its lease.
   */
  async save(): Promise<void> {
    const before = this.stored;
    const state = { ...this.state, asOf: this.now };
    await this.open.save(state);
    this.state = this.stored = state;
    this.note(...conditionEntries(undefined, accountConditions(before), accountConditions(state)));
    for (const [key, { id, status }] of state.pools) {
      const earlier = before.pools.get(key)?.status?.conditions ?? [];
      this.note(...conditionEntries(id, earlier, status?.conditions ?? []));
    }
  }
}
