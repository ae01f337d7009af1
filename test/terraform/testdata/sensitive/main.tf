variable "token" {
  type      = string
  sensitive = true
}

data "liftoff_user_data" "value" {
  spec = "version: 1\nreport: {log_group: {ref: Group}}\n"
  values = {
    Group = var.token
  }
}

data "liftoff_user_data" "option" {
  spec     = "version: 1"
  stack    = var.token
  resource = "Group"
}

data "liftoff_user_data" "interpolated" {
  redact = true
  spec   = yamlencode({ version = 1, report = { log_group = var.token } })
}
