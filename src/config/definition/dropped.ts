// Fields that Batch's API no longer has. A definition may still name them, and they are never sent.
import { at, type Fields, listAt } from '../../core/plain-data.js';
import type { PoolDefinition } from './pool.js';
import type { Problem } from './rules.js';

const IN_THEIR_PLACE = {
  applicationLicenses: 'Bring your own licences, through the start task or a licence server',
  certificates: "Keep the certificates in Key Vault, and list them in the pool's own `certificates`",
  resourceTags: 'Write `tags` instead',
  targetNodeCommunicationMode: 'Every pool now uses simplified communication, so remove it',
};

const DISKS = ['deploymentConfiguration', 'virtualMachineConfiguration', 'dataDisks'];

/** A note on each dropped field that the definition names. It need not be valid. */
export function droppedFields(definition: Fields = {}): Problem[] {
  const ignored = Object.entries(IN_THEIR_PLACE)
    .filter(([field]) => definition[field] !== undefined)
    .map(([field, advice]) => ({
      path: [field],
      message: `Azure has dropped ${field}, so it is ignored. ${advice}`,
    }));
  const message =
    'Azure has moved storageAccountType under managedDisk. It is sent there, so write managedDisk.storageAccountType';
  const moved = listAt(definition, ...DISKS).flatMap((disk, index) =>
    at(disk, 'storageAccountType') ? { path: [...DISKS, index, 'storageAccountType'], message } : [],
  );
  return [...ignored, ...moved];
}

/** The definition as Azure takes it today. */
export function withoutDroppedFields(definition: PoolDefinition): PoolDefinition {
  const kept: PoolDefinition = Object.fromEntries(
    Object.entries(definition).filter(([field]) => !Object.hasOwn(IN_THEIR_PLACE, field)),
  );
  const machine = definition.deploymentConfiguration?.virtualMachineConfiguration;
  if (!machine?.dataDisks) return kept;
  const dataDisks = machine.dataDisks.map(({ storageAccountType, ...disk }) =>
    storageAccountType ? { ...disk, managedDisk: { storageAccountType, ...disk.managedDisk } } : disk,
  );
  return { ...kept, deploymentConfiguration: { virtualMachineConfiguration: { ...machine, dataDisks } } };
}
