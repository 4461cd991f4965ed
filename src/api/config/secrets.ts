// A config leaves the app with a placeholder for each secret that was written into it, and gets them back on return.
import { createHmac } from 'node:crypto';
import { isAlias, isScalar, type Scalar, visit } from 'yaml';
import { withoutSecrets } from '../../config/definition/literal-secrets.js';
import type { Source } from '../../config/locate.js';
import { parseSource } from '../../config/parse.js';
import { isNamedSecret } from '../../config/written-secrets.js';
import { InputError } from '../../core/errors.js';
import type { Revision } from '../../store/config-store.js';
import { type Edit, rewrite } from './rewrite.js';

const PLACEHOLDER = /REDACTED-[\da-f]{12}/g;

/** What logs and the journal show in place of a signature. */
const BLANKED_SIGNATURE = /\bsig=REDACTED(?!-)/;

interface Masked {
  text: string;
  /** By placeholder. */
  secrets: ReadonlyMap<string, string>;
}

/** Values that are secret as a whole, by the name of their key or variable, and formulas, which hold none. */
function sortScalars({ document, targets }: Source): { secret: Set<Scalar>; harmless: Set<Scalar> } {
  const [secret, harmless] = [new Set<Scalar>(), new Set<Scalar>()];
  const variables: Scalar[] = [];
  const scalarOf = (node: unknown): Scalar | undefined => {
    const target = isAlias(node) ? targets.get(node) : node;
    return isScalar(target) ? target : undefined;
  };
  visit(document, {
    Map(_, map) {
      for (const pair of map.items) {
        const key = String(scalarOf(pair.key)?.value);
        const value = scalarOf(pair.value);
        if (typeof value?.value !== 'string') continue;
        const name = key === 'value' ? String(scalarOf(map.get('name', true))?.value) : key;
        if (key === 'value') variables.push(value);
        if (key === 'formula') harmless.add(value);
        else if (isNamedSecret(name, value.value)) secret.add(value);
      }
    },
  });
  // A second variable may hold the same secret under an innocent name.
  const values = new Set([...secret].map(({ value }) => value));
  for (const variable of variables) if (values.has(variable.value)) secret.add(variable);
  return { secret, harmless };
}

/** The same secret has the same placeholder in every revision, so a diff shows whether it changed. */
export function mask({ text, salt }: Pick<Revision, 'text' | 'salt'>): Masked {
  const secrets = new Map<string, string>();
  const hiding =
    (find: (text: string, hide: (secret: string) => string) => string): Edit =>
    (value, changed) =>
      find(value, (found) => {
        if (secrets.has(found)) return found;
        const secret = found.replace(PLACEHOLDER, (inner) => secrets.get(inner) ?? inner);
        const placeholder = `REDACTED-${createHmac('sha256', salt).update(secret).digest('hex').slice(0, 12)}`;
        secrets.set(placeholder, secret);
        changed(found, placeholder);
        return placeholder;
      });
  const [within, whole] = [hiding(withoutSecrets), hiding((value, hide) => hide(value))];

  const parsed = parseSource(text);
  if ('problems' in parsed) return { text: within(text, () => undefined), secrets };
  const { secret, harmless } = sortScalars(parsed.source);
  const masked = rewrite(parsed.source, (scalar) => {
    if (scalar && secret.has(scalar)) return whole;
    return scalar && harmless.has(scalar) ? (value) => value : within;
  });
  return { text: secrets.size > 0 ? masked : text, secrets };
}

function refuse(text: string, offset: number, why: string): never {
  const line = text.slice(0, offset).split('\n').length;
  throw new InputError(
    `Line ${line} holds a placeholder for a secret, ${why}. Write the secret itself there.`,
  );
}

/** The first of the placeholders that `shown` does not have as often. */
function firstLacking(used: readonly RegExpExecArray[], shown: string): RegExpExecArray | undefined {
  const left = new Map<string, number>();
  for (const [placeholder] of shown.matchAll(PLACEHOLDER))
    left.set(placeholder, (left.get(placeholder) ?? 0) + 1);
  for (const [placeholder] of used) left.set(placeholder, (left.get(placeholder) ?? 0) - 1);
  return used.find(([placeholder]) => (left.get(placeholder) ?? 0) < 0);
}

/** Puts the secrets of the revision in force back into a text that was fetched with placeholders. */
export function unmask(text: string, inForce: Revision | undefined): string {
  const blanked = BLANKED_SIGNATURE.exec(text);
  if (blanked) refuse(text, blanked.index, 'copied from a log or a message');
  const used = [...text.matchAll(PLACEHOLDER)];
  if (used.length === 0) return text;

  const masked = inForce && mask(inForce);
  const unknown = used.find(([placeholder]) => !masked?.secrets.has(placeholder));
  if (unknown || !masked) refuse(text, unknown?.index ?? 0, 'and the config in force has no such secret');
  if (masked.text === text) return inForce.text;
  const parsed = parseSource(text);
  // It will be refused as it is, with its syntax errors.
  if ('problems' in parsed) return text;
  const restored = rewrite(
    parsed.source,
    () => (value, changed) =>
      value.replace(PLACEHOLDER, (placeholder) => {
        const secret = masked.secrets.get(placeholder) ?? placeholder;
        changed(placeholder, secret);
        return secret;
      }),
  );

  const exposed = firstLacking(used, mask({ text: restored, salt: inForce.salt }).text);
  if (exposed) refuse(text, exposed.index, 'and here or elsewhere the secret would not be hidden again');
  return restored;
}
