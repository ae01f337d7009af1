package metadata

import (
	"maps"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// checkOrder reports the first command that runs before the one above it. The CDK numbers its own.
func (c *checker) checkOrder(config *initmeta.Config) {
	commands := config.Node.Get("commands")
	if commands == nil || c.fromCDK {
		return
	}
	for i := 1; i < len(commands.Pairs); i++ {
		if above, key := commands.Pairs[i-1].Key, commands.Pairs[i].Key; key.Text < above.Text {
			c.report(rule.InitOrder, key.At, "start the names with 01_, 02_ and so on, and write them in that order",
				"%s.commands.%s runs before %s, which is written above it: cfn-init sorts commands by name", config.Path, key.Text, above.Text)
			return
		}
	}
}

// checkRPMs finds a package whose file the same config writes too late.
func (c *checker) checkRPMs(config *initmeta.Config) {
	if len(config.Packages) == 0 || config.Packages[0].Name != initmeta.RPM {
		return
	}
	files := keysOf(config.Node.Get("files"))
	for _, p := range config.Packages[0].List {
		if slices.ContainsFunc(p.Versions, func(location string) bool { return files[location] }) {
			c.report(rule.InitIgnored, p.At, "write the file in an earlier config of the set",
				"%s is installed before this config writes its file, so cfn-init goes on without it", p.Path)
		}
	}
}

func keysOf(node *yamlx.Node) map[string]bool {
	keys := map[string]bool{}
	if node != nil {
		for _, pair := range node.Pairs {
			keys[pair.Key.Text] = true
		}
	}
	return keys
}

// checkUnlisted reports each config that no set has in any case, unless a misspelt name may explain that.
func (c *checker) checkUnlisted(h *holder) {
	listed := map[string]bool{}
	for _, v := range h.variants {
		if v.Open || !v.hasSets() || v.findings.HasErrors() {
			return
		}
		for _, set := range v.ConfigSets {
			for _, item := range set.Items {
				listed[item.Name] = listed[item.Name] || !item.IsSet
			}
		}
	}
	for _, v := range h.variants {
		for _, config := range v.Configs {
			if !listed[config.Name] {
				listed[config.Name] = true
				c.report(rule.InitIgnored, config.At, "list it in a set under configSets, or remove it", "%s never runs: no config set has it", config.Path)
			}
		}
	}
}

// checkTriggers reports each trigger that names nothing in any case, since what it names may be optional.
func (c *checker) checkTriggers(h *holder) {
	type key struct {
		config  string
		trigger initmeta.Trigger
	}
	settled := map[key]bool{}
	var dangling []key
	findings := map[key]diag.Finding{}
	for _, v := range h.variants {
		for _, config := range v.Configs {
			names := sectionNames{}
			for _, service := range config.Services {
				for _, trigger := range service.Triggers {
					k := key{config.Name, trigger}
					if known, has := names.find(config, trigger); has {
						settled[k] = true
					} else if _, seen := findings[k]; !seen {
						dangling, findings[k] = append(dangling, k), c.danglingTrigger(service, trigger, known)
					}
				}
			}
		}
	}
	for _, k := range dangling {
		if !settled[k] {
			c.Findings = append(c.Findings, findings[k])
		}
	}
}

// sectionNames remembers the keys of one config's sections.
type sectionNames map[*yamlx.Node]map[string]bool

// find gives the names that a trigger could have, and whether it may have one of them.
func (s sectionNames) find(config *initmeta.Config, trigger initmeta.Trigger) (known map[string]bool, has bool) {
	section := config.Node.Get(trigger.Section)
	if trigger.Manager != "" && !isUnknown(section) {
		section = section.Get(trigger.Manager)
	}
	if s[section] == nil {
		s[section] = keysOf(section)
	}
	return s[section], s[section][trigger.Name] || isUnknown(section) || ref.In(trigger.Name)
}

func isUnknown(node *yamlx.Node) bool { return node != nil && ref.In(node.Text) }

func (c *checker) danglingTrigger(service initmeta.Service, trigger initmeta.Trigger, known map[string]bool) diag.Finding {
	section := trigger.Section
	if trigger.Manager != "" {
		section += "." + trigger.Manager
	}
	hint := c.hint(trigger.Name, func() []string { return slices.Sorted(maps.Keys(known)) }, "name an entry of this config exactly, or repeat the service in the config that has the entry")
	return rule.InitTrigger.At(trigger.At, hint, "%s never restarts for %q, which is not among this config's %s", service.Path, trigger.Name, section)
}
