param stem string
param location string
param tags object
param insightsId string

@description('Empty without Service Bus.')
param namespaceId string
param requestQueue string
param rejectedQueue string
param emails string[]
param actionGroupIds string[]
param hasWatchdog bool

resource people 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: 'ag-${stem}'
  location: 'global'
  tags: tags
  properties: {
    groupShortName: 'poolkeeper'
    enabled: true
    emailReceivers: [
      for (address, index) in emails: { name: 'email-${index}', emailAddress: address, useCommonAlertSchema: true }
    ]
  }
}

var listeners = concat([people.id], actionGroupIds)

var meanwhile = hasWatchdog
  ? 'Within 30 minutes of the last one, the watchdog gives the pools to Batch to size. Other targets keep their size.'
  : 'There is no watchdog, so every pool keeps its size, and its bill.'

// The patterns match the app's own log lines; a test holds them against the code.
var logAlerts = [
  {
    name: 'no-pass'
    description: 'No pass has finished for 5 minutes. ${meanwhile}'
    severity: 1
    pattern: 'poolkeeper[.]metrics '
    window: 'PT5M'
    operator: 'LessThan'
  }
  {
    name: 'needs-a-person'
    description: 'A condition needs a person. The dashboard says which, and what to do.'
    severity: 2
    // The first is written when a condition is raised, and the second each minute while it lasts.
    pattern: 'PoolkeeperNeedsPerson|account_conditions_needing_person.:[1-9]'
    window: 'PT15M'
    operator: 'GreaterThanOrEqual'
  }
]

module onLogs 'log-alert.bicep' = [
  for alert in logAlerts: {
    name: '${alert.name}-${stem}'
    params: {
      name: '${alert.name}-${stem}'
      location: location
      tags: tags
      insightsId: insightsId
      actionGroupIds: listeners
      summary: alert.description
      severity: alert.severity
      pattern: alert.pattern
      operator: alert.operator
      window: alert.window
    }
  }
]

var queueAlerts = [
  {
    name: 'rejected'
    description: 'Messages are arriving on the rejected queue. Each carries its reason.'
    metric: 'IncomingMessages'
    aggregation: 'Total'
    queues: [rejectedQueue]
  }
  {
    name: 'dead-letters'
    description: 'A dead-letter queue holds messages.'
    metric: 'DeadletteredMessages'
    aggregation: 'Maximum'
    queues: [requestQueue, rejectedQueue]
  }
]

resource onQueues 'Microsoft.Insights/metricAlerts@2018-03-01' = [
  for alert in queueAlerts: if (!empty(namespaceId)) {
    name: '${alert.name}-${stem}'
    location: 'global'
    tags: tags
    properties: {
      description: alert.description
      severity: 2
      enabled: true
      scopes: [namespaceId]
      evaluationFrequency: 'PT5M'
      windowSize: 'PT15M'
      autoMitigate: true
      criteria: {
        'odata.type': 'Microsoft.Azure.Monitor.SingleResourceMultipleMetricCriteria'
        allOf: [
          {
            criterionType: 'StaticThresholdCriterion'
            name: alert.name
            metricNamespace: 'Microsoft.ServiceBus/namespaces'
            metricName: alert.metric
            dimensions: [{ name: 'EntityName', operator: 'Include', values: alert.queues }]
            timeAggregation: alert.aggregation
            operator: 'GreaterThan'
            threshold: 0
          }
        ]
      }
      #disable-next-line use-resource-id-functions // The rule cannot see through map().
      actions: map(listeners, id => { actionGroupId: id })
    }
  }
]

output listeners string[] = listeners
