// The Batch SDK's client, with the defaults replaced that would harm a control loop.
import { BatchServiceClient } from '@azure/batch';
import { createHttpHeaders, createPipelineRequest } from '@azure/core-rest-pipeline';
import { getBearerTokenProvider } from '@azure/identity';
import { API_VERSIONS } from '../../core/api-versions.js';
import { SECOND } from '../../core/clock.js';
import { settlesWithin } from '../../core/deadline.js';
import { clientOptions, USER_AGENT } from '../client-options.js';
import type { AzureContext } from '../context.js';
import { callAzure } from '../failure.js';

type Credentials = ConstructorParameters<typeof BatchServiceClient>[0];
type Options = NonNullable<ConstructorParameters<typeof BatchServiceClient>[2]>;

const BATCHS_SHARE_OF_WAIT = 0.75;
const LONGEST_TIMEOUT_SECONDS = 30;

export function createBatchClient(context: AzureContext, batchUrl: string): BatchServiceClient {
  const client = new BatchServiceClient(batchCredentials(context), batchUrl, {
    // The built-in retries repeat POSTs and wait for minutes.
    noRetryPolicy: true,
    redirectOptions: { handleRedirects: false },
    httpClient: sharedTransport(context),
    userAgent: USER_AGENT,
  });
  client.apiVersion = API_VERSIONS.batch.version;
  return client;
}

/** Batch is told to give up before we do, so that a call does not take effect after we have stopped waiting. */
function withTimeout(url: string, { requestTimeoutMs }: AzureContext): string {
  if (/[?&]timeout=/.test(url)) return url;
  const seconds = Math.floor((requestTimeoutMs * BATCHS_SHARE_OF_WAIT) / SECOND);
  return `${url}${url.includes('?') ? '&' : '?'}timeout=${Math.max(1, Math.min(LONGEST_TIMEOUT_SECONDS, seconds))}`;
}

/** Handed a token credential, the SDK would ask it for Resource Manager's scope, on every request. */
function batchCredentials(context: AzureContext): Credentials {
  const cachedToken = getBearerTokenProvider(context.credential, context.cloud.batchScope);
  return {
    signRequest: async (request) => {
      const token = await callAzure('get a token for Batch', () =>
        within(context.requestTimeoutMs, cachedToken()),
      );
      request.headers.set('Authorization', `Bearer ${token}`);
      return request;
    },
  };
}

/** Rejects as an SDK's timeout does, for `work` that takes no abort signal. */
async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  if (await settlesWithin(work, ms)) return work;
  throw new DOMException('Timed out', 'TimeoutError');
}

/**
 * Sends through the transport of the newer SDKs, with the context's agent and timeout. This SDK's own
 * leaves its timers running, and checks a class by its name, which fails once it is bundled.
 */
function sharedTransport(context: AzureContext): Options['httpClient'] {
  const { httpClient } = clientOptions(context);
  return {
    async sendRequest(request) {
      const { method, body } = request;
      const url = withTimeout(request.url, context);
      const sent = createHttpHeaders({ ...request.headers.rawHeaders(), 'Accept-Encoding': 'gzip' });
      const reply = await httpClient.sendRequest(createPipelineRequest({ url, method, body, headers: sent }));
      // The SDK wants its own class of headers, which it does not export.
      const headers = request.headers.clone();
      for (const name of headers.headerNames()) headers.remove(name);
      for (const [name, value] of reply.headers) headers.set(name, value);
      return { request, status: reply.status, headers, bodyAsText: reply.bodyAsText };
    },
  };
}
