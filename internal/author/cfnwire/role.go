package cfnwire

import (
	"slices"
	"strconv"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const attachYourself = "leave out --iam, and attach what liftoff iam SPEC --format cloudformation prints where the role is defined"

// roles gives the name of each role that a launcher's instances may get, and plans one for those that get none.
func (w *wiring) roles(launcher resource) (roles []*yamlx.Node) {
	if launcher.Is(cfntemplate.NodeGroup) {
		// EKS makes the profile, and refuses a launch template that has one.
		return []*yamlx.Node{w.choose(launcher.Get("Properties", "NodeRole"), func(arn *yamlx.Node) *yamlx.Node {
			if role := w.template.Role(arn); role != nil {
				return cfntemplate.Refer(role.ID)
			}
			return w.refuseForeign(launcher, "NodeRole", arn)
		})}
	}
	owners := w.profileOwners(launcher)
	for _, owner := range owners {
		role := w.roleOf(owner)
		if condition := owner.Get("Condition"); len(owners) > 1 && condition != nil && !same(condition, launcher.Get("Condition")) {
			role = cfntemplate.Call("Fn::If", cfntemplate.List(cfntemplate.Word(condition.Text), role, cfntemplate.Refer("AWS::NoValue")))
		}
		if !slices.ContainsFunc(roles, func(other *yamlx.Node) bool { return same(other, role) }) {
			roles = append(roles, role)
		}
	}
	return roles
}

func profilePath(owner resource) []string {
	if owner.Is(cfntemplate.LaunchTemplate) {
		return []string{"Properties", "LaunchTemplateData", "IamInstanceProfile"}
	}
	return []string{"Properties", "IamInstanceProfile"}
}

func hasProfile(r resource) bool { return len(cfntemplate.Find(r.Node, profilePath(r)...)) > 0 }

// profileOwners are the resources that name a launcher's profile, or are to.
func (w *wiring) profileOwners(launcher resource) (owners []resource) {
	switch {
	case hasProfile(launcher):
		return []resource{launcher}
	case len(launcher.Foreign) > 0 || launcher.Is(cfntemplate.LaunchConfiguration) && launcher.Get("Properties", "InstanceId") != nil:
		w.refuse(rule.WireRole, launcher.At, "give it an IamInstanceProfile of this template; or "+attachYourself,
			"%s takes its settings from something that this template does not define, so --iam cannot tell whether it has a role", launcher.ID)
		return nil
	case slices.Contains(w.holds, launcher) && !slices.ContainsFunc(launcher.Sources, hasProfile), len(launcher.Sources) == 0:
		// An instance does not give a role to the others that share its launch template.
		return []resource{launcher}
	}
	for _, source := range launcher.Sources {
		owners = append(owners, w.profileOwners(source)...)
	}
	return owners
}

// roleOf follows an owner's profile to the name of its role.
func (w *wiring) roleOf(owner resource) *yamlx.Node {
	if !hasProfile(owner) {
		return w.addRole(owner)
	}
	var follow func(value *yamlx.Node) *yamlx.Node
	follow = func(value *yamlx.Node) *yamlx.Node {
		if inner := firstGiven(value.Get("Arn"), value.Get("Name")); inner != nil {
			return w.choose(inner, follow)
		}
		profile := w.template.Profile(value)
		if profile == nil {
			return w.refuseForeign(owner, "instance profile", value)
		}
		return w.choose(profile.Get("Properties", "Roles"), func(list *yamlx.Node) *yamlx.Node {
			if len(list.List()) != 1 || cfntemplate.IsFunction(list) {
				w.refuse(rule.WireRole, profile.At, "write Roles: [!Ref ROLE]", "--iam cannot tell which role %s has", profile.ID)
				return yamlx.Plain("")
			}
			if role := w.template.Role(list.Items[0]); role != nil {
				return cfntemplate.Refer(role.ID)
			}
			return list.Items[0]
		})
	}
	return w.choose(owner.Get(profilePath(owner)...), follow)
}

// choose changes a value, or each branch of its Fn::If.
func (w *wiring) choose(value *yamlx.Node, change func(*yamlx.Node) *yamlx.Node) *yamlx.Node {
	if name, argument := cfntemplate.Function(value); name == "Fn::If" && len(argument.Items) == 3 {
		return cfntemplate.Call(name, cfntemplate.List(cfntemplate.Word(argument.Items[0].Text), w.choose(argument.Items[1], change), w.choose(argument.Items[2], change)))
	}
	return change(value)
}

// refuseForeign gives a stand-in for the role, which is never written.
func (w *wiring) refuseForeign(owner resource, what string, value *yamlx.Node) *yamlx.Node {
	if cfntemplate.IsAbsent(value) {
		w.refuse(rule.WireRole, owner.At, "write it out, with one in every branch of Fn::If; or "+attachYourself, "%s does not always have a role that --iam can follow", owner.ID)
		return yamlx.Plain("")
	}
	kind := "defined elsewhere"
	name := cfntemplate.Referent(value)
	if _, isParameter := w.template.Parameters[name]; isParameter {
		kind = "the parameter " + name
	} else if describe(value) == "Fn::ImportValue" {
		kind = "an import"
	}
	w.refuse(rule.WireRole, value.At, attachYourself, "the %s of %s is %s, so --iam has no role in this template to give the policy to", what, owner.ID, kind)
	return yamlx.Plain("")
}

// addRole plans a role that may do nothing, and its profile.
func (w *wiring) addRole(owner resource) *yamlx.Node {
	entry, word, list, object := cfntemplate.Entry, cfntemplate.Word, cfntemplate.List, cfntemplate.Mapping
	role, profile := w.freeID(owner.ID+"Role"), w.freeID(owner.ID+"Profile")
	if slices.ContainsFunc(w.edits, func(e edit) bool { return e.resource.ID == role }) {
		return cfntemplate.Refer(role) // Another launcher shares the owner.
	}
	trust := object(
		entry("Effect", word("Allow")), entry("Principal", object(entry("Service", word("ec2.amazonaws.com")))), entry("Action", word("sts:AssumeRole")),
	)
	w.addResource(role, cfntemplate.RoleType, owner, entry("AssumeRolePolicyDocument", iam.Document([]*yamlx.Node{trust})))
	w.addResource(profile, cfntemplate.ProfileType, owner, entry("Roles", list(cfntemplate.Refer(role))))
	value := cfntemplate.Refer(profile)
	if owner.Is(cfntemplate.LaunchTemplate) {
		value = object(entry("Arn", cfntemplate.Refer(profile+".Arn")))
	}
	w.edits = append(w.edits, edit{owner, profilePath(owner), cfntemplate.ShortForm(value), "added IamInstanceProfile (" + profile + ")"})
	return cfntemplate.Refer(role)
}

// addResource plans a resource that exists whenever the one that it serves does.
func (w *wiring) addResource(id, resourceType string, serves resource, properties ...yamlx.Pair) {
	node := cfntemplate.Mapping(cfntemplate.Entry("Type", cfntemplate.Word(resourceType)))
	if condition := serves.Get("Condition"); condition != nil {
		node.Pairs = append(node.Pairs, cfntemplate.Entry("Condition", cfntemplate.Word(condition.Text)))
	}
	node.Pairs = append(node.Pairs, cfntemplate.Entry("Properties", cfntemplate.Mapping(properties...)))
	w.edits = append(w.edits, edit{&cfntemplate.Resource{ID: id, At: serves.At}, nil, cfntemplate.ShortForm(node), "added (" + resourceType + ")"})
}

// freeID is the first of STEM, STEM2, … that the template does not have, or that an earlier wiring gave to a policy.
func (w *wiring) freeID(stem string) string {
	id := stem
	for n := 2; w.template.Defines(id) && !isOwnPolicy(w.template.Resource(id)); n++ {
		id = stem + strconv.Itoa(n)
	}
	return id
}
