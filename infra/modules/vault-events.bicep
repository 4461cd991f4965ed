// A topic must be in its vault's region, and only a module can be given a region that is looked up.
param vaultName string
param stem string
param queueId string

#disable-next-line BCP081 // Newer than the pinned Bicep's types.
resource vault 'Microsoft.KeyVault/vaults@2026-02-01' existing = {
  name: vaultName
}

module topic 'vault-topic.bicep' = {
  name: 'topic-${uniqueString(vault.id, stem)}'
  params: { vaultId: vault.id, location: vault.location, stem: stem, queueId: queueId }
}
