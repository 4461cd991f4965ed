import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Advisor } from '../../../src/reports/advice/advisor.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { ADMIN_KEY, type Rig, rigWith } from '../../support/rig.js';
import { bursts } from '../history/support.js';

const LARGE = { vmSize: 'standard_d16s_v3', taskSlotsPerNode: 16 };
const render = (entry = {}) => ({ pools: { render: { scale: { max: 5 }, ...entry } } });
const adviceOf = async (rig: Rig, query = '') => (await rig.api('GET', `/pools/render/advice${query}`)).body;

describe("advice from a pool's history", () => {
  let rig: Rig;
  beforeAll(async () => {
    rig = await rigWith(render({ mode: 'observe' }), {
      pools: { render: { ...LARGE, targetDedicatedNodes: 2 } },
    });
    await bursts(rig, 3);
  });

  it('lets passes go on while it is worked out', async () => {
    let answered = false;
    const answer = adviceOf(rig, '?since=6d').finally(() => (answered = true));
    for (let turn = 0; turn < 5; turn++) await nextTurn();
    await rig.tick();
    expect(answered).toBe(false);
    expect((await answer).verdict).toBe('change');
  });

  it('is given in observe mode, with the figures that simulate gives on its trace', async () => {
    const app = await serve({ fetch: (request) => rig.app.fetch(request) });
    onTestFinished(() => app.close());
    const { stdout } = await runCli(['advise', 'render', '--json', '--url', app.url, '--key', ADMIN_KEY]);
    const { current, options, from, until } = JSON.parse(stdout);
    const { vmSize, slots, fill, max, cost, meanWaitSeconds, worthPerMonth } = options[0];
    expect([vmSize, max]).toEqual(['Standard_D4s_v3', 20]);
    const months = (Date.parse(until) - Date.parse(from)) / (30 * 86_400_000);
    expect(worthPerMonth).toBeCloseTo((current.cost - cost) / months, 1);
    const trace = scratchFile('render.csv', (await rig.api('GET', '/pools/render/trace?since=7d')).body);
    const values = ['--vm-size', vmSize, '--slots', slots, '--fill', fill, '--max', max].map(String);
    const simulated = await runCli(['simulate', '--trace', trace, '--json', ...values]);
    expect(JSON.parse(simulated.stdout)).toMatchObject({ cost, meanWaitSeconds });
    expect((await rig.api('GET', '/advice')).body.pools).toMatchObject([
      { id: 'render', advice: { current } },
    ]);
  });

  it('says when the history is too short', async () => {
    expect(await adviceOf(rig, '?since=40m')).toMatchObject({ verdict: 'tooShort', options: [] });
  });

  it("follows a new config at once, scales the pool's own price, and gives a change that the config takes", async () => {
    await adviceOf(rig);
    await rig.configure(render({ mode: 'observe', price: { dedicated: 8 }, scale: { min: 0, max: 2 } }));
    const { options } = await adviceOf(rig);
    const entry = parse(options[0].change.config).pools.render;
    expect(entry).toMatchObject({
      price: { dedicated: 2 },
      scale: { max: 8 },
      definition: { taskSlotsPerNode: 4 },
    });
    await rig.configure(render({ mode: 'observe', ...entry }));
  });

  it('keeps room for a wide task that could not be told from its neighbours', async () => {
    const mixed = await rigWith(render(), { pools: { render: LARGE } });
    await mixed.run('1m');
    mixed.submit('render', 1, '10m', { requiredSlots: 6 });
    mixed.submit('render', 9, '10m');
    await mixed.run('1h');
    const { verdict, options, leftOut } = await adviceOf(mixed);
    expect(verdict).not.toBe('tooShort');
    expect(Math.min(...[...options, ...leftOut].map(({ slots }) => slots))).toBeGreaterThanOrEqual(6);
  });
});

describe('the work on advice', () => {
  it('rests while nobody waits, and goes on with the next request', async () => {
    const advisor = new Advisor();
    const first = new AbortController();
    let steps = 0;
    const run = async ({ giveWay }) => {
      for (; steps < 10; steps++) {
        if (steps === 3) first.abort();
        await nextTurn();
        await giveWay();
      }
      return { summary: `${steps} steps` };
    };
    const ask = (outOfTime: AbortSignal) =>
      advisor.answer({ key: 'render', fingerprint: '', now: 0, freshForMs: 0, outOfTime }, run);
    expect(await ask(first.signal)).toEqual({ progress: 0 });
    for (let turn = 0; turn < 30; turn++) await nextTurn();
    expect(steps).toBe(3);
    expect(await ask(new AbortController().signal)).toEqual({ advice: { summary: '10 steps' } });
  });
});
