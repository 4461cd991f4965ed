// Which items of a pool's or job's metadata are labels. Metadata may hold secrets, so the others are never kept.
import type { AccountConfig } from '../../config/config.js';
import type { NameValue } from '../../core/batch.js';
import { redact } from '../../core/redact.js';
import { isMark } from '../../pools/state/metadata.js';

/** By key in lower case. */
export type Labels = Readonly<Record<string, string>>;

const MOST_LABELS = 16;
const LONGEST_VALUE = 128;

/** Words with which people say who or what something is for. */
const LABEL_WORDS = new Set(
  `app application billing budget business campaign category center centre client component cost costcenter
   costcentre customer department dept division env environment experiment grant group label lab org organisation
   organization owner pipeline process product program project purpose run service shot show squad stage study tag
   team tenant tier unit user workflow workload`.split(/\s+/),
);
const SECRET_WORD = /secret|pass|pwd|token|key|sas|cred|auth|conn|cert|sig|pin\b|url|uri|hook/i;

export function isLabelKey(key: string, { labels }: Pick<AccountConfig, 'labels'>): boolean {
  if (labels?.keys.includes(key.toLowerCase())) return true;
  const words = key.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/);
  return words.some((word) => LABEL_WORDS.has(word.toLowerCase())) && !SECRET_WORD.test(key);
}

export function labelsOf(
  metadata: readonly NameValue[] | undefined,
  account: Pick<AccountConfig, 'labels'>,
): Labels | undefined {
  if (!metadata?.length) return undefined;
  const named = (key: string): number => Number(account.labels?.keys.includes(key.toLowerCase()) ?? false);
  const entries = metadata
    .filter((item) => item.value && !isMark(item) && isLabelKey(item.name, account))
    .sort((a, b) => named(b.name) - named(a.name))
    .slice(0, MOST_LABELS)
    .map(({ name, value = '' }) => [name.toLowerCase(), redact(value).slice(0, LONGEST_VALUE)] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function labelIn(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}
