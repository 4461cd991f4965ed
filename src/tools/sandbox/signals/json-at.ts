// Makes up a JSON reply that has a value at a JSONPath.
import parsePath from 'jsonpath-rfc9535/parser';
import { at, isFields, type Path } from '../../../core/plain-data.js';

const LONGEST_LIST = 1000;

/** Undefined for a path that searches or filters, and so names no one place. */
export function stepsOf(path: string): Path | undefined {
  const steps = parsePath(path).segments.map(({ type, node }) => {
    if (type !== 'ChildSegment') return undefined;
    if (node.type === 'MemberNameShorthand') return node.value;
    const [only, ...others] = node.type === 'BracketedSelection' ? node.selectors : [];
    if (others.length > 0) return undefined;
    if (only?.type === 'NameSelector') return only.value;
    return only?.type === 'IndexSelector' && only.value >= 0 && only.value < LONGEST_LIST
      ? only.value
      : undefined;
  });
  return steps.every((step) => step !== undefined) ? steps : undefined;
}

export function withValueAt(data: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValueAt(at(data, step), rest, value);
  if (typeof step === 'string') return { ...(isFields(data) && data), [step]: child };
  const list: unknown[] = Array.isArray(data) ? [...(data as unknown[])] : [];
  list[step] = child;
  return list;
}
