import type { AzureError } from '../../core/errors.js';
import type { ScalingAction } from '../../scaling/facts/actions.js';
import type { LifecycleAction } from './actions.js';

export type Action = ScalingAction | LifecycleAction;

/** What went wrong with an action: the whole of it, or the call for one node. */
export interface ActionFailure {
  nodeId?: string;
  error: AzureError;
  /** It was the call that puts the node back in scheduling for its reboot. */
  beforehand?: boolean;
}
