// Template expressions as Resource Manager runs them: with real values, and failing on any gap.
import { createHash } from 'node:crypto';
import { CLOUDS } from '../../../../azure/cloud.js';
import { templateGuid } from '../../../../azure/template-guid.js';
import { at, entriesAt, isFields, listAt } from '../../../../core/plain-data.js';
import { evaluateText } from '../../../import/arm/expression.js';
import { FUNCTIONS } from '../../../import/arm/functions.js';
import { Blank } from '../../../import/convert/blank.js';
import { callFunction } from '../../../import/convert/operations.js';
import { ArmError } from '../kit.js';

export interface Place {
  subscription: string;
  /** Absent in a deployment to a subscription. */
  group?: string;
  deployment: string;
}

interface Surroundings {
  place: Place;
  parameter(name: string): unknown;
  variable(name: string): unknown;
  reference(nameOrId: string, full: boolean): unknown;
}

/** Lambdas' variables by name, and the indexes of loops under `copy:<name>`. */
export type Bindings = ReadonlyMap<string, unknown>;

const TENANT_ID = '00000000-0000-4000-8000-00000000000a';

export function invalidTemplate(message: string): ArmError {
  return new ArmError(400, 'InvalidTemplate', message);
}

const digest = (values: unknown[]): string => createHash('sha256').update(values.join('-')).digest('hex');

export function idOf(scope: string, type: string, names: readonly string[]): string {
  const [provider, ...types] = type.split('/');
  if (types.length !== names.length)
    throw invalidTemplate(`The name ${names.join('/')} does not fit ${type}.`);
  return `${scope}/providers/${provider}/${types.map((part, index) => `${part}/${names[index]}`).join('/')}`;
}

export function scopeOf({ subscription, group }: Place): string {
  return `/subscriptions/${subscription}${group ? `/resourceGroups/${group}` : ''}`;
}

function cidrSubnet(network: string, length: number, index: number): string {
  const start = network.split(/[./]/, 4).reduce((sum, part) => sum * 256 + Number(part), 0);
  const address = start + index * 2 ** (32 - length);
  return `${[24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.')}/${length}`;
}

function settled(value: unknown): unknown {
  if (value instanceof Blank) throw invalidTemplate(`In the template, ${value.reason}.`);
  return value;
}

export class Evaluator {
  private bindings: Bindings = new Map();

  constructor(private readonly around: Surroundings) {}

  evaluate(value: unknown, bindings: Bindings = new Map()): unknown {
    if (typeof value === 'string')
      return this.with(bindings, () => settled(evaluateText(value, (name, lazy) => this.call(name, lazy))));
    if (Array.isArray(value)) return value.map((item) => this.evaluate(item, bindings));
    if (!isFields(value)) return value;
    return Object.fromEntries(
      entriesAt(value).flatMap(([key, item]) =>
        key === 'copy'
          ? listAt(item).map((loop) => [
              at(loop, 'name'),
              this.rounds(loop, bindings).map((round) => this.evaluate(at(loop, 'input'), round)),
            ])
          : [[this.evaluate(key, bindings), this.evaluate(item, bindings)]],
      ),
    );
  }

  /** The bindings for each round of a `copy`. */
  rounds(loop: unknown, outer: Bindings = new Map()): Bindings[] {
    const length = Number(this.evaluate(at(loop, 'count'), outer));
    if (length > 800) throw invalidTemplate('A copy loop can have at most 800 rounds.');
    const name = `copy:${String(at(loop, 'name'))}`;
    return Array.from({ length }, (_, index) => new Map([['copy:', index], ...outer, [name, index]]));
  }

  private with<T>(bindings: Bindings, work: () => T): T {
    const outer = this.bindings;
    this.bindings = bindings;
    try {
      return work();
    } finally {
      this.bindings = outer;
    }
  }

  private call(name: string, lazy: (() => unknown)[]): unknown {
    const argument = (index: number): unknown => settled(lazy[index]?.());
    if (name === 'if') return argument(argument(0) ? 1 : 2);
    if (name === 'lambda') {
      const outer = this.bindings;
      return (item: unknown) =>
        this.with(new Map([...outer, [String(argument(0)), item]]), () => argument(1));
    }
    return settled(this.apply(name, [...lazy.keys()].map(argument)));
  }

  private apply(name: string, values: unknown[]): unknown {
    const { place } = this.around;
    const [first = '', ...rest] = values.map((value) => (typeof value === 'string' ? value : ''));
    const { subscription } = place;
    switch (name) {
      case 'parameters':
        return this.around.parameter(first);
      case 'variables':
        return this.around.variable(first);
      case 'reference':
        return this.around.reference(first, values[2] === 'full');
      case 'lambdavariables':
        return this.bindings.get(first);
      case 'copyindex':
        return this.bindings.get(`copy:${first}`);
      case 'map':
      case 'filter':
        return listAt(values[0])[name](values[1] as (item: unknown) => boolean);
      case 'tryget':
        return at(values[0], ...(values.slice(1) as string[])) ?? null;
      case 'uniquestring':
        return digest(values).slice(0, 13);
      case 'guid':
        return templateGuid(...values);
      case 'cidrsubnet':
        return cidrSubnet(first, Number(values[1]), Number(values[2]));
      case 'resourceid':
        return idOf(scopeOf(place), first, rest);
      case 'subscriptionresourceid':
        return idOf(`/subscriptions/${subscription}`, first, rest);
      case 'extensionresourceid':
        return idOf(first, rest[0] ?? '', rest.slice(1));
      case 'subscription':
        return { id: `/subscriptions/${subscription}`, subscriptionId: subscription };
      case 'resourcegroup':
        if (!place.group) throw invalidTemplate('resourceGroup() is not expected at this location.');
        return { id: scopeOf(place), name: place.group };
      case 'deployment':
        return { name: place.deployment, location: 'westeurope' };
      case 'tenant':
        return { tenantId: TENANT_ID };
      case 'environment':
        return {
          name: 'AzureCloud',
          authentication: { loginEndpoint: `${CLOUDS.public.authorityHost}/` },
          suffixes: { storage: CLOUDS.public.storageSuffix },
        };
      default:
        return callFunction(FUNCTIONS, name, values);
    }
  }
}
