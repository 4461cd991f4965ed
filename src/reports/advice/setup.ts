// One way to run the work, and the replays that tell what it costs.
import type { ScaleSettings } from '../../config/scale.js';
import type { FillType } from '../../core/batch.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import type { Question } from './question.js';
import { type Node, nodeOf } from './sizes.js';
import { DEFAULT_DEMAND, type Trial } from './trial.js';

/** Of Spot nodes, each hour, unless the question has a rate of its own. */
const USUAL_PREEMPTION = 0.05;

export interface Setup {
  node: Node;
  fill: FillType;
  speed?: number;
  allSpot?: boolean;
  /** Tasks that `node` cannot hold stay on this many nodes of the present size, in a pool of their own. */
  wideMax?: number;
}

export function currentSetup(question: Question): Setup {
  return { node: nodeOf(question), fill: question.world.fill };
}

/** The fill type means nothing on a node of one slot. */
export function packed(node: Node, { world }: Question): Setup {
  return { node, fill: node.slotsPerNode > 1 ? 'pack' : world.fill };
}

export function holds({ slotsPerNode, memoryGiB = Infinity }: Node, task: TraceTask): boolean {
  return (task.slots ?? 1) <= slotsPerNode && (task.memoryGiB ?? 0) <= memoryGiB;
}

export function preemptionOf({ world }: Question, { allSpot }: Pick<Setup, 'allSpot'>): number {
  return world.preemptionPerHour || (allSpot ? USUAL_PREEMPTION : 0);
}

/** The pool's settings, with each count of nodes changed so that it stands for the same cores. */
export function scaleOf(
  { scale, cores }: Question,
  { node, speed, allSpot, wideMax = 0 }: Setup,
): ScaleSettings {
  const max = ((scale.max - wideMax) * cores) / node.cores;
  const nodes = (count: number): number => Math.min(max, Math.ceil((count * cores) / node.cores));
  const { headroom, speed: ownSpeed } = scale.demand ?? DEFAULT_DEMAND;
  const spot = scale.spot && { ...scale.spot, fallback: nodes(scale.spot.fallback) };
  return {
    ...scale,
    formula: undefined,
    fixed: undefined,
    max,
    min: nodes(scale.min),
    demand: {
      speed: speed ?? ownSpeed,
      headroom: headroom && 'count' in headroom ? { count: nodes(headroom.count) } : headroom,
    },
    spot: allSpot ? { share: 1, fallback: spot?.fallback ?? 0 } : spot,
    schedules: scale.schedules.map((schedule) => ({
      ...schedule,
      min: schedule.min && nodes(schedule.min),
      max: schedule.max && nodes(schedule.max),
    })),
  };
}

/** Nothing is kept warm for the few wide tasks. */
export function wideScaleOf(question: Question, max: number): ScaleSettings {
  const scale = scaleOf(question, currentSetup(question));
  const { speed } = scale.demand ?? DEFAULT_DEMAND;
  return { ...scale, min: 0, max, demand: { speed }, schedules: [] };
}

export interface Part extends Trial {
  node: Node;
  /** Parts with the same key replay alike, and differ only in price. */
  key: string;
}

/** One for each pool that the setup has. */
export function partsOf(question: Question, setup: Setup): Part[] {
  const { node, wideMax } = setup;
  const preemptionPerHour = preemptionOf(question, setup);
  return question.workloads.flatMap((all, workload) => {
    const part = ({ node, fill }: Setup, scale: ScaleSettings, tasks: readonly TraceTask[]): Part => {
      const { vmSize, slotsPerNode, memoryGiB } = node;
      const room = [slotsPerNode, tasks.some((task) => task.memoryGiB) && memoryGiB];
      return {
        node,
        tasks,
        scale,
        world: { ...question.world, vmSize, slotsPerNode, memoryGiB, fill, preemptionPerHour },
        key: JSON.stringify([workload, tasks.length, room, fill, scale, preemptionPerHour]),
      };
    };
    if (wideMax === undefined) return part(setup, scaleOf(question, setup), all);
    return [
      part(
        setup,
        scaleOf(question, setup),
        all.filter((task) => holds(node, task)),
      ),
      part(
        packed(nodeOf(question), question),
        wideScaleOf(question, wideMax),
        all.filter((task) => !holds(node, task)),
      ),
    ].filter(({ tasks }) => tasks.length > 0);
  });
}
