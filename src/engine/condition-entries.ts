import { type Condition, conditionKey } from '../core/journal.js';
import type { Subject } from './resource-kind.js';
import type { NewEntry } from './storage/journal.js';

function matchIn(others: readonly Condition[], condition: Condition): Condition | undefined {
  return others.find((other) => conditionKey(other) === conditionKey(condition));
}

function isNews(condition: Condition, earlier: Condition | undefined): boolean {
  if (!earlier || earlier.stage !== condition.stage) return true;
  return condition.needsPerson === true && !earlier.needsPerson;
}

function changesOf({ pool, conditions }: Subject, before: readonly Condition[]): NewEntry[] {
  const raised = conditions.filter((one) => isNews(one, matchIn(before, one)));
  const cleared = before.filter((one) => !matchIn(conditions, one));
  return [
    ...raised.map(({ code, message, needsPerson }) => ({
      pool,
      kind: 'condition',
      reason: message,
      details: { code, needsPerson },
    })),
    ...cleared.map(({ code, about }) => ({
      pool,
      kind: 'conditionCleared',
      reason: `the condition ${code}${about ? ` about ${about}` : ''} is no longer reported`,
      details: { code },
    })),
  ];
}

/** The journal's entries for the conditions that were raised, grew worse or cleared. */
export function conditionEntries(before: readonly Subject[], after: readonly Subject[]): NewEntry[] {
  const earlier = new Map(before.map(({ pool, conditions }) => [pool?.toLowerCase(), conditions]));
  return after.flatMap((subject) => changesOf(subject, earlier.get(subject.pool?.toLowerCase()) ?? []));
}
