// The deployable bundle, in a process of its own against the stand-ins, killed again and again while it
// grows, shrinks and rolls out a busy pool. The seed fixes the work and the choices; the moments are real time.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ContainerClient } from '@azure/storage-blob';
import { build } from 'esbuild';
import { ROOT, TARGETS } from '../../scripts/targets.mjs';
import { DAY, ManualClock, MINUTE, SECOND } from '../../src/core/clock.js';
import { seededRandom } from '../../src/core/random.js';
import { requireConfig } from '../../src/signals/config.js';
import { configWith } from '../../src/tools/sandbox/kit/config-source.js';
import { startStandIns } from '../../src/tools/sandbox/world/stand-ins.js';
import { startIdentity } from '../support/identity.js';

export const ADMIN_KEY = 'a-key-for-this-test-alone';
const STEP = 30 * SECOND;
const WAVE = 20 * MINUTE;
const MIN = 2;

const startTaskOf = (wave) => ({ commandLine: `setup ${wave}; sleep 20` });
const configOf = (wave) =>
  configWith({
    p: { scale: { min: MIN, max: 8 }, startTask: startTaskOf(wave), rollout: { maxUnavailable: 3 } },
  });

export async function buildApp(folder: string) {
  await TARGETS.app(folder);
  const entryPoints = [join(ROOT, 'test/trust/kill-worker.ts')];
  await build({ entryPoints, outfile: join(folder, 'worker.cjs'), bundle: true, platform: 'node' });
}

export async function startApp(folder, env, now, app = join(folder, 'app')) {
  const child = fork(join(folder, 'worker.cjs'), [String(now)], {
    cwd: app,
    env,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const exited = once(child, 'exit');
  const heard = async () => (await Promise.race([once(child, 'message'), exited]))[0];
  const url = await heard();
  const api = (method, path, body?) =>
    fetch(`${url}/api/v1${path}`, { method, headers: { 'x-functions-key': ADMIN_KEY }, body });
  return { child, exited, api, tick: (time) => (child.send(time), heard()) };
}

/** Stands for the 30 s in which a dead holder's leases lapse. */
export async function breakLeases(container: ContainerClient) {
  for await (const { name, properties } of container.listBlobsFlat())
    if (properties.leaseState === 'leased')
      await container.getBlobClient(name).getBlobLeaseClient().breakLease(0);
}

/** What must hold in the end. */
export const SETTLED = {
  interrupted: 0,
  unfinished: 0,
  outOfScheduling: 0,
  outOfDate: 0,
  spare: 0,
  conditions: [],
};

export async function runKills({ folder, shared, seed, waves, killsPerWave }) {
  const random = seededRandom(seed);
  // In the past, so that tokens from the real clock stay valid.
  const clock = new ManualClock(Date.now() - DAY - waves * WAVE);
  const azure = await startStandIns({ config: requireConfig(configOf(0).text, 'config'), clock, shared });
  const identity = await startIdentity(azure.gate.credential());
  const { model } = azure.account;
  const env = {
    ...azure.appSettings,
    ...identity.env,
    // This app has no watchdog beside it.
    POOLKEEPER_WATCHDOG_STORAGE_URL: '',
    POOLKEEPER_ADMIN_KEY: ADMIN_KEY,
    NODE_EXTRA_CA_CERTS: azure.endpoints.caFile,
  };
  const container = new ContainerClient(shared.azurite.connectionString, env.POOLKEEPER_CONTAINER, {
    agent: azure.agent,
  });
  let app = await startApp(folder, env, clock.now());
  const seen = { kills: 0, killsWhileHolding: 0, reboots: 0, mostNodes: 0 };
  let killsLeft = 0;
  const outOfScheduling = () => model.listNodes('p').filter((node) => !node.schedulingEnabled).length;
  const kill = () => void (!app.child.killed && killsLeft > 0 && (killsLeft--, app.child.kill('SIGKILL')));
  model.onEvent(({ type }) => type === 'reboot' && seen.reboots++);

  // The moments that matter lie around a write: as it arrives, or while what follows it is under way.
  const admit = azure.gate.admit.bind(azure.gate);
  azure.gate.admit = (call) => {
    if (call.write && random() < 0.3) {
      if (random() < 0.5) kill();
      else setTimeout(kill, random() * 60);
    }
    return admit(call);
  };

  async function revive() {
    if (!app.child.killed) return;
    await app.exited;
    seen.kills++;
    if (outOfScheduling() > 0) seen.killsWhileHolding++;
    await breakLeases(container);
    app = await startApp(folder, env, clock.now());
  }

  async function step() {
    clock.advance(STEP);
    if (random() < 0.02) setTimeout(kill, random() * 100);
    await revive();
    await app.tick(azure.world.now());
    seen.mostNodes = Math.max(seen.mostNodes, model.listNodes('p').length);
  }

  async function configure(wave) {
    await revive();
    const reply = await app.api('PUT', '/config', configOf(wave).text);
    if (!reply.ok) throw new Error(await reply.text());
  }

  async function outcome() {
    await revive();
    const nodes = model.listNodes('p');
    const ran = ({ id }) => model.nodeRecord('p', id).setup?.startTask?.commandLine;
    const { active, running } = model.exactTaskCounts('job').tasks;
    return {
      interrupted: model.figures().tasksInterrupted,
      unfinished: active + running,
      outOfScheduling: outOfScheduling(),
      outOfDate: nodes.filter((node) => ran(node) !== startTaskOf(waves).commandLine).length,
      spare: nodes.length - MIN,
      conditions: (await (await app.api('GET', '/pools/p')).json()).conditions,
    };
  }

  try {
    await configure(0);
    model.addJob({ id: 'job', poolInfo: { poolId: 'p' } });
    for (let wave = 1, tasks = 0; wave <= waves; wave++) {
      for (let added = 0; added < 12; added++)
        model.addTask('job', { id: `t${tasks++}`, commandLine: `sleep ${120 + Math.floor(random() * 480)}` });
      for (let passed = 0; passed < WAVE; passed += STEP) {
        if (passed === 5 * MINUTE) {
          killsLeft = 0;
          await configure(wave);
        }
        // Spread over the wave, so that growth, the rollout and the shrink each get their share.
        if (passed % (5 * MINUTE) === 0) killsLeft = killsPerWave / 4;
        await step();
      }
    }
    killsLeft = 0;
    for (let minutes = 0; minutes < 90; minutes += 2) {
      if (JSON.stringify(await outcome()) === JSON.stringify(SETTLED)) break;
      for (let passed = 0; passed < 2 * MINUTE; passed += STEP) await step();
    }
    return { seen, outcome: await outcome() };
  } finally {
    app.child.kill('SIGKILL');
    await app.exited;
    await identity.close();
    await azure.close();
  }
}
