import { describe, expect, it } from 'vitest';
import { isoTime, MINUTE } from '../../../src/core/clock.js';
import { intakeRig, message, submission, tasksOf } from './support.js';

const reserve = (fields = {}) => message('reserve', { id: 'nightly', slots: 10, for: '30m', ...fields });
const cancel = message('cancel', { id: 'nightly' });

describe('reserve', () => {
  it('grows the pool at once, says why, and lapses by itself', async () => {
    const rig = await intakeRig({}, { pools: { render: { taskSlotsPerNode: 4 } } });
    await rig.send(reserve());
    expect(rig.target('render')).toBe(3);
    await rig.run('29m');
    expect(await rig.status('render')).toMatchObject({
      target: 3,
      reason: expect.stringContaining('nightly'),
    });
    await rig.runUntil(() => rig.target('render') === 0, '20m');
  });

  it('has the nodes ready by `at`, and buys none long before', async () => {
    const rig = await intakeRig();
    await rig.send(reserve({ at: isoTime(rig.clock.now() + 30 * MINUTE) }));
    await rig.run('20m');
    expect(rig.target('render')).toBe(0);
    await rig.run('10m');
    expect(rig.model.listNodes('render').map(({ state }) => state)).toEqual(Array(10).fill('idle'));
  });

  it.each([
    [0, ' ', 'Z'],
    [60, 'T', '+0100'],
    [-330, ' ', ' -0530'],
    [120, ' ', '+02'],
    [0, ' ', ' UTC'],
  ])('reads an `at` that is %i minutes off UTC, written with %j and %j', async (offset, gap, zone) => {
    const rig = await intakeRig();
    const local = isoTime(rig.clock.now() + (30 + offset) * MINUTE);
    await rig.send(reserve({ at: local.replace('T', gap).replace('Z', zone) }));
    await rig.run('20m');
    expect(rig.target('render')).toBe(0);
    await rig.run('10m');
    expect(rig.target('render')).toBe(10);
  });

  it('takes an `at` that is years ahead', async () => {
    const rig = await intakeRig();
    await rig.send(reserve({ at: '2099-01-05T02:00:00Z', replyTo: 'replies' }));
    expect([rig.replies()[0].ok, rig.target('render')]).toEqual([true, 0]);
  });

  it('counts once with the work that it announced, and on top of work that was already running', async () => {
    const rig = await intakeRig();
    rig.submit('render', 3, '2h');
    await rig.run('10m');
    await rig.send(reserve());
    expect(rig.target('render')).toBe(13);
    await rig.run('6m');
    await rig.send(submission(tasksOf(10)));
    await rig.run('8m', () => expect(rig.target('render')).toBe(13));
  });

  it('adds up reservations and obeys max, whatever the policy', async () => {
    const rig = await intakeRig({ scale: { max: 15, formula: '$TargetDedicatedNodes = 0;' } });
    await rig.send(reserve(), reserve({ id: '__proto__' }));
    expect(rig.target('render')).toBe(15);
  });

  it('is not moved by a repeat, and serves again the next time', async () => {
    const rig = await intakeRig();
    const wanted = async () => (await rig.status('render')).reason.includes('nightly');
    await rig.send(reserve({ for: '10m' }));
    await rig.run('8m');
    await rig.send(reserve({ for: '10m' }));
    await rig.run('3m');
    await rig.send(reserve({ for: '10m' }));
    expect(await wanted()).toBe(false);
    await rig.run('30m');
    await rig.send(reserve({ for: '10m' }));
    expect(await wanted()).toBe(true);
  });

  it.each([['012'], ['021'], ['102'], ['120'], ['201'], ['210']])(
    'stays cancelled where a reserve, its cancel and its repeat are handled in the order %s',
    async (order) => {
      const rig = await intakeRig();
      const bodies = [reserve({ at: isoTime(rig.clock.now() + 10 * MINUTE) }), cancel];
      for (const sequenceNumber of [...order].map(Number)) {
        const body = bodies[sequenceNumber % 2];
        await rig.app.receive({
          body,
          sequenceNumber,
          enqueuedAt: rig.clock.now(),
          deliveryCount: 1,
          properties: {},
        });
      }
      await rig.run('11m', () => expect(rig.target('render')).toBe(0));
    },
  );

  it('is not brought back by its own retry after a cancel, but is by new terms', async () => {
    const rig = await intakeRig();
    const mend = rig.fail(({ service }) => service === 'blobs');
    await rig.send(reserve());
    mend();
    await rig.send(cancel);
    await rig.run('1m');
    expect(rig.target('render')).toBe(0);
    await rig.send(reserve({ slots: 4 }));
    expect(rig.target('render')).toBe(4);
    await rig.send(cancel);
    await rig.runUntil(() => rig.target('render') === 0, '20m');
  });

  it('refuses the 101st of a pool', async () => {
    const rig = await intakeRig();
    await rig.send(...Array.from({ length: 100 }, (_, index) => reserve({ id: `r${index}` })));
    await rig.send(reserve({ id: 'r0', slots: 1 }), reserve());
    expect(rig.reasons()).toEqual([expect.stringContaining('limit of 100 reservations')]);
  });
});
