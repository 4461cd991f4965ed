// What submitters, colleagues and Azure do to the pools.
import { BatchRefusal } from '../../src/model/batch/index.js';
import type { Rig } from '../support/rig.js';
import type { Dice } from './dice.js';
import { FOREIGN, WORKING } from './fleet.js';

export class Fate {
  /** Every submit message sent, once each. */
  readonly submissions = [];
  /** Nodes that someone else took out of scheduling, as `pool/node`. */
  readonly foreignNodes = new Set<string>();
  /** Runs that Azure or a colleague cut short. */
  lostRuns = 0;
  interruptedByOthers = 0;
  private inTransit = [];

  constructor(
    private readonly rig: Rig,
    private readonly roll: Dice,
    private readonly isHeld: (pool: string, nodeId: string) => boolean,
    private readonly onForeignNode: () => void,
  ) {}

  step() {
    this.forgetNodesThatLeft();
    const events: [number, (pool: string) => void][] = [
      [
        0.1,
        (pool) =>
          this.rig.submit(pool, this.roll.between(1, 6), `${this.roll.between(5, 150)}s`, {
            job: `${pool}-direct`,
          }),
      ],
      [0.06, (pool) => this.submitByMessage(pool)],
      [0.04, (pool) => this.post({ version: 1, type: 'evaluate', pool })],
      [0.02, (pool) => this.reserveOrCancel(pool)],
      [0.04, () => this.fillOrEmptyQueue()],
      [
        0.03,
        (pool) =>
          this.losing(pool, () =>
            this.rig.model.preempt(pool, this.roll.between(1, 3), this.roll.between(1, 5) * 60_000),
          ),
      ],
      [
        0.015,
        () =>
          this.losing('mixed', () =>
            this.rig.model.breakNodes('mixed', 1, { reboot: this.roll.pick(['cures', 'fails', 'refused']) }),
          ),
      ],
      [
        0.015,
        () =>
          this.rig.model.setQuota({
            dedicatedCores: this.roll.between(4, 40),
            spotCores: this.roll.between(0, 20),
          }),
      ],
      [0.02, (pool) => this.miscount(pool)],
      [
        0.015,
        (pool) =>
          this.rig.model.resize(
            pool,
            { dedicated: this.roll.between(0, 10) },
            { deallocation: 'taskcompletion' },
          ),
      ],
      [0.015, (pool) => this.takeOutOfScheduling(pool)],
      [0.005, (pool) => this.deletePool(pool)],
      [0.2, () => this.recreatePools()],
    ];
    for (const [share, happen] of events) {
      try {
        if (this.roll.chance(share)) happen(this.roll.pick(WORKING));
      } catch (error) {
        // Batch refuses a colleague as it would us.
        if (!(error instanceof BatchRefusal)) throw error;
      }
    }
    this.deliverSome(0.5);
  }

  /** Everyone stops meddling.  */
  relent() {
    const { model } = this.rig;
    this.forgetNodesThatLeft();
    model.setQuota({ dedicatedCores: 1000, spotCores: 1000 });
    this.emptyQueue();
    this.deliverSome(1);
    // Their owner gets them back even if they have broken since.
    model.setQuirks({ schedulingNeedsReadyNode: false });
    for (const key of this.foreignNodes) model.enableScheduling(...key.split('/'));
    model.setQuirks({ schedulingNeedsReadyNode: true });
    this.foreignNodes.clear();
    this.recreatePools();
  }

  nodesOf(pool: string) {
    return this.rig.model.listPools().some(({ id }) => id === pool) ? this.rig.model.listNodes(pool) : [];
  }

  /** Batch may give the id to another node. */
  private forgetNodesThatLeft() {
    for (const key of this.foreignNodes) {
      const [pool, nodeId] = key.split('/');
      if (!this.nodesOf(pool).some(({ id, state }) => id === nodeId && state !== 'leavingpool'))
        this.foreignNodes.delete(key);
    }
  }

  private post(message) {
    this.inTransit.push(...Array(this.roll.pick([1, 1, 2, 3])).fill(JSON.stringify(message)));
  }

  /** Messages arrive late, more than once and in any order. */
  private deliverSome(share: number) {
    const arriving = this.inTransit.map(() => this.roll.chance(share));
    const bodies = this.inTransit.filter((_, index) => arriving[index]).reverse();
    this.inTransit = this.inTransit.filter((_, index) => !arriving[index]);
    if (bodies.length > 0)
      this.rig.broker.send(
        'requests',
        bodies.map((body) => ({ body })),
      );
  }

  private submitByMessage(pool: string) {
    const id = `m${this.submissions.length}`;
    const tasks = Array.from({ length: this.roll.between(1, 4) }, (_, n) => ({
      id: `${id}-${n}`,
      commandLine: `sleep ${this.roll.between(5, 90)}`,
    }));
    const message = { version: 1, type: 'submit', id, pool, job: `${pool}-sent`, tasks };
    this.submissions.push(message);
    this.post(message);
  }

  private reserveOrCancel(pool: string) {
    const id = `r${this.roll.between(0, 2)}`;
    const reserve = { type: 'reserve', slots: this.roll.between(1, 20), for: '2m' };
    this.post({ version: 1, id, pool, ...(this.roll.chance(0.7) ? reserve : { type: 'cancel' }) });
  }

  private fillOrEmptyQueue() {
    if (this.roll.chance(0.5)) this.emptyQueue();
    else this.rig.broker.send('frames', Array(this.roll.between(1, 5)).fill({ body: 'frame' }));
  }

  private emptyQueue() {
    for (const { lockToken } of this.rig.broker.receive('frames', 1000))
      this.rig.broker.complete('frames', lockToken);
  }

  private miscount(pool: string) {
    const tasks = {
      active: this.roll.pick([0, 0, 30]),
      running: this.roll.pick([0, 42]),
      succeeded: 0,
      failed: 0,
    };
    this.rig.model.overrideTaskCounts(`${pool}-direct`, { tasks }, this.roll.between(10, 60) * 1000);
  }

  private losing(pool: string, takeNodes: () => string[]) {
    const before = this.nodesOf(pool);
    for (const id of takeNodes()) this.lostRuns += before.find((node) => node.id === id).runningTasks;
  }

  private takeOutOfScheduling(pool: string) {
    const node = this.roll.pick(
      this.nodesOf(pool).filter(({ state }) => state === 'idle' || state === 'running'),
    );
    if (!node?.schedulingEnabled || this.isHeld(pool, node.id)) return;
    this.rig.model.disableScheduling(pool, node.id, 'taskcompletion');
    this.foreignNodes.add(`${pool}/${node.id}`);
    this.onForeignNode();
  }

  private deletePool(pool: string) {
    const { model } = this.rig;
    const [running, before] = [
      this.nodesOf(pool).reduce((sum, node) => sum + node.runningTasks, 0),
      model.figures().tasksInterrupted,
    ];
    model.deletePool(pool);
    this.lostRuns += running;
    this.interruptedByOthers += model.figures().tasksInterrupted - before;
    this.forgetNodesThatLeft();
  }

  private recreatePools() {
    const present = this.rig.model.listPools().map(({ id }) => id);
    for (const id of [...WORKING, FOREIGN]) if (!present.includes(id)) this.rig.addPool(id);
  }
}
