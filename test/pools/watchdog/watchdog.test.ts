import { describe, expect, it } from 'vitest';
import { stateBlobName } from '../../../src/engine/states.js';
import { Watchdog } from '../../../src/pools/watchdog/watchdog.js';
import { accountId, NAMESPACE, rigWith } from '../../support/rig.js';
import {
  dieAfter,
  formulaOf,
  nextflowLike,
  outOfScheduling,
  renderWith,
  sizeOf,
  underFormula,
} from '../ownership/support.js';
import { farm } from '../replacement/support.js';
import { guarded, watched } from './watched.js';

const OWN = '$TargetDedicatedNodes = min(3, max(0, $ActiveTasks.GetSample(1)));';

async function busyRig(entry = {}, body = {}) {
  const notify = { webhook: 'http://localhost/hook' };
  const config = { notify, ...renderWith({ autoAdopt: true, ...entry }) };
  const rig = watched(await rigWith(config, guarded({ pools: { render: body } })));
  await rig.both('1m');
  rig.submit('render', 6, '2h');
  await rig.both('10m');
  return rig;
}

const damage = (rig, name) => rig.blobs.port.write(name, Buffer.from('not what was stored'), 'any');
const ofTheApp = (test) => (call) => call.by !== 'watchdog' && test(call);

it.each([
  ['dedicated', '$TargetDedicatedNodes = n;'],
  ['Spot', '$TargetLowPriorityNodes = n;'],
  ['both kinds of', '$TargetDedicatedNodes = n / 2; $TargetLowPriorityNodes = n / 2;'],
])('keeps a lent pool within max, under its own formula for %s nodes with no cap', async (_, targets) => {
  const formula = `n = max(0, $PendingTasks.GetSample(1)); ${targets} $NodeDeallocationOption = requeue;`;
  const rig = await busyRig({ scale: { max: 4 } }, underFormula(formula));
  rig.submit('render', 60, '2h');
  rig.stopApp();
  await rig.both('45m');
  expect(formulaOf(rig)).toContain(formula);
  expect(sizeOf(rig).dedicated + sizeOf(rig).spot).toBe(4);
  expect(rig.model.figures().tasksInterrupted).toBe(0);
});

describe.each([
  ['the app has stopped', (rig) => rig.stopApp()],
  ['its storage does not answer', (rig) => rig.fail(ofTheApp(({ service }) => service === 'blobs'))],
  [
    'its role is lost',
    (rig) =>
      rig.fail(
        ofTheApp(({ service }) => service === 'batch'),
        'denied',
      ),
  ],
  [
    'it may no longer list jobs',
    (rig) =>
      rig.fail(
        ofTheApp(({ method }) => method === 'listJobs'),
        'denied',
      ),
  ],
  [
    "it cannot reach the watchdog's storage",
    (rig) =>
      rig.fail(
        ofTheApp(({ service }) => service === 'heartbeats'),
        'denied',
      ),
  ],
  [
    'it may only read',
    (rig) => {
      rig.submit('render', 2, '2h');
      return rig.fail(
        ofTheApp(({ service, write }) => service === 'batch' && write),
        'denied',
      );
    },
  ],
  ...['config/current.json', stateBlobName(accountId())].map((name) => [
    `${name.split('/').at(-1)} is damaged`,
    async (rig) => {
      const { bytes } = rig.blobs.stored.get(name);
      await damage(rig, name);
      return () => rig.blobs.port.write(name, bytes, 'any');
    },
  ]),
])('when %s', (_, breakIt) => {
  it('Batch has the pool within 30 minutes, people are told, and the app takes it again', async () => {
    const rig = await busyRig({}, underFormula(OWN));
    const mend = await breakIt(rig);
    await rig.both('10m');
    expect(formulaOf(rig)).toBeUndefined();
    await rig.both('15m');
    expect(formulaOf(rig)).toBe(`$NodeDeallocationOption = taskcompletion; // added by poolkeeper\n${OWN}`);
    await rig.both('30m', () => expect(formulaOf(rig)).toBeDefined());
    expect(rig.notices()).toEqual(['raised LentToBatch']);
    expect(rig.watchdogLog).toEqual([expect.stringMatching(/^PoolkeeperNeedsPerson .*render/)]);

    await mend();
    await rig.both('20m');
    expect([formulaOf(rig), (await rig.status('render')).custody.stage]).toEqual([undefined, 'held']);
    expect(rig.notices()).toEqual(['raised LentToBatch', 'cleared LentToBatch']);
    expect(rig.journal.findLast(({ kind }) => kind === 'adopted').details.formula).toBe(OWN);
    expect(rig.model.figures().tasksInterrupted).toBe(0);
  });
});

