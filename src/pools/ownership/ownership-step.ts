// The part of a pass that adopts, releases and marks pools. It acts after the rest of the pass, so a pool keeps
// its size in the pass that adopts it.
import { type AccountConfig, configOfPool } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { asAzureError, isFailure, messageOf } from '../../core/errors.js';
import { sameData } from '../../core/plain-data.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { NOT_SENT, UNANSWERED } from '../../engine/deadlines.js';
import type { NewEntry } from '../../engine/storage/journal.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { familyOfOther } from '../lineage/names.js';
import { afterFailure, afterSuccess, failingCall, pausedWhileUnanswered } from '../state/failing-calls.js';
import { type AccountState, type PoolState, poolStateOf, withPoolStates } from '../state/state.js';
import { type Ownership, type OwnershipState, forNewPool, reviewOwnership } from './cycle.js';
import { isOurs, withInheritance } from './entries.js';
import { giveBack, take } from './handover.js';
import { Marker } from './marker.js';
import { ownerOf } from './marks.js';
import { handsOff } from './standing.js';

/** So that the first pass over thousands of pools does not hold up the second. */
const MOST_MARKED_IN_A_PASS = 500;

/** The names under which their failures are counted. */
const [MARK, HANDOVER] = ['setMetadata', 'that hands the pool over'];

/** True where the pass failed to size this pool in a way that Batch's own autoscaler would not. */
function isUnsized({ jobs }: PoolSnapshot, { failing, status, ownership }: PoolState): boolean {
  // Refusals count only while we size the pool. For a lent pool, the calls that take it back show whether we can.
  const refused =
    ownership?.stage === 'held' &&
    failing?.some(({ call, denied }) => denied && call !== MARK && call !== HANDOVER) === true;
  const undecided = status?.conditions.some(({ code }) => code === 'DecisionFailed');
  return !jobs.known || refused || undecided === true;
}

/** Lives for one pass. */
export class OwnershipStep {
  readonly marker: Marker;

  /** @param account with an entry for each pool of a replacement, and for each that is leaving */
  constructor(
    private readonly batch: BatchPort,
    private readonly account: AccountConfig,
    private readonly installation: string,
    private readonly now: number,
    private readonly record: (entry: NewEntry) => void,
  ) {
    this.marker = new Marker(batch, installation);
  }

  /** Before deciding: learns from the config and each pool's marks whose it is. */
  review(pools: readonly PoolSnapshot[], state: AccountState): AccountState {
    const { installation } = this;
    const changed = pools.flatMap(({ info }): PoolState[] => {
      const config = configOfPool(this.account, info.id);
      const pool = poolStateOf(state, info.id);
      const isSame = (pool.createdAt ?? info.createdAt) === info.createdAt;
      const before = isSame ? pool : forNewPool(pool);
      if (!config && !before.ownership && ownerOf(info.metadata) !== installation) return [];
      const first = familyOfOther(state.lineages, info.id);
      const secondOf = first === undefined ? undefined : { ours: isOurs(poolStateOf(state, first)) };
      const paused = (pool.pause ?? state.pause) !== undefined;
      const reviewed = reviewOwnership({ config, info, installation, paused, secondOf }, before);
      // A pool that no entry matches counts as missing, until it turns out to be ours.
      if (!config && reviewed.ownership?.stage === 'releasing')
        return [{ ...pool, ...reviewed, missingSince: undefined }];
      const isAsBefore = (key: string): boolean =>
        sameData(reviewed[key as keyof OwnershipState], pool[key as keyof OwnershipState]);
      return Object.keys(reviewed).every(isAsBefore) ? [] : [{ ...pool, ...reviewed }];
    });
    return changed.length > 0 ? withPoolStates(state, changed) : state;
  }

