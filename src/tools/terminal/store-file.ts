// How a command puts a config file in force, without wiping out what others have changed.
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { digestOf } from '../../core/digest.js';
import { printableLines } from '../../core/text.js';
import type { SavedConfig } from '../../reports/schemas/config.js';
import { note } from './output.js';
import type { Remote } from './remote.js';

export interface ConfigFile {
  /** Its path, or `-`. */
  file: string;
  text: string;
  /** Also where that loses changes to the stored config. */
  overwrite?: boolean;
  message?: string;
}

export const MESSAGE_HELP = 'why, for the history of the config';

export const FORCE_HELP = 'overwrite changes to the stored config that the file does not contain';

/** The query of `PUT /config` that says where the text comes from. */
export function fileQuery(file: string, via: 'file' | 'set', overwrite = false): Record<string, string> {
  return {
    file: file.slice(-256),
    via,
    ...(file !== '-' && { fileId: digestOf([hostname(), resolve(file)]) }),
    ...(overwrite && { overwrite: 'true' }),
  };
}

export function noteNotice({ notice }: SavedConfig): void {
  if (notice) note(`warning: ${printableLines(notice)}`);
}

export async function storeFile(
  app: Remote,
  { file, text, overwrite, message }: ConfigFile,
): Promise<SavedConfig> {
  const query = { ...fileQuery(file, 'file', overwrite), message };
  const headers = { 'content-type': 'application/yaml' };
  const saved = await app.json<SavedConfig>('PUT', '/config', { query, headers, body: text });
  noteNotice(saved);
  return saved;
}
