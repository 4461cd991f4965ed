// Resource Manager's template expressions: `[concat(parameters('name'), '-pool')]`.
import { at } from '../../../core/plain-data.js';
import { Blank, isData } from '../convert/blank.js';
import { fieldAt } from '../convert/conform.js';
import { asNumber, asText, ExpressionError } from '../convert/conversions.js';
import { MAX_NESTING } from '../convert/model.js';
import { attempt } from '../convert/operations.js';

/** Arguments are worked out on demand, so that `if` looks at one branch alone. */
export type Call = (name: string, values: (() => unknown)[]) => unknown;

const TOKEN = /\s*('[^']*(?:''[^']*)*'|-?\d+|[\w$]+|\S)/gy;

function member(of: unknown, key: unknown): unknown {
  if (of instanceof Blank) return of;
  if (key instanceof Blank) return key.derived;
  const found = isData(of) ? fieldAt(of, asText(key)) : at(of, asNumber(key));
  return found === undefined
    ? Blank.failed('a property or item', 'that the expression names is not known')
    : found;
}

class Parser {
  private next = 0;

  constructor(
    private readonly tokens: readonly string[],
    private readonly call: Call,
  ) {}

  whole(): () => unknown {
    const value = this.expression(0);
    return this.next === this.tokens.length ? value : this.fail();
  }

  private fail(): never {
    throw new ExpressionError('has syntax that cannot be read');
  }

  private take(token: string): boolean {
    const found = this.tokens[this.next] === token;
    if (found) this.next++;
    return found;
  }

  private word(): string {
    return this.tokens[this.next++] ?? this.fail();
  }

  private expression(depth: number): () => unknown {
    if (depth > MAX_NESTING) throw new ExpressionError(`is nested deeper than ${MAX_NESTING}`);
    const first = this.primary(depth);
    const keys: (() => unknown)[] = [];
    for (;;) {
      if (this.take('.')) {
        const name = this.word();
        keys.push(() => name);
      } else if (this.take('[')) {
        keys.push(this.expression(depth + 1));
        if (!this.take(']')) this.fail();
      } else return () => keys.reduce((of, key) => member(of, key()), first());
    }
  }

  private primary(depth: number): () => unknown {
    let name = this.word();
    if (/^'[^]*'$/.test(name)) return () => name.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d+$/.test(name)) return () => Number(name);
    while (this.take('.')) name += `.${this.word()}`;
    if (!/^[\w.]+$/.test(name) || !this.take('(')) this.fail();
    const values: (() => unknown)[] = [];
    while (!this.take(')')) {
      if (values.length && !this.take(',')) this.fail();
      values.push(this.expression(depth + 1));
    }
    return () => this.call(name.toLowerCase(), values);
  }
}

/** The value of a string in a template, which is an expression when it stands in square brackets. */
export function evaluateText(text: string, call: Call): unknown {
  if (!text.startsWith('[') || !text.endsWith(']')) return text;
  if (text.startsWith('[[')) return text.slice(1);
  const tokens = [...text.slice(1, -1).matchAll(TOKEN)].map(([, token = '']) => token);
  return attempt('an expression', () => new Parser(tokens, call).whole()());
}
