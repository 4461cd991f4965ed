import { describe, expect, it } from 'vitest';
import { AzureError } from '../../src/core/errors.js';
import { readMarks } from '../../src/pools/ownership/marks.js';
import { accountId, configText, NAMESPACE, rigWith } from '../support/rig.js';
import { IDS, targetRig } from '../targets/support.js';
import { storedTexts } from '../trust/support.js';

const signal = (settings = {}, http = {}) => ({
  http: { url: 'http://farm.test/backlog', ...http },
  perSlot: 10,
  ...settings,
});
const watching = (frames = signal(), scale = {}) => ({
  pools: { render: { scale: { max: 100, signals: { frames }, ...scale } } },
});
const NO_WORKERS = { workers: { runAs: 'none' } };

/** A server whose reply is `value`, or which fails with it. */
function farmAt(value) {
  const farm = { value, requests: [] };
  async function get(request) {
    farm.requests.push(request);
    if (farm.value instanceof Error) throw farm.value;
    return { body: farm.value };
  }
  return Object.assign(farm, { json: { get } });
}

async function rigAt(value, config, options = {}) {
  const farm = farmAt(value);
  return { farm, rig: await rigWith(config, { ...options, services: () => ({ json: farm.json }) }) };
}

/** Undefined where the condition is not there. */
async function needsPersonAfter(rig, length, wanted) {
  await rig.run(length);
  const condition = (await rig.status('render')).conditions.find(({ code }) => code === wanted);
  return condition && Boolean(condition.needsPerson);
}

