// What installing poolkeeper asks of Resource Manager and of the new Function App.
import {
  bearerTokenAuthenticationPolicy,
  createHttpHeaders,
  createPipelineFromOptions,
  createPipelineRequest,
  type HttpMethods,
  type Pipeline,
} from '@azure/core-rest-pipeline';
import { z } from 'zod';
import { apiVersionQuery } from '../core/api-versions.js';
import { MINUTE } from '../core/clock.js';
import { AzureError, unlessMissing } from '../core/errors.js';
import { textAt } from '../core/plain-data.js';
import type {
  ConfigUpload,
  DeploymentsPort,
  DeploymentState,
  Publication,
} from '../core/ports/deployments.js';
import { armList } from './arm-list.js';
import { clientOptions } from './client-options.js';
import type { AzureContext } from './context.js';
import { azureDiscovery } from './discovery.js';
import { callAzure, checkedReply, refusalOf } from './failure.js';

const RESOURCES = apiVersionQuery('resources');
const WEB = apiVersionQuery('web');
const AUTHORIZATION = apiVersionQuery('authorization');
/** For checking a whole template, uploading the zip and waking the app. */
const SLOW_CALL = 4 * MINUTE;

const failure = z.object({
  code: z.string().nullish(),
  message: z.string().nullish(),
  get details() {
    return z.array(failure).nullish();
  },
});
const values = z.record(z.string(), z.object({ value: z.unknown().optional() })).nullish();
const deployment = z.object({
  location: z.string(),
  properties: z.object({
    provisioningState: z.string(),
    parameters: values,
    outputs: values,
    error: failure.nullish(),
  }),
});
const group = z.object({ location: z.string(), tags: z.record(z.string(), z.string()).nullish() });
const site = z.object({ properties: z.object({ enabledHostNames: z.array(z.string()) }) });
const siteAddress = z.object({ properties: z.object({ defaultHostName: z.string() }) });
const identity = z.object({ properties: z.object({ principalId: z.string() }) });
const assignment = z
  .object({ id: z.string(), properties: z.object({ scope: z.string(), roleDefinitionId: z.string() }) })
  .transform(({ id, properties: { scope, roleDefinitionId } }) => ({
    id,
    scope,
    roleId: roleDefinitionId.slice(roleDefinitionId.lastIndexOf('/') + 1),
  }));
const metadata = z.array(z.object({ name: z.string(), value: z.string().default('') })).nullish();
const pool = z
  .object({ name: z.string(), properties: z.object({ metadata }) })
  .transform(({ name, properties }) => ({ id: name, metadata: properties.metadata ?? [] }));
const settings = z.object({ properties: z.record(z.string(), z.string()) });
const monitorWorkspace = z
  .object({ id: z.string() })
  .loose()
  .transform((one) => ({
    id: one.id,
    origin: textAt(one, 'properties', 'metrics', 'prometheusQueryEndpoint'),
  }));
const systemTopic = z
  .object({ name: z.string(), properties: z.object({ source: z.string() }) })
  .transform(({ name, properties }) => ({ name, source: properties.source }));
const publication = z.object({ status: z.number(), status_text: z.string().nullish() });

/** The publishing service's statuses: pending, building and deploying. */
const UNDER_WAY = [0, 1, 2];
/** Success and partial success. Whether the app works shows when it is given its config. */
const PUBLISHED = [4, 6];

/** The outer errors of nested deployments say only that something inside them failed. */
function causesOf({ code, message, details }: z.output<typeof failure>): string[] {
  return details?.length ? details.flatMap(causesOf) : [[code, message].filter(Boolean).join(': ')];
}

function unwrapped(wrapped: z.output<typeof values>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(wrapped ?? {}).map(([name, { value }]) => [name, value]));
}

