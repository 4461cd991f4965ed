import { type PoolConfig, withEntries } from '../../config/config.js';
import { SECOND } from '../../core/clock.js';
import { InputError } from '../../core/errors.js';
import { plural } from '../../core/text.js';
import type { Formula } from '../../formula/index.js';
import { isWatchedMetric } from '../../formula/language/names.js';
import { type ConfiguredPool, poolkeeperPolicy } from '../../model/replay/poolkeeper-policy.js';
import { BARE_SUBJECT, configured } from '../../model/replay/subject.js';
import { spotShareOf } from '../../pools/ownership/entries.js';
import type { Replay } from '../schemas/history.js';
import { chartOf, NO_WIDTHS, type Period } from './period.js';
import { COLUMN, gridOver, gridView, means } from './series.js';

const CHART_STEPS = 360;

/** What sizes a pool, and no more. Its start task, mode and the like have no part in a replay. */
export function forReplay({
  scale,
  policy,
  addedSpotShare,
}: Pick<PoolConfig, 'scale' | 'policy' | 'addedSpotShare'>): ConfiguredPool {
  const bare = configured(BARE_SUBJECT);
  const pool: PoolConfig = { ...bare.pool, scale, policy, addedSpotShare };
  return { account: withEntries(bare.account, [[pool.id, pool]]), pool };
}

/** An estimate of how the pool's own work would have gone, had poolkeeper run this formula. */
export async function replayFormula(period: Period, formula: Formula): Promise<Replay> {
  const { pool, from, until, tasks } = period;
  if (!period.hasWidths) throw new InputError(`No formula can be replayed on this pool yet. ${NO_WIDTHS}`);
  const config = forReplay({
    scale: pool.config.scale,
    policy: { kind: 'formula', text: formula.text, formula },
  });
  const played = await period.play(poolkeeperPolicy('poolkeeper, formula', config), spotShareOf(config.pool));
  const { all = 0, failed = 0, lastFailure } = played.formulaRuns ?? {};
  const queues = [...formula.metrics].filter((metric) => isWatchedMetric(metric));
  const grid = gridOver(from, until, CHART_STEPS);
  const { demand, nodes } = chartOf(pool, grid);
  const warnings = [
    tasks.length === 0 && 'No task ran in this period.',
    ...queues.map((metric) => `$${metric} is not recorded, so it reads as 0.`),
    failed > 0 && `${failed} of ${plural(all, 'run')} failed and left the size as it was: ${lastFailure}`,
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
