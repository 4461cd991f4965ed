// A pool's last hour, from the samples that its account's state holds, so that a whole fleet costs no further reads.
import type { PoolConfig } from '../../config/config.js';
import { type Watched, watchedBy } from '../../config/watched.js';
import { SAMPLE_PERIOD, type SampleHistory } from '../../scaling/samples.js';
import { slotsFor } from '../../signals/backlog.js';
import type { ChartSeries } from './period.js';
import { type Grid, means, type Row } from './series.js';

/** Null where the tasks or any queue or signal could not be read. */
function demandSlots(watched: readonly Watched[], read: (metric: string) => number | null): number | null {
  let slots = read('PendingTaskSlots');
  for (const one of watched) {
    const amount = read(one.metric);
    if (slots === null || amount === null) return null;
    slots += slotsFor(amount, one);
  }
  return slots;
}

export function outlineOf(
  samples: SampleHistory,
  config: PoolConfig,
  slotsPerNode: number,
  grid: Grid,
): Pick<ChartSeries, 'demand' | 'nodes'> {
  const watched = watchedBy(config.scale);
  const rows = samples.rows.map(({ slot, values }): Row => {
    const read = (metric: string): number | null => values[samples.metrics.indexOf(metric)] ?? null;
    const dedicated = read('CurrentDedicatedNodes');
    const nodes = dedicated === null ? null : dedicated + (read('CurrentLowPriorityNodes') ?? 0);
    return [slot * SAMPLE_PERIOD, demandSlots(watched, read), nodes];
  });
  return { demand: means(rows, 1, grid, slotsPerNode), nodes: means(rows, 2, grid) };
}
