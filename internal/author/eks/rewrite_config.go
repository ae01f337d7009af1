package eks

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// withMergeRule moves a Merge-Type header into the body. It goes by the look of
// the lines, since a template is not yet YAML.
func withMergeRule(part mime.Part) ([]byte, *Refusal) {
	rendered := part.RenderedType()
	// What a template yields may show only once it is rendered.
	if part.MergeType == "" || rendered != mime.TypeCloudConfig && rendered != "" {
		return part.Body, nil
	}
	// Only a block mapping at the left margin is sure to take one more key.
	start := regexp.MustCompile(`^((?:[ \t]*(?:#.*)?\n|---[ \t]*\n)*)\w[\w-]*:\s`).FindSubmatch(part.Body)
	hasRule := regexp.MustCompile(`merge_(how|type)`).Match(part.Body)
	plainRule := regexp.MustCompile(`^[\w(),+ -]+$`).MatchString(part.MergeType)
	if rendered == "" || start == nil || hasRule || !plainRule {
		return nil, &Refusal{Message: "this target drops the Merge-Type header, and the rule cannot be moved into this part for you",
			Hint: "remove the header, and give the whole rule as merge_how in the part"}
	}
	comments := start[1]
	return slices.Concat(comments, fmt.Appendf(nil, "merge_how: %q\n", part.MergeType), part.Body[len(comments):]), nil
}

// plainYAML writes a document anew, with escapes and without its comments.
func plainYAML(mediaType string, body []byte) ([]byte, bool) {
	root, findings := yamlx.Parse(body, yamlx.InFile(""))
	if root == nil || findings.HasErrors() {
		return nil, false
	}
	text, err := yamlx.Write(root)
	if partenc.FirstUnsafe(text) >= 0 {
		// A top-level key looks like the boundary, until every line is indented.
		text = regexp.MustCompile(`(?m)^.`).ReplaceAll(text, []byte(" $0"))
	}
	if mediaType == mime.TypeCloudConfig {
		text = append([]byte("#cloud-config\n"), text...)
	}
	return text, err == nil && partenc.FirstUnsafe(text) < 0
}
