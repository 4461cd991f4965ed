// A run that leaves something in every stored format, and what the API shows of it.
import { azureTargets } from '../../src/azure/targets/index.js';
import { DAY } from '../../src/core/clock.js';
import { AzureError } from '../../src/core/errors.js';
import { requireConfig } from '../../src/signals/config.js';
import { armApp } from '../../src/tools/sandbox/arm/kit.js';
import { targetsProvider } from '../../src/tools/sandbox/targets/provider.js';
import { sampleEstate } from '../../src/tools/sandbox/targets/samples.js';
import { NATIVE_POOL } from '../pools/ownership/support.js';
import { accountId, configText, NAMESPACE, Rig } from '../support/rig.js';
import { startWire } from '../support/wire.js';
import { storedTexts } from '../trust/support.js';

/** Replies that rest on storage alone. */
const VIEWS = [
  '/pools',
  '/accounts',
  '/targets',
  '/config',
  '/config/history',
  '/journal?limit=1000',
  '/pools/render/history',
  '/pools/render/trace',
];

const NODE_TYPE = accountId().replace(
  /Microsoft.Batch.*/,
  'Microsoft.ServiceFabric/managedClusters/fabric/nodeTypes/backend',
);

const configWith = (commandLine) => ({
  notify: { webhook: 'http://localhost/hook', webhooks: { team: { url: 'http://localhost/team' } } },
  targets: { backend: { id: NODE_TYPE, scale: { min: 5, max: 20, fixed: 7 } } },
  pools: {
    render: {
      accept: ['evaluate', 'reserve', 'submit'],
      price: { dedicated: 0.1, spot: 0.02 },
      scale: { max: 6, spot: { share: 0.5, fallback: 2 } },
    },
    licensed: {
      scale: { max: 2, fixed: 2 },
      startTask: { commandLine },
      certificates: [{ vault: 'https://farm.vault.azure.net', name: 'licence-server' }],
    },
    frames: {
      scale: {
        max: 2,
        queues: { frames: { namespace: NAMESPACE, queue: 'frames' } },
        formula: '$TargetDedicatedNodes = max($Queue_frames.GetSample(1));',
      },
    },
    adopted: { scale: { max: 3, fixed: 3 }, startTask: { commandLine } },
    'nf-*': { mode: 'observe', scale: { max: 1 } },
  },
});

const message = (type, fields) => ({ version: 1, type, pool: 'render', ...fields });
const blobNamed = async (rig, part) => (await rig.blobs.port.list('')).some((name) => name.includes(part));

/** A rig whose target is served by the stand-in. The caller closes `wire`. */
export async function rigWithTarget(webhook, options) {
  const wire = await startWire();
  const rig = new Rig({ ...options, services: () => ({ webhook, targets: azureTargets(wire.context) }) });
  const { targets } = requireConfig(configText(configWith('setup')), 'config');
  await wire.serveArm(armApp(wire.gate, [targetsProvider(sampleEstate(targets, rig.vault, rig.clock))]));
  return { rig, wire };
}

async function richRun() {
  const webhook = { post: () => Promise.reject(new AzureError('unavailable', 'The receiver is down.')) };
  const { rig, wire } = await rigWithTarget(webhook, { pools: { adopted: NATIVE_POOL } });
  rig.vault.addCertificate('licence-server', { expires: rig.clock.now() + 20 * DAY });
  await rig.configure(configWith('setup 1'));
  rig.addPool('nf-1');
  rig.broker.send('frames', [{ body: 'frame' }]);
  await rig.run('5m');
  await rig.api('POST', '/pools/adopted/adopt');
  await rig.send(message('submit', { id: 's', job: 'shot', tasks: [{ id: 't', commandLine: 'sleep 90' }] }));
  rig.submit('render', 600, '5s');
  await rig.runUntil(() => blobNamed(rig, 'history/render'), '6h');
  await rig.run('10m');

  // Long tasks keep a rollout, and the nodes that it holds, under way.
  rig.submit('adopted', 3, '5h');
  await rig.run('1m');
  await rig.configure(configWith('setup 2 --password written-out'));
  await rig.send(message('reserve', { id: 'nightly', slots: 2, for: '8h' }));
  await rig.api('POST', '/pools/frames/pin', { nodes: 2, for: '8h' });
  await rig.api('POST', '/pools/adopted/protect', { nodeId: rig.model.listNodes('adopted')[2].id });
  await rig.run('10m');
  await rig.api('POST', '/pools/licensed/pause');
  await rig.app.notify();

  // A command waits in the inbox while someone else has the lease.
  const free = rig.intercept(async (call, proceed) =>
    call.method === 'acquireLease' ? undefined : proceed(),
  );
  await rig.api('POST', '/pools/render/pin', { nodes: 5, for: '8h' });
  free();

  // A rejected message that its queue will not take waits in a blob.
  let sends = 0;
  rig.fail(({ method }) => method === 'send' && sends++ === 0, 'invalid');
  await rig.send(message('evaluate', { pool: 'elsewhere' }));

  // So does any message while Service Bus takes none.
  rig.fail(({ service }) => service === 'bus' || service === 'batch');
  await rig.send(message('submit', { id: 'u', job: 'late', tasks: [{ id: 'u', commandLine: 'sleep 9' }] }));
  await wire.close();
  return rig;
}

/** Without the sentences, which a later release may word better. */
export async function viewsOf(rig) {
  rig.restart();
  const views = {};
  for (const path of VIEWS) {
    const { status, body } = await rig.api('GET', path);
    if (status !== 200) throw new Error(`${path}: ${JSON.stringify(body)}`);
    views[path] = JSON.parse(
      JSON.stringify(body, (key, value) => (['reason', 'message'].includes(key) ? undefined : value)),
    );
  }
  return views;
}

export async function takeSamples() {
  const rig = await richRun();
  const { metadata } = rig.model.getPool('adopted');
  const held = rig.model.listNodes('adopted').filter((node) => !node.schedulingEnabled);
  return {
    blobs: await storedTexts(rig),
    context: {
      now: rig.clock.now(),
      marks: { metadata, held: held.map(({ id, allocatedAt }) => ({ id, allocatedAt })) },
      views: await viewsOf(rig),
    },
  };
}
