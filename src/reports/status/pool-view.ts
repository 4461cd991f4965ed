// A pool as the API, the metrics and the dashboard show it.
import { isoTime } from '../../core/clock.js';
import type { Condition } from '../../core/journal.js';
import { total } from '../../core/node-counts.js';
import { sameName } from '../../core/text.js';
import { batchIdOf } from '../../pools/lineage/names.js';
import { lineageOf } from '../../pools/lineage/state.js';
import type { Ownership } from '../../pools/ownership/cycle.js';
import { replacementView } from '../../pools/replacement/view.js';
import { rolloutView } from '../../pools/rollout/view.js';
import { costOf } from '../../scaling/facts/node-prices.js';
import { roundTo } from '../history/series.js';
import type { PoolView } from '../schemas/pool.js';
import { conditionsOfAccount, isOverdue, type PoolRecord } from './fleet.js';
import { signalViews } from './signal-view.js';
import { priceOfPool } from './price-terms.js';

function whyUnseen({ owner, state }: PoolRecord): Condition {
  if (owner.state.configRevision !== owner.account.configRevision)
    return { code: 'NotSeenYet', message: 'No pass has looked for the pool yet.' };
  const message = `Account ${owner.account.name} has no pool "${state.id}". Create it, or take it out of the config.`;
  return { code: 'PoolNotFound', message };
}

function conditionsOf(pool: PoolRecord): Condition[] {
  const shared = conditionsOfAccount(pool.owner);
  const { status } = pool.state;
  if (status) return [...shared, ...status.conditions];
  return shared.length > 0 ? shared : [whyUnseen(pool)];
}

function costPerHour(pool: PoolRecord): number | null {
  const [{ status }, price] = [pool.state, priceOfPool(pool)];
  return status && price ? roundTo(costOf(price, total(status.current), status.current.spot), 6) : null;
}

function overridesOf({ owner, state }: PoolRecord): Pick<PoolView, 'pin' | 'pause' | 'protectedNodes'> {
  const { pin, protectedNodes = [] } = state;
  const pause = owner.state.pause ?? state.pause;
  return {
    pin: pin && pin.until > owner.now ? { ...pin, until: isoTime(pin.until) } : undefined,
    pause: pause && { by: pause.by, at: isoTime(pause.at), scope: owner.state.pause ? 'account' : 'pool' },
    protectedNodes: protectedNodes
      .filter(({ until }) => until > owner.now)
      .map((node) => ({ ...node, until: isoTime(node.until) })),
  };
}

function ownershipView({ stage, waiting, growing, outcome, added }: Ownership): PoolView['custody'] {
  return { stage, waiting, growing, outcome, added: added && [...added] };
}

export function poolView(pool: PoolRecord): PoolView {
  const { owner, config, state } = pool;
  const { status } = state;
  const { asOf, problem, configRevision } = owner.state;
  const conditions = conditionsOf(pool);
  const stale = owner.unreadable !== undefined || problem !== undefined || isOverdue(owner);
  const demand = problem ? null : (status?.demand ?? null);
  return {
    id: state.id,
    batchId: batchIdOf(owner.state.lineages, state.id),
    account: owner.account.name,
    entry: config.name,
    mode: config.mode,
    policy: config.policy.kind,
    min: config.scale.min,
    max: config.scale.max,
    nodes: status ? total(status.current) : null,
    target: status ? total(status.wanted) : null,
    demand,
    current: status?.current ?? null,
    wanted: status?.wanted ?? null,
    tasks: status && demand !== null ? { running: status.runningTasks, waiting: status.waitingTasks } : null,
    vmSize: status?.vmSize ?? null,
    slotsPerNode: status?.slotsPerNode ?? null,
    price: priceOfPool(pool) ?? null,
    costPerHour: costPerHour(pool),
    reason: status && !problem ? status.reason : (conditions[0]?.message ?? ''),
    conditions,
    rollout: rolloutView(state, owner.state.pause ?? state.pause),
    replacement: replacementView(lineageOf(owner.state.lineages, state.id)),
    signals: signalViews(config.scale, owner.state.queues),
    certificates: status?.certificates && [...status.certificates],
    custody: state.ownership && ownershipView(state.ownership),
    ...overridesOf(pool),
    asOf: asOf === undefined ? null : isoTime(asOf),
    configRevision,
    nodesUnread: owner.state.nodesUnread?.some((id) => sameName(id, state.id)) ? true : undefined,
    stale,
  };
}
