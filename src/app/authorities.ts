import tls from 'node:tls';
import type { Log } from '../core/log.js';

/** In Node from 22.19 and 24.5. */
interface DefaultAuthorities {
  getCACertificates?(): string[];
  setDefaultCACertificates?(certificates: string[]): void;
}

/**
 * Has every connection of this process trust these authorities too. NODE_EXTRA_CA_CERTS cannot do that on Flex
 * Consumption, which starts Node before it knows the app's settings.
 */
export function trustAuthorities(certificates: readonly string[], log: Log): void {
  if (certificates.length === 0) return;
  const node = tls as DefaultAuthorities;
  if (node.getCACertificates && node.setDefaultCACertificates)
    node.setDefaultCACertificates([...node.getCACertificates(), ...certificates]);
  else log.warn('The app setting POOLKEEPER_CA_CERTIFICATES is ignored: it needs Node 22.19 or later.');
}
