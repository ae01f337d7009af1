terraform {
  required_providers {
    aws       = { source = "registry.terraform.io/hashicorp/aws" }
    cloudinit = { source = "registry.terraform.io/hashicorp/cloudinit" }
  }
}

variable "config" {}

data "cloudinit_config" "this" {
  part {
    content = var.config
  }
}

resource "aws_launch_template" "this" {
  count     = 1
  user_data = data.cloudinit_config.this.rendered
  metadata_options {
    http_tokens = "required"
  }
}

resource "aws_eks_node_group" "this" {
  cluster_name  = "main"
  node_role_arn = "arn:aws:iam::123456789012:role/node"
  subnet_ids    = ["subnet-12345678"]
  launch_template {
    id      = aws_launch_template.this[0].id
    version = "1"
  }
  scaling_config {
    desired_size = 1
    max_size     = 1
    min_size     = 1
  }
}
