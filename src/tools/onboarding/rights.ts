// What a config needs to be allowed in Azure. poolkeeper's own storage and queues are the deployment's affair.
import { certificateKey } from '../../config/certificates.js';
import { type AccountConfig, type Config, entriesOf, type PoolConfig } from '../../config/config.js';
import { type Watched, watchedBy } from '../../config/watched.js';
import { subscriptionScopeOf } from '../../core/ports/target-kinds.js';
import type { VaultObject } from '../../core/ports/vaults.js';
import type { Right, Role } from '../../core/rights.js';
import { listSome } from '../../core/text.js';
import { parseSecretUrl } from '../../core/vault-address.js';
import { referencesIn } from '../../pools/rollout/secrets.js';
import { rightToRead } from '../../signals/sources.js';
import { linkRights } from './link-rights.js';
import { targetRights } from './target-rights.js';

const BATCH = 'Microsoft.Batch/batchAccounts';

function idsOf(pools: readonly PoolConfig[]): string {
  return listSome(pools.map(({ id }) => id));
}

export const accountRights = {
  read: ({ id, name }: AccountConfig): Right => ({
    action: `${BATCH}/read`,
    scope: id,
    role: 'Azure Batch Account Reader',
    why: `read the endpoint and quota of account ${name}`,
    write: false,
  }),
  readPools: ({ id, name }: AccountConfig): Right => ({
    action: `${BATCH}/pools/read`,
    scope: id,
    role: 'Azure Batch Account Reader',
    why: `list the pools and nodes of account ${name}`,
    write: false,
  }),
  readJobs: ({ id, name }: AccountConfig): Right => ({
    action: `${BATCH}/jobs/read`,
    scope: id,
    role: 'Azure Batch Account Reader',
    why: `count the tasks that wait in account ${name}`,
    write: false,
  }),
  readVmSizes: ({ id }: AccountConfig): Right => ({
    action: 'Microsoft.Batch/locations/virtualMachineSkus/read',
    scope: subscriptionScopeOf(id),
    role: 'Reader',
    why: 'learn the cores and family of each VM size, for sharing quota between pools',
    write: false,
    optional: true,
  }),
};

function writeRights(account: AccountConfig): Right[] {
  const enforced = entriesOf(account).filter(({ mode }) => mode === 'enforce');
  const submitting = enforced.filter(({ accept }) => accept.includes('submit'));
  const needs: [PoolConfig[], string, Role, string][] = [
    [enforced, 'pools/write', 'Azure Batch Data Contributor', 'adopt, resize, update and repair'],
    [submitting, 'jobs/write', 'Azure Batch Job Submitter', "add submitters' jobs and tasks to"],
  ];
  return needs
    .filter(([pools]) => pools.length > 0)
    .map(([pools, action, role, verb]) => ({
      action: `${BATCH}/${action}`,
      scope: account.id,
      role,
      why: `${verb} ${idsOf(pools)}`,
      write: true,
    }));
}

/** A definition is only compared until someone applies it, so the rights to write are optional. */
function definitionRights(account: AccountConfig): Right[] {
  const defined = entriesOf(account).filter(({ definition }) => definition);
  const writes = defined.some(({ mode }) => mode === 'enforce');
  const packaged =
    account.applications !== undefined ||
    defined.some(({ definition }) => definition?.applicationPackages?.length);
  const needs: [boolean, string, string][] = [
    [packaged, 'applications/read', "notice a change of an application's default version"],
    [packaged, 'applications/versions/read', 'notice a package that was uploaded again'],
    [
      writes && account.applications !== undefined,
      'applications/write',
      'apply applications through the API',
    ],
    [writes, 'pools/delete', 'delete a pool that has been replaced'],
    [writes, 'jobs/write', 'move jobs to the successor of a pool'],
  ];
  return needs
    .filter(([needed]) => needed)
    .map(([, action, why]) => {
      const write = !action.endsWith('/read');
      const role = write ? 'Azure Batch Data Contributor' : 'Azure Batch Account Reader';
      return { action: `${BATCH}/${action}`, scope: account.id, role, why, write, optional: true };
    });
}

export interface SecretUse extends VaultObject {
  version?: string;
}

