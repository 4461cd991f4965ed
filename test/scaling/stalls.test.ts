// Rules 6 and 10: no pool holds up another, and waste or waiting reaches a person whatever the cause.
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../src/core/random.js';
import { underFormula } from '../pools/ownership/support.js';
import { NAMESPACE, rigWith } from '../support/rig.js';

const render = (scale = {}, rest = {}) => ({ pools: { render: { scale: { max: 20, ...scale }, ...rest } } });
const queues = { q: { namespace: NAMESPACE, queue: 'q' } };
const alarms = async (rig, id = 'render') =>
  (await rig.status(id)).conditions.filter(({ needsPerson }) => needsPerson);
const codes = async (rig) => (await alarms(rig)).map(({ code }) => code);

async function busy(nodes, length, config = render(), options = {}) {
  const rig = await rigWith(config, options);
  rig.submit('render', nodes, length);
  await rig.runUntil(
    () => rig.model.listNodes('render').filter((node) => node.runningTasks > 0).length === nodes,
  );
  return rig;
}

describe('a pool of high priority that cannot use its share of the quota', () => {
  const EXPIRED = {
    imageReference: { publisher: 'old', offer: 'old', sku: 'old' },
    nodeAgentSKUId: 'batch.node.ubuntu 24.04',
  };
  it.each([
    ['its repair is halted', (rig) => rig.model.setNewNodeFault('high', { state: 'starttaskfailed' })],
    [
      'Batch refuses its resizes',
      (rig) => rig.fail(({ method, args }) => method === 'resize' && args[0] === 'high', 'conflict'),
    ],
    ['its resizes fail', (rig) => rig.model.updatePool('high', { virtualMachineConfiguration: EXPIRED })],
  ])('leaves it to the others while %s', async (_, holdBack) => {
    const others = ['a', 'b', 'c', 'd', 'e'];
    const pools = Object.fromEntries(others.map((id) => [id, { scale: { max: 20 } }]));
    const images = [
      {
        image: EXPIRED.imageReference,
        nodeAgentSku: EXPIRED.nodeAgentSKUId,
        os: 'linux',
        endOfLife: Date.UTC(2024, 0, 1, 0, 1),
      },
    ];
    const rig = await rigWith(
      { pools: { high: { priority: 10, scale: { max: 50 } }, ...pools } },
      { model: { quota: { dedicatedCores: 100 }, quirks: { endOfLifeBlocksGrowth: true }, images } },
    );
    const mend = holdBack(rig);
    await rig.run('2m');
    rig.submit('high', 500, '10m');
    for (const id of others) rig.submit(id, 400, '10m');
    await rig.run('90m');
    const theirs = () => others.reduce((sum, id) => sum + rig.model.getPool(id).current.dedicated, 0);
    await rig.run('1h', () => expect(theirs()).toBeGreaterThanOrEqual(48));
    // A probe is short of quota only until another pool's task has ended.
    await rig.runUntil(async () => !(await rig.conditions('high')).includes('QuotaShort'), '11m');

    if (typeof mend !== 'function') return;
    mend();
    await rig.runUntil(() => rig.target('high') === 50, '45m');
  });
});

describe.each([{}, { stopKeepsDrainingNodes: true }])(
  "someone else's drain, where Batch has the quirks %j,",
  (quirks) => {
    async function draining() {
      const rig = await busy(2, '3h', render({ max: 10 }), { model: { quirks } });
      rig.model.resize('render', { dedicated: 0, spot: 0 }, { deallocation: 'taskcompletion' });
      return rig;
    }

    it('is stopped when work waits behind it, and finished without interrupting any', async () => {
      const rig = await draining();
      await rig.run('10m');
      expect(rig.callsTo('batch', 'stopResize')).toEqual([]);
      rig.submit('render', 4, '20m');
      await rig.runUntil(() => rig.model.exactTaskCounts('render-job').tasks.active === 0, '6m');
      await rig.run('1h');
      expect(rig.model.listNodes('render')).toHaveLength(2);
      await rig.run('2h');
      expect([rig.model.listNodes('render'), rig.model.figures().tasksInterrupted]).toEqual([[], 0]);
      expect(rig.callsTo('batch', 'resize')).toHaveLength(2);
    });
  },
);

