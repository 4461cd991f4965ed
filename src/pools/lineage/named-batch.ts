// Batch with each pool under the name that the config gives it.
import type { JobInfo, PoolInfo } from '../../core/batch.js';
import { textAt } from '../../core/plain-data.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { batchIdOf, familyOf, nameOfPool } from './names.js';
import type { Lineages } from './state.js';

function renamed(batch: BatchPort, lineages: Lineages, poolOfJob: (batchId: string) => string): BatchPort {
  if (!lineages?.length) return batch;
  const real = (name: string): string => batchIdOf(lineages, name);
  const pool = (info: PoolInfo): PoolInfo => ({ ...info, id: nameOfPool(lineages, info.id) });
  const job = (info: JobInfo): JobInfo => ({ ...info, poolId: info.poolId && poolOfJob(info.poolId) });
  return {
    listPools: async () => (await batch.listPools()).map(pool),
    getPool: async (id) => pool(await batch.getPool(real(id))),
    resize: (id, ...rest) => batch.resize(real(id), ...rest),
    stopResize: (id) => batch.stopResize(real(id)),
    removeNodes: (id, ...rest) => batch.removeNodes(real(id), ...rest),
    patchPool: (id, ...rest) => batch.patchPool(real(id), ...rest),
    setMetadata: (id, ...rest) => batch.setMetadata(real(id), ...rest),
    enableAutoScale: (id, ...rest) => batch.enableAutoScale(real(id), ...rest),
    disableAutoScale: (id) => batch.disableAutoScale(real(id)),
    listSupportedImages: () => batch.listSupportedImages(),
    listCertificateReferences: async () =>
      (await batch.listCertificateReferences()).map((one) => ({
        ...one,
        poolId: nameOfPool(lineages, one.poolId),
      })),
    listNodes: (id) => batch.listNodes(real(id)),
    disableScheduling: (id, node) => batch.disableScheduling(real(id), node),
    enableScheduling: (id, node) => batch.enableScheduling(real(id), node),
    rebootNode: (id, node) => batch.rebootNode(real(id), node),
    readFileTail: (id, ...rest) => batch.readFileTail(real(id), ...rest),
    listJobs: async (which) => (await batch.listJobs(which)).map(job),
    getJob: async (id) => job(await batch.getJob(id)),
    taskCounts: (id) => batch.taskCounts(id),
    listTasks: (id, query) => batch.listTasks(id, query),
    listJobNodes: async (id) =>
      (await batch.listJobNodes(id)).map((node) => ({ ...node, poolId: nameOfPool(lineages, node.poolId) })),
    addJob(body) {
      const poolId = textAt(body, 'poolInfo', 'poolId');
      return batch.addJob(poolId === undefined ? body : { ...body, poolInfo: { poolId: real(poolId) } });
    },
    addTasks: (id, tasks) => batch.addTasks(id, tasks),
    disableJob: (id) => batch.disableJob(id),
    enableJob: (id) => batch.enableJob(id),
    moveJob: (id, poolId) => batch.moveJob(id, real(poolId)),
  };
}

export function underConfigNames(batch: BatchPort, lineages: Lineages): BatchPort {
  return renamed(batch, lineages, (batchId) => nameOfPool(lineages, batchId));
}

/** The same view for submitted tasks. A job that has yet to be moved counts as being on the pool already. */
export function asSubmittersSeeIt(batch: BatchPort, lineages: Lineages): BatchPort {
  return renamed(batch, lineages, (batchId) => familyOf(lineages, batchId) ?? nameOfPool(lineages, batchId));
}
