package cfntemplate

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The types of resource that hold user data, launch it or wait for it. An instance can do all three.
const (
	Instance            = "AWS::EC2::Instance"
	LaunchTemplate      = "AWS::EC2::LaunchTemplate"
	LaunchConfiguration = "AWS::AutoScaling::LaunchConfiguration"
	Group               = "AWS::AutoScaling::AutoScalingGroup"
	NodeGroup           = "AWS::EKS::Nodegroup"
	Fleet               = "AWS::EC2::EC2Fleet"
	SpotFleet           = "AWS::EC2::SpotFleet"
	BatchEnvironment    = "AWS::Batch::ComputeEnvironment"
	PCSNodeGroup        = "AWS::PCS::ComputeNodeGroup"
	WaitCondition       = "AWS::CloudFormation::WaitCondition"
	WaitHandle          = "AWS::CloudFormation::WaitConditionHandle"
)

// Resource is one entry of Resources, with its edges in the template's graph.
// An edge is there if any branch of an Fn::If makes it.
type Resource struct {
	ID, Type string
	// At is the place of the logical id, and Node the mapping under it.
	At   diag.Position
	Node *yamlx.Node
	// Opaque says that one of the Gaps may give it its type, policies or launch settings.
	Opaque bool

	// UserData is its place for user data, and nil if its type has none.
	UserData *UserData
	// Sources are the launch templates, launch configurations and instances
	// that it launches from, and Users are what launches from it.
	Sources, Users []*Resource
	// Foreign are the values that name a source which is not plainly this template's.
	Foreign []*yamlx.Node

	// Conditions are the wait conditions that use a handle. Given says that anything else gets
	// its URL, and Exported that an output or a nested stack does, for a condition elsewhere.
	Conditions      []*Resource
	Given, Exported bool

	// versions has an entry, which may be nil, for the logical id of each source.
	versions map[string]*yamlx.Node
}

// Is reports whether the resource, which may be nil, has one of the types.
func (r *Resource) Is(types ...string) bool { return r != nil && slices.Contains(types, r.Type) }

// Get gives what is written at a path of keys, or nil. Unlike Find, it enters no Fn::If.
func (r *Resource) Get(path ...string) *yamlx.Node {
	node := r.Node
	for _, key := range path {
		node = node.Get(key)
	}
	return node
}

// valuesOf gives what a mapping has under any of the keys, in every branch.
func valuesOf(node *yamlx.Node, keys ...string) (values []*yamlx.Node) {
	for _, key := range keys {
		values = append(values, Find(node, key)...)
	}
	return values
}

// mentioned lists, once each, the resources of a type that the node, which may be nil, refers to.
func (t *Template) mentioned(resourceType string, node *yamlx.Node) (found []*Resource) {
	for _, id := range Mentions(node) {
		if r := t.byID[id]; r.Is(resourceType) && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	return found
}

// Chain is the shortest list of logical ids from a resource to a goal, each of which
// CloudFormation creates after the next. It is nil if there is none.
func (t *Template) Chain(from *Resource, goals ...*Resource) (chain []string) {
	before := map[*Resource]*Resource{from: nil}
	for queue := []*Resource{from}; len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		if slices.Contains(goals, r) {
			for ; r != nil; r = before[r] {
				chain = append(chain, r.ID)
			}
			slices.Reverse(chain)
			return chain
		}
		needs := Mentions(r.Node)
		for node := range r.Get("DependsOn").All() {
			needs = append(needs, node.Text)
		}
		for _, id := range needs {
			next := t.byID[id]
			if _, seen := before[next]; !seen && next != nil {
				before[next], queue = r, append(queue, next)
			}
		}
	}
	return nil
}
