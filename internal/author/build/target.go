package build

import (
	"cmp"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// EC2 is the target that takes user data as it is.
const EC2 = "ec2"

// Targets lists what can consume user data.
func Targets() []string {
	return []string{EC2, nodeconfig.Managed, nodeconfig.SelfManaged, nodeconfig.Karpenter}
}

func (b *builder) chooseTarget() {
	at := b.spec.Positions.At("target")
	if b.options.Target != "" {
		at = diag.Position{}
	}
	written := cmp.Or(b.options.Target, b.spec.Target, EC2)
	b.launch = b.spec.Launch(b.options.Launch())
	b.launch.Target = cmp.Or(b.launch.Target, EC2)
	if !slices.Contains(Targets(), b.launch.Target) {
		b.fail(rule.UnknownTarget, at, wording.Hint(written, Targets()), "cannot build for the target %q", written)
	}
	// Nothing adds to a node's user data on its way to a plain instance.
	if b.launch.Target == EC2 && b.spec.Positions.Has("eks") {
		b.launch.Target = nodeconfig.SelfManaged
		if b.options.Target == "" && b.spec.Target == "" {
			b.askForTarget()
		}
	}
}

// askForTarget only notes a spec that gives its cluster, which a self-managed node can boot.
func (b *builder) askForTarget() {
	broken := rule.NoTarget
	if b.spec.Positions.Has("eks.cluster") {
		broken = broken.As(diag.Note)
	}
	b.report(broken.At(b.spec.Positions.At("eks"), "name one: add target: eks-managed, eks-self-managed or karpenter",
		"the spec has eks and no target, so it is built for a self-managed node, which must be given its cluster"))
}

// isRewritten reports whether the consumer takes the archive apart. It then takes
// no gzip, and may keep only each part's type.
func (b *builder) isRewritten() bool {
	return b.launch.Target == nodeconfig.Managed || b.launch.Target == nodeconfig.Karpenter
}