describe.each(['conflict', 'denied', 'unavailable', 'invalid'] as const)(
  'a removal that keeps failing as %s',
  (kind) => {
    it('backs off, needs a person after 15 minutes, and clears when it works', async () => {
      const rig = await busy(10, '10m');
      const mend = rig.fail(({ method }) => method === 'removeNodes', kind);
      await rig.runUntil(() => rig.callsTo('batch', 'removeNodes').length > 0);
      await rig.run('14m');
      expect(await codes(rig)).toEqual([]);
      await rig.run('70s');
      expect(await alarms(rig)).toMatchObject([
        { code: 'CallRefused', message: expect.stringContaining('removeNodes') },
      ]);
      await rig.run('6h', async () => expect(await codes(rig)).toContain('CallRefused'));
      expect(rig.callsTo('batch', 'removeNodes').length).toBeLessThan(90);
      mend();
      await rig.run('8m');
      expect([rig.target('render'), await rig.conditions('render')]).toEqual([0, []]);
    });
  },
);

it('a removal that Batch refuses does not keep the pool from growing', async () => {
  const rig = await busy(1, '10m');
  rig.fail(({ method }) => method === 'removeNodes', 'conflict');
  await rig.run('1h');
  const tries = rig.callsTo('batch', 'removeNodes').length;
  await rig.runUntil(() => rig.callsTo('batch', 'removeNodes').length > tries);
  rig.submit('render', 9, '1h');
  await rig.runUntil(() => rig.target('render') === 9, '1m');
  await rig.runUntil(() => rig.model.exactTaskCounts('render-job').tasks.running === 9, '4m');
});

it('a failure that passes alarms nobody', async () => {
  const rig = await busy(2, '10m');
  const mend = rig.fail(({ method }) => method === 'removeNodes', 'conflict');
  await rig.runUntil(() => rig.callsTo('batch', 'removeNodes').length > 5);
  rig.submit('render', 2, '2h');
  await rig.run('1h', async () => expect(await codes(rig)).toEqual([]));
  mend();
});

it.each([
  ['marking the pool', ({ method }) => method === 'setMetadata', 'CallRefused'],
  ['listing its nodes', ({ method }) => method === 'listNodes', 'DataUnknown'],
  ['counting its queue', ({ service }) => service === 'queues', 'QueueUnreadable'],
])('%s needs a person once it has failed for 15 minutes', async (_, matches, code) => {
  const rig = await rigWith(render({ min: 1, queues: { q: { namespace: NAMESPACE, queue: 'q' } } }));
  rig.fail(matches, 'conflict');
  await rig.run('14m');
  expect(await codes(rig)).toEqual([]);
  await rig.run('3m');
  expect(await codes(rig)).toContain(code);
});

