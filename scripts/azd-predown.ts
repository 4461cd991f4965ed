// azd runs this before `azd down`, and stops if it fails. A group that cannot be listed is not deleted either.
import { readFile } from 'node:fs/promises';
import { type CloudName } from '../src/azure/cloud.js';
import { azureDeployments } from '../src/azure/deployments.js';
import { InputError, messageOf } from '../src/core/errors.js';
import { textAt } from '../src/core/plain-data.js';
import { requireDisposable } from '../src/tools/deploy/own-group.js';
import { azureAccess } from '../src/tools/terminal/azure-access.js';

const { env } = process;

/** The last deployment's, and the parameters': a deployment that failed has left no outputs. */
async function groups(): Promise<Set<string>> {
  const file: unknown = JSON.parse(await readFile('infra/main.parameters.json', 'utf8'));
  const parameter = (name: string): string | undefined =>
    textAt(file, 'parameters', name, 'value')?.replace(/\$\{(\w+)\}/g, (_, key: string) => env[key] ?? '');
  const planned = parameter('resourceGroupName') || `rg-${parameter('name')}`;
  return new Set([env.AZURE_RESOURCE_GROUP || planned, planned]);
}

try {
  const subscription = env.AZURE_SUBSCRIPTION_ID;
  if (!subscription) throw new InputError('AZURE_SUBSCRIPTION_ID is not set. Run "azd env refresh".');
  const { context } = await azureAccess({
    cloud: (env.POOLKEEPER_CLOUD ?? 'public') as CloudName,
    tenant: env.AZURE_TENANT_ID,
    endpoints: env.POOLKEEPER_ENDPOINTS,
  });
  const remedy = "Move those out of the group first, or delete poolkeeper's resources by hand.";
  for (const group of await groups())
    await requireDisposable({ subscription, group }, remedy, azureDeployments(context));
} catch (error) {
  console.error(`Nothing was deleted. ${messageOf(error)}`);
  process.exitCode = 1;
}
