/** Whether the variables that a formula mentions exist where it is to run. */
import type { Diagnostic } from '../../core/diagnostic.js';
import { listSome } from '../../core/text.js';
import type { Analysis } from '../compile/compile.js';
import * as names from '../language/names.js';
import { didYouMean } from '../language/problems.js';
import type { Position } from '../syntax/ast.js';
import { diagnose, excerpt, type Problem } from '../syntax/findings.js';
import type { CheckOptions, FormulaUse } from './options.js';

type Verdict = [Diagnostic['severity'], Problem];

const USE_TASKS = 'Scale on $PendingTasks or $PendingTaskSlots instead.';
const BATCH_ONLY = new Set([
  names.LOW_PRIORITY.name,
  names.LOW_PRIORITY.alias,
  names.DEALLOCATION,
  '$TaskSlotsPerNode',
  ...names.METRICS.filter((metric) => metric !== 'CurrentDedicatedNodes').map((metric) => `$${metric}`),
]);

function unoffered(name: string, use: FormulaUse): Verdict | undefined {
  const retired = names.RETIRED_METRICS.includes(name.slice(1));
  if (!retired && name !== '$CPUPercent') return undefined;
  const code = retired ? 'retired-metric' : 'unavailable-metric';
  const reason = `Batch's API does not offer ${retired ? 'the retired metric ' : ''}${name}`;
  if (use === 'pool' || use === 'target') {
    const message = `${reason}, so poolkeeper cannot read it.`;
    return [
      'error',
      { code, message, suggestion: use === 'pool' ? USE_TASKS : 'Scale on a queue or a signal instead.' },
    ];
  }
  const doubt = retired
    ? `Batch retired ${name} in 2024, and may give no samples of it.`
    : 'It is not established whether $CPUPercent runs from 0 to 1 or from 0 to 100.';
  const message = use === 'native' ? doubt : `${doubt} ${reason}, so a config cannot use it.`;
  return ['warning', { code, message, suggestion: 'Scale on $PendingTasks instead.' }];
}

const WATCHED = [
  { noun: 'queue', section: 'queues', prefix: `$${names.QUEUE_PREFIX}` },
  { noun: 'signal', section: 'signals', prefix: `$${names.SIGNAL_PREFIX}` },
] as const;

function notConfigured(
  name: string,
  { noun, section, prefix }: (typeof WATCHED)[number],
  options: CheckOptions,
): Verdict | undefined {
  const { use = 'anywhere', [section]: listed } = options;
  const known = listed?.map((one) => prefix + one) ?? [];
  if (use === 'native' || (use === 'anywhere' && !listed) || known.includes(name)) return undefined;
  const others = known.length > 0 ? `, or use ${listSome(known)}` : '';
  const suggestion = didYouMean(name, known) ?? `Add the ${noun} under scale.${section}${others}.`;
  return [
    'error',
    { code: `unknown-${noun}`, message: `${excerpt(name)} names no configured ${noun}.`, suggestion },
  ];
}

function extension(name: string, options: CheckOptions): Verdict | undefined {
  const { use = 'anywhere' } = options;
  const watched = WATCHED.find(({ prefix }) => name.startsWith(prefix));
  if (!watched && !(name.startsWith('$') && names.EXTRA_METRICS.includes(name.slice(1)))) return undefined;
  const unknown = watched && notConfigured(name, watched, options);
  if (unknown || use === 'pool' || use === 'target') return unknown;
  return [
    use === 'native' ? 'error' : 'warning',
    {
      code: 'not-in-batch',
      message: `${excerpt(name)} exists only in poolkeeper; Batch itself would not accept it.`,
      suggestion: "For Batch's own autoscaler, use $PendingTasks, $ActiveTasks or $RunningTasks.",
    },
  ];
}

function batchOnly(name: string, use: FormulaUse): Verdict | undefined {
  if (use !== 'target' || !BATCH_ONLY.has(name)) return undefined;
  const suggestion =
    'Use $Queue_<name>, $Signal_<name>, $CurrentDedicatedNodes and time(), and set $TargetDedicatedNodes.';
  return ['error', { code: 'batch-only', message: `${name} exists only for a Batch pool.`, suggestion }];
}

/** Each name is judged once, at its first mention, and in any branch: a missing metric is never read as zero. */
export function checkAvailability({ formula, expressions }: Analysis, options: CheckOptions): Diagnostic[] {
  const { use = 'anywhere' } = options;
  const mentions = new Map<string, Position>();
  const reads = expressions.filter((node) => node.kind === 'name');
  for (const { name, at } of [...formula.statements, ...reads]) {
    if (name?.startsWith('$') && !mentions.has(name)) mentions.set(name, at);
  }
  for (const { name } of formula.statements) {
    if (name && names.mayBeOwn(name) && !formula.metrics.has(name.slice(1))) mentions.delete(name);
  }
  return [...mentions].flatMap(([name, at]) => {
    const verdict = unoffered(name, use) ?? batchOnly(name, use) ?? extension(name, options);
    return verdict ? diagnose(verdict[0], at, verdict[1]) : [];
  });
}
