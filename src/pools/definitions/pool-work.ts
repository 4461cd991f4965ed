// What it takes to make one pool as its entry defines it.
import { type AccountConfig, isGlob, type PoolConfig } from '../../config/config.js';
import { digestOf } from '../../core/digest.js';
import { formatDuration } from '../../core/duration.js';
import { at, type Fields, isFields, textAt } from '../../core/plain-data.js';
import {
  isNextflowPool,
  isTesPool,
  KEEP_NEXTFLOW_START_TASK,
  losesNextflowStartTask,
  WHY_NOT_TES,
} from '../../core/pool-makers.js';
import type { PoolAddress } from '../../core/ports/definitions.js';
import { sameName } from '../../core/text.js';
import type { Tools } from './work.js';
import { isUnderWay, lineageOf } from '../lineage/state.js';
import { readMarks } from '../ownership/marks.js';
import { approvalDigestOf } from './approval.js';
import type { Difference, PoolWrite, Takes } from './diff/index.js';
import type { Governed, LivePool } from './live-pool.js';
import type { Change } from './plan-schema.js';
import {
  differencesOf,
  fieldOfPath,
  newPoolBody,
  successorBody,
  updateBody,
  whyUnsafe,
} from './pool-bodies.js';
import { sendWithSecrets } from './secrets.js';
import { timeoutOf } from './timeouts.js';
import type { Result, RunningApp, Work } from './work.js';

const BY_WEIGHT: readonly Takes[] = ['newPool', 'emptyPool', 'reboot', 'inPlace'];

const UPDATES: Record<Takes, string> = {
  inPlace: 'updated in place',
  reboot: 'updated in place; each node takes the change when it next boots',
  emptyPool: 'updated while it has no nodes',
  newPool: 'made anew',
};

export interface PlanContext {
  tools: Tools;
  account: AccountConfig;
  app?: RunningApp;
}

interface ExistingPool extends PlanContext, Governed {
  live: LivePool;
}

type Draft = Omit<Change, 'reason'>;

function heaviest(differences: readonly Difference[]): Takes {
  return BY_WEIGHT.find((takes) => differences.some((one) => one.takes === takes)) ?? 'inPlace';
}

function withOutcome(draft: Draft, outcome: Result['outcome'], reason: string): Work {
  return { change: { ...draft, outcome, reason } };
}

function fieldsOf(differences: readonly Difference[]): Set<string> {
  return new Set(differences.map(({ path }) => fieldOfPath(path)));
}

function withWarnings(draft: Draft, { maybeLostSecrets }: PoolWrite): Draft {
  const warnings = maybeLostSecrets.map(
    (path) =>
      `If the pool has ${path}, which Azure does not return, they will be lost. Put them in the definition.`,
  );
  return { ...draft, warnings };
}

function addressOf(
  { account }: PlanContext,
  config: PoolConfig,
  poolId: string,
  call: 'create' | 'update',
): PoolAddress {
  return { accountId: account.id, poolId, timeoutMs: timeoutOf(config, call) };
}

function creation(context: PlanContext, { name, config, live }: Governed): Work {
  const { tools, account } = context;
  const address = addressOf(context, config, name, 'create');
  const { timeoutMs } = address;
  const draft: Draft = {
    kind: 'pool',
    account: account.name,
    name,
    action: 'create',
    differences: [],
    warnings: [],
    timeoutMs,
  };
  if (config.mode === 'observe')
    return withOutcome(draft, 'observed', 'not created, because it is in observe mode');
  if (!config.definition?.vmSize)
    return withOutcome(
      draft,
      'blocked',
      'it does not exist, and its definition needs vmSize and deploymentConfiguration to create it',
    );
  if (live) return withOutcome(draft, 'waiting', 'a pool of this id is still being deleted');
  return {
    change: { ...draft, reason: 'created' },
    async carryOut() {
      const { body } = newPoolBody(config, account.id);
      await sendWithSecrets(tools.vaults, body, (whole) => tools.definitions.createPool(address, whole));
      return { outcome: 'done', reason: 'created' };
    },
  };
}

function update(pool: ExistingPool, draft: Draft, differences: readonly Difference[]): Work {
  const { tools, config, live } = pool;
  const write = updateBody(config, live, fieldsOf(differences));
  const unsafe = whyUnsafe(write);
  if (unsafe) return withOutcome(draft, 'blocked', unsafe);
  const address = addressOf(pool, config, live.id, 'update');
  const rest = differences.length < draft.differences.length ? '; the app rolls out the rest' : '';
  const reason = UPDATES[heaviest(differences)] + rest;
  return {
    change: { ...withWarnings(draft, write), reason, timeoutMs: address.timeoutMs },
    async carryOut() {
      if (live.allocation === 'resizing' && config.definition?.stopPendingResizeOperation) {
        await tools.definitions.stopPoolResize(address);
        return { outcome: 'waiting', reason: 'its resize is being stopped' };
      }
      if (live.allocation !== 'steady') return { outcome: 'waiting', reason: 'its resize has yet to end' };
      await sendWithSecrets(tools.vaults, write.body, (whole) =>
        tools.definitions.updatePool(address, whole, live.etag),
      );
      return { outcome: 'done', reason };
    },
  };
}

function withItsStartTask({ id, json }: LivePool): { id: string; startTask?: Fields } {
  const startTask = at(json, 'properties', 'startTask');
  return { id, startTask: isFields(startTask) ? startTask : undefined };
}

/** Nextflow looks its pool up by id, and would make the old one again beside a successor. */
function keepsId({ config, live }: ExistingPool): boolean {
  const { saved } = readMarks(live.metadata);
  const formula =
    textAt(live.json, 'properties', 'scaleSettings', 'autoScale', 'formula') ??
    (typeof saved === 'object' ? saved.formula : undefined);
  return config.replacement.keepId ?? isNextflowPool(withItsStartTask(live), formula);
}

