// What every story of the simulation has: two instances under faults, a storm, and the calm after it.
import type { Rig } from '../support/rig.js';
import { Bill } from './bill.js';
import type { Dice } from './dice.js';
import { Faults } from './faults.js';
import { letTimePass } from './timers.js';

const CAUGHT_BUGS = ['DecisionFailed', 'StepFailed'];

const STORMY_STEPS = 70;
const STORMY_STEP = 10_000;
const CALM_STEP = 30_000;
const SETTLES_WITHIN = 4 * 3_600_000;

/** Shorter than Batch's, so that more happens in a run. */
const TIMINGS = { allocateMs: 15_000, bootMs: 25_000, removeMs: 20_000 };
const QUIRKS = [
  'rebootRefusedOutOfScheduling',
  'rebootEnablesScheduling',
  'rebootRefusedOnUnusable',
  'rebootRefusedOnStartTaskFailed',
  'schedulingNeedsReadyNode',
  'spotShortfallHoldsResize',
  'reuseNodeIds',
  'removalKeepsTargets',
  'shrinkPicksBusyNodes',
  'stoppedJobsCountNoActive',
];

/** Hears what the app journals. */
export type Trace = (line: string) => void;

/** A Batch in which each behaviour that Azure does not document is on or off by chance. */
export function chancyModel(seed: number, roll: Dice) {
  const quirks = Object.fromEntries(QUIRKS.map((quirk) => [quirk, roll.chance(0.5)]));
  return { seed, quirks, timings: TIMINGS };
}

export class Storm {
  readonly violations: string[] = [];
  readonly faults: Faults;
  private readonly bill: Bill;
  /** The story's own checks. */
  afterStep: () => unknown = () => {};

  constructor(
    private readonly rig: Rig,
    private readonly roll: Dice,
    readonly trace?: Trace,
  ) {
    this.faults = new Faults(rig, roll);
    this.bill = new Bill(rig);
  }

  get isClean() {
    return this.violations.length === 0;
  }

  check(rule: number | string, holds: boolean, otherwise: string) {
    if (!holds)
      this.violations.push(`rule ${rule}: ${otherwise}, at ${new Date(this.rig.clock.now()).toISOString()}`);
  }

  /** `meddle` is what the world does before each step. */
  async blow(meddle: () => unknown, step = STORMY_STEP) {
    for (let count = 0; count < STORMY_STEPS && this.isClean; count++) {
      await meddle();
      await this.step(step, this.roll.pick([[0], [0], [0], [1], [0, 1]]));
    }
    this.faults.rate = 0;
  }

  /** Runs until `unsettled` has no complaint three times in a row, since passing through is not settling. */
  async settle(
    unsettled: () => Promise<string | undefined> | string | undefined,
    beforeStep: () => unknown = () => {},
  ) {
    const since = this.rig.clock.now();
    for (let settledFor = 0; settledFor < 3 && this.isClean;) {
      await beforeStep();
      await this.step(CALM_STEP, [0]);
      const why = await unsettled();
      settledFor = why ? 0 : settledFor + 1;
      this.check('of settling', !why || this.rig.clock.now() - since < SETTLES_WITHIN, why);
    }
    const mismatch = this.isClean && this.rig.model ? await this.bill.mismatch() : undefined;
    this.check('of the ledger', !mismatch, mismatch);
  }

  /** With no instance, the app is dead. */
  async step(length: number, instances: number[]) {
    const { rig, faults } = this;
    faults.beginStep();
    rig.advance(length);
    letTimePass(length);
    const [first] = instances;
    await Promise.all([
      ...instances.map((slot) => faults.instances[slot].tick().catch(() => undefined)),
      first !== undefined &&
        rig.deliver({ receive: (delivery) => faults.instances[1 - first].receive(delivery) }),
    ]);
    await faults.usurper;
    // The loop catches an exception in one pool's decision or upkeep, so it would not fail the run by itself.
    const thrown = rig.journal.find(({ details }) => CAUGHT_BUGS.includes(details?.code));
    this.check(7, !thrown, `deciding ${thrown?.pool} threw: ${thrown?.reason}`);
    await this.afterStep();
    this.bill.afterStep(faults.lastFaultAt < rig.clock.now());
    for (const { time, pool, kind, reason, error } of rig.journal)
      this.trace?.(`${time} ${pool ?? ''} ${kind}: ${reason} ${error ?? ''}`);
    rig.journal.length = rig.calls.length = 0;
  }
}

/** Why a pool is not yet at rest with `min` nodes in service. */
export function notAtRest(rig: Rig, id: string, min: number): string | undefined {
  if (!rig.model.listPools().some((pool) => pool.id === id)) return `${id} is not there`;
  const working = rig.model.listNodes(id).filter(({ state }) => state !== 'preempted');
  if (working.length !== min) return `${id} has ${working.length} nodes where min is ${min}`;
  if (working.some((node) => node.state !== 'idle' || !node.schedulingEnabled))
    return `a node of ${id} is not in service`;
  return rig.model.getPool(id).allocation === 'steady' ? undefined : `${id} is not steady`;
}

export function workLeft(rig: Rig): string | undefined {
  const { counts } = rig.broker.describe('requests');
  if (counts.active + counts.scheduled > 0) return 'messages are waiting';
  const { tasksAdded, tasksCompleted } = rig.model.figures();
  return tasksCompleted < tasksAdded ? `${tasksAdded - tasksCompleted} tasks have not run` : undefined;
}
