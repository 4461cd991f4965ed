// Which VM sizes can safely take the place of a pool's own.
import { MAX_NODES } from '../../config/fields.js';
import { type ListedVmSize, listedVmSize, VM_SIZES } from '../../core/vm-sizes.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import { mostOf, type Question } from './question.js';

const MOST_SLOTS = 256;

/**
 * The x86-64 families without special hardware, and the GiB of local disk that each has for a core.
 * A pool of any other family, such as one with GPUs, InfiniBand, NVMe disks or Arm, keeps its size.
 */
const PLAIN_FAMILIES: [families: RegExp, diskPerCore: number][] = [
  [/^[de]a?sv5$|^[de]sv4$/, 0],
  [/^(dsv3|dasv4|fsv2)$/, 8],
  [/^(esv3|easv4)$/, 16],
  [/^[de]v3$/, 25],
  [/^[de]a?ds?v[45]$/, 37.5],
];

interface Traits {
  diskPerCore: number;
  /** Of its processors. A replay cannot show that tasks would run longer on older ones. */
  generation: number;
  premiumDisks: boolean;
  amd: boolean;
}

function traitsOf({ family }: ListedVmSize): Traits | undefined {
  const name = family.replace(/^standard|family$/g, '');
  const diskPerCore = PLAIN_FAMILIES.find(([families]) => families.test(name))?.[1];
  if (diskPerCore === undefined) return undefined;
  const generation = name === 'fsv2' ? 4 : Number(name.at(-1));
  return { diskPerCore, generation, premiumDisks: name.includes('sv'), amd: name[1] === 'a' };
}

function keepsHardware(size: ListedVmSize, own: ListedVmSize): boolean {
  const [has, needs] = [traitsOf(size), traitsOf(own)];
  if (!has || !needs) return false;
  return (
    has.diskPerCore >= needs.diskPerCore &&
    has.generation >= needs.generation &&
    (has.premiumDisks || !needs.premiumDisks)
  );
}

export interface Node {
  /** In lower case. */
  vmSize: string;
  cores: number;
  slotsPerNode: number;
  memoryGiB?: number;
}

export function nodeOf({ world: { vmSize, slotsPerNode, memoryGiB }, cores }: Question): Node {
  return { vmSize, cores, slotsPerNode, memoryGiB };
}

export function canChangeSize(vmSize: string): boolean {
  const size = listedVmSize(vmSize);
  return size !== undefined && traitsOf(size) !== undefined;
}

export function sameFamily(a: Node, b: Node): boolean {
  return listedVmSize(a.vmSize)?.family === listedVmSize(b.vmSize)?.family;
}

/**
 * Other sizes that hold each of `tasks`, and that make up the pool's most cores in whole nodes.
 * A slot keeps its cores and its local disk, and its memory unless every task says what it needs.
 */
export function otherNodes(question: Question, tasks: readonly TraceTask[]): Node[] {
  const { world, cores, scale, mayTakeSlots = 1 } = question;
  const own = listedVmSize(world.vmSize);
  if (!own) return [];
  // A job that is wider than a node already runs on several.
  const widest = Math.min(
    world.slotsPerNode,
    Math.max(
      mayTakeSlots,
      mostOf(tasks, ({ slots }) => slots),
    ),
  );
  const largest = mostOf(tasks, ({ memoryGiB }) => memoryGiB);
  const gibPerCore = tasks.every(({ memoryGiB }) => memoryGiB) ? 0 : own.memoryGiB / cores;
  // Tasks that have had a node to themselves may not bear a neighbour.
  const mostSlots = world.slotsPerNode === 1 ? 1 : MOST_SLOTS;
  return VM_SIZES.flatMap((size) => {
    const slotsPerNode = (size.cores * world.slotsPerNode) / cores;
    const max = (scale.max * cores) / size.cores;
    const isWhole = Number.isInteger(slotsPerNode) && Number.isInteger(max) && max <= MAX_NODES;
    const holdsTasks =
      slotsPerNode >= widest &&
      slotsPerNode <= mostSlots &&
      size.memoryGiB >= Math.max(largest, gibPerCore * size.cores);
    if (size === own || !isWhole || !holdsTasks || !keepsHardware(size, own)) return [];
    return { vmSize: size.name, cores: size.cores, slotsPerNode, memoryGiB: size.memoryGiB };
  });
}

/** What the user has to check before moving from `own` to `node`. */
export function sizeCautions(node: Node, own: Node): string[] {
  const [has, had] = [node, own].map(({ vmSize }) => {
    const size = listedVmSize(vmSize);
    return size && traitsOf(size);
  });
  const slots = node.slotsPerNode === 1 ? 'one slot' : `${node.slotsPerNode} slots`;
  return [
    node.cores < own.cores &&
      `No task may need more than ${slots} or ${node.memoryGiB} GB. Fewer tasks share a node's start task, images and local disk.`,
    !sameFamily(node, own) && 'The account needs quota for this family.',
    has?.amd !== had?.amd &&
      `Its processors are ${has?.amd ? "AMD's" : "Intel's"}, so tasks may run at another pace.`,
  ].filter((caution) => caution !== false);
}

/** As Azure writes it, such as `Standard_D4ds_v5`. */
export function sizeName(vmSize: string): string {
  return vmSize
    .replace(/_(?!v\d+$|promo$)[a-z]+(?=\d)/g, (series) => series.toUpperCase())
    .replace(/^[a-z]/, (first) => first.toUpperCase());
}
