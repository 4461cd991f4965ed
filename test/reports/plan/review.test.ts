import { describe, expect, it, onTestFinished } from 'vitest';
import { HOUR } from '../../../src/core/clock.js';
import { settingLines } from '../../../src/tools/cli/definitions/review.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { startTenant } from '../../app/http/tenant.js';
import { underFormula } from '../../pools/ownership/support.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { ADMIN_KEY, configText, NAMESPACE, rigWith } from '../../support/rig.js';

const price = { dedicated: 0.5 };
const OWN = '$TargetDedicatedNodes = 2; $NodeDeallocationOption = taskcompletion;';
const POOLS = { render: { price, scale: { max: 10 } }, spare: { price, scale: { max: 2, fixed: 2 } } };
const CUT = { render: { price, scale: { max: 4 } } };

async function farm(options = {}) {
  const rig = await rigWith({ pools: POOLS }, options);
  rig.submit('render', 30, '30m');
  await rig.run('15m');
  const plan = async (config, query = '', headers = {}) =>
    (await rig.api('POST', `/plan${query}`, configText(config), headers)).body;
  const poolIn = async (id, ...request) =>
    (await plan(...request)).review.pools.find((pool) => pool.id === id);
  return { rig, plan, poolIn };
}

describe('a plan of a file', () => {
  it('shows a cut and a dropped pool as they then come about, and writes nothing', async () => {
    const { rig, plan } = await farm();
    rig.calls.length = 0;
    const { review } = await plan({ pools: CUT });
    expect(rig.calls.filter(({ method }) => !/^(list|get|read|taskCounts)/.test(method))).toEqual([]);
    expect(review.settings).toEqual([
      { path: 'pools.render.scale.max', from: 10, to: 4 },
      { path: 'pools.spare.price.dedicated', from: 0.5 },
      { path: 'pools.spare.scale.max', from: 2 },
      { path: 'pools.spare.scale.fixed', from: 2 },
    ]);
    expect(review.pools).toMatchObject([
      { id: 'render', now: { dedicated: 10, costPerHour: 5 }, next: { dedicated: 4, costPerHour: 2 } },
      { id: 'spare', ownership: 'handedBack', now: { costPerHour: 1 }, next: { dedicated: 0 } },
    ]);
    const { now, next, tasks } = review.pools[0].replay;
    expect(tasks).toBe(10);
    expect(next.nodeHours).toBeLessThan(now.nodeHours / 2);
    expect(next.meanWaitSeconds).toBeGreaterThan(now.meanWaitSeconds);

    expect((await plan({ pools: CUT }, '?replay=false')).review.pools[0].replay).toBeUndefined();

    await rig.configure({ pools: CUT });
    await rig.run('30m');
    expect([rig.target('render'), rig.target('spare')]).toEqual([4, 0]);
  });

  it('replays the last week, and not only the last day', async () => {
    const { rig, poolIn } = await farm();
    await rig.run('20m');
    rig.advance('25h');
    await rig.run('1m');
    const { replay } = await poolIn('render', { pools: CUT });
    expect(Date.parse(replay.until) - Date.parse(replay.from)).toBeGreaterThan(25 * HOUR);
    expect(replay.tasks).toBeGreaterThanOrEqual(10);
    expect(replay.next.meanWaitSeconds).toBeGreaterThan(replay.now.meanWaitSeconds);
  });

  it('shows once a change that many pools share', () => {
    const raised = [...'abcdef'].map((id) => ({ path: `pools.${id}.scale.min`, to: 1 }));
    expect(settingLines([{ path: 'pools.g.scale.min', to: 9 }, ...raised])).toEqual([
      '+ pools.{a, b, c and 3 more}.scale.min: 1',
      '+ pools.g.scale.min: 9',
    ]);
  });

  it('finds nothing in the same settings, however they are spelt', async () => {
    const { plan } = await farm();
    const pools = { render: { scale: { max: 10 } }, spare: { scale: { max: 2, fixed: 2 } } };
    const { review } = await plan({ defaults: { price }, pools });
    expect(review).toMatchObject({ settings: [], pools: [{ changed: false }, { changed: false }] });
  });

  it('tells a pool that is taken from one that waits to be adopted, or is not there', async () => {
    const { rig, plan, poolIn } = await farm();
    rig.addPool('theirs', underFormula(OWN));
    await rig.run('10m');
    const entry = { scale: { max: 5, fixed: 5 }, startTask: { commandLine: 'true' } };
    const waiting = await poolIn('theirs', { pools: { ...POOLS, theirs: entry } });
    expect(waiting).toMatchObject({ rollout: false, next: null });
    expect(waiting.ownership).toBeUndefined();
    expect(waiting.warnings).toContainEqual(expect.stringContaining('poolkeeper adopt theirs'));
    expect(
      await poolIn('theirs', { pools: { ...POOLS, 'the*': { ...entry, autoAdopt: true } } }),
    ).toMatchObject({
      ownership: 'taken',
      rollout: true,
      next: { dedicated: 5 },
    });
    expect((await plan({ pools: { ...POOLS, typo: entry } })).warnings).toEqual([
      expect.stringContaining('no pool typo'),
    ]);
  });

  it('hands back the pools of a dropped account, and of a pool that is only to be observed', async () => {
    const { plan, poolIn } = await farm();
    const { review } = await plan({ accounts: {} });
    expect(review.pools.map(({ ownership }) => ownership)).toEqual(['handedBack', 'handedBack']);
    expect(await poolIn('render', { defaults: { mode: 'observe' }, pools: POOLS })).toMatchObject({
      ownership: 'handedBack',
      next: null,
    });
  });

  it('shows a rollout and no secret, and no rollout on a paused pool', async () => {
    const { rig, plan } = await farm();
    await rig.api('POST', '/pools/spare/pause', {});
    const reply = await plan({
      defaults: {
        startTask: {
          commandLine: 'run very-secret',
          environmentSettings: [{ name: 'A', value: 'very-secret' }],
        },
      },
      notify: { webhooks: { team: { url: 'https://hooks.example.com/very-secret' } } },
      pools: POOLS,
    });
    expect(reply.review.pools.map(({ rollout }) => rollout)).toEqual([true, false]);
    expect(JSON.stringify(reply)).not.toContain('very-secret');
  });

  it('gives an unknown price as unknown, and an unreadable account as an error', async () => {
    const { rig, plan, poolIn } = await farm({
      services: () => ({ prices: { listVmPrices: async () => ({}) } }),
    });
    expect(
      (await poolIn('render', { pools: { render: { scale: { max: 4 } } } })).next.costPerHour,
    ).toBeNull();
    rig.fail(({ method }) => method === 'listPools');
    const reply = await plan({ pools: CUT });
    expect(reply).toMatchObject({ ok: false, errors: [expect.stringContaining('account main')] });
    expect(reply.review.settings).not.toEqual([]);
  });

  it('reads a queue that only the file names for an operator, and not for a reader', async () => {
    const tenant = await startTenant();
    onTestFinished(tenant.close);
    const { rig, poolIn } = await farm({ services: () => ({ signIn: { entra: tenant.entra } }) });
    rig.broker.ensureQueue('frames');
    const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
    const config = { pools: { ...POOLS, render: { scale: { max: 10, queues } } } };
    const token = await tenant.token(rig.clock.now(), { roles: ['Reader'] });
    const seen = await poolIn('render', config, '', {
      'x-functions-key': '',
      authorization: `Bearer ${token}`,
    });
    expect(seen.warnings).toContainEqual(expect.stringContaining("only an operator's plan"));
    expect(rig.callsTo('queues')).toEqual([]);
    expect(await poolIn('render', config)).toMatchObject({
      warnings: [],
      whyNoReplay: expect.stringContaining('queue'),
    });
    expect(rig.callsTo('queues')).toHaveLength(1);
  });
});

