package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/mime"
)

type userData struct{ sensitive bool }

var _ datasource.DataSourceWithValidateConfig = userData{}

func (u userData) Metadata(_ context.Context, request datasource.MetadataRequest, response *datasource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_user_data"
	if u.sensitive {
		response.TypeName = request.ProviderTypeName + "_sensitive_user_data"
	}
}

// ValidateConfig is all that a plan hears from a block with an unknown argument,
// since Terraform puts off reading that until apply.
func (u userData) ValidateConfig(ctx context.Context, request datasource.ValidateConfigRequest, response *datasource.ValidateConfigResponse) {
	var c config
	if response.Diagnostics.Append(request.Config.Get(ctx, &c)...); response.Diagnostics.HasError() {
		return
	}
	c.sensitive = u.sensitive
	_, diagnostics := c.build(ctx)
	if request.Config.Raw.IsFullyKnown() {
		// Reading it gives the warnings, which would otherwise show three times.
		diagnostics = diagnostics.Errors()
	}
	response.Diagnostics.Append(diagnostics...)
}

func (u userData) Read(ctx context.Context, request datasource.ReadRequest, response *datasource.ReadResponse) {
	var c config
	if response.Diagnostics.Append(request.Config.Get(ctx, &c)...); response.Diagnostics.HasError() {
		return
	}
	c.sensitive = u.sensitive
	built, diagnostics := c.build(ctx)
	if response.Diagnostics.Append(diagnostics...); response.Diagnostics.HasError() {
		return
	}
	if c.results = built.results(ctx, &response.Diagnostics); c.Base64Encode.ValueBool() {
		c.Rendered = c.Base64
	}
	response.Diagnostics.Append(response.State.Set(ctx, &c)...)
}

// source is a spec, a list of parts, or both.
type source interface {
	// build gives an outcome, if all of the source is known, and the problems that are certain.
	build(settings) (outcome, []problem)
}

// build gives an outcome that counts only if every argument is known. Its diagnostics
// hold whatever the unknown ones turn out to be.
func (c config) build(ctx context.Context) (outcome, tfdiag.Diagnostics) {
	var diagnostics tfdiag.Diagnostics
	c.checkArguments(&diagnostics)
	if diagnostics.HasError() {
		return outcome{}, diagnostics
	}
	source := c.source(ctx, &diagnostics)
	if source == nil || diagnostics.HasError() {
		return outcome{}, diagnostics
	}
	candidates := c.candidates()
	built, problems := source.build(candidates[0])
	for _, candidate := range candidates[1:] {
		_, others := source.build(candidate)
		problems = common(problems, others)
	}
	for _, p := range problems {
		switch p.Severity {
		case diag.Note:
			built.notes = append(built.notes, p.line(c.redacts()))
			continue
		case diag.Warning:
			built.warnings = append(built.warnings, p.line(c.redacts()))
		default:
		}
		diagnostics.Append(p.diagnostic(c.redacts()))
	}
	if len(candidates) == 1 && c.Gzip.Equal(types.BoolValue(false)) && isGzipped(built.userData) {
		diagnostics.AddAttributeError(path.Root("gzip"), "The user data fits only when gzipped",
			fmt.Sprintf("As text it is over the %d bytes that EC2 takes. Remove gzip = false, and use base64 in place of rendered.", mime.MaxSize))
	}
	return built, diagnostics
}

// source is nil if too little of it is known to say anything.
func (c config) source(ctx context.Context, diagnostics *tfdiag.Diagnostics) source {
	if c.Spec.IsUnknown() || c.SpecFile.IsUnknown() {
		return nil
	}
	list := partList{incomplete: c.Parts.IsUnknown()}
	if len(c.Parts.Elements()) > 0 {
		var blocks []partBlock
		diagnostics.Append(c.Parts.ElementsAs(ctx, &blocks, false)...)
		list = newPartList(blocks, diagnostics)
	}
	switch {
	case !c.Spec.IsNull():
		return c.inlineSpec(list)
	case !c.SpecFile.IsNull():
		return c.specFromFile(list, diagnostics)
	case c.Parts.IsUnknown():
		return nil
	case len(list.files) == 0 && !list.incomplete && !diagnostics.HasError():
		diagnostics.AddAttributeError(path.Root("part"), "Every part is empty", "Check for an unset variable, or leave the block out with count = 0.")
	}
	return list
}

func (c config) redacts() bool { return c.sensitive || c.Redact.ValueBool() || c.Redact.IsUnknown() }
