// Package yamledit sets one value in a YAML or JSON text, and leaves the rest of the
// text as it is, with its comments, style and line ends.
package yamledit

import (
	"slices"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Document is one document's text, and the tree whose positions count from its start.
type Document struct {
	Dialect

	Text string
	Root *yamlx.Node
	// JSON says that it was parsed as JSON, in which only LF ends a line.
	JSON bool
}

// Dialect is what a kind of document adds to YAML.
type Dialect struct {
	// IsAbsent reports whether a node, which may be nil, stands for no value.
	IsAbsent func(*yamlx.Node) bool
	// IsFunction reports whether a mapping stands for a value, and so takes no further key.
	IsFunction func(*yamlx.Node) bool
	// LongForm gives a value without tags, which JSON lacks.
	LongForm func(*yamlx.Node) *yamlx.Node
}

// Plain adds nothing.
var Plain = Dialect{
	IsAbsent:   (*yamlx.Node).IsNull,
	IsFunction: func(*yamlx.Node) bool { return false },
	LongForm:   func(n *yamlx.Node) *yamlx.Node { return n },
}

// With gives a tree that has a value at a path, and shares all else with the old one.
func (d Dialect) With(n *yamlx.Node, path []string, value *yamlx.Node) *yamlx.Node {
	if len(path) == 0 {
		return value
	}
	if d.IsAbsent(n) {
		return yamlx.Keyed(path[0], d.With(nil, path[1:], value))
	}
	pair := yamlx.Pair{Key: yamlx.Plain(path[0]), Value: d.With(n.Get(path[0]), path[1:], value)}
	copied := *n
	copied.Pairs = slices.Clone(n.Pairs)
	if i := keyIndex(n, path[0]); i >= 0 {
		copied.Pairs[i] = pair
	} else {
		copied.Pairs = append(copied.Pairs, pair)
	}
	return &copied
}

func keyIndex(n *yamlx.Node, key string) int {
	return slices.IndexFunc(n.Pairs, func(pair yamlx.Pair) bool { return pair.Key.Text == key })
}
