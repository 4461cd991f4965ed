import { parse } from 'csv-parse/sync';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { runCli } from '../../support/cli.js';
import { ADMIN_KEY, type Rig, rigWith } from '../../support/rig.js';
import { storedTexts } from '../../trust/support.js';
import {
  billed,
  byKey,
  costs,
  expectNear,
  metadata,
  PRICE,
  sumOf,
  runMinutes,
  withNodes,
} from './support.js';

const FORMULA = '=HYPERLINK("http://x"),\n;@1';
const pool = { price: PRICE, scale: { max: 2, fixed: 2 } };

describe('two shared nodes of 16 slots, beside a pool that stands idle', () => {
  let rig: Rig;
  beforeAll(async () => {
    const shared = withNodes(
      2,
      { team: 'genomics', grant: 'g1', flavour: 'mint', colour: 'teal', 'team-token': 'hunter2' },
      { taskSlotsPerNode: 16, vmSize: 'standard_d16s_v3' },
    );
    rig = await rigWith(
      { labels: { flavour: {} }, pools: { shared: pool, spare: pool } },
      { pools: { shared, spare: withNodes(2, { project: FORMULA }) } },
    );
    await rig.run('5m');
    const job = (id, labels = {}) => {
      rig.model.addJob({ id, poolInfo: { poolId: 'shared' }, metadata: metadata(labels) });
      return id;
    };
    rig.advance(3000);
    rig.submit('shared', 2, '30m', { job: job('job-a1-ALIGN-x'), requiredSlots: 8 });
    rig.submit('shared', 1, '15m', { job: job('job-b2-ALIGN-x'), requiredSlots: 4 });
    rig.submit('shared', 12, '305s', { job: job('job-c3-QC', { Team: 'imaging' }) });
    await rig.run('35m');
    rig.model.deleteJob('job-c3-QC');
    await rig.run('5m');
  });
  const QC = (12 * 305) / 3600 / 16;

  it('are split by the slots that jobs used, with idle and starting time as such', async () => {
    const rows = await byKey(rig, 'by=job');
    expectNear(rows['job-a1-ALIGN-x'].nodeHours, 0.5);
    expectNear(rows['job-b2-ALIGN-x'].cost, 0.125);
    expectNear(rows['job-c3-QC'].nodeHours, QC);
    expectNear(rows['(starting)'].nodeHours, (4 * 2) / 60);
    expectNear(rows['(idle)'].nodeHours, billed(rig).all - 0.5625 - QC - 8 / 60, 0.002);
  });

  it("spread a pool's idle time over its own jobs only, grouped by a pattern", async () => {
    const rows = await byKey(rig, 'by=job&spread=true&jobPattern=other-*,job-*-(*)');
    const half = billed(rig).all / 2;
    expect(Object.keys(rows).sort()).toEqual(['(idle)', '(starting)', 'ALIGN-x', 'QC']);
    expectNear(rows['ALIGN-x'].nodeHours, (half * 0.5625) / (0.5625 + QC));
    expectNear(rows['ALIGN-x'].busyNodeHours, 0.5625);
    expectNear(rows['(idle)'].nodeHours + rows['(starting)'].nodeHours, half, 1e-4);
    expect(await byKey(rig, 'by=job&jobPattern=*-align-*')).toHaveProperty(['*-align-*']);
  });

  it("go by a job's label, or else its pool's", async () => {
    const rows = await byKey(rig, 'by=label:team');
    expectNear(rows.imaging.nodeHours, QC);
    expectNear(rows.genomics.nodeHours, billed(rig).all / 2 - QC);
    expectNear(rows['(none)'].nodeHours, billed(rig).all / 2);
    expect(await byKey(rig, 'by=label:Flavour')).toHaveProperty('mint');
  });

  it('keep no other metadata, and say how to have it kept', async () => {
    expect(JSON.stringify(await storedTexts(rig))).not.toMatch(/hunter2|teal/);
    expect((await costs(rig, 'by=label:colour')).warnings).toEqual([
      expect.stringContaining('under `labels`'),
    ]);
  });

  it('give series that add up to their rows, and one row for what is over the limit', async () => {
    const { rows, total, series } = await costs(rig, 'by=job&spread=true&series=hour&limit=2');
    expect(rows.map(({ key }) => key)).toEqual(['(idle)', 'job-a1-ALIGN-x', '(others)']);
    for (const row of rows) expect(row.series.cost).toEqual([expect.closeTo(row.cost, 4)]);
    expectNear(sumOf(rows, 'cost'), total.cost, 1e-5);
    expect(series.idle.nodeHours).toEqual([total.idleNodeHours]);
  });

  it('show in /metrics', async () => {
    const { body } = await rig.api('GET', '/metrics');
    const { shared } = await byKey(rig, 'by=pool');
    expect(body).toContain(
      `poolkeeper_pool_month_cost{account="main",pool="shared",currency="USD"} ${shared.cost}\n`,
    );
    expect(body).toContain(
      `poolkeeper_label_month_idle_node_hours{label="flavour",value="mint"} ${shared.idleNodeHours}\n`,
    );
  });

  it('show on the command line, and as CSV in which no label is a formula', async () => {
    const app = await serve({ fetch: (request) => rig.app.fetch(request) });
    onTestFinished(() => app.close());
    const env = { POOLKEEPER_URL: app.url, POOLKEEPER_KEY: ADMIN_KEY };
    const { stdout } = await runCli(['costs', '--by', 'job', '--spread', '--job-pattern', 'job-*-(*)'], {
      env,
    });
    expect(stdout).toMatch(
      /^JOB +NODE-HOURS +SPOT +IDLE +STARTING +USD\n[^]*\nQC +0\.15 [^]*\nTotal +2\.92 .* 5\.84\n/,
    );
    const csv = (await runCli(['costs', '--by', 'label:project', '--csv'], { env })).stdout;
    const rows = parse<Record<string, string>>(csv, { columns: true });
    expect(rows.map(({ key }) => key)).toEqual(['(none)', `'=HYPERLINK("http://x"), ;'@1`]);
    expectNear(Number(rows[1].cost), billed(rig).all);
    expect((await rig.api('GET', '/costs?by=label:project&format=csv')).body).toBe(csv);
  });

  it.each([
    ['by=team', 'label:<key>'],
    ['by=job&jobPattern=job-(.*)', 'job-*-(*)'],
    ['jobPattern=job-*', 'by `job`'],
    ['since=2030-01-01', 'in the future'],
    ['since=5m&until=10m', 'before `since`'],
    ['account=other', 'The accounts are: main'],
    ['since=100d&series=hour', 'at most 1000 steps'],
  ])('refuse %s', async (query, advice) => {
    const { status, body } = await rig.api('GET', `/costs?${query}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(advice)]);
  });
});

it('books a stream of tasks that are too short to be seen as work', async () => {
  const rig = await rigWith({ pools: { render: pool } }, { pools: { render: withNodes(2) } });
  await rig.run('5m');
  rig.submit('render', 1200, '1s');
  await rig.run('12m');
  expectNear((await byKey(rig, 'by=job'))['render-job'].nodeHours, 1 / 3, 0.02);
});

it('books a job that has long been empty under its label once it has work again', async () => {
  const rig = await rigWith(
    { pools: { render: { price: PRICE, scale: { max: 1, min: 1 } } } },
    { pools: { render: withNodes(1, {}, { taskSlotsPerNode: 4 }) } },
  );
  for (let job = 0; job < 40; job++)
    rig.model.addJob({
      id: `job-${job}`,
      poolInfo: { poolId: 'render' },
      metadata: metadata({ team: `t${job}` }),
    });
  await runMinutes(rig, 10);
  rig.submit('render', 1, '6m', { job: 'job-7', requiredSlots: 2 });
  await rig.run('7m');
  expectNear((await byKey(rig, 'by=label:team')).t7.nodeHours, 0.05);
});
