// The heart of a pass: observe an account's pools, decide, and act. The app and a replay both run this.
import { type AccountConfig, configOfPool } from '../../config/config.js';
import type { Clock } from '../../core/clock.js';
import type { RegionPrices } from '../../core/money.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { unknown } from '../../core/reading.js';
import type { Pass } from '../../engine/pass.js';
import { priceOf } from '../../scaling/facts/node-prices.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { withSizeDates } from '../nodes/retirements.js';
import { withInheritances, withLeavingPools } from '../ownership/entries.js';
import { OwnershipStep } from '../ownership/ownership-step.js';
import { withOtherPools, withOverlays } from '../replacement/overlays.js';
import type { PatchServices } from '../rollout/patch-pool.js';
import { type AccountState, withPoolStates } from '../state/state.js';
import { carryOut } from './act/carry-out.js';
import { actInRounds, type Actor } from './act/rounds.js';
import { type AccountDecision, decideAccount } from './decide/account.js';
import type { AccountFacts } from './observe/account.js';
import { observeEverything, type Observers } from './observe/everything.js';
import { decideOnFreshNodes } from './observe/fresh-nodes.js';
import type { PoolsObserved } from './observe/pools.js';
import { isolating, type StepGuard } from './step-guard.js';

export interface PoolPassInputs {
  batch: BatchPort;
  clock: Clock;
  vaults: PatchServices['vaults'];
  observers: Observers;
  account: AccountConfig;
  facts: AccountFacts;
  /** Of the account's region. Absent where they are unknown. */
  listPrices?: RegionPrices;
  /** The id with which this installation marks its pools. */
  installation: string;
  guard: StepGuard;
}

type DecisionInputs = Omit<PoolPassInputs, 'clock' | 'vaults' | 'guard'>;

export interface PoolPassResult {
  /** As configured, and with what its pools have inherited. */
  account: AccountConfig;
  decision: AccountDecision;
  seen: PoolsObserved;
}

/** A pool whose owner cannot be told is not ours to write to, so it comes back marked as undecidable. */
async function reviewOwnership(
  ownership: OwnershipStep,
  pools: PoolSnapshot[],
  pass: Pass<AccountState>,
): Promise<PoolSnapshot[]> {
  const failures = await isolating(pools, (some) => {
    pass.state = ownership.review(
      some.filter(({ info }) => info.unreadable === undefined),
      pass.state,
    );
  });
  return pools.map((pool) => (failures.has(pool) ? { ...pool, undecidable: failures.get(pool) } : pool));
}

/** Nodes cannot be judged without their start task. While they are unknown, a pool can only grow. */
function heedingUnreadSecrets(pool: PoolSnapshot, { unreadSecrets }: Pass<AccountState>): PoolSnapshot {
  const why = unreadSecrets?.get(pool.info.id.toLowerCase());
  return why ? { ...pool, nodes: unknown(`their start task has a secret, and ${why}`) } : pool;
}

function decide(
  inputs: DecisionInputs,
  account: AccountConfig,
  snapshots: readonly PoolSnapshot[],
  pass: Pass<AccountState>,
): AccountDecision {
  const { state, now } = pass;
  const read = snapshots.map((pool) => heedingUnreadSecrets(pool, pass));
  const applied = withLeavingPools(withOverlays(account, state, read, now), state);
  const pools = read.map((pool) => ({
    ...pool,
    price: priceOf(configOfPool(applied, pool.info.id), pool.info, account, inputs.listPrices),
  }));
  return decideAccount(applied, { pools, queues: state.queues, ...inputs.facts }, state, now);
}

function actorOf(inputs: PoolPassInputs, { marker }: OwnershipStep, now: number): Actor {
  const { batch, observers } = inputs;
  return {
    carryOut: (action, info, state) =>
      marker.around(action, info, state, (latest) =>
        carryOut(batch, latest, action, inputs, configOfPool(inputs.account, info.id)),
      ),
    readNodes: (info) => observers.pools.nodes(batch, info, now),
    forgetNodes: (info) => observers.pools.forgetNodes(info.id),
  };
}

/** The half of a pass that writes nothing, which is all that `plan` runs. */
export async function observeAndDecide(
  inputs: DecisionInputs,
  pass: Pass<AccountState>,
): Promise<(PoolPassResult & { ownership: OwnershipStep }) | undefined> {
  const { batch, observers, installation } = inputs;
  const { now } = pass;
  const watched = withLeavingPools(withOtherPools(inputs.account, pass.state.lineages), pass.state);
  const observed = await observeEverything(observers, batch, watched, pass);
  if (!observed) return undefined;
  pass.update({ sizesEnd: withSizeDates(pass.state.sizesEnd, inputs.facts.vmSizes) });

  const ownership = new OwnershipStep(batch, watched, installation, now, (entry) => pass.note(entry));
  const pools = await reviewOwnership(ownership, observed.pools, pass);
  const account = withInheritances(inputs.account, pass.state);
  const { decision, seen } = await decideOnFreshNodes(
    { ...observed, pools },
    (snapshots) => decide(inputs, account, snapshots, pass),
    (info) => observers.pools.nodes(batch, info, now),
  );
  pass.state = decision.state;
  return { account, decision, seen, ownership };
}

/** Leaves the new state in `pass`. Gives undefined where the pools could not be listed. */
export async function passOverPools(
  inputs: PoolPassInputs,
  pass: Pass<AccountState>,
): Promise<PoolPassResult | undefined> {
  const decided = await observeAndDecide(inputs, pass);
  if (!decided) return undefined;
  const { account, decision, seen, ownership } = decided;
  const [{ guard }, { now }] = [inputs, pass];
  await actInRounds(decision.pools, actorOf(inputs, ownership, now), pass);
  await guard.forPools('marking or handing over the pool', decision.pools, async (some) => {
    const snapshots = some.map(({ snapshot }) => snapshot);
    const changed = await ownership.carryOn(snapshots, pass.state, () => pass.save());
    pass.state = withPoolStates(pass.state, changed);
  });
  return { account, decision, seen };
}
