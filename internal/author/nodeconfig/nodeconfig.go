// Package nodeconfig reads, checks and merges the NodeConfig documents from which
// nodeadm joins an Amazon Linux 2023 node to an EKS cluster.
package nodeconfig

import (
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The targets that launch a node.
const (
	Managed     = "eks-managed"
	SelfManaged = "eks-self-managed"
	Karpenter   = "karpenter"
)

// What every document says of itself.
const (
	APIVersion = "node.eks.aws/v1alpha1"
	Kind       = "NodeConfig"
)

// Launch is how the node is launched.
type Launch struct {
	// Target is one of the targets, or anything else if it is unknown.
	Target string
	// CustomImage says that a managed group's launch template names an image.
	CustomImage bool
	// ByEksctl says that eksctl adds whatever else the node needs to join.
	ByEksctl bool
}

// IsNode reports whether the target is known to launch a node.
func (l Launch) IsNode() bool {
	return l.Target == Managed || l.Target == SelfManaged || l.Target == Karpenter
}

// Rewriter names the platform that takes the user data apart and adds the
// cluster's details, and is "" if none is known to.
func (l Launch) Rewriter() string {
	switch {
	case l.Target == Karpenter:
		return "Karpenter"
	case l.Target == Managed && !l.CustomImage:
		return "EKS"
	}
	return ""
}

// Reserve is an estimate of the bytes that the Rewriter adds.
func (l Launch) Reserve() int {
	if l.Rewriter() == "" {
		return 0
	}
	return 3 << 10
}

// NeedsCluster reports whether the user data has to hold the whole bootstrap.
func (l Launch) NeedsCluster() bool { return l.IsNode() && l.Rewriter() == "" && !l.ByEksctl }

// textOf is empty for a node that is absent, null or no scalar.
func textOf(node *yamlx.Node) string {
	if node.IsNull() {
		return ""
	}
	// nodeadm decodes !!binary, in which CloudFormation fills a ref.
	if decoded, err := node.Bytes(); err == nil {
		return string(decoded)
	}
	return node.Text
}
