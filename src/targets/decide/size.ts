// A target's size: what its policy wants, within the bounds, and the next step towards that.
import type { TargetConfig } from '../../config/config.js';
import type { DemandSettings } from '../../config/demand.js';
import type { ScaleSettings } from '../../config/scale.js';
import { HOUR, isoTime, MINUTE } from '../../core/clock.js';
import type { Floor } from '../../core/floor.js';
import type { Condition } from '../../core/journal.js';
import { escalated } from '../../core/lasting.js';
import { KINDS } from '../../core/ports/target-kinds.js';
import type { TargetSize } from '../../core/ports/targets.js';
import { plural } from '../../core/text.js';
import type { DesiredSize } from '../../scaling/facts/desired-size.js';
import { unknownParts } from '../../scaling/formula-policy.js';
import { applyLimits, applyPolicy, type Bounded, exactly, type Subject } from '../../scaling/pipeline.js';
import { withBacklog } from '../../scaling/samples.js';
import { isQuiet, quietSince, workersMayWork } from '../../scaling/workers.js';
import { type Backlog, describeParts, measureBacklog } from '../../signals/backlog.js';
import type { Plan, TargetState, Write } from '../state/state.js';

/** How long before a schedule or reservation its nodes are ordered. These services take minutes to add one. */
const LEAD_TIME = 10 * MINUTE;

interface SizePlan extends Plan {
  wanted: number;
  reason: string;
}

function sizeOnDemand(
  { headroom = { count: 0 } }: DemandSettings,
  backlog: Backlog,
  slotsPerNode: number,
): DesiredSize {
  const needed = Math.ceil(backlog.slots / slotsPerNode);
  const spare = 'count' in headroom ? headroom.count : Math.ceil(needed * headroom.share);
  const waiting = describeParts(backlog);
  const need =
    waiting.length > 0 ? `${plural(needed, 'node')} for ${waiting.join(' and ')}` : 'no backlog is seen';
  return {
    ...exactly(needed + spare, spare > 0 ? `${need}, and ${spare} spare` : need),
    unknown: backlog.unknown,
  };
}

/** The service's own bounds count as well as ours. */
function ceilingWithin(ceiling: Floor, { least, most }: TargetSize): Floor {
  if (ceiling.nodes < least.nodes) return least;
  return most && most.nodes < ceiling.nodes ? most : ceiling;
}

/**
 * We cannot see what runs on the nodes, so they go a few at a time, and only after being spare for a while.
 * No step ends above `max`, so the first one after `max` was lowered may be larger.
 */
function nextStep(
  config: TargetConfig,
  { present, wanted, max }: { present: number; wanted: number; max: number },
  spareSince: number,
  now: number,
): { nodes: number; note: string } {
  if (wanted >= present) return { nodes: wanted, note: '' };
  const { coolDown, step = KINDS[config.kind].scaleInStep ?? Infinity } = config.scaleIn;
  if (now < spareSince + coolDown)
    return { nodes: present, note: `; cooling down until ${isoTime(spareSince + coolDown)}` };
  const nodes = Math.max(wanted, present - step);
  if (nodes > max) return { nodes: max, note: `; going to max, ${max}, in one step` };
  return { nodes, note: nodes > wanted ? `; giving up ${plural(step, 'node')} at a time` : '' };
}

function resize(
  size: TargetSize,
  present: number,
  nodes: number,
  ceiling: number,
  reason: string,
): Write | undefined {
  const max = size.max === undefined ? undefined : Math.max(1, nodes, ceiling);
  if (nodes === present && nodes === size.nodes && max === size.max) return undefined;
  const summary =
    max === undefined
      ? `resize from ${present} to ${plural(nodes, 'node')}`
      : `move minNodeCount from ${present} to ${nodes}, with maxNodeCount ${max}`;
  return { change: { kind: 'resize', nodes, max }, summary, reason };
}

function boundsConflict({ max }: ScaleSettings, { least }: TargetSize): Condition[] {
  const message = `Its max, ${max}, is below ${least.why}, ${least.nodes}, so its size is left alone. Raise max.`;
  return max < least.nodes ? [{ code: 'BoundsConflict', message, needsPerson: true }] : [];
}

