// Resolves a host once and checks the answer. The request then goes to those very addresses.
import { lookup as systemLookup, type LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { networkInterfaces } from 'node:os';
import { AzureError } from '../../core/errors.js';
import type { AzureContext } from '../context.js';
import { type Destination, whyForbidden } from './guard.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Those that Azure's hosts set, and that its SDK takes tokens from. */
const IDENTITY_VARIABLES = [
  'IDENTITY_ENDPOINT',
  'MSI_ENDPOINT',
  'IMDS_ENDPOINT',
  'AZURE_POD_IDENTITY_AUTHORITY_HOST',
];

function resolve({ hostname }: URL, lookup: LookupFunction): Promise<LookupAddress[]> {
  const address = hostname.replace(/^\[|\]$/g, '');
  if (isIP(address)) return Promise.resolve([{ address, family: isIP(address) }]);
  return new Promise((found, failed) =>
    lookup(hostname, { all: true }, (error, all) => (error ? failed(error) : found(all as LookupAddress[]))),
  );
}

function destinationOf({ port, protocol }: URL, found: readonly LookupAddress[]): Destination {
  const usual = protocol === 'https:' ? 443 : 80;
  return { addresses: found.map(({ address }) => address), port: Number(port || usual) };
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
}

/** Gives the `lookup` for the request, so that DNS gets no second chance to name another address. */
export async function checkedLookup(
  url: URL,
  holdsSecret: boolean,
  { agent }: Pick<AzureContext, 'agent'>,
  environment: Environment,
): Promise<LookupFunction> {
  const lookup = agent.options.lookup ?? systemLookup;
  const found = await resolve(url, lookup);
  const to = { ...destinationOf(url, found), secretInTheClear: holdsSecret && url.protocol === 'http:' };
  const onSamePort = IDENTITY_VARIABLES.flatMap((name) => URL.parse(environment[name] ?? '') ?? []).filter(
    (endpoint) => destinationOf(endpoint, []).port === to.port,
  );
  const identityEndpoints = await Promise.all(
    onSamePort.map(async (endpoint) => destinationOf(endpoint, await resolve(endpoint, lookup))),
  );
  const why = whyForbidden(to, { identityEndpoints, ownAddresses: onSamePort[0] ? ownAddresses() : [] });
  if (why) throw new AzureError('invalid', why, { code: 'ForbiddenAddress' });
  return (_, { all }, answer) =>
    process.nextTick(() =>
      all ? answer(null, found) : answer(null, found[0]?.address ?? '', found[0]?.family),
    );
}
