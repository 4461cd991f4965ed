// In stored state, text that holds a secret is replaced by a pointer to the config revision that has it.
import { type Fields, isFields } from '../../core/plain-data.js';
import { digestOfText } from '../../core/digest.js';

export interface ConfigPointer {
  configRevision: number;
  /** Picks the text out of that revision. */
  digest: string;
  /** Of a signed link: its address and expiry, which are no secret. */
  link?: string;
  /** When a pass last looked, the revision had been deleted or was damaged. */
  lost?: true;
}

/** The fields of a start task that take free text. */
const TEXT_FIELDS = new Set([
  'commandLine',
  'containerRunOptions',
  'httpUrl',
  'storageContainerUrl',
  'value',
]);

export function pointerDigest(text: string): string {
  return digestOfText(text, 32);
}

export function isConfigPointer(value: unknown): value is ConfigPointer {
  return isFields(value) && typeof value.configRevision === 'number' && typeof value.digest === 'string';
}

export function pointersIn(value: unknown): ConfigPointer[] {
  if (isConfigPointer(value)) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(pointersIn) : [];
}

/** A copy of a start task in which each free text, or the pointer in its place, has gone through `change`. */
export function mapTexts(
  startTask: Fields,
  change: (text: string | ConfigPointer, field: string) => string | ConfigPointer,
): Fields {
  const mapped = (value: unknown, field: string): unknown => {
    const isText = typeof value === 'string' || isConfigPointer(value);
    if (isText) return TEXT_FIELDS.has(field) ? change(value, field) : value;
    if (Array.isArray(value)) return value.map((item) => mapped(item, field));
    return isFields(value) ? mapTexts(value, change) : value;
  };
  return Object.fromEntries(Object.entries(startTask).map(([field, value]) => [field, mapped(value, field)]));
}
