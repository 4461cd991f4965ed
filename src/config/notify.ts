import { z } from 'zod';
import { catalogueEntry, CONDITIONS } from '../core/condition-catalogue.js';
import { isPlaceholder } from '../core/secret-places.js';
import { nearest } from '../core/text.js';
import { parseSecretUrl } from '../core/vault-address.js';
import { type SecretReference, textOrSecret } from './definition/secret.js';
import { named } from './fields.js';

const LOOPBACK = new Set(['localhost', '127.0.0.1', '[::1]']);
const MAX_WEBHOOKS = 20;

/** Among a webhook's `conditions`: every condition that needs a person. */
export const ALERTS = 'alerts';

/** Plain HTTP would give the URL away, so it serves only for a receiver on the same machine. */
export function isWebhookUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === 'https:' || (protocol === 'http:' && LOOPBACK.has(hostname));
}

export type WebhookUrl = string | SecretReference;

// No message repeats what was given.
const webhookUrl = textOrSecret.transform((given, context): WebhookUrl => {
  const url = typeof given === 'string' ? given.trim() : given.keyVault;
  if (parseSecretUrl(url)) return { keyVault: url };
  // A placeholder is allowed, so that a fetched config is valid. The app puts the URL back before storing it.
  if (typeof given !== 'string' || !(isWebhookUrl(url) || isPlaceholder(url)))
    context.addIssue('give an https URL, or { keyVault: "https://<vault>.vault.azure.net/secrets/<name>" }');
  return url;
});

const conditionCode = z.string().superRefine((code, context) => {
  if (code === ALERTS || catalogueEntry(code)) return;
  const meant = nearest(code, [ALERTS, ...Object.keys(CONDITIONS)]);
  const advice = meant ? `did you mean "${meant}"?` : `write "${ALERTS}", or a code from docs/operations.md`;
  context.addIssue(`there is no such condition; ${advice}`);
});

const NOT_EMPTY = 'name at least one, or leave the list out';

const webhook = z.strictObject({
  url: webhookUrl.describe('A URL or, better, a Key Vault reference to one.'),
  conditions: z
    .array(conditionCode)
    .min(1, NOT_EMPTY)
    .max(200)
    .default([ALERTS])
    .describe('The codes that it hears. `alerts` stands for all that need a person.'),
  pools: z
    .array(z.string().regex(/^[\w*?.-]{1,128}$/, 'write the name of a pool or a target, or a glob'))
    .min(1, NOT_EMPTY)
    .max(200)
    .optional()
    .describe('The pools and targets that it hears of, by name or glob. Default: all.'),
});

export type NamedWebhook = z.output<typeof webhook> & { name: string };

export const notifySettings = z.strictObject({
  webhook: webhookUrl
    .optional()
    .describe('Gets each condition that needs a person. A URL or, better, a Key Vault reference to one.'),
  webhooks: named(
    z.string().regex(/^\w[\w.-]{0,63}$/, 'name a webhook with at most 64 letters, digits, ".", "-" and "_"'),
    webhook,
  )
    .refine(({ size }) => size <= MAX_WEBHOOKS, `has more than the limit of ${MAX_WEBHOOKS} webhooks`)
    .transform((byName) => [...byName].map(([name, entry]): NamedWebhook => ({ name, ...entry })))
    .optional()
    .describe('Webhooks that choose what they hear, by a name of your choice.'),
});

export type NotifySettings = z.output<typeof notifySettings>;

export const EXPOSED_WEBHOOK =
  'whoever may read the config can post to this URL; keep it in Key Vault and write { keyVault: "<secret URL>" }';

/** The path of each URL that should not be stored as it is. */
export function exposedWebhooks({ webhook: first, webhooks = [] }: NotifySettings): string[][] {
  return [
    { url: first, path: ['notify', 'webhook'] },
    ...webhooks.map(({ name, url }) => ({ url, path: ['notify', 'webhooks', name, 'url'] })),
  ].flatMap(({ url, path }) => (typeof url === 'string' && /^https:/i.test(url) ? [path] : []));
}
