package nodeconfig

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// kubeletFlags are those of kubelet 1.34, which a test compares with the real one.
const kubeletFlags = `
	address allowed-unsafe-sysctls anonymous-auth application-metrics-count-limit authentication-token-webhook
	authentication-token-webhook-cache-ttl authorization-mode authorization-webhook-cache-authorized-ttl
	authorization-webhook-cache-unauthorized-ttl boot-id-file bootstrap-kubeconfig cert-dir cgroup-driver cgroup-root cgroups-per-qos
	client-ca-file cloud-provider cluster-dns cluster-domain config config-dir container-hints container-log-max-files container-log-max-size
	container-runtime-endpoint containerd containerd-namespace contention-profiling cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy
	cpu-manager-policy-options cpu-manager-reconcile-period enable-controller-attach-detach enable-debugging-handlers enable-load-reader
	enable-server enforce-node-allocatable event-burst event-qps event-storage-age-limit event-storage-event-limit eviction-hard
	eviction-max-pod-grace-period eviction-minimum-reclaim eviction-pressure-transition-period eviction-soft eviction-soft-grace-period
	exit-on-lock-contention experimental-allocatable-ignore-eviction experimental-mounter-path fail-cgroupv1 fail-swap-on feature-gates
	file-check-frequency global-housekeeping-interval hairpin-mode healthz-bind-address healthz-port help hostname-override
	housekeeping-interval http-check-frequency image-credential-provider-bin-dir image-credential-provider-config image-gc-high-threshold
	image-gc-low-threshold image-service-endpoint kernel-memcg-notification kube-api-burst kube-api-content-type kube-api-qps kube-reserved
	kube-reserved-cgroup kubeconfig kubelet-cgroups local-storage-capacity-isolation lock-file log-cadvisor-usage log-flush-frequency
	log-json-info-buffer-size log-json-split-stream log-text-info-buffer-size log-text-split-stream logging-format machine-id-file
	make-iptables-util-chains manifest-url manifest-url-header max-open-files max-pods maximum-dead-containers
	maximum-dead-containers-per-container memory-manager-policy minimum-container-ttl-duration minimum-image-ttl-duration node-ip node-labels
	node-status-max-images node-status-update-frequency oom-score-adj pod-cidr pod-infra-container-image pod-manifest-path pod-max-pids
	pods-per-core port protect-kernel-defaults provider-id qos-reserved read-only-port register-node register-with-taints registry-burst
	registry-qps reserved-cpus reserved-memory resolv-conf root-dir rotate-certificates rotate-server-certificates runonce runtime-cgroups
	runtime-request-timeout seccomp-default serialize-image-pulls storage-driver-buffer-duration storage-driver-db storage-driver-host
	storage-driver-password storage-driver-secure storage-driver-table storage-driver-user streaming-connection-idle-timeout sync-frequency
	system-cgroups system-reserved system-reserved-cgroup tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file
	topology-manager-policy topology-manager-policy-options topology-manager-scope v version vmodule volume-plugin-dir volume-stats-agg-period`

// goneFlags are in no kubelet that EKS still runs.
const goneFlags = `
	add-dir-header allow-privileged alsologtostderr azure-container-registry-config cadvisor-port cni-bin-dir cni-cache-dir cni-conf-dir
	container-runtime docker-endpoint dynamic-config-dir experimental-kernel-memcg-notification image-pull-progress-deadline
	iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes log-backtrace-at log-dir log-file log-file-max-size logtostderr
	master-service-namespace network-plugin network-plugin-mtu non-masquerade-cidr one-output skip-headers skip-log-headers stderrthreshold`

// shortName is the length up to which a name is near some flag by chance.
const shortName = 3

// leavingFlags has the first kubelet without each flag that a cluster's version may still have.
var leavingFlags = map[string]string{"cloud-config": "1.34", "register-schedulable": "1.34", "pod-infra-container-image": "1.35"}

// flagFields has the field of kubelet's config that each flag with checked values replaces.
var flagFields = map[string]string{
	"eviction-hard": evictionHard, "eviction-soft": evictionSoft, "eviction-soft-grace-period": gracePeriods, "eviction-minimum-reclaim": minimumReclaim,
	"kube-reserved": kubeReserved, "system-reserved": systemReserved, "container-log-max-size": logSize,
	"image-gc-high-threshold": highThreshold, "image-gc-low-threshold": lowThreshold,
}

// flagUse is one --name on kubelet's command line, with what follows its = or else the next word.
type flagUse struct {
	name, value string
	at          diag.Position
}

