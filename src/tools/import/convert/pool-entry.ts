import { namingBlanks } from '../../../config/blanks.js';
import { flattened, REPORTED_FIELDS } from '../../../config/definition/azure.js';
import { droppedFields, poolDefinition } from '../../../config/definition/index.js';
import { fieldNamed, shapeOf } from '../../../config/definition/shape.js';
import { withheldSecrets } from '../../../config/definition/withheld.js';
import { findingsOf } from '../../../config/schema-findings.js';
import { formatDuration, parseDuration } from '../../../core/duration.js';
import { at, type Fields, formatPath, isFields, listAt, textAt } from '../../../core/plain-data.js';
import { checkFormula } from '../../../formula/index.js';
import { inheritanceOf } from '../../../pools/ownership/origin.js';
import { withoutAdditions } from '../../../pools/ownership/safe-formula.js';
import { isMark } from '../../../pools/state/metadata.js';
import { Blank, blankText, hasBlank, isUnset, stringOf } from './blank.js';
import { conform, fieldAt, omit, secretBlank } from './conform.js';
import { currentStartTask, fromDataPlane, isDataPlanePool } from './data-plane.js';
import type { Report } from './model.js';
import { SmallMax } from './small-max.js';
import { tidyPool } from './tidy.js';

/** What surrounds any resource in Resource Manager's JSON and in the output of `az`. */
export const ENVELOPE = ['id', 'name', 'type', 'etag', 'systemData', 'resourceGroup', 'provisioningState'];

const NOT_DEFINING = [...ENVELOPE, ...REPORTED_FIELDS, 'certificates', 'location'];

export function maxBlank(report: Report, field: string): string {
  report(field, 'sets no upper bound that can be read. Fill in scale.max.');
  return blankText('most nodes');
}

/** A formula with an error may well have a cap, so nothing is guessed for it. */
function maxWithoutCap(formula: string, report: Report): SmallMax | string {
  if (checkFormula(formula).ok) return new SmallMax();
  report('scaleSettings.autoScale.formula', 'has an error. Once the blanks are filled, validate shows it.');
  return maxBlank(report, 'scaleSettings.autoScale');
}

function fixedScale(settings: unknown, report: Report, sizedElsewhere: boolean): Fields {
  const fixed = at(settings, 'fixedScale');
  const dedicated = at(fixed, 'targetDedicatedNodes') ?? 0;
  const spot = at(fixed, 'targetLowPriorityNodes') ?? 0;
  const nodes = Number(dedicated) + Number(spot);
  const kinds = Number(spot) > 0 && nodes > 0 && { spot: { share: Number(spot) / nodes } };
  if (sizedElsewhere) {
    report('lifecycle.ignore_changes', 'says that something else sizes the pool. Fill in scale.max.');
    return { max: blankText('most nodes'), ...kinds };
  }
  if (hasBlank(isFields(fixed) ? [dedicated, spot] : settings)) {
    return { max: maxBlank(report, 'scaleSettings'), fixed: blankText('number of nodes') };
  }
  // A pool that is made empty is sized by someone later. Held at zero, it would never run a task.
  return nodes > 0 ? { max: nodes, fixed: nodes, ...kinds } : { max: new SmallMax() };
}

/** The size goes to `scale`. What is left of a fixed scale says how Batch resizes, and stays in the definition. */
function splitScale(
  settings: unknown,
  slotsPerNode: unknown,
  report: Report,
  sizedElsewhere: boolean,
): { scale: Fields; scaleSettings?: Fields } {
  const autoScale = at(settings, 'autoScale');
  if (autoScale === undefined) {
    const fixed = at(settings, 'fixedScale');
    const rest = isFields(fixed) ? omit(fixed, ['targetDedicatedNodes', 'targetLowPriorityNodes']) : {};
    return {
      scale: fixedScale(settings, report, sizedElsewhere),
      ...(!isUnset(rest) && { scaleSettings: { fixedScale: rest } }),
    };
  }
  const formula = withoutAdditions(textAt(autoScale, 'formula') ?? blankText('formula'));
  const every = textAt(autoScale, 'evaluationInterval') ?? 'PT15M';
  const ms = parseDuration(every);
  const interval = ms === undefined ? every : formatDuration(ms);
  const slots = typeof slotsPerNode === 'number' ? slotsPerNode : 1;
  const max = hasBlank(formula)
    ? maxBlank(report, 'scaleSettings.autoScale')
    : (inheritanceOf({ saved: { formula, interval } }, slots).max ?? maxWithoutCap(formula, report));
  return { scale: { max, formula, interval } };
}

function certificateEntries(references: unknown, report: Report): Fields[] {
  return (references instanceof Blank ? [references] : listAt(references)).map((reference, index) => {
    const id = stringOf(fieldAt(reference, 'thumbprint') ?? fieldAt(reference, 'id'));
    const thumbprint = /[\da-f]{40}$/i.exec(id)?.[0].toLowerCase();
    report(
      `certificates[${index}]`,
      `Batch has retired its certificate store. Put the certificate${thumbprint ? ` ${thumbprint}` : ''} in ` +
        'Key Vault and fill in the vault and name. Its store location, store name and visibility are not carried over.',
    );
    return { vault: blankText('URL of the Key Vault'), name: blankText('name of the certificate') };
  });
}

