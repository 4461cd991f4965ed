import { attempt } from '../../../core/reading.js';
import { type CostFamily, costFamilies } from '../../../reports/costs/metrics.js';
import type { TargetView } from '../../../reports/schemas/target.js';
import {
  ACCOUNT_FIGURES,
  accountSubject,
  type AccountSubject,
  type Figure,
  POOL_FIGURES,
  TARGET_FIGURES,
  valueOf,
} from '../../../reports/status/figures.js';
import { readFleet } from '../../../reports/status/fleet.js';
import { type Route, route } from '../routing/route.js';
import { targetViews } from './targets.js';

type Labelled<Subject> = readonly [labels: Record<string, string>, subject: Subject];

const CONDITION: Figure<unknown> = {
  name: 'pool_condition',
  help: '1 for each condition that the pool has, by its code.',
  of: () => 1,
};

function labelText(labels: Record<string, string>): string {
  const escaped = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join(',');
}

function family<Subject>(figure: Figure<Subject>, subjects: readonly Labelled<Subject>[]): string[] {
  const name = `poolkeeper_${figure.name}`;
  const samples = subjects.flatMap(([labels, subject]) => {
    const value = valueOf(figure, subject);
    return value === undefined ? [] : [`${name}{${labelText(labels)}} ${value}`];
  });
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  return [`# HELP ${name} ${figure.help}`, `# TYPE ${name} ${type}`, ...samples];
}

function prometheusText(
  fleet: readonly AccountSubject[],
  views: readonly TargetView[],
  costs: readonly CostFamily[],
): string {
  const accounts = fleet.map((subject) => [{ account: subject.record.account.name }, subject] as const);
  const pools = fleet
    .flatMap((subject) => subject.pools)
    .map((pool) => [{ account: pool.account, pool: pool.id }, pool] as const);
  const conditions = pools.flatMap(([labels, pool]) =>
    [...new Set(pool.conditions.map(({ code }) => code))].map((code) => [{ ...labels, code }, pool] as const),
  );
  const targets = views.map((view) => [{ target: view.name, kind: view.kind }, view] as const);
  const lines = [
    ...ACCOUNT_FIGURES.flatMap((figure) => family(figure, accounts)),
    ...POOL_FIGURES.flatMap((figure) => family(figure, pools)),
    ...family(CONDITION, conditions),
    ...TARGET_FIGURES.flatMap((figure) => family(figure, targets)),
    ...costs.flatMap(({ samples, ...figure }) =>
      family({ ...figure, of: (value: number | null) => value }, samples),
    ),
  ];
  return `${lines.join('\n')}\n`;
}

export const METRIC_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/metrics',
    role: 'reader',
    summary: "Figures in Prometheus's text format.",
    gives: ['text/plain'],
    async handle({ keeper }) {
      const fleet = await readFleet(keeper);
      // Figures that are unknown are left out, and the others still go.
      const costs = await attempt(() => costFamilies(keeper.costs, fleet));
      const text = prometheusText(
        fleet.map(accountSubject),
        await targetViews(keeper),
        costs.known ? costs.value : [],
      );
      return new Response(text, { headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' } });
    },
  }),
];
