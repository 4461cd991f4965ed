import { z } from 'zod';
import { HOUR, MINUTE, SECOND } from '../../core/clock.js';
import { anyText, isoDuration, oneOf, record, text, whole } from './fields.js';
import { virtualMachineConfiguration } from './machine.js';
import { mount } from './mounts.js';
import { networkConfiguration } from './network.js';
import { atMostOne, fileModesOnWindows, needs, unique, withRules, type Problem } from './rules.js';
import { secretReference } from './secret.js';
import { elevationLevel, startTask } from './start-task.js';
import { upgradePolicy } from './upgrade-policy.js';
import { entriesAt, type Fields } from '../../core/plain-data.js';

const scaleSettings = withRules(
  z.strictObject({
    fixedScale: z
      .strictObject({
        targetDedicatedNodes: whole(0).optional().describe('Dedicated nodes of a new pool.'),
        targetLowPriorityNodes: whole(0).optional().describe('Spot nodes of a new pool.'),
        resizeTimeout: isoDuration(5 * MINUTE)
          .optional()
          .describe('How long Batch tries to get nodes, in every resize.'),
        nodeDeallocationOption: oneOf('Requeue', 'Terminate', 'TaskCompletion', 'RetainedData')
          .optional()
          .describe('What becomes of the tasks of a node that is removed.'),
      })
      .optional()
      .describe('A fixed size.'),
    autoScale: z
      .strictObject({
        formula: text.describe('A formula that Batch evaluates.'),
        evaluationInterval: isoDuration(5 * MINUTE, 168 * HOUR)
          .optional()
          .describe('How often. Default: 15m.'),
      })
      .optional()
      .describe("Batch's own autoscale. poolkeeper leaves such a pool alone until it is adopted."),
  }),
  atMostOne('fixedScale', 'autoScale'),
);

const userAccount = withRules(
  z.strictObject({
    name: text.describe("The user's name."),
    password: secretReference.describe("The user's password."),
    elevationLevel: elevationLevel.optional().describe('Default: NonAdmin.'),
    linuxUserConfiguration: withRules(
      z.strictObject({
        uid: whole(0).optional().describe("The user's id; goes with gid."),
        gid: whole(0).optional().describe("The group's id; goes with uid."),
        sshPrivateKey: secretReference.optional().describe('A key for SSH between nodes.'),
      }),
      needs('uid', 'gid'),
      needs('gid', 'uid'),
    )
      .optional()
      .describe('Settings on Linux.'),
    windowsUserConfiguration: z
      .strictObject({ loginMode: oneOf('Batch', 'Interactive').describe('How the user logs on.') })
      .optional()
      .describe('Settings on Windows.'),
  }),
  atMostOne('linuxUserConfiguration', 'windowsUserConfiguration'),
);

function identitiesMatchType(identity: Fields): Problem[] {
  const listed = entriesAt(identity, 'userAssignedIdentities').length > 0;
  if (identity.type === 'UserAssigned' && !listed) {
    return [{ path: ['type'], message: 'UserAssigned needs at least one of userAssignedIdentities' }];
  }
  return identity.type === 'None' && listed ? [{ path: ['type'], message: 'write UserAssigned' }] : [];
}

const identity = withRules(
  z.strictObject({
    type: oneOf('UserAssigned', 'None').describe('Pools have no system-assigned identity.'),
    userAssignedIdentities: record(text, z.strictObject({}))
      .optional()
      .describe("Each identity's resource id, with `{}` as its value."),
  }),
  identitiesMatchType,
);

const timeout = (what: string): z.ZodOptional<z.ZodString> =>
  isoDuration(SECOND).optional().describe(`How long to wait for Azure to ${what} the pool.`);

function fileModesOnLinuxOnly(definition: Fields): Problem[] {
  return fileModesOnWindows(definition.startTask, definition).map(({ path, message }) => ({
    path: ['startTask', ...path],
    message,
  }));
}

export const poolDefinition = withRules(
  z.strictObject({
    displayName: anyText.max(1024).optional().describe('A name for people.'),
    vmSize: text.optional().describe('Such as `Standard_D4s_v5`. Goes with deploymentConfiguration.'),
    deploymentConfiguration: z
      .strictObject({ virtualMachineConfiguration: virtualMachineConfiguration.describe("The nodes' VMs.") })
      .optional()
      .describe('The image and what is on it. Goes with vmSize.'),
    taskSlotsPerNode: whole(1, 256).optional().describe('At most four for each core. Default: 1.'),
    taskSchedulingPolicy: z
      .strictObject({
        nodeFillType: oneOf('Spread', 'Pack').default('Spread').describe('Pack fills one node at a time.'),
        jobDefaultOrder: oneOf('None', 'CreationTime')
          .optional()
          .describe('The order of jobs of one priority. Default: None.'),
      })
      .optional()
      .describe('How tasks are dealt to nodes. Default: Spread.'),
    interNodeCommunication: oneOf('Enabled', 'Disabled').optional().describe('For MPI. Default: Disabled.'),
    targetNodeCommunicationMode: oneOf('Default', 'Classic', 'Simplified')
      .optional()
      .describe('Ignored: Azure has dropped it.'),
    networkConfiguration: networkConfiguration.optional().describe("The nodes' network."),
    mountConfiguration: z.array(mount).optional().describe('File systems on each node, one to an item.'),
    userAccounts: z.array(userAccount).optional().describe('Named users on each node.'),
    identity: identity.optional().describe("The nodes' managed identities."),
    applicationPackages: z
      .array(
        z.strictObject({
          id: text.describe("The application's resource id, or its name in the pool's account."),
          version: text.optional().describe("Default: the application's default version."),
        }),
      )
      .max(10, 'a pool has at most 10 application packages')
      .optional()
      .describe('Packages on each node.'),
    applicationLicenses: z.array(text).optional().describe('Ignored: Azure has dropped it.'),
    metadata: z
      .array(z.strictObject({ name: text.describe('Its name.'), value: anyText.describe('Its value.') }))
      .optional()
      .describe('Your own labels.'),
    tags: record(z.string(), anyText).optional().describe("The pool's tags in Azure."),
    resourceTags: record(z.string(), anyText).optional().describe('Ignored: use `tags`.'),
    scaleSettings: scaleSettings.optional().describe('How a new pool starts. After that, `scale` sizes it.'),
    startTask: startTask.optional(),
    upgradePolicy: upgradePolicy.optional().describe('How Azure upgrades the VMs.'),
    certificates: z.array(z.unknown()).optional().describe("Ignored: use the pool's own `certificates`."),
    stopPendingResizeOperation: z
      .boolean()
      .optional()
      .describe('Stop a running resize before an update, instead of waiting. Default: false.'),
    timeouts: z
      .strictObject({
        create: timeout('create'),
        read: timeout('read'),
        update: timeout('update'),
        delete: timeout('delete'),
      })
      .optional()
      .describe('Limits on waiting.'),
  }),
  needs('vmSize', 'deploymentConfiguration'),
  needs('deploymentConfiguration', 'vmSize'),
  unique('userAccounts', 'name'),
  fileModesOnLinuxOnly,
).describe("The whole pool, in Resource Manager's names.");

export type PoolDefinition = z.output<typeof poolDefinition>;
