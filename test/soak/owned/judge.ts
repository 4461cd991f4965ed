// Rules 8 to 10, with those on running work and on `max`, checked against the model.
import { MINUTE } from '../../../src/core/clock.js';
import type { Call } from '../../support/calls.js';
import type { Notices } from '../notices.js';
import { type Storm, workLeft } from '../storm.js';
import { nodesIn, POOL, type Scene, THEIR_START_TASK } from './scene.js';
import type { Subject } from './subjects.js';

/** What the manual promises, and then time for a notice to get out. */
const LENT_WITHIN = 35 * MINUTE;
const IDLE_TOLD_WITHIN = 80 * MINUTE;
const WAITING_TOLD_WITHIN = 45 * MINUTE;
/** A heartbeat that failed is tried again after a minute. Until then the watchdog goes by the one before. */
const WATCHDOG_HEARS_WITHIN = 2 * MINUTE;
const ABOUT_SOMETHING_ELSE = ['TasksTooLarge', 'CertificateExpiry'];

export class Judge {
  /** We have turned this very pool's autoscaler off, or marked it. Before that, what it does is its owner's affair. */
  private taken = false;
  private createdAt?: number;
  private toldAt = -Infinity;
  private readonly idleSince = new Map<string, number>();
  private stuckSince?: number;
  private mostNodes = 0;

  constructor(
    private readonly scene: Scene,
    private readonly subject: Subject,
    private readonly storm: Storm,
    private readonly notices: Notices,
  ) {
    scene.rig.intercept((call, proceed) => {
      if (call.service === 'batch' && call.write && call.args[0] === POOL) this.beforeWrite(call);
      return proceed();
    });
    scene.rig.model.onEvent((event) => {
      if (event.type !== 'taskStarted') return;
      this.idleSince.delete(event.nodeId);
      this.stuckSince = undefined;
    });
    notices.truths = {
      ...subject.truths,
      IdleNodes: () => this.spareNodes(60 * MINUTE) > 0,
      TasksWaiting: () => this.stuckFor() > 20 * MINUTE,
      StateUnreadable: () => scene.outage?.cause === 'damaged',
      LentToBatch: () => scene.outage !== undefined && scene.isMarked,
    };
  }

  private get now() {
    return this.scene.rig.clock.now();
  }

  private get cap() {
    const { scale, origin, otherSizes } = this.scene;
    return scale.max ?? Math.max(origin.size, ...otherSizes);
  }

  afterStep() {
    const { scene, storm } = this;
    const { pool, origin } = scene;
    const interrupted = scene.rig.model.figures().tasksInterrupted - scene.interruptedByOthers;
    storm.check(1, !this.taken || interrupted === 0, 'a running task was interrupted');
    scene.interruptedByOthers += interrupted;
    if (pool?.createdAt !== this.createdAt) [this.createdAt, this.taken] = [pool?.createdAt, false];
    this.taken ||= scene.isMarked && !pool.autoScale;
    this.watchNodes();
    this.notices.judge(storm);
    if (!pool || !this.taken) return;

    storm.check(
      8,
      scene.everHadStartTask || pool.startTask?.commandLine === THEIR_START_TASK.commandLine,
      'its own start task is gone',
    );
    if (!scene.isMarked && !pool.autoScale) {
      storm.check(9, origin.kind !== 'formula', 'it was handed back without its formula');
      const sizes = [origin.size, ...scene.otherSizes];
      storm.check(
        9,
        sizes.includes(nodesIn(pool.target)),
        `it was handed back at ${nodesIn(pool.target)} nodes, where it had ${sizes}`,
      );
      return;
    }
    const resumedUnheard = scene.outage?.since - scene.resumedAt < WATCHDOG_HEARS_WITHIN;
    const keepsSize = scene.mayBePaused || resumedUnheard || this.subject.hasWorkers;
    const abandoned = scene.outage !== undefined && this.now - scene.outage.since > LENT_WITHIN;
    storm.check(9, !abandoned || keepsSize || pool.autoScale !== undefined, 'nobody sizes it');

    const told = this.notices.someoneKnows(ABOUT_SOMETHING_ELSE);
    if (told) this.toldAt = this.now;
    // Once the cause that a notice named is gone, the nodes still need time to leave.
    const toldLately = this.now - this.toldAt <= (this.subject.timeToLeave ?? 10 * MINUTE);
    storm.check(
      10,
      toldLately || this.spareNodes(IDLE_TOLD_WITHIN) <= 0,
      'idle nodes are billed, and nobody was told',
    );
    storm.check(
      10,
      toldLately || !scene.isMarked || this.stuckFor() < WAITING_TOLD_WITHIN,
      'work cannot start, and nobody was told',
    );
  }

  private watchNodes() {
    const { nodes, rig } = this.scene;
    const backlog = this.subject.hasBacklog?.() ?? false;
    // A fixed size is the owner's affair, and so is what their formula buys for a task that cannot start.
    const ourDoing = this.taken && (this.scene.isMarked || (this.scene.pool?.autoScale && !workLeft(rig)));
    const idle = nodes
      .filter(({ runningTasks }) => ourDoing && !backlog && runningTasks === 0)
      .map(({ id }) => id);
    for (const id of this.idleSince.keys()) if (!idle.includes(id)) this.idleSince.delete(id);
    for (const id of idle) this.idleSince.set(id, this.idleSince.get(id) ?? this.now);

    const job = rig.model.listJobs().find(({ id }) => id === `${POOL}-job`);
    const waits =
      (job && rig.model.exactTaskCounts(job.id).tasks.active > 0) || (backlog && nodes.length === 0);
    const stuck =
      waits &&
      this.scene.isMarked &&
      nodes.length < (this.scene.scale.max ?? 1) &&
      nodes.length <= this.mostNodes;
    this.stuckSince = stuck ? (this.stuckSince ?? this.now) : undefined;
    this.mostNodes = nodes.length;
  }

  private stuckFor() {
    return this.now - (this.stuckSince ?? this.now);
  }

  /** The nodes above `min` that have been idle for this long. */
  private spareNodes(length: number) {
    const idle = [...this.idleSince.values()].filter((since) => this.now - since >= length).length;
    return idle - this.scene.scale.min;
  }

  private beforeWrite({ method, args }: Call) {
    const { scene, storm } = this;
    const { origin, pool, otherSizes } = scene;
    storm.check(
      8,
      origin.kind === 'empty' || scene.adoptAsked,
      `${method} on a running pool that nobody asked us to adopt`,
    );
    if (method !== 'resize' || !pool) return;
    // An empty pool is taken again unasked, and grows though its marks could not be written. That is no hand-back.
    if (scene.mode === 'enforce' && !scene.isMarked && nodesIn(pool.target) === 0) this.taken = false;
    storm.check(8, !origin.spot || args[1].dedicated === 0, 'dedicated nodes asked for a Spot pool');
    const asked = nodesIn(args[1]);
    const isTheirs = [origin.size, ...otherSizes].includes(asked);
    storm.check(
      scene.scale.max ? 3 : 8,
      asked <= this.cap || isTheirs,
      `${asked} nodes asked for, where the cap is ${this.cap}`,
    );
  }
}
