import { z } from 'zod';
import type { Config } from '../../../config/config.js';
import { sameName } from '../../../core/text.js';
import { planSchema, resourcesSchema } from '../../../pools/definitions/plan-schema.js';
import { getResources, KINDS } from '../../../pools/definitions/resources.js';

import { PARTS } from '../../../reports/plan/plan.js';
import { reviewedPlanSchema } from '../../../reports/schemas/review.js';
import { requireConfig } from '../../../signals/config.js';
import { planInApp, type Proposal, withReview } from '../../keeper/definitions.js';
import type { Keeper } from '../../keeper/keeper.js';
import { firstWrittenOut, unmask } from '../config/secrets.js';
import type { Caller } from '../routing/caller.js';
import { Refusal } from '../routing/problem.js';
import { reveal } from '../routing/reveal.js';
import { type Route, route } from '../routing/route.js';

const only = z.enum(PARTS).optional().describe('Leaves the other part out.');

async function configInForce(keeper: Keeper): Promise<Config> {
  const config = await keeper.config();
  if (!config) throw new Refusal(404, 'No config has been stored yet.');
  return config;
}

/** Whether a value differs from Azure's would tell a reader if a guess at it is right. */
function checkNoGuess(text: string): void {
  const line = firstWrittenOut(text);
  if (line === undefined) return;
  throw new Refusal(
    403,
    `Only an operator may plan a config that writes out a hidden value, as line ${line} does. Use the placeholder that "config get" gives, or a Key Vault reference.`,
  );
}

/** A plan shows what Azure has, so a reader gets one only for the accounts and targets that the app looks after. */
async function proposalOf(keeper: Keeper, caller: Caller, given: string, file: string): Promise<Proposal> {
  const byOperator = caller.role === 'operator';
  if (!byOperator) checkNoGuess(given);
  const text = await unmask(given, (await keeper.configs.latest())?.revision, keeper.configs);
  const config = requireConfig(text, file);
  if (byOperator) return { config, text, byOperator };
  const resourcesOf = ({ accounts, targets }: Config): { id: string; name: string }[] => [
    ...accounts.values(),
    ...targets,
  ];
  const ours = resourcesOf(await configInForce(keeper));
  const foreign = resourcesOf(config).find(({ id }) => !ours.some((one) => sameName(one.id, id)));
  if (foreign) {
    const kind = config.accounts.has(foreign.name) ? 'account' : 'target';
    throw new Refusal(
      403,
      `Only an operator may plan for ${kind} ${foreign.name}, which is not in the config in force.`,
    );
  }
  return { config, text, byOperator };
}

export const DEFINITION_ROUTES: readonly Route[] = [
  route({
    method: 'post',
    path: '/plan',
    role: 'reader',
    summary:
      'What the config in the body would change or, with no body, how Azure differs from the one in force.',
    query: z.strictObject({
      only,
      file: z.string().max(256).default('config').describe('Names the text in diagnostics.'),
      replay: z
        .stringbool()
        .default(true)
        .describe('Replay the last week of each pool whose `scale` changes.'),
      reveal,
    }),
    takes: ['application/json', 'application/yaml'],
    reply: reviewedPlanSchema,
    async handle({ keeper, caller, query, text }) {
      const given = !['', '{}'].includes(text.trim());
      const proposal = given ? await proposalOf(keeper, caller, text, query.file) : undefined;
      const config = proposal?.config ?? (await configInForce(keeper));
      const plan = await planInApp(keeper, config, { only: query.only, reveal: query.reveal }, caller.name);
      return proposal && query.only !== 'applications' ? withReview(keeper, plan, proposal, query) : plan;
    },
  }),
  route({
    method: 'post',
    path: '/apply',
    role: 'operator',
    summary:
      'Create and update what the config in force defines. It does not wait: repeat it while a change is `waiting`.',
    query: z.strictObject({ reveal }),
    body: z.strictObject({
      approve: z
        .array(z.string().max(128))
        .default([])
        .describe('The `approval` of each replacement that may start.'),
      only,
    }),
    reply: planSchema,
    handle: async ({ keeper, caller, query, body }) =>
      planInApp(
        keeper,
        await configInForce(keeper),
        { only: body.only, reveal: query.reveal, apply: { approve: body.approve } },
        caller.name,
      ),
  }),
  route({
    method: 'get',
    path: '/resources/{kind}',
    role: 'reader',
    summary: 'Accounts, pools, applications or certificates, read from Azure now.',
    params: z.object({ kind: z.enum(KINDS) }),
    query: z.strictObject({
      name: z.string().max(128).optional(),
      account: z.string().max(64).optional(),
      reveal,
    }),
    reply: resourcesSchema,
    async handle({ keeper, params, query }) {
      const { accounts } = await configInForce(keeper);
      return { items: await getResources(keeper.services, [...accounts.values()], { ...params, ...query }) };
    },
  }),
];
