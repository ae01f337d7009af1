package ccdoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Get decodes the value at a path of keys and indexes, by way of JSON.
func (c Config) Get(into any, path []string) (found bool, err error) {
	node := c.Tree()
	for _, step := range path {
		if i, isItem := itemIndex(node, step); isItem {
			node = node.Items[i]
		} else if node = node.Get(step); node == nil {
			return false, nil
		}
	}
	if err := json.Unmarshal(node.JSON(), into); err != nil {
		return true, fmt.Errorf("cannot get %q: %w", strings.Join(path, "."), err)
	}
	return true, nil
}

// Set gives the config with a Go value at a path or, for nil, with nothing there.
func (c Config) Set(value any, path []string) (Config, error) {
	root, err := c.treeWith(value, path)
	if err != nil {
		return c, fmt.Errorf("cannot set %q: %w", strings.Join(path, "."), err)
	}
	c.root = root
	return c, nil
}

func (c Config) treeWith(value any, path []string) (*yamlx.Node, error) {
	switch {
	case len(path) == 0:
		return nil, errors.New("the path needs at least one key")
	case len(path) >= yamlx.MaxDepth:
		return nil, fmt.Errorf("the path has more than %d steps", yamlx.MaxDepth-1)
	case path[0] == "merge_how" || path[0] == "merge_type":
		return nil, errors.New("a merge rule is no value of the config, and is read only from its text")
	}
	node, err := nodeOf(value)
	if err != nil {
		return nil, err
	}
	if _, spelledOut := value.(json.RawMessage); node.Type() == yamlx.Null && !spelledOut {
		node = nil
	}
	return withValue(c.Tree(), path, node)
}

// nodeOf gives a tree with no positions, since no file holds it.
func nodeOf(value any) (*yamlx.Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	limits := yamlx.Limits{Bytes: yamlx.MaxBytes, Nodes: yamlx.MaxNodes, ExpandedBytes: yamlx.MaxExpandedBytes}
	root, findings := limits.ParseJSON(text, func(int, int) diag.Position { return diag.Position{} })
	if len(findings) > 0 {
		return nil, errors.New(findings[0].Message)
	}
	return root.Rebuild(func(n *yamlx.Node) *yamlx.Node {
		for i, pair := range n.Pairs {
			n.Pairs[i].Key = stringNode(pair.Key.Text)
		}
		switch {
		case n.Kind != yamlx.Scalar:
		case !n.Plain:
			return stringNode(n.Text)
		case n.Type() == yamlx.Str:
			// YAML 1.1 takes a number such as 1e+21 for text, unless it has a point and a sign.
			number, _ := strconv.ParseFloat(n.Text, 64)
			n.Text = fmt.Sprintf("%#.16e", number)
		}
		return n
	}), nil
}

// stringNode has quotes only where the text would be something else without them.
func stringNode(text string) *yamlx.Node {
	node := yamlx.Plain(text)
	node.Plain = node.Type() == yamlx.Str && node.Loadable()
	return node
}

func itemIndex(list *yamlx.Node, step string) (int, bool) {
	i, err := strconv.Atoi(step)
	return i, err == nil && i >= 0 && i < len(list.Items)
}

// withValue copies the nodes along the path, which other configs and aliases may share.
// A node that is nil, given or returned, is absent.
func withValue(node *yamlx.Node, path []string, value *yamlx.Node) (*yamlx.Node, error) {
	switch {
	case len(path) == 0:
		return value, nil
	case node.IsNull():
		if value == nil {
			return node, nil
		}
		if _, err := strconv.Atoi(path[0]); err == nil {
			return nil, fmt.Errorf("there is no list to have an item %s: set the whole list", path[0])
		}
		return withKey(yamlx.Node{Kind: yamlx.Mapping}, path, value)
	case node.Kind == yamlx.Mapping:
		return withKey(*node, path, value)
	case node.Kind == yamlx.Sequence:
		return withItem(*node, path, value)
	}
	return nil, fmt.Errorf("what should hold %q is a single value", path[0])
}

func withKey(mapping yamlx.Node, path []string, value *yamlx.Node) (*yamlx.Node, error) {
	inner, err := withValue(mapping.Get(path[0]), path[1:], value)
	if inner == nil {
		return mapping.Without(path[0]), err
	}
	mapping.Pairs = slices.Clone(mapping.Pairs)
	if i := slices.IndexFunc(mapping.Pairs, func(p yamlx.Pair) bool { return p.Key.Text == path[0] }); i >= 0 {
		mapping.Pairs[i].Value = inner
	} else {
		mapping.Pairs = append(mapping.Pairs, yamlx.Pair{Key: stringNode(path[0]), Value: inner})
	}
	return &mapping, err
}

func withItem(list yamlx.Node, path []string, value *yamlx.Node) (*yamlx.Node, error) {
	i, isItem := itemIndex(&list, path[0])
	if !isItem {
		return nil, fmt.Errorf("%q is no index of a list of length %d", path[0], len(list.Items))
	}
	inner, err := withValue(list.Items[i], path[1:], value)
	list.Items = slices.Clone(list.Items)
	if list.Items[i] = inner; inner == nil {
		list.Items = slices.Delete(list.Items, i, i+1)
	}
	return &list, err
}
