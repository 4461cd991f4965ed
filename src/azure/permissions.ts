import { z } from 'zod';
import { apiVersionQuery } from '../core/api-versions.js';
import { perKey } from '../core/per-key.js';
import { armList } from './arm-list.js';
import type { AzureContext } from './context.js';

/** What the caller's roles allow, learned without trying it. Fails only with `AzureError`. */
export interface Permissions {
  /** `scope` is a Resource Manager id. Deny assignments and a vault's access policies are not seen. */
  allows(action: string, scope: string): Promise<boolean>;
}

const patterns = z
  .array(z.string())
  .nullish()
  .transform((list) => list ?? []);
const role = z.object({
  actions: patterns,
  notActions: patterns,
  dataActions: patterns,
  notDataActions: patterns,
});
type Role = z.output<typeof role>;

/** Data actions, which an Owner's `*` does not cover. Batch, by contrast, takes either kind of grant for its jobs. */
const DATA_ONLY = /^Microsoft\.(KeyVault\/vaults\/(secrets|certificates)|Monitor\/accounts\/data)\//i;

/** A `*` between two slashes may also stand for no segment, as it does in Managed Identity Operator. */
export function matchesAction(pattern: string, action: string): boolean {
  const escaped = pattern.replace(/[^\w*/]/g, '\\$&');
  const source = escaped.replace(/\/\*+(?=\/)|\*+/g, (wildcard) =>
    wildcard.startsWith('/') ? '(?:/.*)?' : '.*',
  );
  return new RegExp(`^${source}$`, 'i').test(action);
}

function matchesAny(list: readonly string[], action: string): boolean {
  return list.some((pattern) => matchesAction(pattern, action));
}

/** A role's exceptions take nothing from what another role allows. */
function grants({ actions, notActions, dataActions, notDataActions }: Role, action: string): boolean {
  if (matchesAny(dataActions, action) && !matchesAny(notDataActions, action)) return true;
  return !DATA_ONLY.test(action) && matchesAny(actions, action) && !matchesAny(notActions, action);
}

export function azurePermissions(context: AzureContext): Permissions {
  const list = armList(context);
  const rolesAt = perKey((scope) => {
    const path = `${scope.split('/').map(encodeURIComponent).join('/')}/providers/Microsoft.Authorization/permissions?${apiVersionQuery('authorization')}`;
    return list(`list your permissions on ${scope}`, path, role);
  });
  return { allows: async (action, scope) => (await rolesAt(scope)).some((held) => grants(held, action)) };
}
