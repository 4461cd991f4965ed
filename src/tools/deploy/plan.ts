// Works out a deployment from the config, the flags and what is in Azure already. It only reads.
import type { AccountConfig, Config } from '../../config/config.js';
import { InputError } from '../../core/errors.js';
import type { DeploymentsPort, DeploymentState } from '../../core/ports/deployments.js';
import { sameName } from '../../core/text.js';
import { rightsNeeded } from '../onboarding/rights.js';
import type { AskApp } from './app-view.js';
import { requireNoMessages, unusedNamespaceWarnings } from './bus.js';
import { Finder, partsOf } from './finder.js';
import { type Grant, grantsFor, readingOnly, watchdogGrantsFor } from './grants.js';
import { type HandBack, type HandBackPlan, planHandBacks } from './hand-backs.js';
import { KEY_SETTING, watchdogSiteOf } from './names.js';
import { DERIVED, type Options, parseOptions } from './options.js';
import { NODE_VERSION } from './template.js';

interface DeployRequest {
  config: Config;
  name: string;
  subscription?: string;
  /** Template parameters. One that is left out stays as the last deployment had it. */
  options: Options;
  /** Reaches the installation's app, where no deployment has made one. */
  ask?: AskApp;
  /** Leaves the resources and roles as the last deployment made them. */
  publishOnly?: boolean;
}

export interface NewAccount {
  id: string;
  starterPool?: { id: string };
  [field: string]: unknown;
}

export interface Plan {
  deploymentId: string;
  subscription: string;
  /** Where Resource Manager keeps the deployment's record, which can never move. */
  recordLocation: string;
  /** The Function App, if an earlier deployment made it. */
  siteId?: string;
  /** The watchdog's, if an earlier deployment made it and this one turns it off. */
  unwantedWatchdog?: string;
  handBacks: HandBack[];
  /** The deployment whose resources are used as they are, where only the code and the config are to change. */
  deployed?: DeploymentState;
  /** All but the admin key. */
  parameters: Options & {
    name: string;
    location: string;
    resourceGroupName: string;
    observeOnly: boolean;
    watchdog: boolean;
    serviceBus: boolean;
    grants: Grant[];
    watchdogGrants: Grant[];
    vaultIds: string[];
    replyQueues: string[];
    newBatchAccounts: NewAccount[];
  };
  warnings: string[];
}

async function chooseSubscription(
  { config, subscription }: DeployRequest,
  azure: DeploymentsPort,
): Promise<string> {
  if (subscription) return subscription;
  const named = [...config.accounts.values()].map(({ id }) => partsOf(id).subscription.toLowerCase());
  const [only, ...others] = new Set(named.length > 0 ? named : await azure.subscriptions());
  if (only && others.length === 0) return only;
  throw new InputError('Say which subscription is to hold poolkeeper, with --subscription.');
}

function newAccount({ id, name, definition, pools }: AccountConfig): NewAccount {
  if (!definition) {
    throw new InputError(
      `Account ${name} (${id}) does not exist, or you cannot see it. Check its id, or give it a "definition" to have it created.`,
    );
  }
  const { autoStorage, ...fields } = definition as { autoStorage?: { storageAccountId: string } };
  // A pool with a definition of its own is created by the app.
  const starter = [...pools.values()].find((pool) => !pool.definition);
  return { id, ...fields, ...autoStorage, ...(starter && { starterPool: { id: starter.id } }) };
}

async function missingAccounts(config: Config, finder: Finder): Promise<NewAccount[]> {
  const missing: NewAccount[] = [];
  for (const account of config.accounts.values()) {
    const ids = await finder.idsOf(partsOf(account.id).subscription, 'Microsoft.Batch/batchAccounts');
    if (!ids.some((id) => sameName(id, account.id))) missing.push(newAccount(account));
  }
  return missing;
}

