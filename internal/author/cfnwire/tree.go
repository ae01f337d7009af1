package cfnwire

import (
	"slices"
	"strconv"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func plain(text string) *yamlx.Node { return &yamlx.Node{Text: text, Plain: true} }

func mapping(key string, value *yamlx.Node) *yamlx.Node {
	return &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: plain(key), Value: value}}}
}

func integer(n *yamlx.Node) (int, bool) {
	number, err := strconv.Atoi(cfntemplate.Literal(n))
	return number, err == nil
}

// same reports whether two values mean the same, whichever form their functions take.
func same(a, b *yamlx.Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return cfntemplate.LongForm(a).Equal(cfntemplate.LongForm(b))
}

// with gives a tree that has a value at a path, and shares all else with the old one.
func with(n *yamlx.Node, path []string, value *yamlx.Node) *yamlx.Node {
	if len(path) == 0 {
		return value
	}
	if cfntemplate.IsAbsent(n) {
		return mapping(path[0], with(nil, path[1:], value))
	}
	pair := yamlx.Pair{Key: plain(path[0]), Value: with(n.Get(path[0]), path[1:], value)}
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
