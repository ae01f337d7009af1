package cfnwire

import (
	"encoding/json"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// blockText is YAML without its last line end.
func blockText(n *yamlx.Node) string {
	text, _ := yamlx.Write(n) // What cannot be written does not read back, and is refused then.
	return strings.TrimSuffix(string(text), "\n")
}

// flowText is JSON, which flow-style YAML reads too. With no step it is one line.
func flowText(n *yamlx.Node, step string) string { return flowValue(cfntemplate.LongForm(n), step) }

func flowValue(n *yamlx.Node, step string) string {
	if n.Kind == yamlx.Scalar {
		if n.Type() == yamlx.Str {
			return quote(n.Text)
		}
		return string(n.JSON())
	}
	var members []string
	for _, pair := range n.Pairs {
		members = append(members, quote(pair.Key.Text)+": "+flowValue(pair.Value, step))
	}
	for _, item := range n.Items {
		members = append(members, flowValue(item, step))
	}
	inside := strings.Join(members, ", ")
	if step != "" && len(members) > 0 {
		inside = strings.ReplaceAll("\n"+strings.Join(members, ",\n"), "\n", "\n"+step) + "\n"
	}
	if n.Kind == yamlx.Mapping {
		return "{" + inside + "}"
	}
	return "[" + inside + "]"
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string cannot fail.
	return strings.TrimSuffix(quoted.String(), "\n")
}
