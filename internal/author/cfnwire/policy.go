package cfnwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	resourceSignal = []string{"CreationPolicy", "ResourceSignal"}
	rollingUpdate  = []string{"UpdatePolicy", "AutoScalingRollingUpdate"}
)

func under(path []string, key string) []string { return append(slices.Clone(path), key) }

// awaitLauncher makes a launcher wait for its own instances.
func (w *wiring) awaitLauncher(launcher resource) {
	if !launcher.Is(cfntemplate.Instance, cfntemplate.Group) {
		w.warn(rule.WireWait, launcher.At, "signal a wait condition handle, which any instance can reach", "%s takes no CreationPolicy, so the stack will not wait for its signal", launcher.ID)
		return
	}
	w.await(launcher, resourceSignal, creationTimeout, launcher)
	if launcher.Is(cfntemplate.Group) {
		w.awaitUpdate(launcher)
	}
}

func (w *wiring) awaitCondition(condition, launcher resource) {
	if chain := w.template.Chain(launcher, condition); chain != nil {
		w.refuse(rule.WireCycle, launcher.At, "make "+condition.ID+" depend on "+launcher.ID+" instead",
			"%s waits for a signal from %s, but %s", condition.ID, launcher.ID, chain[0]+" needs "+strings.Join(chain[1:], ", which needs "))
	}
	if cfntemplate.IsAbsent(condition.Get("Properties", "Handle")) {
		w.await(condition, resourceSignal, creationTimeout, launcher)
	} else {
		w.await(condition, []string{"Properties"}, handleTimeout, launcher)
	}
}

// await completes and checks the mapping that has a waiter's Count and Timeout.
func (w *wiring) await(waiter resource, path []string, timeout timeoutKind, launcher resource) {
	w.ensureCount(waiter, path, launcher)
	w.ensureTimeout(waiter, path, timeout)
}

func (w *wiring) awaitUpdate(g resource) {
	wait := under(rollingUpdate, "WaitOnResourceSignals")
	switch refresh := g.Get("UpdatePolicy", "AutoScalingInstanceRefresh"); {
	case !cfntemplate.IsAbsent(refresh):
		w.warn(rule.WireWait, refresh.At, "give the group a launch hook, and name it as signal.lifecycle_hook", "an instance refresh of %s does not wait for signals", g.ID)
	case cfntemplate.IsTrue(g.Get("UpdatePolicy", "AutoScalingReplacingUpdate", "WillReplace")):
		// An update makes a new group, under the CreationPolicy.
	case cfntemplate.Literal(g.Get(wait...)) != "" && !cfntemplate.IsTrue(g.Get(wait...)):
		w.warn(rule.WireWait, g.Get(wait...).At, "set it to true", "WaitOnResourceSignals is off, so a rolling update of %s goes on after a failed boot", g.ID)
	default:
		if len(cfntemplate.Find(g.Node, wait...)) == 0 {
			w.add(g, wait, yamlx.Plain("true"))
		}
		w.ensureTimeout(g, rollingUpdate, pauseTime)
	}
}

// checkUnsignalled is for a launcher whose instances signal something else, or nothing.
func (w *wiring) checkUnsignalled(launcher resource) {
	waits := slices.DeleteFunc(launcher.Waits(), func(wait cfntemplate.Wait) bool { return wait.Optional })
	if len(waits) == 0 {
		return
	}
	hint := `write signal: {stack: {ref: "AWS::StackId"}, resource: ` + launcher.ID + "}, or remove the policy"
	if w.Resource.given() || w.Handle.given() {
		w.refuse(rule.WireWait, waits[0].At, hint, "%s waits for a signal that this user data sends elsewhere", launcher.ID)
	} else {
		w.warn(rule.WireWait, waits[0].At, hint, "%s waits for a signal, which a script or the image must send: the spec does not", launcher.ID)
	}
}

// checkAbandonedHandles looks for a handle that the old user data was given and the new is not.
func (w *wiring) checkAbandonedHandles(holder resource, old *yamlx.Node) {
	for _, id := range cfntemplate.Mentions(old) {
		if handle := w.template.Resource(id); handle.Is(cfntemplate.WaitHandle) && !slices.ContainsFunc(w.Refs, func(ref Setting) bool { return ref.Ref == id }) {
			w.warn(rule.WireWait, handle.At, "add handle: {ref: "+id+"} to the spec's signal, or remove its wait condition",
				"%s no longer signals %s, so a wait condition on it will time out unless something else does", holder.ID, id)
		}
	}
}

// add plans a key that a policy lacks. A policy that a function chooses is its author's to complete.
func (w *wiring) add(r resource, path []string, value *yamlx.Node) {
	name := strings.Join(path, ".")
	text := cfntemplate.Literal(value)
	if cfntemplate.IsFunction(value) {
		text = cmp.Or(cfntemplate.Referent(value), describe(value))
	}
	for depth := range path {
		if n := r.Get(path[:depth]...); cfntemplate.IsFunction(n) && !cfntemplate.IsAbsent(n) {
			w.refuse(rule.WireShape, n.At, "set it to "+text+" there yourself", "%s lacks %s, which cannot be added inside %s", r.ID, name, describe(n))
			return
		}
	}
	w.edits = append(w.edits, edit{r, path, value, "added " + name + " (" + text + ")"})
}
