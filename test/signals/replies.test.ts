// What each source makes of a reply.
import { describe, expect, it } from 'vitest';
import { requireConfig } from '../../src/signals/config.js';
import { signalReader } from '../../src/signals/reader.js';
import { accountId, configText } from '../support/rig.js';

const NOW = Date.UTC(2024, 0, 1, 12, 0, 30);
const ago = (minutes) => NOW - minutes * 60_000;

async function read(signal, body, { serverTime = undefined, secret = 'hush' } = {}) {
  const config = requireConfig(
    configText({ pools: { p: { scale: { max: 1, signals: { s: signal } } } } }),
    'config',
  );
  const asked = [];
  const get = async (request) => (asked.push(request), { body, serverTime });
  const reader = signalReader({ json: { get, getFromArm: get }, vaults: { readSecret: async () => secret } });
  const outcome = await reader(
    config.accounts.get('main').pools.get('p').scale.signals.get('s').address,
    NOW,
  ).then(
    ({ active }) => active,
    ({ name, message }) => `${name}: ${message}`,
  );
  expect(String(outcome)).not.toContain('MARK');
  return { outcome, asked: asked[0] };
}

const expected = (want) =>
  typeof want === 'number' ? want : expect.stringMatching(new RegExp(`^AzureError: .*${want}`));

describe('prometheus', () => {
  const signal = (url = 'http://farm.test:9090', more = {}) => ({
    prometheus: { url, query: 'sum(a{b="c&d"})', ...more },
  });
  const vector = (...values) => ({
    status: 'success',
    data: {
      resultType: 'vector',
      result: values.map((value) => ({
        metric: { a: 'MARK' },
        value: Array.isArray(value) ? value : [NOW / 1000, value],
      })),
    },
  });

  it.each([
    [vector('12.5'), 12.5],
    [vector('0'), 0],
    [vector('1e+06'), 1e6],
    [{ status: 'success', data: { resultType: 'scalar', result: [NOW / 1000, '3'] } }, 3],
    [{ ...vector('3'), warnings: ['PromQL info: metric might not be a counter'] }, 3],
    [{ ...vector('3'), warnings: ['store MARK is down'] }, 'incomplete'],
    [vector(), 'empty'],
    [vector('1', '2'), 'several series'],
    [vector('NaN'), 'not a number'],
    [vector('+Inf'), 'not a number'],
    [vector('1e999'), 'too large'],
    [vector('-1'), 'below zero'],
    [vector([ago(6) / 1000, '0']), 'stale'],
    [{ status: 'success', data: { resultType: 'matrix', result: [] } }, 'a range'],
    [{ status: 'error', error: 'MARK' }, 'not the result'],
    [null, 'not the result'],
  ])('makes of %j: %s', async (body, want) =>
    expect((await read(signal(), body)).outcome).toEqual(expected(want)),
  );

  it("judges a sample's age by the server's own clock", async () => {
    expect((await read(signal(), vector([ago(60) / 1000, '4']), { serverTime: ago(60) })).outcome).toBe(4);
    expect((await read(signal(), vector('4'), { serverTime: ago(-60) })).outcome).toMatch(/stale/);
  });

  it.each(['/base', '/base/', '/base/api/v1/query'])('finds the query API under %s', async (path) => {
    const { url } = (await read(signal(`http://farm.test${path}?org=1`), vector('1'))).asked;
    expect(url).toBe('http://farm.test/base/api/v1/query?org=1&query=sum%28a%7Bb%3D%22c%26d%22%7D%29');
  });

  it("signs in as the app only at Azure's own host, and only without a credential of its own", async () => {
    const managed = 'https://farm-ab12.eastus.prometheus.monitor.azure.com';
    const bearerToken = { keyVault: 'https://keys.vault.azure.net/secrets/t' };
    expect((await read(signal(managed))).asked.asApp).toBe(true);
    expect((await read(signal(`${managed}.test`))).asked.asApp).toBe(false);
    expect((await read(signal(managed, { bearerToken }), null, { secret: 'hush\n' })).asked).toMatchObject({
      asApp: false,
      holdsSecret: true,
      headers: { authorization: 'Bearer hush' },
    });
  });
});

