// A planned deployment in words, for the question that `deploy` asks before it acts.
import { plural, printable } from '../../core/text.js';
import { partsOf } from './finder.js';
import { type Grant, readingOnly } from './grants.js';
import type { Plan } from './plan.js';
import { NODE_VERSION, ROLES } from './template.js';
import { WRITE_ROLE } from './write-roles.js';

function resourcesOf({ parameters }: Plan): string[] {
  const {
    privateNetworking,
    privateApi,
    entraClientId,
    serviceBus,
    alertEmails = [],
    submitterIds = [],
  } = parameters;
  const tier = privateNetworking ? 'Premium, which costs hundreds of dollars a month' : 'Standard';
  return [
    `a Function App on Flex Consumption and Node ${parameters.nodeVersion ?? NODE_VERSION}, opened by the admin key${entraClientId ? ' or Entra sign-in' : ''}`,
    'a user-assigned identity, with roles on these resources',
    'a storage account, with shared keys off',
    serviceBus
      ? `a Service Bus namespace (${tier}) with the request and rejected queues, for ${plural(submitterIds.length, 'submitter')}`
      : 'no Service Bus, so the app takes no messages',
    ...parameters.replyQueues.map((queue) => `the reply queue ${queue}`),
    'Application Insights and its Log Analytics workspace',
    `${serviceBus ? 'four' : 'two'} alerts and an action group${alertEmails.length > 0 ? ` for ${alertEmails.join(', ')}` : ''}`,
    ...(parameters.watchdog
      ? ['the watchdog: a second Function App, with an identity, storage, logs and an alert of its own']
      : []),
    ...(privateNetworking
      ? [
          `a virtual network with private endpoints for storage${privateApi ? ', the app' : ''}${serviceBus ? ' and Service Bus' : ''}`,
        ]
      : []),
  ];
}

function elsewhere({ parameters }: Plan): string[] {
  return [
    ...parameters.newBatchAccounts.map(
      ({ id, starterPool }) =>
        `Batch account ${id}${starterPool ? `, with the empty pool ${starterPool.id}` : ''}`,
    ),
    ...parameters.vaultIds.map((id) => `an Event Grid topic and subscription for vault ${partsOf(id).name}`),
  ];
}

/** As the template will assign them. */
function rolesOf({ parameters }: Plan, grants: Grant[]): string[] {
  const all = [...grants, ...parameters.newBatchAccounts.map(({ id }) => ({ scope: id, role: WRITE_ROLE }))];
  return (parameters.observeOnly ? readingOnly(all) : all).map(
    ({ scope, role }) => `${role}${ROLES.get(role)?.actions ? ' (custom)' : ''} on ${scope}`,
  );
}

/** With those that hold only until the deployment has run. */
export function warningsOf({ handBacks, parameters, warnings }: Plan): string[] {
  const keepers = parameters.watchdog ? 'the app and the watchdog keep' : 'the app keeps';
  const kept = handBacks.flatMap(({ accountId, dropped, keptBecause }) =>
    keptBecause
      ? `The config ${dropped ? 'drops' : 'enforces no pool of'} account ${partsOf(accountId).name}, but ${keptBecause}. ` +
        `So ${keepers} ${WRITE_ROLE} there until its pools have been handed back.`
      : [],
  );
  return [...kept, ...warnings];
}

function describePublishing(plan: Plan): string {
  const { resourceGroupName, watchdog } = plan.parameters;
  return [
    `This will publish the app${watchdog ? 's' : ''} in resource group ${resourceGroupName} and store the config. It changes no resource and no role.`,
    ...warningsOf(plan).map((warning) => `Warning: ${warning}`),
  ]
    .map(printable)
    .join('\n');
}

export function describePlan(plan: Plan, { rotateKey }: { rotateKey?: boolean }): string {
  if (plan.deployed) return describePublishing(plan);
  const { resourceGroupName, location, observeOnly, grants, vaultIds, watchdog, watchdogGrants } =
    plan.parameters;
  const section = (title: string, items: string[]): string[] =>
    items.length > 0 ? [title, ...[...new Set(items)].map((item) => `  - ${item}`), ''] : [];
  const verb = plan.siteId ? 'update' : 'create';
  const key = plan.siteId && !rotateKey ? 'keep the admin key' : 'make a new admin key';
  return [
    ...section(
      `This will ${verb}, in resource group ${resourceGroupName} (${location}, subscription ${plan.subscription}):`,
      resourcesOf(plan),
    ),
    ...section('It will also create:', elsewhere(plan)),
    ...section(
      observeOnly
        ? 'The config only observes, so the app gets read rights alone:'
        : 'The app gets these roles:',
      rolesOf(plan, [...grants, ...vaultIds.map((id) => ({ scope: id, role: 'Key Vault Reader' }))]),
    ),
    ...section('The watchdog gets these roles:', watchdog ? rolesOf(plan, watchdogGrants) : []),
    ...section(
      `Once no pool there is held, it will take ${WRITE_ROLE} away on:`,
      plan.handBacks.map(({ accountId }) => accountId),
    ),
    ...section(
      "It will delete the watchdog's Function App, and leave its other resources for you to delete:",
      plan.unwantedWatchdog ? [plan.unwantedWatchdog] : [],
    ),
    `It will ${key}, publish the app${watchdog ? 's' : ''} and ${plan.siteId ? 'replace the stored' : 'store the'} config.`,
    ...warningsOf(plan).map((warning) => `Warning: ${warning}`),
  ]
    .map(printable)
    .join('\n');
}
