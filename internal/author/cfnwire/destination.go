package cfnwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// The launchers that can be wired, and what a signal may name.
var (
	launcherTypes = []string{cfntemplate.Instance, cfntemplate.Group, cfntemplate.NodeGroup}
	waiterTypes   = append(launcherTypes, cfntemplate.WaitCondition)
)

func (w *wiring) signalsOwnStack() bool {
	return !w.Stack.given() || w.Stack.Ref == "AWS::StackId" || w.Stack.Ref == "AWS::StackName"
}

// waiter is the resource that the signal names. It is nil if the signal names none,
// or one in another stack.
func (w *wiring) waiter() resource {
	r := w.template.Resource(w.Resource.Text)
	switch {
	case !w.Resource.given():
	case r == nil && !w.signalsOwnStack() && w.Launcher != "":
	case w.Resource.Ref != "":
		w.refuse(rule.WireTarget, w.Resource.At, "write the logical id itself, as in resource: "+cfntemplate.LogicalID(w.Resource.Ref),
			"signal.resource is a ref, so it does not say which resource to wire")
	case r == nil:
		hint := suggestID(w.Resource.Text, ofType(w.template, waiterTypes...))
		if !w.signalsOwnStack() {
			hint += " (if it is in another stack, name what gets the user data with --launcher)"
		}
		w.refuse(rule.WireTarget, w.Resource.At, hint, "the template has no resource %q to signal", w.Resource.Text)
	case r.Is(cfntemplate.WaitHandle):
		w.refuseHandleAsResource(r, r.ID)
	case r.Is(cfntemplate.WaitCondition) && !cfntemplate.IsAbsent(r.Get("Properties", "Handle")):
		w.refuseHandleAsResource(r, cfntemplate.Referent(r.Get("Properties", "Handle")))
	case len(r.Users) > 0 && !r.CanWait():
		w.refuse(rule.WireTarget, r.At, "set signal.resource to what launches from it: "+names(r.Users), "%s is an %s, which cannot wait for a signal", r.ID, r.Type)
	case !r.Is(waiterTypes...):
		w.refuse(rule.WireTarget, r.At, "set signal.resource to an instance, an Auto Scaling group or a wait condition", "%s has the type %q, which cannot wait for a signal", r.ID, r.Type)
	case w.Stack.Text != "":
		w.warn(rule.WireTarget, w.Stack.At, `write stack: {ref: "AWS::StackId"}`, "the signal goes to the stack %q, whatever stack is made from this template", w.Stack.Text)
	}
	return r
}

func (w *wiring) refuseHandleAsResource(r resource, handle string) {
	if handle == "" {
		handle = "HANDLE"
	}
	w.refuse(rule.WireTarget, r.At, "write signal: {handle: {ref: "+handle+"}}", "%s is signalled through a handle's URL, not as a resource", r.ID)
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
	handle := w.template.Resource(w.Handle.Ref)
	if handle == nil {
		return nil
	}
	if !handle.Is(cfntemplate.WaitHandle) {
		w.refuse(rule.WireTarget, w.Handle.At, "refer to an "+cfntemplate.WaitHandle, "signal.handle refers to %s, which has the type %q", handle.ID, handle.Type)
		return nil
	}
	if len(handle.Conditions) == 0 {
		w.refuse(rule.WireWait, handle.At, "add an "+cfntemplate.WaitCondition+" with Handle: !Ref "+handle.ID, "no wait condition uses %s, so nothing would hear the signal", handle.ID)
	}
	return slices.Clone(handle.Conditions)
}

// destination finds what launches the instances and what holds their user data.
// Unless it refuses, there is at least one of each.
func (w *wiring) destination(waiter resource) (launchers, holders []resource) {
	chosen := w.chooseLauncher(waiter)
	if chosen == nil {
		return nil, nil
	}
	if chosen.Is(cfntemplate.LaunchTemplate, cfntemplate.LaunchConfiguration) {
		holders = []resource{chosen}
		if heirs := chosen.Heirs(); len(heirs) > 0 {
			chosen = heirs[0]
		}
	} else {
		holders = w.holders(chosen)
	}
	launchers = []resource{chosen}
	for _, holder := range holders {
		for _, other := range holder.Heirs() {
			if slices.Contains(launchers, other) {
				continue
			}
			if w.Resource.given() || w.Handle.given() {
				w.refuse(rule.WireShared, other.At, "give each its own launch template, or signal with discover: true and no resource or handle",
					"%s also launches from %s, so its instances would signal as if they belonged to %s", other.ID, holder.ID, chosen.ID)
			}
			launchers = append(launchers, other)
		}
	}
	return launchers, holders
}

