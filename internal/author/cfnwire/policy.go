package cfnwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	resourceSignal = []string{"CreationPolicy", "ResourceSignal"}
	rollingUpdate  = []string{"UpdatePolicy", "AutoScalingRollingUpdate"}
)

func under(path []string, key string) []string { return append(slices.Clone(path), key) }

// awaitLauncher makes a launcher wait for its own instances.
func (w *wiring) awaitLauncher(launcher resource) {
	if !launcher.is(instance, group) {
		w.warn(ruleWait, launcher.at, "signal a wait condition handle, which any instance can reach", "%s takes no CreationPolicy, so the stack will not wait for its signal", launcher.id)
		return
	}
	w.await(launcher, resourceSignal, creationTimeout, launcher)
	if launcher.is(group) {
		w.awaitUpdate(launcher)
	}
}

func (w *wiring) awaitCondition(condition, launcher resource) {
	if chain := w.chain(launcher.id, condition.id); chain != nil {
		w.refuse(ruleCycle, launcher.at, "make "+condition.id+" depend on "+launcher.id+" instead",
			"%s waits for a signal from %s, but %s", condition.id, launcher.id, chain[0]+" needs "+strings.Join(chain[1:], ", which needs "))
	}
	if cfntemplate.IsAbsent(condition.get("Properties", "Handle")) {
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
	switch refresh := g.get("UpdatePolicy", "AutoScalingInstanceRefresh"); {
	case !cfntemplate.IsAbsent(refresh):
		w.warn(ruleWait, refresh.At, "give the group a launch hook, and name it as signal.lifecycle_hook", "an instance refresh of %s does not wait for signals", g.id)
	case cfntemplate.IsTrue(g.get("UpdatePolicy", "AutoScalingReplacingUpdate", "WillReplace")):
		// An update makes a new group, under the CreationPolicy.
	case cfntemplate.Literal(g.get(wait...)) != "" && !cfntemplate.IsTrue(g.get(wait...)):
		w.warn(ruleWait, g.get(wait...).At, "set it to true", "WaitOnResourceSignals is off, so a rolling update of %s goes on after a failed boot", g.id)
	default:
		if len(cfntemplate.Find(g.node, wait...)) == 0 {
			w.add(g, wait, plain("true"))
		}
		w.ensureTimeout(g, rollingUpdate, pauseTime)
	}
}

// checkUnsignalled is for a launcher whose instances signal something else, or nothing.
func (w *wiring) checkUnsignalled(launcher resource) {
	waits := slices.Concat(cfntemplate.Find(launcher.node, resourceSignal...),
		slices.DeleteFunc(cfntemplate.Find(launcher.node, under(rollingUpdate, "WaitOnResourceSignals")...), func(n *yamlx.Node) bool { return !cfntemplate.IsTrue(n) }))
	if len(waits) == 0 {
		return
	}
	hint := `write signal: {stack: {ref: "AWS::StackId"}, resource: ` + launcher.id + "}, or remove the policy"
	if w.Resource.given() || w.Handle.given() {
		w.refuse(ruleWait, waits[0].At, hint, "%s waits for a signal that this user data sends elsewhere", launcher.id)
	} else {
		w.warn(ruleWait, waits[0].At, hint, "%s waits for a signal, which a script or the image must send: the spec does not", launcher.id)
	}
}

// checkAbandonedHandles looks for a handle that the old user data was given and the new is not.
func (w *wiring) checkAbandonedHandles(holder resource, old *yamlx.Node) {
	for _, id := range cfntemplate.Mentions(old) {
		if handle := w.byID[id]; handle.is(waitHandle) && !slices.ContainsFunc(w.Refs, func(ref Setting) bool { return ref.Ref == id }) {
			w.warn(ruleWait, handle.at, "add handle: {ref: "+id+"} to the spec's signal, or remove its wait condition",
				"%s no longer signals %s, so a wait condition on it will time out unless something else does", holder.id, id)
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
		if n := r.get(path[:depth]...); cfntemplate.IsFunction(n) && !cfntemplate.IsAbsent(n) {
			w.refuse(ruleShape, n.At, "set it to "+text+" there yourself", "%s lacks %s, which cannot be added inside %s", r.id, name, describe(n))
			return
		}
	}
	w.edits = append(w.edits, edit{r, path, value, "added " + name + " (" + text + ")"})
}
