// A number in any JSON reply, such as a render manager's backlog.
import { type JsonValue, query } from 'jsonpath-rfc9535';
import parsePath from 'jsonpath-rfc9535/parser';
import { z } from 'zod';
import { duration } from '../config/fields.js';
import { SECOND } from '../core/clock.js';
import { checkEndpoint, endpointFields, hostOf, keyOfEndpoint, requestTo } from './endpoint.js';
import type { SignalSource } from './source.js';
import { amountOf, noValue, numberIn, requireFresh, theOnly, USUAL_MAX_AGE } from './value.js';

/** As seconds this is the year 5138, and as milliseconds 1973. */
const MOST_EPOCH_SECONDS = 1e11;
const TIME_WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:?\d\d)$/i;

function isPath(path: string): boolean {
  try {
    parsePath(path);
    return true;
  } catch {
    return false;
  }
}

const jsonPath = z
  .string()
  .max(500)
  .overwrite((path) => (path.startsWith('$') ? path : `$${path.startsWith('[') ? '' : '.'}${path}`))
  .refine(isPath, "write a JSONPath, such as $.queue.waiting, $.farms[0].waiting or $['frames-waiting']");

const fields = z
  .strictObject({
    ...endpointFields,
    path: jsonPath.default('$').describe('The JSONPath of the number in the reply.'),
    timePath: jsonPath.optional().describe('The JSONPath of when it was measured: ISO 8601, or since 1970.'),
    maxAge: duration({ min: SECOND })
      .optional()
      .describe('With `timePath`: an older number is unknown. Default: `5m`.'),
  })
  .superRefine(checkEndpoint)
  .refine(({ timePath, maxAge }) => timePath !== undefined || maxAge === undefined, {
    path: ['maxAge'],
    error: 'add `timePath`, to say where the reply tells its age',
  });

const settings = z.object({ http: fields.optional().describe('A number in the JSON reply to a GET.') });

export type HttpAddress = z.output<typeof fields> & { kind: 'http' };

function valueAt(body: unknown, path: string, setting: string): unknown {
  const found = query(body as JsonValue, path);
  if (found.length === 0) throw noValue(`the reply has nothing at its \`${setting}\``);
  return theOnly(found, 'values', `narrow its \`${setting}\``);
}

function timeOf(given: unknown): number {
  const number = numberIn(given);
  if (number !== undefined) return number < MOST_EPOCH_SECONDS ? number * SECOND : number;
  const time = typeof given === 'string' && TIME_WITH_ZONE.test(given) ? Date.parse(given) : NaN;
  if (Number.isNaN(time)) throw noValue('what stands at its `timePath` is no time with a time zone');
  return time;
}

export const http: SignalSource<HttpAddress> = {
  noun: 'signal',
  kinds: ['http'],
  settings,
  usage: '`http`',
  addressOf: ({ http: given }: z.output<typeof settings>) => given && { kind: 'http', ...given },
  keyOf: keyOfEndpoint,
  nameOf: (address) => `JSON from ${hostOf(address)}`,
  async read(address, tools) {
    const { path, timePath, maxAge = USUAL_MAX_AGE } = address;
    const { body, serverTime } = await tools.json.get(await requestTo(address, tools));
    if (timePath) requireFresh(timeOf(valueAt(body, timePath, 'timePath')), serverTime ?? tools.now, maxAge);
    return amountOf(valueAt(body, path, 'path'));
  },
};
