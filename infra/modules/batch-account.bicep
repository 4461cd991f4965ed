@description('An entry of newBatchAccounts in main.bicep.')
param account object
param location string
param makeStarterPool bool

#disable-next-line BCP081 // Newer than the pinned Bicep's types.
resource batch 'Microsoft.Batch/batchAccounts@2025-06-01' = {
  name: last(split(account.id, '/'))
  location: location
  tags: account.?tags ?? {}
  properties: {
    poolAllocationMode: account.?poolAllocationMode ?? 'BatchService'
    keyVaultReference: account.?keyVaultReference
    autoStorage: account.?storageAccountId == null ? null : { storageAccountId: account.storageAccountId }
    allowedAuthenticationModes: ['AAD']
  }
}

#disable-next-line BCP081 // Newer than the pinned Bicep's types.
resource starter 'Microsoft.Batch/batchAccounts/pools@2025-06-01' = if (makeStarterPool && account.?starterPool != null) {
  parent: batch
  name: account.?starterPool.?id ?? 'starter'
  properties: {
    vmSize: account.?starterPool.?vmSize ?? 'Standard_D2s_v3'
    deploymentConfiguration: {
      virtualMachineConfiguration: {
        imageReference: { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server', version: 'latest' }
        nodeAgentSkuId: 'batch.node.ubuntu 24.04'
      }
    }
    taskSchedulingPolicy: { nodeFillType: 'Pack' }
    scaleSettings: { fixedScale: { targetDedicatedNodes: 0, nodeDeallocationOption: 'TaskCompletion' } }
  }
}
