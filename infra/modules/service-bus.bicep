param name string
param location string
param tags object
param principalId string
param submitterIds string[]
param replyQueues string[]
param private bool

var sender = loadJsonContent('../roles.json', '[\'Azure Service Bus Data Sender\'].id')
var receiver = loadJsonContent('../roles.json', '[\'Azure Service Bus Data Receiver\'].id')
var owner = loadJsonContent('../roles.json', '[\'Azure Service Bus Data Owner\'].id')

resource namespace 'Microsoft.ServiceBus/namespaces@2022-10-01-preview' = {
  name: name
  location: location
  tags: tags
  // Only Premium has private endpoints.
  sku: private ? { name: 'Premium', tier: 'Premium', capacity: 1 } : { name: 'Standard', tier: 'Standard' }
  properties: {
    disableLocalAuth: true
    minimumTlsVersion: '1.2'
    publicNetworkAccess: private ? 'Disabled' : 'Enabled'
  }
}

// Event Grid cannot use a private endpoint. It comes in as a trusted service, by its identity.
resource firewall 'Microsoft.ServiceBus/namespaces/networkRuleSets@2021-11-01' = if (private) {
  parent: namespace
  name: 'default'
  properties: { publicNetworkAccess: 'Disabled', trustedServiceAccessEnabled: true }
}

module requests 'queue.bicep' = {
  name: '${name}-requests'
  params: {
    namespaceName: namespace.name
    name: 'requests'
    principalId: principalId
    // Flex Consumption starts the queue's function by the queue's counts, which a receiver may not read.
    appRoleIds: [owner]
    submitterIds: submitterIds
    submitterRoleId: sender
  }
}

module rejected 'queue.bicep' = {
  name: '${name}-rejected'
  params: {
    namespaceName: namespace.name
    name: 'rejected'
    // Replaying some rejected messages counts as a delivery of the others.
    maxDeliveryCount: 2000
    principalId: principalId
    appRoleIds: [receiver, sender]
  }
}

module replies 'queue.bicep' = [
  for queue in replyQueues: {
    name: '${name}-${uniqueString(queue)}'
    params: {
      namespaceName: namespace.name
      name: queue
      principalId: principalId
      appRoleIds: [sender]
      submitterIds: submitterIds
      submitterRoleId: receiver
    }
  }
]

output id string = namespace.id
// The endpoint reads https://<host>:443/.
output host string = split(split(namespace.properties.serviceBusEndpoint, '/')[2], ':')[0]
output requestQueue string = requests.outputs.name
output requestQueueId string = requests.outputs.id
output rejectedQueue string = rejected.outputs.name
