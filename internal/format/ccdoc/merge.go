package ccdoc

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Merge makes one config of several without losing anything: lists append,
// mappings merge, and entries of users and write_files combine by name and path.
// Where two single values differ the later wins, with a warning that shows both
// origins. A config with its own merge rule joins as it would in cloud-init.
func Merge(configs ...Config) (Config, diag.Findings) {
	var m merger
	merged := Config{}.Tree()
	for _, config := range configs {
		if config.rule != nil {
			merged = config.rule.merge(merged, config.Tree())
		} else {
			merged = m.mergeMappings("", merged, config.Tree())
		}
	}
	for _, key := range commandLists {
		partOf := map[*yamlx.Node]int{}
		for i, config := range configs {
			for _, entry := range config.entries(key) {
				partOf[entry] = i
			}
		}
		m.findings = append(m.findings, unreached(key, Config{root: merged}.entries(key), partOf)...)
	}
	return Config{root: merged}, m.findings
}

type merger struct{ findings diag.Findings }

// wholeLists are the lists that are one value, such as a command and its arguments.
var wholeLists = []string{"mount_default_fields", "power_state.condition", "random_seed.command", "rsyslog.service_reload_command", "vendor_data.prefix"}

func (m *merger) merge(path string, earlier, later *yamlx.Node) *yamlx.Node {
	if (path == "users" || path == "groups") && !earlier.Equal(later) {
		earlier, later = asList(path, earlier), asList(path, later)
	}
	switch {
	case earlier.Type() == yamlx.Null:
		return later
	case later.Type() == yamlx.Null && earlier.Kind != yamlx.Scalar:
		return earlier
	case earlier.Kind == yamlx.Scalar && later.Kind == yamlx.Scalar, slices.Contains(wholeLists, path):
		if !earlier.Equal(later) {
			m.overridden(path, earlier, later)
		}
		return later
	case earlier.Kind != later.Kind:
		m.findings = append(m.findings, rule.MergeConflict.At(later.At, "write both in the same form",
			"%s is %s here and %s at %s, so they cannot merge", path, later.Describe(), earlier.Describe(), earlier.At))
		return later
	case later.Kind == yamlx.Mapping:
		return m.mergeMappings(path, earlier, later)
	case path == "users":
		return combineEntries(earlier, later, userName, m.mergeUsers)
	case path == "write_files":
		return combineEntries(earlier, later, filePath, m.mergeFiles)
	}
	return withItems(earlier, slices.Concat(earlier.Items, later.Items))
}

// overridden shows no value, since either may be a password.
func (m *merger) overridden(path string, earlier, later *yamlx.Node) {
	m.findings = append(m.findings, rule.OverriddenValue.At(later.At, "set it in one place",
		"%s overrides a different value at %s", path, earlier.At))
}

func (m *merger) mergeMappings(path string, earlier, later *yamlx.Node) *yamlx.Node {
	return joinMappings(earlier, later, func(key string, earlier, later *yamlx.Node) *yamlx.Node {
		return m.merge(yamlx.Join(path, key), earlier, later)
	})
}

// joinMappings asks resolve about each key that both have. A nil answer removes the key.
func joinMappings(earlier, later *yamlx.Node, resolve func(key string, earlier, later *yamlx.Node) *yamlx.Node) *yamlx.Node {
	joined, index := *earlier, earlier.Index()
	joined.Pairs = slices.Clone(earlier.Pairs)
	for _, pair := range later.Pairs {
		if i, shared := index[pair.Key.Identity()]; shared {
			joined.Pairs[i].Value = resolve(pair.Key.Text, earlier.Pairs[i].Value, pair.Value)
		} else {
			joined.Pairs = append(joined.Pairs, pair)
		}
	}
	joined.Pairs = slices.DeleteFunc(joined.Pairs, func(p yamlx.Pair) bool { return p.Value == nil })
	return &joined
}

func withItems(list *yamlx.Node, items []*yamlx.Node) *yamlx.Node {
	changed := *list
	changed.Items = items
	return &changed
}

// combineEntries appends later's entries, except that one which shares its name
// with an entry of earlier is combined with it. A nil combination keeps both.
func combineEntries(earlier, later *yamlx.Node, nameOf func(*yamlx.Node) string, combine func(name string, earlier, later *yamlx.Node) *yamlx.Node) *yamlx.Node {
	items, named := slices.Clone(earlier.Items), map[string]int{}
	for i, item := range items {
		named[nameOf(item)] = i
	}
	for _, item := range later.Items {
		name := nameOf(item)
		if i, shared := named[name]; shared && name != "" {
			delete(named, name)
			if combined := combine(name, items[i], item); combined != nil {
				items[i] = combined
				continue
			}
		}
		items = append(items, item)
	}
	return withItems(earlier, items)
}

func userName(user *yamlx.Node) string {
	if name := user.Get("name"); name != nil {
		return name.Text
	}
	return user.Text
}

func (m *merger) mergeUsers(name string, earlier, later *yamlx.Node) *yamlx.Node {
	switch {
	case later.Kind == yamlx.Scalar:
		return earlier
	case earlier.Kind == yamlx.Scalar:
		return later
	}
	return joinMappings(earlier, later, func(key string, earlier, later *yamlx.Node) *yamlx.Node {
		if earlier.Equal(later) {
			return later
		}
		if key == "groups" || key == "sudo" || key == "ssh_authorized_keys" {
			earlier, later = asList(key, earlier), asList(key, later)
		}
		return m.merge("users["+name+"]."+key, earlier, later)
	})
}

// asList spells out a setting that cloud-init also takes as one string.
func asList(key string, value *yamlx.Node) *yamlx.Node {
	if value.Type() != yamlx.Str {
		return value
	}
	list := &yamlx.Node{Kind: yamlx.Sequence, At: value.At, Items: []*yamlx.Node{value}}
	if key == "groups" || key == "users" {
		list.Items = nil
		for group := range strings.SplitSeq(value.Text, ",") {
			list.Items = append(list.Items, yamlx.String(strings.TrimSpace(group), value.At))
		}
	}
	return list
}

func filePath(file *yamlx.Node) string {
	if path := file.Get("path"); path != nil {
		return path.Text
	}
	return ""
}

func (m *merger) mergeFiles(path string, earlier, later *yamlx.Node) *yamlx.Node {
	if earlier.Get("append").IsTrue() || later.Get("append").IsTrue() {
		if !later.Get("append").IsTrue() {
			m.overridden("write_files["+path+"]", earlier, later)
		}
		return nil
	}
	// An encoding belongs to the content beside it, so they are replaced together.
	contentKeys := []string{"content", "encoding", "source"}
	hasContent := func(file *yamlx.Node) bool { return file.Get("content") != nil || file.Get("source") != nil }
	if hasContent(later) {
		if hasContent(earlier) && slices.ContainsFunc(contentKeys, func(key string) bool { return !earlier.Get(key).Equal(later.Get(key)) }) {
			m.overridden("write_files["+path+"].content", earlier, later)
		}
		earlier = earlier.Without(contentKeys...)
	}
	return m.mergeMappings("write_files["+path+"]", earlier, later)
}
