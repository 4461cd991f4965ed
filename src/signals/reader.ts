// Reads any source once, with the Key Vault secrets that it needs.
import { MINUTE } from '../core/clock.js';
import { AzureError, messageOf } from '../core/errors.js';
import type { Ports } from '../core/ports/index.js';
import type { QueueDepth, SignalAddress } from '../core/ports/queues.js';
import { parseSecretUrl } from '../core/vault-address.js';
import { pointersIn } from '../engine/config-pointer.js';
import { sourceOf } from './sources.js';

/** Key Vault is not asked at every read, and a rotated secret is still soon in use. */
const KEEP_SECRET_FOR = 5 * MINUTE;

export type SignalReader = (address: SignalAddress, now: number) => Promise<QueueDepth>;

export function signalReader({
  queues,
  json,
  vaults,
}: Pick<Ports, 'queues' | 'json' | 'vaults'>): SignalReader {
  const secrets = new Map<string, { value: string; readAt: number }>();

  async function readSecret(url: string, now: number): Promise<string> {
    const secret = parseSecretUrl(url);
    if (!secret) throw new AzureError('invalid', "its secret is not on one of Key Vault's hosts");
    const value = await vaults.readSecret(secret, secret.version).catch((error: unknown) => {
      // Of another kind than the vault's refusal, which would pass for the source's own.
      throw new AzureError('unavailable', `its secret cannot be read. ${messageOf(error)}`);
    });
    secrets.set(url, { value, readAt: now });
    return value;
  }

  return async (address, now) => {
    if (pointersIn(address).length > 0)
      throw new AzureError('unavailable', 'the revision of the config that had its settings cannot be read');
    for (const [url, { readAt }] of secrets) if (now - readAt >= KEEP_SECRET_FOR) secrets.delete(url);
    const used: string[] = [];
    const secret = async (url: string): Promise<string> => {
      used.push(url);
      return secrets.get(url)?.value ?? readSecret(url, now);
    };
    try {
      return await sourceOf(address).read(address, { queues, json, secret, now });
    } catch (error) {
      if (error instanceof AzureError && error.kind === 'denied') for (const url of used) secrets.delete(url);
      throw error;
    }
  };
}
