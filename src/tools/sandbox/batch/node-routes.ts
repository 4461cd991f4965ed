import type { Deallocation } from '../../../core/batch.js';
import { at } from '../../../core/plain-data.js';
import { BatchRefusal } from '../../../model/batch/index.js';
import { NODE_FILTERS } from './filterable.js';
import { type BatchRequest, type BatchRoute, command, invalidHeader } from './kit.js';
import { listReply, resourceReply } from './reads.js';
import { withoutSecrets } from './stored.js';
import { type Json, type ShapeName, validated } from './validate.js';
import { nodeView } from './views.js';

const NODE = '/pools/:pool/nodes/:node';

function viewer({ model, url, param, apiVersion }: BatchRequest): (nodeId: string) => Json {
  const { id, vmSize } = model.poolRecord(param('pool')).info;
  const pool = { url: `${url.origin}/pools/${id}`, vmSize };
  return (nodeId) => nodeView(model.nodeRecord(id, nodeId), pool, apiVersion);
}

function listNodes(request: BatchRequest): Response {
  const view = viewer(request);
  return listReply(request, {
    shape: 'ComputeNode',
    items: request.model.listNodes(request.param('pool')),
    key: (node) => node.id,
    view: (node) => view(node.id),
    filterable: NODE_FILTERS,
  });
}

/** The body of a node command is optional, and holds one option. */
function optionOf(request: BatchRequest, shape: ShapeName): Deallocation | undefined {
  const body = validated<Record<string, Deallocation>>(shape, { ...request, body: request.body ?? {} });
  return Object.values(body)[0];
}

function reimage({ model, param }: BatchRequest): never {
  const { id } = model.nodeRecord(param('pool'), param('node')).info;
  const message = `The node ${id} cannot be reimaged, as its pool has a virtual machine configuration.`;
  throw new BatchRefusal(409, 'OperationNotValidOnNode', message);
}

function getFile({ model, param, header }: BatchRequest): Response {
  const file = Buffer.from(model.readFile(param('pool'), param('node'), param('file')));
  const range = header('ocp-range');
  const content = range === undefined ? file : partOf(file, range);
  const headers = {
    'content-type': 'application/octet-stream',
    'content-length': String(content.length),
    'ocp-batch-file-isdirectory': 'False',
  };
  return new Response(new Uint8Array(content), { headers });
}

function partOf(file: Buffer, range: string): Buffer {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(range) ?? [];
  const end = last ? Number(last) : Infinity;
  if (first === undefined || end < Number(first)) throw invalidHeader('ocp-range');
  if (Number(first) < file.length) return file.subarray(Number(first), Math.min(end + 1, file.length));
  throw new BatchRefusal(416, 'InvalidRange', 'The range lies outside the file.');
}

/** An extension has succeeded once its node has booted. */
function extensionsOf({ model, param }: BatchRequest): { name: string; view: Json }[] {
  const booted = model.nodeRecord(param('pool'), param('node')).info.bootedAt !== undefined;
  const statuses = booted ? [{ code: 'ProvisioningState/succeeded', message: 'Enable succeeded' }] : [];
  return model.poolRecord(param('pool')).info.extensions.map((extension) => ({
    name: extension.name,
    view: {
      provisioningState: booted ? 'Succeeded' : 'Creating',
      // A node reports the settings as one JSON string.
      vmExtension: withoutSecrets({ ...extension, settings: JSON.stringify(extension.settings) }),
      instanceView: { name: extension.name, statuses },
    },
  }));
}

function listExtensions(request: BatchRequest): Response {
  return listReply(request, {
    shape: 'NodeVMExtension',
    items: extensionsOf(request),
    key: ({ name }) => name,
    view: ({ view }) => view,
  });
}

function getExtension(request: BatchRequest): Response {
  const wanted = request.param('extension');
  const found = extensionsOf(request).find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (found) return resourceReply(request, 'NodeVMExtension', found.view);
  throw new BatchRefusal(404, 'ResourceNotFound', `The extension ${wanted} does not exist.`);
}

function reboot(request: BatchRequest): void {
  const option = optionOf(request, 'NodeRebootParameter');
  request.model.rebootNode(request.param('pool'), request.param('node'), option);
}

/** The SDK has no shape for it, and its one option is like that of a reboot. */
function deallocate(request: BatchRequest): void {
  const body = { nodeRebootOption: at(request.body, 'nodeDeallocateOption') };
  const option = optionOf({ ...request, body }, 'NodeRebootParameter');
  request.model.deallocateNode(request.param('pool'), request.param('node'), option);
}

function disableScheduling(request: BatchRequest): void {
  const option = optionOf(request, 'NodeDisableSchedulingParameter');
  request.model.disableScheduling(request.param('pool'), request.param('node'), option);
}

export const nodeRoutes: BatchRoute[] = [
  { method: 'GET', path: '/pools/:pool/nodes', handle: listNodes },
  {
    method: 'GET',
    path: NODE,
    handle: (request) => resourceReply(request, 'ComputeNode', viewer(request)(request.param('node'))),
  },
  { method: 'POST', path: `${NODE}/reboot`, handle: command(202, reboot) },
  { method: 'POST', path: `${NODE}/deallocate`, handle: command(202, deallocate) },
  {
    method: 'POST',
    path: `${NODE}/start`,
    handle: command(202, ({ model, param }) => model.startNode(param('pool'), param('node'))),
  },
  { method: 'POST', path: `${NODE}/reimage`, handle: reimage },
  { method: 'POST', path: `${NODE}/disablescheduling`, handle: command(200, disableScheduling) },
  {
    method: 'POST',
    path: `${NODE}/enablescheduling`,
    handle: command(200, ({ model, param }) => model.enableScheduling(param('pool'), param('node'))),
  },
  { method: 'GET', path: `${NODE}/files/:file{.+}`, handle: getFile },
  { method: 'GET', path: `${NODE}/extensions`, handle: listExtensions },
  { method: 'GET', path: `${NODE}/extensions/:extension`, handle: getExtension },
];
