package filekind

import (
	"bytes"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
)

// These search the text and do not parse it, so that a damaged file still reaches its reader.
var (
	terraformKey = lazyregexp.New(`"(?:terraform_version|resource_changes|planned_values)"\s*:|\A\{\s*"format_version"\s*:`)
	// terraformLine is the JSON below the output of a wrapper, such as a CI action.
	terraformLine = lazyregexp.New(`\n\{"format_version":"[\d.]+","terraform_version":`)
	holderGroup   = lazyregexp.New(`(?m)(?:^[ -]*|[{,]\s*)["']?apiVersion["']?\s*:\s*["']?(?:karpenter\.k8s\.aws|eksctl\.io)/`)
)

func isTerraformJSON(data []byte) bool {
	text := bytes.TrimSpace(textfile.Decode(data))
	if bytes.HasPrefix(text, []byte("{")) {
		return terraformKey().Match(text)
	}
	return terraformLine().Match(text) && !startsWith("MIME-Version:", "Content-Type:")(text)
}

func isManifests(data []byte) bool {
	text := textfile.Decode(data)
	return (bytes.Contains(text, []byte("karpenter.k8s.aws/")) || bytes.Contains(text, []byte("eksctl.io/"))) &&
		!startsWith("MIME-Version:", "Content-Type:")(text) && holderGroup().Match(text)
}
