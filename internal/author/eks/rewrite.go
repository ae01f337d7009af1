package eks

import (
	"fmt"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/mime"
)

// This file shapes user data for a consumer that rewrites it, as Karpenter
// and EKS do: the boundary becomes "//", a part keeps no header but Content-Type,
// every CR is deleted, and a NodeConfig is added before or after.

// Refusal says why the part at an index cannot survive.
type Refusal struct {
	Part          int
	Message, Hint string
}

// Shape turns the parts that the composer would give mime.Write into parts that
// need no header but Content-Type, in the same order. They are nil if any is refused.
//
// No part keeps a name, so it does not matter which names a consumer would keep.
// cloud-init then calls them part-001 and so on, which sorts in the order of the
// archive and before runcmd, for more parts than user data has room for.
func Shape(parts []mime.Part) ([]mime.Part, []Refusal) {
	shaped := make([]mime.Part, len(parts))
	var refusals []Refusal
	for i, part := range parts {
		body, refusal := shapeBody(part)
		if refusal != nil {
			refusal.Part = i
			refusals = append(refusals, *refusal)
		}
		shaped[i] = mime.Part{Type: part.Type, Body: body}
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	return shaped, nil
}

func shapeBody(part mime.Part) ([]byte, *Refusal) {
	if part.LaunchIndex != "" {
		return nil, &Refusal{Message: "this target cannot confine a part to a launch index",
			Hint: "remove the launch index: every node gets the same user data"}
	}
	body, refusal := withMergeRule(part)
	if refusal != nil || partenc.FirstUnsafe(body) < 0 {
		return body, refusal
	}
	hint := "keep this part to plain ASCII lines"
	switch {
	case part.IsScript() || part.Type == mime.TypeBoothook:
		if wrapper, ok := partenc.Wrap(body); ok {
			return wrapper, nil
		}
		hint = "start it with a #! line and save it as UTF-8, so that it can travel in a wrapper"
	case part.Type == mime.TypeCloudConfig || part.Type == mime.TypeNodeConfig:
		if rewritten, ok := plainYAML(part.Type, body); ok {
			return rewritten, nil
		}
		hint = "make it one valid YAML document, so that it can be written with escapes"
	case part.Type == mime.TypeJinja:
		hint = "a template cannot travel in a wrapper: move that text to a plain script or to files"
	}
	return nil, &Refusal{Message: describeUnsafe(part.Body), Hint: hint}
}

func describeUnsafe(body []byte) string {
	at := max(partenc.FirstUnsafe(body), 0)
	fault := "holds a control character, which needs a transfer encoding that this target drops"
	switch c := body[at]; {
	case c == '-':
		fault = "starts with " + partenc.Delimiter + ", which this target takes for a boundary"
	case c == '\r':
		fault = "holds a carriage return, which this target deletes"
	case c > 0x7f:
		fault = "holds non-ASCII text, which needs a transfer encoding that this target drops"
	}
	return fmt.Sprintf("line %d of the part %s", textfile.LineAt(body, at), fault)
}
