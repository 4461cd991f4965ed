// An app can answer HTTP while its timers are dead, so a deployment ends only when they are seen to run.
import { checkedReply } from '../../azure/failure.js';
import { MINUTE } from '../../core/clock.js';
import { AzureError } from '../../core/errors.js';
import { listSome, withoutFullStop } from '../../core/text.js';
import { HEARTBEAT_INTERVAL } from '../../pools/watchdog/heartbeat.js';
import { type HealthDetail, healthDetailSchema } from '../../reports/schemas/health.js';
import type { AskApp } from './app-view.js';
import { STARTING, type Tools, until } from './waiting.js';

/** A new role can take ten minutes to work, and the watchdog runs every five. */
const LIMIT = 15 * MINUTE;
const WHAT = 'The app was published and has its config, but was not seen to work';

/** What came before these times, by the app's clock, may be the work of the last release. */
interface Since {
  app: number;
  /** Absent where there is no watchdog. */
  watchdog?: number;
}

const isSince = (at: string | null, since: number): boolean => at !== null && Date.parse(at) >= since;

function problemsIn({ passes }: HealthDetail): string[] {
  return passes.flatMap(({ kind, name, problem }) =>
    problem === undefined ? [] : `The last pass over ${kind} ${name} failed: ${withoutFullStop(problem)}.`,
  );
}

/** One broken account does not fail a deployment that works for the others. */
export function whatIsMissing(detail: HealthDetail, since: Since): string | undefined {
  const { passes, watchdog, now } = detail;
  const waiting = passes.filter(({ at, problem }) => !isSince(at, since.app) && (at !== null || !problem));
  if (waiting.length > 0)
    return `No pass has run over ${listSome(waiting.map(({ name }) => name))}. Restart the app, or see its log.`;
  const worked = passes.filter(({ problem }) => problem === undefined);
  if (worked.length === 0 && passes.length > 0) return problemsIn(detail)[0];
  if (since.watchdog === undefined) return undefined;
  if (!watchdog) return 'The app does not know of the watchdog.';
  if (watchdog.problem)
    return `The app cannot read the watchdog's storage: ${withoutFullStop(watchdog.problem)}.`;
  const due = Date.parse(now) - HEARTBEAT_INTERVAL - MINUTE;
  if (
    passes.some(({ kind }) => kind === 'account') &&
    !watchdog.heartbeats.some(({ at }) => isSince(at, due))
  )
    return ['No heartbeat has reached the watchdog.', ...problemsIn(detail).slice(0, 1)].join(' ');
  return isSince(watchdog.ranAt, since.watchdog)
    ? undefined
    : 'The watchdog has not run. Restart it, or see its log.';
}

/** Call it once the app has its config. `watchdogSentAt` is by our clock. Gives warnings. */
export function awaitSignsOfLife(
  ask: AskApp,
  watchdogSentAt: number | undefined,
  tools: Tools,
): Promise<string[]> {
  const watched = watchdogSentAt !== undefined;
  tools.progress(
    watched ? 'Waiting for a pass, its heartbeat and a run of the watchdog.' : 'Waiting for a pass.',
  );
  let since: Since | undefined;
  return until(tools, { limit: LIMIT, transient: STARTING, what: WHAT }, async () => {
    const detail = checkedReply(healthDetailSchema, await ask('/health/detail'), "read the app's health");
    const now = Date.parse(detail.now);
    since ??= { app: now, watchdog: watched ? now - (tools.clock.now() - watchdogSentAt) : undefined };
    const missing = whatIsMissing(detail, since);
    if (missing !== undefined) {
      if (now - since.app <= LIMIT) throw new AzureError('unavailable', missing);
      throw new AzureError('invalid', `${WHAT}. ${missing}`);
    }
    if (detail.passes.length === 0) return ['The config names no account or target, so no pass was seen.'];
    return problemsIn(detail);
  });
}
