package cfnwire

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Waiting is how a launcher waits for its own instances.
type Waiting struct {
	// Policies are its CreationPolicy and UpdatePolicy, whole, by those names.
	Policies map[string]json.RawMessage
	IsGroup  bool
	// Deadline is what [Deadline] gives.
	Deadline time.Duration
}

// Await completes the policies of a launcher that is in no template yet, as [Template]
// would. The launcher is a resource in JSON, which has no lines, so each finding is put at home.
func Await(id string, launcher json.RawMessage, deadline time.Duration, home diag.Position) (Waiting, diag.Findings) {
	w := &wiring{Request: Request{Deadline: deadline}}
	waiting := Waiting{Policies: map[string]json.RawMessage{}, Deadline: deadline}
	w.template, w.findings = cfntemplate.Parse(home.File, fmt.Appendf(nil, `{"Resources": {%q: %s}}`, id, launcher))
	if !w.findings.HasErrors() {
		waiting = w.awaitAlone(w.template.Resource(id), waiting)
	}
	for i := range w.findings {
		w.findings[i].Position = home
	}
	return waiting, w.findings
}

func (w *wiring) awaitAlone(launcher resource, waiting Waiting) Waiting {
	if !launcher.Is(cfntemplate.Instance, cfntemplate.Group) {
		w.refuse(rule.WireTarget, diag.Position{}, "give an instance or an Auto Scaling group", "the launcher cannot wait for a signal")
		return waiting
	}
	w.awaitLauncher(launcher)
	wired := launcher.Node
	for _, e := range w.edits {
		wired = dialect.With(wired, e.path, e.value)
	}
	for _, name := range []string{resourceSignal[0], rollingUpdate[0]} {
		if policy := wired.Get(name); !cfntemplate.IsAbsent(policy) {
			waiting.Policies[name] = cfntemplate.LongForm(policy).JSON()
		}
	}
	waiting.IsGroup, waiting.Deadline = launcher.Is(cfntemplate.Group), w.fittingDeadline()
	return waiting
}
