# Deploys ../main.json, which is what the Bicep compiles to. docs/deploy.md shows how to use it.
terraform {
  required_version = ">= 1.9"
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = ">= 4.0"
    }
  }
}

locals {
  template = file("${path.module}/../main.json")
  values = merge(var.parameters, {
    adminKey = var.admin_key
    # Deploying a starter pool again would shrink it to no nodes, so none is made.
    starterPoolsMade = join(",", [for account in try(var.parameters.newBatchAccounts, []) : account.id])
  })
  parameters = jsonencode({ for name, value in local.values : name => { value = value } })

  # Resource Manager changes the case of an output's name.
  outputs = {
    for name, output in jsondecode(azurerm_subscription_template_deployment.this.output_content) : upper(name) => output.value
  }
}

resource "terraform_data" "inputs" {
  input = sha256("${local.template}${local.parameters}")
}

resource "azurerm_subscription_template_deployment" "this" {
  # The name by which `poolkeeper deploy --publish-only` finds it.
  name               = "poolkeeper-${var.parameters.name}"
  location           = var.parameters.location
  template_content   = local.template
  parameters_content = local.parameters

  # Azure gives both back changed: with the defaults, and without the key. So our own digest says when to deploy.
  # Replacing a deployment deletes its record, and none of its resources.
  lifecycle {
    ignore_changes       = [template_content, parameters_content]
    replace_triggered_by = [terraform_data.inputs]
  }
}