it("an app whose storage was lost knows its pools again, by its watchdog's", async () => {
  const rig = await busyRig({}, underFormula(OWN));
  rig.blobs.stored.clear();
  await rig.both('30m');
  expect(formulaOf(rig)).toContain(OWN);
  await rig.configure(renderWith());
  await rig.both('20m');
  expect([formulaOf(rig), await rig.conditions('render')]).toEqual([undefined, []]);
});

describe('a pool without a formula', () => {
  it.each([
    [{}, { dedicated: 10, spot: 0 }, { dedicated: 2, spot: 0 }],
    [{ spot: {} }, { dedicated: 0, spot: 10 }, { dedicated: 0, spot: 2 }],
    [{ spot: { share: 0.5 } }, { dedicated: 5, spot: 5 }, { dedicated: 1, spot: 1 }],
  ])('follows its tasks within min, max and the kinds of %j', async (kinds, most, least) => {
    const rig = await busyRig({ scale: { min: 2, max: 10, ...kinds } });
    rig.stopApp();
    await rig.both('25m');
    rig.submit('render', 30, '20m');
    await rig.both('15m');
    expect(sizeOf(rig)).toEqual(most);
    await rig.both('4h');
    expect(sizeOf(rig)).toEqual(least);
    expect(rig.model.figures()).toMatchObject({ tasksCompleted: 36, tasksInterrupted: 0 });
  });

  it('gets nodes for tasks that each fill one', async () => {
    const rig = watched(await rigWith(renderWith(), guarded({ pools: { render: { taskSlotsPerNode: 8 } } })));
    await rig.both('1m');
    rig.stopApp();
    await rig.both('25m');
    rig.submit('render', 8, '2h', { requiredSlots: 8 });
    await rig.both('20m');
    expect(sizeOf(rig).dedicated).toBe(8);
  });

  it('gets its fixed size back from a release while Batch has it', async () => {
    const rig = await busyRig({}, { targetDedicatedNodes: 7 });
    rig.stopApp();
    await rig.both('40m');
    await rig.api('POST', '/pools/render/release');
    rig.startApp();
    await rig.both('15m');
    expect([formulaOf(rig), rig.target('render'), rig.model.figures().tasksInterrupted]).toEqual([
      undefined,
      7,
      0,
    ]);
  });
});

it('puts back the nodes that we took out of scheduling, and no other', async () => {
  const rig = await busyRig();
  await rig.configure(renderWith({ scale: { max: 3 } }));
  await rig.both('1m');
  expect(outOfScheduling(rig)).toHaveLength(3);
  const theirs = rig.model.listNodes('render').find((node) => node.schedulingEnabled).id;
  rig.model.disableScheduling('render', theirs, 'taskcompletion');
  rig.stopApp();
  await rig.both('25m');
  expect(outOfScheduling(rig)).toEqual([theirs]);
});

it.each([
  ['is paused', {}, (rig) => rig.api('POST', '/pools/render/pause')],
  ['is paused with its account', {}, (rig) => rig.api('POST', '/pause')],
  [
    'has queue workers',
    { queues: { q: { namespace: NAMESPACE, queue: 'q' } }, workers: { runAs: 'daemons' } },
    () => {},
  ],
  ['has a fixed size in the config', { fixed: 6 }, () => {}],
])('a pool that %s keeps its size', async (_, scale, prepare) => {
  const rig = await busyRig({ scale: { max: 10, ...scale } }, scale.fixed ? {} : underFormula(OWN));
  await prepare(rig);
  rig.stopApp();
  await rig.both('4h');
  expect([sizeOf(rig).dedicated, rig.notices()]).toEqual([6, ['raised LentToBatch']]);
  rig.startApp();
  await rig.both('1m');
  expect((await rig.status('render')).custody.stage).toBe('held');
});

it("leaves a workers' pool that was being released for the app to finish, and tells a person meanwhile", async () => {
  const queues = { q: { namespace: NAMESPACE, queue: 'q' } };
  const rig = await busyRig({ scale: { max: 10, queues, workers: { runAs: 'daemons' } } }, underFormula(OWN));
  const mend = rig.fail(ofTheApp(({ method }) => method === 'enableAutoScale'));
  await rig.api('POST', '/pools/render/release', { force: true });
  rig.stopApp();
  mend();
  await rig.both('1h');
  expect([sizeOf(rig).dedicated, rig.notices()]).toEqual([6, ['raised LentToBatch']]);
  rig.startApp();
  await rig.both('3h');
  expect([sizeOf(rig).dedicated, (await rig.status('render')).custody.stage]).toEqual([0, 'released']);
});

it("leaves alone pools that are observed, another installation's, or back under their owner's formula", async () => {
  const scale = { max: 5 };
  const pools = { seen: { mode: 'observe', scale }, theirs: { scale }, retaken: { scale } };
  const theirs = { metadata: [{ name: 'poolkeeper:owner', value: 'another' }], targetDedicatedNodes: 2 };
  const rig = watched(await rigWith({ pools }, guarded({ pools: { theirs } })));
  await rig.both('1m');
  rig.model.enableAutoScale('retaken', OWN, 'PT5M');
  rig.stopApp();
  rig.calls.length = 0;
  await rig.both('1h');
  expect(rig.calls.filter(({ service, write }) => service === 'batch' && write)).toEqual([]);
});

