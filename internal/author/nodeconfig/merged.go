package nodeconfig

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// CheckMerged finds what shows only in the whole, given how the node is launched.
// merged is nil if there is no NodeConfig, and home is where to report what is absent.
func CheckMerged(merged *yamlx.Node, launch Launch, home diag.Position) diag.Findings {
	spec := merged.Get("spec")
	return slices.Concat(checkRequired(spec.Get("cluster"), launch, home), checkErasedTaints(spec.Get("kubelet"), launch), checkPlatformSettings(spec, launch),
		checkKubeletWhole(spec.Get("kubelet")), checkMirrors(spec.Get("containerd").Get("config")))
}

func checkRequired(cluster *yamlx.Node, launch Launch, at diag.Position) diag.Findings {
	if cluster != nil && cluster.At.Line > 0 {
		at = cluster.At
	}
	var findings diag.Findings
	if outpost := cluster.Get("enableOutpost"); outpost.IsTrue() && textOf(cluster.Get("id")) == "" && launch.Rewriter() == "" {
		findings = append(findings, rule.MissingCluster.At(outpost.At, "add the cluster's id", "nodeadm needs the cluster's id on an Outpost"))
	}
	missing := slices.DeleteFunc(slices.Clone(clusterFields), func(name string) bool { return textOf(cluster.Get(name)) != "" })
	partial := len(missing) < len(clusterFields) && !launch.IsNode()
	if len(missing) == 0 || !launch.NeedsCluster() && !partial {
		return findings
	}
	broken, hint := rule.MissingCluster, "aws eks describe-cluster has them all; cidr is the service CIDR"
	switch {
	case partial:
		broken.Severity, hint = diag.Warning, "only Karpenter, or a managed group whose launch template names no image, adds what is missing"
	case launch.Target == Managed:
		hint = "EKS adds nothing once the launch template names an image; " + hint
	}
	return append(findings, broken.At(at, hint, "the node cannot join without the cluster's %s", strings.Join(missing, ", ")))
}

func checkErasedTaints(kubelet *yamlx.Node, launch Launch) diag.Findings {
	lists := taintLists(kubelet)
	if len(lists) == 0 {
		return nil
	}
	var findings diag.Findings
	last := lists[len(lists)-1]
	for _, earlier := range lists[:len(lists)-1] {
		if i := slices.IndexFunc(earlier.taints, func(t taint) bool { return !slices.ContainsFunc(last.taints, t.isSameAs) }); i >= 0 {
			findings = append(findings, rule.ErasedTaints.At(last.at, "give all the taints in one place", "this flag erases the taint %q from %s", earlier.taints[i].key, earlier.at))
		}
	}
	const inNodePool = "give the taints in the NodePool"
	switch {
	case launch.Target == Karpenter && !last.isFlag:
		findings = append(findings, rule.ErasedTaints.At(last.at, inNodePool, "Karpenter replaces these taints with its own"))
	case launch.Target == Karpenter:
		broken := rule.ErasedTaints
		if slices.ContainsFunc(last.taints, func(t taint) bool { return t.key == "karpenter.sh/unregistered" }) {
			broken.Severity = diag.Warning
		}
		findings = append(findings, broken.At(last.at, inNodePool, "these taints erase the ones that Karpenter registers the node with"))
	case launch.Rewriter() != "":
		findings = append(findings, rule.ErasedTaints.As(diag.Warning).At(last.at, "give the taints in the node group",
			"if the node group has taints too, kubelet registers only one of the two lists"))
	}
	return findings
}

func checkPlatformSettings(spec *yamlx.Node, launch Launch) diag.Findings {
	var findings diag.Findings
	report := func(severity diag.Severity, node *yamlx.Node, hint, format string, args ...any) {
		if !node.IsNull() {
			findings = append(findings, rule.PlatformSetting.As(severity).At(node.At, hint, format, args...))
		}
	}
	platform, kubelet := launch.Rewriter(), spec.Get("kubelet")
	if platform == "" {
		return nil
	}
	if i := slices.IndexFunc(clusterFields, func(name string) bool { return textOf(spec.Get("cluster").Get(name)) != "" }); i >= 0 {
		report(diag.Warning, spec.Get("cluster").Get(clusterFields[i]), "leave them out", "%s adds the cluster's details itself", platform)
	}
	report(diag.Warning, kubelet.Get("maxPodsExpression"), "give a number instead", "%s sets maxPods, which beats this expression", platform)
	for _, key := range []string{"maxPods", "clusterDNS"} {
		if value := kubelet.Get("config").Get(key); launch.Target == Karpenter {
			report(diag.Warning, value, "set it under kubelet in the EC2NodeClass", "Karpenter overrides %s", key)
		} else {
			report(diag.Note, value, "", "EKS sets %s too, and does not promise that this value wins", key)
		}
	}
	return findings
}
