// `plan` and `apply` inside the app, where they can use the accounts' stored state.
import { type AccountConfig, type Config, configOfPool, type TargetConfig } from '../../config/config.js';
import { attempt } from '../../core/reading.js';
import type { Plan } from '../../pools/definitions/plan-schema.js';
import type { RunningApp } from '../../pools/definitions/work.js';
import { underConfigNames } from '../../pools/lineage/named-batch.js';
import { withInheritance } from '../../pools/ownership/entries.js';
import { handsOff } from '../../pools/ownership/standing.js';
import { type AccountState, poolStateOf } from '../../pools/state/state.js';
import { planConfig, type Scope } from '../../reports/plan/plan.js';
import { reviewPools } from '../../reports/plan/review.js';
import { changedSettings, settingsIn } from '../../reports/plan/settings.js';
import type { ReviewedPlan } from '../../reports/schemas/review.js';
import type { Keeper } from './keeper.js';

async function appFor(keeper: Keeper, account: AccountConfig, by: string): Promise<RunningApp> {
  const { services } = keeper;
  const state = await keeper.states.read(account.id);
  const batch = services.batchAt(state.batchUrl ?? (await services.accounts.getAccount(account.id)).batchUrl);
  const listed = await underConfigNames(batch, state.lineages).listPools();
  const pools = new Map(listed.map((info) => [info.id.toLowerCase(), info]));
  return {
    lineages: state.lineages,
    handsOff(name) {
      const [config, info] = [configOfPool(account, name), pools.get(name.toLowerCase())];
      const pool = poolStateOf(state, name);
      return config && info && handsOff(withInheritance(config, pool.inherited), info, pool, state);
    },
    async startReplacement(pool, approval) {
      await keeper.accounts.command(account, [{ ...approval, pool, by, at: services.clock.now() }]);
    },
  };
}

async function recordWrites(keeper: Keeper, config: Config, { changes }: Plan, by: string): Promise<void> {
  const at = keeper.services.clock.now();
  const written = changes.filter(({ outcome }) => outcome === 'done' || outcome === 'failed');
  await keeper.journal.record(
    written.map(({ kind, account, name, action, outcome, reason, differences }) => ({
      account,
      by,
      kind: 'apply',
      reason: `${action} ${kind} ${name}`,
      pool: kind === 'pool' ? name : undefined,
      ...(outcome === 'done' ? { outcome } : { outcome: 'failed', error: reason }),
      details: { paths: differences.map(({ path }) => path) },
    })),
    at,
  );
  // An account with applications is read again even without a change: the CLI may just have uploaded a package.
  const defining = [...config.accounts.values()].filter(
    (account) => account.applications ?? changes.some((change) => change.account === account.name),
  );
  await Promise.all(
    defining.map((account) => keeper.accounts.command(account, [{ type: 'readDefinitions', by, at }])),
  );
}

export async function planInApp(keeper: Keeper, config: Config, scope: Scope, by: string): Promise<Plan> {
  const { definitions, vaults, targets, clock } = keeper.services;
  const tools = {
    definitions,
    vaults,
    targets: {
      port: targets,
      now: () => clock.now(),
      stateOf: (target: TargetConfig) => keeper.targets.readWithSecrets(target),
    },
    appFor: (account: AccountConfig) => appFor(keeper, account, by),
  };
  const plan = await planConfig(tools, config, scope);
  if (scope.apply) await recordWrites(keeper, config, plan, by);
  return plan;
}

export interface Proposal {
  config: Config;
  /** With its hidden values in it. */
  text: string;
  /** Only an operator's plan reads a source of demand or a certificate that the config in force does not name. */
  byOperator: boolean;
}

/** Adds to a plan what the app itself would do differently. */
export async function withReview(
  keeper: Keeper,
  plan: Plan,
  { config, text, byOperator }: Proposal,
  { reveal, replay }: { reveal: boolean; replay: boolean },
): Promise<ReviewedPlan> {
  const { services, prices, queues, history, configs } = keeper;
  const stored = (await configs.latest())?.revision;
  const inForce = await attempt(() => configs.current());
  const stateOf = (account: AccountConfig): Promise<AccountState> => keeper.accounts.readWithSecrets(account);
  const tools = { services, prices, queues, history, stateOf, readsNewSources: byOperator };
  const { pools, warnings, errors } = inForce.known
    ? await reviewPools(tools, inForce.value?.config, config, { replay })
    : { pools: [], warnings: [], errors: [`The config in force cannot be read: ${inForce.why}`] };
  const settings = changedSettings(settingsIn(stored?.text ?? '') ?? {}, settingsIn(text) ?? {}, reveal);
  return {
    ...plan,
    ok: plan.ok && errors.length === 0,
    warnings: [...plan.warnings, ...warnings],
    errors: [...plan.errors, ...errors],
    review: { revision: stored?.revision, settings, currency: config.currency, pools },
  };
}
