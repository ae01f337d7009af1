package provider

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// boot is liftoff_boot. It stands for a wait that has ended well, and owns nothing in AWS.
type boot struct{ apply apply }

var (
	_ resource.ResourceWithConfigure      = (*boot)(nil)
	_ resource.ResourceWithValidateConfig = (*boot)(nil)
)

func (*boot) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_boot"
}

func (b *boot) Configure(_ context.Context, request resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	b.apply, _ = request.ProviderData.(apply) // Validation comes before the provider has any.
}

func (*boot) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	var c bootConfig
	if response.Diagnostics.Append(request.Config.Get(ctx, &c)...); !response.Diagnostics.HasError() {
		c.wait(&response.Diagnostics)
	}
}

// Create stores nothing unless the wait ends well, so the next apply waits again.
func (b *boot) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var c bootConfig
	var settings awsSettings
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.Plan.Get(ctx, &c)...)
	diagnostics.Append(b.apply.settings.Get(ctx, &settings)...)
	wait := c.wait(diagnostics)
	if diagnostics.HasError() {
		return
	}
	succeeded, err := b.await(ctx, settings, wait)
	if err != nil {
		summary := "Cannot read the boot reports"
		if ended, ok := errors.AsType[bootError](err); ok {
			summary = ended.summary
		}
		diagnostics.AddError(summary, err.Error())
		return
	}
	ids, problems := types.ListValueFrom(ctx, types.StringType, succeeded)
	c.Succeeded = ids
	diagnostics.Append(problems...)
	diagnostics.Append(response.State.Set(ctx, &c)...)
}

func (b *boot) await(ctx context.Context, settings awsSettings, wait bootWait) ([]string, error) {
	if wait.instances == 0 {
		return []string{}, nil
	}
	access, err := settings.reach(ctx, wait.store)
	if err != nil {
		return nil, err
	}
	const connections = 64
	clock := &storeClock{next: awsapi.Transport{Proxy: http.ProxyFromEnvironment}.Pooled(connections), began: b.apply.began}
	access.HTTPClient = &http.Client{Transport: clock}
	return wait.run(ctx, awsapi.New(access), clock)
}

// Read asks nothing: reports expire and instances come and go, and neither undoes a wait.
func (*boot) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

// Update takes the arguments that say how to wait, which matter again at the next replacement.
func (*boot) Update(_ context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	response.State.Raw = request.Plan.Raw
}

func (*boot) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
