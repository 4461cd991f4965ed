// The steps that size a pool or a target: ask its policy, then apply everything else that has a say. Pure.
import type { PoolConfig } from '../config/config.js';
import type { DemandSettings } from '../config/demand.js';
import type { NodeCounts } from '../core/batch.js';
import type { Floor } from '../core/floor.js';
import { NO_NODES } from '../core/node-counts.js';
import { plural } from '../core/text.js';
import type { Backlog } from '../signals/backlog.js';
import { atMost, holdWhileUnknown, raisedTo, withinBounds } from './facts/bounds.js';
import type { DesiredSize } from './facts/desired-size.js';
import type { NodeInventory } from './facts/inventory.js';
import { followFormula, type FormulaMemory, type FormulaView, sampleRetention } from './formula-policy.js';
import {
  advanceReservations,
  reservationConditions,
  type ReservationState,
  reservedFloors,
} from './reservations.js';
import { recordSample, type Sample, type SampleHistory } from './samples.js';
import { scheduledBounds } from './schedules.js';
import { protectWorkers } from './workers.js';

/** A pool or a target, as this pass sees it. */
export interface Subject {
  config: Pick<PoolConfig, 'scale' | 'policy' | 'addedSpotShare'>;
  slotsPerNode: number;
  /** The size that it keeps while data is unknown or workers are busy. */
  present: NodeCounts;
  inventory?: NodeInventory;
  backlog: Backlog;
  sample: Sample;
  /** The slots that work needs, where that is known. */
  demand: number | undefined;
  /** How long before a reservation its nodes are ordered. */
  leadTime: number;
  now: number;
  sizeOnDemand(settings: DemandSettings): DesiredSize;
  formulaView: FormulaView;
}

type Memory = ReservationState & { samples?: SampleHistory; formula?: FormulaMemory };

export function exactly(nodes: number, reason: string, spotShare?: number): DesiredSize {
  return {
    nodes: raisedTo(NO_NODES, nodes, spotShare),
    reason,
    drainAbove: nodes,
    unknown: [],
    conditions: [],
  };
}

export function applyPolicy(subject: Subject, before: Memory): { desired: DesiredSize; memory: Memory } {
  const { policy, scale } = subject.config;
  const samples = recordSample(before.samples, subject.sample, subject.now, sampleRetention(policy));
  const memory = { samples, ...advanceReservations(before, { ...subject, scale }), formula: undefined };
  if (policy.kind === 'demand') return { desired: subject.sizeOnDemand(policy.settings), memory };
  if (policy.kind === 'fixed')
    return { desired: exactly(policy.nodes, `fixed at ${plural(policy.nodes, 'node')}`), memory };
  const view = { ...subject, ...subject.formulaView(policy.formula) };
  const { desired, memory: formula } = followFormula(policy.formula, view, samples, before.formula);
  return { desired, memory: { ...memory, formula } };
}

/** What a pool or a target adds to the limits that both have. */
interface OwnLimits {
  /** How long before a schedule its nodes are ordered. */
  scheduleLead: number;
  workersMayWork: boolean;
  /** Workers keep no more nodes than this. */
  mostForWorkers?: number;
  floors: readonly Floor[];
  /** Has its say after the workers, and before the bounds. */
  adjust?(desired: DesiredSize): DesiredSize;
  ceiling?(scheduled: Floor): Floor;
}

export interface Bounded {
  desired: DesiredSize;
  /** The fewest and the most nodes that the bounds in force allow. */
  minimum: number;
  limit: number;
}

/** Workers, unknown data, schedules, the backlog's fallbacks and reservations raise the size. The ceiling has the last word. */
export function applyLimits(asked: DesiredSize, subject: Subject, memory: Memory, own: OwnLimits): Bounded {
  const { config, slotsPerNode, present, inventory, backlog, now } = subject;
  const { workers } = config.scale;
  const kept = atMost(present, own.mostForWorkers ?? Infinity);
  let desired = workers ? protectWorkers(asked, workers, kept, own.workersMayWork, backlog) : asked;
  if (memory.reservations)
    desired = { ...desired, conditions: [...desired.conditions, ...reservationConditions(memory, now)] };
  desired = holdWhileUnknown(own.adjust?.(desired) ?? desired, present);
  const scheduled = scheduledBounds(config.scale, now, own.scheduleLead);
  const reserved = reservedFloors(memory, slotsPerNode, inventory, now);
  const floors = [...scheduled.floors, ...backlog.floors, ...reserved, ...own.floors];
  const ceiling = own.ceiling?.(scheduled.ceiling) ?? scheduled.ceiling;
  return {
    desired: withinBounds(desired, floors, ceiling, config.addedSpotShare),
    minimum: Math.max(0, ...scheduled.floors.map(({ nodes }) => nodes)),
    limit: ceiling.nodes,
  };
}
