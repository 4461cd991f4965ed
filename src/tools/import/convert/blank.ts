// The importer's marks: for a value that is not known, and for the field that a value came from.
import { BLANK_MARK } from '../../../config/definition/fields.js';
import { type Fields, isFields } from '../../../core/plain-data.js';

/** The text that stands in the config where the user has to supply `what`. It is safe inside a resource id. */
export function blankText(what: string): string {
  return `${BLANK_MARK}: ${what.replace(/[^\w .()[\]'-]+/g, ' ').slice(0, 80)}>`;
}

export function hasBlank(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(BLANK_MARK);
}

/** A value that the files do not settle. It flows through expressions and ends as a blank in the config. */
export class Blank {
  private constructor(
    /** As much as is known, with marks for the rest. */
    readonly text: string,
    private readonly what: string,
    private readonly why: string,
    /** `failed` is an error that Terraform's `try` would catch; `unknown` has a value that we cannot see. */
    readonly kind: 'unknown' | 'failed' | 'secret',
    /** For a collection of unknown length: what is known of any one of its items. */
    readonly item?: unknown,
  ) {}

  static unknown(what: string, why: string): Blank {
    return new Blank(blankText(what), what, why, 'unknown');
  }

  static failed(what: string, why: string): Blank {
    return new Blank(blankText(what), what, why, 'failed');
  }

  static secret(what: string): Blank {
    return new Blank(blankText(what), what, 'is secret and is not printed', 'secret');
  }

  get reason(): string {
    return `${this.what} ${this.why}`;
  }

  /** The same gap inside a longer text. */
  within(text: string): Blank {
    return new Blank(text, this.what, this.why, this.kind);
  }

  /** What is computed from this value, of which nothing is known. */
  get derived(): Blank {
    return this.within(blankText(`a value made from ${this.what}`));
  }

  holding(item: unknown): Blank {
    return new Blank(this.text, this.what, this.why, this.kind, item);
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

/** A value with the name of its field in the user's file, where that differs from ours. */
export class Sourced {
  constructor(
    readonly value: unknown,
    readonly field: string,
  ) {}
}

/** An object of the user's, as against one of our markers. */
export function isData(value: unknown): value is Fields {
  return isFields(value) && !(value instanceof Blank) && !(value instanceof Sourced);
}

/** The first blank anywhere in a value. */
export function blankIn(value: unknown): Blank | undefined {
  if (value instanceof Blank) return value;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const item of Object.values(value)) {
    const found = blankIn(item);
    if (found) return found;
  }
  return undefined;
}

export function isScalar(value: unknown): value is string | number | boolean {
  return ['string', 'number', 'boolean'].includes(typeof value);
}

/** As `String`, which throws for an object that has a key named `toString`. A list or object gives no text. */
export function stringOf(value: unknown): string {
  return typeof value === 'object' && value !== null && !(value instanceof Blank) ? '' : String(value);
}

/** Joins parts into text, keeping what is known around any blanks. */
export function joinParts(parts: readonly unknown[], separator = ''): string | Blank {
  if (!parts.every((part) => isScalar(part) || part instanceof Blank)) {
    return Blank.failed('a text', 'has a part that is a list, an object or null');
  }
  const text = parts.map(String).join(separator);
  return blankIn(parts)?.within(text) ?? text;
}

export function mapValues(fields: Fields, change: (value: unknown, key: string) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));
}

export function sortedEntries(fields: Fields): [string, unknown][] {
  return Object.entries(fields).sort(([one], [other]) => (one < other ? -1 : 1));
}

/** Null, `""`, `[]` and `{}` are how state files and `az` write a field that is not set. */
export function isUnset(value: unknown): boolean {
  if (value instanceof Sourced) return isUnset(value.value);
  if (Array.isArray(value)) return value.length === 0;
  return isData(value) ? Object.values(value).every(isUnset) : (value ?? '') === '';
}
