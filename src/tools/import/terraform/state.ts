// `terraform show -json` of a plan or of state, and the state file itself.
import { InputError } from '../../../core/errors.js';
import { at, entriesAt, isFields, listAt, textAt } from '../../../core/plain-data.js';
import { Blank, isData, isUnset, mapValues, stringOf } from '../convert/blank.js';
import { omit } from '../convert/conform.js';
import type { Reading, Resource } from '../convert/model.js';
import { fromTerraform } from './resources.js';

interface Stored {
  address: string;
  type: string;
  values: unknown;
}

export function isTerraformState(json: unknown): boolean {
  const has = (key: string): boolean => at(json, key) !== undefined;
  const isRaw = has('version') && listAt(json, 'resources').some((one) => at(one, 'instances'));
  return isRaw || ['terraform_version', 'format_version', 'planned_values', 'lineage'].some(has);
}

/** Lays a tree of `true` marks, as Terraform writes for unknown and sensitive values, over the values. */
function marked(value: unknown, marks: unknown, mark: (value: unknown) => unknown): unknown {
  if (marks === true) return mark(value);
  if (Array.isArray(marks) && Array.isArray(value)) {
    const length = Math.max(marks.length, value.length);
    return Array.from({ length }, (_, index) => marked(value[index], marks[index], mark));
  }
  if (!isFields(marks) || !isData(value)) return value;
  const changed = entriesAt(marks).map(([key, inner]) => [key, marked(at(value, key), inner, mark)]);
  return { ...value, ...Object.fromEntries(changed) };
}

const asSecret = (value: unknown): unknown => (isUnset(value) ? value : Blank.secret('the value'));
const asUnknown = (): Blank => Blank.unknown('the value', 'is known only after apply');

/** A plan calls these unknown wherever the code leaves them out, since the provider then reads Azure's default. */
const LEFT_TO_AZURE = ['task_scheduling_policy', 'source_port_ranges'];

function unknownMarks(marks: unknown): unknown {
  if (Array.isArray(marks)) return marks.map(unknownMarks);
  return isFields(marks) ? mapValues(omit(marks, LEFT_TO_AZURE), unknownMarks) : marks;
}

function shownResources(module: unknown): unknown[] {
  return [...listAt(module, 'resources'), ...listAt(module, 'child_modules').flatMap(shownResources)];
}

function fromShow(json: unknown): Stored[] {
  const changes = new Map(
    listAt(json, 'resource_changes').map((one) => [at(one, 'address'), at(one, 'change')]),
  );
  const root = at(json, 'planned_values', 'root_module') ?? at(json, 'values', 'root_module');
  return shownResources(root)
    .filter((resource) => at(resource, 'mode') !== 'data')
    .map((resource) => {
      const type = textAt(resource, 'type') ?? '';
      const change = changes.get(at(resource, 'address'));
      const known = marked(at(resource, 'values'), unknownMarks(at(change, 'after_unknown')), asUnknown);
      const secrets = [at(resource, 'sensitive_values'), at(change, 'after_sensitive')];
      const values = secrets.reduce((value, marks) => marked(value, marks, asSecret), known);
      return { address: textAt(resource, 'address') ?? type, type, values };
    });
}

/** The state file lists each sensitive value as a path of steps. */
function hide(value: unknown, steps: unknown[]): unknown {
  if (!steps.length) return asSecret(value);
  const [step, ...rest] = steps;
  const key = stringOf(at(step, 'value', 'value') ?? at(step, 'value'));
  if (Array.isArray(value))
    return value.map((item, index) => (String(index) === key ? hide(item, rest) : item));
  return isData(value) && Object.hasOwn(value, key) ? { ...value, [key]: hide(value[key], rest) } : value;
}

function fromRawState(json: unknown): Stored[] {
  return listAt(json, 'resources')
    .filter((resource) => at(resource, 'mode') !== 'data')
    .flatMap((resource) => {
      const type = textAt(resource, 'type') ?? '';
      const name = [textAt(resource, 'module'), type, textAt(resource, 'name')].filter(Boolean).join('.');
      const current = listAt(resource, 'instances').filter((instance) => !at(instance, 'deposed'));
      return current.map((instance) => {
        const key = at(instance, 'index_key');
        const paths = listAt(instance, 'sensitive_attributes').filter(Array.isArray);
        const values = paths.reduce<unknown>(hide, at(instance, 'attributes'));
        return { address: key === undefined ? name : `${name}[${JSON.stringify(key)}]`, type, values };
      });
    });
}

/** The state file keeps a value of no fixed type, such as azapi's `body`, beside its type. */
function withPlainBody(values: unknown): unknown {
  const body = at(values, 'body', 'type') && at(values, 'body', 'value');
  return body && isData(values) ? { ...values, body } : values;
}

export function readTerraformState(file: string, json: unknown, reading: Reading): Resource[] {
  if (at(json, 'modules')) {
    throw new InputError(
      `${file} is state from before Terraform 0.12. Import the output of \`terraform show -json\`.`,
    );
  }
  const provider = at(json, 'configuration', 'provider_config', 'azurerm', 'expressions');
  const subscription = textAt(provider, 'subscription_id', 'constant_value') ?? reading.place.subscription;
  const here = { ...reading, place: { ...reading.place, subscription } };
  return [...fromShow(json), ...fromRawState(json)].flatMap((stored) => {
    const values = withPlainBody(stored.values);
    return fromTerraform({ ...stored, file, values: isData(values) ? values : {} }, here);
  });
}
