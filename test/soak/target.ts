// The story of a target that follows a queue, under the same faults, while its operations fail by chance.
import { Agent } from 'node:https';
import { CLOUDS } from '../../src/azure/cloud.js';
import { azureTargets } from '../../src/azure/targets/index.js';
import { MINUTE } from '../../src/core/clock.js';
import { requireConfig } from '../../src/signals/config.js';
import { armApp } from '../../src/tools/sandbox/arm/kit.js';
import { SandboxGate } from '../../src/tools/sandbox/kit/gate.js';
import { targetsProvider } from '../../src/tools/sandbox/targets/provider.js';
import { sampleEstate } from '../../src/tools/sandbox/targets/samples.js';
import { inMemoryClient } from '../support/in-memory-client.js';
import { configText, Rig } from '../support/rig.js';
import { IDS, queues } from '../targets/support.js';
import { dice } from './dice.js';
import { Notices, NOTIFY } from './notices.js';
import { setDepth } from './owned/subjects.js';
import { Storm, type Trace } from './storm.js';

const KINDS = [
  { id: IDS.agentPool, least: 1, sizeOf: (body) => body.properties.count },
  { id: IDS.nodeType, least: 1, sizeOf: (body) => body.sku?.capacity ?? body.properties.vmInstanceCount },
  { id: IDS.nodePool, least: 0, sizeOf: (body) => body.properties.minNodeCount },
];

export async function targetStory(seed: number, trace?: Trace): Promise<string[]> {
  const roll = dice(seed);
  const { id, least, sizeOf } = roll.pick(KINDS);
  const max = roll.between(5, 8);
  const configIn = (mode: string) => ({
    notify: NOTIFY,
    accounts: {},
    targets: { t: { id, mode, scale: { max, queues } } },
  });
  const gate = new SandboxGate();
  const context = {
    credential: gate.credential(),
    cloud: { ...CLOUDS.public, armUrl: 'https://arm.invalid' },
    agent: new Agent(),
    // Every request to Resource Manager goes through the pacer, so none reaches a socket.
    armPace: { send: (request) => client.sendRequest(request) },
  };
  const targets = azureTargets(context);
  const notices = new Notices();
  const rig = new Rig({
    services: (_, watch) => ({ targets: watch('targets', targets), webhook: notices.port }),
  });
  rig.broker.ensureQueue('jobs');
  const estate = sampleEstate(
    requireConfig(configText(configIn('enforce')), 'config').targets,
    rig.vault,
    rig.clock,
  );
  const client = inMemoryClient(armApp(gate, [targetsProvider(estate)]));
  await rig.configure(configIn('enforce'));

  const storm = new Storm(rig, roll, trace);
  // While an operation runs, and after it has failed, the body shows what was only asked for.
  let reached = sizeOf(estate.get(id).body);
  const size = () => {
    const { body, provisioningState } = estate.get(id);
    return (reached = provisioningState === 'Succeeded' ? sizeOf(body) : reached);
  };
  let [mode, busySince, refused] = ['enforce', undefined, false];
  rig.intercept(({ service, method, args, at }, proceed) => {
    if (service !== 'targets' || method !== 'write') return proceed();
    const { nodes } = args[2];
    storm.check(4, mode === 'enforce', 'a target in observe mode was written to');
    storm.check(3, nodes <= max, `${nodes} nodes asked for, where max is ${max}`);
    storm.check(
      1,
      nodes >= size() || at - (busySince ?? at) <= 2 * MINUTE,
      'it shrank while its workers may hold messages',
    );
    return proceed();
  });
  const backlog = (count: number) => {
    setDepth(rig, 'jobs', count);
    busySince = count > 0 ? (busySince ?? rig.clock.now()) : undefined;
  };
  const enter = (next: string) => rig.api('PUT', '/config', configText(configIn((mode = next))));
  notices.truths = { WriteRefused: () => refused };
  storm.afterStep = async () => {
    await storm.faults.instances[0].notify().catch(() => undefined);
    notices.judge(storm);
    size();
  };

  await storm.blow(async () => {
    if (roll.chance(0.1)) backlog(roll.pick([0, 0, 5, 40, 100]));
    if (roll.chance(0.02)) estate.failNextOperation(id, 'No capacity.', { reverts: roll.chance(0.5) });
    if (roll.chance(0.03)) await enter(roll.pick(['observe', 'enforce', 'enforce']));
  }, MINUTE);

  await enter('enforce');
  backlog(0);
  if (roll.chance(0.3)) {
    refused = true;
    const allow = rig.fail(({ service, method }) => service === 'targets' && method === 'write', 'denied', {
      status: 403,
    });
    for (let count = 0; count < 30; count++) await storm.step(3 * MINUTE, [0]);
    storm.check(10, size() === least || notices.someoneKnows(), 'idle nodes are billed, and nobody was told');
    allow();
    refused = false;
  }
  await storm.settle(() =>
    size() === least && !estate.get(id).running ? undefined : `it has ${size()} nodes`,
  );
  return storm.violations;
}
