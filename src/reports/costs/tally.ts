// Adds the lines of sheets up into the rows of a report. Pure.
import { isoTime } from '../../core/clock.js';
import type { Currency } from '../../core/money.js';
import type { CostFigures, CostRow } from '../schemas/costs.js';
import { jobGrouper } from './job-pattern.js';
import { labelIn } from './labels.js';
import type { Portion } from './portions.js';
import { IDLE, type Line, overlap, type PoolLines } from './sheet.js';
import { Sums } from './sums.js';

const NO_LABEL = '(none)';
const OTHERS = '(others)';

/** Steps of equal length. */
export interface Steps {
  from: number;
  length: number;
  count: number;
}

export interface Grouping {
  /** `pool`, `account`, `job`, `day`, `month` or `label:<key>`. */
  by: string;
  currency: Currency;
  /** Gives time that no job used to the jobs of the same pool. */
  spread?: boolean;
  jobPattern?: string;
  steps?: Steps;
}

/** One pool's time that no job used, and the groups to spread it over. */
interface Overhead {
  /** By the key that it has where no job ran. */
  sums: Map<string, Sums>;
  busyMs: Map<Sums, number>;
}

type Spread = [overhead: Sums, weights: ReadonlyMap<Sums, number>, whole: number];

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

const byKey = (a: Sums, b: Sums): number => (a.key < b.key ? -1 : 1);

/** Compares costs that lie side by side in memory, which for 100,000 rows is several times as fast. */
function dearestFirst(groups: readonly Sums[]): Sums[] {
  const costs = Float64Array.from(groups.map(({ cost }) => cost));
  const at = (index: number): Sums => groups[index] ?? new Sums();
  return [...groups.keys()]
    .sort((a, b) => (costs[b] ?? 0) - (costs[a] ?? 0) || at(b).ms - at(a).ms || byKey(at(a), at(b)))
    .map(at);
}

export class Tally {
  /** Money that is left out, because it was recorded in these. */
  readonly otherCurrencies = new Set<Currency>();
  /** Filled only when grouping by a label. */
  readonly poolsByValue = new Map<string, Set<string>>();
  private readonly groups = new Map<string, Sums>();
  private readonly overheads = new Map<string, Overhead>();
  private readonly total = new Sums();
  private readonly idle = new Sums();
  private readonly groupOfJob: (id: string) => string;
  private readonly label?: string;

  constructor(private readonly grouping: Grouping) {
    this.groupOfJob = jobGrouper(grouping.jobPattern);
    this.label = /^label:(.+)/s.exec(grouping.by)?.[1]?.toLowerCase();
  }

  add(account: string, portion: Portion): void {
    const { sheet, span } = portion;
    const { by, currency, spread } = this.grouping;
    const share = (span[1] - span[0]) / (sheet.span[1] - sheet.span[0]);
    const steps = this.stepsOf(portion);
    const byJob = by === 'job' || this.label !== undefined;
    const date = isoTime(sheet.at).slice(0, by === 'month' ? 7 : 10);
    for (const pool of sheet.pools) {
      const inCurrency = pool.currency === currency;
      const whole = byJob ? undefined : this.groupOfPool(account, pool, date);
      const overhead = byJob && spread ? this.overheadOf(account, pool) : undefined;
      for (const line of pool.lines) {
        const { 0: use, 2: ms, 3: cost } = line;
        const isJob = !use.startsWith('(');
        const priced = inCurrency && cost !== null;
        if (!inCurrency && cost !== null) this.otherCurrencies.add(pool.currency);
        const sums = whole ?? this.sumsOfLine(pool, line, isJob ? undefined : overhead);
        if (isJob) overhead?.busyMs.set(sums, (overhead.busyMs.get(sums) ?? 0) + ms * share);
        sums.addLine(line, share, priced);
        this.total.addLine(line, share, priced);
        if (steps.length === 0) continue;
        for (const [step, part] of steps) {
          const stepCost = priced ? cost * part : 0;
          sums.addStep(step, ms * part, stepCost);
          if (use === IDLE) this.idle.addStep(step, ms * part, stepCost);
        }
      }
    }
  }