func (w *wiring) chooseLauncher(waiter resource) resource {
	all := ofType(w.template, append(launcherTypes, cfntemplate.LaunchTemplate, cfntemplate.LaunchConfiguration)...)
	named := w.template.Resource(w.Launcher)
	// A launch template that is in use is reached through its user.
	candidates := slices.DeleteFunc(slices.Clone(all), func(r resource) bool {
		return !r.Is(cfntemplate.Instance) && slices.ContainsFunc(r.Users, func(user resource) bool { return user.Is(launcherTypes...) })
	})
	switch top := (diag.Position{File: w.template.Root.At.File}); {
	case w.Launcher != "" && !slices.Contains(all, named):
		w.refuse(rule.WireTarget, top, suggestID(w.Launcher, all), "--launcher: the template has no instance, group, launch template or launch configuration %q", w.Launcher)
	case waiter.Is(launcherTypes...):
		if w.Launcher == "" || named == waiter || slices.Contains(named.Users, waiter) {
			return waiter
		}
		w.refuse(rule.WireTarget, waiter.At, "leave out --launcher, or signal a wait condition", "%s waits for its own instances, not for those of %s", waiter.ID, named.ID)
	case w.Launcher != "":
		return named
	case len(candidates) == 1:
		return candidates[0]
	case len(candidates) == 0:
		w.refuse(rule.WireTarget, top, "add an instance, a launch template or a launch configuration", "nothing in the template takes user data")
	default:
		w.refuse(rule.WireTarget, candidates[1].At, "name one with --launcher ID", "the user data could go to any of %s", names(candidates))
	}
	return nil
}

func (w *wiring) holders(launcher resource) []resource {
	sources, foreign := launcher.Sources, launcher.Foreign
	if launcher.Is(cfntemplate.Instance) {
		// An instance's own user data wins over its launch template's, which may then stay as it is.
		if len(sources) == 1 && len(foreign) == 0 && slices.Equal(sources[0].Heirs(), []resource{launcher}) && !cfntemplate.IsFunction(launcher.Get("Properties", "LaunchTemplate")) {
			return sources
		}
		for _, source := range sources {
			if old := source.UserData.Node; old != nil && !launcher.HasUserData() {
				w.warn(rule.WireReplace, old.At, replacedHint, "%s gets user data of its own, and no longer runs that of %s", launcher.ID, source.ID)
			}
		}
		return []resource{launcher}
	}
	switch {
	case len(cfntemplate.Find(launcher.Node, "Properties", "InstanceId")) > 0, len(sources)+len(foreign) == 0:
		w.refuse(rule.WireTarget, launcher.At, "add an "+cfntemplate.LaunchTemplate+" and name it under LaunchTemplate", "%s has no launch template to hold the user data", launcher.ID)
		return nil
	case len(foreign) > 0:
		w.refuse(rule.WireTarget, foreign[0].At, "refer to one with !Ref, or paste the output of --format cloudformation where it is defined",
			"%s launches from something that this template does not define", launcher.ID)
		return nil
	}
	return sources
}

// checkLauncher looks for reasons why a launcher's instances would not run the user data.
func (w *wiring) checkLauncher(launcher resource, holders []resource) {
	switch isManaged := launcher.Is(cfntemplate.NodeGroup); {
	case isManaged && !w.ManagedNode:
		w.refuse(rule.WireTarget, launcher.At, "build with target: eks-managed", "%s is a managed node group, and the user data is built for another target", launcher.ID)
	case isManaged:
		for _, holder := range holders {
			w.checkImage(holder)
		}
	case w.ManagedNode && launcher.Is(cfntemplate.Instance, cfntemplate.Group):
		w.refuse(rule.WireTarget, launcher.At, "build with target: eks-self-managed", "%s is no managed node group, so EKS would not complete this user data", launcher.ID)
	}
	if !slices.Contains(holders, launcher) {
		w.checkVersion(launcher)
	}
}

// checkImage matters since EKS completes a node's user data only if the launch template names no image.
func (w *wiring) checkImage(holder resource) {
	switch images := holder.Images(); {
	case len(images) > 0 && !w.CustomImage:
		w.refuse(rule.WireTarget, images[0].At, "build with eks.custom_image: true and the cluster's details, or remove ImageId",
			"%s names an image, so EKS would not complete this user data", holder.ID)
	case len(images) == 0 && w.CustomImage:
		w.refuse(rule.WireTarget, holder.At, "give it an ImageId, or build without eks.custom_image",
			"the user data is built for a custom image, and %s names none", holder.ID)
	}
}

func (w *wiring) checkVersion(launcher resource) {
	for _, specification := range launcher.Specifications() {
		if version := cmp.Or(cfntemplate.Find(specification, "Version")...); cfntemplate.IsPinned(version) {
			w.warn(rule.WireTarget, cmp.Or(version, specification).At, "write Version: !GetAtt TEMPLATE.LatestVersionNumber", "%s stays on one version of its launch template, so an update will not bring it new user data", launcher.ID)
		}
	}
}

func ids(resources []resource) (list []string) {
	for _, r := range resources {
		list = append(list, r.ID)
	}
	return list
}

// names is a list for a message.
func names(resources []resource) string {
	const most = 8
	if len(resources) > most {
		return strings.Join(ids(resources[:most]), ", ") + ", …"
	}
	return strings.Join(ids(resources), ", ")
}

func ofType(t *cfntemplate.Template, types ...string) []resource {
	return slices.DeleteFunc(slices.Clone(t.Resources), func(r resource) bool { return !r.Is(types...) })
}

const replacedHint = "that is as it should be if the spec was imported from it; otherwise move what it does into the spec, as liftoff import does"
