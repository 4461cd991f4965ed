// Checking and running a formula as if it were a pool's own.
import { namesForFormula } from '../../../config/watched.js';
import { isoTime } from '../../../core/clock.js';
import { checkFormula, explainRun, type Formula, type FormulaCheck } from '../../../formula/index.js';
import type { DryRun } from '../../../reports/schemas/formula.js';
import type { PoolRecord } from '../../../reports/status/fleet.js';
import { formulaEnvironment, sampleRetention } from '../../../scaling/formula-policy.js';

export function checkForPool({ config, state }: PoolRecord, text: string): FormulaCheck {
  const names = namesForFormula(config.scale);
  return checkFormula(text, {
    use: 'pool',
    ...names,
    bounded: true,
    slotsPerNode: state.status?.slotsPerNode,
  });
}

/** Runs a formula as the last pass would have. Undefined where the pool has no samples. Changes nothing. */
export function dryRun({ config, state }: PoolRecord, formula: Formula): DryRun | undefined {
  const { samples, status } = state;
  if (!samples || !status) return undefined;
  const { min, max, interval } = config.scale;
  const size = { target: state.formula?.target ?? status.wanted, current: status.current };
  const keepFor = sampleRetention(config.policy);
  const pool = { size, slotsPerNode: status.slotsPerNode, samples, keepFor, interval };
  const { assigned, deallocation, ...run } = explainRun(formula, formulaEnvironment(pool, samples.asOf));
  const nodes = Math.min(max, Math.max(min, run.targetDedicatedNodes + run.targetLowPriorityNodes));
  return { ...run, nodes, at: isoTime(samples.asOf) };
}
