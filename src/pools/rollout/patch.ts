// Giving the pool its revision. Only reading the pool back shows that this has worked.
import { pauseAfter } from '../../core/backoff.js';
import { MINUTE, SECOND } from '../../core/clock.js';
import type { AzureError } from '../../core/errors.js';
import { retryAfter } from '../../core/throttling.js';
import type { LifecycleAction } from '../nodes/actions.js';
import type { StepContext } from '../nodes/context.js';
import { failsAfterReboot } from '../start-task/commands.js';
import { withOutdatedNodes } from './outdated-nodes.js';
import { poolHas } from './revision.js';
import { referencesIn, unfitToApply } from './secrets.js';
import type { RolloutState } from './state.js';

const BACKOFF = { first: 20 * SECOND, longest: 10 * MINUTE };

export function readBack({ info, nodes, now }: StepContext, before: RolloutState): RolloutState {
  const state = withOutdatedNodes(before, nodes, now);
  const { goal, patch } = state;
  // A change of secret cannot be seen on the pool, so Batch must also have accepted the patch.
  const unseen = referencesIn(goal.startTask).length > 0 && !patch?.accepted;
  const unfit = failsAfterReboot(info.startTask?.commandLine ?? '') && !patch?.accepted;
  if (patch && (unseen || unfit || !poolHas(info, goal))) return state;
  const outdatedNodes = state.outdatedNodes.filter(({ revision }) => revision !== goal.id);
  return { ...state, outdatedNodes, patch: undefined, asOf: patch ? now : state.asOf };
}

/** Why Batch would refuse the patch, or it would do harm. */
export function whyNoPatch({ info, now }: StepContext, { goal }: RolloutState): string | undefined {
  if (info.certificateReferences) return 'the pool still holds retired certificate references';
  return unfitToApply(goal.startTask, now);
}

export function planPatch(
  context: StepContext,
  state: RolloutState,
): { state: RolloutState; action: LifecycleAction } | undefined {
  const { goal, patch, latest } = state;
  if (!patch || latest?.pause || context.now < patch.retryAt || whyNoPatch(context, state)) return undefined;
  const retryAt = context.now + pauseAfter(patch.tries + 1, BACKOFF);
  const reason = patch.drift
    ? 'someone else had changed it'
    : (latest?.rollback?.why ?? 'the config asks for it');
  return {
    state: { ...state, patch: { ...patch, tries: patch.tries + 1, retryAt, accepted: false } },
    action: { kind: 'patchPool', revision: goal, reason },
  };
}

export function afterPatchCall(
  state: RolloutState,
  error: AzureError | undefined,
  now: number,
): RolloutState {
  const { patch } = state;
  if (!patch) return state;
  if (error?.kind === 'changed')
    return { ...state, patch: { ...patch, tries: patch.tries - 1, retryAt: now } };
  const retryAt = Math.max(patch.retryAt, now + retryAfter(error));
  return { ...state, patch: { ...patch, retryAt, accepted: !error, error: error?.message } };
}
