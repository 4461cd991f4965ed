import { flattened, REPORTED_FIELDS } from '../../../config/definition/azure.js';
import { type PoolDefinition, withoutDroppedFields } from '../../../config/definition/index.js';
import { at, type Fields, textAt } from '../../../core/plain-data.js';

const ENVELOPE = ['id', 'name', 'type', 'etag', 'systemData'];

/**
 * A pool's size belongs to the scaling loop, and a switch to or from Batch's autoscale to `adopt` and
 * `release`. So of a pool that exists, a definition changes only an autoscale that is already on.
 */
function scaleToWrite(desired: PoolDefinition, live: Fields): unknown {
  const exists = live.vmSize !== undefined;
  if (!exists) return desired.scaleSettings;
  const autoScale = desired.scaleSettings?.autoScale;
  return autoScale && at(live, 'scaleSettings', 'autoScale') ? { autoScale } : undefined;
}

/** Both pools in one form: flattened, with nothing but what can be written. */
export function sidesOf(definition: PoolDefinition, liveArmPool: Fields): { desired: Fields; live: Fields } {
  const live = Object.fromEntries(
    Object.entries(flattened(liveArmPool)).filter(
      ([key]) => !ENVELOPE.includes(key) && !REPORTED_FIELDS.includes(key),
    ),
  );
  const account = textAt(liveArmPool, 'id')?.replace(/\/pools\/[^/]*$/i, '');
  const { timeouts, stopPendingResizeOperation, ...pool } = withoutDroppedFields(definition);
  const desired = {
    ...pool,
    scaleSettings: scaleToWrite(definition, live),
    applicationPackages: pool.applicationPackages?.map(({ id, ...rest }) => ({
      id: account && !id.includes('/') ? `${account}/applications/${id}` : id,
      ...rest,
    })),
  };
  return { desired, live };
}
