// The page's client of the admin API.
import type { Problem } from '../../../../reports/schemas/common.js';
import { credentialHeaders, turnedAway } from './session.js';

const BASE = '/api/v1';
const READ_TIMEOUT = 60_000;

export interface PoolName {
  account: string;
  id: string;
}

/** The path of a route about one pool. */
export function poolPath({ account, id }: PoolName, rest = '', query: Record<string, string> = {}): string {
  return `/pools/${encodeURIComponent(id)}${rest}?${new URLSearchParams({ account, ...query })}`;
}

/** Throws unless the reply is a success. Its errors are worded for the page. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(BASE + path, {
    ...init,
    // Another site cannot send this header, so the app asks for it beside App Service's cookie.
    headers: { 'x-requested-with': 'poolkeeper', ...credentialHeaders(), ...init.headers },
    signal: init.method ? undefined : AbortSignal.timeout(READ_TIMEOUT),
  }).catch(() => {
    throw new Error('The app cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401) turnedAway();
  const problem = (await response.json().catch(() => undefined)) as Problem | undefined;
  throw new Error(problem?.detail ?? `The app answered ${response.status}.`);
}

/** Gives the text `done` where the command was applied, and otherwise says that it is waiting. */
export function outcomeOf({ applied }: { applied: boolean }, done: string): string {
  return applied ? done : 'The request is stored, and the next pass will take it.';
}

export async function get<Reply>(path: string): Promise<Reply> {
  return (await request(path)).json() as Promise<Reply>;
}

export async function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  return (await request(path, init)).json() as Promise<Reply>;
}
