import type { JobInfo, PoolInfo, SupportedImage } from '../../core/batch.js';
import { type Random, seededRandom } from '../../core/random.js';
import { SUPPORTED_IMAGES } from './catalog.js';
import { Heap } from './heap.js';
import { Ledger } from './ledger.js';
import {
  type AccountLimits,
  DEFAULT_LIMITS,
  DEFAULT_TIMINGS,
  STRICT_QUIRKS,
  type ModelOptions,
  type Quirks,
  type Timings,
} from './options.js';
import type { ModelEvent } from './records.js';
import { BatchRefusal, notFound } from './refusal.js';
import type { Job, Node, Pool } from './state.js';

interface Step {
  readonly time: number;
  /** It comes after everything else at its time, callers' own calls included. */
  readonly late: boolean;
  readonly order: number;
  readonly action: () => void;
}

function comesFirst(a: Step, b: Step): boolean {
  if (a.time !== b.time) return a.time < b.time;
  return a.late === b.late ? a.order < b.order : b.late;
}

function overlay<Settings extends object>(base: Settings, changes: Partial<Settings> = {}): Settings {
  return {
    ...base,
    ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)),
  };
}

/** Batch compares ids without case. */
export function keyOf(id: string): string {
  return id.toLowerCase();
}

export function checkEtag(actual: string, expected: string | undefined): void {
  if (expected === undefined || expected === '*' || expected.replaceAll('"', '') === actual) return;
  throw new BatchRefusal(412, 'ConditionNotMet', 'The resource has changed since that ETag was read.');
}

/** Everything in one account, and the steps that are due. */
export class World {
  now: number;
  readonly timings: Timings;
  readonly quirks: Quirks;
  readonly images: readonly SupportedImage[];
  readonly random: Random;
  limits: AccountLimits;
  spotOutageUntil = -Infinity;
  nodesNamed = 0;
  tasksNumbered = 0;

  readonly pools = new Map<string, Pool>();
  readonly jobs = new Map<string, Job>();
  readonly openJobs = new Set<Job>();
  readonly listeners: ((event: ModelEvent) => void)[] = [];
  readonly agenda = new Heap(comesFirst);
  /** What has changed at this instant, so that the engine must look at it again. */
  readonly dirtyPools = new Set<Pool>();
  readonly dirtyJobs = new Set<Job>();
  poolList?: PoolInfo[];
  jobLists: { open?: JobInfo[]; all?: JobInfo[] } = {};

  private readonly ledgers = new Map<string, Ledger>();
  private readonly jobsByPool = new Map<string, Set<Job>>();
  private steps = 0;
  private versions = 0;

  constructor(readonly options: ModelOptions) {
    this.now = options.start ?? Date.UTC(2024, 0, 1);
    this.timings = overlay(DEFAULT_TIMINGS, options.timings);
    this.quirks = { ...STRICT_QUIRKS, ...options.quirks };
    this.limits = overlay(DEFAULT_LIMITS, options.quota);
    this.images = options.images ?? SUPPORTED_IMAGES;
    this.random = seededRandom(options.seed ?? 1);
  }

  setLimits(changes: Partial<AccountLimits>): void {
    this.limits = overlay(this.limits, changes);
  }

  after(delayMs: number, action: () => void, late = false): void {
    if (delayMs === Infinity) return;
    this.agenda.push({ time: this.now + delayMs, late, order: this.steps++, action });
  }

  /** A step that is dropped if the node changes phase first. */
  afterOnNode(node: Node, delayMs: number, action: () => void): void {
    const { epoch } = node;
    this.after(delayMs, () => node.epoch === epoch && action());
  }

  emit(event: ModelEvent): void {
    for (const listener of this.listeners) listener(event);
  }

  pool(id: string, etag?: string): Pool {
    const pool = this.pools.get(keyOf(id));
    if (!pool) throw notFound('Pool', id);
    checkEtag(pool.etag, etag);
    return pool;
  }

  node(poolId: string, id: string): Node {
    const node = this.pool(poolId).nodes.get(keyOf(id));
    if (!node) throw notFound('Node', id);
    return node;
  }

  job(id: string, etag?: string): Job {
    const job = this.jobs.get(keyOf(id));
    if (!job) throw notFound('Job', id);
    checkEtag(job.etag, etag);
    return job;
  }

  /** The open jobs that name this pool, which need not exist. */
  jobsOn(poolId: string): Set<Job> {
    return entry(this.jobsByPool, keyOf(poolId), () => new Set());
  }

  ledger(poolId: string): Ledger {
    return entry(this.ledgers, keyOf(poolId), () => new Ledger());
  }

  ledgersOf(poolId: string | undefined): Ledger[] {
    return poolId === undefined ? [...this.ledgers.values()] : [this.ledger(poolId)];
  }

  /** The pool's snapshot is out of date. */
  poolChanged(pool: Pool): void {
    pool.info = undefined;
    this.poolList = undefined;
    this.dirtyPools.add(pool);
  }

  /** A change to the pool's own settings, which also gives it a new ETag. */
  poolModified(pool: Pool): void {
    this.stamp(pool);
    this.poolChanged(pool);
  }

  jobModified(job: Job): void {
    this.stamp(job);
    job.info = undefined;
    this.jobLists = {};
    this.markJobDirty(job);
  }

  markJobDirty(job: Job): void {
    this.dirtyJobs.add(job);
    const pool = this.pools.get(keyOf(job.poolId));
    if (pool) this.dirtyPools.add(pool);
  }

  private stamp(resource: Pool | Job): void {
    resource.etag = `0x${(++this.versions).toString(16).toUpperCase().padStart(15, '0')}`;
    resource.lastModified = this.now;
  }
}

/** The map's value for `key`, made if it has none. */
export function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const found = map.get(key);
  if (found !== undefined) return found;
  const made = make();
  map.set(key, made);
  return made;
}
