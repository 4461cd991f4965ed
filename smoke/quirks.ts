// Puts a pool of two nodes through the cases that Batch does not document.
import type { NodeInfo } from '../src/core/batch.js';
import { MINUTE } from '../src/core/clock.js';
import { isFailure } from '../src/core/errors.js';
import { textAt } from '../src/core/plain-data.js';
import { type Quirks, STRICT_QUIRKS } from '../src/model/batch/options.js';
import type { Bench, Finding } from './bench.js';

const WORKING = { commandLine: '/bin/sh -c "exit 0"' };
const FAILING = { commandLine: '/bin/sh -c "exit 1"' };

type Findings = AsyncGenerator<Finding>;

function found(quirk: keyof Quirks, holds: boolean): Finding {
  return { question: quirk, azure: holds ? 'yes' : 'no', model: STRICT_QUIRKS[quirk] ? 'yes' : 'no' };
}

async function isRefused(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return false;
  } catch (error) {
    if (isFailure(error, 'conflict')) return true;
    throw error;
  }
}

async function twoIdleNodes(bench: Bench, pool: string): Promise<[NodeInfo, NodeInfo]> {
  await bench.steady(pool);
  await bench.batch.resize(pool, { dedicated: 2, spot: 0 }, 'taskcompletion');
  const [problem] = (await bench.steady(pool)).resizeErrors;
  if (problem) throw new Error(`The pool did not get its two nodes. ${problem.code}: ${problem.message}`);
  return bench.until('two idle nodes', async (): Promise<[NodeInfo, NodeInfo] | undefined> => {
    const [one, other] = (await bench.batch.listNodes(pool)).filter(({ state }) => state === 'idle');
    return one && other && [one, other];
  });
}

async function* rebootOutOfScheduling(bench: Bench, pool: string, { id, bootedAt }: NodeInfo): Findings {
  const { batch } = bench;
  await batch.disableScheduling(pool, id);
  let node = await bench.node(
    pool,
    'a node to go offline',
    (one) => one.id === id && one.state === 'offline',
  );
  const refused = await isRefused(batch.rebootNode(pool, id));
  yield found('rebootRefusedOutOfScheduling', refused);
  if (!refused) {
    const isBack = (one: NodeInfo): boolean =>
      one.id === id && one.bootedAt !== bootedAt && ['idle', 'offline'].includes(one.state);
    node = await bench.node(pool, 'a reboot to end', isBack);
    yield found('rebootEnablesScheduling', node.schedulingEnabled);
  }
  if (!node.schedulingEnabled) await batch.enableScheduling(pool, id);
}

async function* failedStartTask(bench: Bench, pool: string, { id }: NodeInfo): Findings {
  const { batch } = bench;
  await batch.patchPool(pool, { startTask: FAILING });
  await bench.setting.wait(MINUTE);
  const shown = textAt(await bench.get(['pools', pool, 'nodes', id]), 'startTask', 'commandLine');
  yield found('nodeStartTaskSwitchesAtPatch', shown === FAILING.commandLine);

  await batch.rebootNode(pool, id);
  await bench.node(pool, 'a reboot to start', (one) => one.id === id && one.state !== 'idle');
  const refused = await isRefused(batch.disableScheduling(pool, id));
  yield found('schedulingNeedsReadyNode', refused);
  if (!refused) await batch.enableScheduling(pool, id);

  await bench.node(pool, 'a start task to fail', (one) => one.id === id && one.state === 'starttaskfailed');
  await batch.patchPool(pool, { startTask: WORKING });
  yield found('rebootRefusedOnStartTaskFailed', await isRefused(batch.rebootNode(pool, id)));
  const ready = ['idle', 'starttaskfailed'];
  await bench.node(pool, 'a node to settle', (one) => one.id === id && ready.includes(one.state));
}

async function* targets(bench: Bench, pool: string, removed: NodeInfo): Findings {
  const { batch } = bench;
  await batch.removeNodes(pool, [removed.id], 'taskcompletion');
  yield found('removalKeepsTargets', (await bench.steady(pool)).target.dedicated === 2);
  await bench.post(['pools', pool, 'resize'], { targetLowPriorityNodes: 0 });
  yield found('omittedTargetIsZero', (await bench.steady(pool)).target.dedicated === 0);
  const nodes = await twoIdleNodes(bench, pool);
  yield found(
    'reuseNodeIds',
    nodes.some(({ id }) => id === removed.id),
  );
}

async function* stoppedJob(bench: Bench, pool: string): Findings {
  const job = await bench.addJob('stopped', pool);
  await bench.batch.disableJob(job);
  await bench.batch.addTasks(job, [{ id: 'waiting', ...WORKING }]);
  await bench.setting.wait(2 * MINUTE);
  yield found('stoppedJobsCountNoActive', (await bench.batch.taskCounts(job)).tasks.active === 0);
}

async function* drain(bench: Bench, pool: string): Findings {
  const { batch, setting } = bench;
  const shrinkTo = (targetDedicatedNodes: number): Promise<unknown> =>
    bench.post(['pools', pool, 'resize'], {
      targetDedicatedNodes,
      targetLowPriorityNodes: 0,
      nodeDeallocationOption: 'taskcompletion',
      resizeTimeout: 'PT5M',
    });
  await batch.addTasks(await bench.addJob('busy', pool), [{ id: 'long', commandLine: 'sleep 3600' }]);
  const busy = await bench.node(pool, 'a task to start', ({ state }) => state === 'running');
  await shrinkTo(1);
  const leaving = await bench.node(pool, 'a node to leave', ({ state }) => state === 'leavingpool');
  yield found('shrinkPicksBusyNodes', leaving.id === busy.id);
  if (leaving.id !== busy.id) await bench.steady(pool).then(() => shrinkTo(0));

  await setting.wait(8 * MINUTE);
  const ended = (await batch.getPool(pool)).allocation === 'steady';
  yield found('timeoutEndsDrain', ended);
  if (ended) return;
  await batch.stopResize(pool);
  await setting.wait(3 * MINUTE);
  const after = (await batch.listNodes(pool)).find(({ id }) => id === busy.id);
  yield found('stopKeepsDrainingNodes', after?.state === 'running');
}

export async function* quirkFindings(bench: Bench): Findings {
  const pool = await bench.addPool('nodes', { targetDedicatedNodes: 0, startTask: WORKING });
  const [one, other] = await twoIdleNodes(bench, pool);
  yield* rebootOutOfScheduling(bench, pool, one);
  yield* failedStartTask(bench, pool, other);
  yield* targets(bench, pool, other);
  yield* stoppedJob(bench, pool);
  yield* drain(bench, pool);
}
