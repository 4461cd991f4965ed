// The account's quota of active jobs. Once it is full, Batch refuses every submitter's next job.
import type { JobInfo } from '../../core/batch.js';
import type { Condition } from '../../core/journal.js';
import type { AccountInfo } from '../../core/ports/accounts.js';
import type { Reading } from '../../core/reading.js';

const WARN_AT = 0.8;
/** Lower, so that a count that hovers at the mark is one notice. */
const CLEAR_BELOW = 0.75;

interface JobQuota {
  limit: number;
  /** Every job that is not completed counts, with or without tasks. */
  used: number;
  nearlyFull: boolean;
}

export function jobQuotaOf(limit: number, used: number, before?: JobQuota): JobQuota {
  return { limit, used, nearlyFull: used >= limit * (before?.nearlyFull ? CLEAR_BELOW : WARN_AT) };
}

/** What could not be read stays as it was. */
export function watchJobQuota(
  account: Reading<AccountInfo>,
  jobs: Reading<readonly JobInfo[]>,
  before: JobQuota | undefined,
): JobQuota | undefined {
  const limit = account.known ? account.value.jobQuota : before?.limit;
  return limit !== undefined && jobs.known ? jobQuotaOf(limit, jobs.value.length, before) : before;
}

export function jobQuotaWarning({ limit, used }: JobQuota): string {
  const outlook = used >= limit ? 'so Batch refuses new ones' : 'and at that quota Batch refuses new ones';
  return (
    `The account has ${used} of its ${limit} active jobs, ${outlook}. ` +
    'Terminate or delete jobs that are finished, as Nextflow does with azure.batch.terminateJobsOnCompletion, or ask Azure for more.'
  );
}

export function jobQuotaConditions(quota: JobQuota | undefined): Condition[] {
  if (!quota?.nearlyFull) return [];
  const stage = quota.used >= quota.limit ? 'full' : 'nearly';
  return [{ code: 'JobQuotaNearlyFull', message: jobQuotaWarning(quota), needsPerson: true, stage }];
}

declare module '../state/state.js' {
  interface AccountState {
    jobQuota?: JobQuota;
  }
}
