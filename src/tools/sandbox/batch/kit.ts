// What every route of the Batch stand-in shares: admission, versions, bodies, ETags and errors.
import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { type Clock, isoTime, SECOND } from '../../../core/clock.js';
import { type BatchModel, BatchRefusal } from '../../../model/batch/index.js';
import type { Gate, Omission, Refusal } from '../kit/stand-in.js';

const MAX_BODY_BYTES = 1024 * 1024;
const LONGEST_TIMEOUT_SECONDS = 30;
const JSON_TYPE = 'application/json;odata=minimalmetadata';
const API_VERSIONS = [
  '2020-09-01.12.0',
  '2021-06-01.14.0',
  '2022-01-01.15.0',
  '2022-10-01.16.0',
  '2023-05-01.17.0',
  '2023-11-01.18.0',
  '2024-02-01.19.0',
  '2024-07-01.20.0',
  '2025-06-01',
];

export interface BatchStandInOptions {
  model: BatchModel;
  clock: Clock;
  gate: Gate;
  /** The account's Resource Manager id, which is the scope of its rights. */
  accountId: string;
  /** The most items on one page. The default is Batch's 1,000. */
  pageSize?: number;
}

export interface BatchRequest {
  model: BatchModel;
  url: URL;
  apiVersion: string;
  pageSize: number;
  omissions: readonly Omission[];
  /** The parsed JSON body, if one was sent. */
  body: unknown;
  /** The ETag that `If-Match` asks for. */
  etag: string | undefined;
  param(name: string): string;
  header(name: string): string | undefined;
}

export interface BatchRoute {
  method: 'GET' | 'PUT' | 'PATCH' | 'POST' | 'DELETE';
  path: string;
  /** For a POST that changes nothing. */
  readOnly?: true;
  handle(request: BatchRequest): Response;
}

export function batchApp(options: BatchStandInOptions, routes: readonly BatchRoute[]): Hono {
  const app = new Hono({ strict: false });
  for (const route of routes) {
    app.on(route.method, route.path, async ({ req }) => {
      const refusal = await admit(options, route, req.raw, req.param('pool'));
      if (refusal) return refusalReply(refusal, req.raw, options.clock);
      try {
        return route.handle(await readRequest(options, req.raw, req.param()));
      } catch (error) {
        if (error instanceof BatchRefusal) return errorReply(error, req.raw, options.clock);
        throw error;
      }
    });
  }
  return app.notFound(({ req }) => {
    const refusal = new BatchRefusal(400, 'InvalidUri', 'The requested URI does not represent any resource.');
    return errorReply(refusal, req.raw, options.clock);
  });
}

function admit(
  { gate, accountId }: BatchStandInOptions,
  { method, path, readOnly }: BatchRoute,
  raw: Request,
  poolId: string | undefined,
): Promise<Refusal | undefined> {
  const write = method !== 'GET' && !readOnly;
  const change = method === 'DELETE' && !path.includes('/tasks/') ? 'delete' : 'write';
  const collection = ['jobs', 'certificates'].find((name) => path.includes(name)) ?? 'pools';
  const query = new URL(raw.url).searchParams;
  return gate.admit({
    service: 'batch',
    authorization: raw.headers.get('authorization') ?? undefined,
    action: `Microsoft.Batch/batchAccounts/${collection}/${write ? change : 'read'}`,
    scope: poolId === undefined ? accountId : `${accountId}/pools/${poolId}`,
    write,
    api: { name: 'batch', version: query.get('api-version') ?? '', userAgent: raw.headers.get('user-agent') },
    timeoutMs: Math.min(LONGEST_TIMEOUT_SECONDS, Number(query.get('timeout')) || Infinity) * SECOND,
  });
}

async function readRequest(
  { model, clock, gate, pageSize = 1000 }: BatchStandInOptions,
  raw: Request,
  params: Record<string, string>,
): Promise<BatchRequest> {
  const url = new URL(raw.url);
  const apiVersion = apiVersionOf(url);
  if (!/^[1-9]\d*$/.test(url.searchParams.get('timeout') ?? '1'))
    throw invalidQuery('timeout', 'It must be a whole number of seconds');
  const body = await bodyOf(raw);
  const ifMatch = raw.headers.get('if-match')?.replace(/^"|"$/g, '');
  model.advanceTo(clock.now());
  return {
    model,
    url,
    apiVersion,
    pageSize,
    omissions: gate.omissions ?? [],
    body,
    etag: ifMatch === '*' ? undefined : ifMatch,
    param: (name) => params[name] ?? '',
    header: (name) => raw.headers.get(name) ?? undefined,
  };
}

