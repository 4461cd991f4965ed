// The functions that providers bring: Terraform's own, azurerm's, and those of azapi that make ids.
import { AZURERM_TYPES } from '../../convert/azurerm-types.js';
import { Blank, blankIn, hasBlank, isData, sortedEntries } from '../../convert/blank.js';
import { asList, asObject, asText, fail } from '../../convert/conversions.js';
import type { Operations } from '../../convert/operations.js';
import { isGroupType, resourceId } from '../../convert/resource-id.js';

const IDENTIFIER = /^[\p{L}_][\p{L}\d_-]*$/u;

const quoted = (text: string): string => JSON.stringify(text).replace(/([$%])\{/g, '$1$1{');

/** As `terraform fmt` lays them out: `=` lines up through each run of values that take one line. */
function assignments(value: unknown, indent: string): string {
  const runs: [string, string][][] = [[]];
  for (const [key, item] of sortedEntries(asObject(value))) {
    const line: [string, string] = [IDENTIFIER.test(key) ? key : quoted(key), encodeHcl(item, indent)];
    if (line[1].includes('\n')) runs.push([line], []);
    else runs.at(-1)?.push(line);
  }
  const lines = runs.flatMap((run) => {
    const width = run.reduce((widest, [key]) => Math.max(widest, key.length), 0);
    return run.map(([key, text]) => `${indent}${key.padEnd(width)} = ${text}\n`);
  });
  return lines.join('');
}

function encodeHcl(value: unknown, indent = ''): string {
  if (Array.isArray(value)) return `[${value.map((item) => encodeHcl(item, indent)).join(', ')}]`;
  if (!isData(value)) return typeof value === 'string' ? quoted(value) : String(value);
  return Object.keys(value).length ? `{\n${assignments(value, `${indent}  `)}${indent}}` : '{}';
}

const TYPE_WORDS = [...AZURERM_TYPES.values()].flatMap(([type = '']) => type.split('/'));

const SPELLINGS = new Map(
  ['subscriptions', 'resourceGroups', 'providers', ...TYPE_WORDS].map((word) => [word.toLowerCase(), word]),
);

const spelling = (word: string): string => SPELLINGS.get(word.toLowerCase()) ?? word;

type Step = [kind: string, name: string];

/** An id as pairs. A kind that we do not know keeps its letter case, which Azure ignores. */
function stepsOf(id: string): Step[] {
  if (!/^(\/[^/]+\/[^/]+)+$/.test(id)) fail('needs a resource id');
  return [...id.matchAll(/\/([^/]+)\/([^/]+)/g)].map(([, written = '', name = '']) => {
    const kind = spelling(written);
    return [kind, kind === 'providers' ? spelling(name) : name];
  });
}

const pathOf = (steps: Step[]): string => steps.map((step) => `/${step.join('/')}`).join('');

const isProvider = ([kind]: Step): boolean => kind === 'providers';

/** The known parts of an id are of use even while another, often the subscription, is blank. */
function parseResourceId(id: unknown): unknown {
  if (id instanceof Blank && !/^\/subscriptions(\/[^/]+\/[^/]+)*\/[^/]+$/i.test(id.text)) return id.derived;
  const known = (text = ''): unknown => (id instanceof Blank && hasBlank(text) ? id.within(text) : text);
  const steps = stepsOf(id instanceof Blank ? id.text : asText(id));
  const last = steps.findLastIndex(isProvider);
  const isScoped = last > steps.findIndex(isProvider);
  const home = new Map(isScoped ? [] : steps.slice(0, last < 0 ? undefined : last));
  const own = steps.slice(last < 0 ? -1 : last + 1);
  const provider = steps[last]?.[1] ?? '';
  return {
    subscription_id: known(home.get('subscriptions')),
    resource_group_name: known(home.get('resourceGroups')),
    resource_scope: known(isScoped ? pathOf(steps.slice(0, last)) : ''),
    resource_provider: provider,
    resource_type: own.at(-1)?.[0] ?? '',
    full_resource_type: [provider, ...own.map(([kind]) => kind)].join('/'),
    resource_name: known(provider && own.at(-1)?.[1]),
    parent_resources: Object.fromEntries(own.slice(0, -1).map(([kind, name]) => [kind, known(name)])),
  };
}

const textOf = (value: unknown): string => (value instanceof Blank ? value.text : asText(value));

function buildResourceId(parent: unknown, type: unknown, name: unknown): unknown {
  if (type instanceof Blank) return type.derived;
  const [provider = '', ...levels] = asText(type).replace(/@.*/, '').split('/');
  const middle = levels.length > 1 || isGroupType(asText(type)) ? '' : `/providers/${provider}`;
  const id = `${textOf(parent).replace(/\/$/, '')}${middle}/${levels.at(-1) ?? ''}/${textOf(name)}`;
  return blankIn([parent, name])?.within(id) ?? id;
}

function idInGroup(subscription: unknown, group: unknown, type: unknown, names: unknown): unknown {
  const unknown = [type, names].find((value) => value instanceof Blank);
  if (unknown) return unknown.derived;
  const place = { subscription: textOf(subscription), resourceGroup: textOf(group) };
  const id = resourceId(place, asText(type).replace(/@.*/, ''), asList(names).map(textOf));
  return blankIn([subscription, group, names])?.within(id) ?? id;
}

export const HCL_ENCODINGS: Operations = {
  'provider::terraform::encode_expr': (value) => encodeHcl(value),
  'provider::terraform::encode_tfvars': (values) =>
    Object.keys(asObject(values)).every((name) => IDENTIFIER.test(name))
      ? assignments(values, '')
      : fail('needs keys that can name variables'),
};

/** These carry blanks through. */
export const RESOURCE_IDS: Operations = {
  'provider::azurerm::parse_resource_id': parseResourceId,
  'provider::azurerm::normalise_resource_id': (id) =>
    id instanceof Blank ? id : pathOf(stepsOf(asText(id))),
  'provider::azapi::build_resource_id': buildResourceId,
  'provider::azapi::resource_group_resource_id': idInGroup,
};
