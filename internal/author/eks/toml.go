package eks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ParseTOML reads Bottlerocket's own user data. Every node stands at its first line.
func ParseTOML(text []byte, locate yamlx.Locator) (*yamlx.Node, diag.Findings) {
	document, err := nodeconfig.ReadTOML(text)
	if err == nil && depth(document) > yamlx.MaxDepth {
		err = fmt.Errorf("it is nested more than %d deep", yamlx.MaxDepth)
	} else if err == nil {
		return treeOf(document, locate(1, 0)), nil
	}
	at := locate(1, 0)
	if fault, placed := errors.AsType[*toml.DecodeError](err); placed {
		at = locate(fault.Position())
	}
	return nil, diag.Findings{rule.UnsupportedOnNode.At(at, "start it with a table such as [settings.kubernetes]",
		"Bottlerocket takes only TOML, and this is not: %s", strings.TrimPrefix(err.Error(), "toml: "))}
}

func depth(value any) (deepest int) {
	members, _ := value.([]any)
	if table, isTable := value.(map[string]any); isTable {
		members = slices.Collect(maps.Values(table))
	}
	for _, member := range members {
		deepest = max(deepest, depth(member))
	}
	return deepest + 1
}

func treeOf(value any, at diag.Position) *yamlx.Node {
	node := &yamlx.Node{At: at}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yamlx.Mapping
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Pairs = append(node.Pairs, yamlx.Pair{Key: yamlx.String(key, at), Value: treeOf(value[key], at)})
		}
	case []any:
		node.Kind = yamlx.Sequence
		for _, item := range value {
			node.Items = append(node.Items, treeOf(item, at))
		}
	case bool, int64, float64:
		node.Text, node.Plain = fmt.Sprint(value), true
	default:
		node.Text = fmt.Sprint(value)
	}
	return node
}

// appendTable writes the plainest TOML, since that is all that EKS can merge:
// basic strings, and no quoted key in a table's header where it can be helped. Keys
// are sorted, so that the result builds to itself.
func (w *writer) appendTable(out []byte, header string, table *yamlx.Node) []byte {
	pairs := sortedPairs(table)
	var lines []byte
	for _, pair := range pairs {
		if pair.Value.Kind != yamlx.Mapping {
			lines = fmt.Appendf(lines, "%s = %s\n", tomlKey(pair.Key.Text), w.tomlValue(pair.Value))
		}
	}
	if header != "" && (len(lines) > 0 || len(table.Pairs) == 0) {
		if len(out) > 0 {
			out = append(out, '\n')
		}
		out = fmt.Appendf(out, "[%s]\n", header)
	}
	out = append(out, lines...)
	for _, pair := range pairs {
		if pair.Value.Kind == yamlx.Mapping {
			out = w.appendTable(out, yamlx.Join(header, tomlKey(pair.Key.Text)), pair.Value)
		}
	}
	return out
}

func sortedPairs(table *yamlx.Node) []yamlx.Pair {
	return slices.SortedFunc(slices.Values(table.Pairs), func(a, b yamlx.Pair) int { return strings.Compare(a.Key.Text, b.Key.Text) })
}

func (w *writer) tomlValue(value *yamlx.Node) string {
	var members []string
	switch value.Type() {
	case yamlx.Seq:
		for _, item := range value.Items {
			members = append(members, w.tomlValue(item))
		}
		return "[" + strings.Join(members, ", ") + "]"
	case yamlx.Map:
		for _, pair := range sortedPairs(value) {
			members = append(members, tomlKey(pair.Key.Text)+" = "+w.tomlValue(pair.Value))
		}
		return "{" + strings.Join(members, ", ") + "}"
	case yamlx.Bool, yamlx.Int, yamlx.Float:
		return string(value.JSON())
	case yamlx.Null:
		w.fail(rule.InvalidValue, value.At, "give it a value or remove the key", "TOML has no empty value")
	}
	return tomlString(value.Text)
}

func tomlKey(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == "" {
		return key
	}
	return tomlString(key)
}

// tomlString is ASCII, with a quote as \u0022: EKS's parser refuses \".
func tomlString(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch {
		case r > 0xffff:
			quoted = fmt.Appendf(quoted, `\U%08X`, r)
		case r > unicode.MaxASCII || unicode.IsControl(r) || r == '"' || r == '\\':
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = append(quoted, byte(r))
		}
	}
	return string(append(quoted, '"'))
}
