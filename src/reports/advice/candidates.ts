// Which setups are worth a replay. One takes seconds, so most sizes are ruled out by a quicker look.
import { HOUR, SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import { type GiveWay, pack } from './packing.js';
import { mostOf, type Question, taskCount } from './question.js';
import { holds, packed, preemptionOf, type Setup } from './setup.js';
import { type Node, nodeOf, otherNodes, sameFamily } from './sizes.js';
import { DEFAULT_DEMAND } from './trial.js';

/** Besides the pool's own. With its two fill types, that is three rounds of replays on two cores. */
const MOST_SHAPES = 4;

/** A size that looks dearer than the pool's own by more than this is not replayed. */
const ROUGHNESS = 1.03;

/** The largest share of the tasks that counts as a few. */
const FEW = 0.1;

const SPEEDS = [0, 0.25, 1];

/** Below this chance of ending before its node is preempted, a task holds up the work for too long. */
const LEAST_SURVIVAL = 0.1;

/** Without prices, only sizes of one family can be compared, and by their cores. */
function rateOf(question: Question, node: Node): number | undefined {
  const own = nodeOf(question);
  if (question.priceOf(own.vmSize)) return question.priceOf(node.vmSize)?.dedicated;
  return sameFamily(node, own) ? node.cores : undefined;
}

interface Shape {
  /** They replay alike. The cheapest comes first, then the one of the pool's own family if that is another. */
  nodes: [Node, ...Node[]];
  rate: number;
}

function shapesOf(question: Question, nodes: readonly Node[], tasks: readonly TraceTask[]): Shape[] {
  const memoryCounts = tasks.some(({ memoryGiB }) => memoryGiB);
  const isKin = (node: Node): boolean => sameFamily(node, nodeOf(question));
  const priced = nodes
    .flatMap((node) => {
      const rate = rateOf(question, node);
      return rate === undefined ? [] : { node, rate };
    })
    .sort((a, b) => a.rate - b.rate || Number(isKin(b.node)) - Number(isKin(a.node)));
  const shapes = new Map<string, Shape>();
  for (const { node, rate } of priced) {
    const key = `${node.slotsPerNode} ${memoryCounts && node.memoryGiB}`;
    if (!shapes.has(key)) shapes.set(key, { nodes: [node], rate });
    else if (isKin(node)) shapes.get(key)?.nodes.push(node);
  }
  return [...shapes.values()];
}

/** The pool's own size packed, and the most promising others. */
export async function sizeSetups(question: Question, giveWay?: GiveWay): Promise<Setup[]> {
  const { workloads, world } = question;
  const [own, tasks] = [nodeOf(question), workloads.flat()];
  const looks = [];
  for (const { nodes, rate } of shapesOf(question, [own, ...otherNodes(question, tasks)], tasks)) {
    let nodeSeconds = 0;
    for (const work of workloads) nodeSeconds += (await pack(work, nodes[0], giveWay)).nodeSeconds;
    looks.push({ nodes, cost: nodeSeconds * rate });
  }
  const ownLook = looks.find(({ nodes }) => nodes.includes(own));
  const others = looks
    .filter((look) => look !== ownLook && look.cost <= (ownLook?.cost ?? Infinity) * ROUGHNESS)
    .sort((a, b) => a.cost - b.cost)
    .slice(0, MOST_SHAPES);
  return [...(ownLook?.nodes ?? []), ...others.flatMap(({ nodes }) => nodes)]
    .map((node) => packed(node, question))
    .filter(({ node, fill }) => node !== own || fill !== world.fill);
}

/** The best smaller size for all but a few tasks. The two pools share the most cores as they need them. */
export async function splitSetup(question: Question, giveWay?: GiveWay): Promise<Setup | undefined> {
  const { workloads, scale } = question;
  const own = nodeOf(question);
  const tasks = workloads.flat().sort((a, b) => a.submitSeconds - b.submitSeconds);
  const anyWidth = tasks.map((task) => ({
    ...task,
    slots: 1,
    memoryGiB: task.memoryGiB && Number.MIN_VALUE,
  }));
  const smaller = otherNodes(question, anyWidth).filter(
    ({ cores }) => cores < own.cores && own.cores % cores === 0,
  );
  let best: { setup: Setup; cost: number } | undefined;
  for (const {
    nodes: [node],
    rate,
  } of scale.max > 1 ? shapesOf(question, smaller, tasks) : []) {
    const wideTasks = tasks.filter((task) => !holds(node, task));
    if (wideTasks.length === 0 || taskCount(wideTasks) > FEW * taskCount(tasks)) continue;
    const wide = await pack(wideTasks, own, giveWay);
    const narrow = await pack(
      tasks.filter((task) => holds(node, task)),
      node,
      giveWay,
    );
    const cost = narrow.nodeSeconds * rate + wide.nodeSeconds * (rateOf(question, own) ?? 0);
    const share = Math.round((scale.max * wide.peakSlots) / (wide.peakSlots + narrow.peakSlots));
    const wideMax = Math.min(scale.max - 1, Math.max(1, share));
    if (cost < (best?.cost ?? Infinity)) best = { setup: { ...packed(node, question), wideMax }, cost };
  }
  return best?.setup;
}

export function otherSpeeds({ scale }: Question): number[] {
  return SPEEDS.filter((speed) => speed !== (scale.demand ?? DEFAULT_DEMAND).speed);
}

export function whyNotSpot(question: Question): string | undefined {
  const { spot } = question.scale;
  if (spot && (spot.share ?? 1) === 1) return 'The pool runs on Spot nodes already.';
  const longestMs = mostOf(question.workloads.flat(), ({ durationSeconds }) => durationSeconds) * SECOND;
  const survival = (1 - preemptionOf(question, { allSpot: true })) ** (longestMs / HOUR);
  return survival < LEAST_SURVIVAL
    ? `Spot was not tried: a task of ${formatDuration(longestMs)} would seldom end before its node is preempted.`
    : undefined;
}
