package iam

import "github.com/liftoff/liftoff/internal/format/plan"

// Launch is what decides, beside the plan, whether a signal needs the role.
type Launch struct {
	// BottlerocketSignals means that the settings turn on that system's own signal.
	BottlerocketSignals bool
	// Managed means a node of an EKS managed group.
	Managed bool
}

// Policy is whichever of [For], [ForBottlerocket] and [ForManagedNode] applies.
func (l Launch) Policy(p plan.Plan) (Policy, []string) {
	switch {
	case l.BottlerocketSignals:
		return ForBottlerocket()
	case l.Managed && p.Signal.Resource.IsSet():
		return ForManagedNode(p)
	}
	return For(p)
}
