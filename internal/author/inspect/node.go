package inspect

import (
	"slices"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func isBottlerocket(document mime.Document) bool {
	return len(document.Parts) == 1 && document.Parts[0].Type == userdata.TypeTOML && document.Parts[0].DeclaredType == ""
}

// describeNode adds the settings of an EKS node of either family.
func (d *describer) describeNode() {
	if isBottlerocket(d.document) {
		text := d.document.Parts[0].Body
		root, _ := eks.ParseTOML(text, d.locate) // The reader has reported a fault.
		d.Settings, d.Order = d.shown(string(text)), bottlerocketActions(root.Get("settings"))
		return
	}
	var documents []*yamlx.Node
	for i, part := range d.document.Parts {
		if part.Type == mime.TypeNodeConfig && !d.Parts[i].Dropped {
			document, _ := nodeconfig.Parse(part.Body, userdata.Within(part, d.locate))
			documents = append(documents, document)
		}
	}
	if merged, _ := nodeconfig.Merge(documents...); merged.Get("spec") != nil && len(merged.Get("spec").Pairs) > 0 {
		text, _ := yamlx.Write(merged.Get("spec")) // Then there is only less to show.
		d.NodeConfig = d.shown(string(text))
	}
}

func bottlerocketActions(settings *yamlx.Node) []Action {
	if settings == nil {
		return []Action{}
	}
	actions := []Action{{Stage: stageBoot, Kind: "settings", Name: "settings", Part: new(0)}}
	for _, kind := range []string{"bootstrap-command", "bootstrap-container"} {
		if table := settings.Get(kind + "s"); table != nil {
			for _, entry := range table.Pairs {
				if mode := entry.Value.Get("mode"); mode != nil && slices.Contains([]string{"once", "always"}, mode.Text) {
					actions = append(actions, Action{Stage: stageBoot, Kind: kind, Name: entry.Key.Text, Detail: mode.Text})
				}
			}
		}
	}
	if settings.Get("cloudformation").Get("should-signal").IsTrue() {
		actions = append(actions, Action{Stage: stageBoot, Kind: "signal", Name: "cloudformation", Detail: "once the system has started"})
	}
	return actions
}

// IsForNode reports whether the user data shows that it is for an EKS node.
func (r Report) IsForNode() bool {
	return r.Settings != "" || r.Plan != nil && r.Plan.Node || slices.ContainsFunc(r.Parts, func(p Part) bool { return p.Type == mime.TypeNodeConfig })
}
