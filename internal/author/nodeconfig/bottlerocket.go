package nodeconfig

// BottlerocketNames has Bottlerocket's name for each field of the kubelet's config that it offers.
var BottlerocketNames = map[string]string{
	"allowedUnsafeSysctls": "allowed-unsafe-sysctls", "clusterDNS": "cluster-dns-ip", "clusterDomain": "cluster-domain",
	"containerLogMaxFiles": "container-log-max-files", "containerLogMaxSize": "container-log-max-size",
	"cpuManagerPolicy": "cpu-manager-policy", "topologyManagerPolicy": "topology-manager-policy", "topologyManagerScope": "topology-manager-scope",
	"evictionHard": "eviction-hard", "evictionSoft": "eviction-soft", "evictionSoftGracePeriod": "eviction-soft-grace-period",
	"evictionMaxPodGracePeriod": "eviction-max-pod-grace-period", "kubeReserved": "kube-reserved", "systemReserved": "system-reserved",
	"imageGCHighThresholdPercent": "image-gc-high-threshold-percent", "imageGCLowThresholdPercent": "image-gc-low-threshold-percent",
	"kubeAPIQPS": "kube-api-qps", "kubeAPIBurst": "kube-api-burst", "registryPullQPS": "registry-qps", "registryBurst": "registry-burst",
	"maxPods": "max-pods", "podPidsLimit": "pod-pids-limit",
	"shutdownGracePeriod": "shutdown-grace-period", "shutdownGracePeriodCriticalPods": "shutdown-grace-period-for-critical-pods",
}
