// The stories of one pool and its people: a storm of deeds and faults, a spell of lasting trouble, and the calm.
import { MINUTE } from '../../../src/core/clock.js';
import { WATCHDOG_INTERVAL } from '../../../src/pools/watchdog/heartbeat.js';
import { Watchdog } from '../../../src/pools/watchdog/watchdog.js';
import { guarded, watched } from '../../pools/watchdog/watched.js';
import { Rig } from '../../support/rig.js';
import { dice } from '../dice.js';
import { Notices } from '../notices.js';
import { chancyModel, notAtRest, Storm, type Trace, workLeft } from '../storm.js';
import { Judge } from './judge.js';
import { Owner } from './owner.js';
import { originOf, POOL, Scene } from './scene.js';
import { SPELLS } from './spells.js';
import type { SubjectOf } from './subjects.js';

const SPELL_STEP = 2.5 * MINUTE;

export const ownedStory =
  (subjectOf: SubjectOf) =>
  async (seed: number, trace?: Trace): Promise<string[]> => {
    const roll = dice(seed);
    const notices = new Notices();
    const services = (rig, watch) => ({
      ...guarded().services(rig, watch),
      webhook: notices.port,
      json: watch('json', { get: async () => ({ body: subject.reply() }) }),
    });
    const rig = watched(new Rig({ model: chancyModel(seed, roll), pools: { [POOL]: null }, services }));
    const origin = originOf(roll);
    const max = origin.kind === 'empty' || roll.chance(0.6) ? roll.between(2, 6) : undefined;
    const scene = new Scene(rig, origin, { min: roll.pick([0, 0, 1]), max });
    const storm = new Storm(rig, roll, trace);
    const subject = subjectOf(scene, roll, storm);
    const owner = new Owner(scene, subject, roll, storm);
    trace?.(JSON.stringify({ origin, scale: scene.scale }));
    await rig.configure(owner.config);
    owner.makePool();
    rig.advance('6m');

    const judge = new Judge(scene, subject, storm, notices);
    let [notifiedAt, watchedAt] = [0, 0];
    storm.afterStep = async () => {
      const now = rig.clock.now();
      if (now - notifiedAt >= MINUTE && scene.outage?.cause !== 'dead') {
        notifiedAt = now;
        await storm.faults.instances[0].notify().catch(() => undefined);
      }
      if (now - watchedAt >= WATCHDOG_INTERVAL) {
        watchedAt = now;
        await new Watchdog({ ...rig.watchdogServices, webhook: notices.port }).run();
      }
      subject.afterStep?.();
      judge.afterStep();
    };

    await storm.blow(async () => {
      subject.meddle();
      await owner.step();
    });

    const [name, spell] = roll.pick(Object.entries(SPELLS));
    trace?.(`a spell of ${name} begins`);
    const end = spell(scene, roll, storm);
    for (let left = roll.between(100, 140) * MINUTE; left > 0 && storm.isClean; left -= SPELL_STEP) {
      if (roll.chance(0.3)) subject.meddle();
      await storm.step(SPELL_STEP, scene.outage?.cause === 'dead' ? [] : [0]);
    }
    trace?.('the spell ends');
    end();
    if (!storm.isClean) return storm.violations;

    subject.relent?.();
    await owner.configure({ mode: 'enforce' });
    await storm.settle(
      () =>
        workLeft(rig) ??
        notAtRest(rig, POOL, scene.scale.min) ??
        subject.unsettled?.() ??
        (notices.someoneKnows(['CertificateExpiry']) ? 'a notice still stands' : undefined),
      async () => {
        owner.makePool();
        if (scene.mayBePaused) await owner.ask('resume');
        if (!scene.isMarked || (scene.pool.autoScale && roll.chance(0.1))) await owner.ask('adopt');
      },
    );
    if (trace) trace(`it ends as ${JSON.stringify(await rig.status(POOL))}`);
    return storm.violations;
  };
