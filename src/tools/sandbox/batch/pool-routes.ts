import type { Deallocation } from '../../../core/batch.js';
import { BatchRefusal, type Changes, type PoolBody } from '../../../model/batch/index.js';
import { missingProperty } from '../../../model/batch/refusal.js';
import { IMAGE_FILTERS, NODE_COUNT_FILTERS, POOL_FILTERS } from './filterable.js';
import { type BatchRequest, type BatchRoute, command, jsonReply } from './kit.js';
import { listReply, resourceReply } from './reads.js';
import { validated } from './validate.js';
import { autoScaleRunView, nodeCountsView, poolView, timeIfAny } from './views.js';

interface ResizeBody {
  targetDedicatedNodes?: number;
  targetLowPriorityNodes?: number;
  resizeTimeout?: string;
  nodeDeallocationOption?: Deallocation;
}

function listPools(request: BatchRequest): Response {
  const { model, url } = request;
  return listReply(request, {
    shape: 'CloudPool',
    items: model.listPools(),
    key: (pool) => pool.id,
    view: (pool) => poolView(model.poolRecord(pool.id), url.origin, request.apiVersion),
    filterable: POOL_FILTERS,
  });
}

function getPool(request: BatchRequest): Response {
  const { model, url } = request;
  const { id } = model.getPool(request.param('pool'));
  return resourceReply(request, 'CloudPool', poolView(model.poolRecord(id), url.origin, request.apiVersion));
}

function addPool(request: BatchRequest): string {
  const body = validated<PoolBody>('PoolAddParameter', request);
  if (!body.virtualMachineConfiguration) throw missingProperty('virtualMachineConfiguration');
  request.model.addPool(body);
  return request.model.poolRecord(body.id).info.etag;
}

/** A change to the pool that the path names, answered with the pool's new ETag. */
function onPool(
  method: BatchRoute['method'],
  suffix: string,
  status: number,
  change: (request: BatchRequest, poolId: string) => void,
): BatchRoute {
  const handle = command(status, (request) => {
    change(request, request.param('pool'));
    return request.model.poolRecord(request.param('pool')).info.etag;
  });
  return { method, path: `/pools/:pool${suffix}`, handle };
}

function resize(request: BatchRequest, poolId: string): void {
  const body = validated<ResizeBody>('PoolResizeParameter', request);
  request.model.resize(
    poolId,
    { dedicated: body.targetDedicatedNodes, spot: body.targetLowPriorityNodes },
    { deallocation: body.nodeDeallocationOption, resizeTimeout: body.resizeTimeout, etag: request.etag },
  );
}

function removeNodes(request: BatchRequest, poolId: string): void {
  const body = validated<ResizeBody & { nodeList: string[] }>('NodeRemoveParameter', request);
  const { nodeList, nodeDeallocationOption: deallocation, resizeTimeout } = body;
  request.model.removeNodes(poolId, nodeList, { deallocation, resizeTimeout, etag: request.etag });
}

function patchPool(request: BatchRequest, poolId: string): void {
  request.model.updatePool(poolId, validated<Changes<PoolBody>>('PoolPatchParameter', request), request.etag);
}

/** Drops whatever is omitted, and takes no If-Match. */
function replaceProperties(request: BatchRequest, poolId: string): void {
  const body = validated<Changes<PoolBody>>('PoolUpdatePropertiesParameter', request);
  request.model.updatePool(poolId, { startTask: null, targetNodeCommunicationMode: null, ...body });
}

function enableAutoScale(request: BatchRequest, poolId: string): void {
  const body = validated<Partial<PoolBody>>('PoolEnableAutoScaleParameter', request);
  request.model.enableAutoScale(
    poolId,
    body.autoScaleFormula,
    body.autoScaleEvaluationInterval,
    request.etag,
  );
}

function evaluateAutoScale(request: BatchRequest): Response {
  const body = validated<{ autoScaleFormula: string }>('PoolEvaluateAutoScaleParameter', request);
  const run = request.model.evaluateAutoScale(request.param('pool'), body.autoScaleFormula);
  return jsonReply(autoScaleRunView(run));
}

function listNodeCounts(request: BatchRequest): Response {
  return listReply(request, {
    shape: 'PoolNodeCounts',
    items: request.model.nodeCounts(),
    key: (counts) => counts.poolId,
    view: ({ poolId, dedicated, spot }) => ({
      poolId,
      dedicated: nodeCountsView(dedicated),
      lowPriority: nodeCountsView(spot),
    }),
    filterable: NODE_COUNT_FILTERS,
    largestPage: 10,
  });
}

function listImages(request: BatchRequest): Response {
  return listReply(request, {
    shape: 'ImageInformation',
    items: request.model.listSupportedImages(),
    key: ({ image, nodeAgentSku }) => [image.publisher, image.offer, image.sku, nodeAgentSku].join(':'),
    view: ({ image, nodeAgentSku, os, endOfLife }) => ({
      nodeAgentSKUId: nodeAgentSku,
      imageReference: image,
      osType: os,
      verificationType: 'verified',
      batchSupportEndOfLife: timeIfAny(endOfLife),
    }),
    filterable: IMAGE_FILTERS,
  });
}

function refuseCertificates(): never {
  throw new BatchRefusal(400, 'CertificateRetired', 'Batch has retired certificates. Use Azure Key Vault.');
}

export const poolRoutes: BatchRoute[] = [
  { method: 'GET', path: '/pools', handle: listPools },
  { method: 'POST', path: '/pools', handle: command(201, addPool) },
  { method: 'GET', path: '/pools/:pool', handle: getPool },
  {
    method: 'DELETE',
    path: '/pools/:pool',
    handle: command(202, ({ model, param, etag }) => model.deletePool(param('pool'), etag)),
  },
  onPool('PATCH', '', 200, patchPool),
  onPool('POST', '/updateproperties', 204, replaceProperties),
  onPool('POST', '/resize', 202, resize),
  onPool('POST', '/stopresize', 202, ({ model, etag }, poolId) => model.stopResize(poolId, etag)),
  onPool('POST', '/removenodes', 202, removeNodes),
  onPool('POST', '/enableautoscale', 200, enableAutoScale),
  onPool('POST', '/disableautoscale', 200, ({ model }, poolId) => model.disableAutoScale(poolId)),
  { method: 'POST', path: '/pools/:pool/evaluateautoscale', readOnly: true, handle: evaluateAutoScale },
  { method: 'GET', path: '/nodecounts', handle: listNodeCounts },
  { method: 'GET', path: '/supportedimages', handle: listImages },
  ...(['GET', 'POST', 'DELETE'] as const).map((method) => ({
    method,
    path: '/:certificate{certificates.*}',
    handle: refuseCertificates,
  })),
];
