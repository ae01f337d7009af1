terraform {
  required_providers {
    liftoff = {
      source = "liftoff.invalid/liftoff/liftoff"
    }
  }
}
