import { at, listAt, type Fields, type Path } from '../../core/plain-data.js';

const REGISTRIES = [
  'deploymentConfiguration',
  'virtualMachineConfiguration',
  'containerConfiguration',
  'containerRegistries',
];

/** The secrets that a flattened pool must have and does not show, as when it was read from Azure. */
export function withheldSecrets(pool: Fields): Path[] {
  const each = (...list: string[]): Path[] => listAt(pool, ...list).map((_, index) => [...list, index]);
  const mounts = (kind: string): Path[] => each('mountConfiguration').map((path) => [...path, kind]);
  const has = (path: Path, ...keys: string[]): boolean => keys.some((key) => at(pool, ...path, key));
  const lacking = (paths: Path[], secret: string, ...others: string[]): Path[] =>
    paths
      .filter((path) => at(pool, ...path) && !has(path, secret, ...others))
      .map((path) => [...path, secret]);
  const registries = [...each(...REGISTRIES), ['startTask', 'containerSettings', 'registry']];
  return [
    ...lacking(
      registries.filter((path) => has(path, 'userName', 'username')),
      'password',
      'identityReference',
    ),
    ...lacking(each('userAccounts'), 'password'),
    ...lacking(mounts('azureBlobFileSystemConfiguration'), 'accountKey', 'sasKey', 'identityReference'),
    ...lacking(mounts('azureFileShareConfiguration'), 'accountKey'),
    ...lacking(mounts('cifsMountConfiguration'), 'password'),
  ];
}
