// What Resource Manager last said about the pools and packages that the config defines.
import type { PoolConfig } from '../../config/config.js';
import { withoutDroppedFields } from '../../config/definition/index.js';
import type { Condition } from '../../core/journal.js';
import { listSome } from '../../core/text.js';

export interface Drift {
  /** In lower case. */
  pool: string;
  paths: readonly string[];
}

/** The zip that a reference to an application package resolves to. */
export interface Edition {
  /** As `packageKey` gives it. */
  key: string;
  /** The version, and when its zip was uploaded. */
  content: string;
  /** When the reference was first seen to resolve to a different zip. */
  changedAt?: number;
}

export interface DefinitionsReading {
  /** Changes with whatever makes the reading out of date. */
  subject: string;
  nextReadAt: number;
  drift: readonly Drift[];
  editions: readonly Edition[];
  /** Why the last read failed. What it would have given is then as it was read before. */
  poolsUnread?: string;
  packagesUnread?: string;
}

export function applicationName(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1).toLowerCase();
}

/** No version means the application's default. */
export function packageKey(application: string, version = ''): string {
  return `${applicationName(application)}#${version.toLowerCase()}`;
}

/** Ignores the start task and packages, which rollouts keep current, and the size, which scaling sets. */
export function canDrift({ definition = {} }: PoolConfig): boolean {
  const { startTask, applicationPackages, scaleSettings, timeouts, stopPendingResizeOperation, ...rest } =
    withoutDroppedFields(definition);
  return Object.keys(rest).length > 0 || scaleSettings?.autoScale !== undefined;
}

/** A package that is missing, as while it is overwritten, keeps its last edition. */
export function withEditions(before: readonly Edition[], seen: readonly Edition[], now: number): Edition[] {
  const editions = new Map(before.map((edition) => [edition.key, edition]));
  for (const edition of seen) {
    const known = editions.get(edition.key);
    if (known?.content !== edition.content)
      editions.set(edition.key, { ...edition, changedAt: known && now });
  }
  return [...editions.values()];
}

export function packagesChangedAt(
  { definition }: PoolConfig,
  editions: readonly Edition[],
): number | undefined {
  const keys = definition?.applicationPackages?.map(({ id, version }) => packageKey(id, version)) ?? [];
  const times = editions.flatMap(({ key, changedAt }) => (keys.includes(key) ? (changedAt ?? []) : []));
  return times.length > 0 ? Math.max(...times) : undefined;
}

export function driftConditions(config: PoolConfig, id: string, reading: DefinitionsReading): Condition[] {
  const conditions: Condition[] = [];
  const paths = reading.drift.find(({ pool }) => pool === id.toLowerCase())?.paths;
  if (paths) {
    const message = `The pool differs from its definition in ${listSome(paths)}. To see how, run: poolkeeper plan`;
    conditions.push({ code: 'Drift', message });
  }
  const unread =
    (canDrift(config) ? reading.poolsUnread : undefined) ??
    (config.definition?.applicationPackages?.length ? reading.packagesUnread : undefined);
  if (unread !== undefined)
    conditions.push({
      code: 'DriftUnknown',
      message: `The pool could not be compared with its definition: ${unread}`,
    });
  return conditions;
}

declare module '../state/state.js' {
  interface AccountState {
    definitions?: DefinitionsReading;
  }
}
