// A target as the API shows it.
import type { TargetConfig } from '../../config/config.js';
import { isoTime, MINUTE } from '../../core/clock.js';
import type { Condition } from '../../core/journal.js';
import { KINDS } from '../../core/ports/target-kinds.js';
import type { Reading } from '../../core/reading.js';
import { NEW_TARGET, type TargetState } from '../../targets/state/state.js';
import type { TargetView } from '../schemas/target.js';
import { signalViews } from './signal-view.js';

const OVERDUE_AFTER = 5 * MINUTE;

function statusOf(stored: Reading<TargetState>, now: number): { reason: string; conditions: Condition[] } {
  if (!stored.known) {
    const condition: Condition = { code: 'StateUnreadable', message: stored.why, needsPerson: true };
    return { reason: 'its stored state cannot be read, so it is left as it is', conditions: [condition] };
  }
  const { status, asOf = now } = stored.value;
  const stale: Condition[] =
    now - asOf > OVERDUE_AFTER
      ? [{ code: 'PassOverdue', message: `No pass has finished since ${isoTime(asOf)}.` }]
      : [];
  return {
    reason: status?.reason ?? 'no pass has looked at it yet',
    conditions: [...stale, ...(status?.conditions ?? [])],
  };
}

export function targetView(
  { name, id, kind, mode, scale }: TargetConfig,
  stored: Reading<TargetState>,
  now: number,
): TargetView {
  const {
    seen,
    nodes,
    status,
    operation,
    rollout,
    queues,
    fleetPause,
    pause = fleetPause,
  } = stored.known ? stored.value : NEW_TARGET;
  const { provisioningState, health, fixed = {}, nodePools, clusters } = seen?.info ?? {};
  return {
    name,
    id,
    kind,
    mode,
    can: [...KINDS[kind].can],
    nodes: nodes ?? null,
    target: status?.wanted ?? null,
    ...statusOf(stored, now),
    signals: signalViews(scale, queues),
    readAt: seen ? isoTime(seen.asOf) : null,
    provisioningState,
    detailedStatus: health?.status,
    operation: operation && { summary: operation.write.summary, startedAt: isoTime(operation.startedAt) },
    rollout: rollout && { state: rollout.state },
    pause: pause && { by: pause.by, at: isoTime(pause.at) },
    fixedSettings: fixed,
    nodePools: nodePools?.known ? [...nodePools.value] : undefined,
    clusters: clusters?.known
      ? clusters.value.map((cluster) => ({
          ...cluster,
          supportEnds: cluster.supportEnds ? isoTime(cluster.supportEnds) : null,
        }))
      : undefined,
  };
}
