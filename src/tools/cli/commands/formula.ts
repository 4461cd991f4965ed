import { type Command, Option } from 'commander';
import { type Diagnostic, renderDiagnostic } from '../../../core/diagnostic.js';
import { InputError, messageOf } from '../../../core/errors.js';
import { plural, printable } from '../../../core/text.js';
import type { FormulaContext, FormulaEvaluation, FormulaUse } from '../../../formula/index.js';
import { numberFlag } from '../../terminal/flags.js';
import { readInputText } from '../../terminal/input.js';
import { note, print, printJson } from '../../terminal/output.js';
import { registerTry } from '../remote/formula-try.js';

/** Well past a formula's own limit, which the engine reports like any other finding. */
const MAX_FILE_BYTES = 32 * 2 ** 20;

const USES: readonly FormulaUse[] = ['anywhere', 'pool', 'target', 'native'];

interface CheckFlags {
  use: FormulaUse;
  queue?: string[];
  signal?: string[];
  bounded?: boolean;
  slotsPerNode?: number;
  json?: boolean;
}

interface EvalFlags {
  context?: string;
  explain?: boolean;
  json?: boolean;
}

function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  return `${plural(errors, 'error')}, ${plural(diagnostics.length - errors, 'warning')}`;
}

async function check(file: string, { queue, signal, json, ...options }: CheckFlags): Promise<void> {
  const text = await readInputText(file, MAX_FILE_BYTES);
  const { checkFormula } = await import('../../../formula/index.js');
  const result = checkFormula(text, { ...options, queues: queue, signals: signal });
  if (!result.ok) process.exitCode = 1;
  if (json) return printJson(result);
  for (const diagnostic of result.diagnostics) print(`${renderDiagnostic(diagnostic, file, text)}\n`);
  print(
    `${printable(file)}: ${result.diagnostics.length === 0 ? 'no problems found' : tally(result.diagnostics)}.`,
  );
}

async function readContext(file: string | undefined): Promise<FormulaContext> {
  if (file === undefined) return {};
  const text = await readInputText(file, MAX_FILE_BYTES);
  try {
    // The engine checks its shape.
    return JSON.parse(text) as FormulaContext;
  } catch (error) {
    throw new InputError(`The context ${file} is not JSON: ${printable(messageOf(error))}`);
  }
}

function printEvaluation(run: FormulaEvaluation): void {
  for (const warning of run.warnings) note(`warning: ${warning}`);
  if (run.error) {
    print(`${run.error.code}: ${run.error.message}`);
    for (const { value } of run.error.values) print(printable(value));
  }
  const targets = `${run.targetDedicatedNodes} dedicated, ${run.targetLowPriorityNodes} Spot`;
  print(run.ok ? `Target: ${targets}` : `The target stays at ${targets}`);
  print(printable(run.results));
}

async function evaluate(
  file: string,
  { context, explain, json }: EvalFlags,
  command: Command,
): Promise<void> {
  if (file === '-' && context === '-') command.error('error: only one of the files can be standard input');
  const text = await readInputText(file, MAX_FILE_BYTES);
  const given = await readContext(context);
  const { evaluateFormula, renderExplanation } = await import('../../../formula/index.js');
  const run = evaluateFormula(text, given, { explain });
  if (!run.ok) process.exitCode = 1;
  if (json) return printJson(run);
  if (run.explanation) print([...renderExplanation(run.explanation).map(printable), ''].join('\n'));
  printEvaluation(run);
}

export function register(program: Command): void {
  const formula = program.command('formula').description('Check, evaluate or try an autoscale formula.');
  formula
    .command('check')
    .description("Find a formula's errors and known traps.")
    .argument('<file>', 'the formula, or - for standard input')
    .addOption(
      new Option('--use <where>', "where it is to run: a config's pool or target, or Batch's own autoscaler")
        .choices(USES)
        .default('anywhere'),
    )
    .option(
      '--queue <name>',
      'a queue that $Queue_<name> may read; repeat for more',
      (name, names: string[] = []) => [...names, name],
    )
    .option(
      '--signal <name>',
      'a signal that $Signal_<name> may read; repeat for more',
      (name, names: string[] = []) => [...names, name],
    )
    .option('--bounded', 'the pool has a max, so the formula needs no upper bound')
    .option('--slots-per-node <count>', "the pool's task slots per node", numberFlag({ min: 1, whole: true }))
    .option('--json', 'print {ok, diagnostics}')
    .action(check);
  formula
    .command('eval')
    .description('Run a formula once, on a given pool and samples.')
    .argument('<file>', 'the formula, or - for standard input')
    .option('--context <file>', 'JSON: {now, pool, samples}; by default an empty pool with no samples')
    .option('--explain', "show each statement's value, the branches taken and the samples found")
    .option('--json', 'print {ok, targetDedicatedNodes, targetLowPriorityNodes, results, error?}')
    .action(evaluate);
  registerTry(formula);
}
