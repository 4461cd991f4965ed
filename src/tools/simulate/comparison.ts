import { namesForFormula, type Watching } from '../../config/watched.js';
import { renderDiagnostic } from '../../core/diagnostic.js';
import { formatIsoDuration } from '../../core/duration.js';
import { InputError } from '../../core/errors.js';
import type { Price } from '../../core/money.js';
import { NO_NODES, total } from '../../core/node-counts.js';
import { FormulaReach } from '../../formula/check/reach.js';
import { checkFormula } from '../../formula/index.js';
import { NATIVE_INTERVAL, nativePolicy } from '../../model/replay/native-policy.js';
import { poolkeeperPolicy } from '../../model/replay/poolkeeper-policy.js';
import type { Policy } from '../../model/replay/scaler.js';
import { configured, type Subject, withScale } from '../../model/replay/subject.js';
import { meanSlotsOf, type TraceTask } from '../../model/replay/trace-task.js';
import type { World } from '../../model/replay/world.js';
import { spotShareOf } from '../../pools/ownership/entries.js';
import { baselineFormula } from '../../scaling/baseline-formula.js';
import type { ChosenNode } from './nodes.js';

export const SWEPT_SPEEDS = [0, 0.25, 0.5, 0.75, 1];

/** `ours` is poolkeeper's own policy, `formula` a formula that poolkeeper runs, `native` one that Batch runs. */
export const ROLES = ['ours', 'formula', 'native'] as const;
export type Role = (typeof ROLES)[number];

export interface Contender {
  role: Role;
  policy: Policy;
}

/** One pool, and its share of the workload. */
export interface Question {
  /** Where the workload has several. */
  queue?: string;
  tasks: readonly TraceTask[];
  node: ChosenNode;
  price?: Price;
  isListPrice?: boolean;
  subject: Subject;
  world: World;
  /** The fixed date that the formula measures its age from. */
  formulaDate?: number;
  /** It takes the place of the subject's policy. */
  formula?: { text: string; file: string };
  /** Ask about Batch's autoscaler rather than about poolkeeper. */
  native?: boolean;
  intervalMs?: number;
}

export interface LineUp {
  /** The native baseline comes last. */
  contenders: Contender[];
  /** The one that the question is about. */
  asked: Contender;
  /** The part of each side's nodes that is Spot. */
  spotShares: { ours: number; native: number };
  /** The most nodes that poolkeeper may have, and that the user's formula asks for. */
  caps: { ours: number; formula?: number };
  /** The `demand` policy at another speed, with the other settings of poolkeeper's side. */
  atSpeed(speed: number): Contender;
}

function withPolicy(subject: Subject, policy: { demand?: unknown; formula?: string }): Subject {
  return withScale(subject, [
    ['fixed', undefined],
    ['demand', policy.demand],
    ['formula', policy.formula],
  ]);
}

function refuseBadFormula({ text, file }: { text: string; file: string }, scale: Watching): void {
  const { diagnostics } = checkFormula(text, { use: 'pool', ...namesForFormula(scale), bounded: true });
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length > 0)
    throw new InputError(errors.map((error) => renderDiagnostic(error, file, text)).join('\n'));
}

/** poolkeeper's own policy, the user's formula under poolkeeper where that is asked for, and the baseline. */
export function lineUp(question: Question): LineUp {
  const { world, native = false, intervalMs } = question;
  const stated = withScale(question.subject, intervalMs ? [['interval', formatIsoDuration(intervalMs)]] : []);
  const given = configured(stated);
  const { min, max, fixed = 0, interval } = given.pool.scale;
  if (question.formula) refuseBadFormula(question.formula, given.pool.scale);
  const formula = question.formula?.text ?? given.pool.scale.formula;

  // Unless told otherwise, poolkeeper keeps to the formula's cap and kinds of node, as when it adopts a pool.
  const reach = formula === undefined ? undefined : FormulaReach.of(formula, world.slotsPerNode);
  const formulaCap = total(reach?.cap(NO_NODES) ?? NO_NODES) || undefined;
  const ourCap = stated.maxIsDefault && formulaCap ? Math.max(formulaCap, min, fixed) : max;
  const subject = withScale(stated, [['max', ourCap]]);
  const formulaShare = reach && (reach.spotShare(NO_NODES) ?? 0);
  const alike =
    formulaShare && !given.pool.scale.spot
      ? withScale(subject, [['spot', { share: formulaShare, fallback: 0 }]])
      : subject;
  const own = configured(given.pool.policy.kind === 'formula' ? withPolicy(alike, {}) : alike);
  const ours: Contender = { role: 'ours', policy: poolkeeperPolicy('poolkeeper', own) };
  const spotShare = spotShareOf(own.pool);
  // Batch knows nothing of our queues and signals.
  const nativeFormula = !native && /\$(Queue|Signal)_/.test(formula ?? '') ? undefined : formula;
  const meanSlots = meanSlotsOf(question.tasks, world);
  const baseline: Contender = {
    role: 'native',
    policy: nativePolicy({
      formula: nativeFormula ?? baselineFormula({ ...world, min, max, meanSlots, spotShare }),
      intervalMs: Math.max(NATIVE_INTERVAL.shortest, interval),
      maxNodes: Math.max(max, ourCap),
    }),
  };
  const common = {
    caps: { ours: ourCap, formula: formulaCap },
    spotShares: { ours: spotShare, native: nativeFormula === undefined ? spotShare : (formulaShare ?? 0) },
    atSpeed: (speed: number) => atSpeed(alike, speed),
  };
  if (native || formula === undefined)
    return { ...common, contenders: [ours, baseline], asked: native ? baseline : ours };
  const policy = poolkeeperPolicy('poolkeeper, formula', configured(withPolicy(subject, { formula })));
  const asked: Contender = { role: 'formula', policy };
  return { ...common, contenders: [ours, asked, baseline], asked };
}

function atSpeed(subject: Subject, speed: number): Contender {
  const onDemand = withPolicy(subject, { demand: subject.scale.demand });
  const config = configured(withScale(onDemand, [['demand.speed', speed]]));
  return { role: 'ours', policy: poolkeeperPolicy(`poolkeeper, speed ${speed}`, config) };
}
