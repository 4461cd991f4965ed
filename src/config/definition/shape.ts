// What a schema looks like, for code that walks a value beside it: the importer and the difference.
import { z } from 'zod';
import { at, entriesAt, isFields, listAt } from '../../core/plain-data.js';

export type Shape =
  | { kind: 'object'; fields: Map<string, Shape>; required: Set<string> }
  | { kind: 'list' | 'map'; item: Shape }
  | { kind: 'choice'; names: string[] }
  | { kind: 'secret' | 'textOrSecret' | 'text' | 'number' | 'boolean' | 'any' };

export type ObjectShape = Extract<Shape, { kind: 'object' }>;

function fromJsonSchema(schema: unknown): Shape {
  if (at(schema, 'properties', 'keyVault')) return { kind: 'secret' };
  const options = listAt(schema, 'anyOf');
  if (options.some((option) => at(option, 'properties', 'keyVault'))) return { kind: 'textOrSecret' };
  if (at(schema, 'enum')) return { kind: 'choice', names: listAt(schema, 'enum').map(String) };
  const values = at(schema, 'additionalProperties');
  switch (at(schema, 'type')) {
    case 'object':
      return isFields(values) ? { kind: 'map', item: fromJsonSchema(values) } : objectFrom(schema);
    case 'array':
      return { kind: 'list', item: fromJsonSchema(at(schema, 'items')) };
    case 'string':
      return { kind: 'text' };
    case 'integer':
    case 'number':
      return { kind: 'number' };
    case 'boolean':
      return { kind: 'boolean' };
    default:
      return { kind: 'any' };
  }
}

function objectFrom(schema: unknown): ObjectShape {
  const allowed = entriesAt(schema, 'properties').filter(([, field]) => !at(field, 'not'));
  return {
    kind: 'object',
    fields: new Map(allowed.map(([name, field]) => [name, fromJsonSchema(field)])),
    required: new Set(listAt(schema, 'required').map(String)),
  };
}

const shapes = new WeakMap<z.ZodType, ObjectShape>();

/** The shape of an object schema. */
export function shapeOf(schema: z.ZodType): ObjectShape {
  const shape =
    shapes.get(schema) ?? objectFrom(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }));
  shapes.set(schema, shape);
  return shape;
}

/** Azure reads keys in any letter case, and its SDKs and tools each have their own. */
export function fieldNamed(shape: ObjectShape, key: string): [string, Shape] | undefined {
  const folded = key.toLowerCase();
  return [...shape.fields].find(([name]) => name.toLowerCase() === folded);
}
