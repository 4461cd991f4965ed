// The manual's tables of conditions, written from the catalogue.
import { MINUTE } from '../src/core/clock.js';
import { type CatalogueEntry, CONDITIONS, type Severity } from '../src/core/condition-catalogue.js';
import { NEEDS_PERSON_AFTER } from '../src/core/journal.js';

function row(code: string, { severity, meaning, remedy }: CatalogueEntry): string {
  const delay = severity === 'alertIfItLasts' ? ` (after ${NEEDS_PERSON_AFTER / MINUTE} minutes)` : '';
  return `| \`${code}\` | ${meaning}${delay} | ${remedy ?? 'None'} |`;
}

function table(includes: (severity: Severity) => boolean): string {
  const rows = Object.entries(CONDITIONS)
    .filter(([, { severity }]) => includes(severity))
    .map(([code, entry]) => row(code, entry));
  return ['<!-- prettier-ignore -->', '| Code | Meaning | Remedy |', '| --- | --- | --- |', ...rows].join(
    '\n',
  );
}

export function conditionTables(): string {
  return [
    table((severity) => severity !== 'info'),
    '## Conditions that only inform',
    table((severity) => severity === 'info'),
  ].join('\n\n');
}
