// `azurerm_batch_pool`, from provider 1.x to 4.x.
import { at, type Fields, listAt } from '../../../core/plain-data.js';
import { Blank, isData, Sourced, stringOf } from '../convert/blank.js';
import { attempt, decodeJson } from '../convert/operations.js';
import { blocksOf } from './evaluate.js';
import { converted, ignored, many, type Move, one, pairs, type Table, valueAt } from './translate.js';

const VM = 'deploymentConfiguration.virtualMachineConfiguration';
const IDENTITY = 'identityReference.resourceId';

const registry: Table = {
  moves: {
    registry_server: 'registryServer',
    user_name: 'userName',
    password: 'password',
    user_assigned_identity_id: IDENTITY,
  },
};

const startTask: Table = {
  defaults: { waitForSuccess: false },
  moves: {
    command_line: 'commandLine',
    common_environment_properties: pairs('environmentSettings'),
    environment: pairs('environmentSettings'),
    task_retry_maximum: 'maxTaskRetryCount',
    max_task_retry_count: 'maxTaskRetryCount',
    wait_for_success: 'waitForSuccess',
    user_identity: one('userIdentity', {
      moves: {
        user_name: 'userName',
        auto_user: one('autoUser', {
          defaults: { scope: 'Task' },
          moves: { elevation_level: 'elevationLevel', scope: 'scope' },
        }),
      },
    }),
    container: one('containerSettings', {
      moves: {
        image_name: 'imageName',
        run_options: 'containerRunOptions',
        working_directory: 'workingDirectory',
        registry: one('registry', registry),
      },
    }),
    resource_file: many('resourceFiles', {
      moves: {
        http_url: 'httpUrl',
        storage_container_url: 'storageContainerUrl',
        auto_storage_container_name: 'autoStorageContainerName',
        blob_prefix: 'blobPrefix',
        file_path: 'filePath',
        file_mode: 'fileMode',
        user_assigned_identity_id: IDENTITY,
      },
    }),
  },
};

const mounted = { relative_mount_path: 'relativeMountPath', mount_options: 'mountOptions' };

const mountBlocks = many('blocks', {
  moves: {
    azure_blob_file_system: many('azureBlobFileSystemConfiguration', {
      moves: {
        account_name: 'accountName',
        container_name: 'containerName',
        relative_mount_path: 'relativeMountPath',
        account_key: 'accountKey',
        sas_key: 'sasKey',
        identity_id: IDENTITY,
        blobfuse_options: 'blobfuseOptions',
      },
    }),
    azure_file_share: many('azureFileShareConfiguration', {
      moves: {
        ...mounted,
        account_name: 'accountName',
        account_key: 'accountKey',
        azure_file_url: 'azureFileUrl',
      },
    }),
    cifs_mount: many('cifsMountConfiguration', {
      moves: { ...mounted, source: 'source', user_name: 'userName', password: 'password' },
    }),
    nfs_mount: many('nfsMountConfiguration', { moves: { ...mounted, source: 'source' } }),
  },
});

/** One `mount` block may hold several file systems. Azure takes one to an item. */
const mounts: Move = (...given) => ({
  mountConfiguration: listAt(mountBlocks(...given), 'blocks').flatMap((block) =>
    isData(block)
      ? Object.keys(block).flatMap((kind) => listAt(block, kind).map((it) => ({ [kind]: it })))
      : block,
  ),
});

const portRange: Move = (value, field) => {
  const match = /^\s*(\d+)\s*-\s*(\d+)\s*$/.exec(stringOf(value));
  const unread =
    value instanceof Blank ? value.derived : Blank.failed('the port range', 'is not like 1000-1100');
  return {
    frontendPortRangeStart: new Sourced(match?.[1] ?? unread, field),
    frontendPortRangeEnd: new Sourced(match?.[2] ?? unread, field),
  };
};

const network: Table = {
  moves: {
    subnet_id: 'subnetId',
    dynamic_vnet_assignment_scope: 'dynamicVnetAssignmentScope',
    accelerated_networking_enabled: 'enableAcceleratedNetworking',
    public_address_provisioning_type: 'publicIPAddressConfiguration.provision',
    public_ips: 'publicIPAddressConfiguration.ipAddressIds',
    endpoint_configuration: many('endpointConfiguration.inboundNatPools', {
      moves: {
        name: 'name',
        protocol: 'protocol',
        backend_port: 'backendPort',
        frontend_port_range: portRange,
        network_security_group_rules: many('networkSecurityGroupRules', {
          moves: {
            access: 'access',
            priority: 'priority',
            source_address_prefix: 'sourceAddressPrefix',
            source_port_ranges: 'sourcePortRanges',
          },
        }),
      },
    }),
  },
};

const settings: Move = (value, field) => {
  // JSON with blanks in its strings is still JSON.
  const decoded = isData(value) ? value : attempt('settings_json', () => decodeJson(stringOf(value)));
  return {
    settings: new Sourced(
      decoded instanceof Blank && value instanceof Blank ? value.derived : decoded,
      field,
    ),
  };
};

/** State writes `false` for a flag that was never set. */
const whenTrue = (to: string): Move => converted(to, (value) => (value === false ? undefined : value));

const extension: Table = {
  moves: {
    name: 'name',
    publisher: 'publisher',
    type: 'type',
    type_handler_version: 'typeHandlerVersion',
    auto_upgrade_minor_version: 'autoUpgradeMinorVersion',
    automatic_upgrade_enabled: 'enableAutomaticUpgrade',
    settings_json: settings,
    protected_settings: 'protectedSettings',
    provision_after_extensions: 'provisionAfterExtensions',
  },
};

