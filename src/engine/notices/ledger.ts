// Which conditions one audience is to hear of, and what it has been told of each so far. Pure.
import { DAY } from '../../core/clock.js';
import { digestOfText } from '../../core/digest.js';
import type { Condition } from '../../core/journal.js';
import { redact } from '../../core/redact.js';
import {
  type Absence,
  type Audience,
  type Finding,
  findingsOf,
  hears,
  isMoreUrgent,
  keyOf,
  type Place,
  placeKey,
  type Survey,
  type Surveyed,
} from './survey.js';

/** News of something that came and went this long ago is no longer worth sending. */
const STALE_AFTER = 3 * DAY;

export interface Backoff {
  failures: number;
  retryAt: number;
  /** A digest of the setting that failed, so that a corrected one is tried at once. */
  webhook: string;
}

export interface Alarm extends Place {
  id: string;
  /** Those who share the condition with `subject`. */
  others?: readonly Place[];
  condition: Omit<Condition, 'needsPerson'>;
  raisedAt: number;
  /** The condition needs no person. */
  informs?: true;
  clearedAt?: number;
  /** It ended because we stopped looking, and may still be so. */
  unwatched?: true;
  /** The webhook has taken the notice that it was raised. */
  announced?: boolean;
  /** The webhook refused this alarm's notice. It waits, and others go first. */
  backoff?: Backoff;
}

export interface Notice {
  event: 'raised' | 'cleared' | 'unwatched';
  alarm: Alarm;
}

function keyOfAlarm(alarm: Alarm): string {
  return keyOf(alarm, alarm.condition);
}

function endOf(alarm: Alarm): Notice {
  return { event: alarm.unwatched ? 'unwatched' : 'cleared', alarm };
}

function placed({ places: [first, ...others] }: Finding): Place & Pick<Alarm, 'others'> {
  return { ...first, others: others.length > 0 ? others : undefined };
}

function raise(key: string, finding: Finding, now: number): Alarm {
  const { code, message, about, stage, needsPerson } = finding.condition;
  return {
    id: digestOfText(`${key}${now}`, 16),
    ...placed(finding),
    condition: { code, message: redact(message), about, stage },
    raisedAt: now,
    informs: needsPerson ? undefined : true,
  };
}

/** Gives what each of an alarm's places would mean by not reporting it. A source that is not surveyed is gone. */
function absences(surveys: readonly Survey[], audience: Audience): (alarm: Alarm) => Absence[] {
  const unread = new Set(surveys.filter(({ incomplete }) => incomplete).map(({ source }) => source));
  let byPlace: Map<string, Surveyed> | undefined;
  return (alarm) =>
    [alarm, ...(alarm.others ?? [])].map((place) => {
      if (unread.has(place.source)) return 'unknown';
      byPlace ??= new Map(
        surveys.flatMap(({ source, subjects }) =>
          subjects.map((one) => [placeKey({ source, subject: one.subject }), one] as const),
        ),
      );
      const surveyed = byPlace.get(placeKey(place));
      if (!surveyed || !hears(audience, surveyed, alarm.condition)) return 'unwatched';
      return surveyed.absenceOf?.(alarm.condition) ?? 'cleared';
    });
}

/** Whether the condition has moved on from what the alarm says. */
function hasMovedOn(alarm: Alarm, { condition }: Finding, partlyUnknown: boolean): boolean {
  if (alarm.informs && condition.needsPerson) return true;
  if (condition.stage === alarm.condition.stage) return false;
  return !partlyUnknown || isMoreUrgent(condition, alarm.condition);
}

/** Brings the alarms, oldest first, into line with what is so now. One stays open for as long as its condition shows. */
export function updateAlarms(
  before: readonly Alarm[],
  surveys: readonly Survey[],
  audience: Audience,
  now: number,
): { alarms: Alarm[]; news: Notice[] } {
  const findings = findingsOf(surveys, audience);
  const absencesOf = absences(surveys, audience);
  const alarms: Alarm[] = [];
  const news: Notice[] = [];
  const [seen, open] = [new Set<string>(), new Set<string>()];
  for (const alarm of before) {
    const key = keyOfAlarm(alarm);
    const finding = findings.get(key);
    const isWanted = finding !== undefined && audience.wants(finding.condition);
    if (alarm.clearedAt !== undefined) {
      if (!isWanted && now - alarm.clearedAt < STALE_AFTER) alarms.push(alarm);
      continue;
    }
    // An earlier release kept an alarm for each pool that uses a certificate.
    if (seen.has(key) || !audience.wants({ ...alarm.condition, needsPerson: !alarm.informs })) continue;
    seen.add(key);
    const found = absencesOf(alarm);
    const partlyUnknown = found.includes('unknown');
    if (finding && isWanted && hasMovedOn(alarm, finding, partlyUnknown)) continue;
    if (finding || partlyUnknown) {
      alarms.push(finding && !partlyUnknown ? { ...alarm, ...placed(finding) } : alarm);
      open.add(key);
      continue;
    }
    const ended: Alarm = {
      ...alarm,
      clearedAt: now,
      unwatched: found.includes('cleared') ? undefined : true,
    };
    alarms.push(ended);
    news.push(endOf(ended));
  }
  for (const [key, finding] of findings) {
    if (open.has(key) || !audience.wants(finding.condition)) continue;
    const alarm = raise(key, finding, now);
    alarms.push(alarm);
    news.push({ event: 'raised', alarm });
  }
  return { alarms, news };
}

/** The oldest notice that the webhook has yet to take. One that it has refused comes after all that it has not. */
export function nextNotice(
  alarms: readonly Alarm[],
  isDue: (backoff: Backoff) => boolean,
): Notice | undefined {
  const unsent = alarms.filter(({ announced, clearedAt }) => !announced || clearedAt !== undefined);
  const alarm =
    unsent.find(({ backoff }) => !backoff) ?? unsent.find(({ backoff }) => backoff && isDue(backoff));
  return alarm && (alarm.announced ? endOf(alarm) : { event: 'raised', alarm });
}

export function afterDelivery(alarms: readonly Alarm[], { event, alarm }: Notice): Alarm[] {
  // Older unsent notices about the same condition are dropped, since they are out of date.
  const [key, position] = [keyOfAlarm(alarm), alarms.indexOf(alarm)];
  const earlier = alarms.slice(0, position).filter((other) => keyOfAlarm(other) !== key);
  const kept = event === 'raised' ? [{ ...alarm, announced: true, backoff: undefined }] : [];
  return [...earlier, ...kept, ...alarms.slice(position + 1)];
}

export function afterRefusal(alarms: readonly Alarm[], { alarm }: Notice, backoff: Backoff): Alarm[] {
  return alarms.map((other) => (other === alarm ? { ...alarm, backoff } : other));
}
