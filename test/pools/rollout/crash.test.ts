import { describe, expect, it } from 'vitest';
import { AzureError } from '../../../src/core/errors.js';
import { BAD, fleet, NEW, OLD, QUIRKS } from './support.js';

/** The journal and the lease say nothing about what happens next. */
const matters = ({ write, service, args }) =>
  write && (service === 'batch' || String(args[0]).includes('state.json'));

/** Runs a rollout whose `nth` write takes effect and is never answered. False if there were fewer writes. */
async function disturbed(nth, stops, { quirks, startTask, state, ending }) {
  const pool = await fleet(2, { taskLength: '40s', quirks, quick: true });
  await pool.change({ startTask });
  let [writes, dead] = [0, false];
  pool.rig.tolerateFailures = true;
  pool.rig.intercept(async (call, proceed) => {
    if (dead) throw new Error('The process has stopped.');
    const result = await proceed();
    const counts = matters(call) && (stops || call.service === 'batch');
    if (!counts || ++writes !== nth) return result;
    dead = stops;
    throw new AzureError('unavailable', 'The answer was lost.');
  });
  await pool.until(async () => {
    if (dead) {
      dead = false;
      pool.rig.restart();
    }
    return (await pool.rollout())?.state === state;
  });
  pool.expectAllOn(ending);
  expect(pool.seen.fewestInService).toBe(1);
  expect(pool.seen.rebooted.length, `reboots after write ${nth}`).toBeLessThanOrEqual(
    startTask === BAD ? 1 : 2,
  );
  return writes >= nth;
}

describe.each([QUIRKS[0], QUIRKS[2]])('where Batch has the quirks %j', (quirks) => {
  describe.each([
    { startTask: NEW, state: 'succeeded', ending: NEW },
    { startTask: BAD, state: 'rolledBack', ending: OLD },
  ])('a rollout ends $state, with every node in scheduling and none rebooted twice over,', (story) => {
    it.each([
      ['when the app stops after any one write', true],
      ['when the answer to any one call is lost', false],
    ])('%s', { timeout: 120_000 }, async (_, stops) => {
      let nth = 1;
      while (await disturbed(nth, stops, { quirks, ...story })) nth++;
      expect(nth).toBeGreaterThan(5);
    });
  });
});
