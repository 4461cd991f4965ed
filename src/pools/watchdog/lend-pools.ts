// Hands an installation's pools in one account to Batch. The watchdog does this, and `serve` as it stops.
import type { PoolInfo } from '../../core/batch.js';
import { isFailure, messageOf } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { listSome, sameName } from '../../core/text.js';
import { paceCalls } from '../calls/batch-calls.js';
import { lend } from '../ownership/hand-back.js';
import { ownerOf, readMarks } from '../ownership/marks.js';
import { describeSizing } from '../ownership/sizing-after.js';
import type { Holdings, WatchedPool } from './heartbeat.js';

export interface Loan {
  pool: string;
  /** `already`: an earlier try did all there was to do. */
  outcome: 'lent' | 'already' | 'waiting' | 'failed';
  detail: string;
}

async function lendPool(
  batch: BatchPort,
  info: PoolInfo,
  installation: string,
  known: WatchedPool | undefined,
  now: number,
): Promise<Loan[]> {
  const pool = info.id;
  const { lent, held } = readMarks(info.metadata);
  if (lent && info.autoScale && held.length === 0)
    return [{ pool, outcome: 'already', detail: "Batch's own autoscaler is on" }];
  try {
    const { sizing, waiting, nodesPutBack } = await lend(batch, info, {
      installation,
      remembered: known,
      paused: known?.paused,
      now,
    });
    if (waiting) return [{ pool, outcome: 'waiting', detail: waiting }];
    if (!sizing) return [];
    const nodes = nodesPutBack.length > 0 ? `; ${listSome(nodesPutBack)} put back in scheduling` : '';
    const asBefore = lent && sizing.kind === 'unchanged' && nodes === '';
    return [{ pool, outcome: asBefore ? 'already' : 'lent', detail: describeSizing(sizing) + nodes }];
  } catch (error) {
    return isFailure(error, 'notFound') ? [] : [{ pool, outcome: 'failed', detail: messageOf(error) }];
  }
}

async function enableJob(
  batch: BatchPort,
  { id, createdAt }: Holdings['disabledJobs'][number],
): Promise<Loan[]> {
  try {
    const job = await batch.getJob(id);
    if (job.createdAt !== createdAt || (job.state !== 'disabled' && job.state !== 'disabling')) return [];
    const pool = job.poolId ?? '';
    if (job.state === 'disabling')
      return [
        {
          pool,
          outcome: 'waiting',
          detail: `job ${id} can be enabled again once its running tasks have ended`,
        },
      ];
    await batch.enableJob(id);
    return [
      {
        pool,
        outcome: 'lent',
        detail: `job ${id}, which was disabled in order to move it, is enabled again`,
      },
    ];
  } catch (error) {
    return isFailure(error, 'notFound')
      ? []
      : [{ pool: `job ${id}`, outcome: 'failed', detail: messageOf(error) }];
  }
}

/**
 * One try for each pool. It fails only where the account's pools cannot be listed.
 *
 * @param only the pools to hand over, where the app still sizes the others
 */
export async function lendPools(
  port: BatchPort,
  { installation, pools, disabledJobs }: Holdings,
  now: number,
  only?: readonly WatchedPool[],
): Promise<Loan[]> {
  const { batch } = paceCalls(port);
  const loans = (await batch.listPools()).flatMap((info) => {
    const known = (only ?? pools).find(
      ({ id, createdAt = info.createdAt }) =>
        sameName(id, info.id) && (createdAt === info.createdAt || info.unreadable !== undefined),
    );
    const owner = ownerOf(info.metadata);
    // The marks also name the pools that were taken after the last heartbeat.
    const due = known ? (owner ?? installation) === installation : !only && owner === installation;
    return due ? [lendPool(batch, info, installation, known, now)] : [];
  });
  const jobs = only ? [] : disabledJobs.map((job) => enableJob(batch, job));
  return (await Promise.all([...loans, ...jobs])).flat();
}
