// Command terraform-provider-liftoff is the plugin that Terraform and OpenTofu start.
package main

import (
	"context"
	"log"

	"github.com/liftoff/liftoff/cmd/terraform-provider-liftoff/internal/provider"
)

func main() {
	if err := provider.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
