package diff

import (
	"cmp"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// leaves compares two values that are shown whole.
func (c *comparison) leaves(at place, a, b *yamlx.Node) {
	if a.Equal(b) || c.omits() {
		return
	}
	change := Change{Action: actionOf(a != nil, b != nil), Path: cmp.Or(at.String(), "(document)")}
	c.keyBytes += at.size()
	secret := at.holdsSecret(c.section)
	old, now := cmp.Or(a, &yamlx.Node{}).Text, cmp.Or(b, &yamlx.Node{}).Text
	if old != now && (strings.Contains(old+now, "\n") || isBinary(old) || isBinary(now)) {
		change.Diff = c.unified(old, now, secret)
	} else {
		change.Old, change.New = c.showValue(at, a, secret), c.showValue(at, b, secret)
	}
	c.add(change)
}

func (c *comparison) showValue(at place, n *yamlx.Node, secret bool) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == yamlx.Scalar && (n.Type() == yamlx.Bool || at.name == "sha256" && isDigest(n.Text)):
		return n.Text
	case secret:
		return hidden
	}
	text := spell(n)
	c.keyBytes += min(len(text), maxSearched)
	return showLine(text)
}

// spell quotes text that would otherwise read as something else.
func spell(n *yamlx.Node) string {
	switch {
	case n.Kind == yamlx.Mapping:
		return "{}"
	case n.Kind == yamlx.Sequence:
		var words []string
		for _, item := range n.Items {
			words = append(words, spell(item))
		}
		return "[" + strings.Join(words, ", ") + "]"
	case n.Type() == yamlx.Null:
		return "null"
	case n.Type() == yamlx.Str && (yamlx.Plain(n.Text).Type() != yamlx.Str || strings.TrimSpace(n.Text) != n.Text):
		return `"` + n.Text + `"`
	}
	return n.Text
}