/** A secret is listed before it is read, so that a certificate's private key never is. */
export function secretRights({ vault, name }: VaultObject): { list: Right; get: Right } {
  const right = (operation: string): Right => ({
    action: `Microsoft.KeyVault/vaults/secrets/${operation}/action`,
    scope: vault,
    // On a whole vault, this role would also read every private key.
    within: `secrets/${name}`,
    role: 'Key Vault Secrets User',
    why: `read secret ${name}`,
    write: false,
  });
  return { list: right('readMetadata'), get: right('getSecret') };
}

export function certificateRight({ vault, name }: VaultObject): Right {
  return {
    action: 'Microsoft.KeyVault/vaults/certificates/read',
    scope: vault,
    role: 'Key Vault Reader',
    why: `see new versions of certificate ${name}`,
    write: false,
  };
}

function renewalRight({ vault, name }: VaultObject): Right {
  return {
    action: 'Microsoft.KeyVault/vaults/certificates/create/action',
    scope: vault,
    within: `certificates/${name}`,
    role: 'Key Vault Certificates Officer',
    why: `renew certificate ${name} when someone asks for a rotation`,
    write: true,
    optional: true,
  };
}

function poolRights(pool: PoolConfig): Right[] {
  return pool.mode === 'enforce' ? [...pool.certificates.map(renewalRight), ...linkRights(pool)] : [];
}

/** The first of each, in any letter case. */
function distinct<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const seen = new Map<string, Item>();
  for (const item of items)
    if (!seen.has(keyOf(item).toLowerCase())) seen.set(keyOf(item).toLowerCase(), item);
  return [...seen.values()];
}

interface Sources {
  watched: Watched[];
  secrets: SecretUse[];
  certificates: VaultObject[];
}

/** What a config reads outside Batch. The secrets that are read only to be written to a pool are not read in observe mode. */
export function sourcesOf(config: Config): Sources {
  const pools = [...config.accounts.values()].flatMap(entriesOf);
  const written = pools
    .filter(({ mode }) => mode === 'enforce')
    .map((pool) => [pool.startTask, pool.definition]);
  const extensions = config.targets
    .filter(({ mode }) => mode === 'enforce')
    .map((target) => [target.vmExtensions, target.otherExtensions]);
  const watched = [...pools, ...config.targets].flatMap(({ scale }) => watchedBy(scale));
  return {
    watched: distinct(watched, ({ key }) => key),
    secrets: distinct(referencesIn([written, extensions, watched, config.notify]), (url) => url).flatMap(
      (url) => parseSecretUrl(url) ?? [],
    ),
    certificates: distinct(
      [...pools, ...config.targets].flatMap((one): readonly VaultObject[] => one.certificates ?? []),
      certificateKey,
    ),
  };
}

/** The watchdog touches only the Batch accounts and the webhook. */
export function watchdogRights(config: Config): Right[] {
  const secrets = referencesIn(config.notify).flatMap((url) => parseSecretUrl(url) ?? []);
  return [
    ...[...config.accounts.values()].flatMap((account) => [
      accountRights.read(account),
      ...writeRights(account),
    ]),
    ...secrets.flatMap((secret) => Object.values(secretRights(secret))),
  ];
}

export function keyOfRight({ action, scope, within = '' }: Right): string {
  return `${action} ${scope} ${within}`.toLowerCase();
}

/** What `doctor` checks and `deploy` grants, each once. A config whose pools are all in `observe` mode needs reads alone. */
export function rightsNeeded(config: Config): Right[] {
  const { watched, secrets, certificates } = sourcesOf(config);
  const rights = [
    ...[...config.accounts.values()].flatMap((account) => [
      ...Object.values(accountRights).map((right) => right(account)),
      ...writeRights(account),
      ...definitionRights(account),
      ...entriesOf(account).flatMap(poolRights),
    ]),
    ...config.targets.flatMap(targetRights),
    ...watched.flatMap(({ address }) => rightToRead(address) ?? []),
    ...secrets.flatMap((secret) => Object.values(secretRights(secret))),
    ...certificates.map(certificateRight),
  ];
  return distinct(rights, keyOfRight);
}
