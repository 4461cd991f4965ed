import { describe, expect, it } from 'vitest';
import { stateBlobName } from '../../../src/engine/states.js';
import { folderOf } from '../../../src/engine/storage/format.js';
import { poolSchema } from '../../../src/reports/schemas/pool.js';
import { whySchema } from '../../../src/reports/schemas/why.js';
import { BAD, fleet, NEW, OLD } from '../../pools/rollout/support.js';
import { accountId, rigWith } from '../../support/rig.js';

const scale = { max: 5 };
const TWO_ACCOUNTS = {
  accounts: { main: { id: accountId() }, far: { id: accountId('far') } },
  pools: { render: { account: 'main', scale }, twin: { id: 'render', account: 'far', scale } },
};

async function running(entry = {}, options = {}) {
  const rig = await rigWith({ pools: { render: { scale, ...entry } } }, options);
  await rig.tick();
  return rig;
}

describe('the list of pools', () => {
  it("has the contract's fields, as the OpenAPI document says", async () => {
    const rig = await running({ price: { dedicated: 0.1 } });
    rig.submit('render', 3, '1h');
    await rig.run('5m');
    const pool = await rig.status('render');
    expect(pool).toMatchObject({ account: 'main', mode: 'enforce', nodes: 3, target: 3, demand: 3 });
    expect(pool).toMatchObject({ conditions: [], costPerHour: 0.3, stale: false, tasks: { running: 3 } });
    expect(pool).not.toHaveProperty('rollout');
    expect(poolSchema.parse(pool)).toEqual(pool);
    expect((await rig.api('GET', '/pools/RENDER')).body).toEqual(pool);
    const [account] = (await rig.api('GET', '/accounts')).body.accounts;
    expect(account).toMatchObject({ name: 'main', pools: 1, lastPass: pool.asOf, conditions: [] });
    expect(account.quota).toContainEqual(expect.objectContaining({ key: 'dedicated', used: 6 }));
  });

  it('includes a pool that Batch does not have, and the pools that a glob has matched', async () => {
    const rig = await rigWith({ pools: { gone: { scale }, 'nf-*': { scale } } }, { pools: { gone: null } });
    expect(await rig.conditions('gone')).toEqual(['NotSeenYet']);
    rig.addPool('nf-1');
    rig.addPool('theirs');
    await rig.tick();
    expect((await rig.api('GET', '/pools')).body.pools).toMatchObject([
      { id: 'gone', nodes: null, target: null, demand: null, conditions: [{ code: 'PoolNotFound' }] },
      { id: 'nf-1', entry: 'nf-*', nodes: 0 },
    ]);
    for (const path of ['nf-2', 'theirs', 'gone/nodes', '__proto__'])
      expect((await rig.api('GET', `/pools/${path}`)).status, path).toBe(404);
    expect((await rig.api('POST', '/pools/nf-2/evaluate')).status).toBe(404);
    rig.addPool('nf-2');
    expect((await rig.api('POST', '/pools/nf-2/evaluate')).body.pool.nodes).toBe(0);
  });

  it("shows one account while another's state is damaged, and health says so without names", async () => {
    const rig = await rigWith(TWO_ACCOUNTS);
    await rig.tick();
    await rig.blobs.port.write(stateBlobName(accountId('far')), Buffer.from('{'), 'any');
    expect((await rig.api('GET', '/pools')).body.pools).toMatchObject([
      { account: 'main', nodes: 0, conditions: [] },
      { account: 'far', nodes: null, stale: true, conditions: [{ code: 'StateUnreadable' }] },
    ]);
    const { body } = await rig.api('GET', '/health');
    expect(body).toMatchObject({ status: 503, unreadable: 'state' });
    expect(JSON.stringify(body)).not.toContain('far');
  });

  it('says when passes have stopped, and when storage is down', async () => {
    const rig = await running();
    rig.advance('3m');
    expect(await rig.status('render')).toMatchObject({ stale: true, conditions: [{ code: 'PassOverdue' }] });
    expect((await rig.api('GET', '/health')).body).toMatchObject({ status: 'degraded', passesOverdue: true });
    rig.fail(({ service }) => service === 'blobs');
    expect((await rig.api('GET', '/health')).body).toMatchObject({ status: 503, unreadable: 'storage' });
    expect((await rig.api('GET', '/pools')).status).toBe(503);
  });

  it('costs a few reads of storage and none of Batch for 500 pools, as does all else that is polled', async () => {
    const rig = await rigWith({ pools: { 'p*': { scale, mode: 'observe' } } }, { model: { poolQuota: 500 } });
    for (let index = 0; index < 500; index++) rig.addPool(`p${index}`);
    await rig.tick();
    rig.calls.length = 0;
    expect((await rig.api('GET', '/pools')).body.pools).toHaveLength(500);
    expect(rig.calls.map(({ service }) => service)).toEqual(['blobs', 'blobs']);
    for (const path of ['/accounts', '/targets', '/history', '/metrics', '/journal', '/health']) {
      rig.calls.length = 0;
      expect((await rig.api('GET', path)).status, path).toBe(200);
      // The metrics read the ledger as well.
      const few = path === '/metrics' ? /^(blobs ?){1,7}$/ : /^(blobs ?){1,3}$/;
      expect(rig.calls.map(({ service }) => service).join(' '), path).toMatch(few);
    }
  });
});

