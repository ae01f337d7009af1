package plan

import "slices"

// AfterJoinUnit runs a node's after_join scripts. It is active once they have all
// succeeded, and a failure is for good. A plan waits for it with an ordinary check.
const AfterJoinUnit = "eks-after-join.service"

// AwaitsAfterJoin reports whether the plan has that check.
func (p Plan) AwaitsAfterJoin() bool {
	return slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Unit == AfterJoinUnit })
}
