import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { InputError } from '../../../src/core/errors.js';
import { FUNCTIONS as ARM } from '../../../src/tools/import/arm/functions.js';
import { renderConfig } from '../../../src/tools/import/index.js';
import { FUNCTIONS as TERRAFORM } from '../../../src/tools/import/terraform/functions/index.js';
import { damagedJson, damagedText, FUZZ_TIMEOUT, fuzzRuns } from '../../support/fuzz.js';
import { fixture, imported, SAME_POOL } from './support.js';

vi.setConfig({ testTimeout: FUZZ_TIMEOUT });

/** All that was printed. The import gives a config that its YAML states exactly, or else a plain error. */
async function survives(path, text) {
  const result = await imported({ [path]: text }).catch((error) => {
    if (!(error instanceof InputError)) throw error;
    return error.message;
  });
  if (typeof result === 'string') return result;
  // JSON has no -0.
  const stated = parse(renderConfig(result.config), (_, value) => (value === 0 ? 0 : value));
  expect(stated).toEqual(JSON.parse(JSON.stringify(result.config)));
  return result.printed;
}

const textOf = (name) => fixture(`same-pool/${name}`).text;
const JSON_FILES = Object.values(SAME_POOL)
  .slice(1)
  .map(([name]) => name);

it.each(JSON_FILES)(
  '%s gives a config or a plain error, and no secret, whatever value is changed',
  (name) => {
    // The name of a variable is all that marks its value as secret.
    const text = textOf(name)
      .replace(/^\/\/.*/, '')
      .replaceAll('hunter2-env', 'x');
    const expressions = ['${', '${a[}', '[f(]', "[parameters('x')]"];
    const texts = damagedJson(JSON.parse(text), expressions, (holder) => holder.type !== 'securestring');
    const property = fc.asyncProperty(texts, async (damaged) => {
      expect(await survives(name, damaged)).not.toContain('hunter2');
    });
    return fc.assert(property, fuzzRuns(10));
  },
);

it.each([
  ['terraform/main.tf', ['', '"', '${', '[0]', '.a', '-', '?']],
  ['template.json', ['', '"', ',', '/*', '//', '\n', '\\', ']', '{']],
])('%s gives a config or a plain error, wherever its text is cut', (name, pieces) => {
  const property = fc.asyncProperty(damagedText(textOf(name), pieces), async (text) => {
    await survives(name, text);
  });
  return fc.assert(property, fuzzRuns(30));
});

/** Calls of the library's functions, and `forms` with an expression in place of each `@`, of any types. */
function expressions(library, leaves, forms) {
  const names = Object.values(library).flatMap(Object.keys);
  const { expression } = fc.letrec((tie) => {
    const parts = (minLength) => fc.array(tie('expression'), { minLength, maxLength: 3 });
    const call = fc.tuple(fc.constantFrom(...names, 'constructor'), parts(0));
    return {
      expression: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(...leaves),
        call.map(([name, values]) => `${name}(${values.join(', ')})`),
        fc.tuple(fc.constantFrom(...forms), parts(3)).map(([form, values]) => {
          const left = [...values];
          return form.replaceAll('@', () => left.pop());
        }),
      ),
    };
  });
  return fc.tuple(expression, fc.constantFrom('name', 'count', 'text', 'data'));
}

const poolWith = (text, data) => ({
  displayName: text,
  deploymentConfiguration: { virtualMachineConfiguration: { extensions: [{ settings: { data } }] } },
});

const terraformFile = ([expression, where]) => {
  const { name = 'p', count = 1, text, data } = { [where]: `\${${expression}}` };
  const type = 'Microsoft.Batch/batchAccounts/pools@2024-02-01';
  return {
    variable: { unset: {}, secret: { sensitive: true } },
    locals: { odd: { toString: 1, list: [1, 'a', null] } },
    resource: { azapi_resource: { p: { type, name, count, body: { properties: poolWith(text, data) } } } },
  };
};
const TERRAFORM_LEAVES =
  '0 -1 0.5 1e308 "" "%d-%s" "__proto__" true null [] ["a"] {} var var.unset var.secret local.odd local.odd.list azapi_resource.p';
const TERRAFORM_FORMS = [
  ...['+', '/', '%', '<', '==', '&&'].map((operator) => `(@ ${operator} @)`),
  ...['(@ ? @ : @)', '(@)[@]', '(@).constructor', '(@)[*].id', '[@, @]', '{(@) = @}', '"a${@}"', 'max(@...)'],
  ...['[for k, v in @ : v if @]', '{for k, v in @ : @ => v...}', '"%{for v in @}${v}%{endfor}"'],
];

const armFile = ([expression, where]) => {
  const { name = 'a/p', count = 1, text, data } = { [where]: `[${expression}]` };
  const type = 'Microsoft.Batch/batchAccounts/pools';
  return {
    parameters: { unset: { type: 'string' }, secret: { type: 'securestring' } },
    variables: { odd: { toString: 1, list: [1, 'a', null] } },
    resources: [
      { type, apiVersion: '1', name, copy: { name: 'c', count }, properties: poolWith(text, data) },
    ],
  };
};
const ARM_LEAVES =
  "0 -1 99999999999 '' '{0}-{1:D2}' '__proto__' true() null() createArray() parameters('unset') parameters('secret') variables('odd') variables('odd').list resourceGroup() copyIndex()";
const ARM_FORMS = ['if(@, @, @)', 'variables(@)', "variables('odd')[@]", 'resourceId(@, @)', 'copyIndex(@)'];

it.each([
  [
    'Terraform',
    'main.tf.json',
    terraformFile,
    expressions(TERRAFORM, TERRAFORM_LEAVES.split(' '), TERRAFORM_FORMS),
  ],
  ['ARM', 'template.json', armFile, expressions(ARM, ARM_LEAVES.split(' '), ARM_FORMS)],
])('any %s expression gives a value, a blank or a limit', (_, path, fileWith, cases) => {
  const property = fc.asyncProperty(cases, async (given) => {
    const printed = await survives(path, fileWith(given));
    // A count may be 0.
    if (given[1] !== 'count') expect(printed).toMatch(/mode: observe|the limit of/);
  });
  return fc.assert(property, fuzzRuns(100));
});
