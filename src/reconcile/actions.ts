import type { AzureError } from '../core/errors.js';
import type { LifecycleAction } from '../lifecycle/actions.js';
import type { ScalingAction } from '../scaling/actions.js';

export type Action = ScalingAction | LifecycleAction;

/** What went wrong with an action: the whole of it, or the call for one node. */
export interface ActionFailure {
  nodeId?: string;
  error: AzureError;
}

/** The code of a call that was kept back. It never reached Batch, so there is nothing to back off from. */
export const NOT_SENT = 'NotSent';

/** The code of a write that the pass stopped waiting for. It may still be on its way. */
export const UNANSWERED = 'Unanswered';
