// What a PUT or PATCH of a pool does to the model.
import { isDeepStrictEqual } from 'node:util';
import type { Deallocation, NodeCounts } from '../../../core/batch.js';
import { parseIsoDuration } from '../../../core/duration.js';
import type { BatchModel, Changes, PoolBody, PoolRecord } from '../../../model/batch/index.js';
import { missingProperty } from '../../../model/batch/refusal.js';
import { withPoolDefaults } from '../batch/stored.js';
import { isJson, type Json, validated } from '../batch/validate.js';
import { ArmError, type ArmRequest } from './kit.js';
import { identityFromArm, invalidContent, isEmptyList, objectOf, propertiesFromArm } from './pool-shape.js';

/** These can change whatever the pool's size and the API version. */
const LIVE = [
  'startTask',
  'metadata',
  'applicationPackageReferences',
  'certificateReferences',
  'identity',
  'targetNodeCommunicationMode',
  'tags',
];
/** These need an empty pool, and before `IN_PLACE_SINCE` a new one. */
const STRUCTURAL = [
  'displayName',
  'vmSize',
  'virtualMachineConfiguration',
  'enableInterNodeCommunication',
  'networkConfiguration',
  'taskSlotsPerNode',
  'taskSchedulingPolicy',
  'userAccounts',
  'mountConfiguration',
  'applicationLicenses',
  'resourceTags',
  'upgradePolicy',
];
const IN_PLACE_SINCE = '2024-07-01';

interface FixedScale {
  targetDedicatedNodes?: number;
  targetLowPriorityNodes?: number;
  resizeTimeout?: string;
  nodeDeallocationOption?: Deallocation;
}

interface AutoScale {
  autoScaleFormula: string;
  autoScaleEvaluationInterval?: string;
}

type Scale = { fixed: FixedScale } | { auto: AutoScale };

export interface PoolWrite {
  /** In the data plane's names. A property that is present and undefined is to be removed. */
  settings: Partial<PoolBody>;
  scale?: Scale;
}

const NO_NODES = { targetDedicatedNodes: 0, targetLowPriorityNodes: 0 };

/** Reads and validates the properties that a request names. */
export function readPoolWrite({ body, apiVersion, param }: ArmRequest): PoolWrite {
  const pool = objectOf(body, 'the pool', ['id', 'name', 'type', 'etag', 'tags', 'identity', 'properties']);
  const { scaleSettings, ...properties } = objectOf(pool.properties ?? {}, 'properties');
  const named = propertiesFromArm(properties);
  const removesStartTask = isJson(named.startTask) && Object.keys(named.startTask).length === 0;
  const whole = { vmSize: '', ...named, id: param('pool'), ...(removesStartTask && { startTask: null }) };
  const checked = validated('PoolAddParameter', { body: whole, apiVersion });
  return {
    settings: {
      ...Object.fromEntries(Object.keys(named).map((name) => [name, checked[name]])),
      ...(pool.identity !== undefined && { identity: identityFromArm(pool.identity) }),
      ...(pool.tags !== undefined && { tags: objectOf(pool.tags, 'tags') }),
    },
    scale: scaleSettings === undefined ? undefined : readScale(scaleSettings, apiVersion),
  };
}

function readScale(value: unknown, apiVersion: string): Scale {
  const { fixedScale, autoScale } = objectOf(value, 'scaleSettings', ['fixedScale', 'autoScale']);
  if (autoScale === undefined) {
    const body = objectOf(fixedScale ?? {}, 'fixedScale');
    // Terraform's provider sends this for an option that is not set, and Azure takes it.
    if (body.nodeDeallocationOption === '') delete body.nodeDeallocationOption;
    return { fixed: validated<FixedScale>('PoolResizeParameter', { body, apiVersion }) };
  }
  if (fixedScale !== undefined) throw invalidContent('fixedScale and autoScale exclude each other');
  const { formula, evaluationInterval } = objectOf(autoScale, 'autoScale', ['formula', 'evaluationInterval']);
  if (formula === undefined) throw missingProperty('formula');
  const body = { autoScaleFormula: formula, autoScaleEvaluationInterval: evaluationInterval };
  return { auto: validated<AutoScale>('PoolEnableAutoScaleParameter', { body, apiVersion }) };
}

