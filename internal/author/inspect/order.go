package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// kinds names the types that have a reader. Any other part that is not dropped is a part handler's.
var kinds = map[string]string{
	mime.TypeNodeConfig:        "nodeconfig",
	mime.TypeInclude:           "include",
	mime.TypeIncludeOnce:       "include",
	mime.TypePartHandler:       "part-handler",
	mime.TypeBoothook:          "boothook",
	mime.TypeCloudConfig:       "cloud-config",
	mime.TypeJSONPatch:         "json-patch",
	mime.TypeJinja:             "template",
	mime.TypeScriptPerOnce:     "script-per-once",
	mime.TypeScriptPerBoot:     "script-per-boot",
	mime.TypeScriptPerInstance: "script-per-instance",
	mime.TypeScript:            "script",
}

func kindOf(part mime.Part) string {
	return cmp.Or(kinds[cmp.Or(part.RenderedType(), part.Type)], "custom")
}

func (d *describer) putInOrder(config *yamlx.Node) {
	var early, deferred []*yamlx.Node
	for _, file := range config.Get("write_files").List() {
		if file.Get("defer").IsTrue() {
			deferred = append(deferred, file)
		} else {
			early = append(early, file)
		}
	}
	checked := ""
	if d.Strict {
		checked = "each checked"
	}
	byModule := map[string][]Action{
		"parts":                          append(d.partActions("include"), d.partActions("part-handler", "boothook", "cloud-config", "json-patch", "template", "custom")...),
		"bootcmd":                        module("bootcmd", config.Get("bootcmd").List(), "command", "every boot", checked),
		"write_files":                    module("write_files", early, "file"),
		"users_groups":                   module("users", config.Get("users").List(), "user"),
		"package_update_upgrade_install": module("packages", config.Get("packages").List(), "package"),
		"write_files_deferred":           module("write_files", deferred, "deferred file"),
		"scripts_user":                   module(userdata.Runcmd, config.Get("runcmd").List(), "command", checked),
	}
	for mediaType, name := range userdata.ScriptModules {
		byModule[name] = userdata.ByName(append(d.partActions(kinds[mediaType]), byModule[name]...), func(a Action) string { return a.Name })
	}
	nodeadm := userdata.Stage[[]Action]{Name: stageNodeadm, Modules: [][]Action{d.partActions("nodeconfig")}}
	for _, stage := range slices.Insert(userdata.InRunOrder(byModule), 0, nodeadm) {
		for _, action := range slices.Concat(stage.Modules...) {
			action.Stage = stage.Name
			d.Order = append(d.Order, action)
		}
	}
	if d.Order = append(d.Order, planActions(d.Plan)...); d.Order == nil {
		d.Order = []Action{}
	}
}

func module(key string, items []*yamlx.Node, noun string, details ...string) []Action {
	if len(items) == 0 {
		return nil
	}
	return []Action{{Kind: "module", Name: key, Detail: list(append([]string{wording.Count(len(items), noun)}, details...))}}
}

// partActions has the parts of the given kinds, in the order of the archive.
func (d *describer) partActions(wanted ...string) (actions []Action) {
	for i, part := range d.document.Parts {
		if kind := kindOf(part); !d.Parts[i].Dropped && slices.Contains(wanted, kind) {
			actions = append(actions, Action{Kind: kind, Name: d.Parts[i].label(), Part: new(i), Detail: d.detail(i, kind)})
		}
	}
	return actions
}

func (p Part) label() string { return cmp.Or(p.Name, fmt.Sprintf("(line %d)", p.Line)) }

func (d *describer) detail(i int, kind string) string {
	part := d.document.Parts[i]
	var details []string
	switch {
	case userdata.IsPlan(part):
		details = append(details, "starts the agent")
	case kind == "boothook":
		details = append(details, "every boot")
	case kind == "custom":
		details = append(details, part.Type)
	case kind == "include":
		for line := range strings.Lines(string(part.Body)) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
				details = append(details, d.shown(line))
			}
		}
		details = append(details, "not fetched here")
	}
	if part.Type == mime.TypeJinja {
		details = append(details, "jinja")
	}
	if part.LaunchIndex != "" {
		details = append(details, "launch index "+part.LaunchIndex+" only")
	}
	if kind == "json-patch" || kind == "cloud-config" && (part.Type == mime.TypeJinja || !isForFirstInstance(part)) {
		details = append(details, "not in the merged config below")
	}
	if slices.ContainsFunc(d.document.Problems, func(p mime.Problem) bool { return p.Part == i && slices.Contains(failuresToRun, p.Rule) }) {
		details = append(details, "cannot run")
	}
	return list(details)
}

func planActions(p *plan.Plan) (actions []Action) {
	if p == nil {
		return nil
	}
	// A valid plan has no cycle, so visiting a step's needs first comes to an end.
	index, listed := map[string]int{}, map[int]bool{}
	for i, step := range p.Steps {
		index[step.Name] = i
	}
	var visit func(i int)
	visit = func(i int) {
		if listed[i] {
			return
		}
		listed[i] = true
		for _, need := range p.Needs(i) {
			visit(index[need])
		}
		actions = append(actions, Action{Stage: stageSteps, Kind: "step", Name: p.Steps[i].Name, Detail: stepDetail(p.Steps[i])})
	}
	for i := range p.Steps {
		visit(i)
	}
	for _, check := range p.Checks {
		action := Action{Stage: stageChecks, Kind: "command", Name: strings.TrimSpace(check.Command)}
		switch {
		case check.Unit != "":
			action.Kind, action.Name = "unit", check.Unit
		case check.HTTP.IsSet():
			action.Kind, action.Name = "http", check.HTTP.Text
		case check.TCP.IsSet():
			action.Kind, action.Name = "tcp", check.TCP.Text
		case check.NodeReady:
			action.Kind, action.Name = "node", "node_ready"
		case check.NodeRegistered:
			action.Kind, action.Name = "node", "node_registered"
		}
		actions = append(actions, action)
	}
	return actions
}

func stepDetail(step plan.Step) string {
	var details []string
	if len(step.Needs) > 0 {
		details = append(details, "after "+strings.Join(step.Needs, " and "))
	} else if step.Needs != nil {
		details = append(details, "waits for no step")
	}
	if step.Reboot {
		details = append(details, "then reboots")
	}
	return list(details)
}

func list(words []string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}
