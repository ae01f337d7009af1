package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// bootConfig is one liftoff_boot block. Until it is created, any argument may be unknown.
type bootConfig struct {
	UserData  types.String `tfsdk:"user_data_base64"`
	Instances types.Int64  `tfsdk:"instances"`
	From      types.String `tfsdk:"from"`
	Timeout   types.String `tfsdk:"timeout"`

	Instance        types.String `tfsdk:"instance_id"`
	Group           types.String `tfsdk:"group"`
	Image           types.String `tfsdk:"image_id"`
	TemplateVersion types.String `tfsdk:"launch_template_version"`
	Triggers        types.Map    `tfsdk:"triggers"`

	Succeeded types.List `tfsdk:"instance_ids"`
}

func (*boot) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	const replaces = "A change from one value to another waits anew."
	filter := func(about string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Description: about, PlanModifiers: []planmodifier.String{
			stringplanmodifier.RequiresReplaceIf(func(_ context.Context, r planmodifier.StringRequest, answer *stringplanmodifier.RequiresReplaceIfFuncResponse) {
				answer.RequiresReplace = meansNewInstances(r.StateValue, r.PlanValue)
			}, replaces, replaces),
		}}
	}
	response.Schema = schema.Schema{
		Description: "Waits for instances to report SUCCESS for one user data during this apply, and fails at the first FAILURE.",
		Attributes: map[string]schema.Attribute{
			"user_data_base64": schema.StringAttribute{
				Required: true, Sensitive: true, Description: "The user data, as the launch template or the instance has it. A change waits anew.",
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"instances": schema.Int64Attribute{Optional: true, Description: "How many must succeed. The default is 1, and 0 waits for nothing."},
			"from": schema.StringAttribute{
				Optional: true, Description: "The report store: s3://bucket/prefix, /a/log/group or logs:NAME. The default is the one that the user data names.",
			},
			"timeout": schema.StringAttribute{Optional: true, Description: "How long to wait. The default is " + defaultBootTimeout + "."},

			"instance_id":             filter("Only this instance counts."),
			"group":                   filter("Only instances of the Auto Scaling group with this name count."),
			"image_id":                filter("Only instances of this image count."),
			"launch_template_version": filter("Only instances of this numbered version count."),
			"triggers": schema.MapAttribute{
				ElementType: types.StringType, Optional: true, Description: "Any other values whose change launches instances, and so waits anew.",
				PlanModifiers: []planmodifier.Map{
					mapplanmodifier.RequiresReplaceIf(func(_ context.Context, r planmodifier.MapRequest, answer *mapplanmodifier.RequiresReplaceIfFuncResponse) {
						answer.RequiresReplace = meansNewInstances(r.StateValue, r.PlanValue)
					}, replaces, replaces),
				},
			},

			"instance_ids": schema.ListAttribute{
				ElementType: types.StringType, Computed: true, Description: "The instances that had succeeded when the wait ended.",
				PlanModifiers: []planmodifier.List{listplanmodifier.UseStateForUnknown()},
			},
		},
	}
}

// meansNewInstances judges a changed argument. Adding or removing one launches
// nothing, so a new wait could only time out.
func meansNewInstances(before, after attr.Value) bool { return !before.IsNull() && !after.IsNull() }
