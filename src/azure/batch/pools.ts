// The calls about pools, and how Batch's replies to them are read.
import { z } from 'zod';
import { API_VERSIONS } from '../../core/api-versions.js';
import type { PoolInfo, StartTask, SupportedImage } from '../../core/batch.js';
import { formatIsoDuration, parseIsoDuration } from '../../core/duration.js';
import { AzureError } from '../../core/errors.js';
import type { PoolCalls, PoolPatch } from '../../core/ports/batch.js';
import { unreadablePool } from '../../core/unreadable-pool.js';
import type { BatchConnection } from './connection.js';
import {
  count,
  imageReference,
  legibleIn,
  listOf,
  nameValue,
  oneOf,
  selectOf,
  serviceError,
  time,
} from './fields.js';

const machine = z.object({
  imageReference: imageReference.optional(),
  nodeAgentSKUId: z.string().optional(),
  extensions: listOf(
    z.object({ name: z.string(), publisher: z.string(), type: z.string(), settings: z.unknown().optional() }),
  ),
});

const packageReferences = listOf(z.object({ applicationId: z.string(), version: z.string().optional() }));

const pool = z
  .object({
    id: z.string(),
    eTag: z.string(),
    creationTime: time,
    state: oneOf('active', 'deleting'),
    allocationState: oneOf('steady', 'resizing', 'stopping'),
    allocationStateTransitionTime: time,
    vmSize: z.string(),
    taskSlotsPerNode: count.positive(),
    taskSchedulingPolicy: z.object({ nodeFillType: oneOf('spread', 'pack') }).optional(),
    targetDedicatedNodes: count,
    targetLowPriorityNodes: count,
    currentDedicatedNodes: count,
    currentLowPriorityNodes: count,
    resizeTimeout: z.string().transform(parseIsoDuration).optional(),
    resizeErrors: listOf(serviceError),
    enableAutoScale: z.boolean(),
    autoScaleFormula: z.string().default(''),
    autoScaleEvaluationInterval: z.string().default('PT15M'),
    startTask: z.looseObject({ commandLine: z.string() }).optional(),
    metadata: listOf(nameValue),
    virtualMachineConfiguration: machine.optional(),
    applicationPackageReferences: packageReferences,
    identity: z
      .object({
        userAssignedIdentities: listOf(z.object({ resourceId: z.string(), clientId: z.string().optional() })),
      })
      .optional(),
  })
  .transform((wire): PoolInfo => ({
    id: wire.id,
    etag: wire.eTag,
    createdAt: wire.creationTime,
    state: wire.state,
    allocation: wire.allocationState,
    allocationSince: wire.allocationStateTransitionTime,
    vmSize: wire.vmSize.toLowerCase(),
    slotsPerNode: wire.taskSlotsPerNode,
    fill: wire.taskSchedulingPolicy?.nodeFillType ?? 'spread',
    target: { dedicated: wire.targetDedicatedNodes, spot: wire.targetLowPriorityNodes },
    current: { dedicated: wire.currentDedicatedNodes, spot: wire.currentLowPriorityNodes },
    resizeTimeoutMs: wire.resizeTimeout,
    resizeErrors: wire.resizeErrors,
    autoScale: wire.enableAutoScale
      ? { formula: wire.autoScaleFormula, interval: wire.autoScaleEvaluationInterval }
      : undefined,
    startTask: wire.startTask as StartTask | undefined,
    metadata: wire.metadata,
    image: wire.virtualMachineConfiguration?.imageReference,
    nodeAgentSku: wire.virtualMachineConfiguration?.nodeAgentSKUId,
    extensions: wire.virtualMachineConfiguration?.extensions ?? [],
    applicationPackages: wire.applicationPackageReferences.map(({ applicationId, version }) => ({
      // The specification allows a whole resource id here, as well as a name.
      applicationId: applicationId.slice(applicationId.lastIndexOf('/') + 1),
      version,
    })),
    identities: wire.identity?.userAssignedIdentities ?? [],
  }));

/** Its nodes still take up quota, and its marks still say whose it is. */
function oddPool(item: unknown, why: string): PoolInfo {
  const wire = legibleIn(pool, item);
  const current = {
    dedicated: wire.currentDedicatedNodes ?? wire.targetDedicatedNodes ?? 0,
    spot: wire.currentLowPriorityNodes ?? wire.targetLowPriorityNodes ?? 0,
  };
  return unreadablePool(wire.id ?? '', why, {
    createdAt: wire.creationTime ?? 0,
    vmSize: wire.vmSize?.toLowerCase() ?? '',
    current,
    target: {
      dedicated: wire.targetDedicatedNodes ?? current.dedicated,
      spot: wire.targetLowPriorityNodes ?? current.spot,
    },
    metadata: wire.metadata ?? [],
  });
}

const certificateHolder = z
  .object({ id: z.string(), certificateReferences: listOf(z.object({ thumbprint: z.string() })) })
  .transform((wire) => ({
    poolId: wire.id,
    thumbprints: wire.certificateReferences.map(({ thumbprint }) => thumbprint),
  }));

