import { describe, expect, it } from 'vitest';
import { DAY } from '../../../src/core/clock.js';
import { AzureError } from '../../../src/core/errors.js';
import { decodeVersioned, encodeJson } from '../../../src/engine/storage/format.js';
import { loadConfig } from '../../../src/signals/config.js';
import { watchdogRights } from '../../../src/tools/onboarding/rights.js';
import { CERTIFICATE, NAME, START_TASK, VAULT } from '../../pools/certificates/support.js';
import { guarded, watched } from '../../pools/watchdog/watched.js';
import { configText, Rig, rigWith } from '../../support/rig.js';

const hooks = (wishes) => ({
  webhooks: Object.fromEntries(
    Object.entries(wishes).map(([name, wish]) => [name, { url: `http://localhost/${name}`, ...wish }]),
  ),
});

async function listening(wishes, pools, options = {}) {
  const [posts, answers] = [[], {}];
  const post = async (url, payload) => {
    const name = url.split('/').at(-1);
    await answers[name]?.();
    posts.push({ name, ...payload });
  };
  const rig = new Rig({ ...options, services: () => ({ webhook: { post } }) });
  rig.vault.addCertificate(NAME, { expires: rig.clock.now() + 20 * DAY });
  const configure = (next, notify = hooks(wishes)) => rig.configure({ pools: next, notify });
  await configure(pools);
  return {
    rig,
    posts,
    answers,
    configure,
    run: (length) => rig.run(length, () => rig.app.notify()),
    heard: (by) =>
      posts.filter(({ name }) => name === by).map(({ event, condition }) => `${event} ${condition.code}`),
  };
}

const certified = { scale: { max: 1 }, startTask: START_TASK, certificates: [CERTIFICATE] };
const EXPIRY = 'raised CertificateExpiry';

describe('several webhooks', () => {
  it('each hear what they ask for, and of a shared certificate once', async () => {
    const { run, heard, posts } = await listening(
      {
        all: {},
        team: { pools: ['B*'] },
        keyed: { pools: ['key'] },
        none: { pools: ['d'] },
        spot: { conditions: ['SpotFallback'] },
      },
      { a: certified, b: certified, key: { ...certified, id: 'c' }, d: { scale: { max: 1 } } },
    );
    await run('1m');
    expect(['all', 'team', 'keyed', 'none', 'spot'].map(heard)).toEqual([
      [EXPIRY],
      [EXPIRY],
      [EXPIRY],
      [],
      [],
    ]);
    expect(posts.map(({ text }) => text.split(' (CertificateExpiry)\n')[0])).toEqual([
      'poolkeeper: A person is needed for pool a, pool b, pool c: certificate expiry',
      'poolkeeper: A person is needed for pool b in account main: certificate expiry',
      'poolkeeper: A person is needed for pool c in account main: certificate expiry',
    ]);
  });

  it('neither wait for one that hangs or fails, nor hear anything twice because of it', async () => {
    const { rig, run, heard, answers } = await listening({ down: {}, up: {} }, { a: certified });
    const otherHasHeard = new Promise((resolve) => (answers.up = resolve));
    answers.down = () =>
      otherHasHeard.then(() => Promise.reject(new AzureError('unavailable', 'It is down.')));
    await run('3m');
    expect([heard('down'), heard('up')]).toEqual([[], [EXPIRY]]);
    delete answers.down;
    rig.restart();
    await run('10m');
    expect([heard('down'), heard('up')]).toEqual([[EXPIRY], [EXPIRY]]);
    expect(rig.journal.find(({ outcome }) => outcome === 'failed').reason).toContain('webhook down');
  });

  it('can hear of a fallback to dedicated nodes, for as long as they stand in', async () => {
    const { rig, run, heard } = await listening(
      { all: {}, spot: { conditions: ['SpotFallback'] } },
      { a: { scale: { max: 4, fixed: 2, spot: { fallback: 2 } } } },
    );
    await run('6m');
    expect(heard('spot')).toEqual([]);
    rig.model.preempt('a', 2);
    await run('4m');
    expect(heard('spot')).toEqual(['raised SpotFallback']);
    await rig.runUntil(async () => {
      await rig.app.notify();
      return heard('spot').length > 1;
    });
    expect(rig.target('a')).toBe(rig.model.getPool('a').target.spot);
    expect([heard('all'), heard('spot')]).toEqual([[], ['raised SpotFallback', 'cleared SpotFallback']]);
  });

  it('can hear that poolkeeper has stepped aside', async () => {
    const { rig, run, posts } = await listening(
      { team: { conditions: ['NativeAutoscale'] } },
      { a: { scale: { max: 4 } } },
    );
    await run('1m');
    await rig
      .newServices()
      .batchAt('https://main.test')
      .enableAutoScale('a', '$TargetDedicatedNodes = 0;', 'PT5M');
    await run('1m');
    expect(posts).toMatchObject([{ needsPerson: false, text: expect.stringContaining('has stepped aside') }]);
  });

  it('hear from the watchdog of the accounts of their pools', async () => {
    const notify = hooks({
      team: { pools: ['a'] },
      others: { pools: ['x*'] },
      spot: { conditions: ['SpotFallback'] },
    });
    const rig = watched(await rigWith({ notify, pools: { a: { scale: { max: 2 } } } }, guarded()));
    const urls = [];
    rig.watchdogServices.webhook.post = async (url, { condition }) =>
      void urls.push(`${url} ${condition.code}`);
    await rig.both('1m');
    rig.stopApp();
    await rig.both('30m');
    expect(urls).toEqual(['http://localhost/team LentToBatch']);
  });

  it('are checked, hidden and granted like the single one', async () => {
    const load = (team) =>
      loadConfig(configText({ pools: { render: { scale: { max: 1 } } }, notify: { webhooks: { team } } }));
    const url = `${VAULT}/secrets/hook`;
    expect(load({ url, conditions: ['BrokenNode'] }).diagnostics[0].message).toContain('"BrokenNodes"?');
    expect(load({ url, pools: ['rendr'] }).diagnostics[0].message).toContain('"render"?');
    expect(JSON.stringify(watchdogRights(load({ url }).config))).toContain('hook');
    const rig = await rigWith({ notify: hooks({ team: { url: 'https://hooks.example.com/very-secret' } }) });
    expect(JSON.stringify((await rig.api('GET', '/config')).body)).not.toContain('very-secret');
  });
});

