// What a pool's entry asks of Resource Manager. poolkeeper's own marks and variables count as part of it.
import { variableOf } from '../../config/certificates.js';
import type { PoolConfig } from '../../config/config.js';
import type { PoolDefinition, StartTaskDefinition } from '../../config/definition/index.js';
import { at, entriesAt, type Fields, listAt, textAt } from '../../core/plain-data.js';
import { listSome } from '../../core/text.js';
import { atMost } from '../../scaling/facts/bounds.js';
import { NO_MARKS, readMarks, withMarks } from '../ownership/marks.js';
import { asWritten } from '../start-task/commands.js';
import { isMark, withName } from '../state/metadata.js';
import { diffDefinition, type Difference, mergeDefinition, type PoolWrite } from './diff/index.js';
import type { LivePool } from './live-pool.js';

/** The top-level field that a path such as `startTask.resourceFiles[0]` lies in. */
export function fieldOfPath(path: string): string {
  return /^\w+/.exec(path)?.[0] ?? path;
}

function withCertificateVariables(
  startTask: StartTaskDefinition,
  config: PoolConfig,
  live?: LivePool,
): StartTaskDefinition {
  const names = new Set(config.certificates.map(variableOf));
  const ours = listAt(live?.json, 'properties', 'startTask', 'environmentSettings')
    .map((setting) => ({ name: textAt(setting, 'name') ?? '', value: textAt(setting, 'value') ?? '' }))
    .filter(({ name }) => names.has(name));
  if (ours.length === 0) return startTask;
  const theirs = startTask.environmentSettings?.filter(({ name }) => !ours.some((one) => one.name === name));
  return { ...startTask, environmentSettings: [...(theirs ?? []), ...ours] };
}

/** A rollout may have wrapped the command, so that it survives a reboot. */
function withCommandAsRun(startTask: StartTaskDefinition, live?: LivePool): StartTaskDefinition {
  const commandLine = textAt(live?.json, 'properties', 'startTask', 'commandLine');
  return commandLine && asWritten(commandLine) === startTask.commandLine
    ? { ...startTask, commandLine }
    : startTask;
}

function definitionFor(config: PoolConfig, live?: LivePool): PoolDefinition {
  const { definition = {} } = config;
  const startTask = config.startTask ?? definition.startTask;
  const marks = (live?.metadata ?? []).filter(isMark).map(({ name, value = '' }) => ({ name, value }));
  return {
    ...definition,
    startTask: startTask && withCertificateVariables(withCommandAsRun(startTask, live), config, live),
    metadata: definition.metadata && [...definition.metadata.filter((entry) => !isMark(entry)), ...marks],
  };
}

export function differencesOf(config: PoolConfig, live: LivePool): Difference[] {
  return diffDefinition(definitionFor(config, live), live.json);
}

function withinMax({ scaleSettings }: PoolDefinition, max: number): PoolDefinition['scaleSettings'] {
  const fixedScale = scaleSettings?.fixedScale;
  if (!fixedScale) return scaleSettings;
  const asked = {
    dedicated: fixedScale.targetDedicatedNodes ?? 0,
    spot: fixedScale.targetLowPriorityNodes ?? 0,
  };
  const { dedicated, spot } = atMost(asked, max);
  return { fixedScale: { ...fixedScale, targetDedicatedNodes: dedicated, targetLowPriorityNodes: spot } };
}

export function newPoolBody(config: PoolConfig, accountId: string): PoolWrite {
  const definition = definitionFor(config);
  const scaleSettings = withinMax(definition, config.scale.max);
  // Marks the pool as created by poolkeeper, so that it is managed without `adopt`.
  const { targetDedicatedNodes = 0, targetLowPriorityNodes = 0 } = scaleSettings?.fixedScale ?? {};
  const marked = withMarks(definition.metadata ?? [], { ...NO_MARKS, created: true });
  const metadata =
    targetDedicatedNodes + targetLowPriorityNodes > 0
      ? marked.map(({ name, value = '' }) => ({ name, value }))
      : definition.metadata;
  return mergeDefinition(
    { ...definition, scaleSettings, metadata },
    { id: `${accountId}/pools/${config.id}` },
  );
}

/** Names only `fields`, so that the pool's size, and secrets that Azure withholds elsewhere, stay as they are. */
export function updateBody(config: PoolConfig, live: LivePool, fields: ReadonlySet<string>): PoolWrite {
  const { body, lostSecrets, maybeLostSecrets, unlistedExtensions } = mergeDefinition(
    definitionFor(config, live),
    live.json,
  );
  const named = (holder: unknown): Fields =>
    Object.fromEntries(entriesAt(holder).filter(([field]) => fields.has(field)));
  const touched = (path: string): boolean => fields.has(fieldOfPath(path));
  return {
    body: { ...named(body), properties: named(body.properties) },
    lostSecrets: lostSecrets.filter(touched),
    maybeLostSecrets: maybeLostSecrets.filter(touched),
    unlistedExtensions: unlistedExtensions.filter(({ path }) => touched(path)),
  };
}

/** The live pool with the definition laid over it, no nodes, and the config's name among its marks. */
export function successorBody(config: PoolConfig, live: LivePool): PoolWrite {
  const definition = definitionFor(config, live);
  const merged = mergeDefinition(definition, live.json);
  const marks = { ...readMarks(live.metadata), held: [] };
  const resizeTimeout = at(live.json, 'properties', 'scaleSettings', 'fixedScale', 'resizeTimeout');
  const properties = {
    ...Object.fromEntries(entriesAt(merged.body, 'properties')),
    metadata: withMarks(withName(definition.metadata ?? live.metadata, config.id), marks),
    scaleSettings: { fixedScale: { targetDedicatedNodes: 0, targetLowPriorityNodes: 0, resizeTimeout } },
  };
  return { ...merged, body: { ...merged.body, properties } };
}

/** Why the write might lose something that we could not read, if it might. */
export function whyUnsafe({ lostSecrets, unlistedExtensions }: PoolWrite): string | undefined {
  if (lostSecrets.length > 0)
    return `Azure does not return ${lostSecrets.join(', ')}, which would be lost. Put each in the definition as a Key Vault reference`;
  if (unlistedExtensions.length === 0) return undefined;
  return (
    `Azure does not say whether the pool's extensions (${listSome(unlistedExtensions.map(({ name }) => name))}) have protectedSettings, which would be lost. ` +
    "List all of the pool's extensions in the definition, with a Key Vault reference for those that have any"
  );
}
