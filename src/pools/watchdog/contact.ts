// The app's side of the watchdog: it sends a heartbeat after a good pass, and checks that the watchdog is alive.
import type { AccountConfig } from '../../config/config.js';
import type { NotifySettings } from '../../config/notify.js';
import { isoTime, MINUTE } from '../../core/clock.js';
import { digestOf } from '../../core/digest.js';
import { messageOf } from '../../core/errors.js';
import type { Condition } from '../../core/journal.js';
import type { BlobsPort } from '../../core/ports/blobs.js';
import type { Deadlines } from '../../engine/deadlines.js';
import { batchIdOf } from '../lineage/names.js';
import { rememberedIn } from '../ownership/cycle.js';
import { isOurs } from '../ownership/entries.js';
import type { AccountState } from '../state/state.js';
import {
  HEARTBEAT_INTERVAL,
  type Holdings,
  readReport,
  SILENT_AFTER,
  type WatchdogContact,
  type WatchdogReport,
  writeHeartbeat,
} from './heartbeat.js';

const RETRY_AFTER = MINUTE;
const UNGUARDED = 'so nothing would size these pools if the app stopped';

/** Undefined until a pass has reached the account. */
export function holdingsOf(
  { id, name }: Pick<AccountConfig, 'id' | 'name'>,
  state: AccountState,
): Holdings | undefined {
  const { installation, batchUrl, lineages = [] } = state;
  if (installation === undefined || batchUrl === undefined) return undefined;
  const pools = [...state.pools.values()].flatMap((pool) => {
    const remembered = isOurs(pool) && rememberedIn(pool);
    if (!remembered) return [];
    const { createdAt, unsizedSince, ownership } = pool;
    const paused = (pool.pause ?? state.pause) && true;
    const lent = ownership?.stage === 'lent' || undefined;
    const batchId = batchIdOf(lineages, pool.id);
    const names = { id: batchId, name: batchId === pool.id ? undefined : pool.id };
    return { ...remembered, ...names, createdAt, paused, lent, unsizedSince };
  });
  const disabledJobs = lineages
    .flatMap(({ moves }) => moves)
    .flatMap(({ jobId, createdAt, resume }) => (resume ? { id: jobId, createdAt } : []));
  return { installation, account: { id, name }, batchUrl, pools, disabledJobs };
}

function silent(message: string): Condition {
  return { code: 'WatchdogSilent', message, needsPerson: true };
}

function judge(
  report: WatchdogReport | undefined,
  accountId: string,
  since: number,
  now: number,
): Condition | undefined {
  if (now - (report?.at ?? since) > SILENT_AFTER) {
    const when = report ? `has not run since ${isoTime(report.at)}` : 'has never run';
    return silent(`The watchdog ${when}, ${UNGUARDED}. Start it, or see its log.`);
  }
  const refusal = report?.refusals[accountId.toLowerCase()];
  if (refusal === undefined) return undefined;
  const message = `The watchdog cannot reach the account, ${UNGUARDED}. Run deploy again, which gives it its roles. ${refusal}`;
  return { code: 'WatchdogRefused', message, needsPerson: true };
}

interface Line {
  blobs: BlobsPort;
  deadlines: Deadlines;
  notify(): Promise<NotifySettings | undefined>;
}

/** Sends a heartbeat when one is due or the holdings have changed. Never fails: scaling does not depend on it. */
export async function keepInContact(
  { blobs, deadlines, notify }: Line,
  holdings: Holdings,
  before: WatchdogContact | undefined,
  now: number,
): Promise<WatchdogContact> {
  const digest = digestOf(holdings);
  const failing = before?.failingSince !== undefined;
  const due = failing ? RETRY_AFTER : before?.digest === digest ? HEARTBEAT_INTERVAL : 0;
  if (before && now - before.triedAt < due) return before;
  const since = before?.since ?? now;
  const guards = holdings.pools.length > 0;
  try {
    const report = await deadlines.read('heartbeat', async () => {
      await writeHeartbeat(blobs, { ...holdings, at: now, ...(await notify()) });
      return readReport(blobs);
    });
    return {
      since,
      triedAt: now,
      digest,
      condition: guards ? judge(report, holdings.account.id, since, now) : undefined,
    };
  } catch (error) {
    const failingSince = before?.failingSince ?? now;
    const message = `The app cannot reach the watchdog's storage, so the watchdog takes it for dead and gives its pools to Batch: ${messageOf(error)}`;
    const lasting = guards && now - failingSince >= SILENT_AFTER - HEARTBEAT_INTERVAL;
    return { since, triedAt: now, failingSince, condition: lasting ? silent(message) : before?.condition };
  }
}
