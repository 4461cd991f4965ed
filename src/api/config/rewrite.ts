// Changes pieces of a YAML file's values and comments, and leaves the rest of its text alone.
import { type Scalar, visit } from 'yaml';
import type { Source } from '../../config/locate.js';

/** Gives a text back with some pieces changed. It reports each change, so that it can be made in place. */
export type Edit = (text: string, changed: (from: string, to: string) => void) => string;

/** Characters that mean the same in every style of scalar. */
const PLAIN = /^[\w%+/=.~-]+$/;

function rewritten(scalar: Scalar, written: string, edit: Edit): string {
  const value = String(scalar.value);
  const changes: [string, string][] = [];
  const wanted = edit(value, (from, to) => changes.push([from, to]));
  if (wanted === value) return written;
  const applied = (text: string): string =>
    changes.reduce((rest, [from, to]) => rest.replaceAll(from, () => to), text);
  const inPlace =
    changes.every(([from, to]) => PLAIN.test(from) && PLAIN.test(to)) &&
    changes.every(([from]) => written.split(from).length === value.split(from).length) &&
    applied(value) === wanted &&
    // Without quotes, a value that is changed whole might read as a number or a boolean.
    !(scalar.type === 'PLAIN' && /^([-+.\d~]|(true|false|null)$)/i.test(wanted));
  return inPlace ? applied(written) : JSON.stringify(wanted) + written.slice(written.trimEnd().length);
}

/** `editOf` says what to do with each scalar, and with the comments (undefined) between them. */
export function rewrite({ text, document }: Source, editOf: (scalar?: Scalar) => Edit): string {
  const comments = (gap: string): string =>
    gap.replace(/#.*/g, (comment) => editOf()(comment, () => undefined));
  let [result, done] = ['', 0];
  visit(document, {
    Scalar(_, scalar) {
      const [start, end] = scalar.range ?? [0, 0];
      if (typeof scalar.value !== 'string' || start < done) return;
      result += comments(text.slice(done, start)) + rewritten(scalar, text.slice(start, end), editOf(scalar));
      done = end;
    },
  });
  return result + comments(text.slice(done));
}
