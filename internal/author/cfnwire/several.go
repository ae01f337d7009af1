package cfnwire

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// join takes over the plan for another user data in the same template.
func (w *wiring) join(other *wiring) {
	for _, finding := range other.findings {
		if !slices.Contains(w.findings, finding) {
			w.findings = append(w.findings, finding)
		}
	}
	for _, holder := range other.holds {
		if slices.Contains(w.holds, holder) {
			w.refuse(rule.WireShared, holder.At, "give each spec a resource of its own, or make one spec of them", "two specs would set the user data of %s", holder.ID)
			return
		}
	}
	for _, e := range other.edits {
		if slices.ContainsFunc(w.edits, func(mine edit) bool { return mine.resource.ID == e.resource.ID && slices.Equal(mine.path, e.path) }) {
			w.refuse(rule.WireShared, e.resource.At, "write it in the template yourself, so that it suits both", "two specs would set %s of %s", strings.Join(e.path, "."), e.resource.ID)
		}
	}
	w.holds, w.edits = append(w.holds, other.holds...), append(w.edits, other.edits...)
}

// checkCycles looks for a circle that only the edits together close, as when two specs refer to each other's instances.
func (w *wiring) checkCycles(wired *cfntemplate.Template) {
	for _, e := range w.edits {
		needs := cfntemplate.Mentions(e.value)
		if slices.Equal(e.path, []string{"DependsOn"}) {
			needs = append(needs, e.value.Items[len(e.value.Items)-1].Text)
		}
		for _, id := range needs {
			if wired.Resource(id) == nil {
				continue
			}
			if chain := wired.Chain(wired.Resource(id), wired.Resource(e.resource.ID)); chain != nil {
				w.refuse(rule.WireCycle, e.resource.At, "have the instance look the value up as it boots, or break the chain",
					"wiring makes a circular dependency: %s needs %s", e.resource.ID, strings.Join(chain, ", which needs "))
				return
			}
		}
	}
}
