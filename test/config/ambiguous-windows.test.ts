import { expect, it } from 'vitest';
import { loadConfig, requireStored } from '../../src/signals/config.js';
import { accountId } from '../support/rig.js';

const withPool = (pool) =>
  JSON.stringify({ version: 1, accounts: { main: { id: accountId() } }, pools: { p: pool } });
const withSchedule = (window) => withPool({ scale: { max: 4, schedules: [{ ...window, min: 3 }] } });

it.each([
  withSchedule({ from: '09:15', to: '09:15' }),
  withSchedule({ from: '9:15', to: '09:15', days: 'Mon' }),
  withSchedule({ to: '00:00' }),
  withPool({ scale: { max: 4 }, rollout: { windows: [{ from: '22:00', to: '22:00' }] } }),
])('refuses a window that closes when it opens, and says how to write all day: %#', (text) => {
  const { ok, diagnostics } = loadConfig(text);
  expect(ok).toBe(false);
  expect(diagnostics.map(({ message }) => message)).toEqual([
    expect.stringMatching(/\[0\]\.to: .*ambiguous.*all day.*24:00/),
  ]);
});

it.each([{}, { from: '00:00', to: '24:00' }, { from: '09:15', to: '09:14' }])('takes %j', (window) => {
  expect(loadConfig(withSchedule(window)).ok).toBe(true);
});

it('goes on reading such a window in a config that is already stored', () => {
  const config = requireStored(withSchedule({ from: '09:15', to: '09:15' }), 1);
  expect(config.accounts.get('main').pools.get('p').scale.schedules).toHaveLength(1);
});
