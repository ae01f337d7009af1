// Package nodeconfig reads, checks and merges the NodeConfig documents from which
// nodeadm joins an Amazon Linux 2023 node to an EKS cluster.
package nodeconfig

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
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
func (l Launch) NeedsCluster() bool { return l.IsNode() && l.Rewriter() == "" }

// The rules that also apply to other node families.
var (
	MissingCluster = rule.Rule{ID: "missing-cluster", Severity: diag.Error,
		Doc: "Nothing gives the cluster's name, endpoint, certificate or service CIDR. EKS adds them only to a managed group whose launch template names no image. With no target, a warning when only some are given."}
	ErasedTaints = rule.Rule{ID: "erased-taints", Severity: diag.Error,
		Doc: "Lists of taints do not add up: the last `--register-with-taints` replaces earlier ones and `registerWithTaints`, including those of Karpenter or a managed group."}
	UnknownKey = rule.Rule{ID: "unknown-node-key", Severity: diag.Error,
		Doc: "nodeadm and kubelet silently drop a key that is misspelt, in the wrong case or wrongly indented. A warning where it may only be newer than liftoff."}
)

var (
	invalid = rule.Rule{ID: "invalid-node-config", Severity: diag.Error,
		Doc: "A NodeConfig lacks its `apiVersion` or `kind`, or has a value of the wrong type, an unknown choice, a kubelet argument that is no flag, or broken containerd TOML. A warning for a faulty `maxPodsExpression`."}
	laterDocument = rule.Rule{ID: "later-document", Severity: diag.Error,
		Doc: "nodeadm reads the first YAML document of a part, and silently drops the rest."}
	invalidCluster = rule.Rule{ID: "invalid-cluster", Severity: diag.Error,
		Doc: "The cluster's name, endpoint, certificate or service CIDR cannot be right. nodeadm tests little more than that they are there."}
	invalidLabel = rule.Rule{ID: "invalid-label", Severity: diag.Error,
		Doc: "A label breaks Kubernetes' syntax, so kubelet exits."}
	refusedLabel = rule.Rule{ID: "refused-label", Severity: diag.Error,
		Doc: "kubelet exits on most labels under `kubernetes.io` and `k8s.io`, such as `node-role.kubernetes.io/worker`."}
	invalidTaint = rule.Rule{ID: "invalid-taint", Severity: diag.Error,
		Doc: "A taint breaks Kubernetes' syntax, has no known effect or is given twice."}
	platformSetting = rule.Rule{ID: "platform-setting", Severity: diag.Warning,
		Doc: "Karpenter or a managed group gives the same setting. Karpenter's value wins; EKS does not promise which does."}
	recentAMI = rule.Rule{ID: "needs-recent-ami", Severity: diag.Note,
		Doc: "A NodeConfig field dates from 2025 or later. An older image ignores or refuses it."}

	// These two are listed with cloud-config's rules.
	overridden = rule.Rule{ID: "overridden-value", Severity: diag.Warning}
	retyped    = rule.Rule{ID: "retyped-value", Severity: diag.Warning}
)

// Rules lists the rules that are this package's own.
func Rules() []rule.Rule {
	return []rule.Rule{
		invalid, UnknownKey, laterDocument, MissingCluster, invalidCluster,
		invalidLabel, refusedLabel, invalidTaint, ErasedTaints, platformSetting, recentAMI,
	}
}

func as(severity diag.Severity, r rule.Rule) rule.Rule {
	r.Severity = severity
	return r
}

func isNull(node *yamlx.Node) bool { return node == nil || node.Type() == yamlx.Null }

// textOf is empty for a node that is absent, null or no scalar.
func textOf(node *yamlx.Node) string {
	if isNull(node) {
		return ""
	}
	// nodeadm decodes !!binary, in which CloudFormation fills a ref.
	if decoded, err := node.Bytes(); err == nil {
		return string(decoded)
	}
	return node.Text
}
