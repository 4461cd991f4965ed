import type { Clock } from '../../core/clock.js';
import { formatIsoDuration } from '../../core/duration.js';
import { AzureError, failureKindOf } from '../../core/errors.js';
import type { AccountInfo, AccountsPort } from '../../core/ports/accounts.js';
import type { BatchPort } from '../../core/ports/batch.js';
import type { BatchModel } from './batch-model.js';
import { SUPPORTED_SIZES } from './catalog.js';
import { BatchRefusal } from './refusal.js';

function within(timeoutMs: number | undefined): { resizeTimeout?: string } {
  return timeoutMs === undefined ? {} : { resizeTimeout: formatIsoDuration(timeoutMs) };
}

/** The model as the app sees Batch. Each call first brings the model up to the clock. */
export function modelBatchPort(model: BatchModel, clock: Clock): BatchPort {
  const call = async <Result>(action: () => Result): Promise<Result> => {
    model.advanceTo(clock.now());
    try {
      return action();
    } catch (error) {
      if (!(error instanceof BatchRefusal)) throw error;
      const { status, code, message } = error;
      throw new AzureError(failureKindOf(status), message, { status, code });
    }
  };
  return {
    listPools: () => call(() => model.listPools()),
    getPool: (pool) => call(() => model.getPool(pool)),
    resize: (pool, target, deallocation, etag, timeoutMs) =>
      call(() => model.resize(pool, target, { deallocation, etag, ...within(timeoutMs) })),
    stopResize: (pool) => call(() => model.stopResize(pool)),
    removeNodes: (pool, nodes, deallocation, timeoutMs) =>
      call(() => model.removeNodes(pool, nodes, { deallocation, ...within(timeoutMs) })),
    patchPool: (pool, patch, etag) => call(() => model.patchPool(pool, patch, etag)),
    setMetadata: (pool, metadata, etag) => call(() => model.patchPool(pool, { metadata }, etag)),
    enableAutoScale: (pool, formula, interval, etag) =>
      call(() => model.enableAutoScale(pool, formula, interval, etag)),
    disableAutoScale: (pool) => call(() => model.disableAutoScale(pool)),
    listSupportedImages: () => call(() => model.listSupportedImages()),
    listCertificateReferences: () => call(() => model.listCertificateReferences()),
    listNodes: (pool) => call(() => model.listNodes(pool)),
    disableScheduling: (pool, node) => call(() => model.disableScheduling(pool, node, 'taskcompletion')),
    enableScheduling: (pool, node) => call(() => model.enableScheduling(pool, node)),
    rebootNode: (pool, node) => call(() => model.rebootNode(pool, node, 'taskcompletion')),
    readFileTail: (pool, node, path, bytes) =>
      call(() => {
        const text = model.readFile(pool, node, path);
        return text.slice(Math.max(0, text.length - bytes));
      }),
    listJobs: (which) => call(() => model.listJobs(which)),
    getJob: (job) => call(() => model.getJob(job)),
    taskCounts: (job) => call(() => model.taskCounts(job)),
    listTasks: (job, query) => call(() => model.listTasks(job, query)),
    listJobNodes: (job) => call(() => model.listJobNodes(job)),
    addJob: (job) => call(() => model.addJob(job)),
    addTasks: (job, tasks) => call(() => model.addTasks(job, tasks)),
    disableJob: (job) => call(() => model.disableJob(job, 'wait')),
    enableJob: (job) => call(() => model.enableJob(job)),
    moveJob: (job, poolId) => call(() => model.patchJob(job, { poolInfo: { poolId } })),
  };
}

/** `modelOf` finds an account's model by its Resource Manager id. */
export function modelAccountsPort(modelOf: (accountId: string) => BatchModel | undefined): AccountsPort {
  return {
    getAccount: async (accountId) => {
      const model = modelOf(accountId);
      if (model) return accountInfo(accountId, model);
      throw new AzureError('notFound', `The Batch account ${accountId} does not exist.`, {
        status: 404,
        code: 'ResourceNotFound',
      });
    },
    listVmSizes: async () => [...SUPPORTED_SIZES],
  };
}

function accountInfo(accountId: string, model: BatchModel): AccountInfo {
  const { pools, jobs, hidden, ...quota } = model.quota;
  const name = accountId.slice(accountId.lastIndexOf('/') + 1).toLowerCase();
  return {
    batchUrl: `https://${name}.eastus.batch.invalid`,
    location: 'eastus',
    ...(!hidden && { quota }),
    poolQuota: pools,
    jobQuota: jobs,
  };
}
