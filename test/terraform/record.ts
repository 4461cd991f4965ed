// npm run terraform:record: asks the real Terraform for what the tests of `import` hold it against.
// To try another expression, add it to the values in functions.json, and run this again.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { fixturePath, saveFixture, terraformIn } from './terraform.js';

const { folder, run, write } = terraformIn();
try {
  cpSync(fixturePath('files'), folder, { recursive: true });
  const expressions = Object.keys(JSON.parse(readFileSync(fixturePath('functions.json'), 'utf8')).values);
  const tried = expressions.map((expression) => `try([${expression}], "fails")`);
  write('main.tf', `locals {\n  all = [\n${tried.join(',\n')}\n]\n}`);
  const printed = await run(['console'], 'base64encode(jsonencode(local.all))');
  const results = JSON.parse(Buffer.from(JSON.parse(printed), 'base64').toString());
  const { function_signatures: signatures } = JSON.parse(await run(['metadata', 'functions', '-json']));
  saveFixture('functions.json', {
    names: Object.keys(signatures).filter((name) => !name.includes('::')),
    values: Object.fromEntries(
      expressions.map((expression, index) => [
        expression,
        results[index] === 'fails' ? null : JSON.stringify(results[index][0]),
      ]),
    ),
  });

  write('main.tf', 'provider "azurerm" {\n  features {}\n}');
  await run(['init']);
  const { provider_schemas: providers } = JSON.parse(await run(['providers', 'schema', '-json']));
  const { block } = providers['registry.terraform.io/hashicorp/azurerm'].resource_schemas.azurerm_batch_pool;
  saveFixture(
    'provider/pool-schema.json',
    JSON.parse(JSON.stringify(block, (key, value) => (key === 'description_kind' ? undefined : value))),
  );
} finally {
  rmSync(folder, { recursive: true });
}
