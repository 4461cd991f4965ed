import { describe, expect, it, onTestFinished } from 'vitest';
import { Keeper } from '../../../src/app/keeper/keeper.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { QUICK } from '../../pools/replacement/support.js';
import { BAD, fleet, NEW, OLD } from '../../pools/rollout/support.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { accountId, ADMIN_KEY, configText, rigWith } from '../../support/rig.js';

/** Serves the rig's app on loopback, and gives the program aimed at it. */
async function programFor(rig, afterEachRequest = async () => {}) {
  const app = await serve({
    async fetch(request) {
      const response = await rig.app.fetch(request);
      await afterEachRequest();
      return response;
    },
  });
  onTestFinished(() => app.close());
  const env = { POOLKEEPER_URL: app.url, POOLKEEPER_KEY: ADMIN_KEY };
  return (line: string, ...more: string[]) => runCli([...line.split(' '), ...more], { env });
}

it('pins a pool, and shows it as a table, in the journal and as JSON', async () => {
  const rig = await rigWith({ pools: { render: { scale: { max: 5 } } } });
  const run = await programFor(rig);
  expect((await run('pin render 2 --for 90m')).stdout).toMatch(/^Pinned at 2 nodes for 1h30m\.\n/);
  await rig.run('5m');
  expect((await run('status')).stdout).toMatch(
    /^POOL +STATE +NODES.*\nrender +enforce, pinned +2 +2 +5 +0 +pinned at 2/,
  );
  expect((await run('journal render --kind pin')).stdout).toMatch(
    /render +pin +the admin key: pinned the pool/,
  );
  expect(JSON.parse((await run('nodes render --json')).stdout).nodes).toHaveLength(2);
  const formula = scratchFile('double', '\uFEFF$TargetDedicatedNodes = 4 * $CurrentDedicatedNodes;\r\n');
  expect((await run('formula try render', formula)).stdout).toContain(
    '8 dedicated, 0 Spot; min and max make that 5',
  );
});

it('exits 1 on a refusal and 2 on wrong usage, in plain words', async () => {
  const rig = await rigWith({ pools: { render: { scale: { max: 5 } } } });
  const run = await programFor(rig);
  expect(await run('why rendr')).toEqual({
    code: 1,
    stdout: '',
    stderr: 'poolkeeper: The config matches no pool "rendr". Did you mean "render"?\n',
  });
  expect(await run('status --key wrong')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('key is wrong'),
  });
  expect((await run('pause')).code).toBe(2);
  const bad = await run('config set --json', scratchFile('bad.yaml', 'version: 1\npoolz: {}\n'));
  expect([bad.code, JSON.parse(bad.stdout).diagnostics[0].line]).toEqual([1, 2]);
  expect(await run('config revert 1 --if-revision 7')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('in force is revision 1'),
  });
});

it.each([
  ['succeeded', NEW, 0],
  ['rolled back', BAD, 1],
])('follows a rollout until it has %s', async (ending, startTask, code) => {
  const pool = await fleet(2);
  const steps = ['10s', '10s', '30m'];
  const run = await programFor(pool.rig, () => pool.run(steps.shift() ?? '10s'));
  const config = configText({ pools: { p: { scale: { max: 2, fixed: 2 }, startTask } } });
  const ended = await run('config set --wait', scratchFile('config.yaml', config));
  expect(ended.stderr).toMatch(/^p: revision \w+ running; 0 of 2 nodes done/m);
  expect(ended.stdout).toMatch(new RegExp(`^Revision 2 is in force[^]*Rollout +revision \\w+ ${ending}`));
  expect(ended.code).toBe(code);
});

