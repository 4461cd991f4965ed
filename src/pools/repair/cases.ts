// Which nodes are broken, and whether replacing them helps.
import { pauseAfter } from '../../core/backoff.js';
import type { NodeInfo } from '../../core/batch.js';
import { HOUR, isoTime, MINUTE } from '../../core/clock.js';
import type { Condition } from '../../core/journal.js';
import { KINDS, total } from '../../core/node-counts.js';
import { listSome, plural, withoutFullStop } from '../../core/text.js';
import { idsOf } from '../../scaling/facts/cordons.js';
import type { DesiredSize } from '../../scaling/facts/desired-size.js';
import { isUp } from '../../scaling/facts/node-states.js';
import { type StepContext, keyOf } from '../nodes/context.js';
import { evidenceOf } from '../nodes/evidence.js';
import { type Case, type RepairState, withFailuresReset } from './state.js';

/** A replacement that stays up this long shows that the fault is not the whole pool's. */
const HEALTHY_AFTER = 2 * MINUTE;
const FORGET_AFTER = HOUR;
const PROBE_BACKOFF = { first: 5 * MINUTE, longest: 30 * MINUTE };

function withoutClosedCases({ nodes, now, notes }: StepContext, cases: readonly Case[]): Case[] {
  const byKey = new Map(nodes.map((node) => [keyOf(node), node]));
  return cases.flatMap((entry) => {
    const node = byKey.get(entry.key);
    if (!node || now - (entry.curedAt ?? now) > FORGET_AFTER) return [];
    if (entry.curedAt !== undefined || !isUp(node)) return entry;
    notes.push({ kind: 'nodeRecovered', reason: `node ${node.id} works again` });
    return { ...entry, curedAt: now };
  });
}

function withNewCases(
  { inventory, snapshot, config, now, notes }: StepContext,
  before: RepairState,
): RepairState {
  const cases = new Map(before.cases.map((entry) => [entry.key, entry]));
  let { failures, error, lastBreakAt } = before;
  for (const node of inventory.broken) {
    const earlier = cases.get(keyOf(node));
    const evidence =
      earlier && earlier.curedAt === undefined ? undefined : evidenceOf(node, snapshot, config, now);
    if (!evidence) continue;
    notes.push({
      kind: 'nodeBroken',
      reason: `node ${node.id} is broken: ${evidence.summary}`,
      details: { ...evidence },
    });
    cases.set(keyOf(node), {
      key: keyOf(node),
      nodeId: node.id,
      openedAt: now,
      why: evidence.summary,
    });
    lastBreakAt = now;
    if (node.allocatedAt > before.since) {
      failures++;
      error = evidence.summary;
    }
  }
  return { ...before, cases: [...cases.values()], failures, error, lastBreakAt };
}

function workingReplacements({ inventory }: StepContext, { since }: RepairState): NodeInfo[] {
  return inventory.ready.filter((node) => node.allocatedAt > since);
}

function haltedOrLifted(context: StepContext, state: RepairState, justFailed: boolean): RepairState {
  const { config, inventory, desired, handsOff, now } = context;
  const { halt } = state;
  const working = workingReplacements(context, state);
  const upSince = (node: NodeInfo): number => node.startTaskRun?.endedAt ?? node.bootedAt ?? node.stateSince;
  // A pool that needs no more nodes buys no probe, so its halt would never end.
  const needless =
    halt &&
    desired.unknown.length === 0 &&
    now - halt.probeAt > FORGET_AFTER &&
    total(desired.nodes) <= total(inventory.counted);
  if (!config.repair.enabled) return halt || state.failures > 0 ? withFailuresReset(state, now) : state;
  if (needless || working.some((node) => now - upSince(node) >= HEALTHY_AFTER))
    return withFailuresReset(state, now);
  if (!halt) {
    const mustHalt = state.failures >= config.repair.haltAfter && working.length === 0 && !handsOff;
    return mustHalt ? { ...state, halt: { failedProbes: 0, probeAt: now + PROBE_BACKOFF.first } } : state;
  }
  if (!justFailed || now < halt.probeAt) return state;
  const failedProbes = halt.failedProbes + 1;
  const pause = pauseAfter(failedProbes + 1, PROBE_BACKOFF);
  return { ...state, halt: { failedProbes, probeAt: now + pause } };
}

/** @param changing the pool has just got another revision, so earlier failures no longer count */
export function reviewCases(
  context: StepContext,
  before: RepairState | undefined,
  changing: boolean,
): RepairState | undefined {
  const { inventory, now } = context;
  if (!before && inventory.broken.length === 0) return undefined;
  const known = before ?? { cases: [], since: now, lastBreakAt: now, failures: 0 };
  const state = withNewCases(context, { ...known, cases: withoutClosedCases(context, known.cases) });
  if (state.cases.length === 0 && !state.halt && now - state.lastBreakAt > FORGET_AFTER) return undefined;
  return changing
    ? withFailuresReset(state, now)
    : haltedOrLifted(context, state, state.failures > known.failures);
}

/** While repair is halted the pool does not grow, but for one probe when its time has come. */
export function withinHalt(
  context: StepContext,
  state: RepairState | undefined,
  desired: DesiredSize,
): DesiredSize {
  if (!state?.halt) return desired;
  const { inventory, now } = context;
  const probing = inventory.arriving.length > 0 || workingReplacements(context, state).length > 0;
  let probes = now >= state.halt.probeAt && !probing ? 1 : 0;
  const nodes = { ...desired.nodes };
  for (const kind of KINDS) {
    if (nodes[kind] <= inventory.counted[kind]) continue;
    nodes[kind] = inventory.counted[kind] + probes;
    probes = 0;
  }
  return { ...desired, nodes };
}

export function repairConditions(
  { inventory, config, handsOff }: StepContext,
  state: RepairState | undefined,
): Condition[] {
  if (state?.halt) {
    const message = `${plural(state.failures, 'replacement')} in a row failed: ${withoutFullStop(state.error ?? '')}. The pool does not grow until a probe node works; the next is due at ${isoTime(state.halt.probeAt)}.`;
    return [{ code: 'RepairHalted', message, needsPerson: true }];
  }
  if (inventory.broken.length === 0) return [];
  const why = state?.cases.find(({ curedAt }) => curedAt === undefined)?.why;
  const broken = `Broken, and still billed: ${listSome(idsOf(inventory.broken))}${why ? ` (${why})` : ''}.`;
  if (config.repair.enabled)
    return [{ code: 'BrokenNodes', message: handsOff ? broken : `${broken} Repair is under way.` }];
  const message = `${broken} Repair is switched off, so they stay until you remove them or set \`repair.enabled\`.`;
  return [{ code: 'BrokenNodes', message, needsPerson: true }];
}
