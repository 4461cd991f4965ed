// What each page takes for granted: the reader's files, and the state of their Azure.
import { zipSync } from 'fflate';
import { parse, stringify } from 'yaml';
import { DAY } from '../../src/core/clock.js';
import { selfSigned } from '../../src/tools/sandbox/key-vault/issuer.js';
import { SANDBOX_ACCOUNT_ID, type testSandbox } from '../support/sandbox.js';
import { nextflowRun } from '../support/workflow-engines.js';
import { blocksOf, read } from './markdown.js';

type Sandbox = Awaited<ReturnType<typeof testSandbox>>;

export interface Stage {
  sandbox: Sandbox;
  /** The values of the page's `<blanks>`. */
  blanks: Record<string, string>;
  write(name: string, content: string | Uint8Array): void;
  /** Runs a command that must succeed, and gives its output. */
  run(line: string): Promise<string>;
}

interface Scene {
  /** What the sandbox's app starts with. The default is the page's own config. */
  config?: object;
  /** The reader has no poolkeeper.yaml yet. */
  isFirstUse?: boolean;
  /** Runs before the page's first command that has this text. */
  before?: Record<string, (stage: Stage) => unknown>;
}

/** An example with its blanks filled in, and with a version and an account if it leaves them out. */
export function wholeConfig(example: string) {
  const shown = parse(example.replace(/<account-id>|\/subscriptions\/<id>\S+/g, SANDBOX_ACCOUNT_ID));
  return { version: 1, accounts: { main: { id: SANDBOX_ACCOUNT_ID } }, ...shown };
}

const withRender = (entry = '') => wholeConfig(`pools: { render: { scale: { max: 20 }, ${entry} } }`);
const NO_POOLS = wholeConfig('{}');

export function configOf(page: string) {
  const [example] = blocksOf(page, 'yaml');
  return example ? wholeConfig(example) : withRender();
}

const TERRAFORM = `
variable "nodes" { default = 1 }
resource "azurerm_batch_pool" "render" {
  name                = "render"
  resource_group_name = "farm"
  account_name        = "farm"
  vm_size             = "Standard_D4s_v5"
  node_agent_sku_id   = "batch.node.ubuntu 24.04"
  fixed_scale { target_dedicated_nodes = var.nodes }
  storage_image_reference {
    publisher = "canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }
}
provider "azurerm" {
  subscription_id = "00000000-0000-0000-0000-000000000000"
  features {}
}`;

/** Nextflow's, of tasks that arrive a minute apart. */
function trace(tasks: number, seconds: number): string {
  const rows = Array.from({ length: tasks }, (_, id) => [id, 1.7e12 + id * 6e4, seconds * 1000, 2, 2 ** 32]);
  return [['task_id', 'submit', 'realtime', 'cpus', 'memory'], ...rows]
    .map((row) => row.join('\t'))
    .join('\n');
}

/** Every page has these. */
export const FILES = {
  'trace.txt': trace(1, 30),
  'terraform/main.tf': TERRAFORM,
  'prod.tfvars': 'nodes = 2',
  'blender.zip': zipSync({ blender: new Uint8Array(1) }),
};

