// One installation of poolkeeper. docs/deploy.md describes the parameters.
targetScope = 'subscription'

@sealed()
type grant = {
  @description('The id of a resource, in any resource group or subscription, or of a group or subscription.')
  scope: string

  @description('A key of roles.json.')
  role: string
}

@sealed()
type newBatchAccount = {
  @description('The id that it will have. Its resource group must exist, or be this installation\'s.')
  id: string
  location: string?
  poolAllocationMode: ('BatchService' | 'UserSubscription')?

  @description('UserSubscription needs one.')
  keyVaultReference: { id: string, url: string }?

  @description('The storage account to link, for application packages.')
  storageAccountId: string?
  tags: object?

  @description('An Ubuntu pool with no nodes.')
  starterPool: { id: string, vmSize: string? }?
}

@description('Names the installation and its resources: lower-case letters, digits and hyphens.')
@minLength(1)
@maxLength(24)
param name string

@description('A region that has Flex Consumption.')
param location string

param resourceGroupName string = 'rg-${name}'

param tags object = {}

@description('The key that opens the API. Give the same one each time: a deployment replaces it.')
@metadata({ azd: { type: 'generate', config: { length: 43, noSpecial: true } } })
@minLength(32)
@secure()
param adminKey string

@description('Gives the app and its watchdog read rights alone on your resources, whatever the other parameters ask for.')
param observeOnly bool = false

@description('Existing Batch accounts to manage.')
param batchAccountIds string[] = []

@description('Vaults whose certificates are watched. With Service Bus, each gets an Event Grid system topic.')
param vaultIds string[] = []

@description('Further roles for the app: on watched queues, secrets and targets.')
param grants grant[] = []

@description('A second app, which gives the pools to Batch if this one stops. Delete it before you turn this off.')
param watchdog bool = true

@description('Further roles for the watchdog, as on the secret that holds the webhook. By default, the Batch roles in grants.')
param watchdogGrants grant[]?

@description('The queues for messages. Turning it off leaves a namespace that is there for you to delete.')
param serviceBus bool = true

@description('Object ids of the users, groups and identities that may send to the request queue.')
param submitterIds string[] = []

@description('Queues for answers to submitters, as under messages.replyQueues in the config.')
param replyQueues string[] = []

@description('Who hears of alerts.')
param alertEmails string[] = []

@description('Existing action groups that also hear of them.')
param actionGroupIds string[] = []

@description('The client id of an app registration. Turns on Entra sign-in for the API and dashboard.')
param entraClientId string = ''

@description('Closes the storage and Service Bus to all but a new virtual network. Service Bus is then Premium.')
param privateNetworking bool = false

@description('With privateNetworking, closes the API, the dashboard and code publishing too.')
param privateApi bool = false

@description('The addresses of that network: a /24 or larger.')
param addressPrefix string = '10.90.0.0/24'

param newBatchAccounts newBatchAccount[] = []

@description('The last STARTER_POOLS_MADE output. Deploying a pool again would shrink it to no nodes.')
param starterPoolsMade string = ''

@allowed([512, 2048, 4096])
param instanceMemoryMB int = 2048

@description('The major version of Node that both apps run on. The default is the newest that they are tested on.')
param nodeVersion string = '24'

@description('Further app settings. A deployment removes any that were added by hand.')
param extraSettings object = {}

var token = uniqueString(subscription().id, toLower(resourceGroupName), name)
var stem = '${name}-${take(token, 8)}'
var closesApi = privateNetworking && privateApi
var watchdogStorage = 'stpkw${token}'

// `azd down` deletes the group that a template declares. One that holds your resources exists, and is only used.
var groupPrefix = toLower('${subscription().id}/resourceGroups/${resourceGroupName}/')
var yours = concat(batchAccountIds, vaultIds, map(grants, grant => grant.scope))
var ownsGroup = empty(filter(yours, id => startsWith(toLower(id), groupPrefix)))