async function requireGroups(accounts: NewAccount[], own: string, azure: DeploymentsPort): Promise<void> {
  for (const { id } of accounts) {
    const group = id.split('/').slice(0, 5).join('/');
    if (sameName(group, own) || (await azure.group(group))) continue;
    throw new InputError(`The resource group of the new account ${id} does not exist. Create it first.`);
  }
}

/** A vault can have one system topic alone, and one that is someone else's is left as it is. */
async function vaultEvents(
  config: Config,
  finder: Finder,
  azure: DeploymentsPort,
): Promise<{ vaultIds: string[]; warnings: string[] }> {
  const scopes = rightsNeeded(config)
    .filter(({ action }) => action.startsWith('Microsoft.KeyVault/vaults/certificates/'))
    .map(({ scope }) => finder.idOf(scope));
  const [vaultIds, warnings]: [string[], string[]] = [[], []];
  for (const id of new Set(await Promise.all(scopes))) {
    const { subscription, name } = partsOf(id);
    const topic = (await azure.systemTopics(subscription)).find(({ source }) => sameName(source, id));
    if (!topic || sameName(topic.name, `poolkeeper-${name}`)) vaultIds.push(id);
    else
      warnings.push(
        `Vault ${name} has the Event Grid topic ${topic.name} already, so its renewals will be found by polling alone.`,
      );
  }
  return { vaultIds, warnings };
}

function observingWarnings(grants: Grant[], earlier: Record<string, unknown>): string[] {
  const warnings = grants
    .filter(({ role }) => role === 'Azure Service Bus Data Owner')
    .map(
      ({ scope }) =>
        `Counting ${partsOf(scope).name} by its host name takes more than read rights, so it will fail. ` +
        `Set its namespace to ${scope.split('/').slice(0, 9).join('/')}.`,
    );
  if (earlier.observeOnly === false)
    warnings.push('Any write role that the app has outside its Batch accounts stays until you delete it.');
  return warnings;
}

async function rolesFor(
  config: Config,
  finder: Finder,
  { kept }: HandBackPlan,
  earlier: Record<string, unknown>,
): Promise<Pick<Plan['parameters'], 'observeOnly' | 'grants' | 'watchdogGrants'> & { warnings: string[] }> {
  const grants = await grantsFor(config, finder);
  const observes = !rightsNeeded(config).some(({ write }) => write);
  // The template's `observeOnly` would also make the kept roles read-only, so with kept roles the others are
  // narrowed here.
  const keeps = kept.app.length + kept.watchdog.length > 0;
  return {
    observeOnly: observes && !keeps,
    grants: [...(observes && keeps ? readingOnly(grants) : grants), ...kept.app],
    watchdogGrants: [...(await watchdogGrantsFor(config, finder)), ...kept.watchdog],
    warnings: observes ? observingWarnings(grants, earlier) : [],
  };
}

/**
 * The key and the address are read at the first request, so that failing to read them counts as the app not
 * answering.
 */
function deployedApp(siteId: string, azure: DeploymentsPort): AskApp {
  let address: Promise<[string, Record<string, string>]> | undefined;
  return async (path) => {
    const [url, settings] = await (address ??= Promise.all([
      azure.siteUrl(siteId),
      azure.appSettings(siteId),
    ]));
    return azure.askApp(url, settings[KEY_SETTING] ?? '', path);
  };
}

function requirePublishable({ name, options }: DeployRequest, last: DeploymentState | undefined): void {
  if (last?.state !== 'succeeded')
    throw new InputError(
      `--publish-only needs a finished deployment of ${name}. Check --name and --subscription.`,
    );
  const [option] = Object.keys(options);
  if (option) throw new InputError(`--publish-only changes no resource, so it cannot set ${option}.`);
}

