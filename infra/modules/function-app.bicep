// A Function App on a plan of its own.
param stem string

@description('Its key under services in azure.yaml.')
param service string
param location string
param tags object
param identity { id: string, clientId: string }
param storage { blobUrl: string, container: string, packagesUrl: string }
param insightsAddress string
param instanceMemoryMB int
param nodeVersion string
param subnetId string
param private bool
param entraClientId string
param settings object

// Apart from the other settings, which the deployment's history shows. Empty for an app with no API.
@secure()
param adminKey string

var clouds = { AzureCloud: 'public', AzureUSGovernment: 'usgovernment', AzureChinaCloud: 'china' }
var keySetting = empty(adminKey) ? {} : { POOLKEEPER_ADMIN_KEY: adminKey }
var ownSettings = {
  AZURE_CLIENT_ID: identity.clientId
  AzureWebJobsStorage__blobServiceUri: storage.blobUrl
  AzureWebJobsStorage__credential: 'managedidentity'
  AzureWebJobsStorage__clientId: identity.clientId
  // With local authentication off, this is an address and opens nothing.
  APPLICATIONINSIGHTS_CONNECTION_STRING: insightsAddress
  APPLICATIONINSIGHTS_AUTHENTICATION_STRING: 'Authorization=AAD;ClientId=${identity.clientId}'
  POOLKEEPER_CLOUD: clouds[environment().name]
  POOLKEEPER_STORAGE_URL: storage.blobUrl
  POOLKEEPER_CONTAINER: storage.container
}

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: 'plan-${stem}'
  location: location
  tags: tags
  kind: 'functionapp'
  sku: { name: 'FC1', tier: 'FlexConsumption' }
  properties: { reserved: true }
}

resource site 'Microsoft.Web/sites@2023-12-01' = {
  name: 'func-${stem}'
  location: location
  tags: union(tags, { 'azd-service-name': service })
  kind: 'functionapp,linux'
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    publicNetworkAccess: private ? 'Disabled' : 'Enabled'
    virtualNetworkSubnetId: empty(subnetId) ? null : subnetId
    siteConfig: {
      minTlsVersion: '1.2'
      appSettings: map(items(union(settings, ownSettings, keySetting)), setting => {
        name: setting.key
        value: setting.value
      })
    }
    functionAppConfig: {
      runtime: { name: 'node', version: nodeVersion }
      scaleAndConcurrency: { instanceMemoryMB: instanceMemoryMB, maximumInstanceCount: 40 }
      deployment: {
        storage: {
          type: 'blobContainer'
          value: storage.packagesUrl
          authentication: { type: 'UserAssignedIdentity', userAssignedIdentityResourceId: identity.id }
        }
      }
    }
  }
}

var entra = {
  enabled: true
  // With no client secret, the browser signs in by ID token.
  registration: {
    clientId: entraClientId
    openIdIssuer: '${environment().authentication.loginEndpoint}${tenant().tenantId}/v2.0'
  }
  validation: { allowedAudiences: [entraClientId, 'api://${entraClientId}'] }
}

// Deployed either way, so that taking the client id away turns sign-in off.
resource signIn 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: site
  name: 'authsettingsV2'
  properties: {
    platform: { enabled: !empty(entraClientId) }
    // The app turns callers away itself. Here, one with only the admin key must get through.
    globalValidation: { requireAuthentication: false, unauthenticatedClientAction: 'AllowAnonymous' }
    identityProviders: empty(entraClientId) ? {} : { azureActiveDirectory: entra }
  }
}

resource noPublishingPassword 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2023-12-01' = {
  parent: site
  name: 'scm'
  properties: { allow: false }
}

resource noFtpPassword 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2023-12-01' = {
  parent: site
  name: 'ftp'
  properties: { allow: false }
}

output id string = site.id
output host string = site.properties.defaultHostName