describe('idle nodes above min', () => {
  it('of a pool that was left paused reach a person after an hour, with their cost and the cause', async () => {
    const rig = await busy(6, '10m', render({ min: 1 }, { price: { dedicated: 2 } }));
    await rig.api('POST', '/pools/render/pause');
    await rig.run('68m');
    expect(await codes(rig)).toEqual([]);
    await rig.run('3m');
    expect(await alarms(rig)).toMatchObject([
      {
        code: 'IdleNodes',
        message: expect.stringMatching(/^5 nodes .* for 1h\. .*5\.0 node-hours .*10\.00 .*paused by/),
      },
    ]);
    await rig.api('POST', '/pools/render/resume');
    await rig.run('5m');
    expect(await codes(rig)).toEqual([]);
  });

  it('are not said to have gone where the pool was released and adopted again', async () => {
    const heard = [];
    const webhook = {
      post: async (_, { event, condition }) => void heard.push(`${event} ${condition.code}`),
    };
    const rig = await rigWith(
      { notify: { webhook: 'http://localhost/hook' }, ...render() },
      { services: () => ({ webhook }), pools: { render: underFormula('$TargetDedicatedNodes = 2;') } },
    );
    const mend = rig.fail(({ method }) => method === 'removeNodes');
    await rig.run('5m');
    await rig.api('POST', '/pools/render/adopt');
    await rig.runUntil(async () => (await codes(rig)).includes('IdleNodes'));
    await rig.app.notify();
    await rig.api('POST', '/pools/render/release');
    await rig.run('1m');
    await rig.api('POST', '/pools/render/adopt');
    const ofIdleNodes = () => heard.filter((notice) => notice.endsWith('IdleNodes'));
    await rig.app.notify();
    await rig.run('2m', () => rig.app.notify());
    expect(ofIdleNodes()).toEqual(['raised IdleNodes']);
    mend();
    await rig.run('15m', () => rig.app.notify());
    expect(ofIdleNodes()).toEqual(['raised IdleNodes', 'cleared IdleNodes']);
  });

  it.each([
    ['a pin', render(), (rig) => rig.api('POST', '/pools/render/pin', { nodes: 3, for: '9d' }), /pinned/],
    ['a formula', render({ formula: '$TargetDedicatedNodes = 3;' }), () => {}, /the formula asks/],
    [
      'nodes that someone took out of scheduling',
      render(),
      (rig) => rig.model.disableScheduling('render', rig.model.listNodes('render')[0].id, 'taskcompletion'),
      /Someone else/,
    ],
  ])('that %s keeps reach a person too', async (_, config, cause, named) => {
    const rig = await busy(1, '5m', config);
    await cause(rig);
    await rig.run('75m');
    expect(await alarms(rig)).toMatchObject([{ code: 'IdleNodes', message: expect.stringMatching(named) }]);
  });

  it.each([
    { min: 3 },
    { fixed: 3 },
    { demand: { headroom: 3 } },
    { keepAfterTask: '3h' },
    { schedules: [{ from: '00:00', to: '02:00', min: 3 }] },
  ])('are no such thing where the config says %j', async (scale) => {
    const rig = await busy(1, '5m', render(scale));
    await rig.run('4h', async () => expect(await codes(rig)).toEqual([]));
  });

  it('include those of worker tasks once the queue is empty, also while it cannot be read', async () => {
    const rig = await rigWith(render({ queues, workers: { runAs: 'tasks' } }));
    rig.broker.send('q', Array(3).fill({ body: 'frame' }));
    rig.submit('render', 5, '30d');
    await rig.run('70m', async () => expect(await codes(rig)).toEqual([]));
    for (const { lockToken } of rig.broker.receive('q', 3)) rig.broker.complete('q', lockToken);
    await rig.run('58m');
    expect(await codes(rig)).toEqual([]);
    await rig.run('4m');
    expect(await alarms(rig)).toMatchObject([
      { code: 'IdleNodes', message: expect.stringMatching(/^3 nodes .*workers\.whenQuiet/) },
    ]);
    rig.fail(({ service }) => service === 'queues');
    await rig.run('2m');
    expect(await codes(rig)).toEqual(['IdleNodes']);
  });

  it('are not the daemons that a backlog needs, and are those that one message keeps', async () => {
    const rig = await rigWith(
      render({ queues: { q: { namespace: NAMESPACE, queue: 'q' } }, workers: { runAs: 'daemons' } }),
    );
    rig.broker.send('q', Array(5).fill({ body: 'frame' }));
    await rig.run('2h', async () => expect(await codes(rig)).toEqual([]));
    for (const { lockToken } of rig.broker.receive('q', 4)) rig.broker.complete('q', lockToken);
    await rig.run('62m');
    expect(await alarms(rig)).toMatchObject([
      { code: 'IdleNodes', message: expect.stringMatching(/^4 nodes/) },
    ]);
  });
});

