// Ranges of addresses, for the `cidr` functions of both languages.
import ipaddr from 'ipaddr.js';
import { asInteger, asText, fail } from './conversions.js';

export class Network {
  private constructor(
    readonly start: bigint,
    readonly prefix: number,
    readonly bits: number,
  ) {}

  static of(value: unknown): Network {
    if (!ipaddr.isValidCIDR(asText(value))) fail('needs a range such as 10.0.0.0/16');
    const [address, prefix] = ipaddr.parseCIDR(asText(value));
    const bytes = Buffer.from(address.toByteArray());
    const free = BigInt(bytes.length * 8 - prefix);
    return new Network((BigInt(`0x${bytes.toString('hex')}`) >> free) << free, prefix, bytes.length * 8);
  }

  get size(): bigint {
    return 1n << BigInt(this.bits - this.prefix);
  }

  get mask(): string {
    return this.spelt((1n << BigInt(this.bits)) - this.size);
  }

  /** A negative index counts from the end. */
  address(index: number): string {
    const offset = BigInt(asInteger(index)) + (index < 0 ? this.size : 0n);
    if (offset < 0n || offset >= this.size) fail('finds no such address in the range');
    return this.spelt(this.start + offset);
  }

  subnet(prefix: number, index: number | bigint): Network {
    if (asInteger(prefix) < this.prefix || prefix > this.bits) fail('needs a prefix that fits the range');
    const offset = BigInt(index) << BigInt(this.bits - prefix);
    if (offset < 0n || offset >= this.size) fail('finds no such subnet in the range');
    return new Network(this.start + offset, prefix, this.bits);
  }

  toString(): string {
    return `${this.address(0)}/${this.prefix}`;
  }

  private spelt(address: bigint): string {
    const bytes = Buffer.from(address.toString(16).padStart(this.bits / 4, '0'), 'hex');
    return ipaddr.fromByteArray([...bytes]).toString();
  }
}
