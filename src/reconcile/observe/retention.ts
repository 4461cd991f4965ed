import type { NodeInfo } from '../../core/batch.js';
import type { BatchPort } from '../../core/ports/batch.js';

const MAX_TASKS = 20_000;

/** Until when each node holds the files of tasks that ended on it. Deleting a task or its job frees them. */
export async function observeRetention(
  batch: BatchPort,
  poolId: string,
  nodes: readonly NodeInfo[],
): Promise<Map<string, number>> {
  const jobs = (await batch.listJobs('all')).filter(
    (job) => job.poolId?.toLowerCase() === poolId.toLowerCase(),
  );
  const until = new Map<string, number>();
  const extend = (nodeId: string, time: number): void =>
    void until.set(nodeId, Math.max(time, until.get(nodeId) ?? 0));
  let budget = MAX_TASKS;
  let longest = 0;
  for (const job of jobs) {
    const { tasks, complete } = await batch.listTasks(job.id, { states: ['completed'], limit: budget });
    for (const { nodeId, endedAt, retentionMs } of tasks) {
      longest = Math.max(longest, retentionMs);
      if (nodeId !== undefined && endedAt !== undefined) extend(nodeId, endedAt + retentionMs);
    }
    budget -= tasks.length;
    if (complete && budget > 0) continue;
    // Too many to list: take it that each node's last task keeps its files as long as any that we saw.
    for (const node of nodes)
      extend(
        node.id,
        Math.max(node.allocatedAt, ...node.recentTasks.map((task) => task.endedAt ?? 0)) + longest,
      );
    break;
  }
  return until;
}
