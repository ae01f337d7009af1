package yamledit

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// blockText is YAML for a mapping of one key, without its last line end.
func blockText(n *yamlx.Node) string {
	if pair := n.Pairs[0]; pair.Value.Literal && suitsBlock(pair.Value.Text) {
		return pair.Key.Text + ": " + literalText(pair.Value.Text)
	}
	text, _ := yamlx.Write(n) // What cannot be written does not read back, and is refused then.
	return strings.TrimSuffix(string(text), "\n")
}

// suitsBlock is true of more than [yamlx.Write] puts in a | block, such as text with
// accents or with a space at the end of a line.
func suitsBlock(text string) bool {
	return strings.TrimLeft(text, " \t\n") == text && strings.Contains(text, "\n") && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' })
}

func literalText(text string) string {
	text, ended := strings.CutSuffix(text, "\n")
	block := "|"
	if !ended {
		block = "|-"
	}
	lines := []string{block}
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			line = "  " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// flowText is JSON, which flow-style YAML reads too. With no step it is one line.
func (d Dialect) flowText(n *yamlx.Node, step string) string { return flowValue(d.LongForm(n), step) }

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
