package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// awsSettings is the provider block. Its names are the AWS provider's, so that lines can be copied from there.
type awsSettings struct {
	Region           *string  `tfsdk:"region"`
	Profile          *string  `tfsdk:"profile"`
	AccessKey        *string  `tfsdk:"access_key"`
	SecretKey        *string  `tfsdk:"secret_key"`
	Token            *string  `tfsdk:"token"`
	ConfigFiles      []string `tfsdk:"shared_config_files"`
	CredentialsFiles []string `tfsdk:"shared_credentials_files"`

	Roles       []assumedRole `tfsdk:"assume_role"`
	WebIdentity *webIdentity  `tfsdk:"assume_role_with_web_identity"`
	Endpoints   *endpoints    `tfsdk:"endpoints"`
}

type roleSession struct {
	ARN      *string `tfsdk:"role_arn"`
	Name     *string `tfsdk:"session_name"`
	Duration *string `tfsdk:"duration"`
	Policy   *string `tfsdk:"policy"`
}

type assumedRole struct {
	roleSession

	ExternalID     *string           `tfsdk:"external_id"`
	SourceIdentity *string           `tfsdk:"source_identity"`
	Tags           map[string]string `tfsdk:"tags"`
}

type webIdentity struct {
	roleSession

	Token     *string `tfsdk:"web_identity_token"`
	TokenFile *string `tfsdk:"web_identity_token_file"`
}

type endpoints struct {
	S3   *string `tfsdk:"s3"`
	Logs *string `tfsdk:"logs"`
	STS  *string `tfsdk:"sts"`
}

func awsSchema() schema.Schema {
	text := func(about string) schema.Attribute { return schema.StringAttribute{Optional: true, Description: about} }
	secret := func(about string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, Description: about}
	}
	files := func(about string) schema.Attribute {
		return schema.ListAttribute{ElementType: types.StringType, Optional: true, Description: about}
	}
	withSession := func(attributes map[string]schema.Attribute) map[string]schema.Attribute {
		attributes["role_arn"] = text("The role to assume.")
		attributes["session_name"] = text("The name of the session.")
		attributes["duration"] = text("How long a session lasts, such as 1h.")
		attributes["policy"] = text("An IAM policy, in JSON, that narrows the session's rights.")
		return attributes
	}
	return schema.Schema{
		Description: "Composes and checks EC2 user data, and waits for it to boot. Only liftoff_boot uses these settings, or the network.",
		Attributes: map[string]schema.Attribute{
			"region":                   text("The region of the log groups. A bucket is found in any region."),
			"profile":                  text("The profile in the shared files."),
			"access_key":               text("An access key's id."),
			"secret_key":               secret("Its secret."),
			"token":                    secret("Its session token, if it is temporary."),
			"shared_config_files":      files("The files to read in place of ~/.aws/config."),
			"shared_credentials_files": files("The files to read in place of ~/.aws/credentials."),
		},
		Blocks: map[string]schema.Block{
			"assume_role": schema.ListNestedBlock{
				Description: "A role to assume. Several are assumed one after another.",
				NestedObject: schema.NestedBlockObject{Attributes: withSession(map[string]schema.Attribute{
					"external_id":     text("The external id that the role asks for."),
					"source_identity": text("The source identity of the session."),
					"tags":            schema.MapAttribute{ElementType: types.StringType, Optional: true, Description: "The session's tags."},
				})},
			},
			"assume_role_with_web_identity": schema.SingleNestedBlock{
				Description: "A role to assume with an OpenID Connect token, before any assume_role.",
				Attributes: withSession(map[string]schema.Attribute{
					"web_identity_token":      secret("The token."),
					"web_identity_token_file": text("The file that holds the token."),
				}),
			},
			"endpoints": schema.SingleNestedBlock{
				Description: "URLs to call in place of AWS's own.",
				Attributes:  map[string]schema.Attribute{"s3": text("For S3."), "logs": text("For CloudWatch Logs."), "sts": text("For STS.")},
			},
		},
	}
}