resource group 'Microsoft.Resources/resourceGroups@2024-03-01' = if (ownsGroup) {
  name: resourceGroupName
  location: location
  tags: union(tags, { 'azd-env-name': name })
}

module identity 'modules/identity.bicep' = {
  name: 'identity-${token}'
  scope: group
  params: { name: 'id-${stem}', location: location, tags: tags }
}

module storage 'modules/storage.bicep' = {
  name: 'storage-${token}'
  scope: group
  params: {
    name: 'stpk${token}'
    location: location
    tags: tags
    principalId: identity.outputs.principalId
    private: privateNetworking
    container: 'poolkeeper'
  }
}

module bus 'modules/service-bus.bicep' = if (serviceBus) {
  name: 'bus-${token}'
  scope: group
  params: {
    // A namespace cannot change to or from Premium, so each tier has its own name.
    name: '${privateNetworking ? 'sbp' : 'sb'}-${stem}'
    location: location
    tags: tags
    principalId: identity.outputs.principalId
    submitterIds: submitterIds
    replyQueues: replyQueues
    private: privateNetworking
  }
}

module monitoring 'modules/monitoring.bicep' = {
  name: 'monitoring-${token}'
  scope: group
  params: { stem: stem, location: location, tags: tags, principalId: identity.outputs.principalId }
}

module network 'modules/network.bicep' = if (privateNetworking) {
  name: 'network-${token}'
  scope: group
  params: {
    name: 'vnet-${stem}'
    location: location
    tags: tags
    addressPrefix: addressPrefix
    blobService: { id: storage.outputs.id, host: split(storage.outputs.blobUrl, '/')[2] }
    namespace: { id: serviceBus ? bus.outputs.id : '', host: serviceBus ? bus.outputs.host : '' }
  }
}

// Spelled out, so that the app is deployed whatever becomes of the watchdog.
var watchdogSettings = watchdog
  ? { POOLKEEPER_WATCHDOG_STORAGE_URL: 'https://${watchdogStorage}.blob.${environment().suffixes.storage}/' }
  : {}
var entraSettings = empty(entraClientId)
  ? {}
  : {
      POOLKEEPER_ENTRA_TENANT_ID: tenant().tenantId
      POOLKEEPER_ENTRA_AUDIENCE: entraClientId
      POOLKEEPER_APP_SERVICE_AUTH: 'true'
    }

module app 'modules/function-app.bicep' = {
  name: 'app-${token}'
  scope: group
  params: {
    stem: stem
    service: 'app'
    location: location
    tags: tags
    identity: { id: identity.outputs.id, clientId: identity.outputs.clientId }
    storage: {
      blobUrl: storage.outputs.blobUrl
      container: storage.outputs.container
      packagesUrl: storage.outputs.packagesUrl
    }
    insightsAddress: monitoring.outputs.address
    instanceMemoryMB: instanceMemoryMB
    nodeVersion: nodeVersion
    subnetId: privateNetworking ? network.outputs.appSubnetId : ''
    private: closesApi
    entraClientId: entraClientId
    adminKey: adminKey
    settings: union(
      extraSettings,
      entraSettings,
      watchdogSettings,
      serviceBus
        ? {
            POOLKEEPER_SERVICE_BUS__fullyQualifiedNamespace: bus.outputs.host
            POOLKEEPER_SERVICE_BUS__credential: 'managedidentity'
            POOLKEEPER_SERVICE_BUS__clientId: identity.outputs.clientId
            POOLKEEPER_REQUEST_QUEUE: bus.outputs.requestQueue
            POOLKEEPER_REJECTED_QUEUE: bus.outputs.rejectedQueue
          }
        : {}
    )
  }
}

module appEndpoint 'modules/private-endpoint.bicep' = if (closesApi) {
  name: 'app-endpoint-${token}'
  scope: group
  params: {
    location: location
    tags: tags
    subnetId: closesApi ? network.outputs.endpointSubnetId : ''
    service: { id: app.outputs.id, host: app.outputs.host }
    groupId: 'sites'
  }
}

