import { expect, it } from 'vitest';
import { rigWith } from '../../support/rig.js';

const scale = { max: 5 };

it('pages through the journal with filters', async () => {
  const rig = await rigWith({ pools: { a: { scale }, b: { scale } } });
  for (const nodes of [1, 2, 3, 4, 5]) {
    rig.advance('10h');
    for (const pool of ['a', 'b']) await rig.api('POST', `/pools/${pool}/pin`, { nodes });
  }
  const page = async (query) => (await rig.api('GET', `/journal?pool=a&kind=pin&${query}`)).body;
  const sizes = ({ entries }) => entries.map(({ reason }) => Number(/at (\d)/.exec(reason)[1]));
  const first = await page('limit=3');
  const second = await page(`limit=3&cursor=${first.next}`);
  expect([sizes(first), sizes(second), second.next]).toEqual([[5, 4, 3], [2, 1], undefined]);
  expect(sizes(await page('since=25h&until=1h'))).toEqual([4, 3]);
  expect(sizes(await page(`until=${first.entries[2].time.replace('Z', '+00:00')}`))).toEqual([3, 2, 1]);
  expect(sizes(await page('account=MAIN&limit=1'))).toEqual([5]);
  for (const bad of ['limit=0', 'limit=', 'since=yesterday', 'until=2024-13-45', 'cursor=x', 'polo=a'])
    expect((await page(bad)).status, bad).toBe(400);
});

it('gives Prometheus and Application Insights the same figures, and none that is unknown', async () => {
  const lines = [];
  const rig = await rigWith(
    { pools: { render: { scale }, gone: { scale } } },
    { pools: { gone: null }, services: () => ({ telemetry: (line) => lines.push(line) }) },
  );
  const recover = rig.fail(({ method }) => method === 'listPools', 'throttled');
  await rig.tick();
  recover();
  rig.submit('render', 2, '1h');
  await rig.run('5m');

  const { body, headers } = await rig.api('GET', '/metrics');
  expect(headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  const samples = body.split('\n').filter((line) => line && !line.startsWith('#'));
  for (const sample of samples) expect(sample).toMatch(/^poolkeeper_\w+\{(\w+="[^"]*",?)+\} [\d.]+$/);
  expect(samples).toContain('poolkeeper_pool_nodes{account="main",pool="render"} 2');
  expect(samples).toContain('poolkeeper_account_throttled_batch_calls_total{account="main"} 1');
  expect(samples).toContain('poolkeeper_pool_condition{account="main",pool="gone",code="PoolNotFound"} 1');
  expect(body).not.toContain('pool_nodes{account="main",pool="gone"}');

  expect(lines).toHaveLength(12);
  const [{ figures }, { pools }] = lines.slice(-2).map((line) => JSON.parse(line.replace(/^\S+/, '')));
  const asSamples = (values, labels) =>
    Object.entries(values).map(([name, value]) => `poolkeeper_${name}{account="main"${labels}} ${value}`);
  const reported = [
    ...asSamples(figures, ''),
    ...pools.flatMap(({ pool, ...values }) => asSamples(values, `,pool="${pool}"`)),
  ];
  // The month's sums need the ledger, which a pass does not read.
  expect(reported.sort()).toEqual(samples.filter((sample) => !/code=|_month_/.test(sample)).sort());
});
