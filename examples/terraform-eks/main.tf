terraform {
  required_version = ">= 1.8"
  required_providers {
    aws     = { source = "hashicorp/aws" }
    liftoff = { source = "liftoff.invalid/liftoff/liftoff" }
  }
}

variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

variable "reports_bucket" {
  type = string
}

variable "agent" {
  description = "Where a stock image gets the agent, as liftoff publish records it in liftoff.lock."
  type        = object({ url = string, sha256 = string })
}

locals {
  node = provider::liftoff::build({
    version = 1
    target  = "eks-managed"
    parts   = ["tune.sh"]
    eks = {
      kubelet = { config = { maxPods = 58, shutdownGracePeriod = "30s" } }
    }
    # The role may read this secret, and only the node ever sees its value.
    secrets = { TOKEN = { ssm = "/nodes/scanner-token" } }
    files   = [{ secret = "TOKEN", path = "/etc/scanner/token" }]
    report  = { s3 = "s3://${var.reports_bucket}/nodes" }
    agent   = var.agent
  }, { folder = path.module })
}

check "user_data" {
  assert {
    condition     = length(local.node.warnings) == 0
    error_message = join("\n", local.node.warnings)
  }
}

resource "aws_iam_policy" "boot" {
  name_prefix = "node-boot-"
  policy      = local.node.iam_policy_json
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 21.0"

  name       = "example"
  vpc_id     = var.vpc_id
  subnet_ids = var.subnet_ids

  addons = {
    vpc-cni    = { before_compute = true }
    kube-proxy = {}
    coredns    = {}
  }

  eks_managed_node_groups = {
    workers = {
      ami_type                     = "AL2023_x86_64_STANDARD"
      instance_types               = ["m6i.xlarge"]
      cloudinit_pre_nodeadm        = local.node.parts
      iam_role_additional_policies = { boot = aws_iam_policy.boot.arn }
    }
  }
}
