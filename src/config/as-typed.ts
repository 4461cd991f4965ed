// Gives each scalar of a config its value. YAML goes by how a scalar looks, and turns the id `007` into 7. This goes
// by the type that the schema expects there.
import { type Document, isMap, isScalar, type Scalar } from 'yaml';
import { isFields, type Path } from '../core/plain-data.js';
import { whyAmbiguous } from './ambiguous-number.js';
import { unfoldedFormula } from './formula-lines.js';
import { type Place, placeOf } from './places.js';
import type { ConfigSchema } from './schema.js';

/** A value that could be meant in two ways. */
export interface Doubt {
  path: Path;
  message: string;
  /** Where it starts and ends in the text. */
  span: readonly [number, number];
}

export interface Typed {
  value: unknown;
  doubts: ReadonlyMap<Scalar, Doubt>;
  /** YAML's own value, for each scalar that has been given another. */
  yamlValues: ReadonlyMap<Scalar, unknown>;
}

/** Between braces, `max: 1,000` is `max: 1` and a key `000`. */
const CUT_OFF_DIGITS = /(,\d+)+(?=\s*[,}])/y;

// These do not repeat the value, which may be a secret.
const CUT_OFF = 'between { and }, a comma ends a value; put the whole value in quotes';
const TEXT_OR_NUMBER =
  'this could be text or a number; put text in quotes, and write a number in its shortest form, such as 7 or 1.1';

/** JSON quotes all its text, so a bare `null` there always means null. */
function isWrittenAsJson({ contents }: Document): boolean {
  const key = isMap(contents) ? contents.items[0]?.key : undefined;
  return isScalar(key) && key.type === 'QUOTE_DOUBLE';
}

class Reader {
  readonly doubts = new Map<Scalar, Doubt>();
  readonly texts = new Map<Scalar, string>();
  /** Aliases can give one long formula to thousands of pools. */
  private readonly formulas = new Set<Scalar>();
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly text: string,
    private readonly isJson: boolean,
  ) {}

  read(part: unknown, place: Place): unknown {
    if (isScalar(part)) return this.scalar(part, place);
    if (Array.isArray(part)) return part.map((item, index) => this.below(item, place, index));
    if (!isFields(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, item]) => [key, this.below(item, place, key)]));
  }

  private below(part: unknown, parent: Place, step: string | number): unknown {
    this.path.push(step);
    const value = this.read(part, parent.below(step));
    this.path.pop();
    return value;
  }

  private scalar(scalar: Scalar, place: Place): unknown {
    const { value, source = '' } = scalar;
    if (typeof value === 'string' && place.takes === 'text')
      return this.path.at(-1) === 'formula' ? this.formula(scalar) : value;
    // Quotes and tags say what is meant.
    if (scalar.type !== 'PLAIN' || scalar.tag) return value;
    // In a pool, `null` takes a default away, which a section that is only empty must not do.
    if (source === '' && place.isSection && this.path[0] === 'pools') return {};
    this.question(scalar, place);
    const isNothing = value === null && (source === '' || place.takesNull || this.isJson);
    if (place.takes !== 'text' || isNothing) return value;
    this.texts.set(scalar, source);
    return source;
  }

  private formula(scalar: Scalar): unknown {
    const lines = this.formulas.has(scalar) ? undefined : unfoldedFormula(scalar, this.text);
    this.formulas.add(scalar);
    if (lines !== undefined) this.texts.set(scalar, lines);
    return this.texts.get(scalar) ?? scalar.value;
  }

  private question(scalar: Scalar, { takes }: Place): void {
    const { value, source = '', range } = scalar;
    if (!range || this.doubts.has(scalar)) return;
    CUT_OFF_DIGITS.lastIndex = range[1];
    const mayBeCutOff = typeof value === 'number' && typeof this.path.at(-1) === 'string';
    const rest = (mayBeCutOff && CUT_OFF_DIGITS.exec(this.text)?.[0]) || '';
    let message: string | undefined;
    if (takes === 'number' || takes === 'fraction')
      message = whyAmbiguous(source + rest, takes === 'fraction' || this.path.at(-2) === 'price');
    else if (rest && takes !== 'other') message = CUT_OFF;
    else if (takes === 'anything' && typeof value === 'number' && JSON.stringify(value) !== source)
      message = TEXT_OR_NUMBER;
    if (message)
      this.doubts.set(scalar, { path: [...this.path], message, span: [range[0], range[1] + rest.length] });
  }
}

/** `tree` is from `plainValueOf`. The document's scalars get their new values too, for those who rewrite it. */
export function readAsTyped(tree: unknown, document: Document, text: string, schema: ConfigSchema): Typed {
  const reader = new Reader(text, isWrittenAsJson(document));
  const value = reader.read(tree, placeOf(schema));
  const yamlValues = new Map<Scalar, unknown>();
  for (const [scalar, typed] of reader.texts) {
    yamlValues.set(scalar, scalar.value);
    scalar.value = typed;
  }
  return { value, doubts: reader.doubts, yamlValues };
}
