// `--wait`, for the commands that store a config.
import { printable } from '../../../core/text.js';
import type { SavedConfig } from '../../../reports/schemas/config.js';
import type { PoolView } from '../../../reports/schemas/pool.js';
import { note } from '../../terminal/output.js';
import type { RemoteFlags } from './command.js';
import { listPools } from './pools.js';
import { followToProof, hasSucceeded, type WaitFlags } from './wait.js';

const UNREADABLE = new Set(['AccountUnreadable', 'StateUnreadable']);

/** Why a pool does not get what the config asks for, and whether that fails the wait. */
function obstaclesOf(pool: PoolView, { rollsOut, savedAt }: SavedConfig): { why: string; fails: boolean }[] {
  const { conditions, rollout, reason, mode, pause } = pool;
  // An observed pool's entry is never among them.
  const edited = rollsOut.includes(pool.entry);
  return conditions.flatMap(({ code, message: why }) => {
    if (UNREADABLE.has(code)) return { why, fails: true };
    if (code === 'RolloutBlocked') return { why, fails: edited || (mode !== 'observe' && !pause) };
    // The edit asks again for what was rolled back, which starts no rollout.
    if (code === 'RolledBack' && edited && rollout && rollout.startedAt < savedAt)
      return { why, fails: true };
    if (code !== 'StartTaskDrift' || rollout?.state === 'running') return [];
    // Its reason says whether the pool is paused, observed or released.
    return { why: `no node can run the config's start task or packages: ${reason}`, fails: edited };
  });
}

/** Waits for the rollouts that a revision starts, and gives their pools. */
export async function rolledOut(flags: RemoteFlags & WaitFlags, saved: SavedConfig): Promise<PoolView[]> {
  const withoutEarlier = (pool: PoolView): PoolView =>
    pool.rollout && pool.rollout.startedAt < saved.savedAt ? { ...pool, rollout: undefined } : pool;
  let latest: PoolView[] = [];
  const read = async (): Promise<PoolView[]> => (latest = await listPools(flags)).map(withoutEarlier);
  const hasHadPass = ({ configRevision = 0, nodesUnread, entry }: PoolView): boolean =>
    configRevision >= saved.revision && !(nodesUnread && saved.rollsOut.includes(entry));
  const all = await followToProof(read, flags, hasHadPass);
  for (const pool of latest) {
    for (const { why, fails } of obstaclesOf(pool, saved)) {
      note(printable(`${pool.id}: ${why}`));
      if (fails) process.exitCode = 1;
    }
  }
  const pools = all.filter(({ rollout }) => rollout);
  for (const pool of pools) if (!hasSucceeded(pool)) process.exitCode = 1;
  return pools;
}
