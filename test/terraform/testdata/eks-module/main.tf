# Stands for terraform-aws-modules/eks, which a test cannot download. Like that module, it
# gives each group's parts to the real cloudinit_config, and needs their number in the plan.
terraform {
  required_providers {
    cloudinit = { source = "registry.terraform.io/hashicorp/cloudinit" }
  }
}

variable "name" { type = string }
variable "vpc_id" { type = string }
variable "subnet_ids" { type = list(string) }
variable "addons" { type = map(object({ before_compute = optional(bool) })) }

variable "eks_managed_node_groups" {
  type = map(object({
    ami_type                     = string
    instance_types               = list(string)
    iam_role_additional_policies = map(string)
    cloudinit_pre_nodeadm        = list(object({ content = string, content_type = optional(string), filename = optional(string) }))
  }))
}

data "cloudinit_config" "group" {
  for_each = { for name, group in var.eks_managed_node_groups : name => group if length(group.cloudinit_pre_nodeadm) > 0 }
  gzip     = false
  dynamic "part" {
    for_each = each.value.cloudinit_pre_nodeadm
    content {
      filename     = part.value.filename
      content_type = part.value.content_type
      content      = part.value.content
    }
  }
}

output "user_data" {
  value = data.cloudinit_config.group["workers"].rendered
}
