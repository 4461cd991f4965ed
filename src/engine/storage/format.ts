// How documents are stored: as JSON with a version and a checksum.
import { gunzipSync } from 'node:zlib';
import { digestOfText } from '../../core/digest.js';
import { isFields } from '../../core/plain-data.js';

/** A stored blob that this release cannot read. It is reported, and never overwritten. */
export class UnreadableBlobError extends Error {
  override readonly name = 'UnreadableBlobError';

  /** @param damage how it is broken. Absent where it is whole, and from a later release. */
  constructor(
    blob: string,
    problem: string,
    readonly damage?: string,
  ) {
    super(`The blob ${blob} ${problem}. It has been left as it is.`);
  }
}

const CHECKSUM_LENGTH = 16;

function checksumOf(json: string | Uint8Array): string {
  return digestOfText(json, CHECKSUM_LENGTH);
}

/**
 * Adds a checksum to a JSON object, so that a change at any depth by anyone but us is seen on reading.
 * The JSON may come in parts, which spares a large one the copies that joining them would make.
 */
export function sealed(...json: string[]): Uint8Array {
  const ending = (checksum: string): string => `,"checksum":"${checksum}"}`;
  const length = json.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  const bytes = Buffer.alloc(length - 1 + ending('').length + CHECKSUM_LENGTH);
  let written = 0;
  for (const part of json) written += bytes.write(part, written);
  bytes.write(ending(checksumOf(bytes.subarray(0, length))), length - 1);
  return bytes;
}

export function encodeJson(document: object): Uint8Array {
  return sealed(JSON.stringify(document));
}

export function unzipped(bytes: Uint8Array): Uint8Array {
  try {
    return gunzipSync(bytes);
  } catch {
    // Some tools unzip as they download, so a restored copy may be plain. Anything else fails as JSON.
    return bytes;
  }
}

/** Opens a stored JSON document of a version from `oldest` to `version`. `isWhole` checks the shape that readers rely on. */
export function decodeVersioned<T>(
  blob: string,
  bytes: Uint8Array,
  version: number,
  isWhole: (document: Record<string, unknown>) => boolean,
  oldest = version,
): T {
  const broken = (how: string): UnreadableBlobError =>
    new UnreadableBlobError(
      blob,
      `${how}: put back a copy if you have one, or delete it to start afresh`,
      how,
    );
  let document: unknown;
  try {
    document = JSON.parse(Buffer.from(bytes).toString());
  } catch {
    throw broken('is damaged');
  }
  if (isFields(document) && typeof document.version === 'number' && document.version > version) {
    const problem = `has format ${document.version}, from a later release: deploy that release again`;
    throw new UnreadableBlobError(blob, problem);
  }
  if (
    !isFields(document) ||
    typeof document.version !== 'number' ||
    document.version < oldest ||
    !isWhole(document)
  )
    throw broken('is incomplete');
  const { checksum, ...content } = document;
  if (checksum !== checksumOf(JSON.stringify(content))) throw broken('does not match its checksum');
  return content as T;
}

/** Named for the resource and not for its key in the config, so that renaming the key loses nothing. */
export function folderOf(resourceId: string): string {
  const id = resourceId.toLowerCase();
  return `resources/${id.slice(id.lastIndexOf('/') + 1)}-${digestOfText(id)}`;
}
