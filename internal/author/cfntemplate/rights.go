package cfntemplate

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Rights are what the template lets the instances of one launcher do, over every branch of each Fn::If.
type Rights struct {
	// NoProfile says that the instances are sure to start without a role.
	NoProfile bool
	// Roles are those of the template that the instances may get.
	Roles []*Resource
	// Grants are the statements of the roles' policies, inline or attached.
	Grants []Grant
	// Unknown says that the instances may have more than the Grants give: the profile or
	// the role is defined elsewhere, or it has a policy that is not written out here.
	Unknown bool
}

// Rights reads the role of an instance, a group, a node group or a fleet.
func (e *Evaluator) Rights(launcher *Resource) Rights {
	reader := rightsReader{Evaluator: e}
	if launcher.Is(NodeGroup) {
		reader.roles(Find(launcher.Node, "Properties", "NodeRole"))
		reader.Unknown = reader.Unknown || len(reader.Roles) == 0
		return reader.Rights
	}
	profiles, complete := launcher.Setting("IamInstanceProfile")
	// Batch and PCS name the profile in their own way.
	reader.Unknown = !complete || launcher.Is(BatchEnvironment, PCSNodeGroup)
	reader.NoProfile = len(profiles) == 0 && !reader.Unknown
	for _, value := range profiles {
		if inner := valuesOf(value, "Arn", "Name"); len(inner) > 0 {
			reader.profiles(inner)
		} else {
			reader.profiles([]*yamlx.Node{value})
		}
	}
	return reader.Rights
}

// Setting gives a launch setting such as ImageId in every branch: the resource's own, or else
// that of what it launches from. complete is false if some of that is not in the template.
func (r *Resource) Setting(path ...string) (values []*yamlx.Node, complete bool) {
	const longestChain = 3 // A group copies an instance, which has a launch template.
	return r.setting(path, longestChain)
}

func (r *Resource) setting(path []string, depth int) (values []*yamlx.Node, complete bool) {
	settings := Find(r.Node, "Properties")
	if r.Is(LaunchTemplate) {
		settings = Find(r.Node, "Properties", "LaunchTemplateData")
	}
	complete = !r.Opaque && depth > 0 && !slices.ContainsFunc(settings, IsFunction)
	for _, node := range settings {
		values = append(values, Find(node, path...)...)
	}
	if len(values) > 0 || !complete {
		return values, complete
	}
	// A launch configuration may copy the settings of an instance.
	complete = len(r.Foreign) == 0 && (!r.Is(LaunchConfiguration) || r.Get("Properties", "InstanceId") == nil)
	for _, source := range r.Sources {
		inherited, all := source.setting(path, depth-1)
		values, complete = append(values, inherited...), complete && all
	}
	return values, complete
}

type rightsReader struct {
	*Evaluator
	Rights
}

// named is the resource of a type that a value stands for, by a reference or by the name under a key.
func (t *Template) named(value *yamlx.Node, resourceType, nameKey string) *Resource {
	if r := t.byID[LogicalID(Referent(value))]; r.Is(resourceType) {
		return r
	}
	for _, r := range t.Resources {
		if name := r.Get("Properties", nameKey); r.Is(resourceType) && name != nil && value != nil && LongForm(name).Identity() == LongForm(value).Identity() {
			return r
		}
	}
	return nil
}

func (w *rightsReader) profiles(values []*yamlx.Node) {
	for _, value := range values {
		if profile := w.template.Profile(value); profile != nil {
			w.roles(w.items(profile.Node, "Properties", "Roles"))
			w.Unknown = w.Unknown || len(w.Roles) == 0
		} else {
			w.Unknown = true
		}
	}
}

func (w *rightsReader) roles(values []*yamlx.Node) {
	for _, value := range values {
		switch role := w.template.Role(value); {
		case role == nil:
			w.Unknown = true
		case !slices.Contains(w.Roles, role):
			w.Roles = append(w.Roles, role)
			w.role(role)
		}
	}
}

