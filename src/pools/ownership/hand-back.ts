// Gives a pool back, for good or on loan: its nodes in scheduling, and someone else sizing it.
// The app, the command line and the watchdog all come here. Any of them can finish what another began.
import type { PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { AzureError, isFailure } from '../../core/errors.js';
import { KINDS, NO_NODES, sameCounts, total } from '../../core/node-counts.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { attempt } from '../../core/reading.js';
import { listSome, sameName } from '../../core/text.js';
import { blocksSubmitters } from '../../scaling/resize-errors.js';
import { resizeTimeoutOf } from '../calls/resize-timeout.js';
import { giveStartTaskBack } from '../start-task/give-back.js';
import { putBack } from './cordoned-nodes.js';
import { isGenerated } from './generated-formula.js';
import { type Marks, NO_MARKS, ownerOf, readMarks } from './marks.js';
import { type Remembered, withRemembered } from './origin.js';
import { mayStopTasks } from './safe-formula.js';
import { type Sizing, sizingAfterRelease, sizingWhileLent } from './sizing-after.js';
import { updateMarks } from './update-marks.js';

/** How long a release waits for a resize. Nobody sizes the pool meanwhile, and a drain can take days. */
const RESIZE_PATIENCE = 10 * MINUTE;

/** An adoption's call has landed or failed by then, also by another machine's clock. */
const ADOPTION_TAKES = MINUTE;

const ADOPTING = "an adoption may be about to turn Batch's autoscaler off";
const RESIZING = 'Batch takes no new size or formula until the present resize has ended';
const CHANGED = 'the pool changed meanwhile';

interface Caller {
  now: number;
  /** The installation that it is done for. Without one, the pool is released from whichever has it. */
  installation?: string;
  remembered?: Remembered;
}

interface ReleaseOptions extends Caller {
  /** Its queue workers hold no message, or someone has said to go ahead all the same. */
  workersMayGo?: boolean;
  /** The app has not been told. A pool that it would take again keeps one mark, which the app removes. */
  behindTheApp?: boolean;
}

interface MarkedPool {
  info: PoolInfo;
  marks: Marks;
}

export interface HandBack {
  /** Absent where the pool was not ours to hand back. */
  sizing?: Sizing;
  /** Why it is not done yet. */
  waiting?: string;
  nodesPutBack: string[];
}

/** Stores all that is known on the pool, with the mark that stops a running app. Undefined if it is not ours. */
async function begin(
  batch: BatchPort,
  seen: PoolInfo,
  { installation, remembered }: Caller,
  mark: 'released' | 'lent',
): Promise<MarkedPool | undefined> {
  if (seen.state === 'deleting') return undefined;
  let ours = false;
  await updateMarks(batch, seen, (marks, { autoScale }) => {
    const wiped = remembered !== undefined && !marks.released && !autoScale;
    const owner = marks.owner ?? (wiped ? installation : undefined);
    ours = owner !== undefined && owner === (installation ?? owner);
    // Marks that have gone just now may be the end of another instance's release. The next try can tell.
    if (!marks.owner && ownerOf(seen.metadata)) return undefined;
    const adoptingAt = autoScale && marks.adoptingAt;
    return ours ? { ...withRemembered(marks, remembered), owner, adoptingAt, [mark]: true } : undefined;
  });
  if (!ours) return undefined;
  const info = await batch.getPool(seen.id);
  return { info, marks: readMarks(info.metadata) };
}

/** What cannot be read counts as work. Batch is asked only where the answer can change the pool's sizing. */
async function hasUnfinishedTasks(batch: BatchPort, { info, marks }: MarkedPool): Promise<boolean> {
  const { saved, size = NO_NODES, terms } = marks;
  const matters = typeof saved === 'object' ? mayStopTasks(saved.formula) : total(size) === 0;
  if (!matters && !terms?.temporary) return false;
  const found = await attempt(async () => {
    const jobs = (await batch.listJobs('open')).filter(
      (job) => job.state === 'active' && sameName(job.poolId ?? '', info.id),
    );
    const counts = await Promise.all(jobs.map(({ id }) => batch.taskCounts(id)));
    return counts.some(({ tasks }) => tasks.active + tasks.running > 0);
  });
  return !found.known || found.value;
}

function isAskedFor({ autoScale, target }: PoolInfo, sizing: Sizing): boolean {
  if (sizing.kind === 'formula') return autoScale?.formula === sizing.autoScale.formula;
  return sizing.kind === 'unchanged' || (!autoScale && sameCounts(target, sizing.size));
}

/** A resize that was stopped, or that failed, leaves its targets behind. */
function isInForce(pool: PoolInfo, sizing: Sizing): boolean {
  const pursued = pool.allocation === 'resizing' || sameCounts(pool.current, pool.target);
  return isAskedFor(pool, sizing) && (sizing.kind !== 'fixed' || pursued);
}

/** Gives why it has to wait, if it does. Stopping a resize interrupts no task. */
async function putInForce(
  batch: BatchPort,
  pool: PoolInfo,
  sizing: Sizing,
  stopResizeBegunBy: number,
): Promise<string | undefined> {
  if (isInForce(pool, sizing)) return undefined;
  try {
    if (pool.allocation !== 'steady') {
      if (pool.allocation === 'resizing' && pool.allocationSince <= stopResizeBegunBy)
        await batch.stopResize(pool.id);
      return RESIZING;
    }
    // Under the ETag, or an instance that has lost its lease could change a pool that another has handed back.
    if (sizing.kind === 'formula') {
      await batch.enableAutoScale(pool.id, sizing.autoScale.formula, sizing.autoScale.interval, pool.etag);
    } else if (sizing.kind === 'fixed') {
      if (pool.autoScale) await batch.disableAutoScale(pool.id);
      await batch.resize(
        pool.id,
        sizing.size,
        'taskcompletion',
        pool.autoScale ? undefined : pool.etag,
        resizeTimeoutOf(pool, sizing.size),
      );
    }
    return undefined;
  } catch (error) {
    if (isFailure(error, 'changed')) return CHANGED;
    if (isFailure(error, 'conflict') && error.code !== undefined && /Resiz|CurrentState/.test(error.code))
      return RESIZING;
    if (error instanceof AzureError && error.code === 'TooManyEnableAutoScaleRequests')
      return 'Batch turns autoscale on at most once in 30 seconds';
    throw error;
  }
}

/** Batch's autoscaler resizes only when its target changes, so the errors would stay on an idle pool for good. */
async function clearResizeErrors(batch: BatchPort, pool: PoolInfo): Promise<PoolInfo> {
  const { id, autoScale, current, target, etag } = pool;
  const fellShort = KINDS.every((kind) => current[kind] <= target[kind]) && !sameCounts(current, target);
  if (autoScale || !fellShort || !blocksSubmitters(pool)) return pool;
  // A refusal must not hold up the hand-back.
  await attempt(() => batch.resize(id, current, 'taskcompletion', etag));
  return batch.getPool(id);
}

async function carryOut(
  batch: BatchPort,
  { info, marks }: MarkedPool,
  sizing: Sizing,
  stopResizeBegunBy: number,
): Promise<HandBack> {
  const { done: nodesPutBack, left } = await putBack(batch, info.id, marks.held);
  const pool = sizing.kind === 'formula' ? await clearResizeErrors(batch, info) : info;
  const waiting =
    (await putInForce(batch, pool, sizing, stopResizeBegunBy)) ??
    (left.length > 0 ? `${listSome(left)} cannot yet be put back in scheduling` : undefined);
  return { sizing, waiting, nodesPutBack };
}

/**
 * Takes a release as far as it can go now; call it until nothing is `waiting`. The marks go last, so it can
 * be repeated after a failure at any point, and by anyone.
 */
export async function release(batch: BatchPort, seen: PoolInfo, options: ReleaseOptions): Promise<HandBack> {
  const { now, workersMayGo, behindTheApp } = options;
  const pool = await begin(batch, seen, options, 'released');
  if (!pool) {
    if (!behindTheApp && seen.state !== 'deleting')
      await updateMarks(batch, seen, (marks) => (marks.owner ? undefined : { ...marks, released: false }));
    return { nodesPutBack: [] };
  }
  const { info, marks } = pool;
  // A read that lacks the mark just written is stale, and would hand the pool back without its formula or size.
  if (!marks.released) return { waiting: CHANGED, nodesPutBack: [] };
  if (info.autoScale && Math.abs(now - (marks.adoptingAt ?? Infinity)) < ADOPTION_TAKES)
    return { waiting: ADOPTING, nodesPutBack: [] };
  if (marks.saved === 'damaged' && behindTheApp && !info.autoScale) {
    // The formula is not replaced from here, since the app or the watchdog may still have a good copy.
    await putBack(batch, info.id, marks.held);
    throw new AzureError(
      'invalid',
      `The formula saved in the metadata of pool ${info.id} has been edited, so it was not restored. ` +
        "Turn the pool's autoscale on yourself, then release it again.",
    );
  }
  const hasTasks = await hasUnfinishedTasks(batch, pool);
  const keepsNodes = marks.terms?.workers === true && !workersMayGo;
  const sizing = sizingAfterRelease({ ...pool, keepsNodes, hasTasks });
  const progress = await carryOut(batch, pool, sizing, now - RESIZE_PATIENCE);
  if (progress.waiting) return progress;

  const ownFormulaIsOn = sizing.kind === 'formula' && !isGenerated(sizing.autoScale);
  // A formula that could not go back stays on the pool, for a person or a later adoption.
  const saved = marks.terms?.temporary ? undefined : marks.saved;
  const last = ownFormulaIsOn ? NO_MARKS : { ...NO_MARKS, saved, released: behindTheApp };
  let sized = await batch.getPool(info.id);
  try {
    if (await giveStartTaskBack(batch, sized)) sized = await batch.getPool(info.id);
  } catch (error) {
    if (isFailure(error, 'changed')) return { ...progress, waiting: CHANGED };
    throw error;
  }
  // Under the ETag, so that a pool that was misread, or resized meanwhile, does not lose its marks.
  const latest = await updateMarks(batch, sized, (_, read) => (isAskedFor(read, sizing) ? last : undefined));
  return isAskedFor(latest, sizing) ? progress : { ...progress, waiting: CHANGED };
}

/** As `release`, but the pool keeps its marks, and its owner takes it again. It waits for no resize. */
export async function lend(
  batch: BatchPort,
  seen: PoolInfo,
  options: Caller & { paused?: boolean },
): Promise<HandBack> {
  const { released, lent, terms } = withRemembered(readMarks(seen.metadata), options.remembered);
  // Only the app can see that workers are done. Released from here, their nodes would stay with nobody to watch them.
  if (released && (seen.autoScale || !terms?.workers))
    return release(batch, seen, { ...options, behindTheApp: true });
  // Batch's autoscaler is already on, so only the cordons need undoing.
  if (seen.autoScale && !lent)
    return { nodesPutBack: (await putBack(batch, seen.id, readMarks(seen.metadata).held)).done };
  const pool = await begin(batch, seen, options, 'lent');
  if (!pool) return { nodesPutBack: [] };
  if (!pool.marks.lent) return { waiting: CHANGED, nodesPutBack: [] };
  const keepsNodes = pool.marks.terms?.workers === true;
  const hasTasks = await hasUnfinishedTasks(batch, pool);
  const sizing = sizingWhileLent({ ...pool, keepsNodes, hasTasks }, options.paused === true);
  const progress = await carryOut(batch, pool, sizing, Infinity);
  // From here on, a node that is out of scheduling was not cordoned by us.
  if (!progress.waiting && pool.marks.held.length > 0)
    await updateMarks(batch, await batch.getPool(seen.id), (marks) =>
      marks.lent ? { ...marks, held: [] } : undefined,
    );
  return progress;
}