describe('verbs', () => {
  it('pin a size until the time is up or the pin is taken off', async () => {
    const rig = await running();
    const { body } = await rig.api('POST', '/pools/render/pin', { nodes: 3, for: '10m' });
    expect(body).toMatchObject({
      applied: true,
      pool: { target: 3, pin: { nodes: 3, by: 'the admin key' } },
    });
    expect(rig.target('render')).toBe(3);
    await rig.run('10m');
    expect(await rig.status('render')).not.toHaveProperty('pin');
    await rig.api('POST', '/pools/render/pin', { nodes: 4 });
    expect((await rig.api('POST', '/pools/render/unpin')).body.pool).not.toHaveProperty('pin');
  });

  it.each([
    [undefined, 'nodes: is required'],
    [{ nodes: 6 }, "above the pool's max of 5"],
    [{ nodes: 1.5 }, 'nodes: must be a whole number'],
    [{ nodes: 1, fro: '1h' }, 'did you mean "for"?'],
    [{ nodes: 1, for: 60 }, 'with its unit'],
    ['{"nodes":', 'not valid JSON'],
  ])('refuse a pin of %j in plain words', async (body, why) => {
    const rig = await running();
    const reply = await rig.api('POST', '/pools/render/pin', body);
    expect(reply.body).toMatchObject({ status: 400, detail: expect.stringContaining(why) });
  });

  it('pause one pool or all of them, and ask which account where an id is in two', async () => {
    const rig = await rigWith(TWO_ACCOUNTS);
    const targets = () => [...rig.models.values()].map((model) => rig.target('render', model));
    expect((await rig.api('POST', '/pools/render/pause')).body.detail).toMatch(/main, far/);
    await rig.api('POST', '/pools/render/pause?account=far');
    expect((await rig.api('POST', '/pause', { pool: 'render' })).status).toBe(400);
    await rig.api('POST', '/pause');
    for (const model of rig.models.values()) rig.submit('render', 2, '1h', { model });
    await rig.run('2m');
    expect(targets()).toEqual([0, 0]);
    expect((await rig.api('POST', '/pools/render/resume?account=main')).status).toBe(409);
    await rig.api('POST', '/resume');
    expect(targets()).toEqual([2, 0]);
    await rig.api('POST', '/pools/twin/resume');
    expect(targets()).toEqual([2, 2]);
  });

  it('are kept for the next pass while another instance has the account', async () => {
    const rig = await running();
    const lease = await rig.blobs.port.acquireLease(`${folderOf(accountId())}/lease`);
    const reply = await rig.api('POST', '/pools/render/pin', { nodes: 2 });
    expect([reply.status, reply.body.applied]).toEqual([202, false]);
    await lease.release();
    await rig.tick();
    expect(rig.target('render')).toBe(2);
  });

  it('keep a protected node while the others go', async () => {
    const { rig, nodes } = await fleet(3);
    const nodeId = nodes()[1].id;
    expect((await rig.api('POST', '/pools/p/protect', { nodeId: 'nope' })).status).toBe(404);
    await rig.api('POST', '/pools/p/protect', { nodeId });
    await rig.api('POST', '/pools/p/pin', { nodes: 0 });
    await rig.run('10m');
    const { body } = await rig.api('GET', '/pools/p/nodes');
    expect(body.nodes).toMatchObject([{ id: nodeId, state: 'idle', protected: { by: 'the admin key' } }]);
    await rig.api('POST', '/pools/p/unprotect', { nodeId });
    await rig.run('10m');
    expect(nodes()).toEqual([]);
  });

  it('steer a rollout, and say why when they do not apply', async () => {
    const pool = await fleet(3);
    const tell = async (verb) => (await pool.rig.api('POST', `/pools/p/${verb}`)).body;
    expect(await tell('rollback')).toMatchObject({
      status: 409,
      detail: 'Pool p: the pool has had no rollout.',
    });
    expect((await tell('resume-repair')).status).toBe(409);
    await pool.change({ startTask: NEW });
    await pool.run('10s');
    expect((await tell('pause-rollout')).pool.rollout.state).toBe('paused');
    await pool.run('10m');
    const { nodes } = (await pool.rig.api('GET', '/pools/p/nodes')).body;
    expect(nodes.filter(({ outdated }) => outdated)).toHaveLength(3);
    await tell('resume-rollout');
    await pool.reaches('succeeded');
    await tell('rollback');
    await pool.reaches('rolledBack');
    pool.expectAllOn(OLD);
    expect((await tell('retry-rollout')).pool.rollout.state).toBe('running');
  });

  it('name the nearest when misspelt', async () => {
    const rig = await running();
    expect((await rig.api('POST', '/pools/render/paus')).body.detail).toMatch(/mean \S+\/render\/pause\?/);
    expect((await rig.api('GET', '/pools/render/pause')).headers.get('allow')).toBe('POST');
  });
});

