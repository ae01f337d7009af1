package build

import (
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// checkNodeHasAgent only warns, since no launch template is here to show that it names no image.
func (b *builder) checkNodeHasAgent(p plan.Plan) {
	if p.Version > 0 && p.Agent == (plan.Agent{}) && b.launch.Target == nodeconfig.Managed && !b.launch.CustomImage {
		b.report(rule.AgentMissing.AsWarning().At(b.spec.Positions.At("target"), stack.AgentHint,
			"EKS's own image has no liftoff agent, and the user data downloads none, so no node joins"))
	}
}
