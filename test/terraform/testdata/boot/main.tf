terraform {
  required_providers {
    liftoff = { source = "liftoff.invalid/liftoff/liftoff" }
  }
}

variable "keys" {
  type = object({ AccessKeyID = string, SecretAccessKey = string })
}

variable "release" {
  default = "1"
}

variable "timeout" {
  default = "1m"
}

provider "liftoff" {
  region     = "eu-west-1"
  access_key = var.keys.AccessKeyID
  secret_key = var.keys.SecretAccessKey
}

locals {
  user_data = "#!/bin/sh\necho ${var.release}\n"
}

# Stands for an aws_instance whose creation ends only after its boot has.
resource "terraform_data" "instance" {
  input            = "i-lone"
  triggers_replace = local.user_data

  provisioner "local-exec" {
    command = "touch launched; until rm booted 2>/dev/null; do sleep 0.1; done"
  }
}

resource "liftoff_boot" "lone" {
  user_data_base64 = base64encode(local.user_data)
  instance_id      = terraform_data.instance.output
  from             = "s3://reports/web"
  timeout          = var.timeout
}

output "booted" {
  value = liftoff_boot.lone.instance_ids
}
