// Reads JSON from the hosts that signals name, and from Azure Monitor.
import { isNearby } from '../../core/addresses.js';
import { AzureError } from '../../core/errors.js';
import {
  isManagedPrometheus,
  type JsonPort,
  type JsonReply,
  type JsonRequest,
} from '../../core/ports/json.js';
import { USER_AGENT } from '../client-options.js';
import type { AzureContext } from '../context.js';
import { callAzure } from '../failure.js';
import { checkedLookup, type Environment } from './destination.js';
import { exchange } from './exchange.js';

/** Just over what a pass waits. A slow server then counts as one that hangs, which later passes hardly wait for. */
const LONGEST_WAIT_MS = 3100;

/** Node's own messages can quote a URL or a header. */
function withoutDetails(error: unknown, timeout: AbortSignal): AzureError {
  if (error instanceof AzureError) return error;
  if (timeout.aborted) return new AzureError('unavailable', 'no reply came in time', { code: 'Timeout' });
  const { code = 'no connection' } = error as NodeJS.ErrnoException;
  if (code === 'ERR_INVALID_CHAR')
    return new AzureError('invalid', 'its secret has a character that no header may hold', { code });
  return new AzureError('unavailable', `the server could not be reached (${code})`, { code });
}

/** A route for `signal://<host>` leads a request to another server, which is told the host that was meant. */
function routed(request: JsonRequest, context: AzureContext): JsonRequest {
  const { host, hostname, pathname, search } = new URL(request.url);
  const origin = context.route(`signal://${host}`);
  if (isNearby(hostname) || origin.startsWith('signal:')) return request;
  return {
    ...request,
    url: origin + pathname + search,
    headers: { ...request.headers, 'x-forwarded-host': host },
  };
}

export function azureJson(context: AzureContext, environment: Environment = process.env): JsonPort {
  const { cloud, credential, agent, requestTimeoutMs } = context;

  async function send({ url: text, headers: own, holdsSecret }: JsonRequest): Promise<JsonReply> {
    const url = new URL(text);
    const signal = AbortSignal.timeout(Math.min(LONGEST_WAIT_MS, requestTimeoutMs));
    const headers = { accept: 'application/json', 'user-agent': USER_AGENT, ...own };
    try {
      const lookup = await checkedLookup(url, holdsSecret, context, environment);
      return await exchange(url, { agent, headers, lookup, signal });
    } catch (error) {
      throw withoutDetails(error, signal);
    }
  }

  async function signed(request: JsonRequest, scope: string): Promise<JsonRequest> {
    const access = await callAzure('sign in', () => credential.getToken(scope));
    if (!access) throw new AzureError('denied', 'signing in gave no token');
    return { ...request, headers: { ...request.headers, authorization: `Bearer ${access.token}` } };
  }

  return {
    async get(request) {
      if (!request.asApp) return send(routed(request, context));
      const { origin } = new URL(request.url);
      if (!isManagedPrometheus(origin) || !origin.endsWith(`.${cloud.prometheusSuffix}`))
        throw new AzureError('invalid', `the app's identity goes only to *.${cloud.prometheusSuffix}`);
      return send(routed(await signed(request, `https://${cloud.prometheusSuffix}/.default`), context));
    },
    getFromArm: async (path) =>
      send(await signed({ url: cloud.armUrl + path, headers: {}, holdsSecret: true }, cloud.armScope)),
  };
}