function stateOf({ location, properties }: z.output<typeof deployment>): DeploymentState {
  const { provisioningState: state, parameters, outputs, error } = properties;
  const failed = ['Failed', 'Canceled'].includes(state);
  return {
    state: state === 'Succeeded' ? 'succeeded' : failed ? 'failed' : 'running',
    location,
    parameters: unwrapped(parameters),
    // Resource Manager changes the case of an output's name.
    outputs: new Map(Object.entries(unwrapped(outputs)).map(([name, value]) => [name.toUpperCase(), value])),
    causes: error ? causesOf(error) : [state],
  };
}

interface Sending {
  method?: HttpMethods;
  body?: string | Uint8Array;
  headers?: Record<string, string>;
  timeout?: number;
  through?: Pipeline;
}

export function azureDeployments(context: AzureContext): DeploymentsPort {
  const { credential, cloud } = context;
  const [list, discovery] = [armList(context), azureDiscovery(context)];
  const options = clientOptions(context);
  const plain = createPipelineFromOptions({ ...options, redirectOptions: { maxRetries: 0 } });
  const signed = plain.clone();
  signed.addPolicy(bearerTokenAuthenticationPolicy({ credential, scopes: cloud.armScope }));

  function send(what: string, url: string, { through = signed, ...sending }: Sending = {}): Promise<unknown> {
    return callAzure(what, async () => {
      const headers = createHttpHeaders({ 'content-type': 'application/json', ...sending.headers });
      const request = createPipelineRequest({ ...sending, url, headers });
      const reply = await through.sendRequest(options.httpClient, request);
      if (reply.status >= 300) throw refusalOf(reply, what);
      const isJson = reply.bodyAsText && reply.headers.get('content-type')?.includes('json');
      return isJson ? (JSON.parse(reply.bodyAsText ?? '') as unknown) : reply.bodyAsText;
    });
  }

  async function read<T>(schema: z.ZodType<T>, what: string, path: string, sending?: Sending): Promise<T> {
    return checkedReply(schema, await send(what, cloud.armUrl + path, sending), what);
  }

  async function publishingOrigin(siteId: string): Promise<string> {
    const { properties } = await read(site, 'read the Function App', `${siteId}?${WEB}`);
    const host = properties.enabledHostNames.find((name) => name.includes('.scm.'));
    if (!host) throw new AzureError('unavailable', 'The Function App has no address for publishing yet.');
    return context.route(`https://${host}`);
  }

  const sendConfig = (
    what: string,
    method: 'PUT' | 'POST',
    url: string,
    adminKey: string,
    { text, query }: ConfigUpload,
  ): Promise<unknown> =>
    send(what, `${url}?${new URLSearchParams(query).toString()}`, {
      method,
      body: text,
      headers: { 'content-type': 'application/yaml', 'x-functions-key': adminKey },
      timeout: SLOW_CALL,
      through: plain,
    });

  return {
    subscriptions: async () => (await discovery.subscriptions()).map(({ id }) => id),
    resourceIds: async (subscription, type) =>
      (await discovery.resources(subscription, type)).map(({ id }) => id),
    monitorWorkspaces: (subscription) =>
      list(
        `list the Azure Monitor workspaces of subscription ${subscription}`,
        `/subscriptions/${subscription}/providers/Microsoft.Monitor/accounts?${apiVersionQuery('monitorWorkspaces')}`,
        monitorWorkspace,
      ),
    systemTopics: (subscription) =>
      list(
        `list the Event Grid topics of subscription ${subscription}`,
        `/subscriptions/${subscription}/providers/Microsoft.EventGrid/systemTopics?${apiVersionQuery('eventGrid')}`,
        systemTopic,
      ),
    async group(id) {
      const found = await unlessMissing(read(group, `read ${id}`, `${id}?${RESOURCES}`));
      return found && { location: found.location, tags: found.tags ?? {} };
    },
    async deployment(id) {
      const found = await unlessMissing(read(deployment, 'read the deployment', `${id}?${RESOURCES}`));
      return found && stateOf(found);
    },
    async startDeployment(id, { location, template, parameters }) {
      const body = JSON.stringify({ location, properties: { mode: 'Incremental', template, parameters } });
      const url = `${cloud.armUrl}${id}?${RESOURCES}`;
      await send('start the deployment', url, { method: 'PUT', body, timeout: SLOW_CALL });
    },
    async appSettings(siteId) {
      const path = `${siteId}/config/appsettings/list?${WEB}`;
      return (await read(settings, "read the Function App's settings", path, { method: 'POST' })).properties;
    },
    async siteUrl(siteId) {
      const { properties } = await read(siteAddress, 'read the Function App', `${siteId}?${WEB}`);
      return `https://${properties.defaultHostName}`;
    },
    async removeSite(siteId) {
      const url = `${cloud.armUrl}${siteId}?${WEB}`;
      await unlessMissing(send(`delete ${siteId}`, url, { method: 'DELETE', timeout: SLOW_CALL }));
    },
    async publish(siteId, zip) {
      const what = 'publish the Function App';
      const origin = await publishingOrigin(siteId);
      const reply = await send(what, `${origin}/api/publish?RemoteBuild=false&Deployer=poolkeeper`, {
        method: 'POST',
        body: zip,
        headers: { 'content-type': 'application/zip' },
        timeout: SLOW_CALL,
      });
      const id = checkedReply(z.string().regex(/^"?[\w-]+"?$/), reply, what).replaceAll('"', '');
      return async (): Promise<Publication> => {
        const asking = 'follow the publishing';
        const found = await unlessMissing(send(asking, `${origin}/api/deployments/${id}`));
        if (found === undefined) return { state: 'unknown' };
        const { status, status_text: text } = checkedReply(publication, found, asking);
        if (UNDER_WAY.includes(status)) return { state: 'running' };
        if (PUBLISHED.includes(status)) return { state: 'succeeded' };
        return { state: 'failed', cause: text || `status ${status}` };
      };
    },
    async storeConfig(appUrl, adminKey, config) {
      const reply = await sendConfig(
        'store the config',
        'PUT',
        `${context.route(appUrl)}/api/v1/config`,
        adminKey,
        config,
      );
      return textAt(reply, 'notice');
    },
    async checkConfig(appUrl, adminKey, config) {
      const url = `${context.route(appUrl)}/api/v1/config/compare`;
      return textAt(await sendConfig('check the config', 'POST', url, adminKey, config), 'refusal');
    },
    askApp: (appUrl, adminKey, path) =>
      send(`ask the app for ${path}`, `${context.route(appUrl)}/api/v1${path}`, {
        headers: { 'x-functions-key': adminKey },
        through: plain,
      }),
    // Resource Manager answers even where the account's own endpoint is closed to the caller.
    poolMetadata: (accountId) =>
      unlessMissing(
        list(
          `list the pools of ${accountId}`,
          `${accountId}/pools?${apiVersionQuery('batchManagement')}`,
          pool,
        ),
      ),
    async principalOf(identityId) {
      const path = `${identityId}?${apiVersionQuery('managedIdentity')}`;
      return (await unlessMissing(read(identity, `read ${identityId}`, path)))?.properties.principalId;
    },
    roleAssignments(subscription, principalId) {
      const filter = encodeURIComponent(`principalId eq '${principalId}'`);
      return list(
        `list the role assignments of subscription ${subscription}`,
        `/subscriptions/${subscription}/providers/Microsoft.Authorization/roleAssignments?${AUTHORIZATION}&$filter=${filter}`,
        assignment,
      );
    },
    async removeAssignment(id) {
      const url = `${cloud.armUrl}${id}?${AUTHORIZATION}`;
      // The reply holds what was deleted, and is empty where there was nothing.
      return Boolean(await unlessMissing(send('remove the role assignment', url, { method: 'DELETE' })));
    },
  };
}
