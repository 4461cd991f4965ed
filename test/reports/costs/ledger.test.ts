import { describe, expect, it } from 'vitest';
import { Keeper } from '../../../src/app/keeper/keeper.js';
import { DAY, isoTime } from '../../../src/core/clock.js';
import { AzureError } from '../../../src/core/errors.js';
import { seededRandom } from '../../../src/core/random.js';
import { unreadablePool } from '../../../src/core/unreadable-pool.js';
import { stateBlobName } from '../../../src/engine/states.js';
import { NATIVE_POOL } from '../../pools/ownership/support.js';
import { accountId, configText, type Rig, rigWith } from '../../support/rig.js';
import { billed, byKey, costs, expectNear, PRICE, runMinutes, sumOf, withNodes } from './support.js';

const entry = (more = {}) => ({ price: PRICE, scale: { max: 10 }, ...more });
const fixed = (nodes = 3, more = {}) =>
  rigWith(
    { pools: { render: entry({ scale: { max: 10, fixed: nodes } }) }, ...more },
    { pools: { render: withNodes(nodes) } },
  );
const isSheet = ({ service, args }) => service === 'blobs' && String(args[0]).startsWith('costs/');
const sheets = (rig: Rig) => rig.blobs.port.list('costs/');

async function expectTheBill(rig: Rig, share = 0.01) {
  for (const by of ['pool', 'account', 'job', 'job&spread=true', 'day', 'month', 'label:team'])
    expectNear(sumOf((await costs(rig, `by=${by}&since=2020-01-01`)).rows), billed(rig).all, share);
}

