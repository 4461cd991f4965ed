// Sorts the hosts that a config may aim a request at. Pure.
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** `platform` is where a cloud hands out identities and metadata: every link-local address, and two more. */
export type Reach = 'platform' | 'thisMachine' | 'private' | 'public';

const PLATFORM_HOSTS = new Set(['168.63.129.16', 'fd00:ec2::254']);

/** The forms of IPv6 that carry an IPv4 address, with the byte at which it starts. */
const CARRIERS: readonly (readonly [range: string, start: number])[] = [
  ['::ffff:0:0/96', 12],
  ['::ffff:0:0:0/96', 12],
  ['::/96', 12],
  ['64:ff9b::/96', 12],
  ['64:ff9b:1::/48', 12],
  ['2002::/16', 2],
];

function withoutCarrier(address: Address): Address {
  if (address.kind() === 'ipv4' || ['loopback', 'unspecified'].includes(address.range())) return address;
  const [, start] = CARRIERS.find(([range]) => address.match(ipaddr.parseCIDR(range))) ?? [];
  return start === undefined ? address : ipaddr.fromByteArray(address.toByteArray().slice(start, start + 4));
}

function parsed(host: string): Address | undefined {
  const bare = host.replace(/^\[|\]$/g, '').replace(/%.*/s, '');
  return ipaddr.isValid(bare) ? withoutCarrier(ipaddr.parse(bare)) : undefined;
}

/** One spelling for each address, and for each name. */
export function plainHost(host: string): string {
  return parsed(host)?.toString() ?? host.toLowerCase().replace(/\.$/, '');
}

/** Undefined for a name that only DNS can place. */
export function reachOf(host: string): Reach | undefined {
  const address = parsed(host);
  if (!address) return plainHost(host) === 'localhost' ? 'thisMachine' : undefined;
  const range = address.range();
  if (range === 'linkLocal' || PLATFORM_HOSTS.has(address.toString())) return 'platform';
  if (range === 'loopback' || range === 'unspecified') return 'thisMachine';
  return ['private', 'uniqueLocal', 'carrierGradeNat'].includes(range) ? 'private' : 'public';
}

export function isNearby(host: string): boolean {
  const reach = reachOf(host);
  return reach === 'thisMachine' || reach === 'private';
}
