// A condition that may clear by itself needs a person once it has lasted.
import { catalogueEntry, type CodeWith } from './condition-catalogue.js';
import { type Condition, NEEDS_PERSON_AFTER } from './journal.js';

function alertsIfItLasts(
  condition: Condition,
): condition is Condition & { code: CodeWith<'alertIfItLasts'> } {
  return catalogueEntry(condition.code)?.severity === 'alertIfItLasts';
}

/**
 * @param troubledSince what the last pass gave
 * @param untimed a code whose clock does not run just now
 */
export function escalated(
  conditions: readonly Condition[],
  troubledSince: Readonly<Record<string, number>> | undefined,
  now: number,
  untimed?: Condition['code'],
): { conditions: Condition[]; troubledSince?: Record<string, number> } {
  const timed = conditions.filter((condition) => alertsIfItLasts(condition) && condition.code !== untimed);
  if (timed.length === 0) return { conditions: [...conditions] };
  const since = Object.fromEntries(timed.map(({ code }) => [code, troubledSince?.[code] ?? now]));
  const isOverdue = ({ code }: Condition): boolean => now - (since[code] ?? now) >= NEEDS_PERSON_AFTER;
  return {
    conditions: conditions.map((condition) =>
      alertsIfItLasts(condition) && isOverdue(condition) ? { ...condition, needsPerson: true } : condition,
    ),
    troubledSince: since,
  };
}
