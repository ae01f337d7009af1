package build

import (
	"strings"

	"github.com/liftoff/liftoff/internal/author/tftemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// refusesUnrendered reports a Terraform template, and whether the build leaves it out.
func (b *builder) refusesUnrendered(name string, data []byte, locate yamlx.Locator) bool {
	if !tftemplate.Is(name, data) {
		return false
	}
	line := tftemplate.FirstTag(data)
	if line == 0 {
		return false
	}
	before := len(b.findings)
	b.report(rule.UnrenderedTerraformTemplate.At(locate(line, 0),
		"pass it through templatefile() into a part block of liftoff_user_data; if it is no template, rename it",
		"this is a Terraform template by its name, and nothing renders it, so the instance would get this line as it is written"))
	return b.findings[before:].HasErrors()
}

// isProviderPart tells a part block of the provider's, which Terraform has rendered whatever its filename.
func isProviderPart(name string) bool { return strings.HasPrefix(name, "part[") }
