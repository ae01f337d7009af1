package cfnwire

import (
	"strconv"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ensureCount makes a waiter expect one signal from each instance that the launcher starts.
func (w *wiring) ensureCount(waiter resource, policy []string, launcher resource) {
	path := under(policy, "Count")
	size, known := launcher.size()
	instances, fixed := integer(size)
	counts := cfntemplate.Find(waiter.node, path...)
	switch {
	case len(counts) > 0:
	case !known:
		w.refuse(ruleCount, waiter.at, "set Count to the number of instances yourself", "cannot tell how many instances of %s will signal %s", launcher.id, waiter.id)
	case !fixed || instances != 1 || launcher.is(group, nodeGroup) || cfntemplate.IsAbsent(waiter.get(policy...)):
		w.add(waiter, path, size)
	}
	if len(counts) != 1 || !known {
		return
	}
	hint := "remove Count, and it will follow the size of " + launcher.id
	switch count, isFixed := integer(counts[0]); {
	case isFixed && fixed && count > instances && launcher.id == waiter.id:
		w.refuse(ruleCount, counts[0].At, hint, "%s waits for %d signals and starts with %s", waiter.id, count, wording.Count(instances, "instance"))
	case isFixed && fixed && count != instances:
		w.warn(ruleCount, counts[0].At, hint, "the Count of %s is %d, and %s starts with %s", waiter.id, count, launcher.id, wording.Count(instances, "instance"))
	case isFixed && !fixed:
		w.warn(ruleCount, counts[0].At, hint, "the Count of %s is fixed at %d, and the size of %s is not", waiter.id, count, launcher.id)
	}
}

// size is the number of instances that a launcher starts with, as a value for Count.
func (r resource) size() (size *yamlx.Node, known bool) {
	switch {
	case r.is(instance):
		return plain("1"), true
	case r.is(nodeGroup):
		scaling := r.get("Properties", "ScalingConfig")
		size = firstGiven(scaling.Get("DesiredSize"), scaling.Get("MinSize"))
	case r.is(group) && !r.countsInUnits():
		size = firstGiven(r.get("Properties", "DesiredCapacity"), r.get("Properties", "MinSize"))
	}
	if number, fixed := integer(size); fixed {
		return plain(strconv.Itoa(number)), true
	}
	return size, cfntemplate.IsFunction(size) && !cfntemplate.IsAbsent(size)
}

// countsInUnits reports whether a group's size is in vCPUs, memory or weights.
func (r resource) countsInUnits() bool {
	for _, weight := range findAll(r.node, "Properties.MixedInstancesPolicy.LaunchTemplate.Overrides.*.WeightedCapacity") {
		if cfntemplate.Literal(weight) != "1" {
			return true
		}
	}
	unit := r.get("Properties", "DesiredCapacityType")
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
		return mapping(name, &choice)
	}
	choice.Tag = value.Tag
	return &choice
}
