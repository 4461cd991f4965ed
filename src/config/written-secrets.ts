// Advises Key Vault where a config seems to write a secret out. It is a guess, so no hiding rests on it.
import { isSecretName, withoutSecrets } from './definition/literal-secrets.js';
import { entriesAt, type Path, textAt } from '../core/plain-data.js';
import { isPlaceholder } from '../core/secret-places.js';

const KEY_VAULT_REFERENCE = /^(@Microsoft\.KeyVault\(|https:\/\/[^/\s]+\/secrets\/[^?\s]*$)/i;

/** The path of each text that looks like a secret, by its form or its name. A formula holds none. */
function writtenSecretsIn(root: unknown): Path[] {
  const found: Path[] = [];
  // Aliases can repeat one long text thousands of times.
  const searched = new Map<string, boolean>();

  function looksSecret(name: string, text: string): boolean {
    if (isPlaceholder(text)) return false;
    if (text !== '' && isSecretName(name) && !KEY_VAULT_REFERENCE.test(text)) return true;
    const byForm = searched.get(text) ?? withoutSecrets(text, '') !== text;
    searched.set(text, byForm);
    return byForm;
  }

  function search(parent: unknown, path: Path): void {
    for (const [key, child] of Array.isArray(parent) ? parent.entries() : entriesAt(parent)) {
      if (typeof child === 'object') search(child, [...path, key]);
      if (typeof child !== 'string' || key === 'formula') continue;
      const name = key === 'value' ? (textAt(parent, 'name') ?? key) : String(key);
      if (looksSecret(name, child)) found.push([...path, key]);
    }
  }

  search(root, []);
  return found;
}

const REFERENCE = '{ keyVault: "<secret URL>" }';

function fixFor(path: Path): string {
  const field = String(path.at(-1));
  // Outside `defaults`, the second step is the user's own name for a pool or target.
  const within = (part: string): boolean => path.includes(part, path[0] === 'defaults' ? 1 : 2);
  if (within('signals') && (field === 'url' || within('headers')))
    return `keep it in Key Vault and write ${REFERENCE}`;
  if (within('settings')) return `move it to the extension's protectedSettings, as ${REFERENCE}`;
  if (within('mountConfiguration'))
    return `move it to the mount's own key or password field, as ${REFERENCE}`;
  if (within('startTask') && ['value', 'httpUrl', 'storageContainerUrl'].includes(field))
    return `keep it in Key Vault and write ${REFERENCE}`;
  if (within('startTask'))
    return `move it to a variable in environmentSettings, with the value ${REFERENCE}, and use the variable`;
  return 'keep it in Key Vault and take it out here, since this field takes no reference';
}

/** What to tell the author of a config about each secret in its accounts, defaults, pools and targets. */
export function writtenSecretWarnings(file: Record<string, unknown>): { path: Path; message: string }[] {
  const { accounts, defaults, pools, targets } = file;
  return writtenSecretsIn({ accounts, defaults, pools, targets }).map((path) => ({
    path,
    message: `this looks like a secret, and would be stored as it is written; ${fixFor(path)}`,
  }));
}
