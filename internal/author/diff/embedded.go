package diff

import (
	"bytes"
	"cmp"
	"crypto/sha1" //nolint:gosec // It is the AWS provider's choice, and guards nothing.
	"fmt"

	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/embedded/terraform"
	"github.com/liftoff/liftoff/internal/base/printable"
)

// CompareFiles pairs the user data of two files by name. Its errors are mime's limits.
func CompareFiles(before, after []embedded.UserData) (TemplateResult, error) {
	old, kept := map[string]*embedded.Value{}, map[string]bool{}
	for i, u := range before {
		if !u.Removed {
			old[u.Name] = &before[i].Value
		}
	}
	var changes []embedded.UserData
	for _, u := range after {
		if !u.Removed {
			u.Before, u.Added, kept[u.Name] = old[u.Name], old[u.Name] == nil, true
			changes = append(changes, u)
		}
	}
	for _, u := range before {
		if !u.Removed && !kept[u.Name] {
			changes = append(changes, embedded.UserData{Name: u.Name, Type: u.Type, NodeClass: u.NodeClass, Before: old[u.Name], Value: embedded.Value{Absent: true}, Removed: true})
		}
	}
	return compareEach(changes, func(u embedded.UserData) Effect {
		switch {
		case u.Added:
			return Effect{Update: Create, Summary: "is only in the new file"}
		case u.Removed:
			return Effect{Update: Delete, Summary: "is only in the old file"}
		case u.NodeClass:
			return nodeClassEffect()
		}
		return Effect{Update: Unknown, Summary: "differs between the two files", Detail: "They do not say how the change is applied."}
	})
}

// ComparePlan compares the before and after of each resource that launches instances.
// Its errors are mime's limits.
func ComparePlan(plan []embedded.UserData) (TemplateResult, error) {
	var launchers []embedded.UserData
	for _, u := range plan {
		if !terraform.Renders(u.Type) {
			launchers = append(launchers, u)
		}
	}
	return compareEach(launchers, plannedEffect)
}

func compareEach(all []embedded.UserData, effectOf func(embedded.UserData) Effect) (TemplateResult, error) {
	result := TemplateResult{Outcome: Identical, Resources: []ResourceChange{}, Skipped: []string{}}
	for _, u := range all {
		before := cmp.Or(u.Before, &embedded.Value{Absent: true})
		if isSame(*before, u.Value) {
			continue
		}
		effect := effectOf(u)
		effect.LogicalID, effect.Resource, effect.Name = printable.Line(u.Name), u.Type, cmp.Or(terraformNames[u.Type], "user data of")
		if u.NodeClass {
			effect.Resource, effect.Name = nodeClassKind, nodeClassName
		}
		change := ResourceChange{LogicalID: effect.LogicalID, Resource: cmp.Or(u.Type, "user data"), Action: Changed, Cases: []Case{}, Effects: []Effect{effect}}
		outcome := Different
		switch {
		case u.Removed:
			change.Action = Removed
		case u.Added:
			change.Action = Added
		case u.Unknown != "":
			change.Note = "The new user data is " + u.Unknown + ", so the two are not compared."
		case before.Unknown != "":
			change.Note = "The old user data is " + before.Unknown + ", so the two are not compared."
		default:
			c, err := compareValues(*before, u.Value)
			if err != nil {
				return TemplateResult{}, fmt.Errorf("%s: %w", change.LogicalID, err)
			}
			if before.Sensitive || u.Sensitive {
				c.Changes, c.Omitted = []Change{}, c.Omitted+len(c.Changes)
				change.Note = "Terraform marks the user data as sensitive, so none of it is shown."
			}
			change.Cases, outcome = []Case{c}, c.Outcome
		}
		if result.Resources = append(result.Resources, change); result.Outcome != Different {
			result.Outcome = outcome
		}
	}
	return result, nil
}

// isSame also sees through the step from a hash to the text, which an upgrade of the AWS provider makes.
func isSame(a, b embedded.Value) bool {
	if a.Digest != "" || b.Digest != "" {
		return digestOf(a) == digestOf(b)
	}
	return a.Unknown == "" && b.Unknown == "" && bytes.Equal(a.Data, b.Data)
}

func digestOf(v embedded.Value) string {
	return cmp.Or(v.Digest, fmt.Sprintf("%x", sha1.Sum(v.Data))) //nolint:gosec // See the import.
}

func compareValues(a, b embedded.Value) (Case, error) {
	before, err := Read(a.Data)
	if err != nil {
		return Case{}, err
	}
	after, err := Read(b.Data)
	if err != nil {
		return Case{}, err
	}
	r := Compare(before, after)
	return Case{"", r.Outcome, r.OldBytes, r.NewBytes, r.Changes, r.Omitted}, nil
}

var terraformNames = map[string]string{
	terraform.Instance: "instance", terraform.SpotInstance: "Spot request",
	terraform.LaunchTemplate: "launch template", terraform.LaunchConfiguration: "launch configuration",
}

func plannedEffect(u embedded.UserData) Effect {
	const groupsStay = "A group's running instances stay, unless it has an instance_refresh or is itself replaced."
	isInstance := u.Type == terraform.Instance || u.Type == terraform.SpotInstance
	switch {
	case u.Added:
		return Effect{Update: Create, Summary: "is created"}
	case u.Removed:
		return Effect{Update: Delete, Summary: "is destroyed, unless a removed block keeps it"}
	case u.Replaced && isInstance:
		return Effect{Update: Replace, Summary: "is replaced", Detail: "The new instance runs the new user data."}
	case u.Replaced:
		return Effect{Update: Replace, Summary: "is replaced", Detail: groupsStay}
	case u.Launch.IsNode():
		return Effect{Update: NewVersion, Summary: "gets a new version", Detail: "A node group replaces its nodes when it moves to that version."}
	case isInstance:
		return Effect{
			Update: Restart, Summary: "is stopped and started, and does not run its scripts again",
			Detail: "Boothooks, bootcmd and per-boot scripts do run. Set user_data_replace_on_change to get a new instance.",
		}
	}
	return Effect{Update: NewVersion, Summary: "gets a new version", Detail: groupsStay}
}
