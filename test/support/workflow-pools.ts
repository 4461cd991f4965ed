// Pools as Nextflow and TES make them.
import { nextflowLike, underFormula } from '../pools/ownership/support.js';

export const NEXTFLOW_POOL = 'nf-pool-0f3a9c51d27be8460f3a9c51d27be846-Standard_D4s_v3';

export const NEXTFLOW_START_TASK = {
  commandLine:
    'bash -c "chmod +x azcopy && mkdir $AZ_BATCH_NODE_SHARED_DIR/bin/ && cp azcopy $AZ_BATCH_NODE_SHARED_DIR/bin/"',
  resourceFiles: [{ httpUrl: 'https://tools.example.com/azcopy', filePath: 'azcopy' }],
  userIdentity: { autoUser: { scope: 'pool', elevationLevel: 'nonadmin' } },
};

/** Batch's body, less the id. Its formula buys one node in its first five minutes, and four at most. */
export const nextflowPool = ({ spot = false, now = Date.UTC(2024, 0, 1) } = {}) => ({
  vmSize: 'Standard_D4s_v3',
  taskSlotsPerNode: 4,
  virtualMachineConfiguration: {
    imageReference: { publisher: 'microsoft-dsvm', offer: 'ubuntu-hpc', sku: '2204' },
    nodeAgentSKUId: 'batch.node.ubuntu 22.04',
    containerConfiguration: { type: 'dockerCompatible' },
  },
  startTask: NEXTFLOW_START_TASK,
  ...underFormula(
    nextflowLike(spot ? '$TargetLowPriorityNodes' : '$TargetDedicatedNodes', 4).replace(
      /time\("[^"]+"\)/,
      `time("${new Date(now).toISOString()}")`,
    ),
  ),
});

export const TES_POOL = 'TES-lab-D2s_v3-mfrggzdfmztwq2lknnwg23tpobyxe43u-ov3ho6dz';
export const TES_METADATA = [{ name: 'CoA-TES-Metadata', value: '{"hostName":"lab","isDedicated":true}' }];

/** It has no cap. */
export const tesFormula = (now: number) => `$NodeDeallocationOption = taskcompletion;
age = time() - time("${new Date(now).toUTCString()}");
$TargetDedicated = age > 2 * TimeInterval_Minute ? min($PendingTasks.GetSample(90 * TimeInterval_Second, 10)) : 1;`;
