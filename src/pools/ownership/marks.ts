// What poolkeeper keeps in a pool's own metadata, so that the pool can be released with nothing else to hand.
import { createHash } from 'node:crypto';
import type { NameValue, NodeCounts, NodeInfo, PoolInfo } from '../../core/batch.js';
import { oncePerObject } from '../../core/once-per-object.js';
import { isMark, nameOf, PREFIX, valueOf } from '../state/metadata.js';

export type NativeAutoscale = NonNullable<PoolInfo['autoScale']>;

/** What the config last said of a pool, as far as handing it back depends on that. */
export interface Terms {
  min: number;
  max: number;
  /** The part of its nodes that is Spot. */
  spotShare: number;
  /** Its nodes may hold queue workers, which Batch cannot see. */
  workers?: boolean;
  /** It is the second pool of a replacement. The formula or size that it carries belongs to the first. */
  temporary?: boolean;
}

export interface Marks {
  /** The id of the installation that manages the pool. */
  owner?: string;
  /** What Batch's autoscaler ran until the pool was adopted. `damaged` where someone has edited the entries. */
  saved?: NativeAutoscale | 'damaged';
  /** Its targets when it was taken. Format 1 did not record them. */
  size?: NodeCounts;
  terms?: Terms;
  /** The `nodeKey` of each node that the owner has cordoned, or is about to. */
  held: readonly string[];
  /** When an adoption last set out to turn Batch's autoscaler off. */
  adoptingAt?: number;
  /** A release has begun, so no installation may manage the pool. */
  released?: boolean;
  /** Batch sizes the pool while its owner cannot. The owner takes it again. */
  lent?: boolean;
  /** poolkeeper created it with nodes, and no installation has taken it yet. */
  created?: boolean;
}

export const NO_MARKS: Marks = { held: [] };
const FORMAT = '2';
/** Batch documents no limit on a value, so long ones are split rather than risked. */
const PART_LENGTH = 1000;

export function ownerOf(metadata: readonly NameValue[]): string | undefined {
  return valueOf(metadata, 'owner');
}

/** True of marks that a later release wrote, which this one must not rewrite. */
export function hasLaterFormat(metadata: readonly NameValue[]): boolean {
  return Number(valueOf(metadata, 'format')) > Number(FORMAT);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 10);
}

/** Batch reuses node ids, so the time of allocation is part of the key. */
export const nodeKey = oncePerObject(({ id, allocatedAt }: Pick<NodeInfo, 'id' | 'allocatedAt'>) =>
  digest(`${id} ${allocatedAt}`),
);

function checksum({ formula, interval }: NativeAutoscale): string {
  return digest(`${interval} ${formula}`);
}

function joined(metadata: readonly NameValue[], key: string): string {
  let text = '';
  for (let number = 1; ; number++) {
    const part = valueOf(metadata, `${key}:${number}`);
    if (!part) return text;
    text += part;
  }
}

function split(key: string, text: string): [string, string][] {
  return Array.from({ length: Math.ceil(text.length / PART_LENGTH) }, (_, index) => [
    `${key}:${index + 1}`,
    text.slice(index * PART_LENGTH, (index + 1) * PART_LENGTH),
  ]);
}

function readSaved(metadata: readonly NameValue[]): Marks['saved'] {
  const [encoded, interval, sum] = [
    joined(metadata, 'formula'),
    valueOf(metadata, 'interval'),
    valueOf(metadata, 'checksum'),
  ];
  if (!encoded && !interval && !sum) return undefined;
  const saved = { formula: Buffer.from(encoded, 'base64').toString(), interval: interval ?? '' };
  return checksum(saved) === sum ? saved : 'damaged';
}

/** Undefined unless the entry holds just so many plain numbers. */
function numbersOf(metadata: readonly NameValue[], key: string, count: number): number[] | undefined {
  const parts = valueOf(metadata, key)?.split(',');
  return parts?.length === count && parts.every((part) => /^\d+(\.\d+)?$/.test(part))
    ? parts.map(Number)
    : undefined;
}

function readSize(metadata: readonly NameValue[]): NodeCounts | undefined {
  const [dedicated, spot = 0] = numbersOf(metadata, 'size', 2) ?? [];
  return dedicated === undefined ? undefined : { dedicated, spot };
}

function flagOf(metadata: readonly NameValue[], key: string): true | undefined {
  return valueOf(metadata, key) !== undefined || undefined;
}

function readTerms(metadata: readonly NameValue[]): Terms | undefined {
  const [min, max = 0, spotShare = 0] = numbersOf(metadata, 'bounds', 3) ?? [];
  if (min === undefined || spotShare > 1) return undefined;
  const [workers, temporary] = [flagOf(metadata, 'workers'), flagOf(metadata, 'temporary')];
  return { min, max, spotShare, workers, temporary };
}

export const readMarks = oncePerObject((metadata: readonly NameValue[]): Readonly<Marks> => ({
  owner: ownerOf(metadata),
  saved: readSaved(metadata),
  size: readSize(metadata),
  terms: readTerms(metadata),
  held: joined(metadata, 'held').split(',').filter(Boolean),
  adoptingAt: numbersOf(metadata, 'adopting', 1)?.[0],
  released: flagOf(metadata, 'released'),
  lent: flagOf(metadata, 'lent'),
  created: flagOf(metadata, 'created'),
}));

function savedEntries(saved: Marks['saved'], metadata: readonly NameValue[]): [string, string | undefined][] {
  if (!saved) return [];
  // What is left of a damaged formula may still help a person, so it is carried along.
  if (saved === 'damaged') {
    return metadata
      .filter(({ name }) => /^poolkeeper:(formula:\d+|interval|checksum)$/.test(name))
      .map(({ name, value }) => [name.slice(PREFIX.length), value]);
  }
  return [
    ['interval', saved.interval],
    ['checksum', checksum(saved)],
    // Base64 keeps line ends and spaces safe from tools that tidy text.
    ...split('formula', Buffer.from(saved.formula).toString('base64')),
  ];
}

/** The whole list, since a PATCH replaces it whole: other people's entries as they were, then ours. */
export function withMarks(metadata: readonly NameValue[], marks: Marks): NameValue[] {
  const { size, terms, released, lent, created } = marks;
  const flags = { released, lent, created, workers: terms?.workers, temporary: terms?.temporary };
  const entries: [string, string | undefined][] = [
    ['owner', marks.owner],
    ['name', nameOf(metadata)],
    ...Object.entries(flags).map(([key, set]): [string, string] => [key, set ? 'true' : '']),
    ['adopting', marks.adoptingAt?.toFixed()],
    ['size', size && `${size.dedicated},${size.spot}`],
    ['bounds', terms && `${terms.min},${terms.max},${Number(terms.spotShare.toFixed(4))}`],
    ...savedEntries(marks.saved, metadata),
    ...split('held', marks.held.join(',')),
  ];
  const ours = entries.filter(([, value]) => value);
  if (ours.length > 0) ours.unshift(['format', FORMAT]);
  return [
    ...metadata.filter((entry) => !isMark(entry)),
    ...ours.map(([key, value]) => ({ name: PREFIX + key, value })),
  ];
}
