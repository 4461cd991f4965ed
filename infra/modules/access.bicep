// One app's roles on resources that are not its own.
targetScope = 'subscription'

param token string
param principalId string
param observeOnly bool
param grants { scope: string, role: string }[]

// A built-in role has an `id` and a custom one has `actions`. `observing` is the role that only reads in its place.
var roles = loadJsonContent('../roles.json')

var allowed = map(grants, grant => {
  scope: toLower(grant.scope)
  subscription: toLower(split(grant.scope, '/')[2])
  role: observeOnly ? roles[grant.role].observing : grant.role
})

// union() drops repeats, which Azure would refuse.
var wanted = map(union(filter(allowed, grant => !empty(grant.role)), []), grant => {
  scope: grant.scope
  // 3 for a subscription, and 5 for a resource group.
  segments: length(split(grant.scope, '/'))
  subscription: grant.subscription
  role: grant.role
  roleId: roles[grant.role].?id ?? guid(token, grant.subscription, grant.role)
})

var customRoles = union(
  map(filter(wanted, grant => contains(roles[grant.role], 'actions')), grant => {
    subscription: grant.subscription
    name: grant.role
    id: grant.roleId
  }),
  []
)

module definitions 'custom-role.bicep' = [
  for role in customRoles: {
    name: 'role-${role.id}'
    scope: subscription(role.subscription)
    params: {
      id: role.id
      name: role.name
      actions: roles[role.name].actions
      dataActions: roles[role.name].?dataActions ?? []
    }
  }
]

module onSubscriptions 'assign-on-subscription.bicep' = [
  for grant in filter(wanted, grant => grant.segments == 3): {
    name: 'grant-${uniqueString(token, grant.scope, grant.role)}'
    scope: subscription(grant.subscription)
    params: { principalId: principalId, roleId: grant.roleId }
    dependsOn: [definitions]
  }
]

module onGroups 'assign-on-group.bicep' = [
  for grant in filter(wanted, grant => grant.segments == 5): {
    name: 'grant-${uniqueString(token, grant.scope, grant.role)}'
    scope: resourceGroup(grant.subscription, split(grant.scope, '/')[4])
    params: { principalId: principalId, roleId: grant.roleId }
    dependsOn: [definitions]
  }
]

module onResources 'assign-on-resource.json' = [
  for grant in filter(wanted, grant => grant.segments != 3 && grant.segments != 5): {
    name: 'grant-${uniqueString(token, grant.scope, grant.role)}'
    scope: resourceGroup(grant.subscription, split(grant.scope, '/')[4])
    params: { scope: grant.scope, principalId: principalId, roleId: grant.roleId }
    dependsOn: [definitions]
  }
]