describe('no notice says that something has cleared', () => {
  it('of a certificate that a pool still uses, or that the config has only stopped naming', async () => {
    const { run, heard, configure, posts } = await listening({ all: {} }, { a: certified, b: certified });
    await run('1m');
    await configure({ b: certified });
    await run('1m');
    expect(heard('all')).toEqual([EXPIRY]);
    await configure({ b: { ...certified, certificates: [] } });
    await run('1m');
    expect(heard('all')).toEqual([EXPIRY, 'unwatched CertificateExpiry']);
    expect(posts[1]).toMatchObject({ id: posts[0].id, text: expect.stringContaining('It may still be so') });
  });

  it.each(['listPools', 'listJobs'])(
    'of a pool that was dropped and put back, while %s fails',
    async (unread) => {
      const pools = { a: { scale: { max: 1 } } };
      const { rig, run, heard, configure } = await listening({ all: {} }, pools);
      rig.submit('a', 1, '1m', {
        multiInstanceSettings: { numberOfInstances: 5, coordinationCommandLine: 'x' },
      });
      await run('2m');
      await configure({});
      await rig.run('30s');
      const mend = rig.fail(({ method }) => method === unread);
      await configure(pools);
      await rig.app.notify();
      await run('1m');
      mend();
      await run('1m');
      expect(heard('all')).toEqual(['raised TasksTooLarge']);
    },
  );

  it('of a certificate that an earlier release announced for each pool', async () => {
    const { rig, run, heard, configure } = await listening({}, {});
    await configure({ a: certified, b: certified }, { webhook: 'http://localhost/all' });
    await run('1m');
    const [{ others, ...alarm }] = decodeVersioned(
      '',
      rig.blobs.stored.get('notifications.json').bytes,
      1,
      () => true,
    ).alarms;
    const alarms = [alarm, { ...alarm, ...others[0], id: 'other' }];
    await rig.blobs.port.write('notifications.json', encodeJson({ version: 1, alarms }), 'any');
    await run('1m');
    expect(heard('all')).toEqual([EXPIRY]);
  });

  it('of broken nodes until they are gone', async () => {
    const a = { scale: { max: 1, fixed: 1 } };
    const { rig, run, heard, configure, posts } = await listening(
      { all: {} },
      { a: { ...a, repair: false } },
    );
    await run('6m');
    rig.model.breakNodes('a', 1);
    await run('2m');
    await rig.api('POST', '/pools/a/pause', {});
    await configure({ a });
    await run('2m');
    expect(heard('all')).toEqual(['raised BrokenNodes']);
    await rig.api('POST', '/pools/a/resume', {});
    await run('15m');
    expect(heard('all')).toEqual(['raised BrokenNodes', 'cleared BrokenNodes']);
    expect(posts[1].text).toContain('Resolved for pool a in account main: broken nodes');
  });

  it('to a webhook that has only stopped asking for it', async () => {
    const { run, heard, configure } = await listening({ all: {} }, { a: certified });
    await run('1m');
    await configure({ a: certified }, hooks({ all: { conditions: ['BrokenNodes'] } }));
    await run('1m');
    expect(heard('all')).toEqual([EXPIRY]);
  });
});
