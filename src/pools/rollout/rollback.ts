import { unfitToApply } from './secrets.js';
import type { Rollout, RolloutState } from './state.js';

export function whyNoRollback({ goal, latest }: RolloutState, now: number): string | undefined {
  if (latest?.rollback) return `revision ${latest.revision} has been rolled back already`;
  if (!latest?.previous || latest.previous.id === goal.id)
    return 'there is no earlier revision to go back to';
  const unfit = latest.previousUnfit ?? unfitToApply(latest.previous.startTask, now);
  return unfit && `the previous start task cannot be restored: ${unfit}`;
}

export function whyNoRetry({ rollback, withdrawn, revision }: Rollout, shelved: unknown): string | undefined {
  if (shelved) return undefined;
  if (!rollback) return 'the last rollout was not rolled back';
  return withdrawn ? `the config no longer asks for revision ${revision}` : undefined;
}
