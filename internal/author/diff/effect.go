package diff

import "github.com/liftoff/liftoff/internal/author/cfntemplate"

// Update is how CloudFormation applies new user data to a resource.
type Update string

// The kinds of update.
const (
	Restart    Update = "restart"
	NewVersion Update = "new-version"
	Replace    Update = "replace"
	// These are for whatever launches instances from a template or a configuration.
	Rolling Update = "rolling"
	Refresh Update = "refresh"
	None    Update = "none"
	Unknown Update = "unknown"
	// These are for changed metadata: a hook of cfn-hup runs cfn-init on it, or runs something else.
	InPlace Update = "in-place"
	Hook    Update = "hook"
	// Fails is for a change that AWS refuses, so that the stack rolls back.
	Fails Update = "fails"
	// These are for a resource that one template alone has.
	Create Update = "create"
	Delete Update = "delete"
)

// Effect is what any change to the bytes of user data does to one kind of resource.
type Effect struct {
	// LogicalID is set where templates are compared.
	LogicalID string `json:"logical_id,omitempty"`
	// Resource is the CloudFormation type, and Name what people call it.
	Resource string `json:"resource"`
	Name     string `json:"name"`
	Update   Update `json:"update"`
	// Summary completes a sentence that starts with Name.
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
}

// effectsByType has one entry for each kind of resource that takes user data.
func effectsByType() []Effect {
	return []Effect{
		{"", cfntemplate.Instance, "EBS-backed instance", Restart, "is stopped and started, and does not run its scripts again",
			"Boothooks, bootcmd and per-boot scripts do run."},
		{"", cfntemplate.LaunchTemplate, "launch template", NewVersion, "gets a new version",
			"Instances are replaced only under an update policy or a refresh."},
		{"", cfntemplate.LaunchConfiguration, "launch configuration", Replace, "is replaced",
			"Running instances stay, unless their group has an update policy."},
	}
}

const (
	nodeClassKind = "EC2NodeClass"
	nodeClassName = "node class"
)

// nodeClassEffect holds for any change to the bytes, since Karpenter finds drift by a hash of the class.
func nodeClassEffect() Effect {
	return Effect{
		Resource: nodeClassKind, Name: nodeClassName, Update: Replace,
		Summary: "changes, so Karpenter will replace every node of that class",
		Detail:  "The nodes count as drifted, and go as fast as each NodePool's disruption budgets allow.",
	}
}

// ForNodeClass is the result for user data that is known to be an EC2NodeClass's.
func (r Result) ForNodeClass() Result {
	if r.Outcome != Identical {
		r.Effects = []Effect{nodeClassEffect()}
	}
	return r
}
