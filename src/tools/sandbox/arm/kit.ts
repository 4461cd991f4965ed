// What every Resource Manager provider shares. A provider lists its routes; `armApp` does the rest.
import { Hono } from 'hono';
import { sameName } from '../../../core/text.js';
import type { Gate, Refusal } from '../kit/stand-in.js';

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const DEFAULT_PAGE_SIZE = 1000;

export interface ArmRequest {
  url: URL;
  /** The decoded path, in the caller's letter case. For a resource, that is its id. */
  path: string;
  apiVersion: string;
  /** The parsed JSON body, if one was sent. */
  body: unknown;
  /** The path segment that stands where the route has `:name`. */
  param(name: string): string;
  header(name: string): string | undefined;
}

export interface ArmRoute {
  method: 'GET' | 'PUT' | 'PATCH' | 'POST' | 'DELETE';
  /** Such as `${IN_GROUP}/Microsoft.ServiceBus/namespaces/:namespace`. Letter case does not matter. */
  path: string;
  /** Azure's name for the operation, such as `Microsoft.Batch/batchAccounts/read`. */
  action: string;
  apiVersions: readonly string[];
  /** Replies with `Response.json` or `armPage`, and refuses by throwing `ArmError`. */
  handle(request: ArmRequest): Response | Promise<Response>;
}

/** A top-level resource, as a subscription's list of resources shows it. */
export interface ArmResource {
  id: string;
  name: string;
  type: string;
  location: string;
}

export interface ArmProvider {
  routes: readonly ArmRoute[];
  resources?(): ArmResource[];
}

/** The start of the path of everything that lives in a resource group. */
export const IN_GROUP = '/subscriptions/:subscription/resourceGroups/:group/providers';

export class ArmError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export function resourceNotFound(id: string): ArmError {
  return new ArmError(404, 'ResourceNotFound', `The resource '${id}' was not found.`);
}

/** One page of `items`, with a link to the next. */
export function armPage(request: ArmRequest, items: readonly unknown[], size = DEFAULT_PAGE_SIZE): Response {
  const token = request.url.searchParams.get('$skiptoken') ?? '0';
  if (!/^\d+$/.test(token)) throw new ArmError(400, 'InvalidSkipToken', 'The skip token is not valid.');
  const end = Number(token) + size;
  const next = new URL(request.url);
  next.searchParams.set('$skiptoken', String(end));
  return Response.json({
    value: items.slice(Number(token), end),
    nextLink: end < items.length ? next.href : undefined,
  });
}

/** Serves the providers' routes as Resource Manager's front door does. */
export function armApp(gate: Gate, providers: readonly ArmProvider[]): Hono {
  const routes = providers.flatMap((provider) => provider.routes);
  return new Hono().all('*', async ({ req }) => {
    try {
      return await dispatch(gate, routes, req.raw);
    } catch (error) {
      if (!(error instanceof ArmError)) throw error;
      const { status, code, message, headers } = error;
      return Response.json({ error: { code, message } }, { status, headers });
    }
  });
}

async function dispatch(gate: Gate, routes: readonly ArmRoute[], raw: Request): Promise<Response> {
  const url = new URL(raw.url);
  const segments = segmentsOf(url);
  const path = `/${segments.join('/')}`;
  const route = findRoute(routes, raw.method, segments);
  const scope = scopeOf(segments);
  const refusal = await gate.admit({
    service: 'arm',
    authorization: raw.headers.get('authorization') ?? undefined,
    action: route.action,
    scope,
    write: raw.method !== 'GET',
    api: route.action.startsWith('Microsoft.Batch/')
      ? {
          name: 'batchManagement',
          version: url.searchParams.get('api-version') ?? '',
          userAgent: raw.headers.get('user-agent'),
        }
      : undefined,
  });
  if (refusal) throw refusalError(refusal, route.action, scope);
  const pattern = route.path.split('/').slice(1);
  return route.handle({
    url,
    path,
    apiVersion: apiVersionOf(url, route),
    body: await bodyOf(raw),
    param: (name) => segments[pattern.indexOf(`:${name}`)] ?? '',
    header: (name) => raw.headers.get(name) ?? undefined,
  });
}

function segmentsOf(url: URL): string[] {
  try {
    return url.pathname.split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    throw new ArmError(400, 'InvalidRequestUri', 'The request URI is not valid.');
  }
}

function findRoute(routes: readonly ArmRoute[], method: string, segments: readonly string[]): ArmRoute {
  const onPath = routes.filter((route) => {
    const pattern = route.path.split('/').slice(1);
    return (
      pattern.length === segments.length &&
      pattern.every((part, index) => part.startsWith(':') || sameName(part, segments[index] ?? ''))
    );
  });
  const route = onPath.find((candidate) => candidate.method === method);
  if (route) return route;
  throw onPath.length > 0
    ? new ArmError(405, 'MethodNotAllowed', `The resource does not support ${method}.`)
    : new ArmError(404, 'InvalidResourceType', `No resource type is served at '/${segments.join('/')}'.`);
}

/** Ids come in pairs of segments, so an odd one at the end names a list or an action on the id before it. */
function scopeOf(segments: readonly string[]): string {
  const id = segments.slice(0, segments.length - (segments.length % 2));
  return `/${id.join('/')}`.replace(/\/providers\/[^/]+$/i, '');
}

function refusalError({ status, retryAfterSeconds }: Refusal, action: string, scope: string): ArmError {
  if (status === 401) return new ArmError(401, 'InvalidAuthenticationToken', 'The access token is invalid.');
  if (status === 403) {
    const message = `The client does not have authorization to perform action '${action}' over scope '${scope}'.`;
    return new ArmError(403, 'AuthorizationFailed', message);
  }
  const headers: Record<string, string> =
    retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) };
  if (status === 429) return new ArmError(429, 'TooManyRequests', 'Too many requests were sent.', headers);
  const code = status === 503 ? 'ServiceUnavailable' : 'InternalServerError';
  return new ArmError(status, code, 'The request could not be served. Try again later.', headers);
}

function apiVersionOf(url: URL, { apiVersions }: ArmRoute): string {
  const version = url.searchParams.get('api-version');
  if (!version) {
    throw new ArmError(400, 'MissingApiVersionParameter', 'The api-version query parameter is required.');
  }
  if (!apiVersions.includes(version)) {
    const message = `The api-version '${version}' is invalid. The supported versions are '${apiVersions.join(', ')}'.`;
    throw new ArmError(400, 'InvalidApiVersionParameter', message);
  }
  return version;
}

async function bodyOf(raw: Request): Promise<unknown> {
  const text = raw.method === 'GET' ? '' : await raw.text();
  if (text === '') return undefined;
  if (Buffer.byteLength(text) > MAX_BODY_BYTES) {
    throw new ArmError(413, 'RequestEntityTooLarge', 'The request content is larger than 4 MB.');
  }
  if (!/^application\/(merge-patch\+)?json\b/i.test(raw.headers.get('content-type') ?? '')) {
    throw new ArmError(415, 'UnsupportedMediaType', "Only 'application/json' is supported.");
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new ArmError(400, 'InvalidRequestContent', 'The request content is not valid JSON.');
  }
}