describe('the ledger adds up to the bill', () => {
  it('across pools that are adopted, released, dropped, deleted and made again', async () => {
    const pools = { 'nf-*': entry(), render: entry() };
    const rig = await rigWith({ pools }, { pools: { render: NATIVE_POOL } });
    for (const round of [1, 2]) {
      rig.addPool('nf-1');
      rig.submit('nf-1', 7, '95s', { job: `job-${round}` });
      await rig.run('8m');
      expect((await rig.api('POST', '/pools/render/adopt')).status).toBe(200);
      rig.submit('render', 5, '7m');
      rig.advance(3000);
      await rig.run('3m');
      rig.model.deletePool('nf-1');
      expect((await rig.api('POST', '/pools/render/release')).status).toBe(200);
      await rig.run('9m');
    }
    const before = await byKey(rig, 'by=pool');
    expectNear(
      before['nf-1'].nodeHours,
      sumOf(Object.values(await byKey(rig, 'by=account'))) - before.render.nodeHours,
    );
    expectNear(sumOf(Object.values(before), 'cost'), billed(rig).all * PRICE.dedicated);
    expectNear((await rig.api('GET', '/savings')).body.paid.nodeHours, billed(rig).all);

    await rig.configure({ pools: { 'nf-*': entry() } });
    await rig.run('15m');
    await expectTheBill(rig);
    const { render } = await byKey(rig, 'by=pool');
    expectNear(render.estimatedNodeHours, 0.75, 0.05);
    // What ran is taken to go on for three minutes.
    expect(render.unseenNodeHours).toBeGreaterThanOrEqual(0.6);
  });

  it('in observe mode, with Spot apart and preempted time left out', async () => {
    const body = { targetDedicatedNodes: 1, targetLowPriorityNodes: 4 };
    const rig = await rigWith({ pools: { render: entry({ mode: 'observe' }) } }, { pools: { render: body } });
    rig.submit('render', 5, '12m');
    await rig.run('10m');
    rig.advance(4000);
    rig.model.preempt('render', 3, 487_000);
    await rig.run('20m');
    const { total } = await costs(rig);
    expectNear(total.spotNodeHours, billed(rig).spot, 1e-4);
    expectNear(total.dedicatedCost, billed(rig).dedicated * PRICE.dedicated, 1e-4);
    expectNear(total.spotCost, billed(rig).spot * PRICE.spot, 1e-4);
    expect(total.estimatedNodeHours).toBe(0);
  });

  it('while two instances crash, lose leases and lose the answers to their writes', async () => {
    const rig = await rigWith({ pools: { render: entry() } });
    const random = seededRandom(3);
    const instances = [rig.newInstance(), rig.newInstance()];
    const calm = rig.intercept(async (call, proceed) => {
      if (call.service !== 'blobs') return proceed();
      const luck = random();
      if (luck < 0.02) throw new AzureError('unavailable', 'before');
      if (luck < 0.3) rig.blobs.breakLeases();
      const result = await proceed();
      if (call.write && luck > 0.85) throw new AzureError('unavailable', 'after');
      return result;
    });
    for (let step = 0; step < 450; step++) {
      if (step % 100 === 0) rig.submit('render', 3 + (step % 7), '6m');
      if (random() < 0.05) instances[step % 2] = rig.newInstance();
      rig.advance('10s');
      await Promise.allSettled(instances.map((app) => app.tick()));
    }
    calm();
    await rig.run('1m');
    expectNear((await new Keeper(rig.newServices()).costs.totals()).nodeHours, billed(rig).all);
    expect((await sheets(rig)).some((name) => name.endsWith('-60m.json.gz'))).toBe(true);
  });

  it('at the price of the time, with no price as unknown and currencies apart', async () => {
    const odd = withNodes(1, {}, { vmSize: 'standard_zz9' });
    const pools = (dedicated) => ({
      render: { price: { dedicated }, scale: { max: 1, fixed: 1 } },
      odd: { scale: { max: 1, fixed: 1 } },
    });
    const rig = await rigWith({ pools: pools(2) }, { pools: { render: withNodes(1), odd } });
    await runMinutes(rig, 30);
    const first = billed(rig).all / 2;
    await rig.configure({ pools: pools(10) });
    await rig.run('30m');
    const rows = await byKey(rig, 'by=pool');
    expectNear(rows.render.cost, first * 2 + 5);
    expect(rows.odd).toMatchObject({ cost: null, idleCost: null, unpricedNodeHours: rows.odd.nodeHours });

    await rig.configure({ currency: 'EUR', pools: pools(6) });
    await rig.run('20m');
    const euros = await costs(rig);
    expect(euros).toMatchObject({ currency: 'EUR', warnings: [expect.stringContaining('USD')] });
    expectNear(euros.total.cost, 2);
    expectNear((await costs(rig, 'currency=usd')).total.cost, rows.render.cost);
  });

  it('for any period, and after an account has left the config', async () => {
    const accounts = { main: { id: accountId() }, lab: { id: accountId('lab') } };
    const pool = (account) => ({ id: 'render', account, price: PRICE, mode: 'observe', scale: { max: 3 } });
    const rig = await rigWith(
      { accounts, pools: { a: pool('main'), b: pool('lab') } },
      { pools: { render: { targetDedicatedNodes: 3 } } },
    );
    await runMinutes(rig, 135, 3);
    expectNear((await costs(rig, 'since=97m&account=lab')).total.nodeHours, (3 * 97) / 60, 1e-4);
    expectNear((await costs(rig, 'since=97m&until=22m')).total.nodeHours, (6 * 75) / 60, 1e-4);
    expect((await costs(rig)).rows.map(({ account }) => account).sort()).toEqual(['lab', 'main']);

    const { lab } = await byKey(rig, 'by=account');
    await rig.configure({ pools: { a: pool('main') } });
    await runMinutes(rig, 30, 3);
    expectNear((await byKey(rig, 'by=account')).lab.nodeHours, lab.nodeHours);
  });
});