/** @param appDecides only the app knows whether the pool's start task came from the config */
function whyMakerNeedsIt({ config, live }: ExistingPool, appDecides: boolean): string | undefined {
  if (isTesPool(live)) return `not written to, because ${WHY_NOT_TES}`;
  const wanted = config.replaceStartTask ? undefined : (config.startTask ?? config.definition?.startTask);
  const loses = wanted && losesNextflowStartTask(withItsStartTask(live), wanted, appDecides);
  return loses ? KEEP_NEXTFLOW_START_TASK : undefined;
}

function whyNoReplacement(pool: ExistingPool, takes: Takes): string | undefined {
  const { config, name, app } = pool;
  const off = app?.handsOff(name);
  if (off) return `it cannot be replaced while ${off.why}`;
  if (isUnderWay(lineageOf(app?.lineages, name))) return 'another replacement has yet to end';
  if (keepsId(pool)) {
    const obstacle = config.replacement.keepId
      ? 'which replacement.keepId rules out'
      : 'and Nextflow looks for this one by its id. To go ahead, set replacement.keepId to false';
    return takes === 'newPool' ? `the change needs a new pool, ${obstacle}` : undefined;
  }
  if (isGlob(config.id))
    return 'a glob cannot lead to a successor. Give the pool an entry of its own, or set replacement.keepId';
  return config.scale.max === 0 && !config.lacksMax ? 'a max of 0 leaves no room for a canary' : undefined;
}

function replacement(pool: ExistingPool, draft: Draft): Work {
  const { account, config, name, live, app } = pool;
  const { grace } = config.replacement;
  const keepId = keepsId(pool);
  const shape = approvalDigestOf(config);
  // The shape shows only a way that the config names, and an approval of one way is none of the other.
  const way = keepId && !config.replacement.keepId ? ['keepId'] : [];
  const change = `${name}@${digestOf([account.id.toLowerCase(), live.id, live.createdAt, shape, ...way], 8)}`;
  const lineage = lineageOf(app?.lineages, name);
  if (isUnderWay(lineage) && lineage.replacement.change === change && !lineage.replacement.setback)
    return withOutcome(draft, 'started', `it is being replaced: ${lineage.replacement.reason}`);
  const write = keepId ? updateBody(config, live, fieldsOf(draft.differences)) : successorBody(config, live);
  const refusal = whyNoReplacement(pool, heaviest(draft.differences)) ?? whyUnsafe(write);
  if (refusal) return withOutcome(draft, 'blocked', refusal);
  const reason = keepId
    ? 'taken to zero once it is idle, updated, and grown again'
    : `replaced by a successor, to which its jobs move; the old pool is deleted ${formatDuration(grace)} after it is empty`;
  return {
    change: { ...withWarnings(draft, write), approval: change, reason },
    async carryOut() {
      if (!app)
        return { outcome: 'blocked', reason: 'a replacement is carried out by the app: apply with --url' };
      await app.startReplacement(name, { type: 'replace', change, shape, keepId, batchId: live.id });
      return { outcome: 'started', reason: 'the app is replacing it' };
    },
  };
}

function alteration(pool: ExistingPool, differences: Difference[]): Work {
  const { account, config, name, live, app } = pool;
  const takes = heaviest(differences);
  const lineage = lineageOf(app?.lineages, name);
  const canStop =
    live.allocation !== 'resizing' || live.target === 0 || config.definition?.stopPendingResizeOperation;
  const isEmpty = live.nodes === 0 && canStop && !isUnderWay(lineage);
  const replaces = takes === 'newPool' || (takes === 'emptyPool' && !isEmpty);
  const draft: Draft = {
    kind: 'pool',
    account: account.name,
    name,
    takes,
    differences,
    warnings: [],
    batchId: sameName(live.id, name) ? undefined : live.id,
    action: replaces ? 'replace' : 'update',
  };
  if (config.mode === 'observe')
    return withOutcome(draft, 'observed', 'left as it is, because it is in observe mode');
  const off = app?.handsOff(name);
  const rollsOut = app !== undefined && !off && takes !== 'emptyPool';
  const needed = whyMakerNeedsIt(pool, rollsOut && !replaces);
  if (needed) return withOutcome(draft, 'blocked', needed);
  if (replaces) return replacement(pool, draft);
  // A definition may state Batch's own autoscaler or a fixed size, so neither keeps a change from being applied.
  if (off && off.condition?.code !== 'NativeAutoscale' && off.condition?.code !== 'NotAdopted')
    return withOutcome(draft, 'blocked', `not written to, because ${off.why}`);
  const ours = rollsOut ? differences.filter((one) => one.takes !== 'reboot') : differences;
  return ours.length > 0
    ? update(pool, draft, ours)
    : withOutcome(draft, 'started', 'the app rolls it out, node by node');
}

/** Undefined where the pool is as it is defined. */
export function poolWork(context: PlanContext, pool: Governed): Work | undefined {
  const { config, live } = pool;
  if (!live || live.deleting) return creation(context, pool);
  if (live.unreadable) {
    const about = { kind: 'pool', account: context.account.name, name: pool.name } as const;
    const draft: Draft = { ...about, action: 'update', differences: [], warnings: [] };
    return withOutcome(
      draft,
      'blocked',
      'Resource Manager says too little of it to compare it with its definition',
    );
  }
  const differences = differencesOf(config, live);
  return differences.length > 0 ? alteration({ ...context, ...pool, live }, differences) : undefined;
}
