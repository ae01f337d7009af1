# Runs with no AWS account: each terraform_data stands in for the AWS resource
# that its comment names. docs/guides/terraform.md has the real launch template and group.

terraform {
  required_providers {
    liftoff = {
      source = "liftoff.invalid/liftoff/liftoff"
    }
  }
}

variable "tier" {
  type    = string
  default = "web"
}

# aws_s3_bucket. Its output is unknown until apply, as a generated name is.
resource "terraform_data" "assets" {
  input = "assets-20250101"
}

data "liftoff_user_data" "web" {
  spec_file = "${path.module}/liftoff.yaml"
  values = {
    Tier           = var.tier
    AssetsBucket   = terraform_data.assets.output
    DatabaseSecret = "prod/db" # The name. The instance fetches the value.
  }
}

# aws_launch_template
resource "terraform_data" "launch_template" {
  input = {
    user_data = data.liftoff_user_data.web.base64
  }
}

output "sha256" {
  value = data.liftoff_user_data.web.sha256
}

output "size" {
  value = data.liftoff_user_data.web.size
}
