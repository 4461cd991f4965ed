# The provider is mocked, so nothing reaches Azure.
mock_provider "azurerm" {
  mock_resource "azurerm_subscription_template_deployment" {
    defaults = {
      output_content = <<-JSON
        { "poolkeepeR_URL": { "value": "https://app.invalid" }, "identitY_PRINCIPAL_ID": { "value": "someone" } }
      JSON
    }
  }
}

variables {
  admin_key  = "a-key-of-thirty-two-characters-or-more"
  parameters = { name = "pk", location = "westeurope", newBatchAccounts = [{ id = "/new" }] }
}

run "deploys_the_compiled_template" {
  assert {
    condition     = jsondecode(azurerm_subscription_template_deployment.this.template_content) == jsondecode(file("../main.json"))
    error_message = "The template is not infra/main.json."
  }

  assert {
    condition = jsondecode(nonsensitive(azurerm_subscription_template_deployment.this.parameters_content)) == {
      name             = { value = "pk" }
      location         = { value = "westeurope" }
      newBatchAccounts = { value = [{ id = "/new" }] }
      starterPoolsMade = { value = "/new" }
      adminKey         = { value = "a-key-of-thirty-two-characters-or-more" }
    }
    error_message = "The parameters are not the ones given."
  }

  assert {
    condition     = output.url == "https://app.invalid"
    error_message = "The output was not found in Resource Manager's letter case."
  }
}

run "deploys_again_when_a_parameter_changes" {
  variables {
    parameters = { name = "pk", location = "westeurope", serviceBus = false }
  }

  assert {
    condition     = jsondecode(azurerm_subscription_template_deployment.this.parameters_content).serviceBus.value == false
    error_message = "The change was ignored."
  }
}

run "refuses_an_unknown_parameter" {
  command = plan

  variables {
    parameters = { name = "pk", location = "westeurope", serviceBuss = false }
  }

  expect_failures = [var.parameters]
}
