// Package terraform tests the provider under real Terraform and OpenTofu, which
// install it from a local mirror and use no network.
package terraform
