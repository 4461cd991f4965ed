// `uniqueString()`: Resource Manager's own 64-bit variant of MurmurHash3, in base 32. No library has it.
const [C1, C2] = [0x239b961b, 0xab0e9789];

const rotated = (word: number, by: number): number => (word << by) | (word >>> (32 - by));

function mixed(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

function murmur(bytes: Buffer): bigint {
  const padded = Buffer.concat([bytes, Buffer.alloc(8)]);
  let [low, high] = [0, 0];
  for (let at = 0; at < bytes.length; at += 8) {
    const isWhole = at + 8 <= bytes.length;
    low ^= Math.imul(rotated(Math.imul(padded.readInt32LE(at), C1), 15), C2);
    if (isWhole) low = (Math.imul(rotated(low, 19) + high, 5) + 0x561ccd1b) | 0;
    high ^= Math.imul(rotated(Math.imul(padded.readInt32LE(at + 4), C2), 17), C1);
    if (isWhole) high = (Math.imul(rotated(high, 13) + low, 5) + 0x0bcaa747) | 0;
  }
  const crossed = (one: number, other: number): [number, number] => [
    (one + other) | 0,
    (one + 2 * other) | 0,
  ];
  [low, high] = crossed(low ^ bytes.length, high ^ bytes.length);
  [low, high] = crossed(mixed(low), mixed(high));
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

export function uniqueString(parts: readonly string[]): string {
  const digits = (murmur(Buffer.from(parts.join('-'))) << 1n).toString(32).padStart(13, '0');
  return digits.replace(/./g, (digit) => 'abcdefghijklmnopqrstuvwxyz234567'.charAt(parseInt(digit, 32)));
}
