package provider

import (
	"context"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// config is one liftoff_user_data block. Until it is read, any argument may be unknown.
type config struct {
	SpecFile types.String `tfsdk:"spec_file"`
	Spec     types.String `tfsdk:"spec"`
	Folder   types.String `tfsdk:"folder"`
	BaseDir  types.String `tfsdk:"base_dir"`
	Values   types.Map    `tfsdk:"values"`
	Parts    types.List   `tfsdk:"part"`

	Target        types.String `tfsdk:"target"`
	CustomImage   types.Bool   `tfsdk:"custom_image"`
	Standalone    types.Bool   `tfsdk:"standalone"`
	Allow         types.List   `tfsdk:"allow"`
	LifecycleHook types.String `tfsdk:"lifecycle_hook"`
	Stack         types.String `tfsdk:"stack"`
	Resource      types.String `tfsdk:"resource"`
	Timeout       types.String `tfsdk:"timeout"`
	AgentURL      types.String `tfsdk:"agent_url"`
	AgentSHA256   types.String `tfsdk:"agent_sha256"`
	AssetsURL     types.String `tfsdk:"assets_url"`
	Redact        types.Bool   `tfsdk:"redact"`

	Gzip         types.Bool   `tfsdk:"gzip"`
	Base64Encode types.Bool   `tfsdk:"base64_encode"`
	Boundary     types.String `tfsdk:"boundary"`

	results

	// sensitive is true of liftoff_sensitive_user_data.
	sensitive bool
	// loaded stands for Spec in a call of the function, and has the placed values in it already.
	loaded *spec.Spec
	placed map[string]*yamlx.Node
}

type partBlock struct {
	Content     types.String `tfsdk:"content"`
	ContentType types.String `tfsdk:"content_type"`
	Filename    types.String `tfsdk:"filename"`
	MergeType   types.String `tfsdk:"merge_type"`
}

func (u userData) Schema(_ context.Context, _ datasource.SchemaRequest, response *datasource.SchemaResponse) {
	text := func(about string) schema.Attribute { return schema.StringAttribute{Optional: true, Description: about} }
	flag := func(about string) schema.Attribute { return schema.BoolAttribute{Optional: true, Description: about} }
	response.Schema = schema.Schema{
		Description: "EC2 user data, built from a liftoff spec or part blocks or both, and checked at plan time.",
		Attributes: map[string]schema.Attribute{
			"spec_file": text("The path of a spec. The files that it names come from its folder."),
			"spec":      text("A spec's own text, as YAML or JSON."),
			"folder":    text("Where an inline spec finds the files that it names."),
			"base_dir":  text("A folder above the spec's own, from anywhere in which its files may come."),
			"values":    schema.MapAttribute{ElementType: types.StringType, Optional: true, Description: "What fills each {ref: NAME} of the spec."},

			"target":         text("What takes the user data: " + strings.Join(compose.Targets(), ", ") + "."),
			"custom_image":   flag("The managed group's launch template names an image, so EKS adds nothing."),
			"standalone":     flag("Refuse what the agent cannot do on an image without cloud-init."),
			"allow":          schema.ListAttribute{ElementType: types.StringType, Optional: true, Description: "The rules whose findings are intended, here and on the instance."},
			"lifecycle_hook": text("With part blocks, the Auto Scaling launch hook that gets the verdict."),
			"stack":          text("The CloudFormation stack to signal, by name or id."),
			"resource":       text("The logical id of the resource that waits for the signal."),
			"timeout":        text("The running time after which the boot has failed, such as 15m."),
			"agent_url":      text("The https or s3 URL from which an image without the agent gets it."),
			"agent_sha256":   text("The digest of that file."),
			"assets_url":     text("The s3://BUCKET/PREFIX below which scripts, files and the plan travel as objects."),
			"redact":         flag("Quote nothing in diagnostics, as spec or a part's content holds something sensitive."),

			"gzip":          flag("False refuses user data that fits only when gzipped. Otherwise it is gzipped where it must be."),
			"base64_encode": flag("True makes rendered the same as base64, as it is in cloudinit_config."),
			"boundary":      text("Accepted from cloudinit_config, and ignored: liftoff picks a boundary that no part holds."),
		},
		Blocks: map[string]schema.Block{
			"part": schema.ListNestedBlock{
				Description: "One part, as in cloudinit_config.",
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"content":      schema.StringAttribute{Required: true, Description: "The part's text."},
					"content_type": text("Its media type. Without one, its first line decides."),
					"filename":     text("Its name. Scripts run in the order of their names."),
					"merge_type":   text("How its cloud-config joins that of earlier parts."),
				}},
			},
		},
	}
	maps.Copy(response.Schema.Attributes, resultAttributes(u.sensitive))
}
