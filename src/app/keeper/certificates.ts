// What an admin, or Key Vault itself, can ask about certificates.
import { certificateKey } from '../../config/certificates.js';
import type { PoolInfo } from '../../core/batch.js';
import { type AzureError, InputError, isFailure } from '../../core/errors.js';
import type { VaultObject } from '../../core/ports/vaults.js';
import { listSome, sameName } from '../../core/text.js';
import { deliveriesOf } from '../../pools/certificates/delivery.js';
import {
  certificatesOf,
  listVersions,
  type WatchedCertificate,
  watchList,
} from '../../pools/certificates/observer.js';
import { newestIssued, type ReadCertificate } from '../../pools/certificates/reading.js';
import { underConfigNames } from '../../pools/lineage/named-batch.js';
import { ownerOf } from '../../pools/ownership/marks.js';
import type { FoundPool } from '../../reports/status/find-pool.js';
import type { Keeper } from './keeper.js';

/** The request is well formed, but does not apply to the pool as it stands. */
export class CertificateRefusal extends InputError {}

interface Rotation extends VaultObject {
  /** `pending`: the vault was making a new version already. */
  outcome: 'requested' | 'pending' | 'refused';
  reason?: string;
}

/** Makes every account and target that uses one of these certificates read it again. */
export async function askForRead(
  keeper: Keeper,
  by: string,
  matches: (certificate: WatchedCertificate) => boolean,
  renewal?: ReadCertificate['renewal'],
): Promise<void> {
  const at = keeper.services.clock.now();
  const config = await keeper.config();
  const accounts = [...(config?.accounts.values() ?? [])];
  const ofTargets = (config?.targets ?? []).flatMap((target) =>
    watchList([{ name: target.name, certificates: target.certificates ?? [] }])
      .filter(matches)
      .map(({ key }) => keeper.targets.command(target, [{ type: 'readCertificate', key, renewal, by, at }])),
  );
  await Promise.all([
    ...ofTargets,
    ...accounts.map(async (account) => {
      const commands = certificatesOf(account)
        .filter(matches)
        .map(({ key }) => ({ type: 'readCertificate', key, renewal, by, at }) as const);
      if (commands.length > 0) await keeper.accounts.command(account, commands);
    }),
  ]);
}

function requireEnforced({ id, config }: FoundPool): void {
  if (config.mode === 'observe')
    throw new CertificateRefusal(
      `Pool ${id} is in observe mode, which writes nothing. Set \`mode: enforce\` first.`,
    );
}

function whyNotRenewed({ name }: VaultObject, { kind, message }: AzureError): string {
  if (kind === 'notFound') return `${name} is a Cer, which the vault cannot renew. Import a new one.`;
  return kind === 'denied' ? `${message} Renewing needs the role Key Vault Certificates Officer.` : message;
}

async function rotateOne(
  keeper: Keeper,
  pool: FoundPool,
  certificate: VaultObject,
  by: string,
): Promise<Rotation> {
  const { vaults } = keeper.services;
  const after = newestIssued(await listVersions(vaults, certificate))?.version;
  try {
    await vaults.renewCertificate(certificate);
  } catch (error) {
    if (isFailure(error, 'conflict')) return { ...certificate, outcome: 'pending' };
    if (!isFailure(error, 'notFound', 'invalid', 'denied')) throw error;
    return { ...certificate, outcome: 'refused', reason: whyNotRenewed(certificate, error) };
  }
  const reason = `asked ${certificate.vault} for a new version of certificate ${certificate.name}`;
  await keeper.journal.record([
    { account: pool.account.name, pool: pool.id, kind: 'rotate', outcome: 'done', by, reason },
  ]);
  await askForRead(keeper, by, ({ key }) => key === certificateKey(certificate), { after });
  return { ...certificate, outcome: 'requested' };
}

/** Asks the vault for a new version of each of the pool's certificates, or of the one that is named. */
export async function rotateCertificates(
  keeper: Keeper,
  pool: FoundPool,
  { certificate: only, by }: { certificate?: string; by: string },
): Promise<Rotation[]> {
  requireEnforced(pool);
  const listed = pool.config.certificates;
  const chosen = listed.filter(({ name }) => only === undefined || sameName(name, only));
  if (chosen.length === 0) {
    const names = listed.map(({ name }) => name);
    const has = names.length > 0 ? `only ${listSome(names, 20)}` : 'no certificates';
    throw new CertificateRefusal(`The config gives pool ${pool.id} ${has}.`);
  }
  const rotations: Rotation[] = [];
  for (const { vault, name } of chosen) rotations.push(await rotateOne(keeper, pool, { vault, name }, by));
  if (rotations.every(({ outcome }) => outcome === 'refused'))
    throw new CertificateRefusal(rotations.map(({ reason }) => reason).join(' '));
  return rotations;
}

/** Refuses unless Key Vault takes over every certificate that the pool refers to. */
async function requireKeyVaultCopies(
  keeper: Keeper,
  { config }: FoundPool,
  info: PoolInfo,
  referred: readonly string[],
): Promise<void> {
  const delivered = deliveriesOf(config, info).filter(({ way }) => way !== 'none');
  const versions = await Promise.all(
    delivered.map(({ entry }) => listVersions(keeper.services.vaults, entry)),
  );
  const thumbprints = new Set(versions.flat().map(({ thumbprint }) => thumbprint));
  const missing = referred.filter((thumbprint) => !thumbprints.has(thumbprint.toUpperCase()));
  if (missing.length === 0) return;
  throw new CertificateRefusal(
    `Nothing would bring ${listSome(missing, 20)} to the nodes of pool ${info.id}. Import each into Key Vault and list it under the pool's \`certificates\`, with a start task or the Key Vault extension to fetch it. To drop them regardless, use force.`,
  );
}

/** Removes the pool's references to Batch's retired certificate store, and gives their thumbprints. */
export async function migrateCertificates(
  keeper: Keeper,
  pool: FoundPool,
  { force, by }: { force?: boolean; by: string },
): Promise<readonly string[]> {
  requireEnforced(pool);
  const { account, id } = pool;
  const { accounts, batchAt, clock } = keeper.services;
  const { lineages, installation } = await keeper.states.read(account.id);
  const batch = underConfigNames(batchAt((await accounts.getAccount(account.id)).batchUrl), lineages);
  // Batch may refuse even to read such a pool, but still lists it.
  const info = (await batch.listPools()).find((one) => sameName(one.id, id));
  if (!info) throw new CertificateRefusal(`Account ${account.name} has no pool ${id}.`);
  const holders = await batch.listCertificateReferences();
  const removed = holders.find(({ poolId }) => sameName(poolId, id))?.thumbprints ?? [];
  if (removed.length === 0) return removed;
  const owner = ownerOf(info.metadata);
  if (owner !== undefined && owner !== installation)
    throw new CertificateRefusal(
      `Another installation of poolkeeper (${owner}) manages pool ${id}. Ask that one.`,
    );
  if (!force) await requireKeyVaultCopies(keeper, pool, info, removed);
  await batch.patchPool(info.id, { clearCertificateReferences: true }, info.etag);
  const reason = `removed the references to Batch's retired certificate store: ${removed.join(', ')}`;
  await keeper.journal.record([
    { account: account.name, pool: info.id, kind: 'migrateCertificates', outcome: 'done', by, reason },
  ]);
  await keeper.accounts.command(account, [{ type: 'evaluate', pool: info.id, by, at: clock.now() }]);
  return removed;
}
