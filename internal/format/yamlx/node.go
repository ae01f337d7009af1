// Package yamlx is the only importer of yaml.v3. It parses YAML into a tree
// with positions and PyYAML's (YAML 1.1) types, decodes such a tree strictly
// into structs, and writes one back without changing any value.
package yamlx

import (
	"crypto/sha256"
	"iter"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
)

// Kind is the shape of a node.
type Kind int

// The kinds of node.
const (
	Scalar Kind = iota
	Mapping
	Sequence
)

// Node is a YAML value with aliases and merge keys resolved. An alias shares
// its anchor's node, so a tree is never changed in place.
type Node struct {
	Kind Kind
	// Tag is the tag that the author wrote, such as !!binary, if any.
	Tag string
	// Text is a scalar's content.
	Text string
	// Plain marks a scalar without quotes, whose type depends on its text.
	Plain bool
	// Literal marks a | scalar, whose lines are lines of the file.
	Literal bool
	Items   []*Node
	Pairs   []Pair
	At      diag.Position
}

// Pair is one entry of a mapping. Its key is a scalar.
type Pair struct{ Key, Value *Node }

// String makes a scalar that is a string whatever its text.
func String(text string, at diag.Position) *Node { return &Node{Text: text, At: at} }

// Plain makes a scalar without quotes, whose type depends on its text.
func Plain(text string) *Node { return &Node{Text: text, Plain: true} }

// Keyed makes a mapping of one entry, whose key is [Plain].
func Keyed(key string, value *Node) *Node {
	return &Node{Kind: Mapping, Pairs: []Pair{{Key: Plain(key), Value: value}}}
}

// IsNull reports whether a value is null. So is a nil receiver.
func (n *Node) IsNull() bool { return n == nil || n.Type() == Null }

// TextOrEmpty is a scalar's text, or "" if it [Node.IsNull].
func (n *Node) TextOrEmpty() string {
	if n.IsNull() {
		return ""
	}
	return n.Text
}

// Get returns the value of a mapping's key, or nil. The receiver may be nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, pair := range n.Pairs {
		if pair.Key.Text == key {
			return pair.Value
		}
	}
	return nil
}

// List returns the items of a sequence. The receiver may be nil.
func (n *Node) List() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// LineAt locates a line of a scalar's text, counted from 1.
func (n *Node) LineAt(line int) diag.Position {
	at := n.At
	if n.Literal {
		// The block starts below its |, at an indentation that the tree does not keep.
		at.Line, at.Column = at.Line+line, 0
	}
	return at
}

// All yields the node, which may be nil, and then each value within it in the order of the file.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) (more bool) {
	return n == nil || yield(n) &&
		!slices.ContainsFunc(n.Items, func(item *Node) bool { return !item.walk(yield) }) &&
		!slices.ContainsFunc(n.Pairs, func(pair Pair) bool { return !pair.Value.walk(yield) })
}

// Rebuild copies a tree's values from the leaves up, through a function that may change the copy.
func (n *Node) Rebuild(change func(*Node) *Node) *Node {
	copied := *n
	copied.Items, copied.Pairs = slices.Clone(n.Items), slices.Clone(n.Pairs)
	for i, item := range n.Items {
		copied.Items[i] = item.Rebuild(change)
	}
	for i, pair := range n.Pairs {
		copied.Pairs[i].Value = pair.Value.Rebuild(change)
	}
	return change(&copied)
}

// Without returns a copy of a mapping that lacks the given keys.
func (n *Node) Without(keys ...string) *Node {
	rest := *n
	rest.Pairs = slices.DeleteFunc(slices.Clone(n.Pairs), func(p Pair) bool { return slices.Contains(keys, p.Key.Text) })
	return &rest
}

// Index maps the Identity of each key of a mapping to its place in Pairs.
func (n *Node) Index() map[string]int {
	index := make(map[string]int, len(n.Pairs))
	for i, pair := range n.Pairs {
		index[pair.Key.Identity()] = i
	}
	return index
}

// Equal reports whether two nodes, which may be nil, mean the same to PyYAML.
func (n *Node) Equal(other *Node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.Identity() == other.Identity()
}

// Identity is the same for two nodes that are the same value, such as yes and true.
func (n *Node) Identity() string {
	if n.Kind == Scalar {
		return n.scalarIdentity()
	}
	var members []string
	for _, pair := range n.Pairs {
		members = append(members, pair.Key.Identity()+pair.Value.Identity())
	}
	slices.Sort(members)
	for _, item := range n.Items {
		members = append(members, item.Identity())
	}
	digest := sha256.Sum256([]byte(strings.Join(members, "")))
	return n.Type() + string(digest[:])
}

// Describe names the node's shape for a message, without showing its content.
func (n *Node) Describe() string {
	return [...]string{Scalar: "a single value", Mapping: "a mapping", Sequence: "a list"}[n.Kind]
}