it("shows a failed canary's evidence", async () => {
  const pool = await fleet(2);
  await pool.change({ startTask: BAD });
  await pool.reaches('rolledBack');
  const view = await pool.rig.status('p');
  expect(view.rollout).toMatchObject({ state: 'rolledBack', failure: { exitCode: 1 } });
  expect(poolSchema.parse(view)).toEqual(view);
});

describe('formulas', () => {
  const formula = '$TargetDedicatedNodes = max($PendingTasks.GetSample(1));';

  it("explain a pool's size", async () => {
    const rig = await running({ scale: { max: 5, formula } });
    rig.submit('render', 8, '1h');
    await rig.run('1m');
    const why = whySchema.parse((await rig.api('GET', '/pools/render/why')).body);
    expect(why.pool.reason).toMatch(/asks for 8 nodes; held to 5 by max/);
    expect(why).toMatchObject({
      samples: { PendingTasks: 8 },
      formula: { nodes: 5, explanation: [{ value: '8' }] },
    });
    expect(why.recent.map(({ kind }) => kind)).toContain('resize');
  });

  it('are tried on the live samples of a pool that has another policy', async () => {
    const rig = await running();
    rig.submit('render', 4, '1h');
    await rig.run('1m');
    const tried = async (body) => (await rig.api('POST', '/pools/render/formula/try', body)).body;
    expect(await tried({ formula })).toMatchObject({ ok: true, run: { targetDedicatedNodes: 4 } });
    expect(await tried({ formula: formula.replace('(1)', '(TimeInterval_Hour, 90)') })).toMatchObject({
      ok: false,
      run: { error: { code: 'InsufficientSampleData' } },
    });
    const unavailable = await tried({ formula: formula.replace('PendingTasks', 'CPUPercent') });
    expect([unavailable.ok, unavailable.run, unavailable.diagnostics[0].line]).toEqual([false, undefined, 1]);
    expect((await tried()).status).toBe(400);
  });
});
