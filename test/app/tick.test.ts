import { describe, expect, it } from 'vitest';
import { HOUR, PASS_INTERVAL } from '../../src/core/clock.js';
import { accountId, type RigOptions, rigWith } from '../support/rig.js';

/** Each account has one pool, named after it. */
async function farm(count: number, options?: RigOptions) {
  const names = Array.from({ length: count }, (_, index) => `farm${index}`);
  const accounts = Object.fromEntries(names.map((name) => [name, { id: accountId(name) }]));
  const pools = Object.fromEntries(
    names.map((name) => [name, { account: name, scale: { max: 5, fixed: 1 } }]),
  );
  const rig = await rigWith({ accounts, pools }, options);
  let passes = 0;
  const timer = rig.newInstance({}, (call, proceed) => {
    if (call.method === 'listPools') passes++;
    return proceed();
  });
  return {
    rig,
    targets: () => names.map((name) => rig.target(name, rig.models.get(name))),
    /** Gives how many passes the timer's own instance ran on each tick. */
    async ticks(length: number, deliver: () => unknown = () => rig.deliver()) {
      const counts: number[] = [];
      while (counts.length < length) {
        passes = 0;
        rig.advance(PASS_INTERVAL);
        await timer.tick();
        await deliver();
        counts.push(passes);
      }
      return counts;
    },
  };
}

describe('with five accounts', () => {
  it('leaves every pass to the queue while that works, though quiet passes are seldom stored', async () => {
    const { ticks, targets, rig } = await farm(5);
    expect(await ticks(60)).toEqual(Array(60).fill(0));
    expect(targets()).toEqual([1, 1, 1, 1, 1]);
    expect(rig.callsTo('bus', 'peek').length).toBeLessThanOrEqual(2);
  });

  it('sizes the pools of a new installation whose queue trigger never starts', async () => {
    const { ticks, targets } = await farm(5);
    await ticks(3, () => {});
    expect(targets()).toEqual([1, 1, 1, 1, 1]);
  });

  it('runs every pass while the trigger is dead, piles up no messages, and hands back when it recovers', async () => {
    const { ticks, rig } = await farm(5);
    await ticks(60);
    expect((await ticks(30, () => {})).slice(9)).toEqual(Array(21).fill(5));
    expect(rig.broker.peek('requests', 1000).length).toBeLessThanOrEqual(5 * 9);
    expect(rig.logs.filter((line) => line.includes('not being taken from queue requests'))).toHaveLength(1);
    await rig.deliver();
    expect(await ticks(12)).toEqual(Array(12).fill(0));
  });

  it('runs the one account whose messages are lost, and no other', async () => {
    const { ticks, rig } = await farm(5);
    await ticks(60);
    const counts = await ticks(30, async () => {
      for (const message of rig.broker.receive('requests', 16)) {
        if (!String(message.body).includes('farm3')) await rig.app.receive(message);
        rig.broker.complete('requests', message.lockToken);
      }
    });
    expect(counts.join('')).toMatch(/^(0{0,8}1)+0{0,8}$/);
  });
});

describe('a request queue whose trigger is dead', () => {
  const isTold = async ({ rig }: Awaited<ReturnType<typeof farm>>) =>
    JSON.stringify((await rig.api('GET', '/accounts')).body).includes('RequestsWaiting');
  const request = { body: JSON.stringify({ version: 1, type: 'evaluate', pool: 'farm0' }) };

  it.each([1, 5])('reaches a person until it works again, with %i accounts', async (count) => {
    const app = await farm(count);
    app.rig.broker.send('requests', [request]);
    await app.ticks(80, () => {});
    expect(await isTold(app)).toBe(false);
    await app.ticks(50, () => {});
    expect(await isTold(app)).toBe(true);
    await app.ticks(40);
    expect(await isTold(app)).toBe(false);
  });

  it('is not taken for one that holds a message for later', async () => {
    const app = await farm(1);
    app.rig.broker.send('requests', [{ ...request, notBefore: app.rig.clock.now() + HOUR }]);
    await app.ticks(130);
    expect(await isTold(app)).toBe(false);
  });
});

it('sizes fifty accounts on every tick without Service Bus', async () => {
  const { ticks, targets } = await farm(50, { services: () => ({ bus: undefined }) });
  expect(await ticks(2)).toEqual([50, 50]);
  expect(targets()).toEqual(Array(50).fill(1));
});

it('is not healthy until a pass has run', async () => {
  const { rig, ticks } = await farm(1);
  const status = async () => (await rig.api('GET', '/health')).body.status;
  expect(await status()).toBe('starting');
  await ticks(1);
  expect(await status()).toBe('ok');
});
