import { z } from 'zod';
import type { TargetConfig } from '../../../config/config.js';
import { isoTime } from '../../../core/clock.js';
import { messageOf } from '../../../core/errors.js';
import { listSome } from '../../../core/text.js';
import {
  accountSchema,
  accountsVerbReplySchema,
  type AccountView,
  callerSchema,
} from '../../../reports/schemas/account.js';
import { onlyAccount } from '../../../reports/schemas/common.js';
import {
  type AccountRecord,
  conditionsOfAccount,
  poolsOf,
  readAccount,
  readFleet,
} from '../../../reports/status/fleet.js';
import type { Keeper } from '../../keeper/keeper.js';
import { Refusal } from '../routing/problem.js';
import { commandReply, type Route, route } from '../routing/route.js';

function accountView(record: AccountRecord): AccountView {
  const { account, state, unreadable } = record;
  const jobs = (state.jobQuota ? [state.jobQuota] : []).map(({ limit, used }) => ({
    key: 'jobs',
    name: 'the quota of active jobs',
    limit,
    used,
  }));
  return {
    name: account.name,
    id: account.id,
    pools: poolsOf(record).length,
    lastPass: state.asOf === undefined ? null : isoTime(state.asOf),
    pause: state.pause && { by: state.pause.by, at: isoTime(state.pause.at) },
    conditions: conditionsOfAccount(record),
    quota: [...(state.quota?.inUse ?? []), ...jobs],
    throttledCalls: unreadable === undefined ? state.throttled : null,
  };
}

type FleetVerb = 'pauseAll' | 'resumeAll';

/** One that fails does not keep the command from the others. Gives true where each has taken it already. */
async function commandAll(
  keeper: Keeper,
  accounts: readonly AccountRecord[],
  targets: readonly TargetConfig[],
  type: FleetVerb,
  by: string,
): Promise<boolean> {
  const commands = [{ type, by, at: keeper.services.clock.now() }];
  const failures: string[] = [];
  const noting = (what: string, sent: Promise<boolean>): Promise<boolean> =>
    sent.catch((error: unknown) => {
      failures.push(`${what} (${messageOf(error)})`);
      return false;
    });
  const applied = await Promise.all([
    ...accounts.map(({ account }) =>
      noting(`account ${account.name}`, keeper.accounts.command(account, commands)),
    ),
    ...targets.map((target) => noting(`target ${target.name}`, keeper.targets.command(target, commands))),
  ]);
  if (failures.length > 0)
    throw new Refusal(503, `It could not be stored for ${listSome(failures)}. Any other account has it.`);
  return applied.every(Boolean);
}

function everyPoolVerb(path: string, type: FleetVerb, summary: string): Route {
  return route({
    method: 'post',
    path,
    role: 'operator',
    summary,
    query: z.strictObject({ account: onlyAccount }),
    // Strict, so that someone who names a pool here does not stop all the others.
    body: z.strictObject({}),
    reply: accountsVerbReplySchema,
    statuses: { 202: 'Stored for the next pass.' },
    async handle({ keeper, caller, query }) {
      const records = await readFleet(keeper, query.account);
      const targets = query.account === undefined ? ((await keeper.config())?.targets ?? []) : [];
      if (records.length + targets.length === 0) throw new Refusal(409, 'The config names no account.');
      const applied = await commandAll(keeper, records, targets, type, caller.name);
      const after = await Promise.all(
        records.map(({ account, configuredAt }) => readAccount(keeper, account, configuredAt)),
      );
      return commandReply({ applied, accounts: after.map(accountView) });
    },
  });
}

export const ACCOUNT_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/accounts',
    role: 'reader',
    summary: "The config's Batch accounts.",
    reply: z.object({ accounts: z.array(accountSchema) }),
    handle: async ({ keeper }) => ({ accounts: (await readFleet(keeper)).map(accountView) }),
  }),
  everyPoolVerb('/pause', 'pauseAll', 'Stop changing every pool and target.'),
  everyPoolVerb('/resume', 'resumeAll', "Lift the pause on every pool. A pool's own pause stays."),
  route({
    method: 'get',
    path: '/me',
    role: 'reader',
    summary: "The caller's name and role.",
    reply: callerSchema,
    handle: ({ caller }) => caller,
  }),
];
