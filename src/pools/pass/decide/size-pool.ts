// The size that one pool should have: what its policy asks for, within its bounds, split by kind of node.
import type { PoolConfig } from '../../../config/config.js';
import type { DemandSettings } from '../../../config/demand.js';
import { isoTime, MINUTE } from '../../../core/clock.js';
import type { Floor } from '../../../core/floor.js';
import { NO_NODES, total } from '../../../core/node-counts.js';
import { plural } from '../../../core/text.js';
import { type DemandMemory, demandPolicy, leadTime, learn } from '../../../scaling/demand/index.js';
import { atMost, raisedTo, withinBounds } from '../../../scaling/facts/bounds.js';
import type { DesiredSize, Situation } from '../../../scaling/facts/desired-size.js';
import { type NodeInventory, presentSize, takeInventory } from '../../../scaling/facts/inventory.js';
import { isBusy } from '../../../scaling/facts/node-states.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import { forecastFloor, learnPatterns } from '../../../scaling/forecast/index.js';
import { formulaViewOfPool } from '../../../scaling/formula-policy.js';
import { applyLimits, applyPolicy, type Bounded, exactly, type Subject } from '../../../scaling/pipeline.js';
import { sampleOfPool } from '../../../scaling/samples.js';
import { ceilingAt } from '../../../scaling/schedules.js';
import { planSpot, usableSize, watchSpot } from '../../../scaling/spot.js';
import { measureWork } from '../../../scaling/work/index.js';
import { type ChangeAtHand, leaveFor, TRADE } from '../../../scaling/worker-waits.js';
import { quietSince, sizeForWorkerTasks, workersMayWork } from '../../../scaling/workers.js';
import { measureBacklog } from '../../../signals/backlog.js';
import type { SignalReading } from '../../../signals/reading.js';
import { withinSpentBudget } from '../../budgets/limit.js';
import type { Standing } from '../../budgets/standing.js';
import { spotShareOf } from '../../ownership/entries.js';
import { needsTrialNode } from '../../rollout/trial.js';
import type { PoolState } from '../../state/state.js';
import { withRoomForWorkers, withShrinkWaiting } from './workers.js';

/** A pool, the size that it should have, and its state with this pass's lessons in it. */
export interface SizedPool {
  snapshot: PoolSnapshot;
  situation: Situation;
  desired: DesiredSize;
  state: PoolState;
  /** Nodes that get quota before any pool's priority counts. */
  minimum: number;
  /** No pin or floor holds it above what its policy asks for, so a node that empties can go. */
  followsPolicy: boolean;
  /** What is left of the account's allowance for consolidation in this pass. */
  newCordonsAllowed?: number;
  /** More dedicated nodes that may be bought in Spot's place. */
  fallbackLeft: number;
  /** It has dedicated nodes where it could have Spot ones. */
  tradeDue?: boolean;
  /** It has more nodes with queue workers than a pin or a `max` allows. */
  shrink?: ChangeAtHand;
}

/** A resize may be in the way, and nodes do not all come on time. */
const SCHEDULE_MARGIN = 2 * MINUTE;

/** A pool without `spot` may have Spot nodes from before. Their tasks need no other node. */
function busySpotNodes({ config, info, inventory }: Situation): number {
  if (config.scale.spot || info.current.spot === 0) return 0;
  if (!inventory || config.scale.workers?.runAs === 'daemons') return info.current.spot;
  return inventory.ready.filter((node) => !node.dedicated && isBusy(node)).length;
}

function sizeOnDemand(settings: DemandSettings, situation: Situation, memory: DemandMemory): DesiredSize {
  const { config, inventory, work, backlog } = situation;
  const { nodes, reason } =
    config.scale.workers?.runAs === 'tasks'
      ? sizeForWorkerTasks(situation)
      : demandPolicy(settings, situation, memory);
  // Nodes that someone else took out of scheduling are in the pool, and do none of its work.
  const size = Math.max(nodes, work.widestTask > 1 ? work.widestTask : 0) + (inventory?.foreign.length ?? 0);
  const spot = Math.min(size, busySpotNodes(situation));
  const unknown = backlog.unknown.length > 0 ? [...work.unknown, ...backlog.unknown] : work.unknown;
  return { nodes: { dedicated: size - spot, spot }, reason, drainAbove: Infinity, unknown, conditions: [] };
}

function subjectOf(situation: Situation, memory: DemandMemory): Subject {
  const { config, info, inventory, work, backlog } = situation;
  const isKnown = work.unknown.length + backlog.unknown.length === 0;
  return {
    ...situation,
    slotsPerNode: info.slotsPerNode,
    // Under `spot` the kinds are chosen afterwards, so only the total is held here.
    present: config.scale.spot
      ? { dedicated: total(usableSize(situation)), spot: 0 }
      : presentSize(info, inventory),
    sample: sampleOfPool(situation),
    demand: isKnown ? work.runningSlots + work.waitingSlots + backlog.slots : undefined,
    leadTime: leadTime(memory),
    sizeOnDemand: (settings) => sizeOnDemand(settings, situation, memory),
    formulaView: (formula) => formulaViewOfPool(situation, formula),
  };
}

