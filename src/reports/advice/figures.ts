// What a setup cost in its replays, and how that stands to the present one.
import { DAY } from '../../core/clock.js';
import type { Price } from '../../core/money.js';
import type { Outcome } from '../../model/replay/replay.js';
import { rounded } from '../../model/replay/summary.js';
import { totalsOf } from '../../model/replay/totals.js';
import type { Compared, Figures } from '../schemas/advice.js';
import { type Question, taskCount } from './question.js';
import { holds, packed, type Part, preemptionOf, scaleOf, type Setup } from './setup.js';
import { nodeOf, sizeName } from './sizes.js';
import { DEFAULT_DEMAND } from './trial.js';

const MONTH = 30 * DAY;

/** A price list gives Spot the dedicated price where it has none, which would make Spot look worthless. */
function hasSpotPrice(price: Price | undefined): boolean {
  return price !== undefined && price.spot !== price.dedicated;
}

function wideOf(question: Question, { node, wideMax }: Setup): Figures['wide'] {
  if (wideMax === undefined) return undefined;
  const { node: own, fill } = packed(nodeOf(question), question);
  const tasks = taskCount(question.workloads.flat().filter((task) => !holds(node, task)));
  return {
    vmSize: sizeName(own.vmSize),
    slots: own.slotsPerNode,
    fill,
    max: wideMax,
    overSlots: node.slotsPerNode,
    tasks,
  };
}

function titleOf({ node, fill, speed, allSpot, wideMax }: Setup): string {
  const parts = [
    node.slotsPerNode > 1 && fill,
    allSpot && 'Spot',
    speed !== undefined && `speed ${speed}`,
    wideMax !== undefined && 'wide tasks apart',
  ];
  const details = parts.filter(Boolean).join(', ');
  return sizeName(node.vmSize) + (details && ` (${details})`);
}

export function figuresOf(
  question: Question,
  setup: Setup,
  played: readonly (Part & { outcome: Outcome })[],
): Figures {
  const { node, fill, allSpot } = setup;
  const { min, max, spot, demand = DEFAULT_DEMAND } = scaleOf(question, setup);
  const totals = totalsOf(
    played.map(({ node, outcome }) => {
      const price = question.priceOf(node.vmSize);
      return { outcome, price: allSpot && !hasSpotPrice(price) ? undefined : price };
    }),
  );
  const inCores = (nodeHours: (outcome: Outcome) => number): number =>
    rounded(
      played.reduce((sum, { node, outcome }) => sum + node.cores * nodeHours(outcome), 0),
      6,
    );
  const perHour = spot ? preemptionOf(question, setup) : 0;
  const preempted = {
    perHour,
    nodes: totals.nodesPreempted,
    lostCoreHours: inCores(({ lostNodeHours }) => lostNodeHours),
    meanRewaitSeconds: rounded(totals.meanRewaitSeconds, 3),
  };
  return {
    title: titleOf(setup),
    vmSize: sizeName(node.vmSize),
    slots: node.slotsPerNode,
    fill,
    max,
    min,
    speed: demand.speed,
    spotShare: spot ? (spot.share ?? 1) : 0,
    wide: wideOf(question, setup),
    coreHours: inCores(({ summary }) => summary.paidNodeHours),
    cost: totals.cost ?? null,
    meanWaitSeconds: totals.summary.meanWaitSeconds,
    p95WaitSeconds: totals.summary.p95WaitSeconds,
    preempted: perHour > 0 ? preempted : undefined,
  };
}

/** Core-hours stand for money where there are no prices, but not between Spot and dedicated nodes. */
function savingOf(option: Figures, current: Figures): number | null {
  if (current.cost) return option.cost === null ? null : 1 - option.cost / current.cost;
  return option.spotShare === current.spotShare && current.coreHours > 0
    ? 1 - option.coreHours / current.coreHours
    : null;
}

export function compared(option: Figures, current: Figures, spanMs: number | undefined): Compared {
  const saving = savingOf(option, current);
  const saved = current.cost === null || option.cost === null ? undefined : current.cost - option.cost;
  return {
    ...option,
    saving: saving && rounded(saving, 6),
    worthPerMonth: saved === undefined || !spanMs ? null : rounded((saved * MONTH) / spanMs, 2),
  };
}
