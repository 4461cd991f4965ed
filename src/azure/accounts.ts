// A Batch account's endpoint, quotas and VM sizes, from Resource Manager.
import { BatchManagementClient } from '@azure/arm-batch';
import { z } from 'zod';
import { API_VERSIONS, apiVersionQuery } from '../core/api-versions.js';
import { AzureError } from '../core/errors.js';
import { perKey } from '../core/per-key.js';
import type { AccountInfo, AccountsPort, CoreQuota, VmSize } from '../core/ports/accounts.js';
import { armList } from './arm-list.js';
import { armClientOptions } from './client-options.js';
import type { AzureContext } from './context.js';
import { callAzure, checkedReply } from './failure.js';

const ACCOUNT_ID =
  /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)\/providers\/Microsoft\.Batch\/batchAccounts\/([^/]+)\/?$/i;

const account = z.object({
  accountEndpoint: z.string().min(1),
  location: z.string(),
  poolQuota: z.number(),
  activeJobAndJobScheduleQuota: z.number(),
});

const coreQuota = z
  .object({
    dedicatedCoreQuota: z.number(),
    lowPriorityCoreQuota: z.number(),
    dedicatedCoreQuotaPerVMFamilyEnforced: z.boolean().nullish(),
    dedicatedCoreQuotaPerVMFamily: z.array(z.object({ name: z.string(), coreQuota: z.number() })).nullish(),
  })
  .refine((wire) => !wire.dedicatedCoreQuotaPerVMFamilyEnforced || wire.dedicatedCoreQuotaPerVMFamily, {
    path: ['dedicatedCoreQuotaPerVMFamily'],
  })
  .transform((wire): CoreQuota => {
    const families = wire.dedicatedCoreQuotaPerVMFamilyEnforced
      ? wire.dedicatedCoreQuotaPerVMFamily
      : undefined;
    return {
      dedicatedCores: wire.dedicatedCoreQuota,
      spotCores: wire.lowPriorityCoreQuota,
      ...(families && {
        perFamily: Object.fromEntries(
          families.map((family) => [family.name.toLowerCase(), family.coreQuota]),
        ),
      }),
    };
  });

/** A size whose cores are not given does not fit, so that it reads as unknown and not as free. */
const vmSize = z
  .object({
    name: z.string().toLowerCase(),
    familyName: z.string().toLowerCase(),
    capabilities: z
      .array(z.object({ name: z.string().nullish(), value: z.string().nullish() }))
      .transform((all) => Number(all.find(({ name }) => name === 'vCPUs')?.value))
      .pipe(z.number().positive()),
    batchSupportEndOfLife: z.string().nullish(),
  })
  .transform((wire): VmSize => {
    const endOfLife = Date.parse(wire.batchSupportEndOfLife ?? '');
    return {
      name: wire.name,
      family: wire.familyName,
      cores: wire.capabilities,
      ...(endOfLife > 0 && { endOfLife }),
    };
  });

interface LocatedAccount {
  client: BatchManagementClient;
  group: string;
  name: string;
}

/** Finds an account's names and client by its id. A subscription keeps its client, which caches a token. */
export function accountLocator(
  context: AzureContext,
  options = armClientOptions(context),
): (accountId: string) => LocatedAccount {
  const clientOf = perKey(
    (subscription) =>
      new BatchManagementClient(context.credential, subscription, {
        ...options,
        apiVersion: API_VERSIONS.batchManagement.version,
      }),
  );
  return (accountId) => {
    const [, subscription, group, name] = ACCOUNT_ID.exec(accountId) ?? [];
    if (!subscription || !group || !name) {
      throw new AzureError('invalid', `${accountId} is not the resource id of a Batch account`);
    }
    return { client: clientOf(subscription), group, name };
  };
}

export function azureAccounts(context: AzureContext): AccountsPort {
  const locate = accountLocator(context);
  const list = armList(context);
  return {
    async getAccount(accountId): Promise<AccountInfo> {
      const { client, group, name } = locate(accountId);
      const what = `read Batch account ${name}`;
      const reply = await callAzure(what, () => client.batchAccountOperations.get(group, name));
      const wire = checkedReply(account, reply, what);
      return {
        batchUrl: `https://${wire.accountEndpoint.replace(/^https:\/\/|\/$/g, '')}`,
        location: wire.location,
        quota:
          reply.poolAllocationMode === 'UserSubscription' ? undefined : checkedReply(coreQuota, reply, what),
        poolQuota: wire.poolQuota,
        jobQuota: wire.activeJobAndJobScheduleQuota,
      };
    },

    async listVmSizes(accountId, location): Promise<VmSize[]> {
      const path = `/subscriptions/${locate(accountId).client.subscriptionId}/providers/Microsoft.Batch/locations/${encodeURIComponent(location)}/virtualMachineSkus`;
      // Past the SDK's model, which has no end of life.
      const listed = await list(
        `list the VM sizes in ${location}`,
        `${path}?${apiVersionQuery('batchManagement')}`,
        z.unknown(),
      );
      return listed.flatMap((item) => vmSize.safeParse(item).data ?? []);
    },
  };
}
