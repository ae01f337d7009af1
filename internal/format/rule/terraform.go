package rule

// The rules about Terraform's templates.
var (
	InvalidTerraformTemplate    = envelope.error("invalid-terraform-template", "Terraform cannot render a `.tftpl` file, often because it takes the shell's `${NAME:-x}` or curl's `%{http_code}` for its own. For a `.tpl` file this is a warning.")
	UnrenderedTerraformTemplate = envelope.error("unrendered-terraform-template", "A `.tftpl` or `.tpl` file is listed as a part, so the instance would get its `${…}` and `%{…}` as they are written.")
)
