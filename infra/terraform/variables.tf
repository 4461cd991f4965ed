variable "parameters" {
  description = "The parameters of ../main.bicep, by name. `name` and `location` are required."
  type        = any

  validation {
    condition     = can(var.parameters.name) && can(var.parameters.location)
    error_message = "Give parameters a name and a location."
  }

  validation {
    condition     = length(setsubtract(keys(var.parameters), keys(jsondecode(local.template).parameters))) == 0
    error_message = "The template has no parameter ${join(" or ", setsubtract(keys(var.parameters), keys(jsondecode(local.template).parameters)))}."
  }
}

variable "admin_key" {
  description = "The key that opens the API. Terraform's state holds it."
  type        = string
  sensitive   = true

  validation {
    condition     = length(var.admin_key) >= 32
    error_message = "The admin key needs at least 32 characters."
  }
}
