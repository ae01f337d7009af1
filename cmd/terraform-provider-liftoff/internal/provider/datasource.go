package provider

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/mime"
)

type userData struct{}

var _ datasource.DataSourceWithValidateConfig = userData{}

func (userData) Metadata(_ context.Context, request datasource.MetadataRequest, response *datasource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_user_data"
}

// ValidateConfig is all that a plan hears from a block with an unknown argument,
// since Terraform puts off reading that until apply.
func (userData) ValidateConfig(ctx context.Context, request datasource.ValidateConfigRequest, response *datasource.ValidateConfigResponse) {
	var c config
	if response.Diagnostics.Append(request.Config.Get(ctx, &c)...); response.Diagnostics.HasError() {
		return
	}
	_, diagnostics := c.build(ctx)
	if request.Config.Raw.IsFullyKnown() {
		// Reading it gives the warnings, which would otherwise show three times.
		diagnostics = diagnostics.Errors()
	}
	response.Diagnostics.Append(diagnostics...)
}

func (userData) Read(ctx context.Context, request datasource.ReadRequest, response *datasource.ReadResponse) {
	var c config
	if response.Diagnostics.Append(request.Config.Get(ctx, &c)...); response.Diagnostics.HasError() {
		return
	}
	built, diagnostics := c.build(ctx)
	if response.Diagnostics.Append(diagnostics...); response.Diagnostics.HasError() {
		return
	}
	c.Base64 = types.StringValue(base64.StdEncoding.EncodeToString(built))
	c.SHA256 = types.StringValue(fmt.Sprintf("%x", sha256.Sum256(built)))
	c.Size = types.Int64Value(int64(len(built)))
	switch {
	case c.Base64Encode.ValueBool():
		c.Rendered = c.Base64
	case !isGzipped(built):
		c.Rendered = types.StringValue(string(built))
	}
	response.Diagnostics.Append(response.State.Set(ctx, &c)...)
}

// isGzipped relies on gzip's second byte, which no UTF-8 text has there.
func isGzipped(built []byte) bool { return !utf8.Valid(built) }

// source is a spec or a list of parts.
type source interface {
	// build gives the bytes, if all of the source is known, and the problems that are certain.
	build(settings) ([]byte, []problem)
}

// build gives bytes that count only if every argument is known. Its diagnostics
// hold whatever the unknown ones turn out to be.
func (c config) build(ctx context.Context) ([]byte, tfdiag.Diagnostics) {
	var diagnostics tfdiag.Diagnostics
	c.checkArguments(&diagnostics)
	if diagnostics.HasError() {
		return nil, diagnostics
	}
	source := c.source(ctx, &diagnostics)
	if source == nil || diagnostics.HasError() {
		return nil, diagnostics
	}
	candidates := c.candidates()
	built, problems := source.build(candidates[0])
	for _, candidate := range candidates[1:] {
		_, others := source.build(candidate)
		problems = common(problems, others)
	}
	for _, p := range problems {
		diagnostics.Append(p.diagnostic(c.redacts()))
	}
	if len(candidates) == 1 && c.Gzip.Equal(types.BoolValue(false)) && isGzipped(built) {
		diagnostics.AddAttributeError(path.Root("gzip"), "The user data fits only when gzipped",
			fmt.Sprintf("As text it is over the %d bytes that EC2 takes. Remove gzip = false, and use base64 in place of rendered.", mime.MaxSize))
	}
	return built, diagnostics
}

// source is nil if too little of it is known to say anything.
func (c config) source(ctx context.Context, diagnostics *tfdiag.Diagnostics) source {
	switch {
	case c.Spec.IsUnknown() || c.SpecFile.IsUnknown():
		return nil
	case !c.Spec.IsNull():
		return c.inlineSpec()
	case !c.SpecFile.IsNull():
		return c.specFromFile(diagnostics)
	case c.Parts.IsUnknown():
		return nil
	}
	var blocks []partBlock
	diagnostics.Append(c.Parts.ElementsAs(ctx, &blocks, false)...)
	return newPartList(blocks, diagnostics)
}

func (c config) redacts() bool { return c.Redact.ValueBool() || c.Redact.IsUnknown() }
