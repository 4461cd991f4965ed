// ARM templates, as people write them, as Bicep builds them and as the portal exports them.
import { textAt } from '../../../core/plain-data.js';
import { isImported } from '../convert/assemble.js';
import { Blank, blankText, isData, stringOf } from '../convert/blank.js';
import { fieldAt, omit } from '../convert/conform.js';
import { INSTANCE_WORK, type Reading, reportTo, type Resource, switchedOff } from '../convert/model.js';
import { resourceId } from '../convert/resource-id.js';
import { declaredIn, DEPLOYMENTS, type Loops, TemplateScope } from './scope.js';

const TEMPLATE_ONLY = [
  'type',
  'name',
  'apiVersion',
  'dependsOn',
  'condition',
  'copy',
  'resources',
  'comments',
];

export function isArmParameters(json: unknown): boolean {
  const isDeclared = /deploymentParameters/i.test(textAt(json, '$schema') ?? '');
  const isBare =
    isData(json) &&
    'parameters' in json &&
    !['resources', '$schema', 'pool', 'job'].some((key) => key in json);
  return isDeclared || isBare;
}

/** One resource, cut out of its template. What Azure itself prints has an id. */
function isLoneResource(json: unknown): boolean {
  return !!textAt(json, 'apiVersion') && !!textAt(json, 'type')?.includes('/') && !fieldAt(json, 'id');
}

export function isArmTemplate(json: unknown): boolean {
  if (isLoneResource(json)) return true;
  const isDeclared = /deploymentTemplate/i.test(textAt(json, '$schema') ?? '');
  return isDeclared || declaredIn(json).some(([, resource]) => fieldAt(resource, 'apiVersion'));
}

interface Where {
  file: string;
  reading: Reading;
  scope: TemplateScope;
  loops: Loops;
  /** The resource that this one is written inside. */
  parent?: { type: string; names: string[] };
}

function readDeployment(resource: unknown, address: string, where: Where): Resource[] {
  const { scope, loops, reading, file } = where;
  const template = fieldAt(resource, 'properties', 'template');
  if (!isData(template)) {
    const report = reportTo(reading.notes, file, address);
    report('templateLink', 'is not followed. Import the linked template itself.');
    return [];
  }
  return readResources(template, { file, reading, ...scope.inside(resource, loops) });
}

function identify(resource: unknown, { scope, loops, parent }: Where): { type: string; names: string[] } {
  const type = stringOf(scope.evaluate(fieldAt(resource, 'type'), loops));
  const names = stringOf(scope.evaluate(fieldAt(resource, 'name'), loops) ?? blankText('name')).split('/');
  if (parent && !type.includes('.'))
    return { type: `${parent.type}/${type}`, names: [...parent.names, ...names] };
  // A name that is one blank stands for all its levels; the last level is the resource's own.
  const missing = Math.max(0, type.split('/').length - 1 - names.length);
  return { type, names: [...Array.from({ length: missing }, () => blankText("parent's name")), ...names] };
}

function readInstance(resource: unknown, symbol: string | undefined, where: Where): Resource[] {
  const { scope, loops, reading, file } = where;
  reading.budget.spend(INSTANCE_WORK);
  const { type, names } = identify(resource, where);
  const address = symbol ?? `${type.split('/').at(-1)}[${names.at(-1)}]`;
  const report = reportTo(reading.notes, file, address);
  const children = readResources(resource, { ...where, parent: { type, names } });
  const isDeployment = type.toLowerCase() === DEPLOYMENTS;
  if (!isData(resource) || fieldAt(resource, 'existing') === true) return children;
  if (!isDeployment && !isImported(type)) return [{ file, address, id: '', body: {} }, ...children];
  const condition = scope.evaluate(fieldAt(resource, 'condition'), loops);
  if (condition === false) {
    reading.notes.push(switchedOff(file, `${address}.condition`, 'is false'));
    return children;
  }
  if (condition instanceof Blank)
    report('condition', `cannot be resolved: ${condition.reason}. It is taken as true.`);
  if (isDeployment) return readDeployment(resource, address, where);
  const body = scope.evaluate(omit(resource, TEMPLATE_ONLY), loops);
  return [
    { file, address, id: resourceId(scope.place, type, names), body: isData(body) ? body : {} },
    ...children,
  ];
}

function holdsOurs(resource: unknown): boolean {
  const type = stringOf(fieldAt(resource, 'type')).toLowerCase();
  return isImported(type) || type === DEPLOYMENTS || type === 'pools';
}

function readResources(holder: unknown, where: Where): Resource[] {
  return declaredIn(holder).flatMap(([symbol, resource]) => {
    const loop = fieldAt(resource, 'copy');
    if (!isData(loop)) return readInstance(resource, symbol, where);
    const name = stringOf(fieldAt(loop, 'name'));
    const indexes = where.scope.indexes(loop, where.loops);
    if (indexes instanceof Blank) {
      const message = `cannot be resolved: ${indexes.reason}. The resource is imported once.`;
      reportTo(where.reading.notes, where.file, name)('copy.count', message);
    }
    if (Array.isArray(indexes) && !indexes.length && holdsOurs(resource))
      where.reading.notes.push(switchedOff(where.file, `${name}.copy.count`, 'is 0'));
    return (indexes instanceof Blank ? [indexes] : indexes).flatMap((index) => {
      const loops = new Map([...where.loops, ['', index], [name.toLowerCase(), index]]);
      return readInstance(resource, symbol, { ...where, loops });
    });
  });
}

export function readArmTemplate(
  file: string,
  json: unknown,
  parameterFiles: unknown[],
  reading: Reading,
): Resource[] {
  const template = isLoneResource(json) ? { resources: [json] } : json;
  const given = parameterFiles.map((parameters) => fieldAt(parameters, 'parameters'));
  const scope = new TemplateScope(template, given, { file, reading });
  return readResources(template, { file, reading, scope, loops: new Map() });
}
