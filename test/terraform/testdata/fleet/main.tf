# The test gives the AWS provider a stand-in's address, and only ever plans its resources.
terraform {
  required_providers {
    aws       = { source = "registry.terraform.io/hashicorp/aws" }
    cloudinit = { source = "registry.terraform.io/hashicorp/cloudinit" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "word" {
  default   = "swordfish"
  sensitive = true
}

locals {
  faulty = "#cloud-config\npackges: [nginx]\n"
}

resource "terraform_data" "later" {}

resource "aws_instance" "plain" {
  ami           = "ami-12345678"
  instance_type = "t3.micro"
  user_data     = local.faulty
}

resource "aws_instance" "zipped" {
  ami              = "ami-12345678"
  instance_type    = "t3.micro"
  user_data_base64 = base64gzip(local.faulty)
}

resource "aws_instance" "bare" {
  ami           = "ami-12345678"
  instance_type = "t3.micro"
}

resource "aws_instance" "later" {
  ami           = "ami-12345678"
  instance_type = "t3.micro"
  user_data     = "#!/bin/sh\necho ${terraform_data.later.id}\n"
}

resource "aws_launch_configuration" "old" {
  image_id      = "ami-12345678"
  instance_type = "t3.micro"
  user_data     = local.faulty
}

resource "aws_launch_template" "secret" {
  user_data = base64encode("#cloud-config\npackges: [${var.word}]\n")
}

data "cloudinit_config" "secret" {
  part {
    content_type = "text/cloud-config"
    content      = "packges: [${var.word}]\n"
  }
}

resource "aws_launch_template" "derived" {
  user_data = data.cloudinit_config.secret.rendered
}

module "workers" {
  source   = "./workers"
  for_each = toset(["a.b"])
  config   = local.faulty
}
