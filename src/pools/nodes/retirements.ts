// Warnings of the day on which Azure retires a VM size, or an API version that poolkeeper uses.
import { type Api, RETIREMENTS } from '../../core/api-versions.js';
import type { Condition } from '../../core/journal.js';
import { oncePerObject } from '../../core/once-per-object.js';
import type { VmSize } from '../../core/ports/accounts.js';
import { listSome } from '../../core/text.js';
import { warningOf } from './expiry-warning.js';
import type { NodeStep } from './node-step.js';

/** The first is the longest that six months can be. */
const WARN_DAYS_AHEAD = [184, 90, 30, 7, 1];

/** By the size's name in lower case. */
type SizeDates = Readonly<Record<string, number>>;
type Sizes = ReadonlyMap<string, VmSize>;

const datesIn = oncePerObject((sizes: Sizes) =>
  [...sizes.values()].flatMap(({ name, endOfLife }) =>
    endOfLife === undefined ? [] : [[name, endOfLife] as const],
  ),
);

/** A size leaves Azure's list once its date has passed, so a date is kept for as long as it is unlisted. */
export function withSizeDates(
  before: SizeDates | undefined,
  listed: Sizes | undefined,
): SizeDates | undefined {
  if (!listed) return before;
  const dates = [...Object.entries(before ?? {}).filter(([name]) => !listed.has(name)), ...datesIn(listed)];
  return dates.length > 0 ? Object.fromEntries(dates) : undefined;
}

export function sizeCondition(
  vmSize: string,
  endOfLife: number | undefined,
  now: number,
): Condition | undefined {
  const warning = endOfLife === undefined ? undefined : warningOf(endOfLife, now, WARN_DAYS_AHEAD);
  if (!warning) return undefined;
  const message = `Batch's support for VM size ${vmSize} ${warning.past ? 'ended' : 'ends'} ${warning.when}. From then on the pool may get no nodes. Move it to a newer size.`;
  return { code: 'VmSizeEndOfLife', message, needsPerson: true, stage: warning.stage };
}

export const sizeExpiryStep: NodeStep = {
  report({ snapshot: { info }, account, now }) {
    const condition = sizeCondition(info.vmSize, account.sizesEnd?.[info.vmSize], now);
    return condition && { conditions: [condition] };
  },
};

/** @param withOldCertificates the pools that refer to Batch's own store. The old version is used for nothing else. */
export function apiVersionConditions(withOldCertificates: readonly string[], now: number): Condition[] {
  const adviceOn = (api: Api): string | undefined => {
    if (api !== 'batchCertificates') return 'Upgrade poolkeeper.';
    if (withOldCertificates.length === 0) return undefined;
    return `No later version can clear the old certificates of ${listSome(withOldCertificates)}. Run \`poolkeeper certificate migrate\` in time, or else replace the pool.`;
  };
  return RETIREMENTS.flatMap(({ api, version, at }): Condition | [] => {
    const advice = adviceOn(api);
    const warning = advice && warningOf(at, now, WARN_DAYS_AHEAD);
    if (!warning) return [];
    const message = `Azure ${warning.past ? 'retired' : 'retires'} API version ${version} (${api}) ${warning.when}. ${advice}`;
    return { code: 'ApiVersionRetiring', message, about: api, needsPerson: true, stage: warning.stage };
  });
}

declare module '../state/state.js' {
  interface AccountState {
    /** When Batch's support for each VM size ends. */
    sizesEnd?: SizeDates;
  }
}
