// The kinds of work that a pool does. Each is one story.
import { DAY, MINUTE } from '../../../src/core/clock.js';
import { NAMESPACE } from '../../support/rig.js';
import type { Dice } from '../dice.js';
import type { Storm } from '../storm.js';
import { POOL, type Scene } from './scene.js';

export interface Subject {
  /** More of Batch's pool body, and of the pool's entry in the config. */
  body?: object;
  entry?: { scale?: object; [setting: string]: unknown };
  /** Its quiet time, and the time that nodes take to leave. */
  timeToLeave?: number;
  /** What a signal's server answers. */
  reply?(): unknown;
  /** Its nodes do work that Batch cannot see, so a lent pool keeps its size. */
  hasWorkers?: boolean;
  /** Brings new work, by chance. */
  meddle(): void;
  afterStep?(): void;
  /** Whether work that is no task is left. */
  hasBacklog?(): boolean;
  /** Takes away what can never finish. */
  relent?(): void;
  /** Why all is not yet as it should be. */
  unsettled?(): string | undefined;
  truths?: Record<string, () => boolean>;
}

export type SubjectOf = (scene: Scene, roll: Dice, storm: Storm) => Subject;

const ODD_JOB = 'too-large';

function someTasks({ rig }: Scene, roll: Dice, slots = 1) {
  if (!roll.chance(0.1)) return;
  const length = roll.chance(0.15) ? `${roll.between(10, 40)}m` : `${roll.between(5, 200)}s`;
  rig.submit(POOL, roll.between(1, 4), length, { requiredSlots: roll.between(1, slots) });
}

/** Tasks of 1 to 8 slots and of very different lengths, which leave nodes part full and so get consolidated. */
export const wideTasks: SubjectOf = (scene, roll) => {
  const { rig } = scene;
  let tooLarge = false;
  return {
    body: { vmSize: 'standard_d8s_v3', taskSlotsPerNode: 8 },
    meddle() {
      someTasks(scene, roll, 8);
      someTasks(scene, roll, 2);
      if (tooLarge || !roll.chance(0.01)) return;
      rig.submit(POOL, 1, '1m', {
        job: ODD_JOB,
        multiInstanceSettings: { numberOfInstances: 50, coordinationCommandLine: 'true' },
      });
      tooLarge = true;
    },
    relent() {
      for (const { id } of tooLarge ? rig.model.listTasks(ODD_JOB).tasks : [])
        rig.model.terminateTask(ODD_JOB, id);
      tooLarge = false;
    },
    truths: { TasksTooLarge: () => tooLarge && scene.pool !== undefined },
  };
};

/** The manual says that a message which arrives just before a removal can lose its worker. */
const JUST_ARRIVED = 2 * MINUTE;

/** Each node that is set up runs a daemon, which holds one message at a time. */
function daemons(scene: Scene, roll: Dice, storm: Storm, onCount: (count: number) => void): Subject {
  const { rig } = scene;
  let messages: { sentAt: number; length: number; nodeId?: string; doneAt?: number }[] = [];
  rig.intercept((call, proceed) => {
    const stopsNodes = call.service === 'batch' && ['removeNodes', 'rebootNode'].includes(call.method);
    const lost = messages.find(
      ({ nodeId, sentAt }) =>
        stopsNodes && [call.args[1]].flat().includes(nodeId) && call.at - sentAt > JUST_ARRIVED,
    );
    storm.check(1, !lost, `${call.method} stops the worker on ${lost?.nodeId}, which holds a message`);
    return proceed();
  });
  return {
    hasWorkers: true,
    meddle() {
      if (!roll.chance(0.05)) return;
      const length = roll.chance(0.3) ? roll.between(5, 25) * MINUTE : roll.between(5, 90) * 1000;
      for (let count = roll.between(1, 4); count > 0; count--)
        messages.push({ sentAt: rig.clock.now(), length });
      onCount(messages.length);
    },
    afterStep() {
      const now = rig.clock.now();
      const up = scene.nodes
        .filter(({ state }) => state === 'idle' || state === 'offline')
        .map(({ id }) => id);
      messages = messages.filter(({ nodeId, doneAt }) => !(up.includes(nodeId) && doneAt <= now));
      for (const message of messages) if (!up.includes(message.nodeId)) message.nodeId = undefined;
      const free = up.filter((id) => !messages.some(({ nodeId }) => nodeId === id));
      for (const message of messages.filter(({ nodeId }) => !nodeId))
        Object.assign(message, { nodeId: free.pop(), doneAt: now + message.length });
      onCount(messages.length);
    },
    hasBacklog: () => messages.length > 0,
    unsettled: () => (messages.length > 0 ? `${messages.length} messages are left` : undefined),
  };
}

export function setDepth({ broker }, queue: string, count: number) {
  const surplus = broker.describe(queue).counts.active - count;
  if (surplus < 0) broker.send(queue, Array(-surplus).fill({ body: 'frame' }));
  for (const { lockToken } of surplus > 0 ? broker.receive(queue, surplus) : [])
    broker.complete(queue, lockToken);
}

export const queueWorkers: SubjectOf = (scene, roll, storm) => {
  scene.rig.broker.ensureQueue('frames');
  return {
    ...daemons(scene, roll, storm, (count) => setDepth(scene.rig, 'frames', count)),
    entry: { scale: { queues: { frames: { namespace: NAMESPACE, queue: 'frames' } } } },
  };
};

/** The same workers, behind a server that at times answers with no number. */
export const signalWorkers: SubjectOf = (scene, roll, storm) => {
  let backlog = 0;
  return {
    ...daemons(scene, roll, storm, (count) => (backlog = count)),
    timeToLeave: 40 * MINUTE,
    entry: { scale: { signals: { frames: { http: { url: 'http://farm.test/status', path: '$.open' } } } } },
    reply: () =>
      storm.faults.rate > 0 && roll.chance(0.15)
        ? roll.pick([{}, { open: null }, { open: 'NaN' }, { open: [] }])
        : { open: backlog },
  };
};

export const certificates: SubjectOf = (scene, roll) => {
  const { rig } = scene;
  const renew = (days: number) =>
    rig.vault.addCertificate('licence', { expires: rig.clock.now() + days * DAY });
  const first = renew(roll.pick([20, 300]));
  let newest = first;
  const resourceId =
    '/subscriptions/0/resourceGroups/test/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes';
  return {
    body: { identity: { type: 'UserAssigned', userAssignedIdentities: [{ resourceId }] } },
    entry: {
      startTask: { commandLine: 'fetch the certificates' },
      certificates: [{ vault: 'https://keys.vault.azure.net', name: 'licence' }],
    },
    meddle() {
      someTasks(scene, roll);
      if (roll.chance(0.015)) newest = renew(300);
    },
    unsettled: () =>
      JSON.stringify(scene.pool.startTask).includes(newest.version)
        ? undefined
        : 'the pool lacks the newest certificate',
    truths: { CertificateExpiry: () => newest === first && scene.pool !== undefined },
  };
};
