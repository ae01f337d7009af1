variable "tag" {
  default = "old"
}

# The name is known in each plan, as a bucket's is while its tags change.
resource "terraform_data" "bucket" {
  triggers_replace = "assets"
  input            = var.tag
}

locals {
  bucket  = terraform_data.bucket.triggers_replace
  folders = { folder = "${path.module}/stack", base_dir = path.module }

  text = provider::liftoff::build(file("stack/web.yaml"), merge(local.folders, { values = { Bucket = local.bucket } }))
  object = provider::liftoff::build({
    version = 1
    extends = "../base.yaml"
    parts   = ["own.sh", null]
    env     = { BUCKET = local.bucket, PORT = 8080, DEBUG = false }
    steps   = [{ name = "warm", run = "/opt/warm", retries = 3, timeout = null }]
    report  = tomap({ s3 = "s3://reports/web" })
    proxy   = null
  }, local.folders)
  trees = provider::liftoff::build(
    <<-YAML
      version: 1
      extends: ../base.yaml
      parts: [{ref: Scripts}]
      env: {ref: Env}
      steps: [{name: warm, run: /opt/warm, retries: {ref: Retries}}]
      report: {s3: "s3://reports/web"}
    YAML
    , merge(local.folders, { values = { Scripts = toset(["own.sh"]), Env = { BUCKET = local.bucket, PORT = 8080, DEBUG = false }, Retries = 3 } })
  )
}

resource "terraform_data" "fleet" {
  triggers_replace = local.object.base64
}

data "liftoff_user_data" "web" {
  spec_file = "${path.module}/stack/web.yaml"
  base_dir  = path.module
  values    = { Bucket = terraform_data.bucket.triggers_replace }
}

resource "terraform_data" "deferred_fleet" {
  triggers_replace = data.liftoff_user_data.web.base64
}

data "liftoff_sensitive_user_data" "longer" {
  spec_file = "${path.module}/stack/web.yaml"
  base_dir  = path.module
  values    = { Bucket = "assets" }
  part {
    filename = "extra.sh"
    content  = file("stack/extra.sh")
  }
}

output "results" {
  value = {
    text   = local.text
    object = local.object
    trees  = local.trees
    data   = data.liftoff_user_data.web
    later  = provider::liftoff::build({ version = 1, env = { ID = terraform_data.bucket.id } })
    longer = { base64 = nonsensitive(data.liftoff_sensitive_user_data.longer.base64) }
  }
}

output "hidden" {
  value = [
    issensitive(data.liftoff_sensitive_user_data.longer.base64),
    issensitive(data.liftoff_sensitive_user_data.longer.rendered),
    issensitive(data.liftoff_sensitive_user_data.longer.parts[0].content),
    issensitive(provider::liftoff::build({ version = 1, env = { A = sensitive("b") } }).base64),
    !issensitive(data.liftoff_sensitive_user_data.longer.sha256),
  ]
}