describe('--wait on a pool that needs no node', () => {
  const FAILS = { commandLine: 'exit 3' };

  async function setAndWait(startTask, entry = {}, before = async (_rig) => {}) {
    const config = (more) => ({ pools: { p: { scale: { max: 2 }, ...entry, ...more } } });
    const rig = await rigWith(config({}), { model: QUICK, pools: { p: { startTask: OLD } } });
    await rig.run('1m');
    await before(rig);
    const most = { dedicated: 0, spot: 0 };
    const look = () => {
      for (const kind of ['dedicated', 'spot'])
        most[kind] = Math.max(most[kind], rig.model.getPool('p').target[kind]);
    };
    const run = await programFor(rig, () => rig.run('3m', look));
    const ended = await run(
      'config set --wait',
      scratchFile('config.yaml', configText(config({ startTask }))),
    );
    await rig.run('30m', look);
    expect(rig.model.listNodes('p')).toEqual([]);
    return { ...ended, most };
  }

  it.each([
    ['dedicated', { max: 2 }, { dedicated: 1, spot: 0 }],
    ['Spot', { max: 2, spot: { share: 1 } }, { dedicated: 0, spot: 1 }],
    [
      "formula's",
      { max: 2, formula: '$TargetLowPriorityNodes = max(0, $PendingTasks.GetSample(1));' },
      { dedicated: 0, spot: 1 },
    ],
  ])('buys one %s node, and gives it back', async (_, scale, most) => {
    const ended = await setAndWait(NEW, { scale });
    expect(ended).toMatchObject({ code: 0, most });
    expect(ended.stdout).not.toContain('no node has run it');
  });

  it('proves the start task of a pool that is new to the config', async () => {
    const rig = await rigWith({ pools: { other: { scale: { max: 1 } } } }, { model: QUICK });
    rig.addPool('p', { startTask: OLD });
    await rig.tick();
    const steps = ['10s', '10s'];
    const run = await programFor(rig, () => rig.run(steps.shift() ?? '1m'));
    const config = configText({ pools: { p: { scale: { max: 2 }, startTask: NEW } } });
    const ended = await run('config set --wait', scratchFile('config.yaml', config));
    expect(ended).toMatchObject({ code: 0, stdout: expect.stringContaining('succeeded') });
    expect((await rig.status('p')).rollout.unproven).toBe(false);
  });

  it('fails where the start task does', async () => {
    expect(await setAndWait(FAILS)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('rolled back'),
    });
  });

  it.each([
    ['paused by', {}, (rig) => rig.api('POST', '/pools/p/pause')],
    ['pinned at 0', {}, (rig) => rig.api('POST', '/pools/p/pin', { nodes: 0 })],
    ['max allows it no node', { scale: { max: 0 } }, undefined],
  ])('buys nothing, and says why: %s', async (why, entry, before) => {
    expect(await setAndWait(NEW, entry, before)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(why),
      most: { dedicated: 0, spot: 0 },
    });
  });
});

describe('config set --wait', () => {
  const textOf = (more = {}) => configText({ pools: { p: { scale: { max: 2 }, startTask: NEW, ...more } } });
  const setAndWait = (run, text) => run('config set --wait', scratchFile('config.yaml', text));

  it('is not content with a later pass that read the config before', async () => {
    const rig = await rigWith(textOf({ startTask: OLD }), { model: QUICK, pools: { p: { startTask: OLD } } });
    await rig.run('2m');
    const other = new Keeper(rig.newServices());
    const before = (await other.config()).accounts.get('main');
    const latePass = () => (rig.advance('2m'), other.accounts.run(before));
    const steps = [latePass, latePass];
    const run = await programFor(rig, async () => void (await (steps.shift()?.() ?? rig.run('3m'))));
    expect(await setAndWait(run, textOf({ startTask: BAD }))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('rolled back'),
    });
  });

  it("sees at once another instance's pass that changed nothing else", async () => {
    const rig = await rigWith(textOf({ startTask: undefined }));
    await rig.run('10m');
    const other = rig.newInstance();
    for (const revision of [2, 3]) {
      await rig.configure(`${textOf({ startTask: undefined })}# Take ${revision}.\n`);
      expect((await rig.status('p')).configRevision).toBe(revision - 1);
      rig.advance('10s');
      await other.tick();
      expect((await rig.status('p')).configRevision).toBe(revision);
    }
  });

  it.each([
    ['an observed pool whose start task it changes', 'observe', { startTask: BAD }, 0],
    ['an observed pool that differed already', 'observe', { scale: { max: 3 } }, 0],
    ['a paused pool that differed already', 'enforce', { scale: { max: 3 } }, 0],
    ['a paused pool whose start task it changes', 'enforce', { startTask: BAD }, 1],
  ])('tells of %s', async (_, mode, edit, code) => {
    const rig = await rigWith(textOf({ mode, startTask: OLD }), { pools: { p: { startTask: OLD } } });
    await rig.run('1m');
    if (mode === 'enforce') await rig.api('POST', '/pools/p/pause');
    await rig.configure(textOf({ mode }));
    await rig.run('1m');
    const run = await programFor(rig, () => rig.run('10s'));
    expect(await setAndWait(run, textOf({ mode, ...edit }))).toMatchObject({
      code,
      stderr: expect.stringMatching(/no node can run.*(observe mode|paused by)/),
    });
  });

  it('fails where it asks again for a start task that was rolled back', async () => {
    const pool = await fleet(1);
    await pool.change({ startTask: BAD });
    await pool.reaches('rolledBack');
    await pool.change({ startTask: OLD });
    await pool.run('1m');
    const run = await programFor(pool.rig, () => pool.run('10s'));
    expect(await run('config revert 2 --wait')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('until you retry'),
    });
  });

  it("is not content with a pass that could not read the pool's nodes", async () => {
    const pool = await fleet(1);
    let requests = 0;
    pool.rig.fail(({ method }) => method === 'listNodes' && requests <= 2);
    await pool.run('10m');
    const run = await programFor(pool.rig, () => pool.run(++requests <= 2 ? '10s' : '15m'));
    expect(await setAndWait(run, textOf({ scale: { max: 1, fixed: 1 }, startTask: BAD }))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('waiting until its nodes can be read'),
      stdout: expect.stringContaining('rolled back'),
    });
  });

  it('does not wait for ever on an account that the edit drops', async () => {
    const rig = await rigWith(textOf({ startTask: undefined }));
    await rig.run('1m');
    await rig.configure({
      accounts: { next: { id: accountId('next') } },
      pools: { q: { scale: { max: 1 } } },
    });
    rig.fail(({ service }) => service === 'batch');
    await rig.tick();
    const { pools } = (await rig.api('GET', '/pools')).body;
    expect(pools.map(({ id, configRevision }) => [id, configRevision]).sort()).toEqual([
      ['p', 2],
      ['q', 2],
    ]);
  });
});

