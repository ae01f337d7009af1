// Command terraform-provider-liftoff is the plugin that Terraform and OpenTofu start.
package main

import (
	"context"
	"log"

	"github.com/liftoff/liftoff/internal/tfprovider"
)

func main() {
	if err := tfprovider.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
