// An adoption's change in words, for the command line and the dashboard.
import { formatMoney } from '../../core/money.js';
import { plural } from '../../core/text.js';
import type { AdoptionChange, PoolSizing } from '../schemas/adoption.js';

function kinds({ spotShare, fallback }: PoolSizing): string {
  if (spotShare === 0) return 'dedicated';
  const share = spotShare === 1 ? 'Spot' : `${Math.round(100 * spotShare)}% Spot, the rest dedicated`;
  return fallback > 0 ? `${share}, with up to ${fallback} dedicated in its place` : share;
}

/** Each row is a heading, what holds now, and what holds once the pool is adopted. */
export function changeRows({
  before,
  after,
  vmSize,
  price,
  nodes,
}: AdoptionChange): [string, string, string][] {
  const cost = ({ max, maxCostPerHour }: PoolSizing): string => {
    if (max === null) return 'no limit';
    if (maxCostPerHour === null || !price) return `${max} × ${vmSize}, whose price is unknown`;
    return formatMoney(maxCostPerHour, price.currency) + (price.source === 'list' ? ' at list prices' : '');
  };
  const policies = {
    demand: 'demand: what tasks and queues need, down to min',
    formula: 'the formula in the config',
    fixed: 'the fixed size in the config',
  };
  const rows: [string, string, string][] = [
    [
      'Policy',
      before.policy === 'formula' ? "Batch's own autoscaler" : 'a fixed size',
      policies[after.policy],
    ],
    ['Kinds', kinds(before), kinds(after)],
    [
      'Cap',
      before.max === null ? 'none but the quota' : plural(before.max, 'node'),
      after.max === null ? 'none, so it cannot be adopted' : plural(after.max, 'node'),
    ],
    ['Most cost an hour', cost(before), cost(after)],
  ];
  if (nodes)
    rows.push(['Size', plural(nodes.now, 'node'), `${plural(nodes.wanted, 'node')}, for its present work`]);
  return rows;
}
