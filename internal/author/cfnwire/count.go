package cfnwire

import (
	"strconv"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ensureCount makes a waiter expect one signal from each instance that the launcher starts.
func (w *wiring) ensureCount(waiter resource, policy []string, launcher resource) {
	path := under(policy, "Count")
	size, known := sizeOf(launcher)
	instances, fixed := integer(size)
	counts := cfntemplate.Find(waiter.Node, path...)
	switch {
	case len(counts) > 0:
	case !known:
		w.refuse(rule.WireCount, waiter.At, "set Count to the number of instances yourself", "cannot tell how many instances of %s will signal %s", launcher.ID, waiter.ID)
	case !fixed || instances != 1 || launcher.Is(cfntemplate.Group, cfntemplate.NodeGroup) || cfntemplate.IsAbsent(waiter.Get(policy...)):
		w.add(waiter, path, size)
	}
	if len(counts) != 1 || !known {
		return
	}
	hint := "remove Count, and it will follow the size of " + launcher.ID
	switch count, isFixed := integer(counts[0]); {
	case isFixed && fixed && count > instances && launcher == waiter:
		w.refuse(rule.WireCount, counts[0].At, hint, "%s waits for %d signals and starts with %s", waiter.ID, count, wording.Count(instances, "instance"))
	case isFixed && fixed && count != instances:
		w.warn(rule.WireCount, counts[0].At, hint, "the Count of %s is %d, and %s starts with %s", waiter.ID, count, launcher.ID, wording.Count(instances, "instance"))
	case isFixed && !fixed:
		w.warn(rule.WireCount, counts[0].At, hint, "the Count of %s is fixed at %d, and the size of %s is not", waiter.ID, count, launcher.ID)
	}
}

// sizeOf is the number of instances that a launcher starts with, as a value for Count.
func sizeOf(r resource) (size *yamlx.Node, known bool) {
	switch {
	case r.Is(cfntemplate.Instance):
		return yamlx.Plain("1"), true
	case r.Is(cfntemplate.NodeGroup):
		scaling := r.Get("Properties", "ScalingConfig")
		size = firstGiven(scaling.Get("DesiredSize"), scaling.Get("MinSize"))
	case r.Is(cfntemplate.Group) && !countsInUnits(r):
		size = firstGiven(r.Get("Properties", "DesiredCapacity"), r.Get("Properties", "MinSize"))
	}
	if number, fixed := integer(size); fixed {
		return yamlx.Plain(strconv.Itoa(number)), true
	}
	return size, cfntemplate.IsFunction(size) && !cfntemplate.IsAbsent(size)
}

// countsInUnits reports whether a group's size is in vCPUs, memory or weights.
func countsInUnits(r resource) bool {
	for _, weight := range cfntemplate.Find(r.Node, "Properties", "MixedInstancesPolicy", "LaunchTemplate", "Overrides", "*", "WeightedCapacity") {
		if cfntemplate.Literal(weight) != "1" {
			return true
		}
	}
	unit := r.Get("Properties", "DesiredCapacityType")
	return !cfntemplate.IsAbsent(unit) && cfntemplate.Literal(unit) != "units"
}

// firstGiven falls back in each branch of an Fn::If that leaves the value out.
func firstGiven(value, fallback *yamlx.Node) *yamlx.Node {
	if cfntemplate.IsAbsent(value) {
		return fallback
	}
	name, argument := cfntemplate.Function(value)
	if name != "Fn::If" || len(argument.Items) != 3 || fallback == nil {
		return value
	}
	choice := *argument
	choice.Items = []*yamlx.Node{argument.Items[0], firstGiven(argument.Items[1], fallback), firstGiven(argument.Items[2], fallback)}
	if value.Tag == "" {
		return yamlx.Keyed(name, &choice)
	}
	choice.Tag = value.Tag
	return &choice
}
