// Gives Batch the pools of an account whose passes have stopped. It needs neither the app's config nor its state.
import type { Ports } from '../../core/ports/index.js';
import { DAY, isoTime } from '../../core/clock.js';
import { isFailure, messageOf } from '../../core/errors.js';
import type { Condition } from '../../core/journal.js';
import { listSome, withoutFullStop } from '../../core/text.js';
import { Notifier, type NotifierServices } from '../../engine/notices/notifier.js';
import type { Survey } from '../../engine/notices/survey.js';
import { Journal } from '../../engine/storage/journal.js';
import { type Heartbeat, HEARTBEATS, readHeartbeat, SILENT_AFTER, writeReport } from './heartbeat.js';
import { lendPools, type Loan } from './lend-pools.js';

const JOURNAL_RETENTION = 30 * DAY;

/** `blobs` is the watchdog's own storage. */
export type WatchdogServices = NotifierServices & Pick<Ports, 'accounts' | 'batchAt' | 'onJournal'>;

/** What one run found of one account, and did about it. */
export interface Finding {
  account: string;
  /** The last pass that worked. */
  lastPass?: string;
  /** The app has stopped sizing some or all of its pools. */
  silent: boolean;
  pools: Loan[];
  /** Why the pools could not be handed over at all. */
  error?: string;
}

interface Inspection {
  finding: Finding;
  survey: Survey;
  heartbeat?: Heartbeat;
  refusal?: string;
}

const isDone = ({ outcome }: Loan): boolean => outcome === 'lent' || outcome === 'already';

function lentCondition(why: string, names: readonly string[]): Condition {
  const message =
    `${why}, so the watchdog has handed ${listSome(names, 10)} to Batch. ` +
    'A pool that is paused or has queue workers keeps its size and its bill. The app takes them again when it works; see its log.';
  return { code: 'LentToBatch', message, needsPerson: true };
}

function failedCondition(why: string, cause: string): Condition {
  const message = `${why}, and the watchdog cannot hand the pools to Batch, so they keep their size and their bill: ${cause}`;
  return { code: 'HandBackFailed', message, needsPerson: true };
}

function conditionsOf(why: string, loans: readonly Loan[], overdue: boolean): Condition[] {
  const lent = [...new Set(loans.filter(isDone).map(({ pool }) => pool))];
  const stuck = loans.filter(({ outcome }) => outcome === 'failed' || (outcome === 'waiting' && overdue));
  const causes = stuck.map(({ pool, detail }) => `${pool}: ${withoutFullStop(detail)}`);
  return [
    ...(lent.length > 0 ? [lentCondition(why, lent)] : []),
    ...(stuck.length > 0 ? [failedCondition(why, listSome(causes))] : []),
  ];
}

export class Watchdog {
  private readonly journal: Journal;
  private readonly notifier: Notifier;

  constructor(private readonly services: WatchdogServices) {
    const { blobs, clock, log } = services;
    this.journal = new Journal(blobs, clock, log, (entry) => services.onJournal?.(entry));
    this.notifier = new Notifier(services, this.journal);
  }

  /** One look at every account. It fails only where the watchdog's own storage does. */
  async run(): Promise<Finding[]> {
    const { blobs, clock } = this.services;
    const inspections = await Promise.all((await blobs.list(HEARTBEATS)).map((name) => this.inspect(name)));
    const refusals = inspections.flatMap(({ heartbeat, refusal }) =>
      heartbeat && refusal !== undefined ? [[heartbeat.account.id.toLowerCase(), refusal] as const] : [],
    );
    // The newest heartbeat has the webhooks of the config in force.
    const [newest] = inspections.flatMap(({ heartbeat }) => heartbeat ?? []).sort((a, b) => b.at - a.at);
    await this.notifier.run(() => Promise.resolve(inspections.map(({ survey }) => survey)), newest);
    await writeReport(blobs, { at: clock.now(), refusals: Object.fromEntries(refusals) });
    await this.journal.prune(JOURNAL_RETENTION);
    return inspections.map(({ finding }) => finding);
  }

