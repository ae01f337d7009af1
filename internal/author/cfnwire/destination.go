package cfnwire

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
)

func (w *wiring) signalsOwnStack() bool {
	return !w.Stack.given() || w.Stack.Ref == "AWS::StackId" || w.Stack.Ref == "AWS::StackName"
}

// waiter is the resource that the signal names. It is zero if the signal names none,
// or one in another stack.
func (w *wiring) waiter() resource {
	r, found := w.byID[w.Resource.Text]
	switch {
	case !w.Resource.given():
	case !found && !w.signalsOwnStack() && w.Launcher != "":
	case w.Resource.Ref != "":
		w.refuse(ruleTarget, w.Resource.At, "write the logical id itself, as in resource: "+cfntemplate.LogicalID(w.Resource.Ref),
			"signal.resource is a ref, so it does not say which resource to wire")
	case !found:
		hint := suggestID(w.Resource.Text, w.ofKind(instance, group, nodeGroup, waitCondition))
		if !w.signalsOwnStack() {
			hint += " (if it is in another stack, name what gets the user data with --launcher)"
		}
		w.refuse(ruleTarget, w.Resource.At, hint, "the template has no resource %q to signal", w.Resource.Text)
	case r.is(waitHandle):
		w.refuseHandleAsResource(r, r.id)
	case r.is(waitCondition) && !cfntemplate.IsAbsent(r.get("Properties", "Handle")):
		w.refuseHandleAsResource(r, cfntemplate.Referent(r.get("Properties", "Handle")))
	case len(w.users[r.id]) > 0:
		w.refuse(ruleTarget, r.at, "set signal.resource to what launches from it: "+names(w.users[r.id]), "%s is an %s, which cannot wait for a signal", r.id, r.kind)
	case !r.is(instance, group, nodeGroup, waitCondition):
		w.refuse(ruleTarget, r.at, "set signal.resource to an instance, an Auto Scaling group or a wait condition", "%s has the type %q, which cannot wait for a signal", r.id, r.kind)
	case w.Stack.Text != "":
		w.warn(ruleTarget, w.Stack.At, `write stack: {ref: "AWS::StackId"}`, "the signal goes to the stack %q, whatever stack is made from this template", w.Stack.Text)
	}
	return r
}

func (w *wiring) refuseHandleAsResource(r resource, handle string) {
	if handle == "" {
		handle = "HANDLE"
	}
	w.refuse(ruleTarget, r.at, "write signal: {handle: {ref: "+handle+"}}", "%s is signalled through a handle's URL, not as a resource", r.id)
}

func suggestID(typed string, choices []resource) string {
	if len(choices) == 0 {
		return "add one to the template"
	}
	if closest := wording.Closest(typed, ids(choices)); closest != "" {
		return wording.Hint(typed, []string{closest})
	}
	return "the template has " + names(choices)
}

// handleConditions lists the wait conditions behind the signal's handle, if that is this template's.
func (w *wiring) handleConditions() []resource {
	handle, found := w.byID[w.Handle.Ref]
	if !found {
		return nil
	}
	if !handle.is(waitHandle) {
		w.refuse(ruleTarget, w.Handle.At, "refer to an "+waitHandle, "signal.handle refers to %s, which has the type %q", handle.id, handle.kind)
		return nil
	}
	conditions := slices.DeleteFunc(w.ofKind(waitCondition), func(r resource) bool {
		return !slices.Contains(cfntemplate.Mentions(r.get("Properties", "Handle")), handle.id)
	})
	if len(conditions) == 0 {
		w.refuse(ruleWait, handle.at, "add an "+waitCondition+" with Handle: !Ref "+handle.id, "no wait condition uses %s, so nothing would hear the signal", handle.id)
	}
	return conditions
}

// destination finds what launches the instances and what holds their user data.
// Unless it refuses, there is at least one of each.
func (w *wiring) destination(waiter resource) (launchers, holders []resource) {
	chosen, found := w.chooseLauncher(waiter)
	if !found {
		return nil, nil
	}
	if chosen.is(launchTemplate, launchConfig) {
		holders = []resource{chosen}
		if runners := w.runners(chosen); len(runners) > 0 {
			chosen = runners[0]
		}
	} else {
		holders = w.holders(chosen)
	}
	launchers = []resource{chosen}
	for _, holder := range holders {
		for _, other := range w.runners(holder) {
			if slices.Contains(launchers, other) {
				continue
			}
			if w.Resource.given() || w.Handle.given() {
				w.refuse(ruleShared, other.at, "give each its own launch template, or signal with discover: true and no resource or handle",
					"%s also launches from %s, so its instances would signal as if they belonged to %s", other.id, holder.id, chosen.id)
			}
			launchers = append(launchers, other)
		}
	}
	return launchers, holders
}

