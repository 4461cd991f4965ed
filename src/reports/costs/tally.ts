// Adds the lines of sheets up into the rows of a report. Pure.
import { HOUR, isoTime } from '../../core/clock.js';
import type { Currency } from '../../core/money.js';
import { roundTo } from '../history/series.js';
import type { CostFigures, CostRow } from '../schemas/costs.js';
import { jobGrouper } from './job-pattern.js';
import { labelIn } from './labels.js';
import type { Portion } from './portions.js';
import { IDLE, type Line, overlap, type PoolLines, STARTING, UNSEEN } from './sheet.js';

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

/** Hours and money are kept side by side, so that both are split the same way. */
const SUMS = ['ms', 'cost', 'spotMs', 'spotCost', 'idleMs', 'idleCost', 'startingMs', 'startingCost', 'unseenMs', 'unseenCost', 'estimatedMs', 'unpricedMs', 'unpricedSpotMs'] as const;

class Sums {
  ms = 0;
  cost = 0;
  spotMs = 0;
  spotCost = 0;
  idleMs = 0;
  idleCost = 0;
  startingMs = 0;
  startingCost = 0;
  unseenMs = 0;
  unseenCost = 0;
  estimatedMs = 0;
  unpricedMs = 0;
  unpricedSpotMs = 0;
  /** By the number of the step. Few rows have every step. */
  steps?: Map<number, [ms: number, cost: number]>;

  addLine([use, spot, nodeMs, price, estimatedMs]: Line, share: number, priced: boolean): void {
    const [ms, cost] = [nodeMs * share, priced ? (price ?? 0) * share : 0];
    this.ms += ms;
    this.cost += cost;
    this.estimatedMs += estimatedMs * share;
    if (!priced) this.unpricedMs += ms;
    if (spot) {
      this.spotMs += ms;
      this.spotCost += cost;
      if (!priced) this.unpricedSpotMs += ms;
    }
    if (use === IDLE) [this.idleMs, this.idleCost] = [this.idleMs + ms, this.idleCost + cost];
    if (use === STARTING) [this.startingMs, this.startingCost] = [this.startingMs + ms, this.startingCost + cost];
    if (use === UNSEEN) [this.unseenMs, this.unseenCost] = [this.unseenMs + ms, this.unseenCost + cost];
  }

  addStep(step: number, ms: number, cost: number): void {
    const sums = (this.steps ??= new Map()).get(step) as [number, number] | undefined;
    if (sums) [sums[0], sums[1]] = [sums[0] + ms, sums[1] + cost];
    else this.steps.set(step, [ms, cost]);
  }

  add(other: Sums, share = 1): this {
    for (const name of SUMS) this[name] += other[name] * share;
    return this;
  }

  addSteps(other: Sums, share = 1): void {
    for (const [step, [ms, cost]] of other.steps ?? []) this.addStep(step, ms * share, cost * share);
  }
}

class Group extends Sums {
  constructor(
    readonly key: string,
    readonly account?: string,
  ) {
    super();
  }
}

/** One pool's time that no job used, and the groups to spread it over. */
interface Overhead {
  /** By the key that it has where no job ran. */
  sums: Map<string, Sums>;
  busyMs: Map<Group, number>;
}

const hours = (ms: number): number => roundTo(ms / HOUR, 6);

/** Hours that have no price have an unknown cost. */
function money(cost: number, ms: number, unpricedMs: number): number | null {
  return unpricedMs > 0 && ms - unpricedMs < 1 ? null : roundTo(cost, 6);
}

