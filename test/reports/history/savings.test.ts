import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { SavingsCache } from '../../../src/reports/history/savings-cache.js';
import { requireConfig } from '../../../src/signals/config.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { ADMIN_KEY, configText, NAMESPACE, type Rig, rigWith } from '../../support/rig.js';
import { bursts, paidNodeHours } from './support.js';

const formulaOver = (
  minutes,
) => `tasks = max(0, $PendingTasks.GetSample(${minutes} * TimeInterval_Minute, 0));
$TargetDedicatedNodes = min(tasks, 20);
$NodeDeallocationOption = taskcompletion;`;

const native = {
  enableAutoScale: true,
  autoScaleFormula: formulaOver(10),
  autoScaleEvaluationInterval: 'PT5M',
};
const render = (entry = {}) => ({ pools: { render: { scale: { max: 20 }, ...entry } } });
const savings = async (rig: Rig) => (await rig.api('GET', '/savings?pool=render')).body.pools[0];
const replay = async (rig: Rig, formula) => (await rig.api('POST', '/pools/render/replay', { formula })).body;

async function after(count: number, config, options = {}) {
  const rig = await rigWith(config, options);
  await bursts(rig, count);
  return rig;
}

function expectWithin(share: number, actual: number, expected: number) {
  expect(Math.abs(actual / expected - 1), `${actual} against ${expected}`).toBeLessThan(share);
}

describe('savings', () => {
  it('estimate what the former formula really pays on the same work', async () => {
    const rig = await rigWith(render({ price: { dedicated: 2 } }), { pools: { render: native } });
    await rig.tick();
    expect((await rig.api('POST', '/pools/render/adopt')).status).toBe(200);
    await bursts(rig, 6);
    const leftAlone = await after(6, render({ mode: 'observe' }), { pools: { render: native } });

    const { paidNodeHours: paid, paidCost, estimate } = await savings(rig);
    expect(estimate.of).toBe('formerFormula');
    expectWithin(0.03, paid, paidNodeHours(rig));
    expectWithin(0.01, estimate.nodeHours, paidNodeHours(leftAlone));
    expect(estimate.savedNodeHours).toBeCloseTo(estimate.nodeHours - paid, 2);
    expect(paidCost).toBeCloseTo(2 * paid, 1);
    expect(estimate.savedCost).toBeCloseTo(2 * estimate.savedNodeHours, 1);
  });

  it('estimate, for a pool that is only observed, what poolkeeper really pays', async () => {
    const observed = await rigWith(render({ mode: 'observe' }));
    observed.model.resize('render', { dedicated: 15, spot: 0 });
    await bursts(observed, 6);
    const enforced = await after(6, render());
    const { paidNodeHours: paid, estimate } = await savings(observed);
    expect(estimate.of).toBe('poolkeeper');
    expectWithin(0.01, estimate.nodeHours, paidNodeHours(enforced));
    expect(estimate.savedNodeHours).toBeCloseTo(paid - estimate.nodeHours, 2);
  });

  it.each([
    [{ queues: { frames: { namespace: NAMESPACE, queue: 'frames' } } }, 'follows a queue'],
    [{ formula: '$TargetDedicatedNodes = avg($PendingTasks.GetSample(TimeInterval_Day, 90));' }, 'every run'],
  ])('give no estimate for a watched pool that its tasks cannot size: %j', async (scale, why) => {
    const rig = await after(1, render({ mode: 'observe', scale: { max: 20, ...scale } }));
    expect(await savings(rig)).toMatchObject({ estimate: null, whyNoEstimate: expect.stringContaining(why) });
  });

  it.each([
    ['pin', (rig: Rig) => rig.api('POST', '/pools/render/pin', { nodes: 3, for: '15m' })],
    [
      'reservation',
      (rig: Rig) => rig.send({ version: 1, type: 'reserve', pool: 'render', slots: 3, for: '15m' }),
    ],
  ])('give no estimate for a watched pool while the period holds a %s', async (_, book) => {
    const rig = await after(1, render({ accept: ['reserve'] }));
    await book(rig);
    await rig.configure(render({ accept: ['reserve'], mode: 'observe' }));
    await rig.run('12m');
    expect((await savings(rig)).whyNoEstimate).toContain('reservation or pin in force now');
    await bursts(rig, 2);
    expect((await savings(rig)).whyNoEstimate).toContain('in force until 2024-01-01T00:4');
    expect((await rig.api('GET', '/savings?since=30m')).body.pools[0].estimate.of).toBe('poolkeeper');
  });

  it('count only the time since poolkeeper took the pool over', async () => {
    const rig = await after(1, render({ mode: 'observe' }));
    await rig.configure(render());
    await bursts(rig, 1);
    expect(await savings(rig)).toMatchObject({
      from: '2024-01-01T00:30:10.000Z',
      estimate: { of: 'defaultFormula' },
    });
  });

  it.each([
    [{ max: 20, fixed: 1 }, 'fixed size'],
    [{ max: 20, queues: { frames: { namespace: NAMESPACE, queue: 'frames' } } }, 'follows a queue'],
  ])('give no estimate where there is nothing fair to compare with: %j', async (scale, why) => {
    const rig = await after(1, render({ scale }));
    expect(await savings(rig)).toMatchObject({ estimate: null, whyNoEstimate: expect.stringContaining(why) });
  });
});