/** A PUT says the whole pool: what it omits is removed, and without scale settings it has no nodes. */
export function asWholePool({ settings, scale = { fixed: {} } }: PoolWrite): Required<PoolWrite> {
  if (settings.vmSize === undefined) throw missingProperty('vmSize');
  if (settings.virtualMachineConfiguration === undefined) throw missingProperty('deploymentConfiguration');
  return {
    settings: Object.fromEntries([...LIVE, ...STRUCTURAL].map((name) => [name, settings[name]])),
    scale: 'fixed' in scale ? { fixed: { ...NO_NODES, ...scale.fixed } } : scale,
  };
}

export function createPool(model: BatchModel, id: string, { settings, scale }: Required<PoolWrite>): void {
  const size: Json = 'auto' in scale ? { enableAutoScale: true, ...scale.auto } : { ...scale.fixed };
  const given = Object.entries({ ...settings, ...size, nodeDeallocationOption: undefined });
  model.addPool({ ...Object.fromEntries(given.filter(([, value]) => value !== undefined)), id });
}

export function updatePool(model: BatchModel, pool: PoolRecord, write: PoolWrite, apiVersion: string): void {
  const { id, allocation } = pool.info;
  const changes = differences(pool.body, write.settings);
  const fixed = STRUCTURAL.find((name) => name in changes);
  if (fixed && apiVersion < IN_PLACE_SINCE) {
    const message = `The property ${fixed} cannot be updated with api-version ${apiVersion}.`;
    throw new ArmError(400, 'PropertyCannotBeUpdated', message);
  }
  const scale = write.scale && rescales(pool, write.scale) ? write.scale : undefined;
  // Checked first, so that a refused request leaves nothing half done.
  if (scale && allocation !== 'steady') {
    throw new ArmError(409, 'PoolBeingResized', `The pool ${id} has a resize under way.`);
  }
  model.updatePool(id, changes);
  if (scale) rescale(model, pool, scale);
}

function differences(present: PoolBody, wanted: Partial<PoolBody>): Changes<PoolBody> {
  const [before, after] = [comparable(present), comparable({ ...present, ...wanted })];
  const changed = Object.keys(wanted).filter((name) => !isDeepStrictEqual(before[name], after[name]));
  return Object.fromEntries(
    changed.map((name) => [name, wanted[name] ?? (Array.isArray(present[name]) ? [] : null)]),
  );
}

/** Defaults, the size's letter case and an empty list in place of none make no difference. */
function comparable(body: Json): Json {
  const given = Object.entries(body).filter(([, value]) => value !== undefined && !isEmptyList(value));
  return withPoolDefaults({ ...Object.fromEntries(given), vmSize: String(body.vmSize).toLowerCase() });
}

function rescales({ info, resizeTimeoutMs }: PoolRecord, scale: Scale): boolean {
  if ('auto' in scale) {
    const { autoScaleFormula: formula, autoScaleEvaluationInterval: interval = 'PT15M' } = scale.auto;
    return !isDeepStrictEqual(info.autoScale, { formula, interval });
  }
  const { resizeTimeout } = scale.fixed;
  if (resizeTimeout !== undefined && parseIsoDuration(resizeTimeout) !== resizeTimeoutMs) return true;
  return info.autoScale !== undefined || !isDeepStrictEqual(info.target, targetOf(info.target, scale.fixed));
}

function targetOf(present: NodeCounts, fixed: FixedScale): NodeCounts {
  return {
    dedicated: fixed.targetDedicatedNodes ?? present.dedicated,
    spot: fixed.targetLowPriorityNodes ?? present.spot,
  };
}

function rescale(model: BatchModel, { info }: PoolRecord, scale: Scale): void {
  if ('auto' in scale) {
    model.enableAutoScale(
      info.id,
      scale.auto.autoScaleFormula,
      scale.auto.autoScaleEvaluationInterval ?? 'PT15M',
    );
    return;
  }
  if (info.autoScale) model.disableAutoScale(info.id);
  const { nodeDeallocationOption: deallocation, resizeTimeout } = scale.fixed;
  model.resize(info.id, targetOf(info.target, scale.fixed), { deallocation, resizeTimeout });
}