// items gives the entries of a list, or the one value that stands for it.
func (w *rightsReader) items(node *yamlx.Node, path ...string) (items []*yamlx.Node) {
	for _, list := range Find(node, path...) {
		if list.Kind == yamlx.Sequence && !IsFunction(list) {
			items = append(items, Find(list, "*")...)
		} else {
			items = append(items, list)
		}
	}
	return items
}

func (w *rightsReader) role(role *Resource) {
	// A macro may make a policy, and a nested stack or a custom resource may attach one.
	w.Unknown = w.Unknown || len(w.template.Gaps) > 0 || IsFunction(role.Get("Properties"))
	for _, policy := range w.items(role.Node, "Properties", "Policies") {
		w.policy(role, policy)
	}
	for _, value := range w.items(role.Node, "Properties", "ManagedPolicyArns") {
		if policy := w.template.byID[LogicalID(Referent(value))]; policy.Is("AWS::IAM::ManagedPolicy") {
			w.policy(policy, policy.Get("Properties"))
		} else {
			w.managed(role, value)
		}
	}
	isRole := func(value *yamlx.Node) bool {
		return w.template.named(value, role.Type, "RoleName") == role || slices.Contains(Mentions(value), role.ID)
	}
	for _, r := range w.template.Resources {
		switch {
		case r.Is("AWS::IAM::Policy", "AWS::IAM::ManagedPolicy", "AWS::IAM::RolePolicy"):
			if slices.ContainsFunc(append(w.items(r.Node, "Properties", "Roles"), Find(r.Node, "Properties", "RoleName")...), isRole) {
				w.policy(r, r.Get("Properties"))
			}
		case r.Is("AWS::CloudFormation::Stack", "AWS::CloudFormation::CustomResource") || strings.HasPrefix(r.Type, "Custom::"):
			w.Unknown = w.Unknown || slices.Contains(Mentions(r.Node), role.ID)
		}
	}
}

// policy reads a mapping that has a PolicyDocument.
func (w *rightsReader) policy(owner *Resource, policy *yamlx.Node) {
	statements := w.items(policy, "PolicyDocument", "Statement")
	w.Unknown = w.Unknown || len(statements) == 0
	for _, statement := range statements {
		effect := Literal(statement.Get("Effect"))
		grant := Grant{
			Deny: effect == "Deny", Conditional: !IsAbsent(statement.Get("Condition")),
			Actions: w.texts(owner, statement.Get("Action")), Resources: w.texts(owner, statement.Get("Resource")),
		}
		// That leaves out NotAction and NotResource.
		if (grant.Deny || effect == "Allow") && len(grant.Actions) > 0 && len(grant.Resources) > 0 {
			w.Grants = append(w.Grants, grant)
		} else if !grant.Deny {
			w.Unknown = true
		}
	}
}

// texts evaluates one text or a list of them.
func (w *rightsReader) texts(owner *Resource, node *yamlx.Node) (texts []string) {
	for _, item := range w.items(node) {
		for _, value := range w.Text(owner, item) {
			switch {
			case value.Absent:
			case value.Gap != nil || len(value.Data) == 0:
				texts, w.Unknown = append(texts, ref.Unknown), true
			default:
				texts = append(texts, string(value.Data))
			}
		}
	}
	return texts
}

// The types of resource through which an instance has rights.
const (
	RoleType    = "AWS::IAM::Role"
	ProfileType = "AWS::IAM::InstanceProfile"
)

// Role is the one that a value, which may be nil, stands for. It is nil if that is not plainly the template's.
func (t *Template) Role(value *yamlx.Node) *Resource { return t.named(value, RoleType, "RoleName") }

// Profile is the like for an instance profile.
func (t *Template) Profile(value *yamlx.Node) *Resource {
	return t.named(value, ProfileType, "InstanceProfileName")
}
