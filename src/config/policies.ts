// Turns each `scale` of a config into its policy, and checks its formula.
import { compileAndCheck, type CompiledCheck } from '../formula/check/check.js';
import type { Policy } from './config.js';
import { demandSettings } from './demand.js';
import type { Findings } from './findings.js';
import type { PoolScaleSettings } from './scale.js';
import { namesForFormula, watchedBy } from './watched.js';

/** For the trial runs of all a config's formulas together: a second or two. Later ones get no trials. */
const MAX_TRIAL_WORK = 30_000_000;

type Use = 'pool' | 'target';

export class Policies {
  /** By text, then by use, queues and signals: aliases can give one long formula to thousands of pools. */
  private readonly checks = new Map<string, Map<string, CompiledCheck>>();
  private readonly trialBudget = { workLeft: MAX_TRIAL_WORK };

  constructor(private readonly findings: Findings) {}

  /** Gives nothing where the formula has an error. `path` leads to `scale`. */
  policyOf(scale: PoolScaleSettings, use: Use, path: readonly PropertyKey[]): Policy | undefined {
    this.warnOfBounds(scale, path);
    const { fixed, formula: text, demand } = scale;
    if (fixed !== undefined) return { kind: 'fixed', nodes: fixed };
    if (text === undefined) return { kind: 'demand', settings: demand ?? demandSettings.parse({}) };
    const { formula, diagnostics } = this.check(text, use, scale);
    for (const { line, column, ...rest } of diagnostics)
      this.findings.add({ ...rest, path: [...path, 'formula'], within: { line, column } });
    return formula && { kind: 'formula', text, formula };
  }

  private warnOfBounds(
    { min, max, fixed, schedules }: PoolScaleSettings,
    path: readonly PropertyKey[],
  ): void {
    if (max === undefined) return;
    schedules.forEach((schedule, index) => {
      if (Math.max(schedule.min ?? 0, schedule.max ?? 0) <= max) return;
      const message = `it asks for more than max (${max}), which wins; raise max to allow it`;
      this.findings.warn('schedule-out-of-bounds', [...path, 'schedules', index], message);
    });
    if (fixed !== undefined && (fixed < min || fixed > max)) {
      const message = `${fixed} lies outside min and max (${min} to ${max}), which win`;
      this.findings.warn('fixed-out-of-bounds', [...path, 'fixed'], message);
    }
  }

  private check(text: string, use: Use, scale: PoolScaleSettings): CompiledCheck {
    const known = this.checks.get(text) ?? new Map<string, CompiledCheck>();
    this.checks.set(text, known);
    const metrics = watchedBy(scale).map(({ metric }) => metric);
    // A valid formula is cached by those that it uses. An invalid one is not, since its error lists them all.
    const ifSound = ['sound', use, ...metrics.filter((metric) => text.includes(`$${metric}`))].join();
    const ifFaulty = ['faulty', use, ...metrics].join();
    const earlier = known.get(ifSound) ?? known.get(ifFaulty);
    if (earlier) return earlier;
    if (!this.findings.takesWarnings) this.trialBudget.workLeft = 0;
    const checked = compileAndCheck(
      text,
      { use, ...namesForFormula(scale), bounded: true },
      this.trialBudget,
    );
    known.set(checked.formula ? ifSound : ifFaulty, checked);
    return checked;
  }
}
