// The seven rules of the loop, checked against the model and not against what the app believes.
import type { Call } from '../support/calls.js';
import type { Rig } from '../support/rig.js';
import type { Fate } from './fate.js';
import { CURSED, type Fleet, WORKING } from './fleet.js';
import { storedHolds, storedState } from './stored.js';
import type { Storm } from './storm.js';

const POOL_WRITES = new Set([
  'resize',
  'stopResize',
  'removeNodes',
  'patchPool',
  'setMetadata',
  'disableScheduling',
  'enableScheduling',
  'rebootNode',
  'enableAutoScale',
  'disableAutoScale',
]);
const HAND_BACK_WRITES = new Set([
  'setMetadata',
  'resize',
  'stopResize',
  'enableAutoScale',
  'disableAutoScale',
]);
const JOURNAL_KINDS = { rebootNode: 'rebootNodes', disableAutoScale: 'adopted' };
const WORKS = new Set(['idle', 'running', 'offline']);

/** A dead instance's lease, the longest `Retry-After`, and the skew between two clocks. */
const FAULTS_WEAR_OFF = 120_000;

export class Rules {
  /** Those that the journal has yet to tell of. */
  private writes: Call[] = [];
  /** A call that hangs is journalled when the pass gives up on it, and may reach Batch a step or two later. */
  private unanswered = [];

  constructor(
    private readonly rig: Rig,
    private readonly fleet: Fleet,
    private readonly fate: Fate,
    private readonly storm: Storm,
  ) {
    rig.intercept((call, proceed) => {
      if (call.service === 'batch' && POOL_WRITES.has(call.method)) this.beforeWrite(call);
      return proceed();
    });
  }

  afterStep() {
    const { rig, fate } = this;
    const { faults } = this.storm;
    const interrupted = rig.model.figures().tasksInterrupted - fate.interruptedByOthers;
    this.storm.check(1, interrupted === 0, 'a running task was interrupted');
    for (const pool of WORKING) {
      const out = fate
        .nodesOf(pool)
        .filter(
          ({ id, state, schedulingEnabled }) =>
            !schedulingEnabled && state !== 'leavingpool' && !fate.foreignNodes.has(`${pool}/${id}`),
        );
      const holds = out.length > 0 ? storedHolds(rig, pool) : [];
      for (const { id } of out)
        this.storm.check(
          5,
          holds.some(({ nodeId }) => nodeId === id),
          `${pool}/${id} is out of scheduling and forgotten`,
        );
    }
    this.writes = faults.mishaps.crashed ? [] : this.writes.filter((write) => !this.isJournalled(write));
    // A pass writes its journal as it ends.
    for (const { method, args } of faults.passesUnderWay > 0 ? [] : this.writes)
      this.storm.check(7, false, `${method} on ${args[0]} has no reason in the journal`);
    // Any error will do, since an entry for several nodes gives only one of theirs.
    this.unanswered.push(...rig.journal.filter(({ error }) => error));
    if (rig.clock.now() - faults.lastFaultAt > FAULTS_WEAR_OFF) this.checkNoneIsHeldUp();
  }

  private isJournalled({ method, args, at }: Call) {
    const { journal, clock } = this.rig;
    return [...journal, ...(at < clock.now() ? this.unanswered : [])].some(
      ({ pool, kind, reason }) =>
        pool === args[0] && kind === (JOURNAL_KINDS[method] ?? method) && /: \S.{8,}/.test(reason),
    );
  }

  /** Once earlier faults have worn off, the pool that never answers is the only thing that is broken. */
  private checkNoneIsHeldUp() {
    this.storm.check(6, this.rig.callsTo('batch', 'listPools').length > 0, 'the account had no pass');
    const { problem, pools } = storedState(this.rig);
    this.storm.check(6, !problem, `the whole account is held up: ${problem?.why}`);
    for (const { id, status } of pools) {
      const blind = status?.conditions.find(({ code }) => code === 'DataUnknown');
      this.storm.check(6, !blind || !WORKING.includes(id), `${id} is held up: ${blind?.message}`);
    }
  }

  private beforeWrite(call: Call) {
    const { method, args } = call;
    const pool = args[0] as string;
    const entry = this.fleet.config.pools[pool];
    const info = this.rig.model.listPools().find(({ id }) => id === pool);
    // A pass cannot know that it has lost its lease. Batch refuses its write for the old ETag, so nothing is written.
    const etag = { resize: args[3], enableAutoScale: args[3], setMetadata: args[2] }[method];
    const outdated = etag !== undefined && etag !== info?.etag;
    if (outdated && info && this.storm.faults.mishaps.stale && (entry?.mode ?? 'observe') === 'observe')
      return;
    const stage = storedState(this.rig).pools.find(({ id }) => id === pool)?.custody?.stage;
    // The journal tells of a pool that changes hands once, when that is done.
    if (stage !== 'releasing' && stage !== 'adopting' && method !== 'setMetadata') this.writes.push(call);
    const handingBack = stage === 'releasing' && HAND_BACK_WRITES.has(method);
    this.storm.check(
      4,
      method === 'enableScheduling' || handingBack || (entry !== undefined && entry.mode !== 'observe'),
      `${method} on ${pool}, which is not ours`,
    );
    if (!entry || !info) return;

    const nodes = this.fate.nodesOf(pool);
    const named = [args[1]].flat();
    const { stale } = this.storm.faults.mishaps;
    for (const id of named)
      this.storm.check(
        5,
        !this.fate.foreignNodes.has(`${pool}/${id}`),
        `${method} on ${pool}/${id}, which someone else took out of scheduling`,
      );
    if (method === 'resize') {
      const asked = args[1].dedicated + args[1].spot;
      this.storm.check(
        3,
        asked <= entry.scale.max,
        `${asked} nodes asked for ${pool}, whose max is ${entry.scale.max}`,
      );
    }
    if (method === 'resize' || method === 'removeNodes')
      this.storm.check(1, args[2] === 'taskcompletion', `${method} with ${args[2]}`);
    if (method !== 'removeNodes') return;

    const working = nodes.filter(({ id, state }) => named.includes(id) && WORKS.has(state));
    // A stale read can make a node look empty. Then `taskcompletion` is what saves its task.
    this.storm.check(
      1,
      stale || working.every((node) => !node.schedulingEnabled && node.runningTasks === 0),
      `a node of ${pool} removed that could have a task`,
    );
    const forMax = nodes.length - working.length >= entry.scale.max || stale;
    this.storm.check(
      2,
      pool !== CURSED && (pool !== 'plain' || forMax || working.length === 0 || !this.demandUnknown(entry)),
      `${pool} shrank on data that could not be read`,
    );
  }

  /** Whether the pass that is under way failed to read what sizes the pool `plain`. */
  private demandUnknown(entry) {
    const readsQueue = entry.scale.formula === undefined;
    return this.storm.faults.failedReads.some(
      ({ service, method, args }) =>
        method === 'listJobs' ||
        (service === 'queues' && readsQueue) ||
        (method === 'taskCounts' && args[0].startsWith('plain')),
    );
  }
}
