// Carries out a plan. Each step is safe to repeat, so a run that stopped is finished by running it again.
import { randomBytes } from 'node:crypto';
import { MINUTE } from '../../core/clock.js';
import { AzureError, InputError, isFailure } from '../../core/errors.js';
import type { ConfigUpload, DeploymentsPort, DeploymentState } from '../../core/ports/deployments.js';
import { attempt } from '../../core/reading.js';
import { printableLines } from '../../core/text.js';
import { KEY_SETTING } from './names.js';
import type { Plan } from './plan.js';
import { publish } from './publish.js';
import { type Revocation, revokeWriteRoles } from './revoke.js';
import { awaitSignsOfLife } from './signs-of-life.js';
import { TEMPLATE, wrapped } from './template.js';
import { STARTING, type Tools, TRANSIENT, until } from './waiting.js';

interface Payload {
  zip: Uint8Array;
  /** Absent where the plan has no watchdog. */
  watchdogZip?: Uint8Array;
  config: ConfigUpload;
  adminKey: string;
}

export interface Installation extends Revocation {
  url: string;
  siteId: string;
  watchdogSiteId?: string;
  principalId: string;
  /** Absent without Service Bus. */
  namespace?: string;
}

/** The key in force, so that a second deployment locks nobody out; else 256 random bits. */
export async function adminKeyFor(plan: Plan, azure: DeploymentsPort, rotate = false): Promise<string> {
  const settings = plan.siteId && !rotate ? await azure.appSettings(plan.siteId) : {};
  return settings[KEY_SETTING] || randomBytes(32).toString('base64url');
}

/**
 * Refuses, before anything is deployed, a config that would lose changes. An app that is down or of an earlier
 * release cannot be asked, and deploying may fix it: the new app then does the check when it gets the config.
 */
export async function requireNoLostEdits(
  { siteId }: Plan,
  config: ConfigUpload,
  azure: DeploymentsPort,
): Promise<void> {
  if (!siteId) return;
  const refusal = await attempt(async () => {
    const [url, settings] = await Promise.all([azure.siteUrl(siteId), azure.appSettings(siteId)]);
    return azure.checkConfig(url, settings[KEY_SETTING] ?? '', config);
  });
  if (refusal.known && refusal.value)
    throw new InputError(`Nothing was deployed. ${printableLines(refusal.value)}`);
}

async function deployTemplate(plan: Plan, adminKey: string, tools: Tools): Promise<DeploymentState> {
  const { azure } = tools;
  await azure.startDeployment(plan.deploymentId, {
    location: plan.recordLocation,
    template: TEMPLATE,
    parameters: wrapped({ ...plan.parameters, adminKey }),
  });
  const waiting = { limit: 60 * MINUTE, transient: TRANSIENT, what: 'The deployment did not end' };
  const ended = await until(tools, waiting, async () => {
    const deployment = await azure.deployment(plan.deploymentId);
    return deployment?.state === 'running' ? undefined : deployment;
  });
  if (ended.state === 'succeeded') return ended;
  const causes = [...new Set(ended.causes)].join('\n').replaceAll(adminKey, 'REDACTED');
  throw new AzureError('invalid', `The deployment failed. Mend this and run deploy again:\n${causes}`);
}

async function storeConfig(url: string, { adminKey, config }: Payload, tools: Tools): Promise<void> {
  await until(
    tools,
    { limit: 10 * MINUTE, transient: STARTING, what: 'The app did not take the config' },
    async () => {
      const notice = await tools.azure.storeConfig(url, adminKey, config).catch(async (error: unknown) => {
        const refusal =
          isFailure(error, 'conflict') && (await tools.azure.checkConfig(url, adminKey, config));
        if (!refusal) throw error;
        throw new InputError(`The app was updated, and keeps its config. ${printableLines(refusal)}`);
      });
      if (notice) tools.progress(`Warning: ${printableLines(notice)}`);
      return true;
    },
  );
}

async function deployResources(plan: Plan, adminKey: string, tools: Tools): Promise<DeploymentState> {
  // First, since a watchdog that hears no more heartbeats would give every pool to Batch.
  if (plan.unwantedWatchdog) {
    tools.progress('Deleting the watchdog.');
    await tools.azure.removeSite(plan.unwantedWatchdog);
  }
  tools.progress('Deploying the resources. This takes a few minutes.');
  return deployTemplate(plan, adminKey, tools);
}

function addressesIn({ outputs }: DeploymentState): Omit<Installation, keyof Revocation> {
  const output = (name: string): string => {
    const value = outputs.get(name);
    if (typeof value === 'string') return value;
    throw new AzureError('unavailable', `The deployment gave no ${name}. Run deploy again.`);
  };
  return {
    url: output('POOLKEEPER_URL'),
    siteId: output('FUNCTION_APP_ID'),
    watchdogSiteId: output('WATCHDOG_APP_ID') || undefined,
    principalId: output('IDENTITY_PRINCIPAL_ID'),
    namespace: output('SERVICE_BUS_NAMESPACE') || undefined,
  };
}

export async function install(plan: Plan, payload: Payload, tools: Tools): Promise<Installation> {
  const addresses = addressesIn(plan.deployed ?? (await deployResources(plan, payload.adminKey, tools)));
  const { url, siteId, watchdogSiteId } = addresses;
  const watchdogSentAt = watchdogSiteId ? tools.clock.now() : undefined;
  // The watchdog is published first, so that it protects the pools if the new app does not start.
  if (watchdogSiteId && payload.watchdogZip)
    await publish('watchdog', watchdogSiteId, payload.watchdogZip, tools);
  await publish('app', siteId, payload.zip, tools);
  tools.progress('Storing the config, once the app has started.');
  await storeConfig(url, payload, tools);
  const ask = (path: string): Promise<unknown> => tools.azure.askApp(url, payload.adminKey, path);
  const problems = await awaitSignsOfLife(ask, watchdogSentAt, tools);
  const { rolesRemoved, warnings } = await revokeWriteRoles(plan.handBacks, { siteId, ask }, tools);
  return { ...addresses, rolesRemoved, warnings: [...problems, ...warnings] };
}
