// Troubles that last for hours, while nobody looks after the pool.
import { AzureError } from '../../../src/core/errors.js';
import { stateBlobName } from '../../../src/engine/states.js';
import { accountId } from '../../support/rig.js';
import type { Dice } from '../dice.js';
import type { Storm } from '../storm.js';
import type { Scene } from './scene.js';

/** Begins a trouble, and gives the function that ends it. */
type Spell = (scene: Scene, roll: Dice, storm: Storm) => () => unknown;

const REFUSED = [
  ['removeNodes'],
  ['resize'],
  ['disableScheduling'],
  ['listNodes'],
  ['taskCounts'],
  ['listJobs'],
  ['resize', 'removeNodes', 'setMetadata', 'patchPool', 'enableAutoScale'],
];

export const SPELLS: Record<string, Spell> = {
  neglect: () => () => {},

  death(scene, _, storm) {
    scene.outage = { since: scene.rig.clock.now(), cause: 'dead' };
    return () => {
      scene.outage = undefined;
      storm.faults.restart();
    };
  },

  damage(scene) {
    const { blobs, clock } = scene.rig;
    const name = stateBlobName(accountId());
    blobs.stored.set(name, { bytes: Buffer.from('not what was stored'), etag: '"damaged"' });
    scene.outage = { since: clock.now(), cause: 'damaged' };
    // As the manual says to.
    return () => {
      blobs.stored.delete(name);
      scene.outage = undefined;
    };
  },

  refusal({ rig }, roll, storm) {
    const [methods, status] = [roll.pick(REFUSED), roll.pick([403, 409])];
    storm.trace?.(`Batch answers ${methods} with ${status}`);
    return rig.fail(
      ({ method, by }) => by !== 'watchdog' && methods.includes(method),
      status === 403 ? 'denied' : 'conflict',
      { status },
    );
  },

  flakiness: ({ rig }, roll) =>
    rig.intercept(async (call, proceed) => {
      if (call.service === 'batch' && roll.chance(0.3))
        throw new AzureError('unavailable', 'HTTP 500', { status: 500 });
      return proceed();
    }),
};
