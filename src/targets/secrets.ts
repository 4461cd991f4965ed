// Keeps what a node type's extensions hold in confidence out of the journal and the stored state.
import type { TargetConfig } from '../config/config.js';
import type { DeclaredExtension } from '../config/targets.js';
import { secretPartsIn } from '../config/written-secrets.js';
import { AzureError } from '../core/errors.js';
import type { TargetInfo } from '../core/ports/targets.js';
import type { VaultsPort } from '../core/ports/vaults.js';
import { attempt } from '../core/reading.js';
import { sameName } from '../core/text.js';
import { withoutSecretParts } from '../definitions/secrets.js';
import { referencesIn } from '../lifecycle/rollout/secrets.js';
import { readSecret } from '../reconcile/act/patch-pool.js';
import type { TargetState, Write } from './state.js';

const MAX_REASON_LENGTH = 700;

/** Those that the config declares now, and those that the nodes still have from an earlier one. */
function ownExtensions(config: TargetConfig, state: TargetState): DeclaredExtension[] {
  return [...(config.vmExtensions ?? []), ...(state.extensions ?? [])];
}

/**
 * Why Azure says that an operation failed, fit to store. A failing extension quotes its settings, and new
 * nodes run every extension, so any operation may. The secrets are read again, only to be blanked.
 */
export async function storableReason(
  reason: string,
  vaults: VaultsPort,
  { config, state, write }: { config: TargetConfig; state: TargetState; write: Write },
): Promise<string> {
  const own = ownExtensions(config, state);
  const references = new Set(
    referencesIn([
      own.map(({ properties }) => properties.protectedSettings),
      config.otherExtensions,
      write.vouched,
    ]),
  );
  const secrets = await attempt(() => Promise.all([...references].map((url) => readSecret({ vaults }, url))));
  if (!secrets.known)
    return "Azure's reason is in the activity log. It may quote protected settings, which could not be read to blank them";
  return withoutSecretParts(reason, [...secrets.value, ...secretPartsIn([own, reason])]).slice(
    0,
    MAX_REASON_LENGTH,
  );
}

/** A refused write's error, which may quote a password in the extensions' public settings. */
export function storableRefusal(error: AzureError, config: TargetConfig, state: TargetState): AzureError {
  const written = secretPartsIn([ownExtensions(config, state), error.message]);
  return new AzureError(error.kind, withoutSecretParts(error.message, written), error);
}

/** Of an extension that is someone else's, only the name is needed. Its public settings may hold a key. */
export function storableInfo(info: TargetInfo, config: TargetConfig, state: TargetState): TargetInfo {
  const own = ownExtensions(config, state);
  const extensions = info.extensions?.map((extension) =>
    own.some(({ name }) => sameName(name, extension.name)) ? extension : { ...extension, properties: {} },
  );
  return { ...info, extensions };
}
