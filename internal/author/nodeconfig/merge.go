package nodeconfig

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Merge combines documents as nodeadm does, later over earlier. It skips nil
// ones, and is nil if there are no others. Keys that it does not know are kept,
// for the sake of a newer nodeadm.
func Merge(documents ...*yamlx.Node) (*yamlx.Node, diag.Findings) {
	var m merger
	var merged *yamlx.Node
	for _, document := range documents {
		if document == nil {
			continue
		}
		if at := document.At; merged == nil {
			merged = &yamlx.Node{Kind: yamlx.Mapping, At: at, Pairs: []yamlx.Pair{
				{Key: &yamlx.Node{Text: "apiVersion", Plain: true, At: at}, Value: yamlx.String(APIVersion, at)},
				{Key: &yamlx.Node{Text: "kind", Plain: true, At: at}, Value: yamlx.String(Kind, at)},
			}}
		}
		merged = m.merge(merged, document, "")
	}
	return merged, m.findings
}

type merger struct{ findings diag.Findings }

func (m *merger) merge(earlier, later *yamlx.Node, path string) *yamlx.Node {
	inside := func(parent string) bool { return strings.HasPrefix(path, parent+".") }
	// In a map an empty value counts; in a struct it is as good as absent.
	inMap := inside(kubeletConfigPath) || inside(runtimeSpecPath) || inside(gatesPath) || inside(environmentPath)
	switch {
	case earlier.Kind == yamlx.Mapping && later.Kind == yamlx.Mapping:
		return m.mergePairs(earlier, later, path)
	case earlier.IsNull():
		return later
	case !inMap && isEmpty(later):
		if !later.IsNull() && !isEmpty(earlier) {
			m.findings = append(m.findings, rule.OverriddenValue.At(later.At, "remove the earlier value", "an empty or false %s cannot undo the value from %s", path, earlier.At))
		}
		return earlier
	case !inMap && isEmpty(earlier):
		return later
	case path == flagsPath && earlier.Kind == yamlx.Sequence && later.Kind == yamlx.Sequence:
		return &yamlx.Node{Kind: yamlx.Sequence, Items: slices.Concat(earlier.Items, later.Items), At: earlier.At}
	case path == containerdPath:
		return m.mergeTOML(earlier, later)
	case !earlier.Equal(later):
		m.override(path, earlier, later)
	}
	return later
}

func isEmpty(node *yamlx.Node) bool {
	return node.IsNull() || node.Type() == yamlx.Bool && !node.IsTrue() || node.Text == "" && len(node.Items)+len(node.Pairs) == 0
}

func (m *merger) mergePairs(earlier, later *yamlx.Node, path string) *yamlx.Node {
	merged := *earlier
	merged.Pairs = slices.Clone(earlier.Pairs)
	index := map[string]int{}
	for i, pair := range earlier.Pairs {
		index[pair.Key.Text] = i
	}
	for _, pair := range later.Pairs {
		if i, both := index[pair.Key.Text]; both {
			merged.Pairs[i].Value = m.merge(merged.Pairs[i].Value, pair.Value, yamlx.Join(path, pair.Key.Text))
		} else {
			merged.Pairs = append(merged.Pairs, pair)
		}
	}
	return &merged
}

func (m *merger) override(path string, earlier, later *yamlx.Node) {
	if !strings.HasPrefix(path, "metadata.") {
		m.findings = append(m.findings, rule.OverriddenValue.At(later.At, "give it in one place", "this replaces the %s from %s", path, earlier.At))
	}
}

func (m *merger) mergeTOML(earlier, later *yamlx.Node) *yamlx.Node {
	into, earlierErr := ReadTOML([]byte(earlier.Text))
	from, laterErr := ReadTOML([]byte(later.Text))
	if earlierErr != nil || laterErr != nil {
		m.findings = append(m.findings, rule.InvalidNodeConfig.At(later.At, "mend the TOML", "this cannot be merged with the containerd config from %s", earlier.At))
		return later
	}
	mergeTables(into, from, "", func(key string) { m.override("containerd setting "+key, earlier, later) })
	text, err := toml.Marshal(into)
	if err != nil {
		m.findings = append(m.findings, rule.InvalidNodeConfig.At(later.At, "give containerd's config in one place", "the merged containerd config cannot be written: %v", err))
	}
	return yamlx.String(string(text), later.At)
}

func mergeTables(into, from Table, path string, replaced func(key string)) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		earlier, earlierIsTable := into[key].(Table)
		if later, laterIsTable := from[key].(Table); earlierIsTable && laterIsTable {
			mergeTables(earlier, later, yamlx.Join(path, key), replaced)
			continue
		}
		if into[key] != nil && !reflect.DeepEqual(into[key], from[key]) {
			replaced(yamlx.Join(path, key))
		}
		into[key] = from[key]
	}
}
