// What the expressions of one template can see.
import { entriesAt, listAt } from '../../../core/plain-data.js';
import { Blank, isData, isScalar, mapValues, stringOf } from '../convert/blank.js';
import { fieldAt } from '../convert/conform.js';
import { asBoolean, asNumber, TooMuchError } from '../convert/conversions.js';
import { type Budget, type Place, type Reading, reportTo, STEP_WORK } from '../convert/model.js';
import { attempt, callFunction, sequence } from '../convert/operations.js';
import { evaluateText } from './expression.js';
import { FUNCTIONS } from './functions.js';
import type { Lambda } from './lambdas.js';
import { ENVIRONMENT, placeFunction } from './places.js';
import { isSecure, resolveType, withoutSecureParts } from './types.js';

/** The index of each `copy` loop that we are in, by its name in lower case. A resource's loop is also `''`. */
export type Loops = ReadonlyMap<string, number | Blank>;

export const DEPLOYMENTS = 'microsoft.resources/deployments';
const MAX_CALL_DEPTH = 50;

interface Surroundings {
  file: string;
  reading: Reading;
  /** Finds the expressions in a string, where that is not as ARM does it. */
  evaluateText?: typeof evaluateText;
  /** How many of the template's own functions are under way. */
  depth?: number;
}

export class TemplateScope {
  readonly place: Place;
  private readonly budget: Budget;
  private readonly known = new Map<string, unknown>();
  /** The variables of the lambdas that are running. */
  private bound: ReadonlyMap<string, unknown> = new Map();

  constructor(
    private readonly template: unknown,
    /** The `parameters` of parameter files or of an enclosing deployment; the last wins. */
    private readonly given: readonly unknown[],
    private readonly around: Surroundings,
  ) {
    this.place = around.reading.place;
    this.budget = around.reading.budget;
  }

  /** What the template inside a deployment sees. A module of Bicep's is such a deployment. */
  inside(deployment: unknown, loops: Loops): { scope: TemplateScope; loops: Loops } {
    const part = (name: string): string | undefined =>
      stringOf(this.evaluate(fieldAt(deployment, name), loops) ?? '') || undefined;
    const place = {
      subscription: part('subscriptionId') ?? this.place.subscription,
      resourceGroup: part('resourceGroup') ?? this.place.resourceGroup,
    };
    const around = { ...this.around, reading: { ...this.around.reading, place } };
    const properties = fieldAt(deployment, 'properties');
    const usual = fieldAt(this.template, 'languageVersion') === '2.0' ? 'inner' : 'outer';
    if (!/^inner$/i.test(stringOf(fieldAt(properties, 'expressionEvaluationOptions', 'scope') ?? usual)))
      return { scope: new TemplateScope(this.template, this.given, around), loops };
    const given = this.evaluate(fieldAt(properties, 'parameters'), loops);
    return { scope: new TemplateScope(fieldAt(properties, 'template'), [given], around), loops: new Map() };
  }

