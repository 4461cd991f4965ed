// The page's client of the admin API.
import type { Problem } from '../../../../reports/schemas/common.js';
import { withLocalTimes } from './format.js';
import { credentialHeaders, turnedAway } from './session.js';

const BASE = '/api/v1';
const READ_TIMEOUT = 60_000;

export interface PoolName {
  account: string;
  id: string;
}

/** No answer came from the app itself, so a write may have been carried out all the same. */
export class Unanswered extends Error {}

/** The path of a route about one pool. */
export function poolPath({ account, id }: PoolName, rest = '', query: Record<string, string> = {}): string {
  return `/pools/${encodeURIComponent(id)}${rest}?${new URLSearchParams({ account, ...query })}`;
}

/** The fields of a reply that hold sentences. Times in them are in UTC, and the page's own are local. */
const SENTENCES = new Set([
  'reason',
  'message',
  'detail',
  'error',
  'waiting',
  'outcome',
  'refusal',
  'whyNoEstimate',
  'summary',
]);

async function read<Reply>(response: Response): Promise<Reply> {
  return JSON.parse(await response.text(), (key, value: unknown) =>
    typeof value === 'string' && SENTENCES.has(key) ? withLocalTimes(value) : value,
  ) as Reply;
}

/** Throws unless the reply is a success. Its errors are worded for the page. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(BASE + path, {
    ...init,
    // Another site cannot send this header, so the app asks for it beside App Service's cookie.
    headers: { 'x-requested-with': 'poolkeeper', ...credentialHeaders(), ...init.headers },
    signal: init.method ? undefined : AbortSignal.timeout(READ_TIMEOUT),
  }).catch(() => {
    throw new Unanswered('The app cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401) turnedAway();
  const problem = await read<Problem>(response).catch(() => undefined);
  if (!problem && response.status >= 500)
    throw new Unanswered(`Azure answered ${response.status} in the app's place.`);
  throw new Error(problem?.detail ?? `The app answered ${response.status}.`);
}

/** Gives the text `done` where the command was applied, and otherwise says that it is waiting. */
export function outcomeOf({ applied }: { applied: boolean }, done: string): string {
  return applied ? done : 'The request is stored, and the next pass will take it.';
}

export async function get<Reply>(path: string): Promise<Reply> {
  return read(await request(path));
}

export async function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  return read(await request(path, init));
}