  /** After acting: gives the states that changed. `storeIntent` is awaited before a pool changes hands. */
  async carryOn(
    pools: readonly PoolSnapshot[],
    state: AccountState,
    storeIntent: () => Promise<void>,
  ): Promise<PoolState[]> {
    const changed: PoolState[] = [];
    const handovers: (() => Promise<PoolState>)[] = [];
    const markings: (() => Promise<PoolState>)[] = [];
    for (const snapshot of pools) {
      const { info } = snapshot;
      const before = poolStateOf(state, info.id);
      const { ownership, markRetryAt = 0 } = before;
      if (!ownership || ownership.stage === 'released') continue;
      const pool =
        ownership.stage === 'releasing' ? before : this.withUnsized(before, isUnsized(snapshot, before));
      if (pool !== before) changed.push(pool);
      const mayBeOvertaken = pool.backoff?.unanswered === true && this.now < pool.backoff.retryAt;
      if (this.now < markRetryAt || mayBeOvertaken || (snapshot.undecidable ?? info.unreadable) !== undefined)
        continue;
      if (ownership.stage !== 'held') handovers.push(() => this.handOver(info, pool, ownership, state));
      else if (this.isMarkDue(snapshot, pool, state)) markings.push(() => this.mark(info, pool));
    }
    if (handovers.length > 0) await storeIntent();
    const work = [...handovers, ...markings.slice(0, MOST_MARKED_IN_A_PASS)];
    return [...changed, ...(await Promise.all(work.map((step) => step())))];
  }

  private withUnsized(pool: PoolState, unsized: boolean): PoolState {
    const unsizedSince = unsized ? (pool.unsizedSince ?? this.now) : undefined;
    return unsizedSince === pool.unsizedSince ? pool : { ...pool, unsizedSince };
  }

  private isMarkDue(snapshot: PoolSnapshot, pool: PoolState, state: AccountState): boolean {
    const entry = configOfPool(this.account, pool.id);
    if (!entry || pool.backoff || !this.marker.isDue(snapshot, pool)) return false;
    return !handsOff(withInheritance(entry, pool.inherited), snapshot.info, pool, state);
  }

  private async mark(info: PoolInfo, state: PoolState): Promise<PoolState> {
    try {
      await this.marker.write(info, state);
      return { ...state, failing: afterSuccess(state.failing, MARK), markRetryAt: undefined };
    } catch (error) {
      if (state.markRetryAt === undefined && isFailure(error, 'denied', 'invalid')) {
        const reason = "mark the pool as this installation's";
        this.record({ pool: state.id, kind: 'mark', outcome: 'failed', reason, error: error.message });
      }
      return this.afterFailure(state, MARK, error);
    }
  }

  private async handOver(
    seen: PoolInfo,
    pool: PoolState,
    ownership: Ownership,
    account: AccountState,
  ): Promise<PoolState> {
    const { batch, installation, now } = this;
    const releasing = ownership.stage === 'releasing';
    try {
      const info = await this.marker.current(seen);
      const handover = { batch, installation, info, pool, ownership, account, now };
      const { state, entry } = await (releasing ? giveBack(handover) : take(handover));
      if (entry) this.record({ pool: pool.id, ...entry });
      return {
        ...(releasing ? this.withUnsized(pool, false) : pool),
        // What failed before says nothing of a pool that has changed hands.
        failing: entry ? undefined : afterSuccess(pool.failing, HANDOVER),
        markRetryAt: undefined,
        ...state,
      };
    } catch (error) {
      const waiting = messageOf(error);
      if (waiting !== ownership.waiting) {
        const [kind, reason] = releasing ? ['released', 'release the pool'] : ['adopted', 'adopt the pool'];
        this.record({ pool: pool.id, kind, outcome: 'failed', reason, error: waiting, by: ownership.by });
      }
      return {
        ...this.afterFailure(releasing ? this.withUnsized(pool, true) : pool, HANDOVER, error),
        ownership: { ...ownership, waiting, growing: undefined, since: ownership.since ?? now },
      };
    }
  }

  private afterFailure(pool: PoolState, call: string, thrown: unknown): PoolState {
    const error = asAzureError(thrown);
    if (error.code === NOT_SENT) return pool;
    const failing = afterFailure(pool.failing, call, error, this.now);
    // Nobody sizes a pool while it waits to change owner, so the back-off is kept short.
    const latest = this.now + Math.max(MINUTE, error.retryAfterMs ?? 0);
    const markRetryAt = Math.min(latest, failingCall(failing, call)?.retryAt ?? latest);
    const after = { ...pool, failing, markRetryAt };
    return call === HANDOVER && error.code === UNANSWERED
      ? pausedWhileUnanswered(after, call, this.now)
      : after;
  }
}
