import type { Config } from '../config/config.js';
import { readInputText } from './input.js';

/** What `init` writes, and `doctor` reads, unless told otherwise. */
export const USUAL_CONFIG = 'poolkeeper.yaml';

export async function readConfigFile(path: string): Promise<{ text: string; config: Config }> {
  const { MAX_CONFIG_BYTES, requireConfig } = await import('../config/load.js');
  const text = await readInputText(path, MAX_CONFIG_BYTES);
  return { text, config: requireConfig(text, path) };
}
