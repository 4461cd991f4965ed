// Reads and writes a pool's formula in the app's config.
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { request } from '../common/api.js';

async function readConfig(): Promise<{ text: string; etag: string }> {
  const response = await request('/config', { headers: { accept: 'application/yaml' } });
  return { text: await response.text(), etag: response.headers.get('etag') ?? '' };
}

/** Undefined for a pool that is not sized by a formula. */
export async function storedFormula({ entry }: PoolView): Promise<string | undefined> {
  const [{ formulaIn }, { text }] = await Promise.all([import('./config-text.js'), readConfig()]);
  return formulaIn(text, entry);
}

/** Keeps whatever else has changed in the config, and fails if the formula is no longer `replaces`. */
export async function storeFormula({ entry }: PoolView, formula: string, replaces?: string): Promise<void> {
  const [{ formulaIn, withFormula }, { text, etag }] = await Promise.all([
    import('./config-text.js'),
    readConfig(),
  ]);
  if (formulaIn(text, entry) !== replaces)
    throw new Error(
      'Someone has changed this formula since you opened it. Copy your text, and discard your changes to see theirs.',
    );
  const headers = { 'content-type': 'application/yaml', 'if-match': etag };
  await request('/config', { method: 'PUT', headers, body: withFormula(text, entry, formula) });
}