  /** The value of any part of the template. What cannot be worked out is a `Blank`. */
  evaluate(value: unknown, loops: Loops = new Map()): unknown {
    if (typeof value === 'string') {
      const read = this.around.evaluateText ?? evaluateText;
      if (value.includes('[')) this.budget.spend(value.length / 2);
      return this.budget.charge(read(value, (name, values) => this.call(name, values, loops)));
    }
    this.budget.charge(isScalar(value));
    if (Array.isArray(value)) return value.map((item) => this.evaluate(item, loops));
    if (!isData(value)) return value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) =>
        key === 'copy' && Array.isArray(item)
          ? item.map((loop) => [stringOf(fieldAt(loop, 'name')), this.repeat(loop, loops)])
          : [[stringOf(this.evaluate(key, loops)), this.evaluate(item, loops)]],
      ),
    );
  }

  /** The indexes that a `copy` goes through. */
  indexes(loop: unknown, loops: Loops): number[] | Blank {
    const count = this.evaluate(fieldAt(loop, 'count'), loops);
    return count instanceof Blank
      ? count.derived
      : (attempt('copy', () => sequence(0, asNumber(count))) as number[]);
  }

  private repeat(loop: unknown, loops: Loops): unknown {
    const indexes = this.indexes(loop, loops);
    if (indexes instanceof Blank) return indexes;
    const name = stringOf(fieldAt(loop, 'name')).toLowerCase();
    return indexes.map((index) =>
      this.evaluate(fieldAt(loop, 'input'), new Map([['', index], ...loops, [name, index]])),
    );
  }

  private once(what: string, work: () => unknown): unknown {
    const key = what.toLowerCase();
    if (!this.known.has(key)) {
      this.known.set(key, Blank.unknown(what, 'depends on itself'));
      this.known.set(key, work());
    }
    return this.known.get(key);
  }

  private parameter(name: string, what: string): unknown {
    const declaration = resolveType(this.template, fieldAt(this.template, 'parameters', name));
    const given = this.given
      .map((values) => (values instanceof Blank ? values.derived : fieldAt(values, name)))
      .findLast((one) => one !== undefined);
    if (isSecure(declaration) || fieldAt(given, 'reference')) return Blank.secret(what);
    if (given instanceof Blank) return given;
    const value = fieldAt(given, 'value') ?? this.evaluate(fieldAt(declaration, 'defaultValue'));
    // A null for a number of nodes must not pass for none.
    const isNoNumber = value === null && /^int$/i.test(stringOf(fieldAt(declaration, 'type')));
    if (value !== undefined && !isNoNumber)
      return withoutSecureParts(this.template, declaration, value, what);
    return fieldAt(declaration, 'nullable') === true
      ? null
      : Blank.unknown(what, 'has no default; add a parameter file');
  }

  private variable(name: string, what: string): unknown {
    const variables = fieldAt(this.template, 'variables');
    const loop = listAt(variables, 'copy').find(
      (one) => stringOf(fieldAt(one, 'name')).toLowerCase() === name.toLowerCase(),
    );
    const value = loop ? this.repeat(loop, new Map()) : this.evaluate(fieldAt(variables, name));
    return value === undefined ? Blank.failed(what, 'is not declared') : value;
  }

  private lambda(parts: (() => unknown)[]): Lambda {
    const names = parts.slice(0, -1).map((name) => stringOf(name()).toLowerCase());
    const outer = this.bound;
    return (...values) => {
      this.budget.spend(STEP_WORK * (1 + outer.size));
      const before = this.bound;
      this.bound = new Map([...outer, ...names.map((name, index) => [name, values[index]] as const)]);
      try {
        return this.budget.charge(parts.at(-1)?.());
      } finally {
        this.bound = before;
      }
    };
  }

  /** `namespace.name(...)`, from the template's `functions`. */
  private userFunction(name: string, values: unknown[]): unknown {
    const dot = name.lastIndexOf('.');
    const member = listAt(fieldAt(this.template, 'functions'))
      .filter((group) => stringOf(fieldAt(group, 'namespace')).toLowerCase() === name.slice(0, dot))
      .map((group) => fieldAt(group, 'members', name.slice(dot + 1)))
      .find(isData);
    if (!member) return Blank.failed(`${name}()`, 'is not declared');
    const depth = (this.around.depth ?? 0) + 1;
    if (depth > MAX_CALL_DEPTH)
      throw new TooMuchError(`calls functions deeper than the limit of ${MAX_CALL_DEPTH}`);
    this.budget.spend(10 * STEP_WORK);
    const declared = listAt(fieldAt(member, 'parameters')).map(
      (one) => [stringOf(fieldAt(one, 'name')), one] as const,
    );
    const template = {
      parameters: Object.fromEntries(declared),
      variables: fieldAt(this.template, 'variables'),
      functions: fieldAt(this.template, 'functions'),
      definitions: fieldAt(this.template, 'definitions'),
    };
    const given = Object.fromEntries(declared.map(([key], index) => [key, { value: values[index] }]));
    const scope = new TemplateScope(template, [given], { ...this.around, depth });
    const output = fieldAt(member, 'output');
    return withoutSecureParts(template, output, scope.evaluate(fieldAt(output, 'value')), `${name}()`);
  }

  /** Of all that `reference()` can name, only the outputs of a deployment inside this template are known. */
  private reference(target: unknown): unknown {
    const wanted = stringOf(target).replace(/^.*\/Microsoft\.Resources\/deployments\//i, '');
    // Names that are not wholly known may look alike, and then none can be told to be the one.
    const [deployment, ...alike] = declaredIn(this.template)
      .filter(
        ([symbol, resource]) =>
          stringOf(fieldAt(resource, 'type')).toLowerCase() === DEPLOYMENTS &&
          (symbol === wanted || stringOf(this.evaluate(fieldAt(resource, 'name'))) === wanted),
      )
      .map(([, resource]) => resource)
      .filter(
        (resource, _, all) => all.length === 1 || this.evaluate(fieldAt(resource, 'condition')) !== false,
      );
    const template = fieldAt(deployment, 'properties', 'template');
    const outputs = fieldAt(template, 'outputs');
    if (!isData(outputs) || fieldAt(deployment, 'copy') || alike.length > 0)
      return Blank.unknown('reference()', 'is known only to Azure');
    const { scope } = this.inside(deployment, new Map());
    const valueOf = (output: unknown, name: string): unknown => {
      const loop = fieldAt(output, 'copy');
      const value = loop ? scope.repeat(loop, new Map()) : scope.evaluate(fieldAt(output, 'value'));
      return withoutSecureParts(template, output, value, name);
    };
    return { outputs: mapValues(outputs, (output, name) => ({ value: valueOf(output, name) })) };
  }

  private call(name: string, lazy: (() => unknown)[], loops: Loops): unknown {
    this.budget.spend(STEP_WORK);
    if (name === 'lambda') return this.lambda(lazy);
    if (name === 'if') {
      const condition = lazy[0]?.();
      return condition instanceof Blank ? condition.derived : lazy[asBoolean(condition) ? 1 : 2]?.();
    }
    if (name.includes('.'))
      return this.userFunction(
        name,
        lazy.map((value) => value()),
      );
    if (name.startsWith('list')) return Blank.secret(`${name}()`);
    const values = lazy.map((value) => value());
    const [first] = values;
    switch (name) {
      case 'parameters':
      case 'variables': {
        if (first instanceof Blank) return first.derived;
        const [key, what] = [stringOf(first), `${name}('${stringOf(first)}')`];
        return this.once(what, () =>
          name === 'parameters' ? this.parameter(key, what) : this.variable(key, what),
        );
      }
      case 'copyindex': {
        const index = loops.get(typeof first === 'string' ? first.toLowerCase() : '');
        const offset = values.find((value) => typeof value === 'number') ?? 0;
        return typeof index === 'number'
          ? index + offset
          : (index ?? Blank.failed('copyIndex()', 'is outside a loop'));
      }
      case 'lambdavariables': {
        const key = stringOf(first).toLowerCase();
        return this.bound.has(key)
          ? this.bound.get(key)
          : Blank.failed('lambdaVariables()', 'is outside its lambda');
      }
      case 'reference':
        return this.once(`reference('${stringOf(first)}')`, () => this.reference(first));
      case 'environment':
        return this.once('environment()', () => {
          const { file, reading } = this.around;
          reportTo(reading.notes, file)('environment()', "is taken to be Azure's public cloud.");
          return ENVIRONMENT;
        });
      default:
        return (
          placeFunction(name, values, this.place) ??
          this.budget.charge(callFunction(FUNCTIONS, name, values, this.budget))
        );
    }
  }
}

/** A template's resources with their symbolic names, which templates have from language version 2.0. */
export function declaredIn(holder: unknown): [string | undefined, unknown][] {
  const resources = fieldAt(holder, 'resources');
  return Array.isArray(resources) ? resources.map((resource) => [undefined, resource]) : entriesAt(resources);
}
