// Where a request to a host of the user's choice may not go. Pure.
import { isNearby, plainHost, reachOf } from '../../core/addresses.js';

/** A host with its name resolved. */
export interface Destination {
  addresses: readonly string[];
  port: number;
}

export interface Surroundings {
  /** Where the platform hands out this machine's tokens. */
  identityEndpoints: readonly Destination[];
  /** Those of this machine's network interfaces. */
  ownAddresses: readonly string[];
}

/** A server on this machine may answer on any of its addresses, so they all count as one. */
function isIdentityEndpoint(to: Destination, { identityEndpoints, ownAddresses }: Surroundings): boolean {
  const own = new Set(ownAddresses.map(plainHost));
  const machineOf = (address: string): string =>
    reachOf(address) === 'thisMachine' || own.has(plainHost(address)) ? 'localhost' : plainHost(address);
  const machines = new Set(to.addresses.map(machineOf));
  return identityEndpoints.some(
    ({ port, addresses }) => port === to.port && addresses.some((one) => machines.has(machineOf(one))),
  );
}

/** One bad address among a name's is enough, since any of them may be the one that is called. */
export function whyForbidden(
  to: Destination & { secretInTheClear: boolean },
  surroundings: Surroundings,
): string | undefined {
  if (to.addresses.some((address) => reachOf(address) === 'platform'))
    return 'its host is a link-local or platform address, which poolkeeper never calls';
  if (isIdentityEndpoint(to, surroundings))
    return "it is the app's identity endpoint, which poolkeeper never reads a signal from";
  if (to.secretInTheClear && !to.addresses.every(isNearby))
    return 'its secret would cross the internet unencrypted; use https';
  return undefined;
}