describe('a signal', () => {
  it('adds to the demand of tasks and queues, shows in why, and gives its nodes back', async () => {
    const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
    const { rig, farm } = await rigAt(195.5, watching(signal(), { queues }), {
      pools: { render: { taskSlotsPerNode: 4 } },
    });
    rig.broker.send('frames', Array(4).fill({ body: 'x' }));
    await rig.run('10m');
    const { pool, samples } = (await rig.api('GET', '/pools/render/why')).body;
    expect(pool).toMatchObject({
      nodes: 6,
      demand: 24,
      reason: expect.stringContaining('4 messages in queue frames, signal frames at 195.5'),
      signals: [{ name: 'frames', source: 'JSON from farm.test', value: 195.5, slots: 20 }],
    });
    expect(samples).toMatchObject({ Queue_frames: 4, Signal_frames: 195.5 });
    farm.value = 0;
    for (const { lockToken } of rig.broker.receive('frames', 9)) rig.broker.complete('frames', lockToken);
    await rig.run('20m');
    expect(rig.target('render')).toBe(0);
  });

  it.each([
    [1000, { maxSlots: 7 }, 7],
    [2.1, { perSlot: 0.7 }, 3],
    [0.001, {}, 1],
    [9e15, { perSlot: 1e-300 }, 100],
  ])('at %d, with %j, buys %i nodes', async (value, settings, nodes) => {
    const { rig } = await rigAt(value, watching(signal(settings)));
    await rig.run('2m');
    expect(rig.target('render')).toBe(nodes);
  });

  it.each([
    ['demand', {}],
    ['a formula', { formula: '$TargetDedicatedNodes = max(0, $Signal_frames.GetSample(1)) / 10;' }],
  ])('that is unknown shrinks nothing under %s, and reaches a person', async (_, policy) => {
    const { rig, farm } = await rigAt(100, watching(signal(), { ...policy, ...NO_WORKERS }));
    await rig.run('5m');
    for (farm.value of [null, new AzureError('unavailable', 'the server answered 503')])
      await rig.run('15m', () => expect(rig.target('render')).toBe(10));
    expect(await rig.status('render')).toMatchObject({
      demand: null,
      signals: [{ value: null, slots: null, error: 'the server answered 503' }],
      conditions: expect.arrayContaining([
        expect.objectContaining({ code: 'SignalUnreadable', about: 'frames', needsPerson: true }),
      ]),
    });
    farm.value = 30;
    await rig.runUntil(() => rig.target('render') === 3);
    expect(await rig.conditions('render')).not.toContain('SignalUnreadable');
  });

  it('falls back after so many failed reads', async () => {
    const { rig } = await rigAt('n/a', watching(signal({ fallback: { after: 3, nodes: 4 } })));
    await rig.run('1m', () => expect(rig.target('render')).toBe(0));
    await rig.tick();
    expect(await rig.status('render')).toMatchObject({
      target: 4,
      reason: expect.stringContaining('the fallback of signal frames'),
    });
  });

  it('keeps every node while workers may be busy', async () => {
    const { rig, farm } = await rigAt(100, watching());
    await rig.run('5m');
    farm.value = 1;
    await rig.run('30m', () => expect(rig.target('render')).toBe(10));
    expect((await rig.status('render')).reason).toContain('until the backlog has been at zero for 2m');
    // By this mark the watchdog leaves the pool its size, and does not give it a formula that sees only tasks.
    expect(readMarks(rig.model.getPool('render').metadata).terms.workers).toBe(true);
  });

  const DAEMON = { startTask: { commandLine: 'start-worker' } };
  it.each([
    ['a start task', DAEMON, {}, 2],
    ['a start task and its own quietFor', DAEMON, { workers: { runAs: 'daemons', quietFor: '2m' } }, 0],
    ['no way to start a worker', {}, {}, 0],
  ])('allows for work that it does not count, on a pool with %s', async (_, render, scale, kept) => {
    const { rig, farm } = await rigAt(20, watching(signal(), scale), { pools: { render } });
    await rig.run('5m');
    farm.value = 0;
    await rig.run('29m');
    expect(rig.target('render')).toBe(kept);
    await rig.runUntil(() => rig.target('render') === 0, '5m');
  });

  it.each([
    ['1m', 0],
    ['3m', 2],
  ])('after a gap of %s in that wait, keeps %i nodes', async (gap, kept) => {
    const { rig, farm } = await rigAt(20, watching(), { pools: { render: DAEMON } });
    for (const [value, length] of [
      [20, '5m'],
      [0, '15m'],
      [[], gap],
      [0, '18m'],
    ]) {
      farm.value = value;
      await rig.run(length);
    }
    expect(rig.target('render')).toBe(kept);
  });

  it('is read once for all who share it, whatever they call it', async () => {
    const entry = (account, name, perSlot) => ({
      account,
      scale: { max: 50, signals: { [name]: signal({ perSlot }) } },
    });
    const { rig, farm } = await rigAt(40, {
      accounts: { main: { id: accountId() }, other: { id: accountId('other') } },
      pools: { a: entry('main', 'x', 10), b: entry('main', 'y', 20), c: entry('other', 'z', 5) },
    });
    await rig.run('3m');
    expect(farm.requests).toHaveLength(6);
    expect([rig.target('a'), rig.target('b'), rig.target('c', rig.models.get('other'))]).toEqual([4, 2, 8]);
  });

  it.each([
    ['calls nobody while the quiet time runs', 0, [false, undefined]],
    ['calls a person once the work has gone on for 45 minutes', 2, [false, true]],
  ])('holds up a rollout, which %s', async (_, backlog, needed) => {
    const running = (commandLine) => ({
      pools: {
        render: { startTask: { commandLine }, scale: { min: 1, max: 1, signals: { frames: signal() } } },
      },
    });
    const { rig, farm } = await rigAt(2, running('old'));
    await rig.run('6m');
    farm.value = backlog;
    await rig.configure(running('new'));
    const after = (length) => needsPersonAfter(rig, length, 'WaitingForWorkers');
    expect([await after('28m'), await after('19m')]).toEqual(needed);
  });

  it.each([
    ['calls nobody while the quiet time runs', 0, [false, undefined]],
    ['calls a person once the work has gone on for 45 minutes', 2, [false, true]],
  ])('holds up a release, which %s', async (_, backlog, needed) => {
    const { rig, farm } = await rigAt(2, watching(signal()), {
      pools: { render: { startTask: { commandLine: 'work' } } },
    });
    await rig.run('6m');
    farm.value = backlog;
    await rig.api('POST', '/pools/render/release');
    expect([
      await needsPersonAfter(rig, '28m', 'Releasing'),
      await needsPersonAfter(rig, '19m', 'Releasing'),
    ]).toEqual(needed);
  });

  it('sizes a target, and holds it while unknown', async () => {
    const farm = farmAt(45);
    const scale = { min: 1, max: 8, signals: { frames: signal() }, ...NO_WORKERS };
    const { rig } = await targetRig({ t: { id: IDS.agentPool, scale } }, { services: { json: farm.json } });
    const view = async () => (await rig.api('GET', '/targets/t')).body;
    await rig.tick();
    expect(await view()).toMatchObject({
      target: 5,
      reason: expect.stringContaining('5 nodes for signal frames at 45'),
      signals: [{ value: 45 }],
    });
    await rig.runUntil(async () => (await view()).nodes === 5);
    farm.value = [];
    await rig.run('16m');
    expect(await view()).toMatchObject({
      target: 5,
      conditions: expect.arrayContaining([
        expect.objectContaining({ code: 'SignalUnreadable', needsPerson: true }),
      ]),
    });
  });

  it('keeps its secret for a while, and fetches it again once the server refuses it', async () => {
    const { rig, farm } = await rigAt(
      1,
      watching(signal({}, { bearerToken: { keyVault: 'https://keys.vault.azure.net/secrets/farm' } })),
    );
    await rig.tick();
    expect([farm.requests, (await rig.status('render')).signals[0].error]).toEqual([
      [],
      expect.stringContaining('its secret cannot be read'),
    ]);
    rig.vault.setSecret('farm', { value: 'old' });
    await rig.run('1m');
    rig.vault.setSecret('farm', { value: 'new' });
    await rig.run('1m');
    farm.value = new AzureError('denied', 'the server answered 401');
    await rig.run('1m');
    expect(farm.requests.map(({ headers }) => headers.authorization)).toEqual([
      ...Array(5).fill('Bearer old'),
      'Bearer new',
    ]);
  });
});

