// `doctor`: checks all that a config needs, and writes nothing.
import pLimit from 'p-limit';
import type { AzureContext } from '../../azure/context.js';
import { azureDeployments } from '../../azure/deployments.js';
import { callAzure } from '../../azure/failure.js';
import { azureJson } from '../../azure/json/index.js';
import { azurePermissions } from '../../azure/permissions.js';
import { azureQueues } from '../../azure/queues.js';
import { azureTargets } from '../../azure/targets/index.js';
import { azureVaults } from '../../azure/vaults.js';
import type { Config } from '../../config/config.js';
import { signalReader } from '../../signals/reader.js';
import { Finder, partsOf } from '../deploy/finder.js';
import { batchPorts } from '../onboarding/ports.js';
import { rightsNeeded, sourcesOf } from '../onboarding/rights.js';
import { checkAccount } from './account.js';
import { type Check, Examination } from './examination.js';
import { checkCertificate, checkSecret, checkWatched } from './sources.js';
import { checkTarget } from './targets.js';

export type { Check } from './examination.js';

const CHECKS_AT_ONCE = 8;

/** The object id in an Entra token, which is what a role is assigned to. */
function holderOf(token: string): string | undefined {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return /"oid"\s*:\s*"([\da-f-]{36})"/i.exec(claims)?.[1];
}

/** Checks the rights of whoever `context` signs in as. Fails only where signing in does. */
export async function examine(context: AzureContext, config: Config, now: number): Promise<Check[]> {
  const signedIn = await callAzure('sign in', () => context.credential.getToken(context.cloud.armScope));
  const [account] = config.accounts.values();
  const finder = new Finder(azureDeployments(context), account && partsOf(account.id).subscription);
  const idOf = (scope: string): Promise<string> => finder.idOf(scope);
  const exam = new Examination(azurePermissions(context), idOf, holderOf(signedIn?.token ?? ''));
  const [ports, vaults] = [batchPorts(context), azureVaults(context)];
  const read = signalReader({ queues: azureQueues(context), json: azureJson(context), vaults });
  const { watched, secrets, certificates } = sourcesOf(config);
  const targets = azureTargets(context);
  const limit = pLimit(CHECKS_AT_ONCE);
  const resources = await Promise.all([
    limit.map(config.accounts.values(), (account) => checkAccount(exam, ports, account, now)),
    limit.map(config.targets, (target) => checkTarget(exam, targets, target, now)),
    limit.map(watched, (one) => checkWatched(exam, one, () => read(one.address, now))),
    limit.map(secrets, (secret) => checkSecret(exam, vaults, secret)),
    limit.map(certificates, (certificate) => checkCertificate(exam, vaults, certificate, now)),
  ]);
  const rights = await limit.map(rightsNeeded(config), (right) => exam.judge(right));
  return [...rights, ...resources.flat(2)];
}
