import type { BatchServiceClient } from '@azure/batch';
import { z } from 'zod';
import { AzureError } from '../../core/errors.js';
import type { AzureContext } from '../context.js';
import { asAzureError, callAzure, checkedReply, flawIn, refusalOf } from '../failure.js';
import { linkChecker } from '../page-links.js';
import { createBatchClient } from './client.js';

const PAGE_SIZE = 1000;
const CONTENT_TYPE = 'application/json; odata=minimalmetadata; charset=utf-8';

type Reply = Awaited<ReturnType<BatchServiceClient['sendRequest']>>;

/** A path as its segments, which are escaped here. */
type Path = readonly string[];

interface RestCall {
  method: 'GET' | 'HEAD' | 'POST' | 'PATCH';
  path: Path;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
}

const page = z.object({ value: z.array(z.unknown()), 'odata.nextLink': z.string().nullish() });

/** For a list in which one odd item must not cost the others. */
interface Tolerant<T> {
  item: z.ZodType<T>;
  /** What to list in the place of an item that does not fit. */
  otherwise(item: unknown, why: string): T;
}

function readItem<T>(schema: z.ZodType<T> | Tolerant<T>, item: unknown, what: string): T {
  if (!('otherwise' in schema)) return checkedReply(schema, item, what);
  const result = schema.item.safeParse(item);
  return result.success ? result.data : schema.otherwise(item, flawIn(result.error, item));
}

/**
 * Commands use the SDK's generated operations. Reads, and bodies that users wrote, go through the same
 * client as plain JSON: its model mapper drops fields it does not know and is slow on long lists.
 * Everywhere, `what` finishes the sentence "Could not ...".
 */
export class BatchConnection {
  private readonly client: BatchServiceClient;
  private readonly baseUrl: string;

  constructor(context: AzureContext, batchUrl: string) {
    this.baseUrl = batchUrl.replace(/\/$/, '');
    this.client = createBatchClient(context, this.baseUrl);
  }

  async command(what: string, run: (client: BatchServiceClient) => Promise<unknown>): Promise<void> {
    try {
      await run(this.client);
    } catch (error) {
      const failure = asAzureError(error, what);
      // The SDK checks limits and formats before it sends. Only then is its error a bare one.
      const neverSent = error instanceof Error && error.constructor === Error && !('code' in error);
      throw neverSent ? new AzureError('invalid', failure.message) : failure;
    }
  }

  async send(what: string, call: RestCall): Promise<Reply> {
    return this.request(what, this.urlOf(what, call), call);
  }

  async read<T>(what: string, schema: z.ZodType<T>, call: RestCall): Promise<T> {
    return checkedReply(schema, (await this.send(what, call)).parsedBody, what);
  }

  /** The body as it is, whatever type it claims to have. */
  async download(what: string, call: RestCall): Promise<string> {
    return (await this.request(what, this.urlOf(what, call), call, true)).bodyAsText ?? '';
  }

  /** Follows every page, or as many as it takes to reach `limit`. */
  async list<T>(
    what: string,
    schema: z.ZodType<T> | Tolerant<T>,
    { path, query }: Pick<RestCall, 'path' | 'query'>,
    limit = Infinity,
  ): Promise<{ items: T[]; complete: boolean }> {
    const maxresults = String(Math.max(1, Math.min(PAGE_SIZE, limit)));
    const items: T[] = [];
    const checkLink = linkChecker(what, this.baseUrl);
    let url: string | null | undefined = this.urlOf(what, { path, query: { ...query, maxresults } });
    do {
      checkLink(url);
      const { parsedBody } = await this.request(what, url, { method: 'GET' });
      const reply: z.infer<typeof page> = checkedReply(page, parsedBody, what);
      for (const item of reply.value) items.push(readItem(schema, item, what));
      url = reply['odata.nextLink'];
    } while (url && items.length < limit);
    return { items: items.slice(0, limit), complete: !url && items.length <= limit };
  }

  private urlOf(what: string, { path, query }: Pick<RestCall, 'path' | 'query'>): string {
    // Such a segment would vanish from the URL, and the call would land on something else.
    if (path.some((segment) => /^\.{0,2}$/.test(segment))) {
      throw new AzureError('invalid', `Could not ${what}: that is not a valid id`);
    }
    const parameters = Object.entries({ 'api-version': this.client.apiVersion, ...query }).flatMap(
      ([name, value]) => (value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`]),
    );
    return `${this.baseUrl}/${path.map(encodeURIComponent).join('/')}?${parameters.join('&')}`;
  }

  private request(
    what: string,
    url: string,
    { method, headers, body }: Omit<RestCall, 'path'>,
    unparsed = false,
  ): Promise<Reply> {
    return callAzure(what, async () => {
      const reply = await this.client.sendRequest({
        url,
        method,
        body,
        headers: { 'Content-Type': CONTENT_TYPE, ...headers },
        streamResponseBody: unparsed,
      });
      if (reply.status >= 300) throw refusalOf(reply, what);
      return reply;
    });
  }
}
