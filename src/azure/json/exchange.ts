// One GET of a small JSON reply. Its errors say what kind of thing went wrong, and quote nothing.
import { get as httpGet, type IncomingMessage } from 'node:http';
import { get as httpsGet, type RequestOptions } from 'node:https';
import { SECOND } from '../../core/clock.js';
import { AzureError, failureKindOf } from '../../core/errors.js';
import type { JsonReply } from '../../core/ports/json.js';
import { parseJson, retryAfterOf } from '../failure.js';

const MOST_BYTES = 2 ** 20;

const ADVICE: Readonly<Record<number, string>> = {
  400: '; check what it asks for',
  401: '; check its credentials',
  403: '; check its credentials and their rights',
  404: '; check its address',
  422: '; check what it asks for',
};

/** A redirect could lead the request, and its credentials, anywhere. */
function refusal({ statusCode: status = 0, headers }: IncomingMessage): AzureError {
  const isRedirect = status >= 300 && status < 400;
  const advice = isRedirect ? ', and no redirect is followed; give the final URL' : (ADVICE[status] ?? '');
  const retryAfterMs = retryAfterOf({ get: (name) => headers[name]?.toString() });
  const kind = isRedirect ? 'invalid' : failureKindOf(status);
  return new AzureError(kind, `the server answered ${status}${advice}`, { status, retryAfterMs });
}

async function bodyOf(reply: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new AzureError('invalid', 'the reply is larger than the limit of 1 MB');
    chunks.push(chunk);
  }
  const body = parseJson(new TextDecoder().decode(Buffer.concat(chunks)));
  if (body === undefined) throw new AzureError('unavailable', 'the reply is not JSON');
  return body;
}

/** A cache repeats the date of the reply that it keeps, and says how long it has kept it. */
function serverTimeOf({ headers: { date = '', age } }: IncomingMessage): number | undefined {
  const time = Date.parse(date) + (Number(age) || 0) * SECOND;
  return Number.isNaN(time) ? undefined : time;
}

export async function exchange(url: URL, options: RequestOptions): Promise<JsonReply> {
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    const request =
      url.protocol === 'https:' ? httpsGet(url, options) : httpGet(url, { ...options, agent: false });
    request.on('response', resolve).on('error', reject);
  });
  try {
    if (reply.statusCode !== 200) throw refusal(reply);
    return { body: await bodyOf(reply), serverTime: serverTimeOf(reply) };
  } catch (error) {
    reply.destroy();
    throw error;
  }
}