  /** Never fails, so that one account holds up no other. */
  private async inspect(blob: string): Promise<Inspection> {
    let heartbeat: Heartbeat | undefined;
    const account = (): string => heartbeat?.account.name ?? blob;
    const result = (found: Omit<Finding, 'account'>, conditions: Condition[]): Inspection => ({
      heartbeat,
      finding: { account: account(), lastPass: heartbeat && isoTime(heartbeat.at), ...found },
      survey: {
        source: blob,
        subjects: [
          {
            subject: { kind: 'account', name: account() },
            conditions,
            pools: heartbeat?.pools.map(({ id, name = id }) => name),
          },
        ],
        // A pool that Batch does not answer for may still be lent.
        incomplete: found.error !== undefined || found.pools.some(({ outcome }) => outcome === 'failed'),
      },
    });
    try {
      heartbeat = await readHeartbeat(this.services.blobs, blob);
      if (!heartbeat) return result({ silent: false, pools: [] }, []);
      const { conditions, refusal, ...found } = await this.attendTo(blob, heartbeat);
      return { ...result(found, conditions), refusal };
    } catch (error) {
      const why = heartbeat ? whySilent(heartbeat) : "An account's heartbeat cannot be read";
      // If storage is briefly unavailable, the missing heartbeat does not mean that the app has stopped.
      const passing = !heartbeat && isFailure(error, 'unavailable', 'throttled');
      const found = { silent: heartbeat !== undefined, pools: [], error: messageOf(error) };
      return result(found, passing ? [] : [failedCondition(why, found.error)]);
    }
  }

  private async attendTo(
    blob: string,
    heartbeat: Heartbeat,
  ): Promise<Pick<Finding, 'silent' | 'pools'> & { conditions: Condition[]; refusal?: string }> {
    const { accounts, batchAt, blobs, clock } = this.services;
    const now = clock.now();
    const access = await accounts.getAccount(heartbeat.account.id).then(
      () => undefined,
      (error: unknown) => error,
    );
    const stopped = now - heartbeat.at >= SILENT_AFTER;
    const unsized = heartbeat.pools.filter(({ unsizedSince = now }) => now - unsizedSince >= SILENT_AFTER);
    const refusal = isFailure(access, 'denied') ? access.message : undefined;
    const why = stopped ? whySilent(heartbeat) : 'The app runs, and has been unable to size some pools';
    // An account that is gone, or that was only observed and is closed to us, has nothing to hand over.
    const nothingLeft =
      isFailure(access, 'notFound') || (refusal !== undefined && heartbeat.pools.length === 0);
    const due = stopped ? !nothingLeft : unsized.length > 0;
    const loans = due
      ? await lendPools(batchAt(heartbeat.batchUrl), heartbeat, now, stopped ? undefined : unsized)
      : [];
    if (stopped && loans.length === 0) await blobs.remove(blob);
    await this.record(heartbeat, loans, why);

    const notYetTaken = heartbeat.pools.flatMap(({ id, lent }): Loan[] =>
      lent && !stopped ? [{ pool: id, outcome: 'already', detail: 'the app has yet to take it again' }] : [],
    );
    const overdue = now - heartbeat.at >= 2 * SILENT_AFTER;
    return {
      silent: due,
      pools: loans,
      refusal,
      conditions: conditionsOf(why, [...loans, ...notYetTaken], overdue),
    };
  }

  private record({ account }: Heartbeat, loans: readonly Loan[], why: string): Promise<void> {
    const entries = loans.flatMap(({ pool, outcome, detail }) => {
      const entry = { account: account.name, pool, kind: 'lent', by: 'watchdog' };
      if (outcome === 'lent') return { ...entry, outcome: 'done' as const, reason: `${why}: ${detail}` };
      return outcome === 'failed'
        ? { ...entry, outcome, reason: 'hand the pool to Batch', error: detail }
        : [];
    });
    return this.journal.record(entries);
  }
}

function whySilent({ at }: Heartbeat): string {
  return `No pass has worked since about ${isoTime(at)}`;
}
