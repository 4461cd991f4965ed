// What is so now, as the notices need it. Pure.
import { type Condition, conditionKey } from '../../core/journal.js';

/** Anything that has conditions. */
export interface Subject {
  kind: 'pool' | 'account' | 'target';
  name: string;
  account?: string;
}

/** What it means that a condition is no longer reported: it is over, we cannot tell yet, or we no longer look. */
export type Absence = 'cleared' | 'unknown' | 'unwatched';

export interface Surveyed {
  subject: Subject;
  conditions: readonly Condition[];
  /** For an account: the pools that its conditions concern. Absent where they are not known. */
  pools?: readonly string[];
  /** For a condition that concerns other pools than those. */
  scopeOf?(condition: Pick<Condition, 'code' | 'about'>): Pick<Surveyed, 'pools'> | undefined;
  /** Without it, a condition that is absent has cleared. */
  absenceOf?(condition: Pick<Condition, 'code' | 'about'>): Absence;
}

/** Subjects that are read together, such as an account and its pools. */
export interface Survey {
  /** Stays the same from one look to the next, as a resource's id does. */
  source: string;
  subjects: readonly Surveyed[];
  /** The source could not be read, so what is missing from `subjects` has not cleared. */
  incomplete?: boolean;
}

export interface Place {
  source: string;
  subject: Subject;
}

/** These concern the certificate itself, so all who use it share one notice. */
const OF_THE_CERTIFICATE = new Set(['CertificateExpiry', 'CertificateUnreadable', 'CertificateUnusable']);

export function isOfCertificate({ code }: Pick<Condition, 'code'>): boolean {
  return OF_THE_CERTIFICATE.has(code);
}

export function placeKey({ source, subject }: Place): string {
  return JSON.stringify([source, subject.kind, subject.name.toLowerCase()]);
}

/** The same for all that one notice covers. */
export function keyOf(place: Place, condition: Pick<Condition, 'code' | 'about'>): string {
  return `${isOfCertificate(condition) ? '' : placeKey(place)}${conditionKey(condition)}`;
}

/** A stage of a warning counts the days that are left. */
function daysLeft({ stage }: Pick<Condition, 'stage'>): number {
  return Number.parseInt(stage ?? '', 10) || 0;
}

export function isMoreUrgent(one: Pick<Condition, 'stage'>, other: Pick<Condition, 'stage'>): boolean {
  return daysLeft(one) < daysLeft(other);
}

export interface Audience {
  hearsOf(surveyed: Surveyed): boolean;
  /** Whether the condition, as it is now, is worth a notice. */
  wants(condition: Pick<Condition, 'code' | 'needsPerson'>): boolean;
}

export function hears(
  audience: Audience,
  surveyed: Surveyed,
  condition: Pick<Condition, 'code' | 'about'>,
): boolean {
  return audience.hearsOf({ ...surveyed, ...surveyed.scopeOf?.(condition) });
}

export interface Finding {
  /** The most pressing of those that share the key. */
  condition: Condition;
  /** That one's comes first. */
  places: [Place, ...Place[]];
}

function outweighs(one: Condition, other: Condition): boolean {
  return Boolean(one.needsPerson) === Boolean(other.needsPerson)
    ? isMoreUrgent(one, other)
    : one.needsPerson === true;
}

/** Every condition of the subjects that the audience hears of, wanted or not, by its key. */
export function findingsOf(surveys: readonly Survey[], audience: Audience): Map<string, Finding> {
  const findings = new Map<string, Finding>();
  for (const { source, subjects } of surveys) {
    for (const surveyed of subjects) {
      const place = { source, subject: surveyed.subject };
      for (const condition of surveyed.conditions) {
        if (!hears(audience, surveyed, condition)) continue;
        const key = keyOf(place, condition);
        const known = findings.get(key);
        if (!known) findings.set(key, { condition, places: [place] });
        else if (!isOfCertificate(condition))
          known.condition = condition.needsPerson ? condition : known.condition;
        else if (!outweighs(condition, known.condition)) known.places.push(place);
        else findings.set(key, { condition, places: [place, ...known.places] });
      }
    }
  }
  return findings;
}