describe('time that was not seen', () => {
  it('is a gap while passes have stopped, and then an estimate', async () => {
    const rig = await fixed();
    await rig.run('10m');
    const stopped = isoTime(rig.clock.now());
    rig.advance('50h');
    const gaps = [{ account: 'main', from: stopped, until: isoTime(rig.clock.now()) }];
    expect((await costs(rig)).gaps).toEqual(gaps);

    await rig.run('20m');
    await expectTheBill(rig, 1e-4);
    const { total, rows, gaps: after } = await costs(rig, 'by=day');
    expect((await costs(rig, 'by=day&since=2024-01')).rows).toEqual(rows);
    expect(after).toEqual([{ ...gaps[0], until: expect.any(String) }]);
    expectNear(total.estimatedNodeHours, 150);
    expect(rows[1]).toMatchObject({
      key: '2024-01-02',
      nodeHours: 72,
      unseenNodeHours: 72,
      idleNodeHours: 0,
    });
  });

  it('is estimated for nodes that are older than the ledger, or whose list cannot be read', async () => {
    const rig = await fixed();
    rig.advance('5h');
    await rig.run('2m');
    const readable = rig.fail(({ method }) => method === 'listNodes');
    await rig.run('10m');
    readable();
    await rig.run('2m');
    await expectTheBill(rig, 1e-4);
    const { total } = await costs(rig);
    expectNear(total.estimatedNodeHours, total.nodeHours - 0.2, 0.005);
  });

  it('lasts one pass where the list of a quiet pool is stale', async () => {
    const rig = await rigWith({ pools: { render: entry({ mode: 'observe' }) } });
    await rig.tick();
    rig.model.resize('render', { dedicated: 3 });
    while (rig.model.getPool('render').allocation !== 'steady') rig.advance('1s');
    const fresh = rig.intercept(async ({ method }, proceed) => (method === 'listNodes' ? [] : proceed()));
    await rig.tick();
    fresh();
    await rig.run('10m');
    await expectTheBill(rig, 0.02);
  });

  it('begins at once for nodes that a stale read missed, also while they cannot be listed', async () => {
    const rig = await rigWith({ pools: { render: entry({ mode: 'observe' }) } });
    await rig.tick();
    const stale = rig.model.listPools();
    rig.model.resize('render', { dedicated: 3 });
    while (rig.model.getPool('render').allocation !== 'steady') rig.advance('1s');
    const fresh = rig.intercept(async ({ method }, proceed) => (method === 'listPools' ? stale : proceed()));
    // As after a save, so that the ledger has this pass as its last.
    await rig.api('POST', '/pools/render/pause');
    fresh();
    rig.fail(({ method }) => method === 'listNodes');
    await runMinutes(rig, 2, 2);
    await expectTheBill(rig);
  });

  it.each([
    [4, 1],
    [25, 1],
    [25, 0],
  ])(
    'is a gap where the state was lost after %i minutes, and %i other nodes have come since',
    async (minutes, others) => {
      const rig = await fixed();
      await runMinutes(rig, minutes, 1);
      const lostAt = rig.clock.now();
      rig.model.resize('render', { dedicated: 0 });
      rig.advance('1h');
      rig.model.resize('render', { dedicated: others });
      rig.advance('1h');
      await rig.blobs.port.remove(stateBlobName(accountId()));
      rig.restart();
      await runMinutes(rig, 20, 1);
      const { gaps } = await costs(rig);
      expect(gaps).toHaveLength(1);
      expect(Date.parse(gaps[0].from)).toBeLessThanOrEqual(lostAt);
      expect(Date.parse(gaps[0].until)).toBeGreaterThanOrEqual(lostAt + 2 * 3_600_000);
    },
  );

  it('is never counted twice after the state was deleted, and a damaged sheet is a gap', async () => {
    const rig = await fixed();
    rig.submit('render', 30, '25m');
    await runMinutes(rig, 150, 3);
    await rig.blobs.port.remove(stateBlobName(accountId()));
    rig.restart();
    await runMinutes(rig, 30, 3);
    await expectTheBill(rig, 1e-4);

    const hour = (await sheets(rig)).find((name) => name.includes('T0100Z-60m'));
    await rig.blobs.port.write(hour, Buffer.from('junk'), 'any');
    rig.restart();
    const { total, warnings } = await costs(rig);
    expectNear(total.nodeHours, billed(rig).all - 3);
    expect(warnings).toEqual([expect.stringContaining(hour)]);
  });
});

