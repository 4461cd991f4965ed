// The bearer tokens that the stand-ins take, one for each service.
import { randomBytes } from 'node:crypto';
import { DAY, SECOND } from '../../../core/clock.js';
import type { Service } from './stand-in.js';

export const TOKEN_LIFETIME = 365 * DAY;

/** The audience of each service's tokens in the public cloud, and what it looks like in any cloud. */
const AUDIENCES: Record<Service, { name: string; pattern: RegExp }> = {
  batch: { name: 'https://batch.core.windows.net/', pattern: /^https:\/\/batch\./ },
  arm: { name: 'https://management.azure.com/', pattern: /^https:\/\/management\./ },
  serviceBus: { name: 'https://servicebus.azure.net/', pattern: /^https:\/\/servicebus\./ },
  keyVault: { name: 'https://vault.azure.net', pattern: /^https:\/\/vault\./ },
  storageQueue: { name: 'https://storage.azure.com', pattern: /^https:\/\/storage\./ },
  prometheus: { name: 'https://prometheus.monitor.azure.com', pattern: /^https:\/\/prometheus\./ },
};

const SERVICES = Object.keys(AUDIENCES) as Service[];

export function perService<T>(make: (service: Service) => T): Record<Service, T> {
  return Object.fromEntries(SERVICES.map((service) => [service, make(service)])) as Record<Service, T>;
}

export function serviceOfScope(scope: string): Service | undefined {
  return SERVICES.find((service) => AUDIENCES[service].pattern.test(scope));
}

/** Shaped like Entra's, because Azurite reads the claims. The last part is a secret, not a signature. */
export function mintToken(service: Service, subject: string): string {
  const now = Math.floor(Date.now() / SECOND);
  const claims = {
    aud: AUDIENCES[service].name,
    iss: 'https://sts.windows.net/00000000-0000-0000-0000-000000000000/',
    sub: subject,
    iat: now,
    nbf: now - 60,
    exp: now + TOKEN_LIFETIME / SECOND,
  };
  const parts = [JSON.stringify({ alg: 'HS256', typ: 'JWT' }), JSON.stringify(claims), randomBytes(32)];
  return parts.map((part) => Buffer.from(part).toString('base64url')).join('.');
}
