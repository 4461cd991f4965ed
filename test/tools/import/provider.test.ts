// Against what the real azurerm provider wrote. `npm run terraform:record` and `terraform:trial` write it again.
import { describe, expect, it } from 'vitest';
import { errorsOnceFilled, fixture, imported, PLACE } from './support.js';

function samplesOf(type): [string[], unknown][] {
  if (type === 'string') return [[[], '1-7']];
  if (type === 'number') return [[[], 7]];
  if (type === 'bool') return [[[], true]];
  const [kind, inner] = type;
  if (kind === 'object')
    return fieldsOf({
      attributes: Object.fromEntries(Object.entries(inner).map(([name, one]) => [name, { type: one }])),
    });
  return samplesOf(inner).map(([path, value]) => [path, kind === 'map' ? { a: value } : [value]]);
}

/** Each field's path, with a block that sets that field alone. */
function fieldsOf({ attributes = {}, block_types: blocks = {} }): [string[], unknown][] {
  const within = (name, samples, wrap) =>
    samples.map(([path, value]) => [[name, ...path], { [name]: wrap(value) }]);
  return [
    ...Object.entries<{ type }>(attributes).flatMap(([name, { type }]) =>
      within(name, samplesOf(type), (one) => one),
    ),
    ...Object.entries<{ block }>(blocks).flatMap(([name, { block }]) =>
      within(name, fieldsOf(block), (one) => [one]),
    ),
  ];
}

const fromState = (attributes) =>
  imported({
    'a.tfstate': {
      version: 4,
      resources: [{ type: 'azurerm_batch_pool', name: 'p', instances: [{ attributes }] }],
    },
  });

const changed = (values, [name]: string[], to) =>
  JSON.parse(JSON.stringify(values, (key, value) => (key === name ? to(value) : value)));

it("carries over every field in the provider's schema of a pool, or says why not", async () => {
  const fields = fieldsOf(JSON.parse(fixture('provider/pool-schema.json').text));
  const lost: string[] = [];
  for (const [path, values] of fields) {
    const { printed } = await fromState(values);
    const without = await fromState(
      changed(values, path.slice(-1), (value) => (value === true ? false : null)),
    );
    if (printed === without.printed || printed.includes('no such field')) lost.push(path.join('.'));
  }
  expect(fields.length).toBeGreaterThan(120);
  // The id follows from the names, and a certificate's note tells of the rest.
  expect(lost).toEqual([
    'id',
    'certificate.id',
    'certificate.store_location',
    'certificate.store_name',
    'certificate.visibility',
  ]);
});

describe('what the provider wrote', () => {
  const configOf = async (name) => (await imported([fixture(`provider/${name}`)], PLACE)).config;

  it.each([
    ['plan.json', 'main.tf'],
    ['state.json', 'main.tf'],
    ['defaults-plan.json', 'defaults.tf'],
  ])('in %s gives the same config as %s', async (written, code) => {
    const config = await configOf(written);
    expect(await configOf(code)).toEqual(config);
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it('of an adopted pool gives its own metadata, and none of our marks', async () => {
    expect(fixture('provider/adopted-state.json').text).toContain('poolkeeper:owner');
    expect((await configOf('adopted-state.json')).pools.render.definition.metadata).toEqual([
      { name: 'team', value: 'lighting' },
    ]);
  });
});
