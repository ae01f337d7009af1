// Package provider offers the composer to Terraform and OpenTofu, as the data
// source liftoff_user_data.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// address is under a reserved domain, so that nobody can publish another provider there.
const address = "liftoff.invalid/liftoff/liftoff"

// Serve answers the Terraform or OpenTofu that started this process, until it is done.
func Serve(ctx context.Context) error {
	return providerserver.Serve(ctx, func() provider.Provider { return liftoff{} }, providerserver.ServeOpts{Address: address})
}

type liftoff struct{}

func (liftoff) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = "liftoff"
}

func (liftoff) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema = schema.Schema{Description: "Composes and checks EC2 user data. It takes no settings and uses no network."}
}

func (liftoff) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}

func (liftoff) Resources(context.Context) []func() resource.Resource { return nil }

func (liftoff) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return userData{} }}
}
