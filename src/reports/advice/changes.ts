// The change that an option asks for, as text for our config, Terraform and nextflow.config.
import { stringify } from 'yaml';
import type { ScaleSettings } from '../../config/scale.js';
import { isNextflowId, NEXTFLOW_POOLS } from '../../core/pool-makers.js';
import type { AdviceOption } from '../schemas/advice.js';
import type { Entry, Question } from './question.js';
import { currentSetup, packed, scaleOf, type Setup, wideScaleOf } from './setup.js';
import { nodeOf, sizeName } from './sizes.js';

/** One of the pools that an option leaves the user with. */
interface Pool extends Setup {
  suffix: '' | '-wide';
  scale: ScaleSettings;
}

const FILL_NAMES = { spread: 'Spread', pack: 'Pack' };

const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');

function poolsOf(question: Question, setup: Setup): Pool[] {
  const main: Pool = { ...setup, suffix: '', scale: scaleOf(question, setup) };
  if (setup.wideMax === undefined) return [main];
  const scale = wideScaleOf(question, setup.wideMax);
  return [main, { ...packed(nodeOf(question), question), suffix: '-wide', scale }];
}

/** `max`, and whatever else differs from the settings that the pool has. */
function scaleChange(question: Question, { scale, suffix }: Pool): object {
  const before = scaleOf(question, currentSetup(question));
  const changed = <Value>(of: (settings: ScaleSettings) => Value): Value | undefined =>
    JSON.stringify(of(scale)) === JSON.stringify(of(before)) ? undefined : of(scale);
  const speed = changed(({ demand }) => demand?.speed);
  const headroom = changed(({ demand }) => demand?.headroom);
  const demand = { speed, headroom: headroom && 'count' in headroom ? headroom.count : undefined };
  if (suffix) return { max: scale.max, spot: scale.spot };
  return {
    min: changed(({ min }) => min),
    max: scale.max,
    demand: (speed ?? headroom) === undefined ? undefined : demand,
    spot: changed(({ spot }) => spot),
  };
}

function priceChange(question: Question, { node }: Pool): object | undefined {
  const price = question.entry.hasPrice ? question.priceOf(node.vmSize) : undefined;
  return (
    price && { dedicated: price.dedicated, spot: price.spot === price.dedicated ? undefined : price.spot }
  );
}

/** The image that the pool has now, under Resource Manager's names. */
function deploymentOf({ machine }: Entry): object | undefined {
  if (!machine?.image || !machine.nodeAgentSku) return undefined;
  const { virtualMachineImageId: id, ...image } = machine.image;
  return {
    virtualMachineConfiguration: { imageReference: { id, ...image }, nodeAgentSkuId: machine.nodeAgentSku },
  };
}

const yamlOf = (pools: object): string => stringify({ pools }, { aliasDuplicateObjects: false }).trimEnd();

/** Nextflow names such a pool after its settings, and fails on one whose slots are not its `vmType`'s cores. */
function capForNextflow(question: Question, pool: Pool): string {
  const { key, glob, hasMax, hasPrice } = question.entry;
  const why =
    '# Nextflow makes this pool and would refuse it with other nodes, so change the size in nextflow.config.';
  if (glob && !hasMax && !hasPrice)
    return `${why}\n# Its next pool keeps its maxVmCount, so this config needs no change.`;
  const next = `${NEXTFLOW_POOLS}-${sizeName(pool.node.vmSize)}`;
  return lines(
    why,
    `# Its next pool has a new id. Merge this entry for it, and copy into it the rest of what ${glob ?? key} has.`,
    yamlOf({ [next]: { price: priceChange(question, pool), scale: scaleChange(question, pool) } }),
  );
}

