// Works out Terraform's expressions and blocks.
import { BLANK_MARK } from '../../../config/definition/fields.js';
import { at, entriesAt, type Fields } from '../../../core/plain-data.js';
import {
  Blank,
  blankIn,
  blankText,
  isData,
  isScalar,
  joinParts,
  sortedEntries,
  stringOf,
} from '../convert/blank.js';
import { asBoolean, asList, asNumber, asObject, asText, fail } from '../convert/conversions.js';
import { type Budget, STEP_WORK } from '../convert/model.js';
import { attempt, callFunction, groupsOf, type Operations } from '../convert/operations.js';
import { FUNCTIONS } from './functions/index.js';
import { encodeJson, isSet } from './functions/values.js';
import { Namespace, spelt } from './namespace.js';
import { type Loop, type Node, parseTemplate } from './syntax.js';
import { convert } from './types.js';

export interface Scope {
  name(name: string): unknown;
  /** The functions that look at files. */
  files: Operations;
  budget: Budget;
  /** No function may be called. */
  constant?: boolean;
  /** Inside `try` or `can`, where an item that is asked for need not exist. */
  tentative?: boolean;
}

export function withNames(scope: Scope, names: Fields): Scope {
  return { ...scope, name: (name) => (Object.hasOwn(names, name) ? names[name] : scope.name(name)) };
}

/** The keys and values that `for` and `for_each` go through. */
export function membersOf(collection: unknown): [unknown, unknown][] {
  if (!Array.isArray(collection)) return sortedEntries(asObject(collection));
  return collection.map((item, index) => [isSet(collection) ? item : index, item]);
}

const REFERENCE = new RegExp(`^${BLANK_MARK}: ([\\w.-]+)>$`);

/** Names the part that is wanted, or every output of one module would be the same blank. */
function partOf(whole: Blank, key: unknown): Blank {
  const reference = whole.kind === 'unknown' && REFERENCE.exec(whole.text)?.[1];
  return reference && isScalar(key) ? whole.within(blankText(`${reference}.${key}`)) : whole;
}

function member(of: unknown, key: unknown): unknown {
  if (of instanceof Blank) return partOf(of, key);
  if (key instanceof Blank) return key.derived;
  if (of instanceof Namespace) return of.member(asText(key));
  const found = Array.isArray(of) ? of[asNumber(key)] : at(of, asText(key));
  return found === undefined
    ? Blank.failed('an attribute or item', 'that the expression names does not exist')
    : found;
}

function operate(operator: string, left: unknown, right: unknown): unknown {
  if (operator === '&&' && (left === false || right === false)) return false;
  if (operator === '||' && (left === true || right === true)) return true;
  // A list or an object is not null, whatever is unknown inside it.
  const sides = [left, right];
  const blank = sides.includes(null) ? sides.find((value) => value instanceof Blank) : blankIn(sides);
  if (blank) return blank.derived;
  if (operator === '!') return !asBoolean(right);
  if (operator === '&&') return asBoolean(left) && asBoolean(right);
  if (operator === '||') return asBoolean(left) || asBoolean(right);
  if (operator === '==' || operator === '!=')
    return (encodeJson(left) === encodeJson(right)) === (operator === '==');
  const [a, b] = [asNumber(left), asNumber(right)];
  const results = { '+': a + b, '-': a - b, '*': a * b, '/': a / b, '%': a % b };
  return at({ ...results, '<': a < b, '<=': a <= b, '>': a > b, '>=': a >= b }, operator);
}

function passes({ keyName, valueName, collection }: Loop, scope: Scope): Scope[] | Blank {
  const items = spelt(evaluate(collection, scope));
  if (items instanceof Blank) return items.derived;
  return membersOf(items).map(([key, value]) =>
    withNames(scope, { [keyName ?? valueName]: key, [valueName]: value }),
  );
}

const keyOf = (key: unknown): string => (key instanceof Blank ? key.text : asText(key));

function objectOf(entries: [unknown, unknown][]): Fields {
  return Object.fromEntries(entries.map(([key, value]) => [keyOf(key), value]));
}

function comprehend(node: Extract<Node, { kind: 'for' }>, scope: Scope): unknown {
  const all = passes(node, scope);
  if (all instanceof Blank) return all;
  const { key, value, condition, grouped } = node;
  const verdicts = all.map((pass) => (condition ? evaluate(condition, pass) : true));
  const undecided = verdicts.find((verdict) => verdict instanceof Blank);
  if (undecided) return undecided.derived;
  const kept = all.filter((_, index) => asBoolean(verdicts[index]));
  if (!key) return kept.map((pass) => evaluate(value, pass));
  const entries = kept.map((pass): [unknown, unknown] => [evaluate(key, pass), evaluate(value, pass)]);
  return grouped ? groupsOf(entries.map(([name, item]) => [keyOf(name), item])) : objectOf(entries);
}

export function renderTemplate(text: unknown, names: unknown, scope: Scope): unknown {
  if (text instanceof Blank) return text;
  if (names instanceof Blank) return names.derived;
  const alone = { ...scope, name: (one: string) => Blank.failed(one, 'is not passed to the template') };
  scope.budget.spend(asText(text).length);
  return joinParts([evaluate(parseTemplate(asText(text)), withNames(alone, asObject(names)))]);
}

/** The lines of a `.tfvars` file read as those of an object, with no names or functions to use. */
function decodeTfvars(text: unknown, scope: Scope): unknown {
  if (text instanceof Blank) return text.derived;
  scope.budget.spend(asText(text).length);
  const alone = { ...scope, constant: true, name: () => fail('allows no variables') };
  return evaluate(parseTemplate(`\${{\n${asText(text)}\n}}`), alone);
}

