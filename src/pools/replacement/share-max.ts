// How the two pools of a replacement share one `max`. Each gets a config entry of its own for the pass, and is
// then sized, given quota and drained like any other pool.
import type { PoolConfig } from '../../config/config.js';
import { MINUTE } from '../../core/clock.js';
import { isBusy } from '../../scaling/facts/node-states.js';
import type { JobSnapshot, PoolSnapshot } from '../../scaling/facts/snapshot.js';
import type { Replacing } from '../lineage/state.js';
import { nodesHeld, type ReplacementContext } from './context.js';
import { chooseJobsToMove, moveOf } from './job-order.js';
import { canarySize } from './successor.js';

/** Around the time when a job is expected to be free, the successor has nodes ready for it. */
const READY_BEFORE = 5 * MINUTE;
const READY_AFTER = 10 * MINUTE;

interface Entries {
  /** For the pool that has the name in the config: the old pool while proving, and the successor once jobs move. */
  main: PoolConfig;
  other?: PoolConfig;
}

/** The entry for the second pool of a replacement. It gets no rollouts and no repairs. */
export function otherEntry(config: PoolConfig, id: string): PoolConfig {
  return {
    ...config,
    id,
    startTask: undefined,
    definition: undefined,
    overlay: undefined,
    certificates: [],
    repair: { ...config.repair, enabled: false },
    scale: { ...config.scale, min: 0, schedules: [], forecast: false },
  };
}

/** The entry with its `max` lowered to `most`, and its `min` raised to `least`. */
function within(config: PoolConfig, most: number, least = 0): PoolConfig {
  const { scale } = config;
  const max = Math.max(0, most);
  return { ...config, scale: { ...scale, max, min: Math.min(max, Math.max(scale.min, least)) } };
}

/** The nodes for the jobs' waiting tasks and, with `running`, for their running tasks too. */
function nodesFor(jobs: readonly JobSnapshot[], pool: PoolSnapshot | undefined, running = false): number {
  const slots = jobs.reduce(
    (sum, { counts }) =>
      counts.known ? sum + counts.value.slots.active + (running ? counts.value.slots.running : 0) : sum,
    0,
  );
  return Math.ceil(slots / (pool?.info.slotsPerNode ?? 1));
}

function jobsOf(pool: PoolSnapshot | undefined): readonly JobSnapshot[] {
  return pool?.jobs.known ? pool.jobs.value : [];
}

/** The successor gets a few nodes to show that it works, and the old pool gets the rest of `max`. */
function whileProving(config: PoolConfig, { main }: ReplacementContext, other: PoolSnapshot): Entries {
  const { max, spot } = config.scale;
  const nodes = canarySize(config);
  const entry = otherEntry(config, other.info.id);
  // A formula that uses only Spot may do so because the account has no dedicated quota.
  const onlySpot = main !== undefined && main.info.target.spot > 0 && main.info.target.dedicated === 0;
  const canary: PoolConfig = {
    ...entry,
    priority: config.priority + 1,
    policy: { kind: 'fixed', nodes },
    scale: {
      ...entry.scale,
      queues: new Map(),
      signals: new Map(),
      workers: undefined,
      spot: spot ?? (onlySpot ? { fallback: 0 } : undefined),
    },
  };
  return {
    main: within(config, max - Math.max(nodes, nodesHeld(other))),
    other: within(canary, Math.min(nodes, max - nodesHeld(main)), nodes),
  };
}

/** The nodes that the old pool can use for the jobs that stay on it. */
function needOfOld(config: PoolConfig, old: PoolSnapshot, staying: readonly JobSnapshot[]): number {
  if (!old.nodes.known || !old.jobs.known) return nodesHeld(old);
  if (staying.length === 0) return 0;
  // The demand policy sheds idle nodes by itself, and knows better when to.
  const kept = config.policy.kind === 'demand' ? nodesHeld(old) : old.nodes.value.filter(isBusy).length;
  return kept + nodesFor(staying, old);
}

function whileMoving(
  config: PoolConfig,
  { moves }: Replacing,
  context: ReplacementContext,
  old: PoolSnapshot,
): Entries {
  const { main, now } = context;
  const { max } = config.scale;
  const arriving = jobsOf(old).filter(({ info }) => {
    const move = moveOf(moves, info);
    return move?.resume && now >= move.readyAt - READY_BEFORE && now < move.readyAt + READY_AFTER;
  });
  const ready = nodesFor(arriving, main);
  const active = jobsOf(main).filter(({ info }) => info.state === 'active');
  // Where both pools have work, neither may take more than half from the other.
  const claimOfNew = Math.min(Math.floor(max / 2), ready + nodesFor(active, main, true));
  const staying = chooseJobsToMove(old, moves, context).staying.map(({ job }) => job);
  const shareOfOld = Math.min(needOfOld(config, old, staying), max - claimOfNew);
  return {
    main: within(config, max - Math.max(shareOfOld, nodesHeld(old)), ready),
    other: within(otherEntry(config, old.info.id), Math.min(shareOfOld, max - nodesHeld(main))),
  };
}

/** Whether the replacement cannot go on until nodes have left. */
export function nodesMustLeave(
  { replacement: { stage, keepId } }: Replacing,
  mainEntry: PoolConfig,
  { main, other }: ReplacementContext,
): boolean {
  if (keepId) return nodesHeld(main) > 0;
  const proving = stage === 'creating' || stage === 'proving';
  return proving ? nodesHeld(main) > mainEntry.scale.max : nodesHeld(other) > 0;
}

export function entriesFor(lineage: Replacing, config: PoolConfig, context: ReplacementContext): Entries {
  const { stage } = lineage.replacement;
  const { other, onHold } = context;
  if (stage === 'emptying') return { main: { ...config, scale: { ...config.scale, min: 0, max: 0 } } };
  if (!other) return { main: config };
  const entries =
    stage === 'creating' || stage === 'proving'
      ? whileProving(config, context, other)
      : whileMoving(config, lineage, context, other);
  return onHold && entries.other ? { ...entries, other: { ...entries.other, mode: 'observe' } } : entries;
}
