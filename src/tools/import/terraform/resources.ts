import { at, type Fields, listAt } from '../../../core/plain-data.js';
import { Blank, isData, isUnset, stringOf } from '../convert/blank.js';
import { type Place, type Reading, type Report, reportTo, type Resource } from '../convert/model.js';
import { attempt, decodeJson } from '../convert/operations.js';
import { blocksOf } from './evaluate.js';
import { argument, idOf } from './ids.js';
import { identity, POOL } from './pool-table.js';
import { converted, ignored, many, one, type Table, translate, valueAt } from './translate.js';

/** A resource in Terraform's names with its values worked out, from code, a plan, state or Pulumi. */
interface TerraformResource {
  file: string;
  address: string;
  type: string;
  values: Fields;
}

const NAMING = { id: ignored, name: ignored, account_name: ignored, resource_group_name: ignored };

const ACCOUNT: Table = {
  moves: {
    location: 'location',
    pool_allocation_mode: 'poolAllocationMode',
    key_vault_reference: one('keyVaultReference', { moves: { id: 'id', url: 'url' } }),
    storage_account_id: 'autoStorage.storageAccountId',
    // Before Terraform 0.12 a map could be written as a block.
    tags: converted('tags', (tags) => blocksOf(tags)[0]),
    public_network_access_enabled(enabled, field, report) {
      if (stringOf(enabled) !== 'true') report(field, 'is not carried over: the config has no such field.');
      return {};
    },
    account_endpoint: ignored,
    primary_access_key: ignored,
    secondary_access_key: ignored,
  },
};

const APPLICATION: Table = {
  moves: { display_name: 'displayName', allow_updates: 'allowUpdates', default_version: 'defaultVersion' },
};

const CERTIFICATE: Table = {
  moves: {
    format: 'format',
    password: 'password',
    certificate: ignored,
    thumbprint: ignored,
    thumbprint_algorithm: ignored,
    public_data: ignored,
  },
};

const NODE_TYPE: Table = {
  moves: {
    id: ignored,
    name: 'name',
    primary: 'isPrimary',
    vm_instance_count: 'vmInstanceCount',
    vm_size: 'vmSize',
    vm_image_publisher: 'vmImagePublisher',
    vm_image_offer: 'vmImageOffer',
    vm_image_sku: 'vmImageSku',
    vm_image_version: 'vmImageVersion',
    data_disk_size_gb: 'dataDiskSizeGB',
    capacities: 'capacities',
    placement_properties: 'placementProperties',
    vm_secrets: many('vmSecrets', {
      moves: {
        vault_id: 'sourceVault.id',
        certificates: many('vaultCertificates', {
          moves: { url: 'certificateUrl', store: 'certificateStore' },
        }),
      },
    }),
  },
};

const AZAPI: Table = { moves: { location: 'location', tags: 'tags', identity } };

const TABLES = new Map([
  ['azurerm_batch_pool', POOL],
  ['azurerm_batch_account', ACCOUNT],
  ['azurerm_batch_application', APPLICATION],
  ['azurerm_batch_certificate', CERTIFICATE],
]);
const CLUSTER = 'azurerm_service_fabric_managed_cluster';
const UPDATE = 'azapi_update_resource';

export function isTranslated(type: string): boolean {
  return TABLES.has(type) || type === CLUSTER || type === 'azapi_resource' || type === UPDATE;
}

/** azapi holds Resource Manager's own JSON: as text before version 2, and as an object since. */
function azapiBody(values: Fields, report: Report): Fields {
  const { body = {}, location, tags } = values;
  const decoded = isData(body) || body === null ? body : attempt('body', () => decodeJson(stringOf(body)));
  if (decoded instanceof Blank) {
    report(
      'body',
      `cannot be resolved: ${(body instanceof Blank ? body : decoded).reason}. Fill in its fields.`,
    );
  }
  if (!isUnset(values.sensitive_body))
    report('sensitive_body', 'is not carried over, as it is secret. Add its fields, with Key Vault URLs.');
  const outer = translate(AZAPI, { location, tags, identity: values.identity }, '', report);
  // A pool whose size is not known is not a pool of no nodes.
  const unread = decoded instanceof Blank && /\/pools@/i.test(stringOf(values.type));
  return { ...(isData(decoded) && decoded), ...(unread && { scaleSettings: decoded }), ...outer };
}

/** A pool that says its size in words that we do not know is not a pool of no nodes either. */
function tableBody(table: Table, values: Fields, report: Report): Fields {
  const body = translate({ ...table, moves: { ...NAMING, ...table.moves } }, values, '', report);
  const sizing = Object.keys(values).find(
    (name) => /scal(e|ing)|target_\w+_nodes/i.test(name) && !isUnset(values[name]),
  );
  if (table !== POOL || body.scaleSettings || !sizing) return body;
  return { ...body, scaleSettings: Blank.unknown(sizing, 'is not an argument of the provider') };
}

function nodeTypes(cluster: Resource, values: Fields, report: Report): Resource[] {
  const blocks = many('blocks', NODE_TYPE)(argument(values, 'node_type'), 'node_type', report);
  return listAt(blocks, 'blocks').flatMap((body) => {
    if (isData(body))
      return [{ ...cluster, id: `${cluster.id}/nodeTypes/${stringOf(valueAt(body, 'name'))}`, body }];
    report(stringOf(at(body, 'field')), 'cannot be resolved, and is left out.');
    return [];
  });
}

/** The flag that was given in place of an argument which names a Batch account. */
function flagFor(type: string, name: string, { resourceGroup, account }: Place): string | undefined {
  if (!TABLES.has(type)) return undefined;
  if (name === 'resource_group_name') return resourceGroup && '--resource-group';
  const namesAccount = name === (type === 'azurerm_batch_account' ? 'name' : 'account_name');
  return namesAccount ? account && '--account-name' : undefined;
}

/** A resource of any other type comes back without an id, to be listed as left out. */
export function fromTerraform(
  { file, address, type, values }: TerraformResource,
  reading: Reading,
): Resource[] {
  const id = isTranslated(type) && type !== UPDATE ? String(idOf(type, values, reading.place) ?? '') : '';
  const report = reportTo(reading.notes, file, address);
  const resource = { file, address, id, body: {} };
  if (type === UPDATE && /^Microsoft\.Batch\//i.test(stringOf(values.type))) {
    report('body', 'is not carried over. Add its changes to the definition, or import the deployed pool.');
    return [];
  }
  if (!id) return [resource];
  for (const name of ['account_name', 'resource_group_name', 'name', 'parent_id']) {
    const value = argument(values, name);
    if (!(value instanceof Blank)) continue;
    const flag = flagFor(type, name, reading.place);
    report(name, `cannot be resolved: ${value.reason}. ${flag ? `${flag} is used.` : 'Fill it in.'}`);
  }
  if (type === CLUSTER) return [resource, ...nodeTypes(resource, values, report)];
  const table = TABLES.get(type);
  const body = table ? tableBody(table, values, report) : azapiBody(values, report);
  return [{ ...resource, body }];
}
