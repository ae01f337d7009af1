package diff

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// addRefusals lists the changes that go with new user data, and that AWS cannot make.
func (t *templates) addRefusals() {
	for _, r := range t.after.Resources {
		old := t.before.Resource(r.ID)
		if !old.Is(r.Type) || old.Opaque || r.Opaque {
			continue
		}
		effect, found := swapEffect(old, r)
		if r.Is(cfntemplate.WaitCondition) {
			effect, found = t.conditionEffect(old, r)
		}
		told := func(change ResourceChange) bool { return slices.Contains(change.Effects, effect) }
		if found && effect.Update == Fails && !slices.ContainsFunc(t.Resources, told) {
			t.Resources = append(t.Resources, ResourceChange{printable.Line(r.ID), r.Type, Changed, []Case{}, []Effect{effect}, ""})
			t.Outcome = Different
		}
	}
}

// conditionEffect is that of a change to a wait condition's properties, none of which can be updated.
func (t *templates) conditionEffect(old, r *cfntemplate.Resource) (Effect, bool) {
	changed := slices.DeleteFunc([]string{"Count", "Handle", "Timeout"}, func(key string) bool {
		before, _ := t.before.texts(old, key)
		after, values := t.after.texts(r, key)
		for _, value := range values {
			t.skipNewDefaults(value, "a wait condition, and fails the update, if that uses it")
		}
		return slices.Equal(before, after)
	})
	return effectOn(r, Fails, "cannot be updated, so the stack rolls back",
		"The change is to its "+strings.Join(changed, " and ")+". To make it, "+cfntemplate.RenameCondition+"."), len(changed) > 0
}

// texts evaluates a property in each of its cases.
func (s side) texts(r *cfntemplate.Resource, key string) (texts []string, values []*cfntemplate.Value) {
	if node := r.Get("Properties", key); !cfntemplate.IsAbsent(node) {
		values = s.evaluator.Text(r, node)
	}
	for _, value := range values {
		texts = append(texts, string(value.Data))
	}
	return texts, values
}

// replacesNodeGroup are the properties that take a new node group to change.
var replacesNodeGroup = []string{"AmiType", "CapacityType", "ClusterName", "DiskSize", "InstanceTypes", "NodeRole", "NodegroupName", "RemoteAccess", "Subnets"}

// swapEffect is that of giving a node group its first launch template, or another. EKS only changes the version.
func swapEffect(old, r *cfntemplate.Resource) (Effect, bool) {
	if !r.Is(cfntemplate.NodeGroup) || !old.Is(r.Type) || old.Opaque || r.Opaque || len(r.Sources) != 1 || len(r.Foreign) > 0 {
		return Effect{}, false
	}
	if slices.ContainsFunc(old.Sources, func(source *cfntemplate.Resource) bool {
		return source.ID == r.Sources[0].ID && sameProperty(source, r.Sources[0], "LaunchTemplateName")
	}) {
		return Effect{}, false
	}
	if slices.ContainsFunc(replacesNodeGroup, func(key string) bool { return !sameProperty(old, r, key) }) {
		return effectOn(r, Replace, "is replaced by a new node group", "That fails if it keeps a NodegroupName."), true
	}
	summary := "cannot change to another launch template, so the stack rolls back"
	if len(old.Sources)+len(old.Foreign) == 0 {
		summary = "was created without a launch template and cannot take one, so the stack rolls back"
	}
	return effectOn(r, Fails, summary, "To replace the node group, give it a new logical id, and a new NodegroupName if it has one."), true
}

func sameProperty(a, b *cfntemplate.Resource, key string) bool {
	form := func(r *cfntemplate.Resource) *yamlx.Node {
		if node := r.Get("Properties", key); node != nil {
			return cfntemplate.LongForm(node)
		}
		return nil
	}
	return form(a).Equal(form(b))
}
