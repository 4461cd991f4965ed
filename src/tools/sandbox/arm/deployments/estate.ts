// The resources that deployments have made or can see, with the rules of the types that infra/ uses.
import { templateGuid } from '../../../../azure/template-guid.js';
import { at, type Fields, listAt, textAt } from '../../../../core/plain-data.js';
import { sameName } from '../../../../core/text.js';
import { ArmError, type ArmResource, resourceNotFound } from '../kit.js';

export interface Resource extends Partial<ArmResource> {
  id: string;
  type: string;
  name: string;
  tags?: Record<string, string>;
  identity?: Fields;
  sku?: Fields;
  properties?: Fields;
}

export const ASSIGNMENT = 'Microsoft.Authorization/roleAssignments';
export const SITE = 'Microsoft.Web/sites';
const TOPIC = 'Microsoft.EventGrid/systemTopics';

const NAMES: Record<string, RegExp> = {
  'Microsoft.Storage/storageAccounts': /^[a-z\d]{3,24}$/,
  'Microsoft.ServiceBus/namespaces': /^[a-z][a-z\d-]{4,48}[a-z\d]$/i,
  [SITE]: /^[a-z\d][a-z\d-]{0,58}[a-z\d]$/i,
  'Microsoft.Batch/batchAccounts': /^[a-z\d]{3,24}$/,
  'Microsoft.Network/privateEndpoints': /^[\w.-]{2,64}$/,
  [TOPIC]: /^[a-z\d-]{3,128}$/i,
  [`${TOPIC}/eventSubscriptions`]: /\/[a-z\d-]{3,64}$/i,
};

/** What Azure adds to a resource that it has made. */
const READ_ONLY: Record<string, (resource: Resource) => Fields> = {
  'Microsoft.ManagedIdentity/userAssignedIdentities': ({ id }) => ({
    clientId: templateGuid(id, 'client'),
    principalId: templateGuid(id, 'principal'),
  }),
  'Microsoft.Storage/storageAccounts': ({ name }) => ({
    primaryEndpoints: { blob: `https://${name}.blob.core.windows.net/` },
  }),
  'Microsoft.ServiceBus/namespaces': ({ name }) => ({
    serviceBusEndpoint: `https://${name}.servicebus.windows.net:443/`,
  }),
  'Microsoft.Insights/components': ({ id }) => ({
    ConnectionString: `InstrumentationKey=${templateGuid(id)}`,
  }),
  [SITE]: ({ name }) => ({
    defaultHostName: `${name}.azurewebsites.net`,
    enabledHostNames: [`${name}.azurewebsites.net`, `${name}.scm.azurewebsites.net`],
  }),
};

const groupOf = (id: string): string => id.split('/').slice(0, 5).join('/');

/** The resource or subscription that a role assignment is on. */
export const assignedOn = ({ id }: Resource): string => id.split(`/providers/${ASSIGNMENT}/`, 1).join('');

export class Estate {
  private readonly made = new Map<string, Resource>();

  constructor(
    /** Top-level resources that other providers hold. Their groups exist too. */
    private readonly others: () => readonly Resource[],
    private readonly builtInRoleIds: readonly string[],
    /** Where a Function App really answers, if not at the host that Azure would give it. */
    private readonly hostOf: (site: Resource) => string | undefined = () => undefined,
  ) {}

  /** What deployments have made. */
  all(type?: string): Resource[] {
    return [...this.made.values()].filter((resource) => type === undefined || resource.type === type);
  }

  topics(): Resource[] {
    return [...this.others(), ...this.all()].filter(({ type }) => type === TOPIC);
  }

  find(id: string): Resource | undefined {
    const found = this.made.get(id.toLowerCase()) ?? this.others().find((other) => sameName(other.id, id));
    if (found) return found;
    const inside = this.others().find((other) => sameName(groupOf(other.id), id));
    const name = id.split('/').at(-1) ?? '';
    return inside && { id, name, type: 'Microsoft.Resources/resourceGroups', location: inside.location };
  }

  require(id: string): Resource {
    const resource = this.find(id);
    if (!resource) throw resourceNotFound(id);
    return resource;
  }

