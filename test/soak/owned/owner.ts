// What a pool's owner and their colleagues do to it.
import { BatchRefusal } from '../../../src/model/batch/index.js';
import { configText } from '../../support/rig.js';
import type { Dice } from '../dice.js';
import { NOTIFY } from '../notices.js';
import type { Storm } from '../storm.js';
import { POOL, type Scene, THEIR_START_TASK } from './scene.js';
import type { Subject } from './subjects.js';

export class Owner {
  /** Meets no faults, so that what the config says is never in doubt. */
  private readonly steadyApp;

  constructor(
    private readonly scene: Scene,
    private readonly subject: Subject,
    private readonly roll: Dice,
    private readonly storm: Storm,
  ) {
    this.steadyApp = scene.rig.app;
  }

  get config() {
    const { mode, scale, startTask } = this.scene;
    const { entry = {} } = this.subject;
    const pool = { mode, startTask, ...entry, scale: { ...scale, ...entry.scale } };
    this.scene.everHadStartTask ||= pool.startTask !== undefined;
    return { notify: NOTIFY, pools: mode === 'dropped' ? {} : { [POOL]: pool } };
  }

  async step() {
    const { roll, scene } = this;
    const deeds: [number, () => unknown][] = [
      [scene.isMarked ? 0.02 : 0.15, () => this.ask('adopt')],
      [0.015, () => this.ask('release')],
      [0.012, () => this.ask('pause')],
      [0.03, () => this.ask('resume')],
      [0.015, () => this.configure({ mode: roll.pick(['dropped', 'observe']) })],
      [scene.mode === 'enforce' ? 0 : 0.06, () => this.configure({ mode: 'enforce' })],
      [0.015, () => this.configure({ startTask: { commandLine: `setup ${roll.between(1, 3)}` } })],
      [0.012, () => this.resize()],
      [0.004, () => this.deletePool()],
      [0.3, () => this.makePool()],
    ];
    for (const [share, deed] of deeds) {
      try {
        if (roll.chance(share)) await deed();
      } catch (error) {
        if (!(error instanceof BatchRefusal)) throw error;
      }
    }
  }

  /** Through an instance that meets the faults, so that the command's own pass can crash. */
  async ask(verb: string) {
    const { scene } = this;
    scene.adoptAsked ||= verb === 'adopt';
    scene.mayBePaused ||= verb === 'pause';
    scene.rig.app = this.storm.faults.instances[0];
    const { status, body } = await scene.rig.api('POST', `/pools/${POOL}/${verb}`);
    if (verb === 'resume' && body.applied && scene.mayBePaused)
      [scene.mayBePaused, scene.resumedAt] = [false, scene.rig.clock.now()];
    this.storm.trace?.(`the owner asks to ${verb}: ${status} ${body.detail ?? ''}`);
  }

  async configure(change: Partial<Scene> = {}) {
    const { rig } = Object.assign(this.scene, change);
    rig.app = this.steadyApp;
    const { status, body } = await rig.api('PUT', '/config', configText(this.config));
    if (status >= 300) throw new Error(`The config was refused: ${JSON.stringify(body)}`);
    this.storm.trace?.(`the owner sets ${JSON.stringify(change)}`);
  }

  makePool() {
    const { rig, origin } = this.scene;
    if (rig.model.listPools().length === 0)
      rig.addPool(POOL, { startTask: THEIR_START_TASK, ...origin.body, ...this.subject.body });
  }

  private resize() {
    const { rig, origin, otherSizes } = this.scene;
    const size = this.roll.between(1, 6);
    rig.model.resize(POOL, origin.spot ? { spot: size } : { dedicated: size }, {
      deallocation: 'taskcompletion',
    });
    otherSizes.push(size);
    this.storm.trace?.(`someone resizes the pool to ${size}`);
  }

  private deletePool() {
    const { model } = this.scene.rig;
    const before = model.figures().tasksInterrupted;
    model.deletePool(POOL);
    this.scene.interruptedByOthers += model.figures().tasksInterrupted - before;
    this.storm.trace?.('someone deletes the pool');
  }
}
