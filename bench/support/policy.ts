import { poolkeeperPolicy } from '../../src/simulate/poolkeeper-policy.js';
import type { Policy } from '../../src/simulate/scaler.js';
import { BARE_SUBJECT, withScale, configured } from '../../src/simulate/subject.js';

/** The default policy with some of `scale` set. */
export function policyWith(scale: Record<string, unknown> = {}): Policy {
  return poolkeeperPolicy('poolkeeper', configured(withScale(BARE_SUBJECT, Object.entries(scale))));
}
