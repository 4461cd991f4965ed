// Where the SDKs' many kinds of error become the one that ports throw.
import type { z } from 'zod';
import type { ServiceError } from '../core/batch.js';
import { SECOND } from '../core/clock.js';
import { AzureError, failureKindOf } from '../core/errors.js';
import { redact } from '../core/redact.js';

const MAX_MESSAGE_LENGTH = 600;
const TIMEOUTS = new Set(['AbortError', 'TimeoutError', 'REQUEST_ABORTED_ERROR']);
const SIGN_IN_FAILURES = new Set([
  'AggregateAuthenticationError',
  'AuthenticationError',
  'AuthenticationRequiredError',
  'CredentialUnavailableError',
]);

/** Batch answers these with 409, though neither waiting nor reading again cures them. */
const LASTING_CONFLICTS = new Set([
  'InvalidApplicationPackageReferences',
  'JobScheduleWithSameIdExists',
  'JobPreparationTaskOrReleaseTaskNotSpecified',
]);

/** The part of a reply that every SDK's response type has. */
interface HttpReply {
  status: number;
  headers: { get(name: string): string | undefined };
  bodyAsText?: string | null;
}

/** Runs one SDK call. `what` finishes the sentence "Could not ...", as in `resize pool render`. */
export async function callAzure<T>(what: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw asAzureError(error, what);
  }
}

/** Translates whatever an SDK threw. `what` is as for `callAzure`. */
export function asAzureError(error: unknown, what: string): AzureError {
  if (error instanceof AzureError) return error;
  const name = textAt(error, 'name') ?? '';
  const code = textAt(error, 'code');
  // The SDKs quote a body that they cannot parse, and it may hold secrets.
  const message =
    code === 'PARSE_ERROR' ? 'the reply is not valid JSON' : (messageIn(error) ?? String(error));
  if (SIGN_IN_FAILURES.has(name)) {
    return new AzureError('denied', sentence(what, `signing in failed: ${message}`), { code: name });
  }
  if (TIMEOUTS.has(name) || TIMEOUTS.has(code ?? '')) {
    return new AzureError('unavailable', sentence(what, 'no reply came in time'), { code: 'Timeout' });
  }
  const response = at(error, 'response');
  if (isReply(response)) return refusalOf(response, what, { code, message });
  const statusCode = at(error, 'statusCode');
  const status = typeof statusCode === 'number' ? statusCode : undefined;
  return new AzureError(failureKindOf(status), sentence(what, message), { code, status });
}

/** Translates a reply with an error status, for callers that send their own requests. */
export function refusalOf(
  reply: HttpReply,
  what: string,
  fallback: { code?: string; message?: string } = {},
): AzureError {
  const { status } = reply;
  const parsed = parseJson(reply.bodyAsText);
  // Resource Manager and Key Vault wrap the error; Batch does not.
  const body = at(parsed, 'error') ?? parsed;
  const code = textAt(body, 'code') ?? fallback.code;
  const message = messageIn(body) ?? fallback.message ?? 'no reason was given';
  const label = code ? `${status} ${code}` : `HTTP ${status}`;
  const kind = LASTING_CONFLICTS.has(code ?? '') ? 'invalid' : failureKindOf(status);
  const text = sentence(what, `${message}${detailsIn(body)}`, ` (${label})`);
  return new AzureError(kind, text, { code, status, retryAfterMs: retryAfterOf(reply.headers) });
}

/** An error that Batch reports inside a successful reply, such as one task of many that it refused. */
export function batchErrorOf(body: unknown): ServiceError {
  const message = redact(`${messageIn(body) ?? ''}${detailsIn(body)}`);
  return { code: textAt(body, 'code') ?? 'Unknown', message };
}

/** A reply that lacks something we need is a failure, so that a missing figure never passes for zero. */
export function checkedReply<T>(schema: z.ZodType<T>, reply: unknown, what: string): T {
  const result = schema.safeParse(reply);
  if (result.success) return result.data;
  throw new AzureError('unavailable', sentence(what, flawIn(result.error, reply)), {
    code: 'IncompleteReply',
  });
}

/** Names the field and never its value, which may be a secret. */
export function flawIn({ issues }: z.ZodError, reply: unknown): string {
  const id = textAt(reply, 'id');
  return `the reply has no usable ${issues[0]?.path.join('.') || 'body'}${id ? ` for ${id}` : ''}`;
}

/** The wait that a reply asks for, in any of the forms that Azure uses. */
export function retryAfterOf(headers: HttpReply['headers']): number | undefined {
  const exact = headers.get('retry-after-ms') ?? headers.get('x-ms-retry-after-ms');
  if (exact && /^\d+$/.test(exact)) return Number(exact);
  const value = headers.get('retry-after') ?? '';
  if (/^\d+$/.test(value)) return Number(value) * SECOND;
  // A date counts from the server's own clock, which may differ from ours.
  const wait = Date.parse(value) - Date.parse(headers.get('date') ?? '');
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** Batch's message is `{lang, value}`. Lines after the first hold only a request id and a time. */
function messageIn(source: unknown): string | undefined {
  const message = textAt(source, 'message') ?? textAt(at(source, 'message'), 'value');
  return message?.trim().split('\n')[0]?.trim();
}

/** The offending property and the reason, which Batch puts in `values` and Resource Manager in `details`. */
function detailsIn(body: unknown): string {
  const items = at(body, 'values') ?? at(body, 'details');
  if (!Array.isArray(items)) return '';
  const details = items.flatMap((item: unknown) => {
    const key = textAt(item, 'key') ?? textAt(item, 'code');
    const value = textAt(item, 'value') ?? messageIn(item);
    // The rejected value may be a secret.
    return key && value && key !== 'PropertyValue' ? [`${key}: ${value}`] : [];
  });
  return details.length > 0 ? ` ${details.join('; ')}` : '';
}

function sentence(what: string, cause: string, suffix = ''): string {
  return `Could not ${what}: ${cause.slice(0, MAX_MESSAGE_LENGTH)}${suffix}`;
}

function isReply(value: unknown): value is HttpReply {
  return typeof at(value, 'status') === 'number' && typeof at(at(value, 'headers'), 'get') === 'function';
}

/** Undefined for anything but JSON. `JSON.parse` would quote the text, which may hold secrets. */
export function parseJson(text: string | null | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

function at(source: unknown, key: string): unknown {
  return typeof source === 'object' && source !== null ? Reflect.get(source, key) : undefined;
}

function textAt(source: unknown, key: string): string | undefined {
  const value = at(source, key);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
