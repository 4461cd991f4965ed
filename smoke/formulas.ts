// Has Batch evaluate one small formula for each open question about its language. No node is needed.
import { textAt } from '../src/core/plain-data.js';
import { isFailure } from '../src/core/errors.js';
import { evaluateFormula } from '../src/formula/index.js';
import type { Bench, Finding } from './bench.js';

const FAILS = 'fails';
const NO_SAMPLES = '$CPUPercent.GetSample(TimeInterval_Second, 0)';

/** Each leaves its answer in `x` or, where it has no `x`, in the target. */
const QUESTIONS: Record<string, string> = {
  'a negative target': '$TargetDedicatedNodes = -1;',
  'a fractional target, read back': '$TargetDedicatedNodes = 0.5; x = $TargetDedicatedNodes;',
  'division by zero inside an expression': 'x = 1 / 0 > 1 ? 1 : 2;',
  'a target that is not finite': '$TargetDedicatedNodes = 0 / 0;',
  'max of an empty list': `x = max(${NO_SAMPLES});`,
  'avg of an empty list': `x = avg(${NO_SAMPLES});`,
  'val past the end': 'x = val(lg(2, 4), 5);',
  'val of the last sample of an idle pool': 'x = val($ActiveTasks.GetSample(1), 0);',
  'a variable from the last run': 'x = earlier;',
  'a # comment': '# note\nx = 1;',
  'a /* */ comment': '/* note */ x = 1;',
  'a quoted deallocation option': '$NodeDeallocationOption = "taskcompletion"; x = 1;',
  'a deallocation option in mixed case': '$NodeDeallocationOption = TaskCompletion; x = 1;',
  'a metric as a bare number': 'x = $ActiveTasks + 1;',
  'a vector as a target': '$TargetDedicatedNodes = lg(1, 1);',
  'vectors of unequal length': 'x = len(lg(2, 4) + lg(2, 4, 8));',
  'short-circuit of &&': `x = 0 && max(${NO_SAMPLES});`,
  'short-circuit of ||': `x = 1 || max(${NO_SAMPLES});`,
  'an unknown name in an untaken branch': 'x = 1 ? 1 : nothing;',
  'a wrong type in an untaken branch': 'x = 1 ? 1 : "a" * 2;',
  'assigning to a read-only variable': '$CurrentDedicatedNodes = 1; x = 1;',
  'an empty statement': 'x = 1;;',
  "Sunday's number": 'sunday = time("2024-01-07T12:00:00Z"); x = sunday.weekday;',
  "percentile's scale": 'x = percentile(lg(2, 4, 8), 100);',
  'stop() after an assignment': 'x = 1; stop(); x = 2;',
  'a name in another case': 'value = 1; x = VALUE;',
};

function answerIn(results: string | undefined): string {
  const valueOf = (name: string): string | undefined =>
    new RegExp(`(?:^|;)\\s*\\$?${name}=([^;]*)`).exec(results ?? '')?.[1];
  return valueOf('x') ?? valueOf('TargetDedicatedNodes') ?? 'no value';
}

async function askBatch(bench: Bench, poolId: string, autoScaleFormula: string): Promise<string> {
  try {
    const run = await bench.post(['pools', poolId, 'evaluateautoscale'], { autoScaleFormula });
    return textAt(run, 'error', 'code') ? FAILS : answerIn(textAt(run, 'results'));
  } catch (error) {
    if (isFailure(error, 'invalid')) return FAILS;
    throw error;
  }
}

export async function* formulaFindings(bench: Bench): AsyncGenerator<Finding> {
  const poolId = await bench.addPool('formulas', {
    enableAutoScale: true,
    autoScaleFormula: 'earlier = 1; $TargetDedicatedNodes = 0;',
  });
  await bench.steady(poolId);
  for (const [question, formula] of Object.entries(QUESTIONS)) {
    const { ok, results } = evaluateFormula(formula, {});
    const azure = await bench.until('an evaluation', () => askBatch(bench, poolId, formula));
    yield { question, azure, model: ok ? answerIn(results) : FAILS };
  }
}