describe('prices and pools that cannot be read', () => {
  it('prices the time before the first price list once that has come, also for a pool that is gone', async () => {
    const watched = { mode: 'observe', scale: { max: 3 } };
    const rig = await rigWith(
      { pools: { render: watched, brief: watched } },
      { pools: { render: withNodes(3), brief: withNodes(1, {}, { vmSize: 'standard_d4s_v3' }) } },
    );
    const reachable = rig.fail(({ service }) => service === 'prices');
    rig.advance('50h');
    await runMinutes(rig, 4);
    expect(await costs(rig)).toMatchObject({
      total: { cost: null },
      warnings: [expect.stringContaining('no known cost')],
    });
    rig.model.deletePool('brief');
    await runMinutes(rig, 8);
    reachable();
    await runMinutes(rig, 72, 3);
    rig.restart();
    const { render, brief } = await byKey(rig, 'by=pool');
    expectNear(render.cost, render.nodeHours * 0.096, 1e-4);
    expectNear(brief.cost, brief.nodeHours * 0.192, 1e-4);
    expect(await costs(rig)).toMatchObject({ total: { unpricedNodeHours: 0 }, warnings: [] });
  });

  it.each(['render', 'unmatched'])(
    'keeps the nodes, price and labels of %s while Batch garbles it',
    async (id) => {
      const rig = await rigWith(
        { pools: { render: { mode: 'observe', scale: { max: 3 } } } },
        { pools: { render: null } },
      );
      rig.addPool(id, withNodes(3, { team: 'imaging' }));
      await runMinutes(rig, 10);
      const mend = rig.intercept(async (call, proceed) =>
        call.method === 'listPools' ? [unreadablePool(id, 'it has no vmSize')] : proceed(),
      );
      await runMinutes(rig, 30);
      mend();
      await runMinutes(rig, 5);
      const { rows } = await costs(rig, 'by=label:team');
      expect(rows).toMatchObject([{ key: 'imaging', unpricedNodeHours: 0 }]);
      expectNear(rows[0].cost, billed(rig).all * 0.096);
    },
  );
});

describe('keeping the ledger', () => {
  it.each([
    ['refuses', () => Promise.reject(new AzureError('unavailable', 'down'))],
    ['never answers', () => new Promise(() => {})],
  ])('holds up no pass, and loses nothing, while storage %s', async (_, answer) => {
    const rig = await rigWith({ pools: { render: entry() } });
    const mend = rig.intercept((call, proceed) => (isSheet(call) ? answer() : proceed()));
    rig.submit('render', 4, '10h');
    await runMinutes(rig, 300, 2);
    expect(rig.target('render')).toBe(4);
    const { costs: book } = await new Keeper(rig.newServices()).states.read(accountId());
    expect(book.sheets.length).toBeLessThanOrEqual(25);
    mend();
    await runMinutes(rig, 12, 2);
    await expectTheBill(rig, 1e-4);
  });

  it('writes for a quiet account only once a day', async () => {
    const config = { pools: { render: entry({ scale: { max: 3, fixed: 3 } }) } };
    const rig = await rigWith(config, {
      pools: { render: withNodes(3) },
      model: { start: Date.UTC(2024, 0, 1, 22) },
    });
    const writes = () => rig.calls.filter((call) => isSheet(call) && call.write).length;
    await runMinutes(rig, 15, 3);
    const atFirst = writes();
    await runMinutes(rig, 102, 3);
    expect(writes()).toBe(atFirst);
    await runMinutes(rig, 15, 3);
    expect((await sheets(rig)).some((name) => name.includes('2024-01-01T0000Z-1440m'))).toBe(true);
    await expectTheBill(rig, 1e-4);
  });

  it('keeps 13 months, and only days of what is old', async () => {
    const rig = await fixed(1);
    await runMinutes(rig, 90, 3);
    for (let day = 0; day < 460; day += 23) {
      rig.advance(23 * DAY);
      await rig.run('1m');
    }
    await runMinutes(rig, 63, 3);
    const { rows } = await costs(rig, 'by=month');
    expect([rows[0].key, rows.length, rows[0].nodeHours]).toEqual(['2024-03', 14, 31 * 24]);
    const names = await sheets(rig);
    expect(names[0]).toContain('2024-03-01T0000Z-1440m');
    expect(names.filter((name) => !name.includes('-1440m') && !name.includes('2025-04'))).toEqual([]);
  });
});

it('refuses a budget for a label without a value', async () => {
  const rig = await rigWith({});
  const { body } = await rig.api(
    'PUT',
    '/config',
    configText({ labels: { team: { budget: { perMonth: 5 } } } }),
  );
  expect(JSON.stringify(body)).toContain('such as team=genomics');
});
