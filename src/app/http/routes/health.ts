import { isoTime } from '../../../core/clock.js';
import { AzureError, messageOf } from '../../../core/errors.js';
import type { BlobsPort } from '../../../core/ports/blobs.js';
import { attempt } from '../../../core/reading.js';
import { heartbeatName, readHeartbeat, readReport } from '../../../pools/watchdog/heartbeat.js';
import {
  type Health,
  type HealthDetail,
  healthDetailSchema,
  healthSchema,
} from '../../../reports/schemas/health.js';
import { type AccountRecord, isOverdue, readFleet } from '../../../reports/status/fleet.js';
import type { Keeper } from '../../keeper/keeper.js';
import { Refusal } from '../routing/problem.js';
import { type Route, route } from '../routing/route.js';

/** Anyone may ask, so the answer names no account and quotes no error. */
function unhealthy(part: 'storage' | 'config' | 'state'): Refusal {
  return new Refusal(503, `The app's ${part} cannot be read. With a credential, GET /pools says why.`, {
    members: { unreadable: part },
  });
}

const timeOf = (at: number | undefined): string | null => (at === undefined ? null : isoTime(at));

async function passesOf(keeper: Keeper, fleet: readonly AccountRecord[]): Promise<HealthDetail['passes']> {
  const ofAccounts = fleet.map(({ account: { name }, state, unreadable }) => ({
    kind: 'account' as const,
    name,
    at: timeOf(state.asOf),
    problem: unreadable ?? state.problem?.why,
  }));
  const ofTargets = ((await keeper.config())?.targets ?? []).map(async ({ id, name }) => {
    const state = await attempt(() => keeper.targets.states.read(id));
    const { asOf, unreadable } = state.known ? state.value : { asOf: undefined, unreadable: state };
    return { kind: 'target' as const, name, at: timeOf(asOf), problem: unreadable?.why };
  });
  return [...ofAccounts, ...(await Promise.all(ofTargets))];
}

async function atWatchdog(
  blobs: BlobsPort,
  fleet: readonly AccountRecord[],
): Promise<HealthDetail['watchdog']> {
  try {
    const heartbeats = fleet.map(async ({ account, state: { installation } }) => {
      const found = installation && (await readHeartbeat(blobs, heartbeatName(installation, account.id)));
      return found ? [{ account: account.name, at: isoTime(found.at) }] : [];
    });
    const [report, ...found] = await Promise.all([readReport(blobs), ...heartbeats]);
    return { ranAt: timeOf(report?.at), heartbeats: found.flat() };
  } catch (error) {
    return { ranAt: null, heartbeats: [], problem: messageOf(error) };
  }
}

async function healthDetail(keeper: Keeper): Promise<HealthDetail> {
  const { clock, watchdog } = keeper.services;
  const now = isoTime(clock.now());
  const fleet = await readFleet(keeper);
  return {
    now,
    passes: await passesOf(keeper, fleet),
    watchdog: watchdog && (await atWatchdog(watchdog, fleet)),
  };
}

async function health(keeper: Keeper): Promise<Health> {
  const fleet = await readFleet(keeper).catch((error: unknown) => {
    throw unhealthy(error instanceof AzureError ? 'storage' : 'config');
  });
  if (fleet.some(({ unreadable }) => unreadable !== undefined)) throw unhealthy('state');
  const passes = await passesOf(keeper, fleet);
  const passesOverdue = fleet.some(isOverdue);
  const status = passesOverdue
    ? 'degraded'
    : passes.some(({ at, problem }) => !at && !problem)
      ? 'starting'
      : 'ok';
  return { status, configured: passes.length > 0, passesOverdue };
}

export const HEALTH_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/health',
    role: 'anyone',
    summary: 'Whether the app can do its work.',
    reply: healthSchema,
    statuses: { 503: "Storage, the config or an account's state cannot be read." },
    handle: ({ keeper }) => health(keeper),
  }),
  route({
    method: 'get',
    path: '/health/detail',
    role: 'reader',
    summary: 'The last pass over each account and target, and what the watchdog has heard.',
    reply: healthDetailSchema,
    handle: ({ keeper }) => healthDetail(keeper),
  }),
];
