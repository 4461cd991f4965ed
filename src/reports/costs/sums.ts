// Node time and money, side by side so that both are split the same way.
import { HOUR } from '../../core/clock.js';
import type { CostRow } from '../schemas/costs.js';
import { IDLE, type Line, STARTING, UNSEEN } from './sheet.js';

const rounded = (value: number): number => Math.round(value * 1e6) / 1e6 || 0;
const hours = (ms: number): number => rounded(ms / HOUR);

/** Hours that have no price have an unknown cost. */
function money(cost: number, ms: number, unpricedMs: number): number | null {
  return ms >= 1 && ms - unpricedMs < 1 ? null : rounded(cost);
}

export class Sums {
  ms = 0;
  cost = 0;
  private spotMs = 0;
  private spotCost = 0;
  private idleMs = 0;
  private idleCost = 0;
  private startingMs = 0;
  private startingCost = 0;
  private unseenMs = 0;
  private estimatedMs = 0;
  private unpricedMs = 0;
  private unpricedSpotMs = 0;
  /** Few rows have every step, so these are only the steps that there are. One may come more than once. */
  private steps?: { step: number; ms: number; cost: number }[];

  constructor(
    readonly key = '',
    readonly account?: string,
  ) {}

  addLine(line: Line, share: number, priced: boolean): void {
    const { 0: use, 1: spot, 2: nodeMs, 3: price, 4: estimatedMs } = line;
    const ms = nodeMs * share;
    const cost = priced ? (price ?? 0) * share : 0;
    this.ms += ms;
    this.cost += cost;
    this.estimatedMs += estimatedMs * share;
    if (!priced) this.unpricedMs += ms;
    if (spot) {
      this.spotMs += ms;
      this.spotCost += cost;
      if (!priced) this.unpricedSpotMs += ms;
    }
    if (use === IDLE) {
      this.idleMs += ms;
      this.idleCost += cost;
    } else if (use === STARTING) {
      this.startingMs += ms;
      this.startingCost += cost;
    } else if (use === UNSEEN) this.unseenMs += ms;
  }

  add(other: Sums, share = 1): this {
    this.ms += other.ms * share;
    this.cost += other.cost * share;
    this.spotMs += other.spotMs * share;
    this.spotCost += other.spotCost * share;
    this.idleMs += other.idleMs * share;
    this.idleCost += other.idleCost * share;
    this.startingMs += other.startingMs * share;
    this.startingCost += other.startingCost * share;
    this.unseenMs += other.unseenMs * share;
    this.estimatedMs += other.estimatedMs * share;
    this.unpricedMs += other.unpricedMs * share;
    this.unpricedSpotMs += other.unpricedSpotMs * share;
    return this;
  }

  addStep(step: number, ms: number, cost: number): void {
    const last = this.steps?.at(-1);
    if (last?.step === step) {
      last.ms += ms;
      last.cost += cost;
    } else if (this.steps) this.steps.push({ step, ms, cost });
    else this.steps = [{ step, ms, cost }];
  }

  addSteps(other: Sums, share = 1): void {
    for (const { step, ms, cost } of other.steps ?? []) this.addStep(step, ms * share, cost * share);
  }

  series(count: number): NonNullable<CostRow['series']> {
    const [times, costs] = [Array<number>(count).fill(0), Array<number>(count).fill(0)];
    for (const { step, ms, cost } of this.steps ?? []) {
      times[step] = (times[step] ?? 0) + ms;
      costs[step] = (costs[step] ?? 0) + cost;
    }
    return { nodeHours: times.map(hours), cost: costs.map(rounded) };
  }

  row(): CostRow {
    const { ms, cost, spotMs, spotCost, unpricedMs, unpricedSpotMs, idleMs, startingMs, unseenMs } = this;
    return {
      key: this.key,
      nodeHours: hours(ms),
      cost: money(cost, ms, unpricedMs),
      dedicatedNodeHours: hours(ms - spotMs),
      dedicatedCost: money(cost - spotCost, ms - spotMs, unpricedMs - unpricedSpotMs),
      spotNodeHours: hours(spotMs),
      spotCost: money(spotCost, spotMs, unpricedSpotMs),
      busyNodeHours: hours(ms - idleMs - startingMs - unseenMs),
      idleNodeHours: hours(idleMs),
      idleCost: money(this.idleCost, idleMs, this.idleCost > 0 ? 0 : unpricedMs),
      startingNodeHours: hours(startingMs),
      startingCost: money(this.startingCost, startingMs, this.startingCost > 0 ? 0 : unpricedMs),
      unseenNodeHours: hours(unseenMs),
      estimatedNodeHours: hours(this.estimatedMs),
      unpricedNodeHours: hours(unpricedMs),
    };
  }
}
