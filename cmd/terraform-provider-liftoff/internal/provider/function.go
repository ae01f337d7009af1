package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var _ provider.ProviderWithFunctions = (*liftoff)(nil)

func (liftoff) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return buildFunction{} }}
}

// buildFunction is provider::liftoff::build. Terraform puts a data source off until apply
// when anything that it refers to has a change pending, but calls a function at once.
type buildFunction struct{}

func (buildFunction) Metadata(_ context.Context, _ function.MetadataRequest, response *function.MetadataResponse) {
	response.Name = "build"
}

func (buildFunction) Definition(_ context.Context, _ function.DefinitionRequest, response *function.DefinitionResponse) {
	response.Definition = function.Definition{
		Summary:     "Build and check EC2 user data",
		Description: "Gives the results of the data source liftoff_user_data, as soon as its own arguments are known.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "spec", AllowUnknownValues: true, Description: "A spec, as an object or as its text.",
		}},
		VariadicParameter: function.DynamicParameter{
			// A null is refused: OpenTofu would answer a bare one with an unknown result, even during apply.
			Name: "options", AllowUnknownValues: true,
			Description: "One object, with any of: " + strings.Join(optionNames(), ", ") + ".",
		},
		Return: function.ObjectReturn{AttributeTypes: resultTypes()},
	}
}

func (buildFunction) Run(ctx context.Context, request function.RunRequest, response *function.RunResponse) {
	var spec types.Dynamic
	var rest types.Tuple
	if response.Error = request.Arguments.Get(ctx, &spec, &rest); response.Error != nil {
		return
	}
	if len(rest.Elements()) > 1 {
		response.Error = function.NewFuncError("give one object of options, and join several with merge()")
		return
	}
	arguments := [2]tftypes.Value{1: tftypes.NewValue(tftypes.DynamicPseudoType, nil)}
	for i, argument := range append([]attr.Value{spec}, rest.Elements()...) {
		var err error
		if arguments[i], err = argument.ToTerraformValue(ctx); err != nil {
			response.Error = function.NewArgumentFuncError(int64(i), err.Error())
			return
		}
	}
	built, err := call(ctx, arguments[0], arguments[1])
	if err != nil {
		response.Error = function.NewFuncError(err.Error())
		return
	}
	response.Error = response.Result.Set(ctx, built)
}

// call gives an unknown object while an argument is unknown, unless it is sure to fail.
func call(ctx context.Context, spec, options tftypes.Value) (types.Object, error) {
	unknown := types.ObjectUnknown(resultTypes())
	c, canCheck, err := configOf(spec, options)
	if err != nil || !canCheck {
		return unknown, err
	}
	built, diagnostics := c.build(ctx)
	if diagnostics.HasError() || !options.IsFullyKnown() {
		return unknown, errorOf(diagnostics)
	}
	object, more := types.ObjectValueFrom(ctx, resultTypes(), built.results(ctx, &diagnostics))
	return object, errorOf(append(diagnostics, more...))
}

// errorOf joins the errors, since a function has only one. It is nil if there are none.
func errorOf(diagnostics tfdiag.Diagnostics) error {
	var texts []string
	for _, d := range diagnostics.Errors() {
		texts = append(texts, d.Summary()+"\n"+strings.ReplaceAll(d.Detail(), "\n\n", "\n"))
	}
	if len(texts) == 0 {
		return nil
	}
	// Terraform adds a full stop.
	return fmt.Errorf("\n%s", strings.TrimSuffix(strings.Join(texts, "\n\n"), "."))
}
