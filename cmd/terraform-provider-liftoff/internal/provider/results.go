package provider

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// outcome is what a build gave. It has no userData if the build failed, or waits for something unknown.
type outcome struct {
	userData        []byte
	policy          iam.Policy
	assets          map[string]asset
	notes, warnings []string
}

// newOutcome reads the assets, so the spec's folder must still be open.
func newOutcome(built build.Result, chosen settings) (outcome, []problem) {
	if built.UserData == nil {
		return outcome{}, nil
	}
	assets, problems := readAssets(built)
	if len(problems) > 0 {
		return outcome{}, problems
	}
	target := built.Spec.Launch(chosen.Launch()).Target
	policy, notes := iam.Launch{BottlerocketSignals: built.BottlerocketSignals, Managed: target == nodeconfig.Managed}.Policy(built.Plan)
	o := outcome{userData: built.UserData, policy: policy, assets: assets}
	if len(policy.Statement) > 0 {
		for _, note := range notes {
			o.notes = append(o.notes, "iam_policy_json: "+note)
		}
	}
	return o, nil
}

// results are those of the data source and of the function alike.
type results struct {
	Rendered      types.String `tfsdk:"rendered"`
	Base64        types.String `tfsdk:"base64"`
	SHA256        types.String `tfsdk:"sha256"`
	Size          types.Int64  `tfsdk:"size"`
	IAMPolicyJSON types.String `tfsdk:"iam_policy_json"`
	BuiltParts    types.List   `tfsdk:"parts"`
	Assets        types.Map    `tfsdk:"assets"`
	Notes         types.List   `tfsdk:"notes"`
	Warnings      types.List   `tfsdk:"warnings"`
}

// resultAttributes describes results. Those that can hold the user's text may be sensitive.
// An asset's place never is, since for_each takes nothing sensitive.
func resultAttributes(sensitive bool) map[string]schema.Attribute {
	plain := func(about string) schema.Attribute { return schema.StringAttribute{Computed: true, Description: about} }
	content := func(about string) schema.Attribute {
		return schema.StringAttribute{Computed: true, Sensitive: sensitive, Description: about}
	}
	lines := func(about string) schema.Attribute {
		return schema.ListAttribute{ElementType: types.StringType, Computed: true, Description: about}
	}
	return map[string]schema.Attribute{
		"rendered":        content("The user data as text, or null if it is gzipped."),
		"base64":          content("The user data in base64."),
		"sha256":          plain("The SHA-256 digest of the user data, in hexadecimal."),
		"size":            schema.Int64Attribute{Computed: true, Description: "The bytes that count against EC2's limit of 16,384."},
		"iam_policy_json": content("The least policy for the instance's role, or null if it needs none."),
		"notes":           lines("Remarks that ask for no change."),
		"warnings":        lines("What is likely to be a mistake."),
		"parts": schema.ListNestedAttribute{
			Computed: true, Description: "The parts, for cloudinit_pre_nodeadm of terraform-aws-modules/eks, or null if they cannot travel so.",
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"content":      content("The part's text."),
				"content_type": plain("Its media type."),
				"filename":     plain("A name that sorts in the order of the list."),
			}},
		},
		"assets": schema.MapNestedAttribute{
			Computed: true, Description: "The objects that must be in S3 before an instance boots, by digest, for aws_s3_object.",
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"bucket":         plain("The object's bucket."),
				"key":            plain("Its key."),
				"content_base64": content("Its bytes, in base64."),
			}},
		},
	}
}

func resultTypes() map[string]attr.Type {
	shape := map[string]attr.Type{}
	for name, attribute := range resultAttributes(false) {
		shape[name] = attribute.GetType()
	}
	return shape
}

func (o outcome) results(ctx context.Context, diagnostics *tfdiag.Diagnostics) results {
	r := results{
		Base64: types.StringValue(base64.StdEncoding.EncodeToString(o.userData)),
		SHA256: types.StringValue(plan.Digest(o.userData)),
		Size:   types.Int64Value(int64(len(o.userData))),
	}
	if !isGzipped(o.userData) {
		r.Rendered = types.StringValue(string(o.userData))
	}
	// IAM refuses a policy without statements.
	if len(o.policy.Statement) > 0 {
		policy, _ := json.Marshal(o.policy) // It holds only strings.
		r.IAMPolicyJSON = types.StringValue(string(policy))
	}
	shape := resultTypes()
	parts, whyNot := splitParts(o.userData)
	if whyNot != "" {
		o.notes = append(slices.Clip(o.notes), "parts is null: "+whyNot)
	} else if len(parts) > orderedParts {
		o.notes = append(slices.Clip(o.notes), fmt.Sprintf("parts has %d entries, and terraform-aws-modules/eks keeps only %d in order: join some scripts", len(parts), orderedParts))
	}
	diagnostics.Append(slices.Concat(
		tfsdk.ValueFrom(ctx, parts, shape["parts"], &r.BuiltParts),
		tfsdk.ValueFrom(ctx, o.assets, shape["assets"], &r.Assets),
		tfsdk.ValueFrom(ctx, append([]string{}, o.notes...), shape["notes"], &r.Notes),
		tfsdk.ValueFrom(ctx, append([]string{}, o.warnings...), shape["warnings"], &r.Warnings),
	)...)
	return r
}

// isGzipped relies on gzip's second byte, which no UTF-8 text has there.
func isGzipped(built []byte) bool { return !utf8.Valid(built) }

// orderedParts is how many the EKS module keeps in order. It sorts their indexes as text, so 10 comes before 2.
const orderedParts = 10

type builtPart struct {
	Content     string `tfsdk:"content"`
	ContentType string `tfsdk:"content_type"`
	Filename    string `tfsdk:"filename"`
}

// splitParts gives parts that keep their meaning in an archive that cloudinit_config
// writes, which encodes nothing, and then in EKS's. Bottlerocket has none.
func splitParts(built []byte) (parts []builtPart, whyNot string) {
	if userdata.IsBottlerocket(built) {
		return nil, ""
	}
	document, err := mime.Read(built)
	if err != nil {
		return nil, err.Error()
	}
	shaped, refusals := eks.Shape(document.Parts)
	if len(refusals) > 0 {
		return nil, refusals[0].Message
	}
	for i, p := range shaped {
		// Unlike part-001, this cannot be the name that cloud-init gives to a part of EKS's own.
		parts = append(parts, builtPart{string(p.Body), p.Type, fmt.Sprintf("%03d-liftoff", i+1)})
	}
	return parts, ""
}