describe("a fleet's savings", () => {
  it.each(['24h', '2024-01-01'])('are not read again at each poll of the time since %s', async (since) => {
    const ids = Array.from({ length: 40 }, (_, index) => `p${index}`);
    const rig = await rigWith({ pools: Object.fromEntries(ids.map((id) => [id, { scale: { max: 1 } }])) });
    await rig.tick();
    const reads = [];
    for (let poll = 0; poll < 4; poll++) {
      rig.calls.length = 0;
      expect((await rig.api('GET', `/savings?since=${since}`)).body.pools).toHaveLength(40);
      reads.push(rig.calls.filter(({ args }) => String(args[0]).includes('/history/')).length);
      rig.advance('15s');
    }
    expect(reads).toEqual([40, 0, 0, 40]);
  });

  it('take an account in any letter case, and refuse one that is not there', async () => {
    const rig = await rigWith(render());
    await rig.tick();
    expect((await rig.api('GET', '/savings?account=MAIN')).body.pools).toHaveLength(1);
    expect((await rig.api('GET', '/savings?account=mian')).status).toBe(404);
  });

  it('show a pool whose state cannot be read as unknown', async () => {
    const rig = await rigWith(render());
    rig.fail(({ args }) => String(args[0]).endsWith('state.json.gz'));
    expect((await rig.api('GET', '/savings')).body.pools).toMatchObject([
      { id: 'render', paidNodeHours: null },
    ]);
  });
});

it('leaves estimates for the next request once its time has run out', async () => {
  const rig = await rigWith(render());
  const [config] = requireConfig(configText(render()), 'config').accounts.get('main').pools.values();
  await rig.tick();
  const answer = await savings(rig);
  const cache = new SavingsCache();
  const ask = (until, outOfTime) =>
    cache.answer(config, 'render', { from: until - 1, until, pools: 1, outOfTime }, async () => answer);
  expect(await ask(1, AbortSignal.abort())).toBeUndefined();
  expect(await ask(1, new AbortController().signal)).toBe(answer);
  expect(await ask(1e15, AbortSignal.abort())).toBe(answer);
});

describe('a replay', () => {
  it('comes close to what the formula does once it is saved', async () => {
    const formula = formulaOver(10);
    const { estimate, tasks, warnings } = await replay(await after(4, render()), formula);
    const saved = await after(4, render({ scale: { max: 20, formula } }));
    expect({ tasks, warnings }).toEqual({ tasks: 48, warnings: [] });
    expectWithin(0.01, estimate.nodeHours, paidNodeHours(saved));
    expectWithin(0.1, estimate.meanWaitSeconds, saved.model.waitsSeconds().reduce((a, b) => a + b) / 48);
  });

  it('lets a pass and a request through while it is worked out', async ({ onTestFinished }) => {
    const rig = await after(1, render());
    let elapsed = 0;
    const slowClock = vi.spyOn(performance, 'now').mockImplementation(() => (elapsed += 10));
    onTestFinished(() => slowClock.mockRestore());
    let answered = false;
    const answer = replay(rig, formulaOver(5)).finally(() => (answered = true));
    for (let turn = 0; turn < 20; turn++) await nextTurn();
    rig.submit('render', 3, '1m');
    await rig.tick();
    expect((await rig.api('GET', '/pools/render')).status).toBe(200);
    expect(rig.model.getPool('render').target.dedicated).toBe(3);
    expect(answered).toBe(false);
    expect((await answer).tasks).toBe(12);
  });

  it('is given up when it takes too long', async ({ onTestFinished }) => {
    const rig = await after(1, render());
    let elapsed = 0;
    const slowClock = vi.spyOn(performance, 'now').mockImplementation(() => (elapsed += 1000));
    onTestFinished(() => slowClock.mockRestore());
    expect(await replay(rig, formulaOver(5))).toMatchObject({
      status: 400,
      detail: expect.stringContaining('limit of 40s'),
    });
  });

  it('tells of a formula that starves its tasks, fails or is wrong', async () => {
    const rig = await after(1, render());
    expect((await replay(rig, '$TargetDedicatedNodes = 0;')).warnings).toEqual([
      '12 tasks would still be waiting.',
    ]);
    const failing = await replay(
      rig,
      '$TargetDedicatedNodes = avg($PendingTasks.GetSample(TimeInterval_Day, 90));',
    );
    expect(failing.warnings[0]).toMatch(/^(\d+) of \1 runs failed/);
    expect(await replay(rig, 'a = 1;\nb = ;')).toMatchObject({ status: 400, diagnostics: [{ line: 2 }] });
  });
});

it('gives history, savings, a replay and a trace for simulate on the command line', async ({
  onTestFinished,
}) => {
  const rig = await after(2, render());
  const app = await serve(rig.app);
  onTestFinished(() => app.close());
  const env = { POOLKEEPER_URL: app.url, POOLKEEPER_KEY: ADMIN_KEY };
  const run = async (args, input?) => (await runCli(args, { env, input })).stdout;

  expect(await run(['history', 'render'])).toMatch(/DEMAND +NODES +BUSY +TARGET\n2024-01-01T00:00:00Z +\d/);
  expect(await run(['savings'])).toMatch(/render +main +[\d.]+ +[\d.]+ .*Nextflow[^]*estimate/);
  expect(await run(['replay', 'render', '-'], formulaOver(5))).toMatch(/^24 tasks[^]*\(estimate\) +\d/);
  const trace = scratchFile('render.csv', await run(['trace', 'render']));
  const simulated = JSON.parse(await run(['simulate', '--trace', trace, '--max', '20', '--json']));
  expect(simulated).toMatchObject({ tasks: 24, busyNodeHours: 2.4 });
});
