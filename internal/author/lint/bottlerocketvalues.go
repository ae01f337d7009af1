package lint

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	sysctlName     = lazyregexp.New(`^[\w-][\w./-]{0,127}$`)
	bootstrapModes = []string{"off", "once", "always"}
)

func (b *bottlerocket) refuse(at diag.Position, hint, format string, args ...any) {
	b.add(rule.InvalidBottlerocket.At(at, hint, format, args...))
}

func (b *bottlerocket) checkSysctls(settings nodeconfig.Table) {
	sysctls := nodeconfig.TableAt(settings, "kernel", "sysctl")
	for _, name := range slices.Sorted(maps.Keys(sysctls)) {
		switch value := sysctls[name]; {
		case is[nodeconfig.Table](value):
			b.refuse(b.at("sysctl", name), `put the whole name in quotes, as in "vm.max_map_count" = "262144"`, "TOML makes a table of a name with dots, and Bottlerocket refuses one as the sysctl %.60q", name)
		case !is[string](value):
			b.refuse(b.at("sysctl", name), "put the value in quotes", "Bottlerocket takes only text as the value of the sysctl %.60q", name)
		case !sysctlName().MatchString(name) && !strings.Contains(name, "${") || strings.Contains(name, ".."):
			b.refuse(b.at("sysctl", name), "use only letters, digits and . / _ -", "Bottlerocket refuses the sysctl name %.60q", name)
		}
	}
}

// checkContainers covers the three tables whose entries start something, and share most keys.
func (b *bottlerocket) checkContainers(settings nodeconfig.Table) {
	for _, kind := range []struct{ table, keys string }{
		{"bootstrap-containers", "source mode essential user-data"},
		{"bootstrap-commands", "commands mode essential"},
		{"host-containers", "source enabled superpowered user-data"},
	} {
		entries, keys := nodeconfig.TableAt(settings, kind.table), strings.Fields(kind.keys)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			entry, isTable := entries[name].(nodeconfig.Table)
			if !isTable {
				b.refuse(b.at(kind.table, name), "write [settings."+kind.table+".NAME] above it", "each entry of %s is a table with a name of its own, and %.60q is none", kind.table, name)
			}
			b.checkSpelling(entry, keys)
			for _, key := range keys {
				if hint := containerFault(key, entry[key]); hint != "" {
					b.refuse(b.at(kind.table, name, key), hint, "Bottlerocket refuses this %s for %.60q", key, name)
				}
			}
		}
	}
}

// containerFault is the way to mend a value, and is empty if it is right or absent.
func containerFault(key string, value any) (hint string) {
	text, isText := value.(string)
	switch {
	case value == nil, ref.In(text), strings.Contains(text, "${"):
		return ""
	case key == "mode" && !slices.Contains(bootstrapModes, text):
		return wording.Hint(text, bootstrapModes)
	case key == "source" && !isText:
		return "write the image's address in quotes"
	case slices.Contains([]string{"essential", "enabled", "superpowered"}, key) && !is[bool](value):
		return "write true or false, without quotes"
	case key == "commands" && !isListOfLists(value):
		return `write a list of lists, as in [["apiclient", "set", "motd=hello"]]`
	case key == "user-data":
		// Go's decoder skips line ends, and Bottlerocket's does not.
		if _, err := base64.StdEncoding.DecodeString(text); err != nil || !isText || strings.ContainsAny(text, "\r\n") {
			return "encode it as base64 on one line, as base64 -w0 does"
		}
	}
	return ""
}

func isListOfLists(value any) bool {
	list, isList := value.([]any)
	return isList && !slices.ContainsFunc(list, func(item any) bool { return !is[[]any](item) })
}

// checkKubelet gives kubelet's checks the settings that Bottlerocket passes on to it.
func (b *bottlerocket) checkKubelet(kubernetes nodeconfig.Table) {
	b.kubelet = map[string]*yamlx.Node{}
	for _, field := range slices.Sorted(maps.Keys(nodeconfig.BottlerocketNames)) {
		name := nodeconfig.BottlerocketNames[field]
		if kubernetes[name] == nil {
			continue
		}
		value := yamlx.String(fmt.Sprint(kubernetes[name]), b.at(name))
		if table, isTable := kubernetes[name].(nodeconfig.Table); isTable {
			value = &yamlx.Node{Kind: yamlx.Mapping, At: value.At}
			for _, key := range slices.Sorted(maps.Keys(table)) {
				// A value of another type has its own finding.
				if text, isText := table[key].(string); isText {
					at := b.at(name, key)
					value.Pairs = append(value.Pairs, yamlx.Pair{Key: yamlx.String(key, at), Value: yamlx.String(text, at)})
				}
			}
		}
		b.kubelet[field] = value
		b.add(asBottlerockets(nodeconfig.CheckSetting(field, value))...)
	}
}

// asBottlerockets puts kubelet's findings under Bottlerocket's rule, as there is no NodeConfig to blame.
func asBottlerockets(findings diag.Findings) diag.Findings {
	for i := range findings {
		findings[i].Rule = rule.InvalidBottlerocket.ID
	}
	return findings
}
