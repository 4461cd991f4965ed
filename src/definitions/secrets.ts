// Resolves a request's Key Vault references as it is sent, and keeps their values out of its errors.
import { isSecretReference } from '../config/definition/index.js';
import { type Fields, isFields } from '../core/plain-data.js';
import { secretPartsIn, textsIn } from '../config/written-secrets.js';
import { AzureError } from '../core/errors.js';
import type { VaultsPort } from '../core/ports/vaults.js';
import { withoutSecrets } from '../lifecycle/rollout/secrets.js';
import { readSecret } from '../reconcile/act/patch-pool.js';

function settingsIn(secret: string, reference: string): Fields {
  try {
    const settings: unknown = JSON.parse(secret);
    if (isFields(settings)) return settings;
  } catch {
    // The parser's own message would quote the secret.
  }
  throw new AzureError(
    'invalid',
    `The secret ${reference} is for protectedSettings, so it must hold a JSON object.`,
  );
}

/** Shorter ones, such as `true` and `install`, would blank ordinary words. */
const SHORTEST_VALUE = 5;
const SHORTEST_WORD = 8;

/** The values of a secret that holds protected settings, and their words. */
function partsOf(secret: string): string[] {
  try {
    const values = textsIn(JSON.parse(secret)).filter((value) => value.length >= SHORTEST_VALUE);
    const words = values.flatMap((value) => value.split(/[\s"'=&;,\\]+/));
    return [...values, ...words.filter((word) => word.length >= SHORTEST_WORD)];
  } catch {
    return [];
  }
}

/** Blanks secrets and their parts: Azure quotes one setting, or one argument of a command, not the whole JSON. */
export function withoutSecretParts(text: string, secrets: readonly string[]): string {
  return withoutSecrets(text, [...secrets, ...secrets.flatMap(partsOf)]);
}

/** The only place where a definition's secrets are held, and only for the length of the call. */
export async function sendWithSecrets(
  vaults: VaultsPort,
  body: Fields,
  send: (body: Fields) => Promise<void>,
): Promise<void> {
  const secrets = new Map<string, string>();

  async function resolved(value: unknown, field: string): Promise<unknown> {
    // An extension's public settings are its own data, whatever they look like.
    if (field === 'settings' || typeof value !== 'object' || value === null) return value;
    if (isSecretReference(value)) {
      const secret = secrets.get(value.keyVault) ?? (await readSecret({ vaults }, value.keyVault));
      secrets.set(value.keyVault, secret);
      return field === 'protectedSettings' ? settingsIn(secret, value.keyVault) : secret;
    }
    const entries: [string, unknown][] = [];
    for (const [key, child] of Object.entries(value)) entries.push([key, await resolved(child, key)]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  const whole = (await resolved(body, '')) as Fields;
  try {
    await send(whole);
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    // Azure quotes the values that it refuses.
    throw new AzureError(
      error.kind,
      withoutSecretParts(error.message, [...secrets.values(), ...secretPartsIn(body)]),
      error,
    );
  }
}