function workersCondition(keptSince: number | undefined, spare: number, now: number): Condition[] {
  if (keptSince === undefined || now - keptSince < HOUR) return [];
  const message =
    `It keeps ${plural(spare, 'spare node')}, because its queues or signals have not been quiet since ${isoTime(keptSince)}. ` +
    'The only way to go ahead on a target is to lower `scale.max`, which interrupts the workers on the nodes that go. If no node takes work from them, set `scale.workers.runAs` to `none`.';
  return [{ code: 'WaitingForWorkers', message, needsPerson: true }];
}

/** @param present the size that is a fact, which `size` need not be */
export function planSize(
  config: TargetConfig,
  size: TargetSize,
  present: number,
  state: TargetState,
  now: number,
): SizePlan | undefined {
  const { scale, policy, slotsPerNode } = config;
  if (!scale || !policy) return undefined;
  const backlog = measureBacklog(scale, state.queues ?? []);
  const nodesNow = { dedicated: present, spot: 0 };
  const subject: Subject = {
    config: { scale, policy },
    slotsPerNode,
    present: nodesNow,
    backlog,
    sample: withBacklog(
      { metrics: ['CurrentDedicatedNodes'], values: [state.unreadable ? null : present] },
      backlog,
    ),
    demand: backlog.unknown.length === 0 ? backlog.slots : undefined,
    leadTime: LEAD_TIME,
    now,
    sizeOnDemand: (settings) => sizeOnDemand(settings, backlog, slotsPerNode),
    formulaView: (formula) => ({
      config: { policy, scale: { ...scale, min: Math.max(scale.min, size.least.nodes) } },
      actual: nodesNow,
      current: nodesNow,
      unknown: unknownParts(formula, backlog),
    }),
  };
  const { desired: asked, memory } = applyPolicy(subject, state);

  const { workers } = scale;
  const quiet = workers && quietSince(workers, state.quietSince, backlog, now);
  const busy = workers !== undefined && !isQuiet(workers, quiet, now);
  const hardMax = ceilingWithin({ nodes: scale.max, why: 'max' }, size);
  const bounded = (waits: boolean): Bounded =>
    applyLimits(asked, subject, memory, {
      scheduleLead: LEAD_TIME,
      workersMayWork: waits,
      floors: [size.least],
      ceiling(scheduled) {
        const ceiling = ceilingWithin(scheduled, size);
        if (!waits || present <= ceiling.nodes) return ceiling;
        // A schedule's max waits for workers, and only stops growth meanwhile. The target's own max does not wait.
        return present > hardMax.nodes
          ? hardMax
          : { nodes: present, why: `${ceiling.why}, which waits for workers` };
      },
    });
  const [{ desired }, onceQuiet] = [bounded(busy), bounded(false)];
  const kept = desired.nodes.dedicated - onceQuiet.desired.nodes.dedicated;
  const keptSince = kept > 0 ? (state.keptSince ?? now) : undefined;
  const conflict = boundsConflict(scale, size);
  const wanted = conflict.length > 0 ? present : desired.nodes.dedicated;
  const spareSince = wanted < present && !state.unreadable ? (state.spareSince ?? now) : undefined;
  const step = nextStep(config, { present, wanted, max: scale.max }, spareSince ?? now, now);
  // An old count holds up the step and not the cool-down, which may be longer than a count holds.
  const awaitsCount =
    step.nodes < present && present <= hardMax.nodes && workersMayWork(workers, quiet, backlog, now);
  const { nodes, note } = awaitsCount
    ? { nodes: present, note: '; waiting for a fresh count of its queues' }
    : step;
  const reason =
    conflict.length > 0
      ? `its max is below ${size.least.why}, so its size is left alone`
      : desired.reason + note + (busy && nodes < present ? '; a lower max interrupts queue workers' : '');
  const { conditions, troubledSince } = escalated(
    [...backlog.conditions, ...desired.conditions],
    state.troubledSince,
    now,
  );
  return {
    wanted,
    reason,
    // While it cools down above `max`, any write would have to repeat the present size.
    write:
      conflict.length > 0 || nodes > scale.max
        ? undefined
        : resize(size, present, nodes, onceQuiet.limit, reason),
    conditions: [...conflict, ...conditions, ...workersCondition(keptSince, kept, now)],
    remember: { ...memory, spareSince, quietSince: quiet, keptSince, troubledSince },
  };
}
