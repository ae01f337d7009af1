package initmeta

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const setsKey = "configSets"

// ParseJSON reads the text of a resource's Metadata as a tree, which is nil if it cannot
// be read. The name is for findings.
func ParseJSON(name string, data []byte) (*yamlx.Node, diag.Findings) {
	limits := yamlx.Limits{Bytes: MaxBytes, Nodes: MaxValues, ExpandedBytes: MaxBytes, Hint: "keep large content out of the metadata, and give its URL as a source"}
	root, findings := limits.ParseJSON(textfile.Decode(data), yamlx.InFile(name))
	if root != nil {
		// Of a repeated key, the last value counts.
		for i := range findings {
			findings[i].Severity = diag.Warning
		}
	}
	return root, findings
}

// Read takes a resource's whole Metadata, which may be nil. The result is never nil.
// An error among the findings stops every run; those about one config are in the config.
func Read(root *yamlx.Node) (*Metadata, diag.Findings) {
	m := &Metadata{configs: map[string]*Config{}, sets: map[string]*ConfigSet{}}
	if root == nil {
		return m, nil
	}
	m.Open = isUnknown(root)
	var r reader
	var init, authentication Entry
	for _, e := range r.entries(Entry{Path: "Metadata", At: root.At, Node: root}, "give an object with the key "+InitKey) {
		switch e.Path = e.Name; e.Name {
		case InitKey:
			init = e
		case AuthenticationKey:
			authentication = e
		default:
			if meant := wording.Closest(e.Name, []string{InitKey, AuthenticationKey}); meant != "" {
				r.ignored(e, "did you mean "+meant+"?", "is not a key that cfn-init reads")
			}
		}
	}
	if m.At, m.HasInit = init.At, !IsEmpty(init.Node); m.HasInit {
		m.Authentication = r.authentication(authentication)
		r.init(m, init, authentication.Node)
	}
	return m, r.findings
}

func (r *reader) init(m *Metadata, init Entry, authentication *yamlx.Node) {
	var sets Entry
	credentials := namesIn(authentication)
	m.Open = isUnknown(init.Node)
	for _, e := range r.entries(init, "write config: and, under it, packages, files, commands or services") {
		if e.Path = shown(e.Name); e.Name == setsKey {
			sets = e
			continue
		}
		config := readConfig(e, credentials)
		m.Configs, m.configs[e.Name] = append(m.Configs, config), config
	}
	if sets.Node != nil {
		r.configSets(m, sets)
		return
	}
	only := &ConfigSet{Entry: Entry{Name: DefaultSet, Path: DefaultSet, At: init.At}}
	m.ConfigSets, m.sets[DefaultSet] = []*ConfigSet{only}, only
	for _, config := range m.Configs {
		if config.Name == DefaultConfig {
			only.Items = []Item{{Name: DefaultConfig, At: config.At}}
			continue
		}
		hint := "name it config, or list it in a set under configSets"
		if slices.Contains(sections(), config.Name) {
			hint = "move it under a key named config"
		} else if meant := wording.Closest(config.Name, []string{DefaultConfig, setsKey}); meant != "" {
			hint = "did you mean " + meant + "?"
		}
		r.report(rule.InitIgnored, config.Entry, hint, "never runs: without configSets, cfn-init runs only the config named config")
	}
}
