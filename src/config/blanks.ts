// What is said of the blanks that `poolkeeper import` leaves.
import { at, textAt } from '../core/plain-data.js';
import { BLANK_MARK, FILL_IN } from './definition/fields.js';
import type { Finding } from './findings.js';
import { pathText } from './schema-findings.js';

function isAboutBlank({ severity, path }: Finding, document: unknown): boolean {
  const keys = path.map(String);
  const value = at(document, ...keys);
  // A secret is judged as a whole, so its finding stands one step above the blank.
  const texts = [keys.at(-1), textAt(value), textAt(value, 'keyVault')];
  return severity === 'error' && texts.some((text) => text?.includes(BLANK_MARK));
}

/** A rule that names a field beside its own cannot be judged while that field is blank. */
function restsOn(blank: Finding, { code, path, message }: Finding): boolean {
  const holder = path.slice(0, -1);
  return (
    code === 'invalid-value' &&
    holder.every((key, index) => blank.path[index] === key) &&
    message.split(/\W+/).includes(String(blank.path[holder.length]))
  );
}

/** Whatever a rule says of a blank, such as that it is no number, would miss the cause. */
export function namingBlanks(findings: readonly Finding[], document: unknown): Finding[] {
  const blanks = findings.filter((finding) => isAboutBlank(finding, document));
  const named = new Set<string>();
  return findings.flatMap((finding) => {
    if (!blanks.includes(finding)) return blanks.some((blank) => restsOn(blank, finding)) ? [] : finding;
    const place = pathText(finding.path);
    if (named.has(place)) return [];
    named.add(place);
    return { ...finding, message: FILL_IN };
  });
}