function apiVersionOf(url: URL): string {
  const version = url.searchParams.get('api-version');
  if (!version) {
    throw new BatchRefusal(400, 'MissingRequiredQueryParameter', 'A mandatory query parameter is missing.', [
      { key: 'QueryParameterName', value: 'api-version' },
    ]);
  }
  if (API_VERSIONS.includes(version)) return version;
  throw invalidQuery('api-version', `The supported versions are ${API_VERSIONS.join(', ')}`);
}

async function bodyOf(raw: Request): Promise<unknown> {
  const text = raw.method === 'GET' || raw.method === 'HEAD' ? '' : await raw.text();
  if (text === '') return undefined;
  if (Buffer.byteLength(text) >= MAX_BODY_BYTES) throw tooLarge('The limit is 1 MB');
  if (!/^application\/json\b/i.test(raw.headers.get('content-type') ?? ''))
    throw invalidHeader('Content-Type');
  try {
    return JSON.parse(text);
  } catch {
    throw invalidBody('It is not valid JSON');
  }
}

export function invalidQuery(name: string, reason: string): BatchRefusal {
  return new BatchRefusal(400, 'InvalidQueryParameterValue', 'A query parameter has an invalid value.', [
    { key: 'QueryParameterName', value: name },
    { key: 'Reason', value: reason },
  ]);
}

export function invalidHeader(name: string): BatchRefusal {
  return new BatchRefusal(400, 'InvalidHeaderValue', 'An HTTP header is not in the correct format.', [
    { key: 'HeaderName', value: name },
  ]);
}

export function invalidBody(reason: string): BatchRefusal {
  return new BatchRefusal(400, 'InvalidRequestBody', 'The request body is not syntactically valid.', [
    { key: 'Reason', value: reason },
  ]);
}

export function tooLarge(reason: string): BatchRefusal {
  return new BatchRefusal(413, 'RequestBodyTooLarge', 'The request body is too large.', [
    { key: 'Reason', value: reason },
  ]);
}

export function jsonReply(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return new Response(JSON.stringify(body), { status, headers: { 'content-type': JSON_TYPE, ...headers } });
}

/** A reply's `odata.metadata`. */
export function metadataOf({ url }: BatchRequest, what: string): { 'odata.metadata': string } {
  return { 'odata.metadata': `${url.origin}/$metadata#${what}` };
}

/** A write that Batch answers with a status alone. `change` may give the resource's new ETag. */
export function command(
  status: number,
  change: (request: BatchRequest) => string | void,
): BatchRoute['handle'] {
  return (request) => {
    const etag = change(request);
    return new Response(null, { status, headers: typeof etag === 'string' ? { etag } : {} });
  };
}

export function errorBody({
  code,
  message,
  values,
}: Pick<BatchRefusal, 'code' | 'message' | 'values'>): object {
  return { code, message: { lang: 'en-US', value: message }, values: values.length > 0 ? values : undefined };
}

function errorReply({ status, code, message, values }: BatchRefusal, raw: Request, clock: Clock): Response {
  const requestId = randomUUID();
  const traced = `${message}\nRequestId:${requestId}\nTime:${isoTime(clock.now())}`;
  const metadata = `${new URL(raw.url).origin}/$metadata#Microsoft.Azure.Batch.Protocol.Entities.Container.errors/@Element`;
  const body = { 'odata.metadata': metadata, ...errorBody({ code, message: traced, values }) };
  return jsonReply(body, status, { 'request-id': requestId });
}

const REFUSALS: Record<number, [code: string, message: string]> = {
  401: ['AuthenticationFailed', 'The request could not be authenticated.'],
  403: ['PermissionDenied', 'The caller lacks a role that allows this operation.'],
  429: ['TooManyRequests', 'Too many requests were sent.'],
  503: ['ServerBusy', 'The server cannot take requests at present. Try again.'],
};

const TIMED_OUT = ['OperationTimedOut', 'The operation did not end in the time allowed.'] as const;

function refusalReply(
  { status, retryAfterSeconds, timedOut }: Refusal,
  raw: Request,
  clock: Clock,
): Response {
  const [code, message] = (timedOut ? TIMED_OUT : REFUSALS[status]) ?? [
    'InternalError',
    'The server met an error. Try again.',
  ];
  const reply = errorReply(new BatchRefusal(status, code, message), raw, clock);
  if (retryAfterSeconds !== undefined) reply.headers.set('retry-after', String(retryAfterSeconds));
  return reply;
}
