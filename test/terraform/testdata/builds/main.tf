resource "terraform_data" "later" {
  input = { greeting = "안녕 \"you\"\n$${there}", stack = "web", script = file("a.sh"), scripts = ["b.sh"], target = "karpenter" }
}

variable "no_parts" {
  type    = list(string)
  default = []
}

data "liftoff_user_data" "inline" {
  spec   = file("inline.yaml")
  folder = path.module
  values = { Greeting = terraform_data.later.output.greeting, Port = 8080 }
  dynamic "part" {
    for_each = var.no_parts
    content {
      content = part.value
    }
  }
}

data "liftoff_user_data" "options" {
  stack        = terraform_data.later.output.stack
  resource     = "Group"
  timeout      = "5m"
  allow        = ["package-lock"]
  agent_url    = "s3://tools/liftoff"
  agent_sha256 = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
  part {
    filename = "a.sh"
    content  = terraform_data.later.output.script
  }
}

data "liftoff_user_data" "moved" {
  gzip          = false
  base64_encode = true
  boundary      = "//"
  part {
    filename     = "b.sh"
    content_type = "text/x-shellscript"
    content      = file("b.sh")
  }
  part {
    content_type = "text/cloud-config"
    merge_type   = "list(append)+dict(recurse_array)+str()"
    content      = file("base.yaml")
  }
  part {
    filename     = "a.sh"
    content_type = "text/x-shellscript"
    content      = file("a.sh")
  }
}

data "liftoff_user_data" "hook" {
  lifecycle_hook = "launching"
  timeout        = "5m"
  part {
    filename     = "base.yaml"
    content_type = "text/cloud-config"
    content      = file("base.yaml")
  }
  part {
    filename = "a.sh"
    content  = file("a.sh")
  }
}

data "liftoff_user_data" "target" {
  target = terraform_data.later.output.target
  dynamic "part" {
    for_each = terraform_data.later.output.scripts
    content {
      filename = part.value
      content  = file(part.value)
    }
  }
}

data "liftoff_user_data" "large" {
  gzip = true
  part {
    filename = "large.sh"
    content  = file("large.sh")
  }
}
