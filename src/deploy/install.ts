// Carries out a plan. Each step is safe to repeat, so a run that stopped is finished by running it again.
import { randomBytes } from 'node:crypto';
import type { SettingName } from '../app/settings.js';
import { MINUTE, SECOND } from '../core/clock.js';
import { AzureError, type FailureKind, isFailure } from '../core/errors.js';
import type { DeploymentsPort, DeploymentState } from '../core/ports/deployments.js';
import { withoutFullStop } from '../core/text.js';
import type { Plan } from './plan.js';
import { TEMPLATE, wrapped } from './template.js';

const KEY_SETTING: SettingName = 'POOLKEEPER_ADMIN_KEY';
const FIRST_WAIT = SECOND / 4;
const LONGEST_WAIT = 15 * SECOND;
const TRANSIENT: FailureKind[] = ['throttled', 'unavailable'];

interface Tools {
  azure: DeploymentsPort;
  wait(ms: number): Promise<void>;
  progress(text: string): void;
}

interface Payload {
  zip: Uint8Array;
  configText: string;
  adminKey: string;
}

export interface Installation {
  url: string;
  siteId: string;
  principalId: string;
  namespace: string;
}

/** The key in force, so that a second deployment locks nobody out; else 256 random bits. */
export async function adminKeyFor(plan: Plan, azure: DeploymentsPort, rotate = false): Promise<string> {
  const settings = plan.siteId && !rotate ? await azure.appSettings(plan.siteId) : {};
  return settings[KEY_SETTING] || randomBytes(32).toString('base64url');
}

/** Asks until there is an answer. Failures of the `transient` kinds count as "not yet". */
async function until<T>(
  { wait }: Tools,
  { limit, transient, what }: { limit: number; transient: FailureKind[]; what: string },
  ask: () => Promise<T | undefined>,
): Promise<T> {
  let cause = '';
  for (let [waited, pause] = [0, FIRST_WAIT]; ; pause = Math.min(2 * pause, LONGEST_WAIT)) {
    let length = pause;
    try {
      const answer = await ask();
      if (answer !== undefined) return answer;
    } catch (error) {
      if (!isFailure(error, ...transient)) throw error;
      cause = ` ${error.message}`;
      length = Math.max(pause, error.retryAfterMs ?? 0);
    }
    if (waited >= limit) {
      throw new AzureError(
        'unavailable',
        `${what} within ${limit / MINUTE} minutes.${cause} Run deploy again to go on.`,
      );
    }
    await wait(length);
    waited += length;
  }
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

/** A new identity's role on the storage takes minutes to work, and publishing fails until it does. */
async function publish(siteId: string, zip: Uint8Array, tools: Tools): Promise<void> {
  const what = 'The app was not published';
  let following: Awaited<ReturnType<DeploymentsPort['publish']>> | undefined;
  await until(tools, { limit: 15 * MINUTE, transient: [...TRANSIENT, 'conflict'], what }, async () => {
    following ??= await tools.azure.publish(siteId, zip);
    const publication = await following();
    if (publication.state !== 'failed') return publication.state === 'succeeded' || undefined;
    following = undefined;
    throw new AzureError('unavailable', `Publishing failed: ${withoutFullStop(publication.cause)}.`, {
      retryAfterMs: MINUTE,
    });
  });
}

/** A starting app has no routes yet, and a restarting one may still hold the old key. */
async function storeConfig(url: string, { adminKey, configText }: Payload, tools: Tools): Promise<void> {
  const transient: FailureKind[] = [...TRANSIENT, 'notFound', 'denied', 'changed'];
  await until(tools, { limit: 10 * MINUTE, transient, what: 'The app did not take the config' }, async () => {
    await tools.azure.storeConfig(url, adminKey, configText);
    return true;
  });
}

export async function install(plan: Plan, payload: Payload, tools: Tools): Promise<Installation> {
  tools.progress('Deploying the resources. This takes a few minutes.');
  const { outputs } = await deployTemplate(plan, payload.adminKey, tools);
  const output = (name: string): string => {
    const value = outputs.get(name);
    if (typeof value === 'string') return value;
    throw new AzureError('unavailable', `The deployment gave no ${name}. Run deploy again.`);
  };
  const [url, siteId] = [output('POOLKEEPER_URL'), output('FUNCTION_APP_ID')];
  tools.progress('Publishing the app.');
  await publish(siteId, payload.zip, tools);
  tools.progress('Storing the config, once the app has started.');
  await storeConfig(url, payload, tools);
  return {
    url,
    siteId,
    principalId: output('IDENTITY_PRINCIPAL_ID'),
    namespace: output('SERVICE_BUS_NAMESPACE'),
  };
}
