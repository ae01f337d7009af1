package eks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// NodeConfig is the settings as nodeadm reads them, or nil if there are none.
func (s Settings) NodeConfig(positions yamlx.Positions) (*yamlx.Node, diag.Findings) {
	w := newWriter(s, positions)
	w.set(optional(text(w.Cluster.Name), w.at("cluster.name")), "cluster", "name")
	w.set(optional(text(w.Cluster.Endpoint), w.at("cluster.endpoint")), "cluster", "apiServerEndpoint")
	w.set(optional(text(w.Cluster.CertificateAuthority), w.at("cluster.certificate_authority")), "cluster", "certificateAuthority")
	w.set(optional(text(w.Cluster.ServiceCIDR), w.at("cluster.service_cidr")), "cluster", "cidr")
	if id := optional(text(w.Cluster.OutpostID), w.at("cluster.outpost_id")); id != nil {
		w.set(plain(true, id.At), "cluster", "enableOutpost")
		w.set(id, "cluster", "id")
	}

	w.set(w.Kubelet.Config, "kubelet", "config")
	if w.MaxPods != nil {
		w.set(plain(*w.MaxPods, w.at("max_pods")), "kubelet", "config", "maxPods")
	}
	w.set(list(w.kubeletFlags()...), "kubelet", "flags")
	w.set(optional(w.Kubelet.MaxPodsExpression, w.at("kubelet.max_pods_expression")), "kubelet", "maxPodsExpression")

	if config := optional(w.Containerd.Config, w.at("containerd.config")); config != nil {
		config.Literal = positions.Within("eks.containerd.config")(1, 0).Line != config.At.Line
		w.set(config, "containerd", "config")
	}
	w.set(w.Containerd.BaseRuntimeSpec, "containerd", "baseRuntimeSpec")

	storage := w.LocalStorage
	w.set(optional(storage.Strategy, w.at("local_storage.strategy")), "instance", "localStorage", "strategy")
	w.set(optional(storage.MountPath, w.at("local_storage.mount_path")), "instance", "localStorage", "mountPath")
	w.set(textList(w.at("local_storage.disabled_mounts"), storage.DisabledMounts...), "instance", "localStorage", "disabledMounts")

	// Only here is a proxy in time for nodeadm's own calls, which come before any boothook.
	for _, variable := range w.nodeProxy().Environment() {
		name, value, _ := strings.Cut(variable, "=")
		w.set(yamlx.String(value, w.proxyAt()), "instance", "environment", "default", name)
	}
	for _, gate := range slices.Sorted(maps.Keys(w.FeatureGates)) {
		w.set(plain(w.FeatureGates[gate], w.at("feature_gates."+gate)), "featureGates", gate)
	}
	return w.document()
}

func (w *writer) document() (*yamlx.Node, diag.Findings) {
	spec := w.root
	if len(spec.Pairs) == 0 {
		return nil, w.findings
	}
	w.root = &yamlx.Node{Kind: yamlx.Mapping, At: spec.At}
	w.set(yamlx.String(nodeconfig.APIVersion, spec.At), "apiVersion")
	w.set(yamlx.String(nodeconfig.Kind, spec.At), "kind")
	w.set(spec, "spec")
	// A bad label or taint would be reported again, and less exactly.
	if w.findings.HasErrors() {
		return w.root, w.findings
	}
	return w.root, append(w.findings, nodeconfig.Check(w.root)...)
}

func (w *writer) kubeletFlags() (flags []*yamlx.Node) {
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(w.Labels)) {
		labels = append(labels, key+"="+text(w.Labels[key]))
	}
	for _, taint := range w.Taints {
		taints = append(taints, strings.TrimSuffix(taint.Key+"="+text(taint.Value), "=")+":"+taint.Effect)
	}
	if len(labels) > 0 {
		flags = append(flags, yamlx.String("--node-labels="+strings.Join(labels, ","), w.at("labels")))
	}
	if len(taints) > 0 {
		flags = append(flags, yamlx.String("--register-with-taints="+strings.Join(taints, ","), w.at("taints")))
	}
	for i, flag := range w.Kubelet.Flags {
		flags = append(flags, yamlx.String(text(flag), w.at(fmt.Sprintf("kubelet.flags[%d]", i))))
	}
	return flags
}

// nodeProxy keeps the cluster's own services off the proxy, or says that it cannot.
func (w *writer) nodeProxy() plan.Proxy {
	mayBeRange := func(host plan.Value) bool { return host.Ref != "" || strings.Contains(host.Text, "/") }
	if w.Proxy.IsSet() && !w.Cluster.ServiceCIDR.IsSet() && !slices.ContainsFunc(w.Proxy.NoProxy, mayBeRange) {
		w.findings = append(w.findings, rule.ProxiedServices.At(w.proxyAt(), "add the cluster's service range, such as 10.100.0.0/16, and the VPC's to no_proxy",
			"eks.cluster gives no service range to add to no_proxy, so the node reaches the cluster's services through the proxy"))
	}
	proxy := plan.Proxy{HTTPS: plan.Value{Text: text(w.Proxy.HTTPS)}, HTTP: plan.Value{Text: text(w.Proxy.HTTP)}}
	for _, host := range append(slices.Clone(w.Proxy.NoProxy), w.Cluster.ServiceCIDR) {
		if host.IsSet() {
			proxy.NoProxy = append(proxy.NoProxy, plan.Value{Text: text(host)})
		}
	}
	return proxy
}

func (w *writer) proxyAt() diag.Position {
	if w.positions.Has("eks.proxy") {
		return w.at("proxy")
	}
	return w.positions.At("proxy")
}