  /** Call it once, last. With a `limit`, one more row holds all that do not fit. */
  finish(limit = Infinity): { rows: CostRow[]; total: CostFigures; idle?: CostRow['series'] } {
    const { by } = this.grouping;
    const shares = this.spreadOverheads();
    const all = [...this.groups.values()];
    const groups = by === 'day' || by === 'month' ? all.sort(byKey) : dearestFirst(all);
    const others = new Sums(OTHERS);
    const rest = groups.splice(limit);
    for (const group of rest) others.add(group).addSteps(group);
    if (rest.length > 0) groups.push(others);
    if (this.grouping.steps) {
      const shown = new Set(groups);
      for (const [sums, weights, whole] of shares) {
        let left = 0;
        for (const [group, weight] of weights) {
          const share = weight / whole;
          if (shown.has(group)) group.addSteps(sums, share);
          else left += share;
        }
        if (left > 0) others.addSteps(sums, left);
      }
    }
    const count = this.grouping.steps?.count;
    const { key, ...total } = this.total.row();
    const rows = groups.map((group) => {
      const row = group.row();
      if (group.account !== undefined) row.account = group.account;
      if (count !== undefined) row.series = group.series(count);
      return row;
    });
    return {
      rows,
      total: total,
      idle: count === undefined ? undefined : this.idle.series(count),
    };
  }

  /** Gives each overhead with the share that each group got of it. */
  private spreadOverheads(): Spread[] {
    return [...this.overheads.values()].flatMap(({ sums, busyMs }) => {
      const allBusy = [...busyMs.values()].reduce((sum, ms) => sum + ms, 0);
      const all = new Sums();
      for (const part of sums.values()) all.add(part).addSteps(part);
      const spread: Spread[] =
        allBusy > 0
          ? [[all, busyMs, allBusy]]
          : [...sums].map(([key, part]) => [part, new Map([[this.group(key), 1]]), 1]);
      for (const [part, weights, whole] of spread)
        weights.forEach((weight, group) => group.add(part, weight / whole));
      return spread;
    });
  }

  /** The steps that a portion lies in, each with its part of the sheet. */
  private stepsOf({ sheet, span }: Portion): [step: number, part: number][] {
    const { steps } = this.grouping;
    const parts: [number, number][] = [];
    if (!steps) return parts;
    const { from, length, count } = steps;
    for (
      let step = Math.floor((span[0] - from) / length);
      step < count && from + step * length < span[1];
      step++
    ) {
      const at = from + step * length;
      parts.push([step, overlap([at, at + length], span) / (sheet.span[1] - sheet.span[0])]);
    }
    return parts;
  }

  private group(key: string): Sums {
    return entry(this.groups, key, () => new Sums(key));
  }

  private groupOfPool(account: string, { id }: PoolLines, date: string): Sums {
    const { by } = this.grouping;
    if (by !== 'pool') return this.group(by === 'account' ? account : date);
    return entry(this.groups, `${account} ${id.toLowerCase()}`, () => new Sums(id, account));
  }

  private overheadOf(account: string, { id }: PoolLines): Overhead {
    return entry(this.overheads, `${account} ${id.toLowerCase()}`, () => ({
      sums: new Map(),
      busyMs: new Map(),
    }));
  }

  /** A job's label wins over its pool's. */
  private sumsOfLine(pool: PoolLines, { 0: use, 5: jobLabels }: Line, overhead: Overhead | undefined): Sums {
    const { label } = this;
    const key =
      label === undefined
        ? use.startsWith('(')
          ? use
          : this.groupOfJob(use)
        : (labelIn(jobLabels, label) ?? labelIn(pool.labels, label) ?? NO_LABEL);
    if (label !== undefined) entry(this.poolsByValue, key, () => new Set()).add(pool.id);
    return overhead ? entry(overhead.sums, key, () => new Sums()) : this.group(key);
  }
}