  put(resource: Resource): Resource {
    const { id, type, name, location, identity, properties } = resource;
    if (NAMES[type]?.test(name) === false)
      throw new ArmError(400, 'InvalidResourceName', `'${name}' is not a valid name for ${type}.`);
    const present = this.find(id)?.location;
    if (present && !sameName(present, location ?? ''))
      throw new ArmError(409, 'InvalidResourceLocation', `'${name}' already exists in ${present}.`);
    if (type === ASSIGNMENT) this.checkAssignment(resource);
    if (type === SITE) this.checkSite(resource);
    if (type === TOPIC) this.checkTopic(resource);
    if (type === `${TOPIC}/eventSubscriptions`) this.checkDelivery(resource);
    if (type === 'Microsoft.Network/privateEndpoints') this.checkEndpoint(resource);
    const defaultHostName = type === SITE ? this.hostOf(resource) : undefined;
    const stored = {
      ...resource,
      identity:
        identity?.type === 'SystemAssigned' ? { ...identity, principalId: templateGuid(id) } : identity,
      properties: {
        ...properties,
        ...READ_ONLY[type]?.(resource),
        ...(defaultHostName && { defaultHostName }),
      },
    };
    this.made.set(id.toLowerCase(), stored);
    return stored;
  }

  /** With all that is under it. */
  remove(id: string): Resource | undefined {
    const resource = this.made.get(id.toLowerCase());
    for (const key of this.made.keys())
      if (`${key}/`.startsWith(`${id.toLowerCase()}/`)) this.made.delete(key);
    return resource;
  }

  private checkSite({ id, properties }: Resource): void {
    const planOf = (fields: unknown): string => textAt(fields, 'serverFarmId') ?? '';
    const plan = this.require(planOf(properties));
    if (this.all(SITE).some((site) => !sameName(site.id, id) && sameName(planOf(site.properties), plan.id)))
      throw new ArmError(400, 'BadRequest', 'A Flex Consumption plan holds only one app.');
    const [networkId, name] = textAt(properties, 'virtualNetworkSubnetId')?.split('/subnets/') ?? [];
    if (!networkId) return;
    const subnet = listAt(this.require(networkId).properties, 'subnets').find(
      (one) => at(one, 'name') === name,
    );
    const services = listAt(subnet, 'properties', 'delegations').map((one) =>
      at(one, 'properties', 'serviceName'),
    );
    if (!services.includes('Microsoft.App/environments'))
      throw new ArmError(400, 'BadRequest', `The subnet '${name}' is not delegated to Flex Consumption.`);
  }

  private checkAssignment(assignment: Resource): void {
    const scope = assignedOn(assignment);
    if (scope.includes('/providers/')) this.require(scope.split('/').slice(0, 9).join('/'));
    const role = textAt(assignment.properties, 'roleDefinitionId') ?? '';
    if (!this.builtInRoleIds.includes(role.split('/').at(-1) ?? '') && !this.find(role))
      throw new ArmError(400, 'RoleDefinitionDoesNotExist', `The role '${role}' does not exist.`);
    const key = (one: Resource): string =>
      [assignedOn(one), at(one.properties, 'principalId'), at(one.properties, 'roleDefinitionId')].join();
    if (
      this.all(ASSIGNMENT).some((one) => one.name !== assignment.name && sameName(key(one), key(assignment)))
    )
      throw new ArmError(409, 'RoleAssignmentExists', 'The role assignment already exists.');
  }

  private checkTopic({ id, location, properties }: Resource): void {
    const sourceOf = (fields: unknown): string => textAt(fields, 'source') ?? '';
    const source = this.require(sourceOf(properties));
    if (source.location !== location)
      throw new ArmError(400, 'InvalidRequest', "A system topic's location must be its source's.");
    if (
      this.topics().some(
        (topic) => !sameName(topic.id, id) && sameName(sourceOf(topic.properties), source.id),
      )
    )
      throw new ArmError(400, 'InvalidRequest', 'Only one system topic is allowed per source.');
  }

  private checkDelivery({ id, properties }: Resource): void {
    const queue = textAt(
      properties,
      'deliveryWithResourceIdentity',
      'destination',
      'properties',
      'resourceId',
    );
    const sender = this.require(id.split('/').slice(0, 9).join('/')).identity?.principalId;
    const allowed = this.all(ASSIGNMENT).some(
      (one) => sameName(assignedOn(one), queue ?? '') && one.properties?.principalId === sender,
    );
    if (!allowed)
      throw new ArmError(400, 'ManagedIdentityAuthorizationError', 'The topic may not deliver to the queue.');
  }

  private checkEndpoint({ properties }: Resource): void {
    for (const link of listAt(properties, 'privateLinkServiceConnections')) {
      const { type, sku } = this.require(textAt(link, 'properties', 'privateLinkServiceId') ?? '');
      if (type === 'Microsoft.ServiceBus/namespaces' && sku?.name !== 'Premium')
        throw new ArmError(400, 'PrivateEndpointInvalidSku', 'Private endpoints need the Premium tier.');
    }
  }
}