const linuxUserBlock = one('user', { moves: { uid: 'uid', gid: 'gid', ssh_private_key: 'sshPrivateKey' } });

/** State writes 0 for ids that were never set. */
const linuxUser: Move = (...given) => {
  const { user } = linuxUserBlock(...given);
  const unset = valueAt(user, 'uid') === 0 && valueAt(user, 'gid') === 0;
  return { linuxUserConfiguration: unset ? { sshPrivateKey: at(user, 'sshPrivateKey') } : user };
};

const encryptionBlocks = many('blocks', { moves: { disk_encryption_target: 'target' } });

export const identity = one('identity', {
  moves: {
    type: 'type',
    identity_ids: converted('userAssignedIdentities', (ids) =>
      Object.fromEntries(blocksOf(ids).map((id) => [stringOf(id), {}])),
    ),
    principal_id: ignored,
    tenant_id: ignored,
  },
});

export const POOL: Table = {
  moves: {
    display_name: 'displayName',
    vm_size: 'vmSize',
    max_tasks_per_node: 'taskSlotsPerNode',
    inter_node_communication: 'interNodeCommunication',
    target_node_communication_mode: 'targetNodeCommunicationMode',
    stop_pending_resize_operation: whenTrue('stopPendingResizeOperation'),
    metadata: pairs('metadata'),
    identity,
    start_task: one('startTask', startTask),
    mount: mounts,
    network_configuration: one('networkConfiguration', network),
    task_scheduling_policy: one('taskSchedulingPolicy', { moves: { node_fill_type: 'nodeFillType' } }),
    timeouts: one('timeouts', {
      moves: { create: 'create', read: 'read', update: 'update', delete: 'delete' },
    }),
    certificate: many('certificates', {
      moves: { id: 'id', store_location: 'storeLocation', store_name: 'storeName', visibility: 'visibility' },
    }),
    auto_scale: one('scaleSettings.autoScale', {
      moves: { formula: 'formula', evaluation_interval: 'evaluationInterval' },
    }),
    fixed_scale: one('scaleSettings.fixedScale', {
      defaults: { targetDedicatedNodes: 1 },
      moves: {
        target_dedicated_nodes: 'targetDedicatedNodes',
        target_low_priority_nodes: 'targetLowPriorityNodes',
        resize_timeout: 'resizeTimeout',
        node_deallocation_method: 'nodeDeallocationOption',
      },
    }),
    user_accounts: many('userAccounts', {
      moves: {
        name: 'name',
        password: 'password',
        elevation_level: 'elevationLevel',
        linux_user_configuration: linuxUser,
        windows_user_configuration: one('windowsUserConfiguration', { moves: { login_mode: 'loginMode' } }),
      },
    }),
    node_agent_sku_id: `${VM}.nodeAgentSkuId`,
    license_type: `${VM}.licenseType`,
    os_disk_placement: `${VM}.osDisk.ephemeralOSDiskSettings.placement`,
    extensions: many(`${VM}.extensions`, extension),
    node_placement: one(`${VM}.nodePlacementConfiguration`, { moves: { policy: 'policy' } }),
    windows: one(`${VM}.windowsConfiguration`, {
      moves: { enable_automatic_updates: 'enableAutomaticUpdates' },
    }),
    storage_image_reference: one(`${VM}.imageReference`, {
      moves: { id: 'id', publisher: 'publisher', offer: 'offer', sku: 'sku', version: 'version' },
    }),
    container_configuration: one(`${VM}.containerConfiguration`, {
      defaults: { type: 'DockerCompatible' },
      moves: {
        type: 'type',
        container_image_names: 'containerImageNames',
        container_registries: many('containerRegistries', registry),
      },
    }),
    data_disks: many(`${VM}.dataDisks`, {
      defaults: { caching: 'ReadOnly' },
      moves: {
        lun: 'lun',
        disk_size_gb: 'diskSizeGB',
        caching: 'caching',
        storage_account_type: 'storageAccountType',
      },
    }),
    disk_encryption: (...given) => ({
      [`${VM}.diskEncryptionConfiguration.targets`]: listAt(encryptionBlocks(...given), 'blocks').map(
        (block) => (isData(block) ? block.target : block),
      ),
    }),
    security_profile: one(`${VM}.securityProfile`, {
      moves: {
        security_type: 'securityType',
        host_encryption_enabled: 'encryptionAtHost',
        secure_boot_enabled: 'uefiSettings.secureBootEnabled',
        vtpm_enabled: 'uefiSettings.vTpmEnabled',
      },
    }),
  },
};

/**
 * The defaults that differ between the provider's versions. State has its own values, so these are for code alone.
 * `environment` went with version 2, which retried a start task once and had no `inter_node_communication`.
 */
export function withProviderDefaults(values: Fields, isOldProvider: boolean): Fields {
  const [task] = blocksOf(values.start_task);
  if (isData(task) && (isOldProvider || (task.environment ?? task.max_task_retry_count) !== undefined)) {
    const retries = task.max_task_retry_count ?? task.task_retry_maximum ?? 1;
    return { ...values, start_task: { ...task, max_task_retry_count: retries } };
  }
  if (isOldProvider) return values;
  return { ...values, inter_node_communication: values.inter_node_communication ?? 'Enabled' };
}
