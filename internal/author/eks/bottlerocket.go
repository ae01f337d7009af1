package eks

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Node is what a Bottlerocket node takes from outside the eks block.
type Node struct {
	Launch nodeconfig.Launch
	// Parts are TOML documents, as ParseTOML gives them. The settings go on top.
	Parts          []*yamlx.Node
	AuthorizedKeys []string
	// Stack and Resource get the system's own signal.
	Stack, Resource plan.Value
}

const tomlPartHint = "remove it, or give Bottlerocket's own setting in a TOML file under parts"

// TOML is the whole user data of a Bottlerocket node. It signals if the spec or a part says so.
func (s Settings) TOML(positions yamlx.Positions, node Node) (userData []byte, signals bool, findings diag.Findings) {
	w := newWriter(s, positions)
	for _, part := range node.Parts {
		w.set(part)
	}
	for _, path := range []string{"kubelet.flags", "kubelet.max_pods_expression", "containerd", "feature_gates", "local_storage.mount_path", "local_storage.disabled_mounts", "cluster.outpost_id"} {
		if positions.Has("eks." + path) {
			w.fail(rule.UnsupportedOnNode, w.at(path), tomlPartHint, "Bottlerocket has no %s", path)
		}
	}
	if len(s.AfterJoin) > 0 {
		w.fail(rule.UnsupportedOnNode, w.at("after_join"), "put the work in a DaemonSet or a host container, or use the family "+AL2023, "Bottlerocket has no shell to run after_join")
	}
	w.setMirrors()
	w.setCluster()
	w.setKubelet()
	w.checkKubeletWhole()
	w.setLocalStorage()
	if proxy := w.nodeProxy(); proxy.IsSet() {
		https, _, direct := proxy.Settings()
		w.set(yamlx.String(https, w.proxyAt()), "settings", "network", "https-proxy")
		w.set(textList(w.proxyAt(), strings.Split(direct, ",")...), "settings", "network", "no-proxy")
	}
	if at := positions.At("ssh_authorized_keys"); len(node.AuthorizedKeys) > 0 {
		keys, _ := json.Marshal(node.AuthorizedKeys) // Strings cannot fail.
		w.set(plain(true, at), "settings", "host-containers", "admin", "enabled")
		w.set(yamlx.String(base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"ssh":{"authorized-keys":%s}}`, keys)), at), "settings", "host-containers", "admin", "user-data")
	}
	if at := positions.At("signal"); node.Stack.IsSet() {
		w.set(plain(true, at), "settings", "cloudformation", "should-signal")
		w.set(yamlx.String(text(node.Stack), at), "settings", "cloudformation", "stack-name")
		w.set(yamlx.String(text(node.Resource), at), "settings", "cloudformation", "logical-resource-id")
	}
	if w.checkLaunch(node.Launch); len(w.root.Pairs) == 0 {
		w.setKubernetes(&yamlx.Node{Kind: yamlx.Mapping})
	}
	return w.appendTable(nil, "", w.root), w.root.Get("settings").Get("cloudformation").Get("should-signal").IsTrue(), w.findings
}

func (w *writer) setKubernetes(value *yamlx.Node, path ...string) {
	w.set(value, append([]string{"settings", "kubernetes"}, path...)...)
}

func (w *writer) setCluster() {
	for _, field := range []struct {
		key, nodeadm, setting string
		value                 plan.Value
	}{
		{"name", "name", "cluster-name", w.Cluster.Name},
		{"endpoint", "apiServerEndpoint", "api-server", w.Cluster.Endpoint},
		{"certificate_authority", "certificateAuthority", "cluster-certificate", w.Cluster.CertificateAuthority},
		{"service_cidr", "cidr", "", w.Cluster.ServiceCIDR},
	} {
		value := optional(text(field.value), w.at("cluster."+field.key))
		if value == nil {
			continue
		}
		if w.findings = append(w.findings, nodeconfig.CheckCluster(field.nodeadm, value.Text, value.At)...); field.setting != "" {
			w.setKubernetes(value, field.setting)
		}
	}
	if w.Kubelet.Config.Get("clusterDNS") != nil || w.root.Get("settings").Get("kubernetes").Get("cluster-dns-ip") != nil {
		return
	}
	if w.Cluster.ServiceCIDR.Mark != "" {
		w.fail(rule.UnsupportedOnNode, w.at("cluster.service_cidr"), "write the range itself, or give eks.kubelet.config.clusterDNS too",
			"Bottlerocket takes the address of the cluster's DNS, which CloudFormation cannot work out from the range")
	}
	// EKS gives its DNS service the tenth address of the range.
	if services, err := netip.ParsePrefix(w.Cluster.ServiceCIDR.Text); err == nil {
		address := services.Masked().Addr()
		for range 10 {
			address = address.Next()
		}
		w.setKubernetes(yamlx.String(address.String(), w.at("cluster.service_cidr")), "cluster-dns-ip")
	}
}

func (w *writer) setKubelet() {
	if config := w.Kubelet.Config; config != nil {
		for _, pair := range config.Pairs {
			name, offered := nodeconfig.BottlerocketNames[pair.Key.Text]
			if !offered {
				w.fail(rule.UnsupportedOnNode, pair.Key.At, tomlPartHint, "liftoff knows no Bottlerocket setting for the kubelet's %q", pair.Key.Text)
				continue
			}
			value := withTextQuantities(pair.Value)
			w.findings = append(w.findings, nodeconfig.CheckKubeletField(pair.Key, value)...)
			if name == "cluster-dns-ip" && len(value.Items) == 1 {
				value = value.Items[0] // Karpenter takes no list.
			}
			w.setKubernetes(value, name)
		}
	}
	if w.MaxPods != nil {
		w.setKubernetes(plain(*w.MaxPods, w.at("max_pods")), "max-pods")
	}
	for _, key := range slices.Sorted(maps.Keys(w.Labels)) {
		w.setKubernetes(yamlx.String(text(w.Labels[key]), w.at("labels."+key)), "node-labels", key)
	}
	taints := map[string][]string{}
	for _, taint := range w.Taints {
		taints[taint.Key] = append(taints[taint.Key], text(taint.Value)+":"+taint.Effect)
	}
	for _, key := range slices.Sorted(maps.Keys(taints)) {
		w.setKubernetes(textList(w.at("taints"), taints[key]...), "node-taints", key)
	}
}

// checkKubeletWhole holds the spec's settings and the parts' against each other.
func (w *writer) checkKubeletWhole() {
	settings := map[string]*yamlx.Node{}
	for field, name := range nodeconfig.BottlerocketNames {
		settings[field] = w.root.Get("settings").Get("kubernetes").Get(name)
	}
	w.findings = append(w.findings, nodeconfig.CheckTogether(settings)...)
}

// withTextQuantities makes text even of cpu: 1.
func withTextQuantities(value *yamlx.Node) *yamlx.Node {
	changed := *value
	changed.Pairs = slices.Clone(value.Pairs)
	for i, pair := range value.Pairs {
		if quantity := pair.Value; quantity.Kind == yamlx.Scalar && quantity.Type() != yamlx.Null {
			changed.Pairs[i].Value = yamlx.String(quantity.Text, quantity.At)
		}
	}
	return &changed
}

func (w *writer) setLocalStorage() {
	switch at := w.at("local_storage.strategy"); w.LocalStorage.Strategy {
	case "":
	case "RAID0":
		command := []string{"settings", "bootstrap-commands", "000-local-storage"}
		w.set(list(
			textList(at, "apiclient", "ephemeral-storage", "init"),
			textList(at, "apiclient", "ephemeral-storage", "bind", "--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"),
		), append(command, "commands")...)
		w.set(yamlx.String("always", at), append(command, "mode")...)
		w.set(plain(true, at), append(command, "essential")...)
	default:
		w.fail(rule.UnsupportedOnNode, at, "use RAID0", "Bottlerocket has no storage strategy %q", w.LocalStorage.Strategy)
	}
}

// checkLaunch holds the merged settings against what the target adds or overwrites.
func (w *writer) checkLaunch(launch nodeconfig.Launch) {
	kubernetes := w.root.Get("settings").Get("kubernetes")
	if taints := kubernetes.Get("node-taints"); taints != nil && launch.Target == nodeconfig.Karpenter {
		w.fail(rule.UnsupportedOnNode, taints.At, "put the taints in the NodePool", "Karpenter overwrites a Bottlerocket node's taints")
	}
	if !launch.NeedsCluster() {
		return
	}
	for _, required := range [][2]string{{"cluster-name", "name"}, {"api-server", "endpoint"}, {"cluster-certificate", "certificate_authority"}} {
		if kubernetes.Get(required[0]) == nil {
			w.fail(rule.InvalidValue, w.at("cluster"), "give it, or name a file with the output of aws eks describe-cluster",
				"nothing else tells this node its cluster, so it needs eks.cluster.%s, or %s in a TOML part", required[1], required[0])
		}
	}
}
