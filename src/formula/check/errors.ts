/** Mistakes that fail a run. */
import type { Diagnostic } from '../../core/diagnostic.js';
import { withoutFullStop } from '../../core/text.js';
import type { Analysis } from '../compile/compile.js';
import type { Fault } from '../compile/inference.js';
import { constant, fold } from '../compile/shape.js';
import { timeFromText } from '../language/functions.js';
import {
  BUILT_IN_NAMES,
  DEALLOCATION,
  deallocationOf,
  QUEUE_PREFIX,
  SIGNAL_PREFIX,
} from '../language/names.js';
import { badDeallocation, didYouMean } from '../language/problems.js';
import { Failure } from '../language/values.js';
import type { Expression, Position, Statement } from '../syntax/ast.js';
import { diagnose, excerpt } from '../syntax/findings.js';
import { MAX_DIAGNOSTICS } from '../syntax/limits.js';
import type { CheckOptions } from './options.js';

function adviceOnName(
  name: string,
  statements: readonly Statement[],
  { queues = [], signals = [] }: CheckOptions,
): string {
  const own = statements.flatMap((statement) => statement.name ?? []);
  const later = statements.find((statement) => statement.name === name);
  if (later) return `It has no value until the statement on line ${later.at.line} has run. Assign it first.`;
  if (name === 'true' || name === 'false') return 'Write 1 for true and 0 for false.';
  const known = [
    ...own,
    ...BUILT_IN_NAMES,
    ...queues.map((queue) => `$${QUEUE_PREFIX}${queue}`),
    ...signals.map((signal) => `$${SIGNAL_PREFIX}${signal}`),
  ];
  return didYouMean(name, known) ?? `Assign it first: ${excerpt(name)} = ...;`;
}

/** A fault in a branch that may not be taken is a warning, since a run that avoids it succeeds. */
export function checkNamesAndTypes({ faults, formula }: Analysis, options: CheckOptions): Diagnostic[] {
  const certainFirst = faults.toSorted((a, b) => Number(b.certain) - Number(a.certain));
  // Cut here as well as at the end, because looking for the nearest name is slow.
  return certainFirst.slice(0, MAX_DIAGNOSTICS).map(({ at, certain, unknownName, ...problem }: Fault) => {
    if (unknownName !== undefined)
      problem.suggestion = adviceOnName(unknownName, formula.statements, options);
    if (!certain)
      problem.message = `${withoutFullStop(problem.message)}. A run that takes this branch fails.`;
    return diagnose(certain ? 'error' : 'warning', at, problem);
  });
}

function stringsOf(node: Expression, analysis: Analysis): string[] {
  return analysis.shapeOf(node).values?.filter((value) => typeof value === 'string') ?? [];
}

/** The constant texts that are given to `time()`, each with its first place. */
export function timeTexts(analysis: Analysis): { text: string; at: Position }[] {
  const places = new Map<string, Position>();
  const args = analysis.expressions.flatMap((node) =>
    node.kind === 'call' && node.name === 'time' ? node.args : [],
  );
  for (const node of args) {
    for (const text of stringsOf(node, analysis))
      if (text !== '' && !places.has(text)) places.set(text, node.at);
  }
  return [...places].map(([text, at]) => ({ text, at }));
}

/** A misspelt date or option is an error in any branch, so that it cannot first show at a later run. */
export function checkWords(analysis: Analysis): Diagnostic[] {
  const dates = timeTexts(analysis).flatMap(({ text, at }) => {
    const read = fold([constant(text)], () => timeFromText(text));
    return read instanceof Failure ? diagnose('error', at, read.problem) : [];
  });
  const options = analysis.formula.statements
    .filter(({ name }) => name === DEALLOCATION)
    .flatMap(({ value }) => {
      const word = stringsOf(value, analysis).find((candidate) => !deallocationOf(candidate));
      return word === undefined ? [] : diagnose('error', value.at, badDeallocation(word));
    });
  return [...dates, ...options];
}
