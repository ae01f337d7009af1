package yamlx

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Limits on one document. The last three count each use of an alias in full.
const (
	MaxBytes         = 512 << 10
	MaxDepth         = 64
	MaxNodes         = 100_000
	MaxExpandedBytes = 4 << 20
)

// Limits are those that depend on the kind of document.
type Limits struct {
	Bytes, Nodes, ExpandedBytes int
	// Hint says what to do about a text of more than Bytes.
	Hint string
}

// Locator turns a place in some text into the place where its author wrote it.
type Locator = func(line, column int) diag.Position

// InFile is the Locator of a text that is a whole file.
func InFile(file string) Locator {
	return func(line, column int) diag.Position { return diag.Position{File: file, Line: line, Column: column} }
}

// Parse reads one UTF-8 document; an empty one is a null scalar. The node is
// nil if the text cannot be read. A repeated key is an error that still yields
// a tree, in which the last value wins as it does in PyYAML.
func Parse(text []byte, locate Locator) (*Node, diag.Findings) {
	return Limits{MaxBytes, MaxNodes, MaxExpandedBytes, "keep large content out of user data, and download it at boot"}.Parse(text, locate)
}

// Parse is the package's Parse under other limits.
func (l Limits) Parse(text []byte, locate Locator) (*Node, diag.Findings) {
	b := builder{limits: l, locate: locate, anchors: map[*yaml.Node]anchored{}}
	if len(text) > l.Bytes {
		b.fail(rule.InputLimit, locate(1, 0), l.Hint, "the YAML is larger than %d KiB", l.Bytes>>10)
		return nil, b.findings
	}
	documents, err := parseDocuments(text)
	if isOneValue := len(documents) == 1 && documents[0].Content[0].Kind == yaml.ScalarNode; err != nil || isOneValue {
		if finding, isCause := blameNoBreakSpace(text, locate); isCause {
			return nil, diag.Findings{finding}
		}
	}
	switch {
	case err != nil:
		return nil, diag.Findings{syntaxFinding(text, err, locate)}
	case len(documents) == 0:
		return &Node{Plain: true, At: locate(1, 1)}, nil
	case len(documents) > 1:
		b.fail(rule.InvalidYAML, locate(documents[1].Line, 1), "remove the --- line, or give each document its own file", "a second YAML document starts here")
		return nil, b.findings
	}
	return b.tree(documents[0].Content[0])
}

func (b *builder) tree(source *yaml.Node) (*Node, diag.Findings) {
	root := b.build(source, 1)
	if b.failed {
		return nil, b.findings
	}
	return root, b.findings
}

// builder turns yaml.v3's graph into a tree of bounded expanded size.
type builder struct {
	limits   Limits
	locate   Locator
	anchors  map[*yaml.Node]anchored
	nodes    int
	bytes    int
	deepest  int
	failed   bool
	findings diag.Findings
}

// anchored is a finished node, and what each alias of it costs.
type anchored struct {
	node                 *Node
	nodes, bytes, height int
}

func (b *builder) fail(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	if !b.failed {
		b.findings = append(b.findings, broken.As(diag.Error).At(at, hint, format, args...))
	}
	b.failed = true
}

func (b *builder) spend(at diag.Position, nodes, bytes, depth int) {
	b.nodes, b.bytes, b.deepest = b.nodes+nodes, b.bytes+bytes, max(b.deepest, depth)
	if depth > MaxDepth {
		b.fail(rule.InputLimit, at, "flatten the structure", "the YAML is nested more than %d deep", MaxDepth)
	}
	if b.nodes > b.limits.Nodes || b.bytes > b.limits.ExpandedBytes {
		b.fail(rule.InputLimit, at, "look for aliases of aliases", "the YAML expands to more than %d values or %d MiB", b.limits.Nodes, b.limits.ExpandedBytes>>20)
	}
}

func (b *builder) build(source *yaml.Node, depth int) *Node {
	node := &Node{At: b.locate(source.Line, source.Column)}
	if source.Kind == yaml.AliasNode {
		target, finished := b.anchors[source.Alias]
		if !finished {
			b.fail(rule.InvalidYAML, node.At, "move the alias out of the value that it names", "the alias *%s refers to itself", source.Value)
			return node
		}
		b.spend(node.At, target.nodes, target.bytes, depth+target.height)
		return target.node
	}

	nodes, bytes, deepest := b.nodes, b.bytes, b.deepest
	b.deepest = depth
	if b.spend(node.At, 1, len(source.Value), depth); !b.failed {
		b.fill(node, source, depth)
	}
	if source.Anchor != "" {
		b.anchors[source] = anchored{node, b.nodes - nodes, b.bytes - bytes, b.deepest - depth}
	}
	b.deepest = max(b.deepest, deepest)
	return node
}

func (b *builder) fill(node *Node, source *yaml.Node, depth int) {
	if source.Style&yaml.TaggedStyle != 0 {
		node.Tag = source.Tag
	}
	switch source.Kind {
	case yaml.SequenceNode:
		node.Kind = Sequence
		for i := 0; i < len(source.Content) && !b.failed; i++ {
			node.Items = append(node.Items, b.build(source.Content[i], depth+1))
		}
	case yaml.MappingNode:
		node.Kind = Mapping
		b.fillMapping(node, source, depth)
	default:
		node.Text = source.Value
		node.Plain = source.Style&^yaml.TaggedStyle == 0
		node.Literal = source.Style&yaml.LiteralStyle != 0
	}
}

func (b *builder) fillMapping(node *Node, source *yaml.Node, depth int) {
	var inherited []Pair
	index := map[string]int{}
	for i := 0; i < len(source.Content) && !b.failed; i += 2 {
		key, value := b.build(source.Content[i], depth+1), b.build(source.Content[i+1], depth+1)
		if key.Kind != Scalar {
			b.fail(rule.InvalidYAML, key.At, "put quotes round text that starts with { or [", "a key cannot be %s", key.Describe())
			return
		}
		switch earlier, repeated := index[key.Identity()]; {
		case key.Plain && key.Text == "<<":
			inherited = append(b.mergedPairs(value), inherited...)
		case repeated:
			b.findings = append(b.findings, rule.DuplicateKey.At(key.At, "combine the two: only the last one would count",
				"the key %q is already on line %d", key.Text, node.Pairs[earlier].Key.At.Line))
			node.Pairs[earlier].Value = value
		default:
			index[key.Identity()] = len(node.Pairs)
			node.Pairs = append(node.Pairs, Pair{key, value})
		}
	}
	for _, pair := range inherited {
		if _, set := index[pair.Key.Identity()]; !set {
			index[pair.Key.Identity()] = len(node.Pairs)
			node.Pairs = append(node.Pairs, pair)
		}
	}
}

// mergedPairs lists what a << key brings in, strongest first.
func (b *builder) mergedPairs(value *Node) []Pair {
	if value.Kind == Mapping {
		return slices.Clone(value.Pairs)
	}
	if value.Kind == Scalar || slices.ContainsFunc(value.Items, func(n *Node) bool { return n.Kind != Mapping }) {
		b.fail(rule.InvalidYAML, value.At, "write <<: *name", "<< takes a mapping or a list of mappings")
	}
	var pairs []Pair
	for _, item := range value.Items {
		pairs = append(pairs, item.Pairs...)
	}
	return pairs
}
