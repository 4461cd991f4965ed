// `plan` and `apply`. With `--url` the app does the work, and without it this program calls Azure itself.
// Application packages are always sent from here.
import { setTimeout as delay } from 'node:timers/promises';
import { withValuesOf } from '../../../app/http/config/secrets.js';
import type { Config } from '../../../config/config.js';
import { pauseAfter } from '../../../core/backoff.js';
import { MINUTE, SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { printable, withoutFullStop } from '../../../core/text.js';
import type { Change, Plan } from '../../../pools/definitions/plan-schema.js';
import { joinPlans, planConfig, type Scope } from '../../../reports/plan/plan.js';
import type { SavedConfig } from '../../../reports/schemas/config.js';
import type { ReviewedPlan } from '../../../reports/schemas/review.js';
import { readConfigFile } from '../../terminal/config-file.js';
import { note } from '../../terminal/output.js';
import { Remote, RemoteError } from '../../terminal/remote.js';
import { fileQuery, storeFile } from '../../terminal/store-file.js';
import { show } from '../remote/command.js';
import { lines, rolloutDetail } from '../remote/render.js';
import { rolledOut } from '../remote/rolled-out.js';
import type { WaitFlags } from '../remote/wait.js';
import { directTools, type TwoWayFlags } from './direct.js';
import { planMarkdown } from './markdown.js';
import { appliedLines, planLines } from './render.js';
import { hasChanges } from './review.js';

const POLLING = { first: SECOND / 2, longest: 15 * SECOND };
const DEFAULT_TIMEOUT = 5 * MINUTE;
const YAML = { 'content-type': 'application/yaml' };

/** 1 and 2 are taken: a bad outcome, and wrong usage. */
const EXIT_WITH_CHANGES = 3;

export interface PlanFlags extends TwoWayFlags {
  markdown?: boolean;
  exitCode?: boolean;
  replay?: boolean;
}

export interface ApplyFlags extends TwoWayFlags, WaitFlags {
  message?: string;
  approve?: string[];
  force?: boolean;
}

interface Source {
  file: string;
  text: string;
  config: Config;
}

/** The app cannot read a package's zip file, which is on the user's disk. */
function hasPackages({ config }: Source): boolean {
  return [...config.accounts.values()].some(({ applications = {} }) =>
    Object.values(applications).some(({ packages = {} }) => Object.keys(packages).length > 0),
  );
}

function keyOf({ kind, account, name }: Change): string {
  return account === undefined ? `${kind} ${name}` : `${kind} ${name} of account ${account}`;
}

/** Repeats `round` until no change is waiting, or each that waits is past its timeout. */
async function repeatWhileWaiting(round: () => Promise<Plan>): Promise<Plan> {
  const started = Date.now();
  const earlier = new Map<string, Change>();
  for (let polls = 1; ; polls++) {
    const pause = pauseAfter(polls, POLLING);
    const plan = await round();
    const left = ({ timeoutMs = DEFAULT_TIMEOUT }: Change): number => started + timeoutMs - Date.now();
    const waiting = plan.changes.filter((change) => change.outcome === 'waiting' && left(change) > 0);
    for (const change of waiting)
      if (earlier.get(keyOf(change))?.reason !== change.reason)
        note(printable(`Waiting for ${keyOf(change)}: ${withoutFullStop(change.reason)}.`));
    const done = [...earlier.values()].filter(({ outcome }) => outcome === 'done');
    if (waiting.length === 0) {
      const changes = [...done, ...plan.changes.map(timedOut)];
      return { ...plan, changes, unchanged: Math.max(0, plan.unchanged - done.length) };
    }
    for (const change of plan.changes) earlier.set(keyOf(change), change);
    await delay(Math.min(pause, Math.max(...waiting.map(left))));
  }
}

function timedOut(change: Change): Change {
  const { outcome, reason, timeoutMs = DEFAULT_TIMEOUT } = change;
  return outcome === 'waiting'
    ? { ...change, outcome: 'failed', reason: `after ${formatDuration(timeoutMs)}, ${reason}` }
    : change;
}

async function directly(source: Source, flags: TwoWayFlags, scope: Scope): Promise<Plan> {
  // Throws if the file has a placeholder for a masked secret, since only the app knows the real value.
  if (flags.url === undefined) withValuesOf(undefined, source.text);
  const tools = await directTools(flags, source.file);
  const round = (): Promise<Plan> => planConfig(tools, source.config, scope);
  return scope.apply ? repeatWhileWaiting(round) : round();
}

/** @param throughApp does the app's part. Its `only` is `pools` where the applications were done from here. */
async function run(
  file: string | undefined,
  flags: TwoWayFlags,
  scope: Scope,
  throughApp: (remote: Remote, source: Source | undefined, only: Scope['only']) => Promise<ReviewedPlan>,
): Promise<ReviewedPlan> {
  const source = file === undefined ? undefined : { file, ...(await readConfigFile(file)) };
  const { url } = flags;
  const remote = url === undefined ? undefined : new Remote({ ...flags, url });
  const plans: ReviewedPlan[] = [];
  if (source && (!remote || hasPackages(source)))
    plans.push(
      await directly(source, flags, { ...scope, reveal: flags.reveal, only: remote && 'applications' }),
    );
  // A config must not come into force while a package that its pools name is missing.
  if (remote && (!scope.apply || plans.every(({ ok }) => ok)))
    plans.push(await throughApp(remote, source, plans.length > 0 ? 'pools' : undefined));
  const plan = { ...joinPlans(plans), review: plans.at(-1)?.review };
  if (!plan.ok) process.exitCode = 1;
  return plan;
}

/** Tells the reviewer now what would otherwise fail only after the merge. A reader may not ask. */
async function whyApplyWouldRefuse(remote: Remote, { file, text }: Source): Promise<string[]> {
  const request = { query: fileQuery(file, 'file'), headers: YAML, body: text };
  try {
    const { refusal } = await remote.json<{ refusal?: string }>('POST', '/config/compare', request);
    const [summary] = refusal?.split(' The file was not stored.') ?? [];
    return summary
      ? [`${summary} \`apply\` will refuse the file until it has them, or is given --force.`]
      : [];
  } catch (error) {
    if (error instanceof RemoteError && error.status === 403) return [];
    throw error;
  }
}

export async function plan(file: string | undefined, flags: PlanFlags): Promise<void> {
  const result = await run(file, flags, {}, async (remote, source, only) => {
    const planned = await remote.json<ReviewedPlan>('POST', '/plan', {
      query: { only, reveal: flags.reveal, replay: flags.replay === false ? false : undefined },
      headers: YAML,
      body: source?.text,
    });
    const refusals =
      source && planned.review?.settings.length ? await whyApplyWouldRefuse(remote, source) : [];
    return { ...planned, warnings: [...planned.warnings, ...refusals] };
  });
  if (flags.url === undefined)
    note('This compares only definitions with Azure. To see what a running app would change, give --url.');
  if (flags.exitCode && result.ok && hasChanges(result)) process.exitCode = EXIT_WITH_CHANGES;
  show(flags, result, () => (flags.markdown ? planMarkdown(result) : planLines(result)));
}

export async function apply(file: string | undefined, flags: ApplyFlags): Promise<void> {
  const { approve = [], url, message } = flags;
  let saved: SavedConfig | undefined;
  const result = await run(file, flags, { apply: { approve } }, async (remote, source, only) => {
    if (source) {
      saved = await storeFile(remote, { ...source, message, overwrite: flags.force });
      note(printable(`${source.file} is the config in force.`));
    }
    return repeatWhileWaiting(() => remote.post('/apply', { approve, only }, { reveal: flags.reveal }));
  });
  const pools =
    flags.wait && saved && url !== undefined ? await rolledOut({ ...flags, url }, saved) : undefined;
  show(flags, { ...result, pools }, () =>
    lines(appliedLines(result, saved), ...(pools ?? []).map((pool) => `\n${rolloutDetail(pool)}`)),
  );
}
