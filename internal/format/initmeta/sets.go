package initmeta

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ConfigSet is a list of configs and other sets.
type ConfigSet struct {
	Entry
	// Items has nested lists made flat. It leaves out whatever Read reports as an error,
	// so each item exists and no set leads back to itself.
	Items []Item
}

// Item names a config or, if IsSet, another set.
type Item struct {
	Name  string
	IsSet bool
	At    diag.Position
}

// SplitSets reads the value of --configsets, in which spaces count.
func SplitSets(list string) []string { return strings.Split(list, ",") }

// Expand gives the configs that the sets run, in order and as often as each is reached.
// No sets means DefaultSet. The findings include those of each such config, once, and
// nothing should run if one is an error.
func (m *Metadata) Expand(sets []string) ([]*Config, diag.Findings) {
	if !m.HasInit {
		return nil, nil
	}
	if len(sets) == 0 {
		sets = []string{DefaultSet}
	}
	x := expansion{metadata: m, seen: map[*Config]bool{}}
	for _, name := range sets {
		switch set := m.sets[name]; {
		case set == nil:
			if !m.Open && !ref.In(name) {
				return nil, diag.Findings{rule.InitNotFound.At(m.At, m.setHint(name), "the metadata has no config set named %q", shown(name))}
			}
		case !x.add(set):
			return nil, diag.Findings{rule.InputLimit.As(diag.Error).At(set.At, "look for sets that each name another several times",
				"%s expands to more than %d configs and sets", set.Path, MaxSteps)}
		}
	}
	return x.configs, x.findings
}

type expansion struct {
	metadata *Metadata
	steps    int
	configs  []*Config
	seen     map[*Config]bool
	findings diag.Findings
}

func (x *expansion) add(set *ConfigSet) (fits bool) {
	for _, item := range set.Items {
		if x.steps++; x.steps > MaxSteps || item.IsSet && !x.add(x.metadata.sets[item.Name]) {
			return false
		}
		if config := x.metadata.configs[item.Name]; !item.IsSet {
			if x.configs = append(x.configs, config); !x.seen[config] {
				x.seen[config], x.findings = true, append(x.findings, config.Findings...)
			}
		}
	}
	return true
}

func (m *Metadata) setHint(name string) string {
	var names []string
	for _, set := range m.ConfigSets {
		names = append(names, set.Name)
	}
	switch {
	case m.sets[strings.TrimSpace(name)] != nil:
		return "remove the spaces around the name"
	case m.configs[name] != nil:
		return "that is a config: list it in a set under configSets, and name the set"
	case name == DefaultSet && len(names) > 0:
		return "add a set named default, or choose one with --configsets: " + nameHint(name, names)
	}
	return nameHint(name, names)
}

func (m *Metadata) configHint(name string) string {
	if m.sets[name] != nil {
		return "that is a set: write {ConfigSet: " + shown(name) + "}"
	}
	var names []string
	for _, config := range m.Configs {
		names = append(names, config.Name)
	}
	return nameHint(name, names)
}

// nameHint is wording.Hint for names that the author chose, which may be many, long or none.
func nameHint(typed string, names []string) string {
	if len(names) == 0 {
		return "define it, or remove the name"
	}
	names = slices.Clone(names[:min(len(names), 50)])
	for i, name := range names {
		names[i] = shown(name)
	}
	return wording.Hint(shown(typed), names)
}

func (r *reader) configSets(m *Metadata, sets Entry) {
	m.Open = isUnknown(sets.Node)
	for _, e := range r.entries(sets, "give each set a name and a list, as in default: [install, configure]") {
		set := &ConfigSet{Entry: e}
		m.ConfigSets, m.sets[e.Name] = append(m.ConfigSets, set), set
	}
	for _, set := range m.ConfigSets {
		r.setItems(m, set, set.Node)
	}
	finished := map[*ConfigSet]bool{}
	for _, set := range m.ConfigSets {
		r.cutCycles(m, set, finished)
	}
}

func (r *reader) setItems(m *Metadata, set *ConfigSet, node *yamlx.Node) {
	here, other := Entry{Path: set.Path, At: node.At}, node.Get("ConfigSet")
	switch {
	case r.errors >= maxFindings || node.Type() == yamlx.Null:
	case isUnknown(node) || isUnknown(other):
		m.Open = true
	case node.Kind == yamlx.Sequence:
		for _, item := range node.Items {
			r.setItems(m, set, item)
		}
	case node.Kind == yamlx.Scalar && m.configs[node.Text] == nil:
		r.report(rule.InitConfigSet, here, m.configHint(node.Text), "names the config %q, which does not exist", shown(node.Text))
	case node.Kind == yamlx.Scalar:
		set.Items = append(set.Items, Item{Name: node.Text, At: node.At})
	case other == nil || other.Kind != yamlx.Scalar:
		r.report(rule.InitConfigSet, here, "write a config's name, or {ConfigSet: NAME} in that letter case", "has a mapping that names no set")
	case m.sets[other.Text] == nil:
		r.report(rule.InitConfigSet, here, m.setHint(other.Text), "names the set %q, which does not exist", shown(other.Text))
	default:
		set.Items = append(set.Items, Item{Name: other.Text, IsSet: true, At: node.At})
	}
}

// cutCycles reports and removes each reference that closes a circle. finished is false for a set under way.
func (r *reader) cutCycles(m *Metadata, set *ConfigSet, finished map[*ConfigSet]bool) {
	if _, met := finished[set]; met {
		return
	}
	finished[set] = false
	set.Items = slices.DeleteFunc(set.Items, func(item Item) bool {
		if !item.IsSet {
			return false
		}
		if done, met := finished[m.sets[item.Name]]; met && !done {
			r.report(rule.InitConfigSet, Entry{Path: set.Path, At: item.At}, "remove one reference of the circle", "names the set %q, which leads back to it", shown(item.Name))
			return true
		}
		r.cutCycles(m, m.sets[item.Name], finished)
		return false
	})
	finished[set] = true
}
