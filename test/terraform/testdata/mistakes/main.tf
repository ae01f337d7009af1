resource "terraform_data" "later" {}

data "liftoff_user_data" "file" {
  spec_file = "${path.module}/spec.yaml"
  values    = { Id = terraform_data.later.id }
}

data "liftoff_user_data" "refs" {
  spec = <<-YAML
    version: 1
    env:
      ID: {ref: Id}
      OTHER: {ref: Missing}
  YAML
  values = {
    Id    = terraform_data.later.id
    Spare = terraform_data.later.id
  }
}

data "liftoff_user_data" "parts" {
  part {
    content = "#!/bin/sh\necho ${terraform_data.later.id}\n"
  }
  part {
    filename     = "broken.sh"
    content_type = "text/x-shellscript"
    content      = "#!/bin/sh\necho 안녕\nif true; then\n"
  }
  part {
    content_type = "text/cloud-confg"
    content      = "packages: [nginx]\n"
  }
}

data "liftoff_user_data" "option" {
  target = "karpentr"
  spec   = "version: 1\nenv: {ID: ${terraform_data.later.id}}\n"
}
