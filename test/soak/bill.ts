// The ledger against what the model has billed.
import { HOUR } from '../../src/core/clock.js';
import type { Rig } from '../support/rig.js';

const CLOCK_SKEW = 20_000;

export class Bill {
  private nodes = new Set<string>();
  /** The node-hours billed up to each step. */
  private readonly billedAt: [time: number, hours: number][] = [];
  /** Batch does not say when a node went, so each that goes leaves the time since the last pass in doubt. */
  private hoursInDoubt = 0;
  private seenAt: number;

  constructor(private readonly rig: Rig) {
    this.seenAt = rig.clock.now();
  }

  private get billed() {
    const { dedicated = 0, spot = 0 } = this.rig.model?.figures().paidNodeSeconds ?? {};
    return (dedicated + spot) / 3600;
  }

  afterStep(sawAll: boolean) {
    const { model, clock } = this.rig;
    const billed = (model?.listPools() ?? []).flatMap(({ id }) =>
      model
        .listNodes(id)
        .flatMap((node) => (node.state === 'preempted' ? [] : `${id} ${node.id} ${node.allocatedAt}`)),
    );
    const gone = [...this.nodes].filter((node) => !billed.includes(node)).length;
    this.hoursInDoubt += (gone * (clock.now() - this.seenAt + CLOCK_SKEW)) / HOUR;
    this.nodes = new Set(billed);
    this.billedAt.push([clock.now(), this.billed]);
    if (sawAll) this.seenAt = clock.now();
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
    const least = billed - inGaps - allowed;
    const most = billed + (gaps.length > 0 ? total.estimatedNodeHours : 0) + allowed;
    if (total.nodeHours >= least && total.nodeHours <= most) return undefined;
    return `the ledger has ${total.nodeHours.toFixed(3)} node-hours, and ${billed.toFixed(3)} were billed`;
  }
}
