// Clients that make the calls of Nextflow's Azure executor and of TES, in their order.
import { SANDBOX_ACCOUNT_ID, type testSandbox } from './sandbox.js';
import { NEXTFLOW_POOL, nextflowPool, TES_POOL, tesFormula, TES_METADATA } from './workflow-pools.js';

type Sandbox = Awaited<ReturnType<typeof testSandbox>>;

function bodyOf({ status, body }: { status: number; body: never }) {
  if (status >= 300) throw new Error(`Azure answered ${status}: ${JSON.stringify(body)}`);
  return body as Record<string, never>;
}

let jobsMade = 0;

/** One `nextflow run` in `autoPoolMode`. It checks its pool once, and makes a job for each process. */
export function nextflowRun(sandbox: Sandbox, { id = NEXTFLOW_POOL, spot = false } = {}) {
  const batch = async (method: string, path: string, body?: unknown) =>
    bodyOf((await sandbox.batch(method, path, body)) as never);
  const jobs = new Map<string, string>();
  let open: string[] = [];
  let [checked, tasks] = [false, 0];

  async function findOrMakePool() {
    const { status, body: pool } = await sandbox.batch('GET', `/pools/${id}`);
    if (status === 404) {
      await batch('GET', '/supportedimages');
      await batch('POST', '/pools', { id, ...nextflowPool({ spot, now: sandbox.world.now() }) });
    } else if (pool.state !== 'active') throw new Error('The pool is not active.');
    else if (pool.resizeErrors?.length && pool.currentDedicatedNodes === 0)
      throw new Error('The pool has resize errors.');
    else if (pool.taskSlotsPerNode !== 4) throw new Error('The pool has other slots than cores.');
    checked = true;
  }

  return {
    async submit(process: string, seconds: number, cpus = 4) {
      if (!checked) await findOrMakePool();
      if (!jobs.has(process)) {
        jobs.set(process, `job-${++jobsMade}-${process}`);
        await batch('POST', '/jobs', { id: jobs.get(process), poolInfo: { poolId: id } });
      }
      const [path, task] = [`/jobs/${jobs.get(process)}/tasks`, `nf-${++tasks}`];
      await batch('POST', path, { id: task, commandLine: `sleep ${seconds}`, requiredSlots: cpus });
      open.push(`${path}/${task}`);
    },
    /** Deletes the tasks that have completed, and says whether that was all of them. */
    async poll() {
      for (const path of open) {
        if ((await batch('GET', path)).state !== 'completed') continue;
        await batch('DELETE', path);
        open = open.filter((other) => other !== path);
      }
      return open.length === 0;
    },
    async close({ deletePool = false } = {}) {
      for (const job of jobs.values()) {
        const { poolInfo } = await batch('GET', `/jobs/${job}`);
        await batch('PATCH', `/jobs/${job}`, { onAllTasksComplete: 'terminatejob', poolInfo });
      }
      if (deletePool) await batch('DELETE', `/pools/${id}`);
    },
  };
}

/** TES makes its pool through Resource Manager, with one job of the same id. */
export async function tesService(sandbox: Sandbox, id = TES_POOL) {
  const batch = async (method: string, path: string, body?: unknown) =>
    bodyOf((await sandbox.batch(method, path, body)) as never);
  const formula = () => tesFormula(sandbox.world.now());
  await batch('POST', '/jobs', { id, poolInfo: { poolId: id } });
  const virtualMachineConfiguration = {
    imageReference: { publisher: 'microsoft-dsvm', offer: 'ubuntu-hpc', sku: '2204' },
    nodeAgentSkuId: 'batch.node.ubuntu 22.04',
  };
  const properties = {
    vmSize: 'Standard_D2s_v3',
    deploymentConfiguration: { virtualMachineConfiguration },
    metadata: TES_METADATA,
    scaleSettings: { autoScale: { formula: formula(), evaluationInterval: 'PT5M' } },
  };
  bodyOf((await sandbox.arm('PUT', `${SANDBOX_ACCOUNT_ID}/pools/${id}`, { properties })) as never);

  const filter = "state eq 'starttaskfailed' or state eq 'preempted' or state eq 'unusable'";
  const brokenNodes = async () => {
    const { value } = await batch('GET', `/pools/${id}/nodes?$filter=${encodeURIComponent(filter)}`);
    return (value as { id: string }[]).map((node) => node.id);
  };
  const removed: string[] = [];
  let next: 'watch' | 'remove' | 'resume' = 'watch';
  return {
    /** The broken nodes that it has seen, and whose failures it would have told its tasks. */
    removed,
    addTask: (task: string, seconds: number) =>
      batch('POST', `/jobs/${id}/tasks`, { id: task, commandLine: `sleep ${seconds}` }),
    /** One step of its upkeep: autoscale off, broken nodes out, autoscale on again. */
    async service() {
      if ((await batch('GET', `/pools/${id}`)).allocationState !== 'steady') return;
      if (next === 'resume') {
        const body = { autoScaleFormula: formula(), autoScaleEvaluationInterval: 'PT5M' };
        await batch('POST', `/pools/${id}/enableautoscale`, body);
        next = 'watch';
        return;
      }
      const nodeList = await brokenNodes();
      if (next === 'remove') {
        await batch('POST', `/pools/${id}/removenodes`, { nodeList, nodeDeallocationOption: 'requeue' });
        removed.push(...nodeList);
        next = 'resume';
      } else if (nodeList.length > 0) {
        await batch('POST', `/pools/${id}/disableautoscale`);
        next = 'remove';
      }
    },
  };
}
