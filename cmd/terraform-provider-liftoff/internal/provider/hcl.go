package provider

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const maxHCLDepth = 64

// entriesOf gives those of an object or a map, less the null ones, which count as left out.
func entriesOf(value tftypes.Value) (entries map[string]tftypes.Value, isMapping bool) {
	if value.As(&entries) != nil {
		return nil, false
	}
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(_ string, entry tftypes.Value) bool { return entry.IsNull() })
	return entries, true
}

// treeOf reads a value that is wholly known as the YAML that says the same. It has
// no lines, so the place of each node is its path, as in spec.steps[0].name.
func treeOf(value tftypes.Value, place string, depth int) (*yamlx.Node, error) {
	node := &yamlx.Node{At: diag.Position{File: place}}
	var items []tftypes.Value
	var flag bool
	var number big.Float
	switch entries, isMapping := entriesOf(value); {
	case depth > maxHCLDepth:
		return nil, fmt.Errorf("%s is nested more than %d deep", place, maxHCLDepth)
	case isMapping:
		node.Kind = yamlx.Mapping
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			entry, err := treeOf(entries[key], place+"."+key, depth+1)
			if err != nil {
				return nil, err
			}
			node.Pairs = append(node.Pairs, yamlx.Pair{Key: yamlx.String(key, entry.At), Value: entry})
		}
	case value.As(&items) == nil:
		node.Kind = yamlx.Sequence
		for i, item := range items {
			if item.IsNull() {
				continue
			}
			tree, err := treeOf(item, fmt.Sprintf("%s[%d]", place, i), depth+1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, tree)
		}
	case value.As(&flag) == nil:
		node.Text, node.Plain = strconv.FormatBool(flag), true
	case value.As(&number) == nil:
		if rounded, _ := number.Float64(); math.IsInf(rounded, 0) || rounded == 0 && number.Sign() != 0 {
			return nil, fmt.Errorf("the number at %s is out of range", place)
		}
		node.Text, node.Plain = number.Text('f', -1), true
	default:
		if err := value.As(&node.Text); err != nil {
			return nil, err
		}
		node.Literal = strings.Contains(node.Text, "\n") // A finding then gives the line within it.
	}
	return node, nil
}

// fill puts each tree in the place of a {ref: NAME} that names it, and says which were used.
// A list that stands among a list's items adds its own.
func fill(root *yamlx.Node, trees map[string]*yamlx.Node) (filled *yamlx.Node, used map[string]bool) {
	used, lists := map[string]bool{}, map[*yamlx.Node]bool{}
	return root.Rebuild(func(node *yamlx.Node) *yamlx.Node {
		if name := node.Get("ref"); name != nil && len(node.Pairs) == 1 && trees[name.Text] != nil {
			tree := trees[name.Text]
			used[name.Text], lists[tree] = true, tree.Kind == yamlx.Sequence
			return tree
		}
		var items []*yamlx.Node
		for _, item := range node.Items {
			if lists[item] {
				items = append(items, item.Items...)
			} else {
				items = append(items, item)
			}
		}
		node.Items = items
		return node
	}), used
}