func (w *wiring) chooseLauncher(waiter resource) (chosen resource, found bool) {
	all := w.ofKind(instance, group, nodeGroup, launchTemplate, launchConfig)
	named := w.byID[w.Launcher]
	// A launch template that is in use is reached through its user.
	candidates := slices.DeleteFunc(slices.Clone(all), func(r resource) bool {
		return slices.ContainsFunc(w.users[r.id], func(user resource) bool { return user.is(instance, group, nodeGroup) })
	})
	switch top := (diag.Position{File: w.parsed.Root.At.File}); {
	case w.Launcher != "" && !slices.Contains(all, named):
		w.refuse(ruleTarget, top, suggestID(w.Launcher, all), "--launcher: the template has no instance, group, launch template or launch configuration %q", w.Launcher)
	case waiter.is(instance, group, nodeGroup):
		if w.Launcher == "" || named == waiter || slices.Contains(w.users[named.id], waiter) {
			return waiter, true
		}
		w.refuse(ruleTarget, waiter.at, "leave out --launcher, or signal a wait condition", "%s waits for its own instances, not for those of %s", waiter.id, named.id)
	case w.Launcher != "":
		return named, true
	case len(candidates) == 1:
		return candidates[0], true
	case len(candidates) == 0:
		w.refuse(ruleTarget, top, "add an instance, a launch template or a launch configuration", "nothing in the template takes user data")
	default:
		w.refuse(ruleTarget, candidates[1].at, "name one with --launcher ID", "the user data could go to any of %s", names(candidates))
	}
	return resource{}, false
}

func (w *wiring) holders(launcher resource) []resource {
	sources, foreign := w.sources(launcher)
	if launcher.is(instance) {
		// An instance's own user data wins over its launch template's, which may then stay as it is.
		if len(sources) == 1 && len(foreign) == 0 && slices.Equal(w.runners(sources[0]), []resource{launcher}) && !cfntemplate.IsFunction(launcher.get("Properties", "LaunchTemplate")) {
			return sources
		}
		for _, source := range sources {
			if old := source.get(cfntemplate.UserDataPath(source.kind)...); !cfntemplate.IsAbsent(old) && !hasOwnUserData(launcher) {
				w.warn(ruleReplace, old.At, "move what it does into the spec's parts, if that is still needed", "%s gets user data of its own, and no longer runs that of %s", launcher.id, source.id)
			}
		}
		return []resource{launcher}
	}
	switch {
	case len(foreign) > 0:
		w.refuse(ruleTarget, foreign[0].At, "refer to one with !Ref, or paste the output of --format cloudformation where it is defined",
			"%s launches from something that this template does not define", launcher.id)
	case len(sources) == 0:
		w.refuse(ruleTarget, launcher.at, "add an "+launchTemplate+" and name it under LaunchTemplate", "%s has no launch template to hold the user data", launcher.id)
	}
	return sources
}

// checkLauncher looks for reasons why a launcher's instances would not run the user data.
func (w *wiring) checkLauncher(launcher resource, holders []resource) {
	if launcher.is(nodeGroup) && !w.ManagedNode {
		w.refuse(ruleTarget, launcher.at, "build with target: eks-managed", "%s is a managed node group, and the user data is built for another target", launcher.id)
	}
	if launcher.is(nodeGroup) && w.ManagedNode {
		for _, holder := range holders {
			w.checkImage(holder)
		}
	}
	if launcher.is(instance, group) && w.ManagedNode {
		w.refuse(ruleTarget, launcher.at, "build with target: eks-self-managed", "%s is no managed node group, so EKS would not complete this user data", launcher.id)
	}
	if !slices.Contains(holders, launcher) {
		w.checkVersion(launcher)
	}
}

// checkImage matters since EKS completes a node's user data only if the launch template names no image.
func (w *wiring) checkImage(holder resource) {
	switch images := w.parsed.Resource(holder.id).Images(); {
	case len(images) > 0 && !w.CustomImage:
		w.refuse(ruleTarget, images[0].At, "build with eks.custom_image: true and the cluster's details, or remove ImageId",
			"%s names an image, so EKS would not complete this user data", holder.id)
	case len(images) == 0 && w.CustomImage:
		w.refuse(ruleTarget, holder.at, "give it an ImageId, or build without eks.custom_image",
			"the user data is built for a custom image, and %s names none", holder.id)
	}
}

func (w *wiring) checkVersion(launcher resource) {
	for _, specification := range launchSpecifications(launcher) {
		at, versions := specification.At, cfntemplate.Find(specification, "Version")
		if len(versions) > 0 {
			at = versions[0].At
		}
		if len(versions) == 0 || cfntemplate.Literal(versions[0]) != "" || strings.HasSuffix(cfntemplate.Referent(versions[0]), ".DefaultVersionNumber") {
			w.warn(ruleTarget, at, "write Version: !GetAtt TEMPLATE.LatestVersionNumber", "%s stays on one version of its launch template, so an update will not bring it new user data", launcher.id)
		}
	}
}
