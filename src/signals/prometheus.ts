// The result of a PromQL query, from any Prometheus or from an Azure Monitor workspace.
import { z } from 'zod';
import { text } from '../config/definition/fields.js';
import { SECOND } from '../core/clock.js';
import { isManagedPrometheus } from '../core/ports/json.js';
import {
  checkEndpoint,
  endpointFields,
  hasOwnCredential,
  hostOf,
  keyOfEndpoint,
  requestTo,
} from './endpoint.js';
import type { SignalSource } from './source.js';
import { amountOf, noValue, requireFresh, theOnly, USUAL_MAX_AGE } from './value.js';

const fields = z
  .strictObject({
    ...endpointFields,
    query: text.trim().min(1).max(2000).describe('PromQL that gives one number.'),
  })
  .superRefine(checkEndpoint);

const settings = z.object({
  prometheus: fields.optional().describe("A Prometheus query, also of Azure's managed one."),
});

export type PrometheusAddress = z.output<typeof fields> & { kind: 'prometheus' };

const sample = z.tuple([z.number(), z.unknown()]);
const result = z.object({
  status: z.literal('success'),
  warnings: z.array(z.string()).nullish(),
  isPartial: z.boolean().optional(),
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.literal('scalar'), result: sample }),
    z.object({ resultType: z.literal('vector'), result: z.array(z.object({ value: sample })) }),
    z.object({ resultType: z.literal(['matrix', 'string']) }),
  ]),
});

function sampleIn(body: unknown): z.output<typeof sample> {
  const reply = result.safeParse(body).data;
  if (!reply) throw noValue('the reply is not the result of a Prometheus query');
  const { data, warnings, isPartial } = reply;
  // Any other warning than one about the query's style says that some of the data could not be reached.
  if (isPartial || warnings?.some((warning) => !warning.startsWith('PromQL ')))
    throw noValue('the server warns that its result may be incomplete');
  if (data.resultType === 'scalar') return data.result;
  if (data.resultType !== 'vector') throw noValue('the query gives a range or a text, and not one number');
  return theOnly(data.result, 'series', 'join them, as with sum(...)').value;
}

export function queryUrl(server: string, query: string): URL {
  const url = new URL(server);
  url.pathname = url.pathname.replace(/(\/api\/v1(\/query)?)?\/?$/, '/api/v1/query');
  url.searchParams.set('query', query);
  return url;
}

/** The origin of its Azure Monitor workspace, where it is read as the app. */
export function workspaceOf(address: PrometheusAddress): string | undefined {
  if (typeof address.url !== 'string' || hasOwnCredential(address)) return undefined;
  const { origin } = new URL(address.url);
  return isManagedPrometheus(origin) ? origin : undefined;
}

export const prometheus: SignalSource<PrometheusAddress> = {
  noun: 'signal',
  kinds: ['prometheus'],
  settings,
  usage: '`prometheus`',
  addressOf: ({ prometheus: given }: z.output<typeof settings>) => given && { kind: 'prometheus', ...given },
  keyOf: keyOfEndpoint,
  nameOf: (address) => `Prometheus at ${hostOf(address)}`,
  async read(address, tools) {
    const request = await requestTo(address, tools);
    const url = queryUrl(request.url, address.query).href;
    const { body, serverTime } = await tools.json.get({ ...request, url, asApp: !!workspaceOf(address) });
    const [seconds, value] = sampleIn(body);
    requireFresh(seconds * SECOND, serverTime ?? tools.now, USUAL_MAX_AGE);
    return amountOf(value);
  },
  right(address) {
    const scope = workspaceOf(address);
    const action = 'Microsoft.Monitor/accounts/data/metrics/read';
    return scope === undefined ? undefined : { action, scope, role: 'Monitoring Data Reader' };
  },
};
