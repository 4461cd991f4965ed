output "url" {
  description = "The address of the API and the dashboard."
  value       = local.outputs.POOLKEEPER_URL
}

output "principal_id" {
  description = "The app's identity, for roles of your own."
  value       = local.outputs.IDENTITY_PRINCIPAL_ID
}

output "outputs" {
  description = "Every output of ../main.bicep, by name."
  value       = local.outputs
}
