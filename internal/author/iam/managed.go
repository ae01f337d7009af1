package iam

import "github.com/liftoff/liftoff/internal/format/plan"

// ForManagedNode is [For] where the plan signals a resource from a node of an EKS managed
// group. EKS launches that, so it may not count as the stack's own, and signals with its role.
func ForManagedNode(p plan.Plan) (Policy, []string) {
	s := newSurvey(nil)
	s.allow(signalStack, purpose{}, "arn:*:cloudformation:*:*:stack/*")
	s.note("a managed node may not count as its stack's own, so it gets SignalStack: put the stack's name and /* after stack/ to narrow the policy")
	s.plan(p)
	return s.policy(), s.notes
}
