// The Batch service's own form of a pool, which `az batch pool show` prints.
import { DAY, HOUR, MINUTE, SECOND } from '../../../core/clock.js';
import { formatIsoDuration } from '../../../core/duration.js';
import { type Fields } from '../../../core/plain-data.js';
import { Blank, isData, isUnset, stringOf } from './blank.js';
import { fieldAt, omit } from './conform.js';

const REPORTED = [
  'url',
  'state',
  'stateTransitionTime',
  'stats',
  'resizeErrors',
  'odata.metadata',
  'odata.etag',
];
const MOVED = [
  'virtualMachineConfiguration',
  'cloudServiceConfiguration',
  'enableAutoScale',
  'autoScaleFormula',
  'autoScaleEvaluationInterval',
  'targetDedicatedNodes',
  'targetDedicated',
  'startTask',
  'targetLowPriorityNodes',
  'resizeTimeout',
  'enableInterNodeCommunication',
  'applicationPackageReferences',
  'certificateReferences',
  'identity',
];

export function isDataPlanePool(pool: Fields): boolean {
  if (fieldAt(pool, 'virtualMachineConfiguration') ?? fieldAt(pool, 'cloudServiceConfiguration')) return true;
  const id = fieldAt(pool, 'id');
  return typeof id === 'string' && !id.includes('/') && typeof fieldAt(pool, 'vmSize') === 'string';
}

/** `az` prints some durations as Python does: `0:15:00` or `1 day, 2:00:00`. */
function duration(value: unknown): unknown {
  const match = typeof value === 'string' && /^(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)$/.exec(value);
  if (!match) return value;
  const units = [DAY, HOUR, MINUTE, SECOND];
  return formatIsoDuration(units.reduce((sum, unit, index) => sum + unit * Number(match[index + 1] ?? 0), 0));
}

/** Templates also write it as text. */
const isTrue = (value: unknown): boolean => /^true$/i.test(stringOf(value));

function whenTrue(value: unknown, meaning: string): Blank | string | undefined {
  return value instanceof Blank ? value : isTrue(value) ? meaning : undefined;
}

function scaleSettings(pool: Fields): unknown {
  const field = (name: string): unknown => fieldAt(pool, name);
  const isOn = field('enableAutoScale') ?? !isUnset(field('autoScaleFormula'));
  if (isOn instanceof Blank) return isOn.derived;
  if (isTrue(isOn)) {
    const evaluationInterval = duration(field('autoScaleEvaluationInterval'));
    return { autoScale: { formula: field('autoScaleFormula'), evaluationInterval } };
  }
  return {
    fixedScale: {
      targetDedicatedNodes: field('targetDedicatedNodes') ?? field('targetDedicated'),
      targetLowPriorityNodes: field('targetLowPriorityNodes'),
      resizeTimeout: duration(field('resizeTimeout')),
    },
  };
}

function machine(configuration: unknown): unknown {
  const image = fieldAt(configuration, 'imageReference');
  if (!isData(configuration) || !isData(image)) return configuration;
  const containers = fieldAt(configuration, 'containerConfiguration');
  return {
    ...omit(configuration, ['imageReference', 'containerConfiguration']),
    // The clients fill in the type where a template has none.
    containerConfiguration: isData(containers) ? { type: 'DockerCompatible', ...containers } : containers,
    imageReference: {
      id: fieldAt(image, 'virtualMachineImageId'),
      ...omit(image, ['virtualMachineImageId']),
    },
  };
}

/** Early versions of both APIs said `blobSource`, and the service's said `runElevated`. */
export function currentStartTask(task: unknown): unknown {
  if (!isData(task)) return task;
  const current = (file: unknown): unknown =>
    isData(file) && fieldAt(file, 'blobSource')
      ? { ...omit(file, ['blobSource']), httpUrl: fieldAt(file, 'blobSource') }
      : file;
  const files = fieldAt(task, 'resourceFiles');
  const elevationLevel = whenTrue(fieldAt(task, 'runElevated'), 'Admin');
  return {
    ...(elevationLevel && { userIdentity: { autoUser: { elevationLevel } } }),
    ...omit(task, ['runElevated', 'resourceFiles']),
    resourceFiles: Array.isArray(files) ? files.map(current) : files,
  };
}

function identity(value: unknown): unknown {
  const list = fieldAt(value, 'userAssignedIdentities');
  if (!Array.isArray(list)) return value;
  const ids = list.map((one) => [stringOf(fieldAt(one, 'resourceId') ?? one), {}]);
  return { type: fieldAt(value, 'type'), userAssignedIdentities: Object.fromEntries(ids) };
}

function packages(references: unknown): unknown {
  if (!Array.isArray(references)) return references;
  return references.map((one) =>
    isData(one) ? { id: fieldAt(one, 'applicationId'), ...omit(one, ['applicationId']) } : one,
  );
}

/** The same pool in Resource Manager's names. A field that has such a name already is kept. */
export function fromDataPlane(pool: Fields): Fields {
  const renamed = {
    deploymentConfiguration: {
      virtualMachineConfiguration: machine(fieldAt(pool, 'virtualMachineConfiguration')),
      cloudServiceConfiguration: fieldAt(pool, 'cloudServiceConfiguration'),
    },
    scaleSettings: scaleSettings(pool),
    startTask: currentStartTask(fieldAt(pool, 'startTask')),
    interNodeCommunication: whenTrue(fieldAt(pool, 'enableInterNodeCommunication'), 'Enabled'),
    identity: identity(fieldAt(pool, 'identity')),
    certificates: fieldAt(pool, 'certificateReferences'),
    applicationPackages: packages(fieldAt(pool, 'applicationPackageReferences')),
  };
  const given = Object.entries(renamed).filter(([, value]) => !isUnset(value));
  return { ...omit(pool, [...REPORTED, ...MOVED]), ...Object.fromEntries(given) };
}
