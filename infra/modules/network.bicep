param name string
param location string
param tags object
param addressPrefix string
param blobService { id: string, host: string }

@description('Both are empty without Service Bus.')
param namespace { id: string, host: string }

// Flex Consumption runs on this service's infrastructure.
var flex = [{ name: 'flex', properties: { serviceName: 'Microsoft.App/environments' } }]

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    addressSpace: { addressPrefixes: [addressPrefix] }
    subnets: [
      { name: 'app', properties: { addressPrefix: cidrSubnet(addressPrefix, 26, 0), delegations: flex } }
      { name: 'endpoints', properties: { addressPrefix: cidrSubnet(addressPrefix, 26, 1) } }
      // Apart, since apps on one subnet share its gateways and addresses.
      { name: 'watchdog', properties: { addressPrefix: cidrSubnet(addressPrefix, 26, 2), delegations: flex } }
    ]
  }
}

var endpointSubnetId = '${network.id}/subnets/endpoints'

module blobEndpoint 'private-endpoint.bicep' = {
  name: '${name}-blob'
  params: { location: location, tags: tags, subnetId: endpointSubnetId, service: blobService, groupId: 'blob' }
}

module busEndpoint 'private-endpoint.bicep' = if (!empty(namespace.id)) {
  name: '${name}-bus'
  params: { location: location, tags: tags, subnetId: endpointSubnetId, service: namespace, groupId: 'namespace' }
}

output appSubnetId string = '${network.id}/subnets/app'
output watchdogSubnetId string = '${network.id}/subnets/watchdog'
output endpointSubnetId string = endpointSubnetId
