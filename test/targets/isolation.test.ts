// Rule 6: a target whose calls hang delays no other target and no account.
import { expect, it, onTestFinished, vi } from 'vitest';
import { PASS_INTERVAL } from '../../src/core/clock.js';
import { accountId, rigWith } from '../support/rig.js';
import { IDS, targetRig } from './support.js';

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

it('sizes other targets and pools, and takes messages, while one target hangs', async () => {
  const scale = { max: 5, fixed: 3 };
  const t = await targetRig(
    { t: { id: IDS.nodeType, scale }, other: { id: IDS.agentPool, scale } },
    { pools: { render: { scale } } },
  );
  const hang = gate();
  t.meddle(async (request, proceed) => {
    if (request.url.includes('ServiceFabric')) await hang.opened;
    return proceed();
  });
  const first = t.rig.tick();
  // The journal is the last thing that a pass writes.
  const finished = () => t.rig.journal.some(({ target }) => target === 'other');
  await vi.waitFor(() => expect([finished(), t.rig.target('render')]).toEqual([true, 3]), 20_000);

  await t.rig.send(...Array(20).fill({ version: 1, type: 'evaluate', pool: 't' }));
  await t.rig.runUntil(async () => (await t.view('other')).nodes === 3, '5m');
  expect([t.writes(IDS.nodeType), t.rig.logs]).toEqual([[], []]);
  hang.open();
  await first;
  await t.rig.api('POST', '/targets/t/evaluate');
  expect(t.writes(IDS.nodeType)).toHaveLength(1);
});

it('ends a tick whose only work is a target that hangs, so that accounts are handed out again', async () => {
  const accounts = Object.fromEntries([...'abcde'].map((name) => [name, { id: accountId(`farm${name}`) }]));
  const reading = gate();
  const targets = { read: () => (reading.open(), new Promise(() => {})) };
  const rig = await rigWith({ accounts }, { services: () => ({ targets }) });
  // The first tick also prunes the journal.
  await rig.tick();
  await rig.configure({ accounts, targets: { t: { id: IDS.agentPool } } });
  // The timer's patience is in real time.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const tick = rig.tick();
  await reading.opened;
  await vi.advanceTimersByTimeAsync(PASS_INTERVAL);
  await tick;
  await rig.tick();
  expect(rig.callsTo('bus', 'send')).toHaveLength(3);
});
