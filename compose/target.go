package compose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/mime"
)

// What can consume user data.
const (
	// TargetEC2 goes to an instance as it is. It is the default.
	TargetEC2 = "ec2"
	// TargetEKSManaged is the launch template of a managed node group.
	TargetEKSManaged = nodeconfig.Managed
	// TargetEKSSelfManaged is the whole bootstrap of a node.
	TargetEKSSelfManaged = nodeconfig.SelfManaged
	// TargetKarpenter is the userData of an EC2NodeClass.
	TargetKarpenter = nodeconfig.Karpenter
)

// Targets lists them.
func Targets() []string {
	return []string{TargetEC2, TargetEKSManaged, TargetEKSSelfManaged, TargetKarpenter}
}

func (b *builder) chooseTarget() {
	at := b.positions.At("target")
	if b.options.Target != "" {
		at = diag.Position{}
	}
	written := cmp.Or(b.options.Target, b.spec.Target, TargetEC2)
	b.launch = nodeconfig.Launch{Target: strings.ToLower(written), CustomImage: b.spec.EKS.CustomImage || b.options.CustomImage}
	if !slices.Contains(Targets(), b.launch.Target) {
		b.fail(ruleTarget, at, wording.Hint(written, Targets()), "cannot build for the target %q", written)
	}
	// Nothing adds to a node's user data on its way to a plain instance.
	if b.launch.Target == TargetEC2 && b.positions.Has("eks") {
		b.launch.Target = TargetEKSSelfManaged
	}
}

// isRewritten reports whether the consumer takes the archive apart. It then takes
// no gzip, and may keep only each part's type.
func (b *builder) isRewritten() bool {
	return b.launch.Target == TargetEKSManaged || b.launch.Target == TargetKarpenter
}

// room is the most that the result may have.
func (b *builder) room() int { return mime.MaxSize - b.launch.Reserve() }