it.each([
  ['config/revisions/00000002.json', /3 .*admin key\n +2 +- +\(damaged\)\n +1 .*admin key$/m],
  ['config/current.json', /3 +- +\(damaged\)\n +2 .*admin key\n +1 .*admin key$/m],
])('lists the history though %s is damaged', async (blob, listed) => {
  const rig = await rigWith({ pools: { p: { scale: { max: 1 } } } });
  for (const max of [2, 3]) await rig.configure({ pools: { p: { scale: { max } } } });
  await rig.blobs.port.write(blob, Buffer.from('{"vers'), 'any');
  const run = await programFor(rig);
  expect(await run('config history')).toMatchObject({ code: 0, stdout: expect.stringMatching(listed) });
});

it('refuses to interrupt workers where nothing waits for them', async () => {
  const run = await programFor((await fleet(1)).rig);
  expect(await run('interrupt-workers p')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no change is waiting for queue workers'),
  });
});

it('gives up waiting when told to', async () => {
  const pool = await fleet(2);
  await pool.change({ startTask: NEW });
  await pool.run('10s');
  const ended = await (await programFor(pool.rig))('rollout status p --wait --timeout 0');
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Not done after 0s') });
});

it('marks in the journal what was only observed', async () => {
  const rig = await rigWith({ pools: { render: { mode: 'observe', scale: { max: 5, fixed: 2 } } } });
  await rig.tick();
  const run = await programFor(rig);
  expect((await run('journal --kind resize')).stdout).toMatch(/to 2 nodes.* \(observed only\)$/m);
});

it.each(['adopt', 'release'])(
  'fails to %s --all of an account that is misspelt or cannot be read',
  async (verb) => {
    const rig = await rigWith({ pools: { 'nf-*': { scale: { max: 5 } } } });
    rig.addPool('nf-1');
    await rig.tick();
    rig.fail(({ args }) => String(args[0]).endsWith('state.json.gz'));
    const run = await programFor(rig);
    expect(await Promise.all([run(`${verb} --all --account mian`), run(`${verb} --all`)])).toMatchObject([
      { code: 1, stderr: expect.stringContaining('no account "mian"') },
      { code: 1, stderr: expect.stringContaining("Account main: The account's state cannot be read") },
    ]);
  },
);

it('shows and steers a pool and an account called __proto__', async () => {
  const name = '__proto__';
  const rig = await rigWith(
    `version: 1\naccounts: { ${name}: { id: ${accountId()} } }\npools: { ${name}: { scale: { max: 2 } } }`,
  );
  const run = await programFor(rig);
  await run(`pin ${name} 1 --account ${name}`);
  const shown = await Promise.all([run('status'), run(`why ${name}`), run('accounts')]);
  expect(shown).toMatchObject(Array(3).fill({ code: 0, stdout: expect.stringContaining(name) }));
  expect(rig.target(name)).toBe(1);
});

it('takes a list of messages on the command line as JSON, and not as the name of a file', async () => {
  const nowhere = 'Endpoint=sb://127.0.0.1:1;SharedAccessKeyName=a;SharedAccessKey=b';
  const refused = await runCli(['send', '[{"version":1,"type":"evaluate"}]', '--connection-string', nowhere]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/The argument.*pool/) });
});

it('sends nothing to a namespace when it was told of a sandbox', async () => {
  const serviceBus = { connectionString: 'Endpoint=sb://127.0.0.1:1', requestQueue: 'a', rejectedQueue: 'b' };
  const endpoints = scratchFile(
    'sandbox.json',
    JSON.stringify({ armUrl: 'https://127.0.0.1:1', serviceBus, tokens: { serviceBus: 't' } }),
  );
  const message = '{"version":1,"type":"evaluate","pool":"p"}';
  const refused = await runCli(['send', message, '--namespace', '127.0.0.1', '--endpoints', endpoints]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('Leave one of them out') });
});
