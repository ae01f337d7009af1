# An AMI with the liftoff agent. See docs/guides/baking.md.
packer {
  required_plugins {
    amazon = {
      source  = "github.com/hashicorp/amazon"
      version = ">= 1.3"
    }
  }
}

variable "package" {
  description = "The .rpm or .deb from make dist, for the architecture of the source AMI."
  type        = string
}

variable "source_ami" {
  type = string
}

variable "ssh_username" {
  description = "ec2-user on Amazon Linux, admin on Debian, ubuntu on Ubuntu."
  type        = string
  default     = "ec2-user"
}

variable "instance_type" {
  type    = string
  default = "t3.micro"
}

variable "standalone" {
  description = "Disable cloud-init, so that the agent runs the boot stages."
  type        = bool
  default     = false
}

locals {
  uploaded = "/tmp/${basename(var.package)}"
}

source "amazon-ebs" "liftoff" {
  ami_name                  = "liftoff-${formatdate("YYYYMMDD-hhmmss", timestamp())}"
  source_ami                = var.source_ami
  instance_type             = var.instance_type
  ssh_username              = var.ssh_username
  ssh_clear_authorized_keys = true
}

build {
  sources = ["source.amazon-ebs.liftoff"]

  # Until cloud-init has finished, it may hold the package manager's lock. It exits 2 for a warning.
  provisioner "shell" {
    inline           = ["sudo cloud-init status --wait"]
    valid_exit_codes = [0, 2]
  }

  provisioner "file" {
    source      = var.package
    destination = local.uploaded
  }

  # Your own provisioners go here, before the machine is cleaned.

  provisioner "shell" {
    script          = "${path.root}/../bake.sh"
    execute_command = "sudo sh {{ .Path }} '${local.uploaded}' ${var.standalone ? "standalone" : ""}"
  }

  provisioner "shell" {
    inline = ["rm '${local.uploaded}'"]
  }
}
