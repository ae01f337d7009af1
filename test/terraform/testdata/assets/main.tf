terraform {
  required_providers {
    aws     = { source = "registry.terraform.io/hashicorp/aws" }
    liftoff = { source = "liftoff.invalid/liftoff/liftoff" }
  }
}

locals {
  web = provider::liftoff::build(file("web.yaml"), { folder = path.module })
}

resource "aws_s3_object" "asset" {
  for_each       = local.web.assets
  bucket         = each.value.bucket
  key            = each.value.key
  content_base64 = each.value.content_base64
  content_type   = "application/octet-stream"

  lifecycle {
    create_before_destroy = true
  }
}

output "results" {
  value = { web = local.web }
}
