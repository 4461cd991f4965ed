// Pool definitions, applications and packages, read and written through Resource Manager.
import type { Agent } from 'node:https';
import { createHttpHeaders, createPipelineRequest, type HttpMethods } from '@azure/core-rest-pipeline';
import { BlockBlobClient, type StoragePipelineOptions } from '@azure/storage-blob';
import { z } from 'zod';
import { API_VERSIONS } from '../core/api-versions.js';
import type {
  ApplicationAddress,
  ApplicationInfo,
  ApplicationSettings,
  ArmJson,
  DefinitionsPort,
  PackageInfo,
  PoolAddress,
} from '../core/ports/definitions.js';
import { accountLocator } from './accounts.js';
import { readArmPages } from './arm-list.js';
import { armClientOptions } from './client-options.js';
import type { AzureContext } from './context.js';
import { callAzure, checkedReply, refusalOf } from './failure.js';

const resource = z.looseObject({ id: z.string(), name: z.string(), properties: z.looseObject({}) });
const pool = resource.extend({ etag: z.string() });
/** One that says little is still listed, so that it neither fails the list nor passes for gone. */
const listedPool = z.looseObject({});
const uploadable = z.object({ storageUrl: z.url() });

interface RawCall {
  method: HttpMethods;
  /** A path, or the link to a next page. */
  path: string;
  headers?: Record<string, string>;
  body?: ArmJson;
  timeoutMs?: number;
}

function poolCall(method: HttpMethods, { accountId, poolId, timeoutMs }: PoolAddress, verb = ''): RawCall {
  return { method, path: `${accountId}/pools/${encodeURIComponent(poolId)}${verb}`, timeoutMs };
}

export function azureDefinitions(
  context: AzureContext,
  options = armClientOptions(context),
): DefinitionsPort {
  const locate = accountLocator(context, options);

  /** Through the client's pipeline but past its models, which drop the fields that they do not know. */
  function send(what: string, accountId: string, call: RawCall): Promise<unknown> {
    const { method, path, headers, body, timeoutMs = Infinity } = call;
    const url = new URL(path, options.endpoint);
    if (!url.searchParams.has('api-version'))
      url.searchParams.set('api-version', API_VERSIONS.batchManagement.version);
    const { client } = locate(accountId);
    const request = createPipelineRequest({
      method,
      url: url.href,
      headers: createHttpHeaders({ ...headers, ...(body && { 'content-type': 'application/json' }) }),
      body: body && JSON.stringify(body),
      timeout: Math.min(timeoutMs, context.requestTimeoutMs),
    });
    return callAzure(what, async () => {
      const reply = await client.sendRequest(request);
      if (reply.status >= 300) throw refusalOf(reply, what);
      return Reflect.get(reply, 'parsedBody') as unknown;
    });
  }

  function blobAt(reply: unknown, what: string): BlockBlobClient {
    // The SDK hands `agent` on to its pipeline, though its type does not say so.
    const pipeline: StoragePipelineOptions & { agent: Agent } = { agent: context.agent };
    return new BlockBlobClient(checkedReply(uploadable, reply, what).storageUrl, undefined, pipeline);
  }

  async function writeApplication(
    verb: 'create' | 'update',
    { accountId, application }: ApplicationAddress,
    parameters: ApplicationSettings,
  ): Promise<void> {
    const { client, group, name } = locate(accountId);
    await callAzure(`${verb} application ${application}`, () =>
      verb === 'create'
        ? client.applicationOperations.create(group, name, application, { parameters })
        : client.applicationOperations.update(group, name, application, parameters),
    );
  }

  return {
    async getAccountJson(accountId) {
      const what = `read Batch account ${locate(accountId).name}`;
      return checkedReply(resource, await send(what, accountId, { method: 'GET', path: accountId }), what);
    },

    async listPoolsJson(accountId, timeoutMs) {
      const what = 'list pool definitions';
      return readArmPages(what, `${options.endpoint}${accountId}/pools`, listedPool, (path) =>
        send(what, accountId, { method: 'GET', path, timeoutMs }),
      );
    },

    async getPoolJson(address) {
      const what = `read pool ${address.poolId}`;
      return checkedReply(pool, await send(what, address.accountId, poolCall('GET', address)), what);
    },

    async createPool(address, body) {
      const call = { ...poolCall('PUT', address), body, headers: { 'if-none-match': '*' } };
      await send(`create pool ${address.poolId}`, address.accountId, call);
    },

    async updatePool(address, body, etag) {
      const call = { ...poolCall('PATCH', address), body, headers: { 'if-match': etag } };
      await send(`update pool ${address.poolId}`, address.accountId, call);
    },

    async stopPoolResize(address) {
      const call = poolCall('POST', address, '/stopResize');
      await send(`stop the resize of pool ${address.poolId}`, address.accountId, call);
    },

    async deletePool(address, etag) {
      // The specification gives this call no If-Match, so Azure may well ignore it.
      const call = { ...poolCall('DELETE', address), headers: { 'if-match': etag } };
      await send(`delete pool ${address.poolId}`, address.accountId, call);
    },

    listApplications: (accountId) =>
      callAzure('list applications', async () => {
        const { client, group, name } = locate(accountId);
        const found: ApplicationInfo[] = [];
        for await (const one of client.applicationOperations.list(group, name)) {
          const { displayName, allowUpdates, defaultVersion } = one;
          found.push({
            name: one.name ?? '',
            displayName,
            allowUpdates,
            defaultVersion: defaultVersion || undefined,
          });
        }
        return found;
      }),

    createApplication: (address, settings) => writeApplication('create', address, settings),
    updateApplication: (address, settings) => writeApplication('update', address, settings),

    listPackages: ({ accountId, application }) =>
      callAzure(`list the packages of application ${application}`, async () => {
        const { client, group, name } = locate(accountId);
        const found: PackageInfo[] = [];
        for await (const one of client.applicationPackageOperations.list(group, name, application)) {
          const active = one.state?.toLowerCase() === 'active';
          const activatedAt = active ? (one.lastActivationTime?.getTime() ?? 0) : undefined;
          found.push({ version: one.name ?? '', activatedAt });
        }
        return found;
      }),

    describePackage({ accountId, application }, version) {
      const what = `read package ${version} of application ${application}`;
      return callAzure(what, async () => {
        const { client, group, name } = locate(accountId);
        const reply = await client.applicationPackageOperations.get(group, name, application, version);
        const { contentLength = 0, contentMD5 } = await blobAt(reply, what).getProperties();
        return { bytes: contentLength, md5: contentMD5 && Buffer.from(contentMD5).toString('base64') };
      });
    },

    uploadPackage({ accountId, application }, version, { path, md5 }) {
      const what = `upload package ${version} of application ${application}`;
      return callAzure(what, async () => {
        const { client, group, name } = locate(accountId);
        const packages = client.applicationPackageOperations;
        const blob = blobAt(await packages.create(group, name, application, version), what);
        await blob.uploadFile(path, { blobHTTPHeaders: { blobContentMD5: Buffer.from(md5, 'base64') } });
        await packages.activate(group, name, application, version, { format: 'zip' });
      });
    },
  };
}
