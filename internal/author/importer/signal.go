package importer

import (
	"cmp"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

const keptSignalHint = "delete it, and give the spec the signal that its comment shows"

// targets is the spec's signal.
type targets struct {
	stack, handle *cfnexpr.Expr
	resource      string
	discover      bool
	// wait is the shortest time that the template waits for it, or zero.
	wait time.Duration
}

func (t targets) any() bool { return t.resource != "" || t.handle != nil || t.discover }

func (t targets) timeout() plan.Duration { return plan.Duration(cfnwire.DeadlineWithin(t.wait)) }

// signalTargets goes by the calls that were removed, and where they do not tell, by who waits.
func (m *importer) signalTargets() (t targets) {
	for _, signal := range m.signals {
		m.addTarget(&t, signal)
	}
	if m.template == nil {
		t.discover = !t.any() && len(m.signals) > 0
		return t
	}
	if !t.any() {
		m.addWaiters(&t, m.template.Waiters(m.holder, m.cases[0]))
	}
	if t.resource != "" && len(m.holder.Launchers) > 1 && slices.Contains(m.holder.Launchers, m.template.Resource(t.resource)) {
		t.stack, t.resource, t.discover = nil, "", true
	}
	t.wait = m.shortestWait(t)
	if !m.template.Resource(t.resource).Is(cfntemplate.Instance, cfntemplate.Group) || m.keepsSignal {
		m.nameLauncher()
	}
	return t
}

// shortestWait is zero if a timeout is not written out. The build then goes by its parameter's default.
func (m *importer) shortestWait(t targets) time.Duration {
	waits := slices.Clone(m.template.WaitsOn(t.resource))
	if t.handle != nil {
		waits = append(waits, m.template.WaitsOn(t.handle.Text)...)
	}
	for _, launcher := range m.holder.Launchers {
		waits = append(waits, launcher.Waits()...)
		// Wiring makes a rolling update wait for the signal too, which can pause for an hour at most.
		for _, update := range cfntemplate.Find(launcher.Node, "UpdatePolicy", "AutoScalingRollingUpdate") {
			pause, _ := cfntemplate.ParseTimeout(cmp.Or(cfntemplate.Literal(update.Get("PauseTime")), "PT1H"))
			if len(waits) > 0 && pause >= 2*time.Minute {
				waits = append(waits, cfntemplate.Wait{Timeout: pause})
			}
		}
	}
	if len(waits) == 0 {
		return 0
	}
	return slices.MinFunc(waits, func(a, b cfntemplate.Wait) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout
}

func (m *importer) nameLauncher() {
	if len(m.template.UserData()) > 1 || len(m.holder.Launchers) > 1 {
		m.Launcher = m.holder.Owner.ID
	}
}

var ownStack = &cfnexpr.Expr{Op: cfnexpr.Ref, Text: "AWS::StackId"}

func (m *importer) addTarget(t *targets, signal selfsignal.Signal) {
	const hint = "send it from a step, and add self-signal under allow"
	if signal.Handle != "" {
		switch handle, known := m.handleOf(signal.Handle); {
		case !known && m.template == nil:
			m.untranslated(m.at, "set signal.handle", "the script worked out the URL of its wait handle, so the spec does not have it")
		case !known:
		case t.handle == nil:
			t.handle = &handle
		case t.handle.String() != handle.String():
			m.untranslated(m.at, hint, "a spec signals one handle, and the script also signalled another")
		}
		return
	}
	stack, known := m.variables.expression(signal.Stack)
	if m.template != nil && m.evaluator.IsOwnStack(signal.Stack) {
		if stack = *ownStack; !ref.In(signal.Resource) && !m.template.Resource(signal.Resource).Is(cfntemplate.Instance, cfntemplate.Group, cfntemplate.WaitCondition) {
			m.changed(m.at, "the signal named %q, which cannot wait for one, and now goes to what does", signal.Resource)
			return
		}
	}
	switch {
	case !known || signal.Stack == "" || signal.Resource == "" || ref.In(signal.Resource):
	case t.resource == "":
		t.stack, t.resource = &stack, signal.Resource
	case t.resource != signal.Resource:
		m.untranslated(m.at, hint, "a spec signals one resource, and the script also signalled %s", signal.Resource)
	}
}

// handleOf also takes a URL in base64, as cfn-signal does.
func (m *importer) handleOf(text string) (cfnexpr.Expr, bool) {
	if m.evaluator != nil {
		if name, argument := cfntemplate.Function(m.evaluator.Call(text)); name == "Fn::Base64" {
			return expressionOf(argument)
		}
	}
	return m.variables.expression(text)
}

func (m *importer) addWaiters(t *targets, waiters []*cfntemplate.Resource) {
	for _, waiter := range waiters {
		if handle := cfntemplate.Referent(waiter.Get("Properties", "Handle")); handle != "" && t.handle == nil {
			t.handle = &cfnexpr.Expr{Op: cfnexpr.Ref, Text: handle}
		} else if handle == "" && t.resource == "" {
			t.stack, t.resource = ownStack, waiter.ID
		}
	}
	if !t.any() && len(m.signals) > 0 {
		t.discover = true
	}
}