function optionWarnings({
  watchdog = true,
  nodeVersion = NODE_VERSION,
  alertEmails,
  actionGroupIds,
}: Options): string[] {
  const warnings = [];
  if (!watchdog) warnings.push('With no watchdog, pools keep their size and their bill if the app stops.');
  if (!alertEmails?.length && !actionGroupIds?.length)
    warnings.push('Nobody will hear of an alert. Add --alert-email.');
  if (nodeVersion !== NODE_VERSION)
    warnings.push(
      `The apps will run on Node ${nodeVersion}, and this release is tested on ${NODE_VERSION}. Change it with --node-version.`,
    );
  return warnings;
}

export async function planDeployment(request: DeployRequest, azure: DeploymentsPort): Promise<Plan> {
  const { config, name } = request;
  const subscription = await chooseSubscription(request, azure);
  const deploymentId = `/subscriptions/${subscription}/providers/Microsoft.Resources/deployments/poolkeeper-${name}`;
  const last = await azure.deployment(deploymentId);
  if (last?.state === 'running')
    throw new InputError(`A deployment of ${name} is still running in Azure. Try again when it has ended.`);
  if (request.publishOnly) requirePublishable(request, last);
  const earlier = last?.parameters ?? {};
  const kept = Object.entries(earlier).filter(([key]) => !DERIVED.includes(key));
  const options = { ...parseOptions(Object.fromEntries(kept), 'The last deployment'), ...request.options };
  if (options.privateApi && !options.privateNetworking)
    throw new InputError('privateApi needs privateNetworking: add --private-networking.');
  const { watchdog = true, serviceBus = true } = options;
  if (!serviceBus) requireNoMessages(config, request.options);

  const resourceGroupName = options.resourceGroupName ?? `rg-${name}`;
  const groupId = `/subscriptions/${subscription}/resourceGroups/${resourceGroupName}`;
  const group = await azure.group(groupId);
  const location = request.options.location ?? group?.location ?? options.location;
  if (!location) throw new InputError('Name a region with --location, such as westeurope.');
  if (group && !sameName(group.location, location)) {
    throw new InputError(
      `Resource group ${resourceGroupName} is in ${group.location}. Leave out --location, or name another --resource-group.`,
    );
  }

  const finder = new Finder(azure, subscription);
  const sites = await finder.idsOf(subscription, 'Microsoft.Web/sites');
  // The template ends the name in 8 characters of a hash.
  const siteId = sites.find((id) =>
    sameName(id.slice(0, -8), `${groupId}/providers/Microsoft.Web/sites/func-${name}-`),
  );
  const newBatchAccounts = await missingAccounts(config, finder);
  await requireGroups(newBatchAccounts, groupId, azure);
  const ask = siteId ? deployedApp(siteId, azure) : request.ask;
  const leaving = await planHandBacks(config, { siteId, ask }, azure);
  const { warnings: ofRoles, ...roles } = await rolesFor(config, finder, leaving, earlier);
  const { vaultIds, warnings } = serviceBus
    ? await vaultEvents(config, finder, azure)
    : { vaultIds: [], warnings: [] as string[] };
  warnings.push(...ofRoles, ...leaving.warnings, ...optionWarnings(options));
  if (siteId) {
    const namespaces = await finder.idsOf(subscription, 'Microsoft.ServiceBus/namespaces');
    warnings.push(...unusedNamespaceWarnings(namespaces, siteId, options));
  }
  const plan: Plan = {
    deploymentId,
    subscription,
    recordLocation: last?.location ?? location,
    siteId,
    unwantedWatchdog: sites.find((id) => !watchdog && siteId && sameName(id, watchdogSiteOf(siteId))),
    handBacks: leaving.handBacks,
    parameters: {
      ...options,
      name,
      location,
      resourceGroupName,
      // Deploying a group replaces its tags.
      tags: { ...group?.tags, ...options.tags },
      watchdog,
      serviceBus,
      ...roles,
      vaultIds,
      replyQueues: [...new Set(config.messages.replyQueues.map((queue) => queue.toLowerCase()))],
      newBatchAccounts,
    },
    warnings,
  };
  return request.publishOnly ? { ...plan, deployed: last, handBacks: [] } : plan;
}
