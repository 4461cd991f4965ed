import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { InputError } from '../../src/core/errors.js';
import { checkFormula, evaluateFormula } from '../../src/formula/index.js';
import { damagedJson, FUZZ_TIMEOUT, fuzzRuns } from '../support/fuzz.js';

vi.setConfig({ testTimeout: FUZZ_TIMEOUT });

const LEAVES = [
  ...'0 1 2 0.5 70 1e308 a b $c nope "" "2024" requeue time() rand() stop() lg(1,2) $PendingTasks'.split(' '),
  ...'TimeInterval_Minute TimeInterval_Year $TargetDedicated $CurrentDedicatedNodes $UsableNodeCount'.split(
    ' ',
  ),
  '$PendingTasks.GetSample(3)',
];
const OPERATORS = '+ - * / < <= > >= == != && ||'.split(' ');
const CALLS = [
  ...'avg ceil floor round len lg ln log max min norm percentile range std sum time val'.split(' '),
  ...'GetSample GetSamplePercent GetSamplePeriod Count HistoryBeginTime'
    .split(' ')
    .map((name) => `$PendingTasks.${name}`),
];
const ASSIGNED = ['a', 'b', '$c', '$TargetDedicatedNodes', '$TargetLowPriority', '$NodeDeallocationOption'];
const pick = (choices: string[]) => fc.constantFrom(...choices);

const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie('expression');
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: pick(LEAVES), weight: 4 },
      fc.tuple(inner, pick(OPERATORS), inner).map((parts) => `(${parts.join(' ')})`),
      fc.tuple(inner, inner, inner).map(([test, yes, no]) => `(${test} ? ${yes} : ${no})`),
      fc
        .tuple(pick(CALLS), fc.array(inner, { maxLength: 3 }))
        .map(([name, args]) => `${name}(${args.join(',')})`),
      fc
        .tuple(pick(['-@', '!@', '(@).weekday']), inner)
        .map(([form, operand]) => form.split('@').join(operand)),
    ),
  };
});
const formulas = fc
  .array(fc.tuple(pick(ASSIGNED), expression), { minLength: 1, maxLength: 2 })
  .map(
    (statements) =>
      `a = 1; b = rand(); $c = time(); ${statements.map((parts) => parts.join(' = ')).join(';\n')}`,
  );
const noise = fc
  .array(
    fc.oneof(
      pick([...LEAVES, ...OPERATORS, ...CALLS, ...'()?:;,.="\n$']),
      fc.string({ unit: 'binary', maxLength: 2 }),
    ),
  )
  .map((pieces) => pieces.join(''));

const context = {
  now: '2025-01-05T00:00:00Z',
  samples: { PendingTasks: [1, null, 3, 0], UsableNodeCount: [1] },
};

describe('any text', () => {
  it.each([
    ['noise', noise],
    ['a formula of random types', formulas],
  ])('that is %s gets an answer, on which the checker and the run agree', (_, texts) => {
    const property = fc.property(texts, (text) => {
      const { ok, diagnostics } = checkFormula(text);
      const run = evaluateFormula(text, context, { explain: true });
      const cause = run.error?.values[0].value ?? '';
      expect(run.targetDedicatedNodes).toSatisfy((nodes) => Number.isInteger(nodes) && nodes >= 0);
      expect(cause).not.toMatch(/is not a function|Cannot (read prop|convert|mix)|Unexpected type|Invalid/);
      for (const { line, column } of diagnostics) expect(Math.min(line, column)).toBeGreaterThan(0);
      // A run's error of name or type was foreseen.
      if (/Undefined symbol|cannot be (applied|called|a )|must be a double|has no me/.test(cause)) {
        expect(diagnostics.map(({ code }) => code).join()).toMatch(/unknown-|wrong-type|bare-metric|bad-/);
      }
      // What the checker refuses does fail, unless the run stops first or avoids a misspelt word.
      const excused =
        text.includes('stop()') || diagnostics.some(({ code }) => /^bad-(time|dealloc)/.test(code));
      if (!ok && !excused) expect(run.ok).toBe(false);
    });
    fc.assert(property, fuzzRuns(1000));
  });
});

it('any context gives a run or a plain error', () => {
  const formula =
    '$TargetDedicatedNodes = time().hour + $CurrentDedicatedNodes + sum($PendingTasks.GetSample(9))';
  const contexts = damagedJson({ ...context, pool: { currentDedicatedNodes: 1 } }, [
    '9999-12-31T23:59Z',
    8e15,
  ]);
  const property = fc.property(contexts, (text) => {
    try {
      return Number.isInteger(evaluateFormula(formula, JSON.parse(text)).targetDedicatedNodes);
    } catch (error) {
      return error instanceof InputError;
    }
  });
  fc.assert(property, fuzzRuns(300));
});
