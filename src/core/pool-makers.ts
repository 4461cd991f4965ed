// Recognises the pools of workflow engines that make and delete their own: Nextflow and TES.
import type { NameValue, PoolInfo } from './batch.js';
import { type Fields, textAt } from './plain-data.js';

/** The ids of their pools hold a hash, so only a glob matches the next one. */
export const NEXTFLOW_POOLS = 'nf-pool-*';
export const TES_POOLS = 'TES-*';

const INSTALLS_AZCOPY = /\bcp azcopy "?\$\{?AZ_BATCH_NODE_SHARED_DIR\}?\/bin/;
const TES_ID = /^TES-.+-[a-z2-7]{32}-[a-z2-7]{8}$/;

export const WHY_NOT_TES =
  "TES manages it. TES turns Batch's autoscaler back on by itself, and needs to see the broken nodes that repair would remove";

/** True of the ids that `autoPoolMode` gives, and of globs that match only those. */
export function isNextflowId(id: string): boolean {
  return /^nf-pool-/i.test(id);
}

function installsNextflowTools(startTask: Fields | undefined): boolean {
  return INSTALLS_AZCOPY.test(textAt(startTask, 'commandLine') ?? '');
}

interface PoolWithStartTask {
  id: string;
  startTask?: Fields;
}

/** A pool that Nextflow made for a `queue` has that name, and is known by its start task or its formula. */
export function isNextflowPool({ id, startTask }: PoolWithStartTask, formula = ''): boolean {
  const hasItsFormula = ['lifespan', '$targetVMs', 'targetPoolSize'].every((name) => formula.includes(name));
  return isNextflowId(id) || installsNextflowTools(startTask) || hasItsFormula;
}

/**
 * Whether giving the pool `wanted` would take away a start task that Nextflow gave it.
 *
 * @param fromConfig the pool's present start task came from poolkeeper's config
 */
export function losesNextflowStartTask(
  { id, startTask }: PoolWithStartTask,
  wanted: Fields,
  fromConfig: boolean,
): boolean {
  if (installsNextflowTools(startTask)) return !installsNextflowTools(wanted);
  return isNextflowId(id) && !fromConfig && !!startTask && startTask.commandLine !== wanted.commandLine;
}

export const KEEP_NEXTFLOW_START_TASK =
  "`startTask` would replace Nextflow's own, which installs its tools. Use `addToStartTask` instead, or set `replaceStartTask: true`";

export type PoolMaker = 'nextflow' | 'tes';

export function makerOf(pool: PoolInfo): PoolMaker | undefined {
  if (isTesPool(pool)) return 'tes';
  return isNextflowPool(pool, pool.autoScale?.formula) ? 'nextflow' : undefined;
}

/** TES finds its own pools by these entries of their metadata. */
export function isTesPool({ id, metadata }: { id: string; metadata: readonly NameValue[] }): boolean {
  return metadata.some(({ name }) => name.startsWith('CoA-TES-')) || TES_ID.test(id);
}
