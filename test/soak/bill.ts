// The ledger against what the model has billed.
import { HOUR } from '../../src/core/clock.js';
import type { Rig } from '../support/rig.js';
import { storedState } from './stored.js';

const CLOCK_SKEW = 20_000;

export class Bill {
  /** When each node that is billed now was allocated. */
  private nodes = new Map<string, number>();
  /** The node-hours billed up to each step. */
  private readonly billedAt: [time: number, hours: number][] = [];
  /** Batch does not say when a node went, so each that goes leaves the time between two passes in doubt. */
  private hoursInDoubt = 0;
  private goneUnseen = 0;
  private seenAt: number;
  /** What no pass could see, because it came before the first. */
  private hoursBefore?: number;

  constructor(private readonly rig: Rig) {
    this.seenAt = rig.clock.now();
  }

  private get billed() {
    const { dedicated = 0, spot = 0 } = this.rig.model?.figures().paidNodeSeconds ?? {};
    return (dedicated + spot) / 3600;
  }

  afterStep(sawAll: boolean) {
    const { model, clock } = this.rig;
    const billed = new Map(
      (model?.listPools() ?? []).flatMap(({ id: pool }) =>
        model
          .listNodes(pool)
          .filter(({ state }) => state !== 'preempted')
          .map(({ id, allocatedAt }) => [`${pool} ${id} ${allocatedAt}`, allocatedAt] as const),
      ),
    );
    const gone = [...this.nodes.keys()].filter((node) => !billed.has(node)).length;
    const arrived = [...billed.keys()].filter((node) => !this.nodes.has(node)).length;
    const sinceLastStep = clock.now() - (this.billedAt.at(-1)?.[0] ?? clock.now());
    this.hoursInDoubt +=
      (gone * (clock.now() - this.seenAt) + this.goneUnseen * sinceLastStep + (gone + arrived) * CLOCK_SKEW) /
      HOUR;
    this.goneUnseen = sawAll ? 0 : this.goneUnseen + gone;
    this.nodes = billed;
    this.billedAt.push([clock.now(), this.billed]);
    if (sawAll) this.seenAt = clock.now();
    const book = this.hoursBefore === undefined && storedState(this.rig).costs;
    if (!book) return;
    // The ledger reaches back only for the nodes that its first pass could list.
    const listed = book.meters.some(({ unreadSince }) => unreadSince) ? [] : [...billed.values()];
    this.hoursBefore = listed.reduce((hours, since) => hours - (clock.now() - since) / HOUR, this.billed);
  }

  /**
   * Within 1%, beyond what no pass could see. Hours may be missing only from a gap that the ledger owns up to, and
   * too many only where it calls them an estimate of such a gap.
   */
  async mismatch(): Promise<string | undefined> {
    const { rig, billed } = this;
    rig.restart();
    const { total, gaps } = (await rig.api('GET', '/costs?by=account&since=2d')).body;
    const upTo = (time: string) => this.billedAt.findLast(([at]) => at <= Date.parse(time))?.[1] ?? 0;
    const from = (time: string) => this.billedAt.find(([at]) => at >= Date.parse(time))?.[1] ?? billed;
    const inGaps = gaps.reduce((sum, gap) => sum + from(gap.until) - upTo(gap.from), 0);
    const allowed = 0.01 * billed + this.hoursInDoubt + (this.nodes.size * CLOCK_SKEW) / HOUR;
    const least = billed - this.hoursBefore - inGaps - allowed;
    const most = billed + (gaps.length > 0 ? total.estimatedNodeHours : 0) + allowed;
    if (total.nodeHours >= least && total.nodeHours <= most) return undefined;
    return `the ledger has ${total.nodeHours.toFixed(3)} node-hours, and ${billed.toFixed(3)} were billed`;
  }
}
