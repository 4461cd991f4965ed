import { z } from 'zod';
import { DAY, HOUR } from '../../../core/clock.js';
import { InputError } from '../../../core/errors.js';
import { CURRENCIES } from '../../../core/money.js';
import { sameName } from '../../../core/text.js';
import { monthStart } from '../../../pools/budgets/month.js';
import { budgetViews } from '../../../reports/costs/budget-views.js';
import { costsCsv } from '../../../reports/costs/csv.js';
import { type Costs, costsSchema } from '../../../reports/schemas/costs.js';
import { readFleet } from '../../../reports/status/fleet.js';
import { priceTermsOf } from '../../../reports/status/price-terms.js';
import { moment } from '../routing/moment.js';
import { startOf } from '../routing/pool-past.js';
import { type Route, route } from '../routing/route.js';

const query = z.strictObject({
  by: z
    .string()
    .regex(
      /^(pool|account|job|day|month|label:.{1,64})$/,
      'write pool, account, job, day, month or label:<key>',
    )
    .default('pool')
    .describe('`pool`, `account`, `job`, `day`, `month` or `label:<key>`.'),
  since: moment
    .optional()
    .describe("ISO 8601, or how long ago. Default: this month's start, or for `month` all that is kept."),
  until: moment.optional().describe('Default: now.'),
  account: z.string().optional().describe('Default: all, also those that have left the config.'),
  spread: z.stringbool().default(false).describe("Share each pool's idle and starting time among its jobs."),
  jobPattern: z
    .string()
    .max(1000)
    .optional()
    .describe('Groups jobs by the part in brackets, such as `job-*-(*)`.'),
  currency: z
    .string()
    .toUpperCase()
    .pipe(z.enum(CURRENCIES))
    .optional()
    .describe("For time that was recorded in another than the config's."),
  limit: z.coerce.number().int().min(1).optional().describe('Most rows. One more holds the rest.'),
  series: z.enum(['hour', 'day', 'auto']).optional().describe("Adds each row's figures over time."),
  format: z.enum(['json', 'csv']).default('json'),
});

/** Each row has a figure for each step, so a reply with series must have few rows. */
const MOST_ROWS_WITH_SERIES = 500;

export const COST_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/costs',
    role: 'reader',
    summary: 'Where the money went: node-hours and cost, by pool, account, job, time or label.',
    query,
    reply: costsSchema,
    gives: ['text/csv'],
    async handle({ keeper, query: { since, until, series, format, limit, ...grouping } }) {
      const now = keeper.services.clock.now();
      const usual = grouping.by === 'month' ? 0 : monthStart(until ? until(now) - 1 : now);
      const from = since ? startOf(since, now, Infinity) : usual;
      if (until && until(now) < from) throw new InputError('`until` is before `since`. Give a later time.');
      if (grouping.jobPattern !== undefined && grouping.by !== 'job')
        throw new InputError('A job pattern groups jobs, so ask for the costs by `job`.');
      const { recordedFrom, damaged, poolsByValue, ...report } = await keeper.costs.report({
        ...grouping,
        from,
        until: until?.(now),
        step: series && { hour: HOUR, day: DAY, auto: now - from > 3 * DAY ? DAY : HOUR }[series],
        limit: series ? Math.min(limit ?? Infinity, MOST_ROWS_WITH_SERIES) : limit,
      });
      if (format === 'csv')
        return new Response(costsCsv(report), { headers: { 'content-type': 'text/csv; charset=utf-8' } });
      const { account } = grouping;
      const fleet = (await readFleet(keeper)).filter(
        (one) => account === undefined || sameName(one.account.name, account),
      );
      const warnings = [report.warnings, priceTermsOf(fleet).warning ?? []].flat();
      // Labels were redacted as they were recorded. Going over 100,000 rows again would double the time.
      return Response.json({ ...report, warnings, budgets: budgetViews(fleet) } satisfies Costs);
    },
  }),
];
