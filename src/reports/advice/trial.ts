import { demandSettings } from '../../config/demand.js';
import type { ScaleSettings } from '../../config/scale.js';
import { poolkeeperPolicy } from '../../model/replay/poolkeeper-policy.js';
import { type Outcome, replay, type ReplayOptions } from '../../model/replay/replay.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import type { World } from '../../model/replay/world.js';
import { forReplay } from '../history/replay.js';

/** One replay of one pool. It is plain data, so that another thread can be given it. */
export interface Trial {
  tasks: readonly TraceTask[];
  world: World;
  scale: ScaleSettings;
}

export const DEFAULT_DEMAND = demandSettings.parse({});

/** Always under the `demand` policy: a formula or a fixed size is written for one size of node. */
export function playTrial({ tasks, world, scale }: Trial, options: ReplayOptions): Promise<Outcome> {
  const policy = { kind: 'demand', settings: scale.demand ?? DEFAULT_DEMAND } as const;
  return replay(tasks, poolkeeperPolicy('poolkeeper', forReplay({ scale, policy })), world, options);
}