/** These hand on one of their arguments without looking inside it. */
const CHOOSING = ['try', 'can', 'coalesce'];

function apply(name: string, values: unknown[], scope: Scope): unknown {
  const [first, second] = values;
  if (name === 'templatefile') return renderTemplate(apply('file', [first], scope), spelt(second), scope);
  if (name === 'templatestring') return renderTemplate(first, spelt(second), scope);
  if (name === 'provider::terraform::decode_tfvars')
    return attempt('decode_tfvars()', () => decodeTfvars(first, scope));
  if (name === 'lookup' && first instanceof Namespace && !first.names) return member(first, second);
  const library = Object.hasOwn(scope.files, name)
    ? { strict: scope.files, arranging: {}, lenient: {} }
    : FUNCTIONS;
  return callFunction(library, name, CHOOSING.includes(name) ? values : values.map(spelt), scope.budget);
}

function call({ name: written, values, spread }: Extract<Node, { kind: 'call' }>, scope: Scope): unknown {
  if (scope.constant) fail('allows no functions');
  const name = written.replace(/^core::/, '');
  const inner = name === 'try' || name === 'can' ? { ...scope, tentative: true } : scope;
  const value = (node: Node): unknown => evaluateNode(node, inner);
  if (name === 'convert' && values[0]) return convert(value(values[0]), values[1], value);
  const given = values.map(value);
  const last = given.at(-1);
  if (spread && last instanceof Blank) return last.derived;
  return apply(name, spread ? [...given.slice(0, -1), ...asList(last)] : given, scope);
}

function compute(node: Node, scope: Scope): unknown {
  const value = (child: Node): unknown => evaluate(child, scope);
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'name':
      return scope.name(node.name);
    case 'template':
      // A lone `${...}` keeps its type.
      return node.items.length === 1 ? node.items.map(value)[0] : joinParts(node.items.map(value));
    case 'list':
      return node.items.map(value);
    case 'object':
      return objectOf(node.entries.map(([key, item]) => [value(key), value(item)]));
    case 'index': {
      const of = value(node.of);
      const item = of instanceof Blank && !scope.tentative ? of.item : undefined;
      return item ?? member(of, value(node.key));
    }
    case 'splat': {
      const of = value(node.of);
      if (of instanceof Blank) return of.holding(undefined);
      const items = Array.isArray(of) ? of : of === null ? [] : [of];
      return items.map((item) => node.keys.map(value).reduce(member, item));
    }
    case 'call':
      return call(node, scope);
    case 'operator':
      return operate(node.operator, ...scope.budget.charge([value(node.left), value(node.right)] as const));
    case 'if': {
      const condition = value(node.condition);
      return condition instanceof Blank
        ? condition.derived
        : value(asBoolean(condition) ? node.yes : node.no);
    }
    case 'for':
      return comprehend(node, scope);
    case 'repeat': {
      const all = passes(node, scope);
      return all instanceof Blank ? all : joinParts(all.map((pass) => evaluate(node.body, pass)));
    }
  }
}

function evaluate(node: Node, scope: Scope): unknown {
  scope.budget.spend(STEP_WORK);
  const result = compute(node, scope);
  // Looking something up makes nothing new.
  scope.budget.charge(node.kind === 'name' || node.kind === 'index' ? isScalar(result) && result : result);
  return result;
}

export function blocksOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** The blocks that one `dynamic` stands for, or one blank where they cannot be counted. */
function expand(name: string, block: unknown, scope: Scope): unknown[] {
  const collection = spelt(evaluateBody(at(block, 'for_each'), scope));
  if (collection instanceof Blank) return [collection.derived];
  const iterator = stringOf(at(block, 'iterator') ?? name).replace(/^\$\{(.*)\}$/, '$1');
  return blocksOf(
    attempt('for_each', () =>
      membersOf(collection).flatMap(([key, value]) =>
        blocksOf(evaluateBody(at(block, 'content'), withNames(scope, { [iterator]: { key, value } }))),
      ),
    ),
  );
}

function evaluateBlock(body: Fields, scope: Scope): Fields {
  const dynamic = blocksOf(body.dynamic).flatMap((blocks) => entriesAt(blocks));
  const fields = new Map(
    Object.entries(body)
      .filter(([key]) => key !== '//' && (key !== 'dynamic' || !dynamic.length))
      .map(([key, value]) => [stringOf(evaluateBody(key, scope)), evaluateBody(value, scope)]),
  );
  for (const [name, blocks] of dynamic) {
    const made = blocksOf(blocks).flatMap((block) => expand(name, block, scope));
    fields.set(name, [...blocksOf(fields.get(name)), ...made]);
  }
  return Object.fromEntries(fields);
}

/** The value of anything written in Terraform's JSON syntax. What cannot be worked out is a `Blank`. */
export function evaluateBody(value: unknown, scope: Scope): unknown {
  if (typeof value === 'string' && /[$%]\{/.test(value)) {
    scope.budget.spend(value.length);
    return scope.budget.charge(attempt('an expression', () => evaluate(parseTemplate(value), scope)));
  }
  scope.budget.charge(isScalar(value) && value);
  if (Array.isArray(value)) return value.map((item) => evaluateBody(item, scope));
  return isData(value) ? evaluateBlock(value, scope) : value;
}

export function evaluateNode(node: Node, scope: Scope): unknown {
  return attempt('an expression', () => evaluate(node, scope));
}
