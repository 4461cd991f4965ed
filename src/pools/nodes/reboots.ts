// Reboots that we asked for. Only a later boot time shows that one has happened.
import type { NodeInfo } from '../../core/batch.js';
import type { AzureError } from '../../core/errors.js';
import type { Cordon, RebootRequest } from '../../scaling/facts/cordons.js';
import type { ActionFailure } from './failures.js';

export function rebootRequest(node: NodeInfo, now: number, earlier?: RebootRequest): RebootRequest {
  return { at: now, bootedAt: node.bootedAt ?? 0, refusals: earlier?.refusals ?? 0 };
}

/** The request, unless the node has booted since it was made. */
export function unanswered(request: RebootRequest | undefined, node: NodeInfo): RebootRequest | undefined {
  return request && (node.bootedAt ?? 0) <= request.bootedAt ? request : undefined;
}

/** A call that timed out may have gone through, so only a definite refusal counts. */
function afterRebootCall(request: RebootRequest, error: AzureError | undefined): RebootRequest {
  if (!error || error.kind === 'unavailable') return request;
  const aboutTheNode = error.kind !== 'throttled' && error.kind !== 'notFound';
  return { ...request, refused: true, refusals: request.refusals + Number(aboutTheNode) };
}

/** Notes in the cordon of each node that was to be rebooted whether Batch refused that. */
export function withRebootOutcomes(cordons: readonly Cordon[], failures: readonly ActionFailure[]): Cordon[] {
  const errors = new Map(failures.map(({ nodeId, error }) => [nodeId, error]));
  return cordons.map((cordon) =>
    cordon.reboot ? { ...cordon, reboot: afterRebootCall(cordon.reboot, errors.get(cordon.nodeId)) } : cordon,
  );
}
