// The JSON Schema of a file as it is written. The config's own schema sees each pool with `defaults` applied.
import type { JsonSchema } from './json-schema.js';

type Part = JsonSchema | boolean;

/** A null is an empty section or, in a pool, takes a default away. In place of text it is read as typed. */
function orNull(schema: JsonSchema, inPool: boolean): JsonSchema {
  const { type } = schema;
  if (type !== 'object' && !(inPool && type && type !== 'string')) return schema;
  // Zod's type has no list of types, which JSON Schema allows.
  return { ...schema, type: [type, 'null'] as never };
}

/** A section may be incomplete, since a pool and the defaults join key by key. A list never joins. */
function partial(part: Part, inPool: boolean): Part {
  if (typeof part === 'boolean') return part;
  const { required, ...schema } = part;
  const { properties, additionalProperties, anyOf } = schema;
  if (properties)
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([key, field]) => [key, partial(field, inPool)]),
    );
  if (additionalProperties) schema.additionalProperties = partial(additionalProperties, inPool);
  if (anyOf) schema.anyOf = anyOf.map((form) => partial(form, inPool) as JsonSchema);
  return orNull(schema, inPool);
}

export function forEditors(schema: JsonSchema): JsonSchema {
  const { defaults = {}, pools = {} } = schema.properties ?? {};
  return {
    ...schema,
    properties: { ...schema.properties, defaults: partial(defaults, false), pools: partial(pools, true) },
  };
}
