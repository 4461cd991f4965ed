// The URL and the credentials of a source that is read over HTTP. No message repeats what was given.
import { z } from 'zod';
import { record } from '../config/definition/fields.js';
import { isSecretName } from '../config/definition/literal-secrets.js';
import { type SecretReference, secretReference, textOrSecret } from '../config/definition/secret.js';
import { reachOf } from '../core/addresses.js';
import { digestOf } from '../core/digest.js';
import { AzureError } from '../core/errors.js';
import { entriesAt } from '../core/plain-data.js';
import type { JsonRequest } from '../core/ports/json.js';
import { parseSecretUrl } from '../core/vault-address.js';
import type { SourceTools } from './source.js';

type Text = string | SecretReference;

const MOST_HEADERS = 20;
const HEADER_NAME = /^[\w.-]{1,128}$/;
const HEADER_VALUE = /^[\t -~]{0,4096}$/;
/** These steer the request itself, or are what an identity endpoint asks for. */
const RESERVED_HEADER =
  /^(host|connection|upgrade|expect|te|(accept|transfer)-encoding|content-length|metadata|x-identity-header)$/i;
const CREDENTIAL_HEADER = /(authorization|authentication|auth|cookie)$/i;
const IN_KEY_VAULT = 'write { keyVault: "https://<vault>.vault.azure.net/secrets/<name>" }';

function whyNoUrl(text: string): string | undefined {
  const url = text.length <= 4096 ? URL.parse(text) : null;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    return 'give a URL that begins with https:// or http://';
  if (url.username || url.password)
    return 'a URL may hold no user or password; give an Authorization header from Key Vault';
  if (url.hash) return 'no server sees what follows "#"; take it out, or write "#" as %23';
  if (reachOf(url.hostname) === 'platform')
    return 'a signal cannot be read from a link-local or platform address';
  return undefined;
}

function whyNoSecret({ keyVault }: SecretReference): string | undefined {
  return parseSecretUrl(keyVault) ? undefined : `that is not one of Key Vault's hosts; ${IN_KEY_VAULT}`;
}

function whyNoHeader(name: string, value: Text): string | undefined {
  if (RESERVED_HEADER.test(name)) return 'a signal may not set this header; take it out';
  if (typeof value !== 'string') return whyNoSecret(value);
  if (CREDENTIAL_HEADER.test(name) || isSecretName(name))
    return `a secret belongs in Key Vault; ${IN_KEY_VAULT}`;
  return HEADER_VALUE.test(value) ? undefined : 'a header holds one line of ASCII text';
}

function refuse(context: z.RefinementCtx, message: string | undefined, ...path: string[]): void {
  if (message) context.addIssue({ code: 'custom', path, message });
}

/** A key without a value may be the rest of a secret, cut off by a comma, so the error names no key. */
function withSoundNames(given: unknown, context: z.RefinementCtx): unknown {
  const entries = entriesAt(given);
  const isSound = entries.every(([name, value]) => HEADER_NAME.test(name) && value !== null);
  if (isSound && entries.length <= MOST_HEADERS) return given;
  refuse(context, `give at most ${MOST_HEADERS} headers, each as Name: "value"`);
  return {};
}

export const endpointFields = {
  url: textOrSecret
    .superRefine((url, context) =>
      refuse(context, typeof url === 'string' ? whyNoUrl(url) : whyNoSecret(url)),
    )
    .describe('Its URL, or a Key Vault reference to one that holds a key.'),
  bearerToken: secretReference
    .superRefine((secret, context) => refuse(context, whyNoSecret(secret)))
    .optional()
    .describe('A Key Vault secret, sent as `Authorization: Bearer`.'),
  headers: z
    .preprocess(withSoundNames, record(z.string(), textOrSecret))
    .superRefine((headers, context) => {
      for (const [name, value] of Object.entries(headers)) refuse(context, whyNoHeader(name, value), name);
    })
    .optional()
    .describe('Headers to send. A credential must be a Key Vault reference.'),
};

export type Endpoint = z.output<z.ZodObject<typeof endpointFields>>;

function hasAuthorization({ headers = {} }: Endpoint): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

export function hasOwnCredential(endpoint: Endpoint): boolean {
  return endpoint.bearerToken !== undefined || hasAuthorization(endpoint);
}

export function checkEndpoint(endpoint: Endpoint, context: z.RefinementCtx): void {
  if (endpoint.bearerToken && hasAuthorization(endpoint))
    refuse(context, 'keep either this or the Authorization header', 'bearerToken');
}

export function hostOf({ url }: Endpoint): string {
  return typeof url === 'string' ? new URL(url).host : 'a URL from Key Vault';
}

/** A digest, since keys are stored and a URL or a header may hold a secret. */
export function keyOfEndpoint({ kind, url, headers = {}, ...rest }: Endpoint & { kind: string }): string {
  const sorted = Object.entries(headers).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return `${kind} ${digestOf([typeof url === 'string' ? new URL(url).href : url, sorted, rest], 32)}`;
}

export async function requestTo(endpoint: Endpoint, tools: SourceTools): Promise<JsonRequest> {
  const textOf = async (text: Text): Promise<string> =>
    typeof text === 'string' ? text : (await tools.secret(text.keyVault)).trim();
  const { bearerToken, headers: given = {} } = endpoint;
  const url = await textOf(endpoint.url);
  const why = whyNoUrl(url);
  if (why) throw new AzureError('invalid', `its URL will not do: ${why}`);
  const headers = new Map<string, string>();
  for (const [name, value] of Object.entries(given)) headers.set(name.toLowerCase(), await textOf(value));
  if (bearerToken) headers.set('authorization', `Bearer ${await textOf(bearerToken)}`);
  const holdsSecret = [endpoint.url, bearerToken, ...Object.values(given)].some(
    (text) => typeof text === 'object',
  );
  return { url, headers: Object.fromEntries(headers), holdsSecret };
}
