// Which subjects and conditions each webhook hears of.
import { matchesGlob } from '../../config/config.js';
import { ALERTS, type NamedWebhook } from '../../config/notify.js';
import { catalogueEntry } from '../../core/condition-catalogue.js';
import type { Audience } from './survey.js';

/** An account's conditions concern each of its pools, so whoever hears of one of those hears of them too. */
export function audienceOf({ conditions, pools }: Pick<NamedWebhook, 'conditions' | 'pools'>): Audience {
  const patterns = pools?.map((pattern) => pattern.toLowerCase());
  const isNamed = (name: string): boolean =>
    patterns?.some((pattern) => matchesGlob(pattern, name.toLowerCase())) ?? true;
  return {
    hearsOf: ({ subject, pools: concerned }) =>
      subject.kind === 'account' ? !patterns || (concerned?.some(isNamed) ?? true) : isNamed(subject.name),
    wants({ code, needsPerson }) {
      if (needsPerson) return conditions.includes(ALERTS) || conditions.includes(code);
      // Most of these end within a pass or two.
      return conditions.includes(code) && catalogueEntry(code)?.severity !== 'alertIfItLasts';
    },
  };
}

/** That of the log, and of `notify.webhook`. */
export const ALL_ALERTS = audienceOf({ conditions: [ALERTS] });