function configChange(question: Question, pools: readonly Pool[]): string {
  const { entry, scale, cores, world } = question;
  const resized = pools.find(({ node }) => node.vmSize !== world.vmSize);
  if (resized && isNextflowId(entry.poolId)) return capForNextflow(question, resized);
  const deploymentConfiguration = entry.hasImage ? undefined : deploymentOf(entry);
  const entries = pools.map((pool) => {
    const { vmSize, slotsPerNode } = pool.node;
    const settings = {
      price: priceChange(question, pool),
      scale: scaleChange(question, pool),
      definition: {
        vmSize: sizeName(vmSize),
        taskSlotsPerNode: slotsPerNode,
        taskSchedulingPolicy: { nodeFillType: FILL_NAMES[pool.fill] },
        deploymentConfiguration,
      },
    };
    return [(pool.suffix ? entry.poolId : entry.key) + pool.suffix, settings] as const;
  });
  const factor = Number((cores / (pools[0]?.node.cores ?? cores)).toFixed(2));
  return lines(
    '# Merge this into the config. `poolkeeper plan` then offers a live replacement, which stops no task.',
    entry.isWatched &&
      '# First adopt the pool, in `enforce` mode: poolkeeper changes no pool that it only watches.',
    entry.glob && `# The pool needs an entry of its own. Copy into it what ${entry.glob} has.`,
    resized &&
      entry.maker === 'nextflow' &&
      '# Change nextflow.config at the same time: Nextflow refuses a pool that does not match its vmType.',
    !entry.hasImage &&
      !deploymentConfiguration &&
      '# The definition also needs its deploymentConfiguration, which `poolkeeper import` writes.',
    entry.policy !== 'demand' &&
      `# Remove scale.${entry.policy}: the figures are those of the demand policy.`,
    scale.schedules.length > 0 && factor !== 1 && `# Multiply the min and max of each schedule by ${factor}.`,
    pools.length > 1 && '# Copy the rest of the entry to the second pool, and submit the wide tasks to it.',
    yamlOf(Object.fromEntries(entries)),
  );
}

function terraformChange({ entry }: Question, { node, fill, scale, suffix, allSpot, speed }: Pool): string {
  const label = `${entry.poolId}${suffix}`.replace(/^(?![a-z_])/i, 'pool_');
  return lines(
    `resource "azurerm_batch_pool" "${label}" {`,
    suffix
      ? '  # A copy of the first pool, for the wide tasks.'
      : '  # Terraform makes the pool anew, so apply this while no task runs.',
    `  # Whatever sizes the pool must now stop at ${scale.max} nodes${allSpot ? ', and ask for Spot nodes' : ''}.`,
    speed !== undefined && "  # The speed is a setting of poolkeeper's config.",
    `  vm_size            = "${sizeName(node.vmSize)}"`,
    `  max_tasks_per_node = ${node.slotsPerNode}`,
    `  task_scheduling_policy {\n    node_fill_type = "${FILL_NAMES[fill]}"\n  }\n}`,
  );
}

function nextflowChange({ entry }: Question, [main, wide]: readonly Pool[]): string {
  if (!main) return '';
  // The pools that Nextflow names itself all follow the settings of `auto`.
  const name = isNextflowId(entry.poolId) ? 'auto' : entry.poolId;
  const block = ({ node, fill, scale, suffix, allSpot }: Pool): string =>
    lines(
      `    ${/^[a-z]\w*$/i.test(name + suffix) ? name + suffix : `'${name}${suffix}'`} {`,
      `        vmType = '${sizeName(node.vmSize)}'`,
      `        schedulePolicy = '${fill}'`,
      '        autoScale = true',
      `        maxVmCount = ${scale.max}`,
      allSpot && '        lowPriority = true',
      '    }',
    );
  return lines(
    name !== 'auto' && '// Nextflow changes no pool that exists, so delete the pool between two runs.',
    main.node.slotsPerNode !== main.node.cores &&
      '// Nextflow gives a node a slot for each core, so its figures will differ.',
    main.speed !== undefined && "// The speed is a setting of poolkeeper's config.",
    wide &&
      `// Give each process of more than ${main.node.cores} cpus or ${main.node.memoryGiB} GB: queue = '${name}-wide'`,
    'azure.batch.pools {',
    block(main),
    wide && block(wide),
    '}',
  );
}

export function changeFor(question: Question, setup: Setup): AdviceOption['change'] {
  if (question.entry.maker === 'tes') {
    const where = `TES makes this pool, so the change is not made here. Have its tasks ask TES for ${sizeName(setup.node.vmSize)}.`;
    return { config: `# ${where}`, terraform: `# ${where}`, nextflow: `// ${where}` };
  }
  const pools = poolsOf(question, setup);
  return {
    config: configChange(question, pools),
    terraform: pools.map((pool) => terraformChange(question, pool)).join('\n\n'),
    nextflow: nextflowChange(question, pools),
  };
}