it('the app steps aside from a lent pool that someone has given a formula of their own', async () => {
  const rig = await busyRig();
  rig.stopApp();
  await rig.both('30m');
  rig.model.enableAutoScale('render', '$TargetDedicatedNodes = 6;', 'PT5M');
  rig.startApp();
  await rig.both('10m');
  expect([formulaOf(rig), await rig.conditions('render')]).toEqual([
    '$TargetDedicatedNodes = 6;',
    ['NativeAutoscale'],
  ]);
});

it('gets past a resize that does not end, and marks that a tool has wiped', async () => {
  const formula = nextflowLike('$TargetDedicatedNodes', 9);
  const rig = await busyRig({}, underFormula(formula));
  rig.stopApp();
  rig.model.patchPool('render', { metadata: [] });
  rig.model.resize('render', { dedicated: 1, spot: 0 }, { deallocation: 'taskcompletion' });
  await rig.both('29m');
  expect([formulaOf(rig), rig.model.figures().tasksInterrupted]).toEqual([formula, 0]);
});

it('enables a job again that a replacement had disabled', async () => {
  const { rig: plain, busy, approve, until } = await farm(3, {}, guarded());
  const rig = watched(plain);
  await busy(2, '9m');
  await approve();
  await until(() => rig.model.getJob('render-job').state === 'disabling');
  rig.stopApp();
  await rig.both('25m');
  expect(rig.model.getJob('render-job').state).toBe('active');
});

it('says so when it cannot hand a pool over, and serves the other accounts', async () => {
  const accounts = { main: { id: accountId() }, shut: { id: accountId('shut') } };
  const pools = {
    render: { account: 'main', scale: { max: 5 } },
    far: { account: 'shut', scale: { max: 5 } },
  };
  const rig = watched(
    await rigWith({ accounts, pools, notify: { webhook: 'http://localhost/hook' } }, guarded()),
  );
  await rig.both('1m');
  rig.stopApp();
  rig.fail(({ args }) => args[0] === 'far', 'denied');
  await rig.both('25m');
  expect(rig.notices().sort()).toEqual(['raised HandBackFailed', 'raised LentToBatch']);
  expect(formulaOf(rig)).toBeDefined();
});

it('a crash of either after any write leaves the pool with someone who sizes it', async () => {
  let crashes = 0;
  for (const who of ['watchdog', 'app']) {
    for (let writes = 1, crashed = true; crashed; writes++) {
      const rig = await busyRig({}, underFormula(OWN));
      rig.stopApp();
      rig.advance('20m');
      if (who === 'app') await rig.both('5m');
      const revive = dieAfter(rig, writes);
      await (who === 'app' ? rig.tick() : new Watchdog(rig.watchdogServices).run().catch(() => {}));
      crashed = revive();
      crashes += Number(crashed);
      await rig.both('25m');
      expect(formulaOf(rig), `${who}, write ${writes}`).toContain(OWN);
      rig.startApp();
      await rig.both('2m');
      expect([formulaOf(rig), rig.model.figures().tasksInterrupted], `${who}, write ${writes}`).toEqual([
        undefined,
        0,
      ]);
    }
  }
  expect(crashes).toBeGreaterThan(10);
});

describe('the app', () => {
  it('raises a condition while the watchdog is silent', async () => {
    const rig = await busyRig();
    await rig.run('25m');
    expect((await rig.status('render')).conditions).toMatchObject([
      { code: 'WatchdogSilent', needsPerson: true },
    ]);
    await rig.app.notify();
    expect(rig.logs[0]).toMatch(/^PoolkeeperNeedsPerson .*WatchdogSilent/);
    await rig.both('10m');
    expect(await rig.conditions('render')).toEqual([]);
  });

  it('raises one when the watchdog has lost its role', async () => {
    const rig = await busyRig();
    rig.fail(({ by, service }) => by === 'watchdog' && service === 'arm', 'denied');
    await rig.both('10m');
    expect(await rig.conditions('render')).toEqual(['WatchdogRefused']);
  });

  it('and the watchdog cost a quiet account no call to Batch, and a heartbeat every 4 minutes', async () => {
    const rig = watched(await rigWith(renderWith(), guarded()));
    await rig.both('10m');
    rig.calls.length = 0;
    await rig.both('1h');
    expect(rig.callsTo('batch').filter(({ by }) => by === 'watchdog')).toEqual([]);
    expect(rig.callsTo('batch').length / 360).toBeLessThanOrEqual(3);
    expect(rig.callsTo('heartbeats', 'write').filter(({ by }) => by !== 'watchdog')).toHaveLength(15);
  });
});
