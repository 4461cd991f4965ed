// The main story: one seed drives the workload, the config changes, the colleagues and every fault.
import { CREATED_BY_US, configText, Rig } from '../support/rig.js';
import { dice } from './dice.js';
import { Fate } from './fate.js';
import { CURSED, Fleet, FOREIGN, WORKING } from './fleet.js';
import { Rules } from './rules.js';
import { storedHolds } from './stored.js';
import { chancyModel, notAtRest, Storm, type Trace, workLeft } from './storm.js';

function checkTasks(rig: Rig, fate: Fate, storm: Storm) {
  const tasks = new Map(
    rig.model
      .listJobs()
      .flatMap(({ id: job }) =>
        rig.model.listTasks(job).tasks.map(({ id }) => [id, rig.model.taskRecord(job, id)]),
      ),
  );
  const repeats = [...tasks.values()].reduce((sum, { runs }) => sum + runs - 1, 0);
  storm.check(
    'of exactly once',
    repeats <= fate.lostRuns,
    `${repeats} runs repeated where ${fate.lostRuns} were lost`,
  );
  const rejected = new Set(
    rig.broker.peek('rejected', 10_000).map(({ body }) => JSON.parse(body.toString()).id),
  );
  for (const { id, tasks: sent } of fate.submissions) {
    storm.check(
      'of no loss',
      rejected.has(id) || sent.every((task) => tasks.has(task.id)),
      `message ${id} was neither carried out nor rejected`,
    );
  }
}

export async function loopStory(seed: number, trace?: Trace): Promise<string[]> {
  const roll = dice(seed);
  const model = chancyModel(seed, roll);
  const pools = {
    [CURSED]: { ...CREATED_BY_US, targetDedicatedNodes: 1 },
    mixed: { taskSlotsPerNode: roll.pick([1, 2]) },
  };
  const rig = new Rig({ pools, model: { ...model, quota: { hidden: roll.chance(0.3) } } });
  const fleet = new Fleet(roll);
  await rig.configure(fleet.config);
  rig.addPool(FOREIGN, { targetDedicatedNodes: 1 });
  const storm = new Storm(rig, roll, trace);
  const fate = new Fate(
    rig,
    roll,
    (pool, node) => storedHolds(rig, pool).some(({ nodeId }) => nodeId === node),
    () => storm.faults.forgetAnswers(),
  );
  const rules = new Rules(rig, fleet, fate, storm);
  storm.afterStep = () => rules.afterStep();
  const reconfigure = () => rig.api('PUT', '/config', configText(fleet.config));

  await storm.blow(async () => {
    fate.step();
    if (!roll.chance(0.04)) return;
    fleet.change();
    await reconfigure();
  });
  if (storm.violations.length > 0) return storm.violations;

  fleet.calm();
  await reconfigure();
  // A pool that was handed back meanwhile may have been given nodes by someone else since.
  rig.app = storm.faults.instances[0];
  for (const id of WORKING) await rig.api('POST', `/pools/${id}/adopt`);
  await storm.settle(
    () => workLeft(rig) ?? WORKING.map((id) => notAtRest(rig, id, fleet.pools[id].scale.min)).find(Boolean),
    () => fate.relent(),
  );
  if (storm.violations.length === 0) checkTasks(rig, fate, storm);
  for (const id of trace ? WORKING : []) {
    const { reason, conditions } = await rig.status(id);
    const nodes = fate.nodesOf(id).map(({ state, dedicated }) => `${dedicated ? '' : 'Spot '}${state}`);
    trace(`${id} ends with [${nodes}]: ${reason} ${JSON.stringify(conditions)}`);
  }
  return storm.violations;
}
