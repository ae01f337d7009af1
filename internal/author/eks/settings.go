// Package eks turns a spec's eks block into what a node's image reads: a
// NodeConfig for Amazon Linux 2023, or TOML for Bottlerocket.
package eks

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The families of image.
const (
	AL2023       = "al2023"
	Bottlerocket = "bottlerocket"
)

// Settings is the eks block. The json tags are the spec's keys.
type Settings struct {
	Family string `json:"family"`
	// CustomImage says that a managed group's launch template names an image.
	CustomImage  bool                  `json:"custom_image"`
	Cluster      Cluster               `json:"cluster"`
	Labels       map[string]plan.Value `json:"labels"`
	Taints       []Taint               `json:"taints"`
	MaxPods      *int                  `json:"max_pods"`
	Kubelet      Kubelet               `json:"kubelet"`
	Containerd   Containerd            `json:"containerd"`
	LocalStorage LocalStorage          `json:"local_storage"`
	Proxy        plan.Proxy            `json:"proxy"`
	FeatureGates map[string]bool       `json:"feature_gates"`
	Registries   map[string]Registry   `json:"registries"`
	AfterJoin    []Script              `json:"after_join"`
}

// Cluster is what a node needs to find its cluster.
type Cluster struct {
	// File holds the output of aws eks describe-cluster, which fills the gaps.
	File                 string     `json:"file"`
	Name                 plan.Value `json:"name"`
	Endpoint             plan.Value `json:"endpoint"`
	CertificateAuthority plan.Value `json:"certificate_authority"`
	ServiceCIDR          plan.Value `json:"service_cidr"`
	// OutpostID is the id of a local cluster on an Outpost.
	OutpostID plan.Value `json:"outpost_id"`
}

// UnmarshalText takes a cluster that is written as just its file.
func (c *Cluster) UnmarshalText(text []byte) error {
	c.File = string(text)
	return nil
}

// Taint is as in Kubernetes.
type Taint struct {
	Key    string     `json:"key"`
	Value  plan.Value `json:"value"`
	Effect string     `json:"effect"`
}

// Kubelet is what goes to the kubelet beyond labels, taints and the pod limit.
type Kubelet struct {
	Config            *yamlx.Node  `json:"config"`
	Flags             []plan.Value `json:"flags"`
	MaxPodsExpression string       `json:"max_pods_expression"`
}

// Containerd is merged over the image's defaults.
type Containerd struct {
	Config          string      `json:"config"`
	BaseRuntimeSpec *yamlx.Node `json:"base_runtime_spec"`
}

// LocalStorage says what becomes of the instance store's disks.
type LocalStorage struct {
	Strategy       string   `json:"strategy"`
	MountPath      string   `json:"mount_path"`
	DisabledMounts []string `json:"disabled_mounts"`
}

// IsBottlerocket takes any letter case.
func (s Settings) IsBottlerocket() bool { return strings.EqualFold(s.Family, Bottlerocket) }

// writer builds a tree whose nodes stand where the spec wrote their values.
type writer struct {
	Settings
	positions yamlx.Positions
	root      *yamlx.Node
	findings  diag.Findings
}

// newWriter checks what both families have in common.
func newWriter(s Settings, positions yamlx.Positions) *writer {
	w := &writer{Settings: s, positions: positions}
	w.root = &yamlx.Node{Kind: yamlx.Mapping, At: w.at("")}
	if families := []string{AL2023, Bottlerocket}; s.Family != "" && !slices.Contains(families, strings.ToLower(s.Family)) {
		w.fail(rule.InvalidValue, w.at("family"), wording.Hint(s.Family, families), "%q is not a family of node", s.Family)
	}
	if s.MaxPods != nil && *s.MaxPods < 1 {
		w.fail(rule.InvalidValue, w.at("max_pods"), "remove it to keep the image's own limit", "max_pods must be at least 1")
	}
	if pem := strings.TrimSpace(s.Cluster.CertificateAuthority.Text); strings.HasPrefix(pem, "-----BEGIN") {
		w.Cluster.CertificateAuthority.Text = base64.StdEncoding.EncodeToString([]byte(pem + "\n"))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		w.findings = append(w.findings, nodeconfig.CheckLabel(key, text(s.Labels[key]), w.at("labels."+key))...)
	}
	for i, taint := range s.Taints {
		at := w.at(fmt.Sprintf("taints[%d]", i))
		w.findings = append(w.findings, nodeconfig.CheckTaint(taint.Key, text(taint.Value), taint.Effect, at)...)
		if slices.ContainsFunc(s.Taints[:i], func(t Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			w.fail(rule.InvalidValue, at, "remove one", "an earlier taint has the same key and effect, which Kubernetes refuses")
		}
	}
	for _, problem := range (plan.Plan{Proxy: s.Proxy}).Validate() {
		w.fail(rule.InvalidValue, w.at(problem.Path), problem.Hint, "%s", problem.Message)
	}
	w.refuseRefs(s.Kubelet.Config)
	w.refuseRefs(s.Containerd.BaseRuntimeSpec)
	return w
}

func (w *writer) refuseRefs(node *yamlx.Node) {
	switch {
	case node == nil:
	case cfnexpr.Is(node):
		w.fail(rule.InvalidValue, node.At, "write the value itself, or use kubelet.flags", "this cannot be a reference")
	default:
		for _, item := range node.Items {
			w.refuseRefs(item)
		}
		for _, pair := range node.Pairs {
			w.refuseRefs(pair.Value)
		}
	}
}

func (w *writer) at(path string) diag.Position {
	return w.positions.At(strings.TrimSuffix("eks."+path, "."))
}

func (w *writer) fail(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	w.findings = append(w.findings, broken.As(diag.Error).At(at, hint, format, args...))
}

// text has a mark for a ref that is unfilled, as it may be under lint or for CloudFormation.
func text(value plan.Value) string {
	if value.Ref != "" {
		return cmp.Or(value.Mark, value.Text, ref.Unknown)
	}
	return value.Text
}