it('is named in the journal when it can be read again', async () => {
  const { rig, farm } = await rigAt([], watching());
  await rig.run('1m');
  farm.value = 0;
  await rig.run('1m');
  expect(rig.journal.map(({ reason }) => reason)).toContain(
    'the condition SignalUnreadable about frames is no longer reported',
  );
});

it('hands a dropped pool back only once its signal is at zero, without storing the hidden parts of it', async () => {
  const hidden = { url: 'http://farm.test/backlog?key=MARK-url', headers: { 'X-Team': 'MARK-header' } };
  const { rig, farm } = await rigAt(30, watching(signal({}, hidden)));
  await rig.run('5m');
  await rig.configure({ pools: { other: { scale: { max: 1 } } } });
  await rig.configure({ pools: { other: { scale: { max: 2 } } } });
  rig.restart();
  farm.requests.length = 0;
  await rig.run('10m');
  expect(await rig.status('render')).toMatchObject({
    nodes: 3,
    custody: { stage: 'releasing' },
    signals: [{ value: 30 }],
  });
  expect(farm.requests.at(-1)).toMatchObject({ url: hidden.url, headers: { 'x-team': 'MARK-header' } });
  const holders = Object.entries(await storedTexts(rig)).filter(
    ([name, text]) => !name.startsWith('config') && text.includes('MARK'),
  );
  expect(holders.map(([name]) => name)).toEqual([]);
  farm.value = 0;
  await rig.runUntil(() => rig.journal.some(({ kind }) => kind === 'released'), '10m');
});

it('sends no secret anywhere for a plan or a formula that someone tries', async () => {
  const { rig, farm } = await rigAt(30, watching());
  rig.vault.setSecret('farm', { value: 'hush' });
  await rig.tick();
  const before = farm.requests.length;
  const elsewhere = signal(
    {},
    { url: 'http://elsewhere.test', bearerToken: { keyVault: 'https://keys.vault.azure.net/secrets/farm' } },
  );
  const formula = '$TargetDedicatedNodes = max(0, $Signal_frames.GetSample(1));';
  expect((await rig.api('POST', '/plan', configText(watching(elsewhere)))).status).toBe(200);
  expect((await rig.api('POST', '/pools/render/formula/try', { formula })).body.run.nodes).toBe(30);
  expect([farm.requests.length, rig.callsTo('vaults')]).toEqual([before, []]);

  const open = configText(watching(signal({ perSlot: 5 }, { url: 'http://elsewhere.test' })));
  expect((await rig.api('POST', '/plan', open)).body.review.pools[0].next.dedicated).toBe(6);
});