function pinned(
  policySize: DesiredSize,
  pin: NonNullable<PoolState['pin']>,
  situation: Situation,
  state: PoolState,
): Bounded {
  const { config, info, inventory } = situation;
  const reason = `pinned at ${plural(pin.nodes, 'node')} by ${pin.by} until ${isoTime(pin.until)}`;
  const deallocation = policySize.deallocation === 'retaineddata' ? policySize.deallocation : undefined;
  const desired: DesiredSize = { ...exactly(pin.nodes, reason, config.addedSpotShare), deallocation };
  if (
    situation.workersMayWork &&
    config.scale.workers?.runAs === 'daemons' &&
    !leaveFor(state.workerWaits, TRADE)
  ) {
    // A pin names a size, which is no leave to swap workers for nodes of the other kind.
    desired.nodes = raisedTo(
      atMost(presentSize(info, inventory), pin.nodes),
      pin.nodes,
      config.addedSpotShare,
    );
    desired.idleMayBeWorking = true;
  }
  return {
    desired: withinBounds(desired, [], { nodes: config.scale.max, why: 'max' }),
    minimum: pin.nodes,
    limit: Math.min(pin.nodes, config.scale.max),
  };
}

function withTrialNode(desired: DesiredSize, config: PoolConfig, { rollout }: PoolState): DesiredSize {
  if (total(desired.nodes) > 0 || !needsTrialNode(rollout)) return desired;
  const reason = `${desired.reason}; raised to 1 to try revision ${rollout?.goal.id}`;
  return { ...desired, nodes: raisedTo(NO_NODES, 1, spotShareOf(config)), reason };
}

function withinLimits(asked: DesiredSize, subject: Subject, situation: Situation, state: PoolState): Bounded {
  const forecast = state.forecast && forecastFloor(state.forecast, situation.now);
  // Leave for a trade lets the old nodes go, and the pool still keeps the size that it had.
  const tradedSize = leaveFor(state.workerWaits, TRADE)?.nodes;
  return applyLimits(asked, subject, state, {
    scheduleLead: subject.leadTime + SCHEDULE_MARGIN,
    workersMayWork: situation.workersMayWork === true,
    mostForWorkers: tradedSize,
    floors: forecast?.floors ?? [],
    adjust: (desired) => ({
      ...withTrialNode(desired, situation.config, state),
      ...(tradedSize !== undefined && { idleMayBeWorking: undefined }),
      ...(forecast && { conditions: [...desired.conditions, ...forecast.conditions] }),
    }),
  });
}

/** Most nodes that could work at once just now. */
function roomFor(
  { scale }: PoolConfig,
  inventory: NodeInventory | undefined,
  quota: Floor | undefined,
  now: number,
): Floor {
  const ceiling = ceilingAt(scale, now);
  const room = quota && quota.nodes < ceiling.nodes ? quota : ceiling;
  const foreign = inventory?.foreign.length ?? 0;
  if (foreign === 0) return room;
  const why = `${room.why}, less ${plural(foreign, 'node')} out of scheduling,`;
  return { nodes: Math.max(0, room.nodes - foreign), why };
}

/** @param quotaRoom most nodes that the account's quota and budget let this pool have */
export function sizePool(
  entry: PoolConfig,
  snapshot: PoolSnapshot,
  queues: readonly SignalReading[],
  before: PoolState,
  now: number,
  quotaRoom?: Floor,
  spentBudget?: Standing,
): SizedPool {
  const { info, nodes } = snapshot;
  const { workers } = entry.scale;
  const backlog = measureBacklog(entry.scale, queues);
  const quiet = workers && quietSince(workers, before.quietSince, backlog, now);
  const mayWork = workersMayWork(workers, quiet, backlog, now);
  const config = mayWork ? withRoomForWorkers(entry, info) : entry;
  const startLimits = { repair: config.repair, now };
  const inventory = nodes.known ? takeInventory(nodes.value, before.cordons, startLimits) : undefined;
  const bounds = { maxNodes: config.scale.max, room: roomFor(config, inventory, quotaRoom, now) };
  const { memory: workMemory, ...work } = measureWork(snapshot, inventory, before.work, bounds, now);
  const announced = before.recount !== undefined;
  const situation: Situation = {
    config,
    info,
    price: snapshot.price,
    inventory,
    work,
    backlog,
    announced,
    workersMayWork: mayWork,
    now,
  };
  const { scale, policy } = config;
  const demand = learn(before.demand, situation);
  const subject = subjectOf(situation, demand);
  const { desired, memory } = applyPolicy(subject, before);
  const forecast = scale.forecast ? learnPatterns(before.forecast, situation, subject.leadTime) : undefined;
  const state: PoolState = {
    ...before,
    ...memory,
    demand,
    forecast,
    spot: undefined,
    work: workMemory,
    quietSince: quiet,
  };
  const { limit, ...size } = state.pin
    ? pinned(desired, state.pin, situation, state)
    : withinSpentBudget(withinLimits(desired, subject, situation, state), spentBudget, subject.present);
  const followsPolicy = !state.pin && total(size.desired.nodes) <= total(desired.nodes);
  const sized = { snapshot, situation, state, ...size, followsPolicy, fallbackLeft: 0 };
  if (!scale.spot) return withShrinkWaiting(sized, limit);

  state.spot = watchSpot(before.spot, situation);
  // Without a share, a formula chooses the kinds itself, and any other policy asks for Spot alone.
  const share = scale.spot.share ?? (policy.kind === 'formula' && !state.pin ? undefined : 1);
  const hadFallenBack = before.status?.conditions.some(({ code }) => code === 'SpotFallback');
  const split = planSpot(size.desired, scale.spot, share, state.spot, situation, hadFallenBack);
  return withShrinkWaiting({ ...sized, ...split }, limit);
}
