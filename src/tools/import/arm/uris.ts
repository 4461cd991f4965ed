// The template functions of addresses.
import { fieldAt } from '../convert/conform.js';
import { asInteger, asText, fail } from '../convert/conversions.js';
import { decodeBase64, encodeBase64, escapeForUrl, type Operations } from '../convert/operations.js';

function address(text: unknown, base?: string): URL {
  return URL.canParse(asText(text), base) ? new URL(asText(text), base) : fail('needs an absolute address');
}

function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

function fromDataUri(value: unknown): string {
  const [, kind = '', data = ''] = /^data:([^,]*),([^]*)$/.exec(asText(value)) ?? fail('needs a data URI');
  return kind.endsWith(';base64') ? decodeBase64(data).toString() : unescaped(data);
}

function parseUri(text: unknown): unknown {
  const { protocol, hostname, port, pathname, search } = address(text);
  return {
    scheme: protocol.slice(0, -1),
    host: hostname,
    port: port ? Number(port) : null,
    path: pathname,
    ...(search && { query: search }),
  };
}

function buildUri(parts: unknown): string {
  const part = (name: string): string => asText(fieldAt(parts, name) ?? '');
  if (!part('scheme') || !part('host')) fail('needs a scheme and a host');
  const built = address(`${part('scheme')}://${part('host')}`);
  if (part('port')) built.port = String(asInteger(part('port')));
  built.pathname = part('path');
  built.search = part('query');
  return built.href;
}

/** By name in lower case. */
export const URIS: Operations = {
  uri: (base, relative) => address(relative, asText(base)).href,
  parseuri: parseUri,
  builduri: buildUri,
  uricomponent: (text) => escapeForUrl(asText(text)),
  uricomponenttostring: (text) => unescaped(asText(text).replaceAll('+', ' ')),
  datauri: (text) => `data:text/plain;charset=utf-8;base64,${encodeBase64(text)}`,
  datauritostring: fromDataUri,
};
