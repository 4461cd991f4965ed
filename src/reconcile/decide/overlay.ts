import { total } from '../../scaling/census.js';
import type { SizedPool } from './size-pool.js';

/** Adds to a pool's size what the pass has laid over its entry. */
export function withOverlay(sized: SizedPool): SizedPool {
  const { overlay, policy, scale } = sized.situation.config;
  if (!overlay) return sized;
  const { want } = sized;
  const held = overlay.lowersMax && total(want.nodes) >= scale.max;
  // A formula's leave to stop tasks is for its own decisions, not for a replacement's sake.
  const spare = held && policy.kind === 'formula' && want.deallocation !== 'retaineddata';
  return {
    ...sized,
    want: {
      ...want,
      reason: held ? `${want.reason}; max is ${scale.max} for now, because of the replacement` : want.reason,
      deallocation: spare ? undefined : want.deallocation,
      conditions: [...want.conditions, ...overlay.conditions],
    },
  };
}
