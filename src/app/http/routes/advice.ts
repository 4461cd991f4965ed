import { z } from 'zod';
import { duration } from '../../../config/fields.js';
import { MINUTE, SECOND } from '../../../core/clock.js';
import { messageOf } from '../../../core/errors.js';
import { EXTRAS } from '../../../reports/advice/question.js';
import { adviceReplySchema, fleetAdviceSchema } from '../../../reports/schemas/advice.js';
import { onlyAccount } from '../../../reports/schemas/common.js';
import { poolsOf, readFleet } from '../../../reports/status/fleet.js';
import { moment } from '../routing/moment.js';
import { inquire } from '../routing/pool-advice.js';
import { poolOf, poolParams, poolQuery } from '../routing/pool-route.js';
import { jsonReply, type Route, route } from '../routing/route.js';

/** Azure's front end gives up on a request after 230 s. */
const LONGEST_WAIT = 3 * MINUTE;

const PERIOD_FIELDS = {
  since: moment.prefault('7d').describe('ISO 8601, or how long ago.'),
  within: duration({ min: SECOND, max: LONGEST_WAIT })
    .prefault('3m')
    .describe('How long to spend on replays.'),
};

const extras = z
  .string()
  .transform((text) => [...new Set(text.split(','))].sort())
  .pipe(z.array(z.enum(EXTRAS)))
  .optional()
  .describe(`More alternatives, with commas between: ${EXTRAS.join(', ')}.`);

export const ADVICE_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/pools/{pool}/advice',
    role: 'reader',
    summary: "What the pool's past work would have cost on other nodes, and the change to make.",
    params: poolParams,
    query: poolQuery.extend({
      ...PERIOD_FIELDS,
      try: extras,
      all: z.stringbool().optional().describe('Keep the options that wait too long or save too little.'),
    }),
    reply: adviceReplySchema,
    statuses: { 202: '`within` ran out. Ask again.' },
    async handle(call) {
      const { since, within, all } = call.query;
      const pool = await poolOf(call);
      const wishes = { extras: call.query.try ?? [], all };
      const asking = { since, wishes, outOfTime: AbortSignal.timeout(within), freshForMs: 0 };
      const { advice, error, progress } = await (await inquire(call.keeper, pool, asking)).answer();
      if (progress !== undefined) return jsonReply({ progress }, 202);
      if (!advice) throw error;
      return advice;
    },
  }),
  route({
    method: 'get',
    path: '/advice',
    role: 'reader',
    summary: "Every pool's advice, as far as it has been worked out.",
    query: z.strictObject({ account: onlyAccount, ...PERIOD_FIELDS }),
    reply: fleetAdviceSchema,
    async handle({ keeper, query: { account, since, within } }) {
      const fleet = (await readFleet(keeper, account)).flatMap(poolsOf);
      const records = fleet.filter(({ owner, state }) => state.status ?? owner.unreadable);
      // Polling any fleet then reads a history a second at most.
      const freshForMs = Math.max(MINUTE, records.length * SECOND);
      const asking = { since, wishes: { extras: [] }, outOfTime: AbortSignal.timeout(within), freshForMs };
      const inquiries = await Promise.all(records.map((pool) => inquire(keeper, pool, asking)));
      const pools = [];
      for (const inquiry of inquiries.sort((a, b) => Number(a.isAnswered) - Number(b.isAnswered))) {
        const { advice, error, progress } = await inquiry.answer();
        pools.push({
          id: inquiry.pool.state.id,
          account: inquiry.pool.config.account,
          advice: advice && {
            ...advice,
            options: advice.options.map(({ change, cautions, ...option }) => option),
          },
          failure: error === undefined ? undefined : messageOf(error),
          progress,
        });
      }
      return { pools };
    },
  }),
];