const AT_OLD_VERSION = { 'api-version': API_VERSIONS.batchCertificates.version };

function isoIfAny(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : formatIsoDuration(ms);
}

/** All that `updateproperties` would drop if it were left out. */
const replaceable = z.object({
  eTag: z.string(),
  metadata: listOf(nameValue),
  applicationPackageReferences: packageReferences,
});

const supportedImage = z
  .object({
    nodeAgentSKUId: z.string(),
    imageReference,
    osType: oneOf('linux', 'windows'),
    batchSupportEndOfLife: time.optional(),
  })
  .transform((wire): SupportedImage => ({
    nodeAgentSku: wire.nodeAgentSKUId,
    image: wire.imageReference,
    os: wire.osType,
    endOfLife: wire.batchSupportEndOfLife,
  }));

export function poolCalls(batch: BatchConnection): PoolCalls {
  const query = { $select: selectOf(pool) };
  return {
    listPools: async () =>
      (await batch.list('list pools', { item: pool, otherwise: oddPool }, { path: ['pools'], query })).items,
    getPool: (id) => batch.read(`read pool ${id}`, pool, { method: 'GET', path: ['pools', id], query }),
    resize: (id, target, nodeDeallocationOption, ifMatch, timeoutMs) =>
      batch.command(`resize pool ${id}`, (client) =>
        client.pool.resize(
          id,
          {
            targetDedicatedNodes: target.dedicated,
            targetLowPriorityNodes: target.spot,
            resizeTimeout: isoIfAny(timeoutMs),
            nodeDeallocationOption,
          },
          { poolResizeOptions: { ifMatch } },
        ),
      ),
    stopResize: (id) =>
      batch.command(`stop the resize of pool ${id}`, (client) => client.pool.stopResize(id)),
    removeNodes: (id, nodeIds, nodeDeallocationOption, timeoutMs) =>
      batch.command(`remove nodes from pool ${id}`, (client) =>
        client.pool.removeNodes(id, {
          nodeList: [...nodeIds],
          resizeTimeout: isoIfAny(timeoutMs),
          nodeDeallocationOption,
        }),
      ),
    patchPool: (id, patch, etag) => patchPool(batch, id, patch, etag),
    setMetadata: (id, metadata, etag) => patchPool(batch, id, { metadata }, etag),
    enableAutoScale: (id, autoScaleFormula, autoScaleEvaluationInterval, ifMatch) =>
      batch.command(`turn on autoscale for pool ${id}`, (client) =>
        client.pool.enableAutoScale(
          id,
          { autoScaleFormula, autoScaleEvaluationInterval },
          { poolEnableAutoScaleOptions: { ifMatch } },
        ),
      ),
    disableAutoScale: (id) =>
      batch.command(`turn off autoscale for pool ${id}`, (client) => client.pool.disableAutoScale(id)),
    async listSupportedImages() {
      const images = { item: supportedImage, otherwise: () => undefined };
      const { items } = await batch.list('list supported images', images, { path: ['supportedimages'] });
      return items.filter((image) => image !== undefined);
    },
    async listCertificateReferences() {
      const what = `list the pools' certificates at API version ${AT_OLD_VERSION['api-version']}`;
      const call = { path: ['pools'], query: { ...AT_OLD_VERSION, $select: selectOf(certificateHolder) } };
      const { items } = await batch.list(what, { item: certificateHolder, otherwise: () => undefined }, call);
      return items.flatMap((holder) => (holder?.thumbprints.length ? holder : []));
    },
  };
}

async function patchPool(batch: BatchConnection, id: string, patch: PoolPatch, etag?: string): Promise<void> {
  const { startTask, metadata, applicationPackageReferences, clearCertificateReferences } = patch;
  const changes = {
    ...(metadata && { metadata }),
    ...(applicationPackageReferences && { applicationPackageReferences }),
    ...(clearCertificateReferences && { certificateReferences: [] }),
  };
  if (startTask === null) return patchWithoutStartTask(batch, id, changes, etag);
  await batch.send(`update pool ${id}`, {
    method: 'PATCH',
    path: ['pools', id],
    query: clearCertificateReferences && AT_OLD_VERSION,
    headers: etag === undefined ? undefined : { 'If-Match': etag },
    body: { ...changes, startTask },
  });
}

/** Only `updateproperties` can remove a start task. It takes no If-Match, so the ETag is compared here. */
async function patchWithoutStartTask(
  batch: BatchConnection,
  id: string,
  changes: object,
  etag: string | undefined,
): Promise<void> {
  const what = `update pool ${id}`;
  const path = ['pools', id];
  const { eTag, ...kept } = await batch.read(what, replaceable, { method: 'GET', path });
  if (etag !== undefined && etag !== eTag) {
    const details = { code: 'ConditionNotMet', status: 412 };
    throw new AzureError('changed', `Could not ${what}: it has changed since it was read`, details);
  }
  await batch.send(what, {
    method: 'POST',
    path: [...path, 'updateproperties'],
    body: { ...kept, ...changes },
  });
}
