// The newest value of any metric of any Azure resource.
import { z } from 'zod';
import { oneOf, text } from '../config/definition/fields.js';
import { duration } from '../config/fields.js';
import { API_VERSIONS } from '../core/api-versions.js';
import { DAY, HOUR, isoTime, MINUTE } from '../core/clock.js';
import { digestOf } from '../core/digest.js';
import { formatDuration } from '../core/duration.js';
import type { SignalSource } from './source.js';
import { amountOf, noValue, requireFresh, theOnly, USUAL_MAX_AGE } from './value.js';

const API_VERSION = API_VERSIONS.metrics.version;
/** The id becomes a path that our token goes to, so nothing in it may end the path or climb out of it. */
const RESOURCE_ID =
  /^\/subscriptions\/[\w-]+\/resourceGroups\/[\p{L}\p{N}_.()-]+\/providers\/[\w.]+(\/\w+\/[\p{L}\p{N}_.()~ -]+)+$/iu;

/** The lengths of time that Azure Monitor aggregates over. */
const GRAINS: ReadonlyMap<number, string> = new Map([
  [MINUTE, 'PT1M'],
  [5 * MINUTE, 'PT5M'],
  [15 * MINUTE, 'PT15M'],
  [30 * MINUTE, 'PT30M'],
  [HOUR, 'PT1H'],
]);

const fields = z.strictObject({
  resource: z
    .string()
    .max(1000)
    .refine((id) => RESOURCE_ID.test(id) && !/\/\.+(\/|$)/.test(id), {
      error: 'write the whole id: /subscriptions/<id>/resourceGroups/<group>/providers/<type>/<name>',
    })
    .describe("The resource's id."),
  metric: text.max(256).describe("The metric's name in the REST API."),
  namespace: text.max(256).optional().describe("The metric's namespace, where it is not the resource's own."),
  aggregation: oneOf('average', 'minimum', 'maximum', 'total', 'count')
    .prefault('average')
    .describe('What is taken of the samples in one `grain`.'),
  filter: text.max(1000).optional().describe("Picks one series, as in `EntityName eq 'frames'`."),
  grain: duration()
    .refine((ms) => GRAINS.has(ms), `must be one of ${[...GRAINS.keys()].map(formatDuration).join(', ')}`)
    .prefault('1m')
    .describe('The time that one value covers.'),
  maxAge: duration({ min: MINUTE, max: DAY })
    .optional()
    .describe('An older value is unknown. Default: `5m` more than `grain`.'),
});

const settings = z.object({ azureMonitor: fields.optional().describe('A metric in Azure Monitor.') });

export type MonitorAddress = z.output<typeof fields> & { kind: 'azureMonitor' };

const point = z.looseObject({ timeStamp: z.string().transform((time) => Date.parse(time)) });
const metrics = z.object({
  value: z.array(
    z.object({
      errorCode: z.string().nullish(),
      timeseries: z.array(z.object({ data: z.array(point).default([]) })),
    }),
  ),
});

function pathOfMetric(address: MonitorAddress, from: number, until: number): string {
  const { resource, metric, namespace, aggregation, filter, grain } = address;
  const query = Object.entries({
    'api-version': API_VERSION,
    // A bare comma would ask for two metrics.
    metricnames: metric.replaceAll(',', '%2'),
    metricnamespace: namespace,
    aggregation,
    $filter: filter,
    interval: GRAINS.get(grain),
    timespan: `${isoTime(from)}/${isoTime(until)}`,
  }).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`));
  return `${encodeURI(resource)}/providers/Microsoft.Insights/metrics?${query.join('&')}`;
}

function pointsIn(body: unknown): z.output<typeof point>[] {
  const reply = metrics.safeParse(body).data;
  if (!reply) throw noValue('the reply is not a list of metrics');
  const { errorCode, timeseries } = theOnly(reply.value, 'metrics', 'name one');
  if ((errorCode ?? 'Success') !== 'Success') throw noValue('Azure Monitor could not work the metric out');
  return theOnly(timeseries, 'series', 'pick one with `filter`').data;
}

export const azureMonitor: SignalSource<MonitorAddress> = {
  noun: 'signal',
  kinds: ['azureMonitor'],
  settings,
  usage: '`azureMonitor`',
  addressOf: ({ azureMonitor: given }: z.output<typeof settings>) =>
    given && { kind: 'azureMonitor', ...given },
  keyOf: (address) =>
    `azureMonitor ${digestOf({ ...address, resource: address.resource.toLowerCase() }, 32)}`,
  nameOf: ({ metric, resource }) => `metric ${metric} of ${resource.split('/')[8]}`,
  async read(address, { json, now }) {
    const { aggregation, grain, maxAge = grain + USUAL_MAX_AGE } = address;
    const startOfGrain = (time: number): number => Math.floor(time / grain) * grain;
    // The grain that is still filling would show too low a total, or a zero that is none.
    const until = startOfGrain(now);
    const { body } = await json.getFromArm(pathOfMetric(address, startOfGrain(now - maxAge) - grain, until));
    const newest = pointsIn(body)
      .filter((one) => one.timeStamp < until && (one[aggregation] ?? undefined) !== undefined)
      .toSorted((a, b) => b.timeStamp - a.timeStamp)[0];
    if (!newest) throw noValue(`it has had no sample for ${formatDuration(maxAge)}`);
    requireFresh(newest.timeStamp + grain, now, maxAge);
    return amountOf(newest[aggregation]);
  },
  right: ({ resource }) => ({
    action: 'Microsoft.Insights/metrics/read',
    scope: resource,
    role: 'Monitoring Reader',
  }),
};
