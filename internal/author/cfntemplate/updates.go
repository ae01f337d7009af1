package cfntemplate

import (
	"slices"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// RenameCondition is the one way to change a wait condition in a stack that exists, worded for a hint.
const RenameCondition = "give the condition and its handle new logical ids"

// WarmPool is the pool of a group, or nil.
func (t *Template) WarmPool(group *Resource) *Resource {
	if !group.Is(Group) {
		return nil
	}
	i := slices.IndexFunc(t.Resources, func(r *Resource) bool {
		return r.Is("AWS::AutoScaling::WarmPool") && slices.ContainsFunc(Find(r.Node, "Properties", "AutoScalingGroupName"), func(name *yamlx.Node) bool {
			return t.named(name, Group, "AutoScalingGroupName") == group
		})
	})
	if i < 0 {
		return nil
	}
	return t.Resources[i]
}
