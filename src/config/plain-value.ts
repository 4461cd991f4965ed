// Follows a YAML document's aliases and merges. The library's own `toJS` searches the document for each alias and
// copies each merge, so a small file could take minutes. This takes linear time, and counts what aliases add.
import { type Alias, type Document, isAlias, isMap, isNode, isPair, isScalar, isSeq } from 'yaml';
import type { Node, Pair } from 'yaml';
import type { Diagnostic } from '../core/diagnostic.js';
import { type Fields, isFields } from '../core/plain-data.js';
import { MAX_CHARACTERS, MAX_DEPTH, MAX_VALUES, REFUSALS } from './limits.js';

/** A mistake in the YAML, at an offset of its text. */
export interface Fault {
  offset: number;
  message: string;
}

export interface PlainValue {
  /** Plain lists and objects, with the document's scalars as leaves. An alias shares its anchor's value. */
  value: unknown;
  /** The node that each alias stands for. */
  targets: ReadonlyMap<Alias, Node>;
  faults: Fault[];
}

/** What an anchored node came to, with its aliases followed. */
interface Expansion {
  value: unknown;
  values: number;
  characters: number;
  height: number;
}

class PastLimit extends Error {
  constructor(readonly refusal: Diagnostic) {
    super(refusal.message);
  }
}

/** Assigning to `__proto__` would set the prototype. */
function setField(fields: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') fields[key] = value;
  else Object.defineProperty(fields, key, { value, writable: true, enumerable: true, configurable: true });
}

/** The library gives the merge key as a symbol. */
function isMergeKey(key: unknown): boolean {
  return isScalar(key) && typeof key.value === 'symbol';
}

/** A key is text, as it was typed. One that is a list or a map goes by its JSON. */
function nameOf(key: unknown, node: unknown): string {
  if (isMergeKey(key)) return '<<';
  if (!isScalar(key)) return key === null ? '' : String(node);
  return typeof key.value === 'string' || key.tag ? String(key.value) : (key.source ?? '');
}

class Converter {
  readonly targets = new Map<Alias, Node>();
  readonly faults: Fault[] = [];
  /** An anchor has no expansion until its node ends. */
  private readonly anchors = new Map<string, { node: Node; expansion?: Expansion }>();
  private values = 0;
  private characters = 0;
  /** The deepest level reached within the anchored node that is being converted. */
  private deepest = 0;

  convert(node: unknown, depth: number): unknown {
    if (isAlias(node)) return this.follow(node, depth);
    if (!isNode(node) || !node.anchor) return this.contentOf(node, depth);
    const anchor: { node: Node; expansion?: Expansion } = { node };
    this.anchors.set(node.anchor, anchor);
    const { values, characters, deepest } = this;
    this.deepest = depth;
    const value = this.contentOf(node, depth);
    anchor.expansion = {
      value,
      values: this.values - values,
      characters: this.characters - characters,
      height: this.deepest - depth,
    };
    this.deepest = Math.max(this.deepest, deepest);
    return value;
  }

  private count(values: number, characters: number, depth: number): void {
    this.values += values;
    this.characters += characters;
    this.deepest = Math.max(this.deepest, depth);
    if (this.values > MAX_VALUES || this.characters > MAX_CHARACTERS) throw new PastLimit(REFUSALS.values);
    if (depth > MAX_DEPTH) throw new PastLimit(REFUSALS.depth);
  }

  private fault(node: unknown, message: string): void {
    this.faults.push({ offset: (isNode(node) ? node.range?.[0] : undefined) ?? 0, message });
  }

  private follow(alias: Alias, depth: number): unknown {
    const anchor = this.anchors.get(alias.source);
    if (!anchor) {
      this.fault(alias, 'this alias has no anchor above it; put a glob or text that begins with * in quotes');
      return {};
    }
    // An alias inside its own anchor never ends.
    if (!anchor.expansion) throw new PastLimit(REFUSALS.values);
    const { value, values, characters, height } = anchor.expansion;
    this.count(values, characters, depth + height);
    this.targets.set(alias, anchor.node);
    return value;
  }

  private contentOf(node: unknown, depth: number): unknown {
    if (isMap(node)) return this.fieldsOf(node.items, depth + 1);
    // The items of a list that is tagged `!!omap` or `!!pairs`.
    if (isPair(node)) return this.fieldsOf([node], depth + 1);
    if (isSeq(node)) {
      this.count(node.items.length, 0, depth + 1);
      return node.items.map((item) => this.convert(item, depth + 1));
    }
    if (!isScalar(node)) return null;
    this.count(0, (typeof node.value === 'string' ? node.value : (node.source ?? '')).length, depth);
    return node;
  }

  private fieldsOf(pairs: readonly Pair[], depth: number): Fields {
    this.count(pairs.length, 0, depth);
    const fields: Fields = {};
    const written = new Set<string>();
    for (const pair of pairs) {
      const key = this.convert(pair.key, depth);
      const name = nameOf(key, pair.key);
      if (written.has(name)) this.fault(pair.key, `the key "${name.slice(0, 128)}" is given twice; keep one`);
      written.add(name);
      const value = this.convert(pair.value, depth);
      if (isMergeKey(key)) {
        this.merge(fields, value, pair.key);
        continue;
      }
      setField(fields, name, value);
      // The document's key gets the same text, so that a path can later be looked up in the document.
      if (isScalar(pair.key) && !pair.key.anchor) pair.key.value = name;
    }
    return fields;
  }

  /** A key that is already there wins. */
  private merge(fields: Fields, sources: unknown, mergeKey: unknown): void {
    for (const source of [sources].flat()) {
      if (!isFields(source) || isScalar(source))
        return this.fault(mergeKey, '<< takes a set of keys and values, or a list of them');
      for (const [key, value] of Object.entries(source))
        if (!Object.hasOwn(fields, key)) setField(fields, key, value);
    }
  }
}

export function plainValueOf(document: Document): PlainValue | { refusal: Diagnostic } {
  const converter = new Converter();
  try {
    const value = converter.convert(document.contents, 0);
    return { value, targets: converter.targets, faults: converter.faults };
  } catch (error) {
    if (error instanceof PastLimit) return { refusal: { ...error.refusal } };
    throw error;
  }
}
