// The app that gives pools to Batch when poolkeeper stops. Its identity, storage, plan and logs are its own.
param token string
param stem string
param location string
param tags object
param storageName string
param nodeVersion string

@description('The identity of poolkeeper itself, which leaves its heartbeats here.')
param appPrincipalId string
param actionGroupIds string[]

@description('Both are empty without private networking.')
param subnets { app: string, endpoints: string }
param closesPublishing bool

var private = !empty(subnets.app)

module identity 'identity.bicep' = {
  name: 'watchdog-identity-${token}'
  params: { name: 'id-${stem}', location: location, tags: tags }
}

module storage 'storage.bicep' = {
  name: 'watchdog-storage-${token}'
  params: {
    name: storageName
    location: location
    tags: tags
    principalId: identity.outputs.principalId
    private: private
    container: 'watchdog'
    guestId: appPrincipalId
  }
}

module storageEndpoint 'private-endpoint.bicep' = if (private) {
  name: 'watchdog-blob-endpoint-${token}'
  params: {
    location: location
    tags: tags
    subnetId: subnets.endpoints
    service: { id: storage.outputs.id, host: split(storage.outputs.blobUrl, '/')[2] }
    groupId: 'blob'
  }
}

// A daily cap or a deletion that silences the app's logs must not silence these.
module monitoring 'monitoring.bicep' = {
  name: 'watchdog-monitoring-${token}'
  params: { stem: stem, location: location, tags: tags, principalId: identity.outputs.principalId }
}

module app 'function-app.bicep' = {
  name: 'watchdog-app-${token}'
  params: {
    stem: stem
    service: 'watchdog'
    location: location
    tags: tags
    identity: { id: identity.outputs.id, clientId: identity.outputs.clientId }
    storage: {
      blobUrl: storage.outputs.blobUrl
      container: storage.outputs.container
      packagesUrl: storage.outputs.packagesUrl
    }
    insightsAddress: monitoring.outputs.address
    instanceMemoryMB: 512
    nodeVersion: nodeVersion
    subnetId: subnets.app
    private: closesPublishing
    entraClientId: ''
    adminKey: ''
    settings: {}
  }
  dependsOn: [storageEndpoint]
}

module appEndpoint 'private-endpoint.bicep' = if (closesPublishing) {
  name: 'watchdog-app-endpoint-${token}'
  params: {
    location: location
    tags: tags
    subnetId: subnets.endpoints
    service: { id: app.outputs.id, host: app.outputs.host }
    groupId: 'sites'
  }
}

module alert 'log-alert.bicep' = {
  name: 'watchdog-alert-${token}'
  params: {
    name: 'stepped-in-${stem}'
    location: location
    tags: tags
    insightsId: monitoring.outputs.id
    actionGroupIds: actionGroupIds
    summary: 'Passes have stopped, and the watchdog has given pools to Batch or has failed to. Its traces say which.'
    severity: 1
    pattern: 'PoolkeeperNeedsPerson '
    operator: 'GreaterThanOrEqual'
    // The cheapest frequency. The windows overlap, so that a line which arrives late is still seen.
    frequency: 'PT15M'
    window: 'PT30M'
    // The line is written once, however long the trouble lasts.
    resolves: false
  }
}

output id string = app.outputs.id
output principalId string = identity.outputs.principalId
