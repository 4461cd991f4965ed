import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { SECOND } from '../core/clock.js';
import { AzureError, failureKindOf } from '../core/errors.js';
import type { WebhookPort } from '../core/ports/webhook.js';
import { USER_AGENT } from './client-options.js';
import type { AzureContext } from './context.js';
import { retryAfterOf } from './failure.js';

const LONGEST_WAIT = 10 * SECOND;

type Transport = Pick<AzureContext, 'agent' | 'requestTimeoutMs'>;

function send(url: URL, body: string, { agent, requestTimeoutMs }: Transport): Promise<IncomingMessage> {
  const options = {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': USER_AGENT },
    signal: AbortSignal.timeout(Math.min(LONGEST_WAIT, requestTimeoutMs)),
  };
  return new Promise((resolve, reject) => {
    const request =
      url.protocol === 'https:' ? httpsRequest(url, { ...options, agent }) : httpRequest(url, options);
    request.on('response', resolve).on('error', reject).end(body);
  });
}

/** Follows no redirect and reads no reply, since either could lead the URL or the notice elsewhere. */
export function httpWebhook(transport: Transport): WebhookPort {
  return {
    async post(url, payload) {
      const reply = await send(new URL(url), JSON.stringify(payload), transport).catch((error: unknown) => {
        const { code = 'no connection' } = error as NodeJS.ErrnoException;
        const why = code === 'ABORT_ERR' ? 'did not answer in time' : `could not be reached (${code})`;
        throw new AzureError('unavailable', `The webhook ${why}.`);
      });
      reply.destroy();
      const { statusCode: status = 0, headers } = reply;
      if (status >= 200 && status < 300) return;
      const retryAfterMs = retryAfterOf({ get: (name) => headers[name]?.toString() });
      throw new AzureError(failureKindOf(status), `The webhook answered ${status}.`, {
        status,
        retryAfterMs,
      });
    },
  };
}
