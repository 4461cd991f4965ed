// Azure Monitor in Resource Manager: the metrics that the config's signals name, and its Prometheus workspaces.
import { type Clock, isoTime } from '../../../core/clock.js';
import { parseIsoDuration } from '../../../core/duration.js';
import { sameName } from '../../../core/text.js';
import { azureMonitor, type MonitorAddress } from '../../../signals/azure-monitor.js';
import { prometheus, workspaceOf } from '../../../signals/prometheus.js';
import { isFrom } from '../../../signals/source.js';
import { ArmError, armPage, type ArmProvider, type ArmRequest, type ArmRoute, IN_GROUP } from '../arm/kit.js';
import { SANDBOX_ACCOUNT_ID } from '../kit/config-source.js';
import { type Scene, type SignalBoard, STALE_BY } from './board.js';

const SUFFIX = '/providers/Microsoft.Insights/metrics';
const MOST_POINTS = 1500;
const GROUP = SANDBOX_ACCOUNT_ID.split('/', 5).join('/');

export function workspaceId(host: string): string {
  return `${GROUP}/providers/Microsoft.Monitor/accounts/${host.split('.')[0]}`;
}

function asksFor({ path, url }: ArmRequest, address: MonitorAddress): boolean {
  const given = (name: string): string => url.searchParams.get(name) ?? '';
  return (
    sameName(path, address.resource + SUFFIX) &&
    sameName(given('metricnames').replaceAll('%2', ','), address.metric) &&
    sameName(given('metricnamespace'), address.namespace ?? '') &&
    sameName(given('aggregation'), address.aggregation) &&
    given('$filter') === (address.filter ?? '') &&
    parseIsoDuration(given('interval')) === address.grain
  );
}

/** As in Azure, a grain without samples has its time stamp and nothing else. */
function metricsOf(
  { url }: ArmRequest,
  address: MonitorAddress,
  { value, fault }: Scene,
  now: number,
): object {
  const { metric, aggregation, grain } = address;
  const timespan = url.searchParams.get('timespan') ?? '';
  const [from = NaN, until = NaN] = timespan.split('/').map(Date.parse);
  const length = Math.ceil((until - from) / grain);
  if (!(length > 0 && length <= MOST_POINTS))
    throw new ArmError(400, 'BadRequest', 'The timespan is not valid.');
  const lastSample = fault === 'stale' ? now - STALE_BY : now;
  const data = Array.from({ length }, (_, index) => from + index * grain).map((start) => ({
    timeStamp: isoTime(start),
    ...(start <= lastSample && { [aggregation]: fault === 'nan' ? 'NaN' : value }),
  }));
  const series = fault === 'empty' ? 0 : fault === 'series' ? 2 : 1;
  const timeseries = Array.from({ length: series }, () => ({ metadatavalues: [], data }));
  return { timespan, value: [{ name: { value: metric }, unit: 'Count', timeseries, errorCode: 'Success' }] };
}

export function monitorProvider(board: SignalBoard, clock: Clock): ArmProvider {
  async function metrics(request: ArmRequest): Promise<Response> {
    for (const signal of await board.signals()) {
      const { address } = signal;
      if (isFrom(azureMonitor, address) && asksFor(request, address))
        return board.reply([signal], () => metricsOf(request, address, board.sceneOf(signal), clock.now()));
    }
    throw new ArmError(400, 'BadRequest', 'No signal of the config in force names this metric.');
  }

  async function workspaces(request: ArmRequest): Promise<Response> {
    const origins = (await board.signals()).flatMap(
      ({ address }) => (isFrom(prometheus, address) && workspaceOf(address)) || [],
    );
    const all = [...new Set(origins)].map((origin) => ({
      id: workspaceId(new URL(origin).host),
      properties: { metrics: { prometheusQueryEndpoint: origin } },
    }));
    return armPage(request, all);
  }

  return {
    routes: [
      ...[1, 2, 3, 4].map((depth): ArmRoute => ({
        method: 'GET',
        path: `${IN_GROUP}/:namespace${'/:type/:name'.repeat(depth)}${SUFFIX}`,
        action: 'Microsoft.Insights/metrics/read',
        apiVersions: ['2018-01-01', '2023-10-01'],
        handle: metrics,
      })),
      {
        method: 'GET',
        path: '/subscriptions/:subscription/providers/Microsoft.Monitor/accounts',
        action: 'Microsoft.Monitor/accounts/read',
        apiVersions: ['2023-04-03'],
        handle: workspaces,
      },
    ],
  };
}