var unquote = strings.NewReplacer(`"`, "", "'", "", `\`, "")

// readFlags splits the entries as kubelet gets them. nodeadm joins them with spaces, so
// one may hold several flags, or only the value of the one before.
func readFlags(flags *yamlx.Node) []flagUse {
	var uses []flagUse
	awaitsValue := false
	for _, entry := range flags.List() {
		for word := range strings.FieldsSeq(unquote.Replace(textOf(entry))) {
			flag, isFlag := strings.CutPrefix(word, "--")
			name, value, joined := strings.Cut(flag, "=")
			if isFlag && name != "" {
				// kubelet takes an underscore for a dash.
				uses = append(uses, flagUse{strings.ReplaceAll(name, "_", "-"), value, entry.At})
			} else if awaitsValue {
				uses[len(uses)-1].value, uses[len(uses)-1].at = word, entry.At
			}
			awaitsValue = isFlag && name != "" && !joined
		}
	}
	return uses
}

// flagUses gives each use of one flag.
func flagUses(flags *yamlx.Node, name string) []flagUse {
	return slices.DeleteFunc(readFlags(flags), func(use flagUse) bool { return use.name != name || use.value == "" })
}

// isOpen is true of text that something has yet to fill in.
func isOpen(text string) bool { return ref.In(text) || strings.ContainsAny(text, "${`") }

func checkFlagName(use flagUse) diag.Findings {
	known := strings.Fields(kubeletFlags)
	finding := func(broken rule.Rule, hint, format string) diag.Findings {
		return diag.Findings{broken.At(use.at, hint, format, "--"+use.name)}
	}
	const absent = "kubelet has no flag %.60s, and exits on it"
	switch {
	case leavingFlags[use.name] != "":
		return finding(rule.UnknownKubeletFlag.AsWarning(), "remove it", "from version "+leavingFlags[use.name]+", "+absent)
	case isOpen(use.name) || slices.Contains(known, use.name):
		return nil
	case slices.Contains(strings.Fields(goneFlags), use.name):
		return finding(rule.UnknownKubeletFlag, "remove it", "the flag %s was removed from kubelet, which exits on it")
	}
	if meant := wording.Closest(use.name, known); meant != "" && len(use.name) > shortName {
		return finding(rule.UnknownKubeletFlag, "did you mean --"+meant+"?", absent)
	}
	for _, field := range kubeletConfigField().names() {
		if strings.EqualFold(field, strings.ReplaceAll(use.name, "-", "")) {
			return finding(rule.UnknownKubeletFlag, "set "+field+" in kubelet's config instead", absent)
		}
	}
	return finding(rule.UnknownKubeletFlag.AsWarning(), "look for it in kubelet --help", "liftoff knows no kubelet flag %.60s, and kubelet exits on one that it lacks")
}

// settingsOf is the config that kubelet ends up with: a flag replaces its field whole,
// and the entries of a repeated flag add up.
func settingsOf(config *yamlx.Node, uses []flagUse) (settings map[string]*yamlx.Node, findings diag.Findings) {
	settings = map[string]*yamlx.Node{}
	for _, use := range uses {
		field, separator := flagFields[use.name], "="
		switch field {
		case "":
			continue
		case logSize, highThreshold, lowThreshold:
			settings[field] = yamlx.String(use.value, use.at)
			continue
		case evictionHard, evictionSoft:
			separator = "<"
		}
		if settings[field] == nil {
			settings[field] = &yamlx.Node{Kind: yamlx.Mapping, At: use.at}
		}
		for _, entry := range commaList(use.value) {
			key, value, isPair := strings.Cut(entry, separator)
			if !isPair && !isOpen(entry) {
				findings = append(findings, rule.InvalidNodeConfig.At(use.at, "write NAME"+separator+"VALUE", "kubelet cannot read %.60q in --%s, and exits", entry, use.name))
				continue
			}
			settings[field].Pairs = append(settings[field].Pairs, yamlx.Pair{Key: yamlx.String(key, use.at), Value: yamlx.String(value, use.at)})
		}
	}
	for _, field := range flagFields {
		if value := config.Get(field); settings[field] == nil && !value.IsNull() {
			settings[field] = value
		}
	}
	return settings, findings
}

func checkFlags(flags *yamlx.Node) diag.Findings {
	uses := readFlags(flags)
	settings, findings := settingsOf(nil, uses)
	for _, use := range uses {
		findings = append(findings, checkFlagName(use)...)
		if field := flagFields[use.name]; settings[field] != nil {
			findings = append(findings, CheckSetting(field, settings[field])...)
			delete(settings, field)
		}
	}
	return findings
}
