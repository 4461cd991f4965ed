// Where conditions are found. A new kind of subject needs only a survey here.
import {
  type AccountConfig,
  type Config,
  configOfPool,
  entriesOf,
  type TargetConfig,
} from '../config/config.js';
import type { Condition } from '../core/journal.js';
import { attempt, type Reading } from '../core/reading.js';
import { BackgroundRead } from '../engine/background-read.js';
import { Notifier } from '../engine/notices/notifier.js';
import type { Subject, Survey, Surveyed } from '../engine/notices/survey.js';
import { UnreadableBlobError } from '../engine/storage/format.js';
import { spendersOf } from '../pools/budgets/standing.js';
import { familyOfOther } from '../pools/lineage/names.js';
import { accountConditions, stallConditions } from '../pools/pass/conditions.js';
import { absenceOnPool, absenceOnTarget } from './absences.js';
import type { Keeper } from './keeper/keeper.js';

/** A state blob that is damaged needs a person. Storage that does not answer comes back by itself. */
async function survey(
  id: string,
  whose: Omit<Surveyed, 'conditions'>,
  read: () => Promise<Omit<Survey, 'source'>>,
): Promise<Survey> {
  const source = id.toLowerCase();
  try {
    return { source, ...(await read()) };
  } catch (error) {
    const damaged = error instanceof UnreadableBlobError;
    const conditions: Condition[] = damaged
      ? [{ code: 'StateUnreadable', message: error.message, needsPerson: true }]
      : [];
    return { source, subjects: [{ ...whose, conditions }], incomplete: true };
  }
}

function surveyAccount({ states, services }: Keeper, account: AccountConfig): Promise<Survey> {
  const { id, name } = account;
  const subject: Subject = { kind: 'account', name };
  const entries = entriesOf(account).map((entry) => entry.id);
  return survey(id, { subject, pools: entries }, async () => {
    const state = await states.read(id);
    // The second pool of a replacement is skipped: its conditions show on the pool that has the config's name.
    const named = [...state.pools.values()].filter((pool) => !familyOfOther(state.lineages, pool.id));
    const pools = named.map((pool): Surveyed => ({
      subject: { kind: 'pool', name: pool.id, account: name },
      conditions: pool.status?.conditions ?? [],
      absenceOf(condition) {
        const absence = absenceOnPool(condition, configOfPool(account, pool.id), pool);
        // A pass under another config may not have looked for it, and one that could not list the pools has not.
        const looked = state.configRevision === account.configRevision && !state.problem;
        return absence === 'cleared' && !looked ? 'unknown' : absence;
      },
    }));
    const own: Surveyed = {
      subject,
      conditions: [...accountConditions(state), ...stallConditions(state, services.clock.now())],
      pools: [...entries, ...named.filter(({ status }) => status).map((pool) => pool.id)],
      scopeOf: (condition) => spendersOf(state, condition),
    };
    return { subjects: [own, ...pools], incomplete: state.asOf === undefined };
  });
}

function surveyTarget({ targets }: Keeper, target: TargetConfig): Promise<Survey> {
  const subject: Subject = { kind: 'target', name: target.name };
  return survey(target.id, { subject }, async () => {
    const { status } = await targets.states.read(target.id);
    const conditions = status?.conditions ?? [];
    return {
      subjects: [{ subject, conditions, absenceOf: (one) => absenceOnTarget(one, target, conditions) }],
      incomplete: !status,
    };
  });
}

function surveyAll(keeper: Keeper, config: Config): Promise<Survey[]> {
  return Promise.all([
    ...[...config.accounts.values()].map((account) => surveyAccount(keeper, account)),
    ...config.targets.map((target) => surveyTarget(keeper, target)),
  ]);
}

/**
 * The notification timer's work. It only reads what passes have stored, so it never delays one.
 * A slow delivery carries on after the invocation, since the local host runs its timers in step.
 */
export function conditionWatch(keeper: Keeper): () => Promise<void> {
  const notifier = new Notifier(keeper.services, keeper.journal);
  let turn: BackgroundRead<Reading<void>> | undefined;
  const look = async (): Promise<void> => {
    const config = await keeper.config();
    if (config) await notifier.run(() => surveyAll(keeper, config), config.notify);
  };
  return async () => {
    const current = (turn ??= new BackgroundRead(keeper.services.clock.now(), attempt(look)));
    await current.awaited;
    if (!current.outcome) return;
    turn = undefined;
    if (!current.outcome.known) throw new Error(`notifying: ${current.outcome.why}`);
  };
}