describe('http', () => {
  const farms = {
    farms: [
      { name: 'cpu', n: 1 },
      { name: 'gpu', n: 7 },
    ],
  };
  const dated = { path: 'n', timePath: 'at' };

  it.each([
    [{}, 5, 5],
    [{ path: 'a.b' }, { a: { b: '42' } }, 42],
    [{ path: "$.farms[?@.name=='gpu'].n" }, farms, 7],
    [{ path: '$.farms[*].n' }, farms, 'several values'],
    [{ path: 'length' }, [], 'nothing at its `path`'],
    ...[null, '', ' ', false, [], [3], {}, 'MARK', '0x10'].map((n) => [{ path: 'n' }, { n }, 'not a number']),
    [dated, { n: 2, at: new Date(ago(4)).toISOString() }, 2],
    [dated, { n: 2, at: ago(4) / 1000 }, 2],
    [dated, { n: 2, at: ago(6) }, 'stale'],
    [{ ...dated, maxAge: '10m' }, { n: 2, at: ago(6) }, 2],
    [dated, { n: 2, at: '2024-01-01T12:00:00' }, 'time zone'],
    [dated, { n: 2 }, 'nothing at its `timePath`'],
  ])('with %j makes of %j: %s', async (settings, body, want) => {
    expect((await read({ http: { url: 'http://farm.test', ...settings } }, body)).outcome).toEqual(
      expected(want),
    );
  });

  it.each(['MARK', 'http://169.254.169.254/MARK'])(
    'asks nothing where Key Vault gives the URL %s',
    async (secret) => {
      const url = { keyVault: 'https://keys.vault.azure.net/secrets/url' };
      expect(await read({ http: { url } }, 1, { secret })).toEqual({
        outcome: expected('its URL will not do'),
      });
    },
  );
});

describe('azureMonitor', () => {
  const signal = (more = {}) => ({
    azureMonitor: { resource: accountId(), metric: 'Active Messages', ...more },
  });
  const series = (...points) => ({
    data: points.map(([minutes, average]) => ({
      timeStamp: new Date(ago(minutes + 0.5)).toISOString(),
      average,
    })),
  });
  const metric = (...timeseries) => ({ value: [{ errorCode: 'Success', timeseries }] });

  it.each([
    [metric(series([3, 5], [2, 9], [1])), 9],
    [metric(series([2, 9], [1, null], [0, 0])), 9],
    [metric(series([2, 9], [1, 0])), 0],
    [metric(series([7, 9], [1])), 'stale'],
    [metric(series([2], [1])), 'no sample'],
    [metric(series([1, 'NaN'])), 'not a number'],
    [metric(), 'empty'],
    [metric(series([1, 1]), series([1, 2])), 'several series'],
    [{ value: [{ errorCode: 'MARK', timeseries: [series([1, 0])] }] }, 'could not work'],
    [{}, 'not a list'],
  ])('makes of %j: %s', async (body, want) =>
    expect((await read(signal(), body)).outcome).toEqual(expected(want)),
  );

  it('asks for whole grains of the one series', async () => {
    const { asked } = await read(
      signal({ aggregation: 'Total', filter: "Name eq 'a&b'", grain: '1h', namespace: 'mine' }),
    );
    const { pathname, searchParams } = new URL(asked, 'https://arm.test');
    expect(pathname).toBe(`${accountId()}/providers/Microsoft.Insights/metrics`);
    expect(Object.fromEntries(searchParams)).toMatchObject({
      metricnames: 'Active Messages',
      metricnamespace: 'mine',
      aggregation: 'total',
      $filter: "Name eq 'a&b'",
      interval: 'PT1H',
      timespan: expect.stringMatching(/^2024-01-01T09:00:00(\.000)?Z\/2024-01-01T12:00:00(\.000)?Z$/),
    });
  });
});
