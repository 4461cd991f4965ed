// Rules that span fields. They read leniently, because they also run when a field has the wrong type.
import type { z } from 'zod';
import { at, isFields, listAt, textAt, type Fields, type Path } from '../../core/plain-data.js';

export interface Problem {
  path: Path;
  message: string;
}

type Rule = (value: Fields) => Problem[];

/** Adds rules that run even after other errors, which zod's refinements by default do not. */
export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: Rule[]): Schema {
  return schema.superRefine(
    (value, context) => {
      for (const { path, message } of rules.flatMap((rule) => rule(value as Fields))) {
        context.addIssue({ code: 'custom', path: [...path], message });
      }
    },
    { when: ({ value }) => isFields(value) },
  );
}

export function atMostOne(...keys: string[]): Rule {
  return (value) => {
    const [first, ...others] = keys.filter((key) => value[key] !== undefined);
    return others.map((key) => ({ path: [key], message: `give ${first} or ${key}, not both` }));
  };
}

export function exactlyOne(...keys: string[]): Rule {
  return (value) =>
    keys.some((key) => value[key] !== undefined)
      ? atMostOne(...keys)(value)
      : [{ path: [], message: `give one of ${keys.join(', ')}` }];
}

/** `key` goes only with at least one of `others`. */
export function needs(key: string, ...others: string[]): Rule {
  return (value) =>
    value[key] !== undefined && others.every((other) => value[other] === undefined)
      ? [{ path: [key], message: `${key} needs ${others.join(' or ')} beside it` }]
      : [];
}

/** No two items of the list share a `key`, whatever its letter case. */
export function unique(list: string, key: string): Rule {
  return (value) => {
    const seen = new Set<string>();
    return listAt(value, list).flatMap((item, index) => {
      const name = at(item, key);
      if (typeof name !== 'string' && typeof name !== 'number') return [];
      const folded = String(name).toLowerCase();
      const repeated = seen.has(folded);
      seen.add(folded);
      return repeated ? [{ path: [list, index, key], message: `another of ${list} has this ${key}` }] : [];
    });
  };
}

/** Takes a pool's `startTask`, wherever it stands, and its `definition`. Paths begin at the start task. */
export function fileModesOnWindows(startTask: unknown, definition: unknown): Problem[] {
  const agent = textAt(
    definition,
    'deploymentConfiguration',
    'virtualMachineConfiguration',
    'nodeAgentSkuId',
  );
  if (!agent?.toLowerCase().includes('windows')) return [];
  return listAt(startTask, 'resourceFiles').flatMap((file, index) =>
    at(file, 'fileMode') === undefined
      ? []
      : [{ path: ['resourceFiles', index, 'fileMode'], message: 'fileMode is for Linux only; remove it' }],
  );
}