module alerts 'modules/alerts.bicep' = {
  name: 'alerts-${token}'
  scope: group
  params: {
    stem: stem
    location: location
    tags: tags
    insightsId: monitoring.outputs.id
    namespaceId: serviceBus ? bus.outputs.id : ''
    requestQueue: serviceBus ? bus.outputs.requestQueue : ''
    rejectedQueue: serviceBus ? bus.outputs.rejectedQueue : ''
    emails: alertEmails
    actionGroupIds: actionGroupIds
    hasWatchdog: watchdog
  }
}

module watchdogApp 'modules/watchdog.bicep' = if (watchdog) {
  name: 'watchdog-${token}'
  scope: group
  params: {
    token: token
    stem: '${stem}-watchdog'
    location: location
    tags: tags
    storageName: watchdogStorage
    nodeVersion: nodeVersion
    appPrincipalId: identity.outputs.principalId
    actionGroupIds: alerts.outputs.listeners
    subnets: {
      app: privateNetworking ? network.outputs.watchdogSubnetId : ''
      endpoints: privateNetworking ? network.outputs.endpointSubnetId : ''
    }
    closesPublishing: closesApi
  }
  // Both write the same private DNS zone, which takes one change at a time.
  dependsOn: [appEndpoint]
}

module batchAccounts 'modules/batch-account.bicep' = [
  for account in newBatchAccounts: {
    name: 'batch-${uniqueString(token, account.id)}'
    scope: resourceGroup(split(account.id, '/')[2], split(account.id, '/')[4])
    params: {
      account: account
      location: account.?location ?? location
      makeStarterPool: !contains(split(starterPoolsMade, ','), account.id)
    }
    dependsOn: [group]
  }
]

module vaultEvents 'modules/vault-events.bicep' = [
  for id in vaultIds: if (serviceBus) {
    name: 'vault-${uniqueString(token, id)}'
    scope: resourceGroup(split(id, '/')[2], split(id, '/')[4])
    params: { vaultName: split(id, '/')[8], stem: stem, queueId: serviceBus ? bus.outputs.requestQueueId : '' }
  }
]

var accountIds = concat(batchAccountIds, map(newBatchAccounts, account => account.id))
var accountGrants = map(accountIds, id => { scope: id, role: 'Azure Batch Data Contributor' })

module access 'modules/access.bicep' = {
  name: 'access-${token}'
  params: {
    token: token
    principalId: identity.outputs.principalId
    observeOnly: observeOnly
    grants: concat(
      accountGrants,
      map(accountIds, id => { scope: '/subscriptions/${split(id, '/')[2]}', role: 'poolkeeper VM Size Reader' }),
      map(vaultIds, id => { scope: id, role: 'Key Vault Reader' }),
      grants
    )
  }
  dependsOn: [batchAccounts]
}

var batchRoles = ['Azure Batch Account Reader', 'Azure Batch Data Contributor']

module watchdogAccess 'modules/access.bicep' = if (watchdog) {
  name: 'watchdog-access-${token}'
  params: {
    token: '${token}-watchdog'
    principalId: watchdog ? watchdogApp.outputs.principalId : ''
    observeOnly: observeOnly
    grants: concat(accountGrants, watchdogGrants ?? filter(grants, grant => contains(batchRoles, grant.role)))
  }
  dependsOn: [batchAccounts]
}

output AZURE_RESOURCE_GROUP string = group.name
output POOLKEEPER_URL string = 'https://${app.outputs.host}'
output FUNCTION_APP_ID string = app.outputs.id
output IDENTITY_PRINCIPAL_ID string = identity.outputs.principalId
output WATCHDOG_APP_ID string = watchdog ? watchdogApp.outputs.id : ''
output SERVICE_BUS_NAMESPACE string = serviceBus ? bus.outputs.host : ''
output STORAGE_URL string = storage.outputs.blobUrl
output STARTER_POOLS_MADE string = join(map(newBatchAccounts, account => account.id), ',')
