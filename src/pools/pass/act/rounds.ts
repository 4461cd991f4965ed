// Carries out the decisions of a pass. Pools are acted on side by side, and each pool's actions in order.
import type { PoolInfo } from '../../../core/batch.js';
import type { Pass } from '../../../engine/pass.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import type { PoolDecision } from '../../nodes/decision.js';
import type { Action, ActionFailure } from '../../nodes/failures.js';
import { type AccountState, type PoolState, withPoolStates } from '../../state/state.js';
import { MAX_ROUNDS } from '../decide/account.js';
import { actionEntries, withheldEntries } from './entries.js';
import { settle } from './settle.js';

/** What acting needs of Azure. None of it fails: a failure comes back as a value. */
export interface Actor {
  carryOut(action: Action, info: PoolInfo, state: PoolState): Promise<ActionFailure[]>;
  readNodes(info: PoolInfo): Promise<PoolSnapshot['nodes']>;
  /** The pool's nodes are no longer as they were read. */
  forgetNodes(info: PoolInfo): void;
}

/** Journals what would have been done to a pool that is not ours to write to, once each time that it changes. */
function noteWithheld(decision: PoolDecision, pass: Pass<AccountState>): PoolDecision {
  const { summary, entries } = withheldEntries(decision.state.id, decision.withheld);
  if (summary === decision.state.lastWithheld) return decision;
  pass.note(...entries);
  return { ...decision, state: { ...decision.state, lastWithheld: summary } };
}

/** Gives the pool's decision for the next round, if it is to have one. */
async function actOnPool(
  { snapshot, state: intent, actions, next }: PoolDecision,
  actor: Actor,
  pass: Pass<AccountState>,
  isLastRound: boolean,
): Promise<PoolDecision | undefined> {
  let state = intent;
  for (const action of actions) {
    const failures = await actor.carryOut(action, snapshot.info, state);
    state = settle(state, action, failures, pass.now);
    pass.note(...actionEntries(state.id, action, failures));
  }
  pass.state = withPoolStates(pass.state, [state]);
  const nodes = next && !isLastRound ? await actor.readNodes(snapshot.info) : undefined;
  actor.forgetNodes(snapshot.info);
  return nodes?.known ? next?.({ ...snapshot, nodes }, state) : undefined;
}

/** A further round lets a node that has just left scheduling be seen empty, and removed, in the same pass. */
export async function actInRounds(
  decisions: readonly PoolDecision[],
  actor: Actor,
  pass: Pass<AccountState>,
): Promise<void> {
  let pending = decisions.map((decision) => noteWithheld(decision, pass));
  for (let round = 1; pending.length > 0; round++) {
    pass.state = withPoolStates(
      pass.state,
      pending.map(({ state }) => state),
    );
    for (const { state, notes = [] } of pending)
      for (const note of notes) pass.note({ pool: state.id, ...note });
    const acting = pending.filter(({ actions }) => actions.length > 0);
    if (acting.length === 0) return;
    // Intent is stored before anything is done, so that a crash from here on forgets nothing.
    await pass.save();
    const followUps = await Promise.all(
      acting.map((decision) => actOnPool(decision, actor, pass, round >= MAX_ROUNDS)),
    );
    pending = followUps.filter((decision) => decision !== undefined);
  }
}
