// The type of value that the schema expects at each path of a config.
import { z } from 'zod';

export interface Place {
  /** `anything` is data that no schema describes, such as an extension's settings. */
  takes: 'text' | 'number' | 'fraction' | 'anything' | 'other';
  takesNull: boolean;
  /** It takes nothing but keys and values. */
  isSection?: boolean;
  below(step: string | number): Place;
}

type Schema = z.core.$ZodType;

const ANYTHING: Place = { takes: 'anything', takesNull: true, below: () => ANYTHING };
const UNKNOWN: Place = { takes: 'other', takesNull: false, below: () => UNKNOWN };

/** The forms that a value may be written in, without the defaults and conversions around them. */
function formsOf(schema: Schema): Schema[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'union') return def.options.flatMap(formsOf);
  if (def.type === 'pipe') return formsOf(def.in._zod.def.type === 'transform' ? def.out : def.in);
  if (def.type === 'nullable') return [z.null(), ...formsOf(def.innerType)];
  return 'innerType' in def ? formsOf(def.innerType) : [schema];
}

function kindOf(forms: readonly Schema[]): Place['takes'] {
  const has = (...types: string[]): boolean => forms.some((form) => types.includes(form._zod.def.type));
  if (has('unknown')) return 'anything';
  // A label takes numbers and booleans only to make text of them.
  if (has('string', 'enum') && (has('boolean') || !has('number', 'literal'))) return 'text';
  if (forms.some((form) => form instanceof z.ZodNumber && form.maxValue === 1)) return 'fraction';
  return has('number', 'literal') ? 'number' : 'other';
}

/**
 * An unknown key is refused, unless it is another spelling of a key that holds text, as `username` is, or belongs
 * to a source of demand that this schema does not know. All of a source's settings are text too, at any depth.
 */
const UNDER_UNKNOWN_KEY = z.string();
const ALL_TEXT: Place = { takes: 'text', takesNull: false, below: () => ALL_TEXT };

function schemaBelow(form: Schema, step: string | number): Schema | undefined {
  const { def } = (form as z.core.$ZodTypes)._zod;
  if (typeof step === 'number') return def.type === 'array' ? def.element : undefined;
  if (def.type === 'object') return Object.hasOwn(def.shape, step) ? def.shape[step] : UNDER_UNKNOWN_KEY;
  return def.type === 'map' || def.type === 'record' ? def.valueType : undefined;
}

const places = new WeakMap<Schema, Place>();

export function placeOf(schema: Schema): Place {
  const known = places.get(schema);
  if (known) return known;
  const forms = formsOf(schema);
  const takes = kindOf(forms);
  const below = (step: string | number): Place => {
    const child = forms.map((form) => schemaBelow(form, step)).find(Boolean);
    if (child === UNDER_UNKNOWN_KEY) return ALL_TEXT;
    return child ? placeOf(child) : UNKNOWN;
  };
  const takesNull = forms.some((form) => form instanceof z.ZodNull);
  const isSection = forms.every((form) => ['object', 'map'].includes(form._zod.def.type));
  const place = takes === 'anything' ? ANYTHING : { takes, takesNull, isSection, below };
  places.set(schema, place);
  return place;
}
