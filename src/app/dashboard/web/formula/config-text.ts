// A pool's formula within the config's text. The YAML library is large, so this loads only with the editor.
import { type Document, isAlias, isMap, isScalar, parseDocument, Scalar, visit, YAMLMap } from 'yaml';
import { entryWithDefaults } from '../../../../config/defaults.js';
import { unfoldedFormula } from '../../../../config/formula-lines.js';
import { at, textAt } from '../../../../core/plain-data.js';
import { cleanText } from '../../../../core/text.js';

function child(map: unknown, key: string): unknown {
  return isMap(map)
    ? map.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === key)?.value
    : undefined;
}

/** Every scalar is text to the failsafe schema, so `007` and `1.10` are written back as they were typed. */
function open(saved: string): Document {
  const text = cleanText(saved);
  const document = parseDocument(text, { schema: 'failsafe', merge: true, uniqueKeys: false });
  const seen = new Set<Scalar>();
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || key.value !== 'formula') return;
      const formula = isAlias(value) ? value.resolve(document) : value;
      if (!isScalar(formula) || seen.has(formula)) return;
      seen.add(formula);
      const lines = unfoldedFormula(formula, text);
      if (lines !== undefined) Object.assign(formula, { value: lines, type: Scalar.BLOCK_LITERAL });
    },
  });
  return document;
}

/** `entry` is the pool's key in the config. */
export function formulaIn(text: string, entry: string): string | undefined {
  const config: unknown = open(text).toJS({ maxAliasCount: -1 });
  // The failsafe schema reads an empty value as empty text.
  const own = at(config, 'pools', entry);
  const applied = entryWithDefaults(at(config, 'defaults'), { scale: at(own, 'scale') || {} });
  return textAt(applied, 'scale', 'formula') || undefined;
}

function scalarOf(text: string, isJson: boolean): Scalar {
  return Object.assign(new Scalar(text), isJson && { type: Scalar.QUOTE_DOUBLE });
}

/** Adds the section where it is missing or empty, as it may be in a pool that relies on `defaults`. */
function section(parent: unknown, key: string, isJson: boolean): unknown {
  const found = child(parent, key);
  if (!isMap(parent) || (found && !(isScalar(found) && found.value === ''))) return found;
  // A section that is merged in would be replaced whole.
  if (!found && parent.items.some((pair) => isScalar(pair.key) && pair.key.source === '<<')) return found;
  const added = new YAMLMap();
  parent.set(scalarOf(key, isJson), added);
  return added;
}

/** Refuses settings that other pools may share, since a change to them would reach further than it seems to. */
function ownScale(document: Document, entry: string, isJson: boolean): YAMLMap {
  const pool = section(child(document.contents, 'pools'), entry, isJson);
  const scale = section(pool, 'scale', isJson);
  const formula = child(scale, 'formula');
  const isShared = [pool, scale, formula].some(
    (node) => !isAlias(node) && (node as Scalar | undefined)?.anchor,
  );
  if (isMap(scale) && !isShared) return scale;
  if (isScalar(pool) || isScalar(scale))
    throw new Error(`The settings of ${entry} are null. Add the formula in the config file.`);
  throw new Error(
    `The settings of ${entry} are shared through a YAML anchor. Change the formula in the config file.`,
  );
}

/** The config with this formula as the pool's policy. Comments stay, and JSON stays JSON. */
export function withFormula(text: string, entry: string, formula: string): string {
  const document = open(text);
  const isJson = /^\s*\{\s*"/.test(text);
  const scale = ownScale(document, entry, isJson);
  scale.delete('demand');
  scale.delete('fixed');
  scale.set(scalarOf('formula', isJson), scalarOf(formula, isJson));
  // JSON's strings are never wrapped, so there the width only lays out brackets.
  return document.toString({ doubleQuotedAsJSON: true, lineWidth: isJson ? 80 : 0 });
}