describe('runnable tasks that wait while the pool is below max and not growing', () => {
  it.each([
    ['a Spot pool that gets no node', { spot: {} }, (rig) => rig.model.setQuota({ spotCores: 0 }), /Spot/],
    ['a paused pool', {}, (rig) => rig.api('POST', '/pools/render/pause'), /paused by/],
    ['a formula that asks for nothing', { formula: '$TargetDedicatedNodes = 0;' }, () => {}, /formula/],
  ])('on %s reach a person after 20 minutes, with the cause', async (_, scale, cause, named) => {
    const rig = await rigWith(render(scale));
    await rig.tick();
    await cause(rig);
    rig.submit('render', 4, '10m');
    await rig.run('19m');
    expect(await codes(rig)).toEqual([]);
    await rig.run('2m');
    expect(await alarms(rig)).toMatchObject([
      { code: 'TasksWaiting', message: expect.stringMatching(named) },
    ]);
  });

  it.each([
    ['came before it, on a pool that cannot grow', '0s', 'resize', ['TasksWaiting']],
    ['came late in it', '25m', 'resize', []],
    ['get their nodes', '0s', 'none', []],
  ])('are timed through half an hour of unread jobs, where they %s', async (_, before, refused, told) => {
    const rig = await rigWith(render());
    await rig.tick();
    rig.fail(({ method }) => method === refused);
    const mend = rig.fail(({ method }) => method === 'listJobs');
    await rig.run(before);
    rig.submit('render', 4, '10m');
    await rig.run(before === '0s' ? '30m' : '5m');
    expect(await codes(rig)).toEqual(['DataUnknown']);
    mend();
    await rig.run('4m', async () => expect(await codes(rig)).not.toContain('TasksWaiting'));
    await rig.run('3m');
    expect(await codes(rig)).toEqual(told);
  });

  it.each([
    ['at max', render({ max: 2 }), {}],
    ['at its fixed size', render({ fixed: 2 }), {}],
    [
      'growing by a node at a time',
      render({ max: 50, formula: '$TargetDedicatedNodes = $TargetDedicatedNodes + 1;' }),
      {},
    ],
    ['observed', render({}, { mode: 'observe' }), {}],
    ["under Batch's own autoscaler", render(), underFormula('$TargetDedicatedNodes = 1;')],
  ])('are no alarm on a pool that is %s', async (_, config, body) => {
    const rig = await rigWith(config, { pools: { render: body } });
    rig.submit('render', 500, '30m');
    await rig.run('90m', async () => expect(await codes(rig)).toEqual([]));
  });

  it('are no alarm while their nodes run a long start task, nor when it ends', async () => {
    const startTask = { commandLine: 'sleep 1500', waitForSuccess: true };
    const rig = await rigWith(render({}, { startTask }), { pools: { render: { startTask } } });
    rig.submit('render', 4, '10m');
    await rig.run('24m', async () => expect(await codes(rig)).toEqual([]));
    expect(rig.model.listNodes('render').map(({ state }) => state)).toContain('waitingforstarttask');
    await rig.run('10m', async () => expect(await codes(rig)).toEqual([]));
  });

  it('include messages, on a pool that was left paused', async () => {
    const rig = await rigWith(render({ queues }));
    await rig.tick();
    await rig.api('POST', '/pools/render/pause');
    rig.broker.send('q', Array(50).fill({ body: 'frame' }));
    await rig.run('19m');
    expect(await codes(rig)).toEqual([]);
    await rig.run('3m');
    expect(await alarms(rig)).toMatchObject([
      { code: 'TasksWaiting', message: expect.stringMatching(/^Queued messages .*paused by/) },
    ]);
    const mend = rig.fail(({ service }) => service === 'queues');
    await rig.run('2m');
    expect(await codes(rig)).toEqual(['TasksWaiting']);
    mend();
    await rig.api('POST', '/pools/render/resume');
    await rig.run('5m');
    expect(await codes(rig)).toEqual([]);
  });

  it.each([{ max: 2 }, { formula: '$TargetDedicatedNodes = 1;' }])(
    'do not include the messages of a pool that has the nodes of %j',
    async (scale) => {
      const rig = await rigWith(render({ queues, ...scale }));
      rig.broker.send('q', Array(50).fill({ body: 'frame' }));
      await rig.run('30m', async () => expect(await codes(rig)).toEqual([]));
    },
  );

  it('are no alarm under a steady stream in which none waits long', async () => {
    const rig = await busy(1, '1m', render({ formula: '$TargetDedicatedNodes = 1;' }));
    rig.submit('render', 5, '1m');
    for (let minute = 0; minute < 60; minute++) {
      rig.submit('render', 1, '1m');
      await rig.run('1m');
      expect(await codes(rig)).toEqual([]);
    }
  });
});

it("with 30% of Batch's calls failing, no lasting condition is said to have cleared", async () => {
  const posts = [];
  const webhook = { post: async (_, { event, condition }) => void posts.push(`${event} ${condition.code}`) };
  const config = { notify: { webhook: 'http://localhost/hook' }, ...render({ min: 2 }, { repair: false }) };
  const rig = await rigWith(config, {
    services: () => ({ webhook }),
    pools: { render: { taskSlotsPerNode: 2 } },
  });
  await rig.run('5m');
  rig.model.breakNodes('render', 1);
  rig.submit('render', 1, '1m', { requiredSlots: 4 });
  await rig.run('1m');
  const random = seededRandom(3);
  const mend = rig.fail(({ service }) => service === 'batch' && random() < 0.3);
  await rig.run('30m', () => rig.app.notify());
  expect(posts.sort()).toEqual(['raised BrokenNodes', 'raised TasksTooLarge']);
  expect(
    rig.journal.filter(
      ({ kind, details }) => kind === 'conditionCleared' && details.code === 'TasksTooLarge',
    ),
  ).toEqual([]);

  mend();
  rig.model.deleteJob('render-job');
  await rig.run('1m', () => rig.app.notify());
  expect(posts.at(-1)).toBe('cleared TasksTooLarge');
});
