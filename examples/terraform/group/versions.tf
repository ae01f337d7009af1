# Both providers take their region and credentials from the environment.
terraform {
  required_version = ">= 1.8"
  required_providers {
    aws     = { source = "hashicorp/aws", version = ">= 6.0" }
    liftoff = { source = "liftoff.invalid/liftoff/liftoff" }
  }
}
