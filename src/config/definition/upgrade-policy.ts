import { z } from 'zod';
import { isoDuration, oneOf, whole } from './fields.js';

const flag = (meaning: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(meaning);
const percent = (least: number, meaning: string): z.ZodOptional<z.ZodNumber> =>
  whole(least, 100).optional().describe(meaning);

export const upgradePolicy = z.strictObject({
  mode: oneOf('automatic', 'manual', 'rolling').describe('How the VMs are upgraded.'),
  automaticOSUpgradePolicy: z
    .strictObject({
      enableAutomaticOSUpgrade: flag('Install new versions of the image.'),
      disableAutomaticRollback: flag('Keep an upgrade that failed.'),
      useRollingUpgradePolicy: flag('Follow `rollingUpgradePolicy`.'),
      osRollingUpgradeDeferral: flag('Wait until a node runs no task.'),
    })
    .optional()
    .describe('Upgrades of the operating system.'),
  rollingUpgradePolicy: z
    .strictObject({
      enableCrossZoneUpgrade: flag('Ignore zones when choosing VMs.'),
      maxBatchInstancePercent: percent(5, 'Most VMs upgraded at once.'),
      maxUnhealthyInstancePercent: percent(5, 'Most VMs unhealthy at once.'),
      maxUnhealthyUpgradedInstancePercent: percent(0, 'Most upgraded VMs unhealthy.'),
      pauseTimeBetweenBatches: isoDuration(0).optional().describe('The wait between groups.'),
      prioritizeUnhealthyInstances: flag('Upgrade unhealthy VMs first.'),
      rollbackFailedInstancesOnPolicyBreach: flag('Undo failed upgrades past a limit.'),
    })
    .optional()
    .describe('The pace of a rolling upgrade.'),
});
