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
	}
}

// isRewritten reports whether the consumer takes the archive apart. It then takes
// no gzip, and may keep only each part's type.
func (b *builder) isRewritten() bool {
	return b.launch.Target == nodeconfig.Managed || b.launch.Target == nodeconfig.Karpenter
}
