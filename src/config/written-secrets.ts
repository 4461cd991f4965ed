// Finds the secrets that a config writes out, where it should refer to Key Vault.
import { isSecretName, withoutSecrets } from './definition/literal-secrets.js';
import { entriesAt, type Path, textAt } from '../core/plain-data.js';

interface WrittenSecret {
  path: Path;
  /** The whole value, of which the secret may be only a part. */
  text: string;
  /** What in it is secret. */
  parts: readonly string[];
}

const KEY_VAULT_REFERENCE = /^(@Microsoft\.KeyVault\(|https:\/\/[^/\s]+\/secrets\/[^?\s]*$)/i;

/** Whether a value is a secret as a whole, going by the name of its key or variable. */
export function isNamedSecret(name: string, text: string): boolean {
  return text !== '' && isSecretName(name) && !KEY_VAULT_REFERENCE.test(text);
}

/** Every text in plain data, at any depth. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function secretsByForm(text: string): string[] {
  const parts: string[] = [];
  withoutSecrets(text, (part) => {
    parts.push(part);
    return '';
  });
  return parts;
}

/** Each text in plain data that holds a secret, by its form or its name. A formula holds none. */
export function writtenSecretsIn(root: unknown): WrittenSecret[] {
  const found: WrittenSecret[] = [];
  // Aliases can repeat one long text thousands of times.
  const searched = new Map<string, string[]>();

  function partsOf(name: string, text: string): string[] {
    if (isNamedSecret(name, text)) return [text];
    const parts = searched.get(text) ?? secretsByForm(text);
    searched.set(text, parts);
    return parts;
  }

  function search(parent: unknown, path: Path): void {
    for (const [key, child] of Array.isArray(parent) ? parent.entries() : entriesAt(parent)) {
      if (typeof child === 'object') search(child, [...path, key]);
      if (typeof child !== 'string' || key === 'formula') continue;
      const parts = partsOf(key === 'value' ? (textAt(parent, 'name') ?? key) : String(key), child);
      if (parts.length > 0) found.push({ path: [...path, key], text: child, parts });
    }
  }

  search(root, []);
  return found;
}

/** The secrets in a request, to be blanked in an error that quotes it. */
export function secretPartsIn(request: unknown): string[] {
  return writtenSecretsIn(request).flatMap(({ parts }) => parts);
}

const REFERENCE = '{ keyVault: "<secret URL>" }';

function fixFor(path: Path): string {
  const field = String(path.at(-1));
  // The first two steps are the section and the user's own name for a pool or target.
  const within = (part: string): boolean => path.includes(part, 2);
  if (within('settings')) return `move it to the extension's protectedSettings, as ${REFERENCE}`;
  if (within('mountConfiguration'))
    return `move it to the mount's own key or password field, as ${REFERENCE}`;
  if (within('startTask') && ['value', 'httpUrl', 'storageContainerUrl'].includes(field))
    return `keep it in Key Vault and write ${REFERENCE}`;
  if (within('startTask'))
    return `move it to a variable in environmentSettings, with the value ${REFERENCE}, and use the variable`;
  return 'keep it in Key Vault and take it out here, since this field takes no reference';
}

/** What to tell the author of a config about each secret in its accounts, pools and targets. */
export function writtenSecretWarnings(file: Record<string, unknown>): { path: Path; message: string }[] {
  const { accounts, pools, targets } = file;
  return writtenSecretsIn({ accounts, pools, targets }).map(({ path }) => ({
    path,
    message: `this looks like a secret, and would be stored as it is written; ${fixFor(path)}`,
  }));
}
