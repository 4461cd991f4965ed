import { expect } from 'vitest';
import { Inbox } from '../../../src/engine/storage/inbox.js';
import { POOL_VERBS } from '../../../src/pools/pass/commands.js';
import { rolloutView } from '../../../src/pools/rollout/view.js';
import { poolStateOf } from '../../../src/pools/state/state.js';
import { StateStore } from '../../../src/pools/state/stored-format.js';
import { accountId, rigWith } from '../../support/rig.js';
import { QUICK } from '../replacement/support.js';

export const OLD = { commandLine: 'setup v1' };
export const NEW = { commandLine: 'setup v2; sleep 30' };
export const BAD = { commandLine: 'echo no licence server >&2; exit 1' };

/** A pool `p` with all its nodes up on `startTask`, and with them all busy if `taskLength` is given. */
export async function fleet(size, { startTask = OLD, taskLength, quirks, quick, body, ...entry } = {}) {
  const configFor = (changes) => ({
    pools: { p: { scale: { max: size, fixed: size }, ...entry, ...changes } },
  });
  const rig = await rigWith(configFor({}), {
    model: { quirks, ...(quick && QUICK) },
    pools: { p: { startTask, ...body } },
  });
  const nodes = () => rig.model.listNodes('p');
  const state = async () => poolStateOf(await new StateStore(rig.blobs.port).read(accountId()), 'p');
  const rollout = async () => rolloutView(await state());
  const inService = () =>
    nodes().filter((node) => node.schedulingEnabled && ['idle', 'running'].includes(node.state));
  const seen = { fewestInService: Infinity, rebooted: [] };
  rig.model.onEvent((event) => event.type === 'reboot' && seen.rebooted.push(event.nodeId));
  const feed = () => {
    const waiting = rig.model.listJobs().length > 0 ? rig.model.exactTaskCounts('p-job').tasks.active : 0;
    if (taskLength && waiting < size) rig.submit('p', size, taskLength);
    seen.fewestInService = Math.min(seen.fewestInService, inService().length);
  };
  await rig.run(quick ? '1m' : '5m', feed);
  seen.fewestInService = Infinity;
  const until = (done, limit = '4h') => rig.runUntil(() => (feed(), done()), limit);
  return {
    rig,
    seen,
    nodes,
    state,
    rollout,
    inService,
    until,
    run: (length) => rig.run(length, feed),
    change: (changes) => rig.configure(configFor(changes)),
    reaches: (name, limit?) => until(async () => (await rollout())?.state === name, limit),
    entries: (kind) => rig.journal.filter((entry) => entry.kind === kind),
    conditions: () => rig.conditions('p'),
    /** Gives the reason where the verb does not apply. */
    async tell(type, more = {}) {
      const refusal = POOL_VERBS.find((verb) => verb.type === type)?.whyNoEffect?.(
        await state(),
        rig.clock.now(),
      );
      const inbox = new Inbox(rig.blobs.port, rig.clock, accountId(), () => false);
      await inbox.post([{ type, pool: 'p', by: 'ada', at: rig.clock.now(), ...more }]);
      await rig.tick();
      return refusal;
    },
    /** By the model's own record of what each node ran. */
    expectAllOn({ commandLine }, count = size) {
      expect(nodes().map(({ id }) => rig.model.nodeRecord('p', id).setup.startTask?.commandLine)).toEqual(
        Array(count).fill(commandLine),
      );
      expect(inService()).toHaveLength(count);
      expect(rig.model.getPool('p').startTask?.commandLine).toBe(commandLine);
      expect(rig.model.figures().tasksInterrupted).toBe(0);
    },
  };
}

export const QUIRKS = [
  {},
  {
    rebootRefusedOutOfScheduling: false,
    rebootRefusedOnStartTaskFailed: false,
    schedulingNeedsReadyNode: false,
  },
  { reuseNodeIds: true, removalKeepsTargets: true, nodeStartTaskSwitchesAtPatch: false },
];
