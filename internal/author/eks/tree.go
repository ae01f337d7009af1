package eks

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// set puts a value under a path of keys, unless it is nil.
func (w *writer) set(value *yamlx.Node, path ...string) {
	if value == nil {
		return
	}
	for _, key := range slices.Backward(path) {
		value = &yamlx.Node{Kind: yamlx.Mapping, At: value.At, Pairs: []yamlx.Pair{{Key: keyNode(key, value.At), Value: value}}}
	}
	w.root = w.overlay("", w.root, value)
}

// keyNode goes without quotes where no reader of YAML could take it for anything but text.
func keyNode(key string, at diag.Position) *yamlx.Node {
	node := &yamlx.Node{Text: key, At: at, Plain: true}
	node.Plain = len(key) > 1 && node.Type() == yamlx.Str && !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	return node
}

// overlay merges mappings and appends lists of them. Any other value replaces the one before it, with a warning.
func (w *writer) overlay(path string, earlier, later *yamlx.Node) *yamlx.Node {
	if isTableList(earlier) && isTableList(later) {
		return w.appendTables(path, earlier, later)
	}
	if earlier.Kind != yamlx.Mapping || later.Kind != yamlx.Mapping {
		return w.replace(path, earlier, later)
	}
	merged, index := *earlier, earlier.Index()
	merged.Pairs = slices.Clone(earlier.Pairs)
	for _, pair := range later.Pairs {
		if i, shared := index[pair.Key.Identity()]; shared {
			merged.Pairs[i].Value = w.overlay(yamlx.Join(path, pair.Key.Text), merged.Pairs[i].Value, pair.Value)
		} else {
			merged.Pairs = append(merged.Pairs, pair)
		}
	}
	return &merged
}

func (w *writer) replace(path string, earlier, later *yamlx.Node) *yamlx.Node {
	if !earlier.Equal(later) {
		w.findings = append(w.findings, rule.OverriddenValue.At(later.At, "set it in one place", "%s overrides a different value at %s", path, earlier.At))
	}
	return later
}

func isTableList(node *yamlx.Node) bool {
	return len(node.Items) > 0 && !slices.ContainsFunc(node.Items, func(item *yamlx.Node) bool { return item.Kind != yamlx.Mapping })
}

// appendTables adds no table twice. Of two for one registry, which containerd's config could not
// hold, the later stands whole: a blend would pair one's password with the other's token.
func (w *writer) appendTables(path string, earlier, later *yamlx.Node) *yamlx.Node {
	identity := func(table *yamlx.Node) string {
		if registry := table.Get("registry"); registry != nil {
			return registry.Text
		}
		return string(table.JSON())
	}
	merged, places := *earlier, map[string]int{}
	merged.Items = slices.Clone(earlier.Items)
	for i, table := range earlier.Items {
		places[identity(table)] = i
	}
	for _, table := range later.Items {
		if i, shared := places[identity(table)]; shared {
			merged.Items[i] = w.replace(fmt.Sprintf("%s[%d]", path, i), merged.Items[i], table)
		} else {
			merged.Items = append(merged.Items, table)
		}
	}
	return &merged
}

// optional is nil for empty text.
func optional(text string, at diag.Position) *yamlx.Node {
	if text == "" {
		return nil
	}
	return yamlx.String(text, at)
}

func plain[T int | bool](value T, at diag.Position) *yamlx.Node {
	return &yamlx.Node{Text: fmt.Sprint(value), Plain: true, At: at}
}

// list is nil for no items.
func list(items ...*yamlx.Node) *yamlx.Node {
	if len(items) == 0 {
		return nil
	}
	return &yamlx.Node{Kind: yamlx.Sequence, Items: items, At: items[0].At}
}

func textList(at diag.Position, texts ...string) *yamlx.Node {
	var items []*yamlx.Node
	for _, text := range texts {
		items = append(items, yamlx.String(text, at))
	}
	return list(items...)
}
