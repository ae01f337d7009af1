// Package provider offers liftoff to Terraform and OpenTofu. A function and the data
// source liftoff_user_data build user data, and the resource liftoff_boot waits for it to boot.
package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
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
	response.Schema = awsSchema()
}

// apply is what the resources of one run share.
type apply struct {
	// began stands for the start of the apply. Terraform starts the provider anew for it, even
	// straight after a plan, and configures it first of all, while a resource's turn
	// may come long after its instances have reported.
	began time.Time
	// settings is read only by a wait, so that building user data needs no credentials.
	settings tfsdk.Config
}

func (liftoff) Configure(_ context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	response.ResourceData = apply{began: time.Now(), settings: request.Config}
}

func (liftoff) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return &boot{} }}
}

func (liftoff) DataSources(context.Context) []func() datasource.DataSource {
	return dataSources()
}
