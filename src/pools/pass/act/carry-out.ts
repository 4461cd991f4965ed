import type { PoolConfig } from '../../../config/config.js';
import type { PoolInfo } from '../../../core/batch.js';
import { asAzureError } from '../../../core/errors.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { resizeTimeoutOf } from '../../calls/resize-timeout.js';
import type { Action, ActionFailure } from '../../nodes/failures.js';
import { patchPool, type PatchServices } from '../../rollout/patch-pool.js';

async function failuresOf(call: Promise<void>, nodeId?: string): Promise<ActionFailure[]> {
  try {
    await call;
    return [];
  } catch (error) {
    return [{ nodeId, error: asAzureError(error) }];
  }
}

async function forEachNode(
  nodeIds: readonly string[],
  call: (nodeId: string) => Promise<void>,
): Promise<ActionFailure[]> {
  return (await Promise.all(nodeIds.map((nodeId) => failuresOf(call(nodeId), nodeId)))).flat();
}

/** A task may land between the two calls. The reboot then waits for it to end. */
async function reboot(
  batch: BatchPort,
  poolId: string,
  nodeId: string,
  cordoned: boolean,
): Promise<ActionFailure[]> {
  const [failure] = cordoned ? await failuresOf(batch.enableScheduling(poolId, nodeId), nodeId) : [];
  if (failure && failure.error.code !== 'NodeAlreadyInTargetSchedulingState')
    return [{ ...failure, beforehand: true }];
  return failuresOf(batch.rebootNode(poolId, nodeId), nodeId);
}

/** Makes an action's calls, once each. Never throws. */
export function carryOut(
  batch: BatchPort,
  pool: PoolInfo,
  action: Action,
  services: PatchServices,
  config: PoolConfig | undefined,
): Promise<ActionFailure[]> {
  switch (action.kind) {
    case 'resize':
      // With the ETag, the call fails if someone has just raised the target, rather than shrinking the pool.
      return failuresOf(
        batch.resize(
          pool.id,
          action.to,
          'taskcompletion',
          pool.etag,
          resizeTimeoutOf(pool, action.to, config),
        ),
      );
    case 'stopResize':
      return failuresOf(batch.stopResize(pool.id));
    case 'removeNodes':
      return failuresOf(
        batch.removeNodes(
          pool.id,
          action.nodeIds,
          action.deallocation,
          resizeTimeoutOf(pool, pool.target, config),
        ),
      );
    case 'disableScheduling':
      return forEachNode(action.nodeIds, (nodeId) => batch.disableScheduling(pool.id, nodeId));
    case 'enableScheduling':
      return forEachNode(action.nodeIds, (nodeId) => batch.enableScheduling(pool.id, nodeId));
    case 'rebootNodes':
      return Promise.all(
        action.nodeIds.map((nodeId) => reboot(batch, pool.id, nodeId, action.cordoned.includes(nodeId))),
      ).then((failures) => failures.flat());
    case 'patchPool':
      return failuresOf(patchPool(batch, pool, action.revision, services));
  }
}
