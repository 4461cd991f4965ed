import type { Replay } from '../api/schemas/history.js';
import { SECOND } from '../core/clock.js';
import { plural } from '../core/text.js';
import type { Formula } from '../formula/index.js';
import { chartOf, type Period } from './period.js';
import { COLUMN, gridOver, gridView, means } from './series.js';
import { FormulaSizer, unrecordedMetrics } from './sizers.js';

const CHART_STEPS = 360;

/** An estimate of how the pool's own work would have gone, had poolkeeper run this formula. */
export function replayFormula(period: Period, formula: Formula): Replay {
  const { pool, from, until, tasks, bounds } = period;
  const { interval } = pool.config.scale;
  const sizer = new FormulaSizer({ ...bounds, formula, interval, runBy: 'poolkeeper' });
  const played = period.play(sizer.size);
  const grid = gridOver(from, until, CHART_STEPS);
  const { demand, nodes } = chartOf(pool, grid);
  const warnings = [
    tasks.length === 0 && 'No task ran in this period.',
    ...unrecordedMetrics(formula).map((metric) => `$${metric} is not recorded, so it reads as 0.`),
    sizer.failures > 0 &&
      `${sizer.failures} of ${plural(sizer.runs, 'run')} failed and left the size as it was: ${sizer.lastFailure}`,
    played.unstarted > 0 && `${plural(played.unstarted, 'task')} would still be waiting.`,
  ];
  return {
    ...gridView(grid),
    tasks: tasks.length,
    actual: {
      nodeHours: period.nodeHours(COLUMN.nodes),
      meanWaitSeconds: Math.round(period.meanWait / SECOND),
      nodes,
    },
    estimate: {
      nodeHours: played.nodeHours,
      meanWaitSeconds: Math.round(played.meanWait / SECOND),
      nodes: means(played.rows, 1, grid),
    },
    demand,
    warnings: warnings.filter((warning) => warning !== false),
  };
}