/** An application of the pool's own account needs only its name. */
function shortenPackages(definition: Fields): void {
  for (const reference of listAt(definition, 'applicationPackages')) {
    const name = /\/applications\/([^/]+)$/i.exec(textAt(reference, 'id') ?? '')?.[1];
    if (name && isFields(reference)) reference.id = name;
  }
}

function blankWithheldSecrets(definition: Fields, report: Report): void {
  for (const path of withheldSecrets(definition)) {
    const holder = at(definition, ...path.slice(0, -1));
    if (!isFields(holder)) continue;
    holder[String(path.at(-1))] = secretBlank();
    report(formatPath(path), 'is a secret that the file does not hold. Fill in its Key Vault URL.');
  }
}

function reportBrokenRules(definition: Fields, report: Report): void {
  const findings = findingsOf(poolDefinition.safeParse(definition).error?.issues ?? []);
  for (const { path, message } of namingBlanks(findings, definition)) {
    const keys = path.filter((key) => typeof key !== 'symbol');
    // Each blank has had its note already.
    if (!hasBlank([keys, at(definition, ...keys)]))
      report(formatPath(keys), `will not validate: ${message}.`);
  }
}

function reportDropped(definition: Fields, report: Report): void {
  for (const { path, message } of droppedFields(definition)) report(formatPath(path), `${message}.`);
}

/** Our marks say who manages this very pool, and are no part of its definition. */
function dropMarks(definition: Fields): void {
  const entries = listAt(definition, 'metadata');
  const theirs = entries.filter((entry) => !isMark({ name: textAt(entry, 'name') ?? '' }));
  if (theirs.length > 0) definition.metadata = theirs;
  else if (entries.length > 0) delete definition.metadata;
}

function withCurrentStartTask(pool: Fields): Fields {
  const task = fieldAt(pool, 'startTask');
  const isEarly = listAt(fieldAt(task, 'resourceFiles')).some((file) => fieldAt(file, 'blobSource'));
  return isEarly ? { ...omit(pool, ['startTask']), startTask: currentStartTask(task) } : pool;
}

/** In Resource Manager's names. Before 2020 both APIs said `maxTasksPerNode`. */
function inCurrentNames(source: Fields): Fields {
  const pool = isDataPlanePool(source) ? fromDataPlane(source) : withCurrentStartTask(flattened(source));
  const slots = fieldAt(pool, 'maxTasksPerNode');
  if (isUnset(slots) || !isUnset(fieldAt(pool, 'taskSlotsPerNode'))) return pool;
  return { ...omit(pool, ['maxTasksPerNode', 'taskSlotsPerNode']), taskSlotsPerNode: slots };
}

/**
 * An entry for `pools`, in observe mode, from a pool as Resource Manager, the Batch service or either SDK
 * gives it. Blanks mark what the user must add, and `report` hears of each.
 */
export function poolEntry(source: Fields, report: Report, sizedElsewhere = false): Fields {
  const pool = inCurrentNames(source);
  const given = omit(pool, NOT_DEFINING);
  const whole = tidyPool(conform(shapeOf(poolDefinition), given, report));
  shortenPackages(whole);
  dropMarks(whole);
  blankWithheldSecrets(whole, report);
  reportBrokenRules(whole, report);
  reportDropped(whole, report);
  const { startTask, scaleSettings: settings, ...definition } = whole;
  const { scale, scaleSettings } = splitScale(settings, definition.taskSlotsPerNode, report, sizedElsewhere);
  const certificates = certificateEntries(fieldAt(pool, 'certificates'), report);
  return {
    mode: 'observe',
    scale,
    ...(startTask !== undefined && { startTask }),
    ...(certificates.length > 0 && { certificates }),
    definition: { ...definition, ...(scaleSettings && { scaleSettings }) },
  };
}

/** As `poolEntry`, with only what sizes the pool. */
export function sizingEntry(source: Fields, report: Report, sizedElsewhere = false): Fields {
  const pool = inCurrentNames(source);
  const shape = { ...shapeOf(poolDefinition), required: new Set<string>() };
  // A field that no pool has may be a misspelt size, so it gets its note here too.
  const strangers = Object.entries(omit(pool, NOT_DEFINING)).filter(([key]) => !fieldNamed(shape, key));
  const part = (name: string, hears: Report): unknown => {
    const given = { ...Object.fromEntries(strangers), [name]: fieldAt(pool, name) };
    return at(tidyPool(conform(shape, given, hears)), name);
  };
  const slots = part('taskSlotsPerNode', () => undefined);
  return {
    mode: 'observe',
    scale: splitScale(part('scaleSettings', report), slots, report, sizedElsewhere).scale,
  };
}
