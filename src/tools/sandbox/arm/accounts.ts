// Batch accounts in Resource Manager, and what the routes beneath an account share.
import type { Clock } from '../../../core/clock.js';
import { sameName } from '../../../core/text.js';
import { type BatchModel, BatchRefusal, SUPPORTED_SIZES } from '../../../model/batch/index.js';
import { timeIfAny } from '../batch/views.js';
import {
  ArmError,
  armPage,
  type ArmProvider,
  type ArmRequest,
  type ArmResource,
  type ArmRoute,
  IN_GROUP,
  resourceNotFound,
} from './kit.js';

const TYPE = 'Microsoft.Batch/batchAccounts';
const apiVersions = ['2022-10-01', '2023-05-01', '2023-11-01', '2024-02-01', '2024-07-01', '2025-06-01'];

export interface ArmAccount {
  /** Its Resource Manager id. */
  id: string;
  model: BatchModel;
  /** The origin that its data plane is served on. */
  batchUrl: string;
  /** The default is `eastus`. */
  location?: string;
}

export interface AccountsInArm {
  /** Read at every request, so an account may be added later. */
  accounts: readonly ArmAccount[];
  clock: Clock;
}

/** `below` continues the account's path, and `action` its resource type. */
export function accountRoute(
  { accounts, clock }: AccountsInArm,
  [method, below, action]: [method: ArmRoute['method'], below: string, action: string],
  handle: (request: ArmRequest, account: ArmAccount) => Response | Promise<Response>,
): ArmRoute {
  return {
    method,
    path: `${IN_GROUP}/${TYPE}/:account${below}`,
    action: `${TYPE}/${action}`,
    apiVersions,
    async handle(request) {
      const { param } = request;
      const id = `/subscriptions/${param('subscription')}/resourceGroups/${param('group')}/providers/${TYPE}/${param('account')}`;
      const account = accounts.find((candidate) => sameName(candidate.id, id));
      if (!account) throw resourceNotFound(id);
      account.model.advanceTo(clock.now());
      try {
        return await handle(request, account);
      } catch (error) {
        throw error instanceof BatchRefusal ? inArmWords(error) : error;
      }
    },
  };
}

function inArmWords({ status, code, message, values }: BatchRefusal): ArmError {
  const unsaid = values.map(({ value }) => value).filter((value) => !message.includes(value));
  return new ArmError(status, code, [message, ...unsaid].join(' '));
}

function summaryOf({ id, location = 'eastus' }: ArmAccount): ArmResource {
  return { id, name: id.slice(id.lastIndexOf('/') + 1), type: TYPE, location };
}

function accountView(account: ArmAccount): object {
  const { hidden, dedicatedCores, spotCores, perFamily, pools, jobs } = account.model.quota;
  const coreQuotas = {
    dedicatedCoreQuota: dedicatedCores,
    lowPriorityCoreQuota: spotCores,
    dedicatedCoreQuotaPerVMFamilyEnforced: perFamily !== undefined,
    dedicatedCoreQuotaPerVMFamily: Object.entries(perFamily ?? {}).map(([family, coreQuota]) => ({
      name: familyName(family),
      coreQuota,
    })),
  };
  return {
    ...summaryOf(account),
    properties: {
      accountEndpoint: new URL(account.batchUrl).host,
      provisioningState: 'Succeeded',
      poolAllocationMode: hidden ? 'UserSubscription' : 'BatchService',
      publicNetworkAccess: 'Enabled',
      allowedAuthenticationModes: ['AAD'],
      poolQuota: pools,
      activeJobAndJobScheduleQuota: jobs,
      ...(!hidden && coreQuotas),
    },
  };
}

/** Resource Manager writes `standardDSV3Family`, so a client has to ignore letter case. */
function familyName(family: string): string {
  return family.replace(
    /^standard(.*)family$/,
    (_, series: string) => `standard${series.toUpperCase()}Family`,
  );
}

function listVmSizes(request: ArmRequest): Response {
  const skus = SUPPORTED_SIZES.map(({ name, family, cores, endOfLife }) => ({
    name: name.replace(/^standard_([a-z]+)/, (_, series: string) => `Standard_${series.toUpperCase()}`),
    familyName: familyName(family),
    capabilities: [
      { name: 'vCPUs', value: String(cores) },
      { name: 'LowPriorityCapable', value: 'True' },
    ],
    batchSupportEndOfLife: request.apiVersion < '2024-02-01' ? undefined : timeIfAny(endOfLife),
  }));
  return armPage(request, skus);
}

export function accountsProvider(options: AccountsInArm): ArmProvider {
  const listUnder = (parent: string): ArmRoute => ({
    method: 'GET',
    path: `${parent}/${TYPE}`,
    action: `${TYPE}/read`,
    apiVersions,
    handle(request) {
      const prefix = request.path.toLowerCase().replace(/providers\/[^/]+\/[^/]+$/, '');
      const inside = options.accounts.filter(({ id }) => id.toLowerCase().startsWith(prefix));
      return armPage(request, inside.map(accountView));
    },
  });
  return {
    resources: () => options.accounts.map(summaryOf),
    routes: [
      listUnder('/subscriptions/:subscription/providers'),
      listUnder(IN_GROUP),
      accountRoute(options, ['GET', '', 'read'], (_, account) => Response.json(accountView(account))),
      {
        method: 'GET',
        path: '/subscriptions/:subscription/providers/Microsoft.Batch/locations/:location/virtualMachineSkus',
        action: 'Microsoft.Batch/locations/virtualMachineSkus/read',
        apiVersions,
        handle: listVmSizes,
      },
    ],
  };
}
