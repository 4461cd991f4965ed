// Terraform's encodings and hashes.
import { createHash } from 'node:crypto';
import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import { parse as parseCsv } from 'csv-parse/sync';
import { Document, parse as parseYaml, visit } from 'yaml';
import { nameBasedUuid } from '../../../../core/digest.js';
import { Blank, blankIn, isScalar } from '../../convert/blank.js';
import { asText, fail } from '../../convert/conversions.js';
import {
  decodeBase64,
  decodeJson,
  encodeBase64,
  escapeForUrl,
  type Operations,
} from '../../convert/operations.js';
import { encodeJson } from './values.js';

const hash =
  (algorithm: string, as: 'hex' | 'base64') =>
  (bytes: Uint8Array): string =>
    createHash(algorithm).update(bytes).digest(as);

/** Each is a function of text, and with `file` before its name a function of a file. */
export const DIGESTS = new Map([
  ['md5', hash('md5', 'hex')],
  ['sha1', hash('sha1', 'hex')],
  ['sha256', hash('sha256', 'hex')],
  ['sha512', hash('sha512', 'hex')],
  ['base64sha256', hash('sha256', 'base64')],
  ['base64sha512', hash('sha512', 'base64')],
]);

const UUID_NAMESPACES = new Map(
  Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }).map(([name, digit]) => [
    name,
    `6ba7b81${digit}-9dad-11d1-80b4-00c04fd430c8`,
  ]),
);

function uuidV5(namespace: unknown, name: unknown): string {
  const uuid = UUID_NAMESPACES.get(asText(namespace)) ?? asText(namespace);
  if (!/^(-?[\da-f]){32}$/i.test(uuid)) fail('needs a namespace');
  return nameBasedUuid(uuid, asText(name));
}

function decoding<Value>(format: string, decode: () => Value): Value {
  try {
    return decode();
  } catch {
    return fail(`needs valid ${format}`);
  }
}

// Through JSON, which refuses an alias that contains itself.
const decodeYaml = (text: string): unknown =>
  JSON.parse(JSON.stringify(parseYaml(text, { logLevel: 'error', merge: true }) ?? null));

function encodeYaml(value: unknown): string {
  if (value === null || (isScalar(value) && typeof value !== 'string')) return `${value}\n...\n`;
  const document = new Document(JSON.parse(encodeJson(value)), { sortMapEntries: true });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string')
        node.type = node.value.includes('\n') ? 'BLOCK_LITERAL' : 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ indentSeq: false, lineWidth: 0 });
}

/** Go's encoder escapes what HTML would mistake, and Terraform has kept that. */
export function jsonEncode(value: unknown): string | Blank {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = encodeJson(value);
  return blankIn(value)?.within(text) ?? text.replace(/[<>&\u2028\u2029]/g, escape);
}

/** In Go's framing. A longer text unpacks the same, though Go may pack it into other bytes. */
function gzip(text: string): Buffer {
  return Buffer.concat([
    Buffer.from('1f8b08000000000000ff', 'hex'),
    deflateRawSync(text, { finishFlush: constants.Z_SYNC_FLUSH }),
    Buffer.from('010000ffff', 'hex'),
    gzipSync(text).subarray(-8),
  ]);
}

function encodeText(text: string, encoding: string): Buffer | undefined {
  if (/^utf-?8$/i.test(encoding)) return Buffer.from(text);
  if (/^utf-16le$/i.test(encoding)) return Buffer.from(text, 'utf16le');
  if (/^utf-16be$/i.test(encoding)) return Buffer.from(text, 'utf16le').swap16();
  if (/^utf-16$/i.test(encoding)) return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  // Any other is tried as one byte to a character.
  const decoder = decoding('encoding', () => new TextDecoder(encoding));
  const table = Array.from({ length: 256 }, (_, byte) => decoder.decode(Uint8Array.of(byte)));
  const bytes = [...text].map((character) => table.indexOf(character));
  return bytes.includes(-1) ? undefined : Buffer.from(bytes);
}

export const ENCODINGS: Operations = {
  ...Object.fromEntries(
    [...DIGESTS].map(([name, digest]) => [name, (text: unknown) => digest(Buffer.from(asText(text)))]),
  ),
  uuidv5: uuidV5,
  base64encode: encodeBase64,
  base64decode: (text) => decodeBase64(text).toString(),
  base64gzip: (text) => gzip(asText(text)).toString('base64'),
  textencodebase64: (text, encoding) =>
    encodeText(asText(text), asText(encoding))?.toString('base64') ??
    Blank.unknown('textencodebase64()', 'is not evaluated here for that encoding'),
  textdecodebase64: (text, encoding) =>
    decoding('text', () => new TextDecoder(asText(encoding), { fatal: true }).decode(decodeBase64(text))),
  urlencode: (text) => escapeForUrl(asText(text)).replaceAll('%20', '+'),
  jsondecode: decodeJson,
  csvdecode: (text) =>
    decoding('CSV', () => parseCsv(asText(text), { columns: true, skip_empty_lines: true })),
};

export const YAML: Operations = {
  yamldecode: (text) => decoding('YAML', () => decodeYaml(asText(text))),
  yamlencode: encodeYaml,
};