function figuresOf(sums: Sums): CostFigures {
  const { ms, cost, spotMs, spotCost, unpricedMs, unpricedSpotMs, idleMs, startingMs, unseenMs } = sums;
  const part = (partCost: number, partMs: number): number | null =>
    partMs > 0 && partCost === 0 && unpricedMs > 0 ? null : roundTo(partCost, 6);
  return {
    nodeHours: hours(ms),
    cost: money(cost, ms, unpricedMs),
    dedicatedNodeHours: hours(ms - spotMs),
    dedicatedCost: money(cost - spotCost, ms - spotMs, roundTo(unpricedMs - unpricedSpotMs, 3)),
    spotNodeHours: hours(spotMs),
    spotCost: money(spotCost, spotMs, unpricedSpotMs),
    busyNodeHours: hours(ms - idleMs - startingMs - unseenMs),
    idleNodeHours: hours(idleMs),
    idleCost: part(sums.idleCost, idleMs),
    startingNodeHours: hours(startingMs),
    startingCost: part(sums.startingCost, startingMs),
    unseenNodeHours: hours(unseenMs),
    estimatedNodeHours: hours(sums.estimatedMs),
    unpricedNodeHours: hours(unpricedMs),
  };
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export class Tally {
  /** Money that is left out, because it was recorded in these. */
  readonly otherCurrencies = new Set<Currency>();
  private readonly groups = new Map<string, Group>();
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
        const [use, , ms, cost] = line;
        const isJob = !use.startsWith('(');
        const priced = inCurrency && cost !== null;
        if (!inCurrency && cost !== null) this.otherCurrencies.add(pool.currency);
        const sums = whole ?? this.sumsOfLine(pool, line, isJob ? undefined : overhead);
        if (isJob && sums instanceof Group) overhead?.busyMs.set(sums, (overhead.busyMs.get(sums) ?? 0) + ms * share);
        sums.addLine(line, share, priced);
        this.total.addLine(line, share, priced);
        for (const [step, part] of steps) {
          const amounts = [step, ms * part, priced ? cost * part : 0] as const;
          sums.addStep(...amounts);
          if (use === IDLE) this.idle.addStep(...amounts);
        }
      }
    }
  }

  /** Call it once, last. With a `limit`, one more row holds all that do not fit. */
  finish(limit = Infinity): { rows: CostRow[]; total: CostFigures; idle?: CostRow['series'] } {
    const { by } = this.grouping;
    const shares = this.spreadOverheads();
    const byTime = by === 'day' || by === 'month';
    const groups = [...this.groups.values()].sort(
      (a, b) => (byTime ? 0 : b.cost - a.cost || b.ms - a.ms) || (a.key < b.key ? -1 : 1),
    );
    const others = new Group(OTHERS);
    const rest = groups.splice(limit);
    for (const group of rest) others.add(group).addSteps(group);
    if (rest.length > 0) groups.push(others);
    if (this.grouping.steps) {
      const shown = new Set(groups);
      for (const [sums, byGroup] of shares) {
        let left = 0;
        for (const [group, share] of byGroup) {
          if (shown.has(group)) group.addSteps(sums, share);
          else left += share;
        }
        if (left > 0) others.addSteps(sums, left);
      }
    }
    const rows = groups.map((group) => {
      const { key, account } = group;
      return { key, account, ...figuresOf(group), series: this.seriesOf(group) };
    });
    return { rows, total: figuresOf(this.total), idle: this.seriesOf(this.idle) };
  }

  /** Gives each overhead with the share that each group got of it. */
  private spreadOverheads(): [Sums, [Group, number][]][] {
    return [...this.overheads.values()].flatMap(({ sums, busyMs }) => {
      const allBusy = [...busyMs.values()].reduce((sum, ms) => sum + ms, 0);
      const shares = [...busyMs].map(([group, ms]): [Group, number] => [group, ms / allBusy]);
      const all = new Sums();
      for (const part of sums.values()) all.add(part).addSteps(part);
      const spread: [Sums, [Group, number][]][] =
        allBusy > 0 ? [[all, shares]] : [...sums].map(([key, part]) => [part, [[this.group(key), 1]]]);
      for (const [part, byGroup] of spread) for (const [group, share] of byGroup) group.add(part, share);
      return spread;
    });
  }

  private seriesOf({ steps }: Sums): CostRow['series'] {
    const count = this.grouping.steps?.count;
    if (count === undefined) return undefined;
    const sums = Array.from({ length: count }, (_, step) => steps?.get(step) ?? ([0, 0] as const));
    return { nodeHours: sums.map(([ms]) => hours(ms)), cost: sums.map(([, cost]) => roundTo(cost, 6)) };
  }

  /** The steps that a portion lies in, each with its part of the sheet. */
  private stepsOf({ sheet, span }: Portion): [step: number, part: number][] {
    const { steps } = this.grouping;
    const parts: [number, number][] = [];
    if (!steps) return parts;
    const { from, length, count } = steps;
    for (let step = Math.floor((span[0] - from) / length); step < count && from + step * length < span[1]; step++) {
      const at = from + step * length;
      parts.push([step, overlap([at, at + length], span) / (sheet.span[1] - sheet.span[0])]);
    }
    return parts;
  }

  private group(key: string): Group {
    return entry(this.groups, key, () => new Group(key));
  }

  private groupOfPool(account: string, { id }: PoolLines, date: string): Group {
    const { by } = this.grouping;
    if (by !== 'pool') return this.group(by === 'account' ? account : date);
    return entry(this.groups, `${account} ${id.toLowerCase()}`, () => new Group(id, account));
  }

  private overheadOf(account: string, { id }: PoolLines): Overhead {
    return entry(this.overheads, `${account} ${id.toLowerCase()}`, () => ({ sums: new Map(), busyMs: new Map() }));
  }

  /** A job's label wins over its pool's. */
  private sumsOfLine(pool: PoolLines, [use, , , , , jobLabels]: Line, overhead: Overhead | undefined): Sums {
    const { label } = this;
    const key =
      label === undefined
        ? use.startsWith('(') ? use : this.groupOfJob(use)
        : (labelIn(jobLabels, label) ?? labelIn(pool.labels, label) ?? NO_LABEL);
    return overhead ? entry(overhead.sums, key, () => new Sums()) : this.group(key);
  }
}