it('is reviewed, applied and recorded from the command line', async () => {
  const { rig } = await farm();
  const server = await serve({ fetch: (request) => rig.app.fetch(request) });
  onTestFinished(() => server.close());
  const cli = (...args) => runCli(args, { env: { POOLKEEPER_URL: server.url, POOLKEEPER_KEY: ADMIN_KEY } });
  const formula = `${OWN}\n// \`\`\` @everyone <img src=x>\n`;
  const file = scratchFile(
    'pr.yaml',
    configText({ pools: { render: { price, scale: { max: 4, formula } } } }),
  );

  const text = await cli('plan', file, '--exit-code');
  expect(text.code).toBe(3);
  expect(text.stdout).toMatch(/render +settings +10 +2 +\$5\.00 +\$1\.00/);
  expect(text.stdout).toContain('5 settings changed, 1 pool handed back');
  expect(text.stdout).toMatch(/Warning: Revision 1 .* `apply` will refuse the file/);
  const markdown = await cli('plan', file, '--markdown');
  expect(markdown.code).toBe(0);
  expect(markdown.stdout).toMatch(/^````diff\n[^]*@everyone[^]*\n````$/m);
  expect(markdown.stdout.replace(/^(`{3,})\w+\n[^]*?\n\1$/gm, '')).not.toMatch(/@everyone|<img/);

  const applying = cli(
    'apply',
    file,
    '--wait',
    '--force',
    '--message',
    'Cut render,\nsee https://x.test/?sig=very-secret',
  );
  const passes = setInterval(() => void rig.tick(), 100);
  onTestFinished(() => clearInterval(passes));
  expect(await applying).toMatchObject({ code: 0, stdout: 'Stored revision 2 of the config.\n' });
  expect((await rig.status('render')).configRevision).toBe(2);
  const history = await cli('config', 'history');
  expect(history.stdout).toMatch(/2 .* Cut render, see https:\/\/x.test\/\?REDACTED\n/);
  expect(await cli('plan', file, '--exit-code')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No changes'),
  });
});
