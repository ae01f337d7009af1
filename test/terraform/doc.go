// Package terraform tests the provider, and the reading of plans, state and templates, under
// real Terraform and OpenTofu. They install each provider from a local mirror and use no network.
package terraform