function addNativePool({ sandbox }: Stage) {
  const imageReference = { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' };
  sandbox.model.addPool({
    id: 'render',
    vmSize: 'standard_d4s_v3',
    virtualMachineConfiguration: { imageReference, nodeAgentSKUId: 'batch.node.ubuntu 24.04' },
    enableAutoScale: true,
    autoScaleFormula: read('examples/formulas/pending-tasks.formula'),
  });
}

async function addNodes({ sandbox }: Stage) {
  sandbox.submit('render', 2, '10h');
  await sandbox.until(() => sandbox.model.listNodes('render').some(({ state }) => state === 'running'));
}

async function addHistory({ sandbox }: Stage) {
  sandbox.submit('render', 12, '1m');
  await sandbox.advance('3m');
}

const FIRST_USE = { config: NO_POOLS, isFirstUse: true };
const FIRST_STEPS = { ...FIRST_USE, before: { 'poolkeeper init': addNativePool } };

export const SCENES: Record<string, Scene> = {
  'README.md': FIRST_STEPS,
  'docs/getting-started.md': FIRST_STEPS,
  'docs/nextflow.md': {
    ...FIRST_USE,
    before: { 'poolkeeper init': ({ sandbox }) => nextflowRun(sandbox).submit('align', 2) },
  },
  'docs/adopting.md': {
    config: NO_POOLS,
    before: {
      adopt: async (stage) => {
        addNativePool(stage);
        await stage.run('poolkeeper config set poolkeeper.yaml');
      },
      'release --all': ({ run }) => run('poolkeeper adopt render'),
    },
  },
  'docs/advice.md': {
    before: { 'advise render': addHistory, '--trace': ({ write }) => write('trace.txt', trace(12, 120)) },
  },
  'docs/dashboard.md': { before: { history: addHistory } },
  'docs/costs.md': { before: { costs: addHistory } },
  'docs/certificates.md': {
    before: {
      'certificate import': async ({ sandbox, write }) => {
        // The vault takes no import while it is issuing a version.
        await sandbox.advance('2m');
        const notBefore = sandbox.world.now() - DAY;
        const { pfx } = selfSigned(
          { subject: 'CN=licence', notBefore, expires: notBefore + 90 * DAY },
          'open',
        );
        write('server.pfx', pfx);
        write('password.txt', 'open');
      },
      'certificate migrate': async ({ sandbox }) => {
        const { certificates } = (await sandbox.api('GET', '/pools/render')).body;
        sandbox.model.seedCertificateReferences('render', [certificates[0].thumbprint]);
      },
    },
  },
  'docs/definitions.md': {
    config: NO_POOLS,
    before: {
      '--approve': async (stage) => {
        await addNodes(stage);
        stage.write('poolkeeper.yaml', stringify(configOf('docs/definitions.md')).replace('D4s', 'D8s'));
        [, stage.blanks.token] = /--approve (\S+)/.exec(await stage.run('poolkeeper plan poolkeeper.yaml'));
      },
    },
  },
  'docs/messages.md': {
    before: {
      'rejected list': async ({ sandbox }) => {
        for (const pool of ['gone', 'lost']) await sandbox.send({ version: 1, type: 'evaluate', pool });
      },
    },
  },
  'docs/operations.md': {
    before: { deploy: ({ run }) => run('poolkeeper deploy poolkeeper.yaml --location westeurope --yes') },
  },
  'docs/review.md': {
    config: wholeConfig(blocksOf('docs/review.md', 'yaml')[0].replace('max: 40', 'max: 80')),
  },
  'docs/rollouts.md': {
    config: withRender(),
    before: {
      'poolkeeper protect': async (stage) => {
        await addNodes(stage);
        stage.blanks.node = stage.sandbox.model.listNodes('render')[0].id;
      },
      'repair resume': async ({ sandbox }) => {
        await sandbox.control('PUT', '/new-nodes', { pool: 'render', fail: true });
        sandbox.submit('render', 8, '10h');
        await sandbox.until(async () =>
          (await sandbox.status('render')).conditions.some(({ code }) => code === 'RepairHalted'),
        );
      },
    },
  },
  'docs/scaling.md': {
    config: wholeConfig(blocksOf('docs/scaling.md', 'yaml')[1]),
    before: {
      'interrupt-workers': async ({ sandbox, run }) => {
        sandbox.broker.send(
          'frames',
          Array.from({ length: 20 }, () => ({ body: 'frame' })),
        );
        await sandbox.until(() => sandbox.model.listNodes('render').some(({ state }) => state === 'idle'));
        await run('poolkeeper pin render 0');
      },
    },
  },
};
