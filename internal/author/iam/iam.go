// Package iam works out the least IAM policy that an instance needs for a plan.
package iam

import (
	"slices"

	"github.com/liftoff/liftoff/internal/format/plan"
)

const policyVersion = "2012-10-17"

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows each action on each resource.
type Statement struct {
	Sid      string
	Effect   string
	Action   []string
	Resource []string
}

// For returns the policy, and notes on what a plan cannot tell. A value that is
// still a ref becomes a wildcard. So do the partition, region and account, unless
// the plan gives an ARN.
func For(p plan.Plan) (Policy, []string) {
	s := newSurvey(nil)
	s.plan(p)
	return s.policy(), s.notes
}

// ForBottlerocket is the policy for that system's own signal, which always needs the role.
func ForBottlerocket() (Policy, []string) {
	s := newSurvey(nil)
	s.allow(signalStack, purpose{}, "arn:*:cloudformation:*:*:stack/*")
	s.note("put the stack's name and /* after stack/ to narrow the policy")
	return s.policy(), s.notes
}

func (s *survey) policy() Policy {
	policy := Policy{Version: policyVersion, Statement: []Statement{}}
	for _, g := range s.grants() {
		policy.Statement = append(policy.Statement, Statement{
			Sid: g.sid, Effect: "Allow", Action: g.actions, Resource: s.resources(g, func(n Need) string { return n.Resource }),
		})
	}
	return policy
}

// grants lists those that are needed, in the order of their first use.
func (s *survey) grants() (grants []*grant) {
	for _, need := range s.needs {
		if !slices.Contains(grants, need.grant) {
			grants = append(grants, need.grant)
		}
	}
	return grants
}

// resources lists those of a grant once each, in the chosen spelling.
func (s *survey) resources(g *grant, spelling func(Need) string) (resources []string) {
	for _, need := range s.needs {
		if resource := spelling(need); need.grant == g && !slices.Contains(resources, resource) {
			resources = append(resources, resource)
		}
	}
	return resources
}
