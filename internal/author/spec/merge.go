package spec

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// merger lays a spec over its base by the rules of cloud-config parts. It follows
// the spec's types, because a function is one value though it is written as a mapping or a list.
type merger struct{ findings diag.Findings }

// origin is the keys that say where an entry's content comes from. Giving one of
// the sources replaces them all, together with the keys that describe a source.
type origin struct{ sources, details []string }

var origins = map[reflect.Type]origin{
	reflect.TypeFor[File]():        {[]string{"source", "content", "secret", "url"}, []string{"sha256", "extract"}},
	reflect.TypeFor[Step]():        {[]string{"run", "file", "url"}, []string{"sha256"}},
	reflect.TypeFor[plan.Secret](): {[]string{"secretsmanager", "ssm"}, []string{"version"}},
}

// merge takes nodes that have each been decoded as t, which is nil inside a free-form mapping.
func (m *merger) merge(at string, t reflect.Type, earlier, later *yamlx.Node) *yamlx.Node {
	isValue := t != nil && reflect.PointerTo(t).Implements(reflect.TypeFor[yamlx.Referrer]())
	switch {
	case earlier == nil || isAbsent(earlier):
		return later
	case isAbsent(later) && earlier.Kind != yamlx.Scalar && !isValue:
		return earlier
	case isValue || earlier.Kind != later.Kind || later.Kind == yamlx.Scalar:
		if !isSame(earlier, later) {
			m.overridden(at, earlier, later)
		}
		return later
	case later.Kind == yamlx.Mapping:
		return m.mergeMappings(at, t, earlier, later)
	}
	return m.mergeLists(at, t, earlier, later)
}

func isAbsent(node *yamlx.Node) bool {
	return node.Kind == yamlx.Scalar && node.Plain && node.Tag == "" && node.Text == ""
}

// isSame goes by the text of scalars, as decoding does, and takes two spellings of a function alike.
func isSame(a, b *yamlx.Node) bool {
	first, faultA := cfnexpr.Parse("", a)
	second, faultB := cfnexpr.Parse("", b)
	return faultA == nil && faultB == nil && plan.ValueOf(first) == plan.ValueOf(second)
}

// overridden shows no value, since either may be a password.
func (m *merger) overridden(at string, earlier, later *yamlx.Node) {
	m.findings = append(m.findings, rule.OverriddenValue.At(later.At, "set it in one place, or add "+rule.OverriddenValue.ID+" to allow",
		"%s overrides a different value at %s", at, earlier.At))
}

func (m *merger) mergeMappings(at string, t reflect.Type, earlier, later *yamlx.Node) *yamlx.Node {
	for _, key := range origins[t].sources {
		source := later.Get(key)
		for _, oldKey := range origins[t].sources {
			old := earlier.Get(oldKey)
			if source == nil || old == nil {
				continue
			}
			if key != oldKey || !isSame(old, source) {
				m.overridden(yamlx.Join(at, key), old, source)
				earlier = earlier.Without(origins[t].details...)
			}
			earlier = earlier.Without(oldKey)
		}
	}
	merged, index := *later, earlier.Index()
	merged.Pairs = slices.Clone(earlier.Pairs)
	for _, pair := range later.Pairs {
		if i, shared := index[pair.Key.Identity()]; shared {
			key := pair.Key.Text
			merged.Pairs[i] = yamlx.Pair{Key: pair.Key, Value: m.merge(yamlx.Join(at, key), memberType(t, key), earlier.Pairs[i].Value, pair.Value)}
		} else {
			merged.Pairs = append(merged.Pairs, pair)
		}
	}
	return &merged
}

// mergeLists appends, except that an entry joins the base's entry of the same identity.
func (m *merger) mergeLists(at string, t reflect.Type, earlier, later *yamlx.Node) *yamlx.Node {
	merged, element, places := *later, memberType(t, ""), map[string]int{}
	merged.Items = slices.Clone(earlier.Items)
	for i, item := range earlier.Items {
		places[identity(element, item)] = i
	}
	for _, item := range later.Items {
		id := identity(element, item)
		if i, shared := places[id]; shared && id != "" {
			delete(places, id)
			merged.Items[i] = m.merge(fmt.Sprintf("%s[%s]", at, id), element, merged.Items[i], item)
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return &merged
}

// identity is a step's name or a file's path. A path that ends in a slash is a folder, which entries may share.
func identity(t reflect.Type, entry *yamlx.Node) string {
	switch name, target := entry.Get("name"), entry.Get("path"); {
	case t == reflect.TypeFor[Step]() && name != nil:
		return name.Text
	case t == reflect.TypeFor[File]() && target != nil && !strings.HasSuffix(target.Text, "/"):
		return path.Clean(target.Text)
	}
	return ""
}

// memberType is the type of what a struct has at a key, or a map or a list at any.
func memberType(t reflect.Type, key string) reflect.Type {
	switch {
	case t == nil || t == reflect.TypeFor[*yamlx.Node]():
		return nil
	case t.Kind() == reflect.Pointer:
		return memberType(t.Elem(), key)
	case t.Kind() == reflect.Map || t.Kind() == reflect.Slice:
		return t.Elem()
	case t.Kind() == reflect.Struct:
		for _, field := range yamlx.Fields(t) {
			if field.Key == key {
				return t.FieldByIndex(field.Index).Type
			}
		}
	}
	return nil
}
