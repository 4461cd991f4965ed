import { createHash } from 'node:crypto';

/** A short name for a text. Digests are stored, so what this gives must never change. */
export function digestOfText(text: string | Uint8Array, length = 12): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** Tells apart values made of plain data and maps. */
export function digestOf(value: unknown, length?: number): string {
  return digestOfText(
    JSON.stringify(value, (_, part: unknown) => (part instanceof Map ? [...part] : part)),
    length,
  );
}

/** A version 5 UUID. */
export function nameBasedUuid(namespace: string, name: string): string {
  const bytes = createHash('sha1').update(namespace.replaceAll('-', ''), 'hex').update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
