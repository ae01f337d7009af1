package nodeconfig

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// shape is the type of a field, named as a message would name it.
type shape string

const (
	text     shape = "text"
	boolean  shape = "true or false"
	integer  shape = "a whole number"
	number   shape = "a number"
	duration shape = "a duration such as 30s"
	list     shape = "a list"
	mapping  shape = "a mapping"
	anything shape = "anything"
)

// field is what may stand under one key.
type field struct {
	shape shape
	// keys are the known keys of a mapping. If there are none, any key is taken.
	keys map[string]field
	// each describes a list's items, or the values of a mapping without keys.
	each *field
	// choices are the values that text may have, if it is not free.
	choices []string
}

func record(keys map[string]field) field { return field{shape: mapping, keys: keys} }
func listOf(item field) field            { return field{shape: list, each: &item} }
func mapOf(value field) field            { return field{shape: mapping, each: &value} }
func oneOf(choices ...string) field      { return field{shape: text, choices: choices} }

func (f field) names() []string { return slices.Sorted(maps.Keys(f.keys)) }

// The paths that have rules of their own.
const (
	kubeletConfigPath = "spec.kubelet.config"
	flagsPath         = "spec.kubelet.flags"
	containerdPath    = "spec.containerd.config"
	runtimeSpecPath   = "spec.containerd.baseRuntimeSpec"
	environmentPath   = "spec.instance.environment"
	gatesPath         = "spec.featureGates"
)

var documentField = sync.OnceValue(func() field {
	str, flag := field{shape: text}, field{shape: boolean}
	return record(map[string]field{
		"apiVersion": str, "kind": str, "metadata": {shape: mapping},
		"spec": record(map[string]field{
			"cluster": record(map[string]field{
				"name": str, "apiServerEndpoint": str, "certificateAuthority": str, "cidr": str, "enableOutpost": flag, "id": str,
			}),
			"kubelet":    record(map[string]field{"config": kubeletField(), "flags": listOf(str), "maxPodsExpression": str}),
			"containerd": record(map[string]field{"config": str, "baseRuntimeSpec": {shape: mapping}}),
			"instance": record(map[string]field{
				"localStorage": record(map[string]field{
					"strategy": oneOf("RAID0", "RAID10", "Mount"), "mountPath": str, "disabledMounts": listOf(oneOf("Containerd", "PodLogs", "SOCI")),
				}),
				"environment": mapOf(mapOf(str)),
				"network":     record(map[string]field{"nameservers": listOf(str), "domains": listOf(str)}),
			}),
			"featureGates": record(map[string]field{"InstanceIdNodeName": flag, "FastImagePull": flag}),
		}),
	})
})

func kubeletConfigField() field { return documentField().keys["spec"].keys["kubelet"].keys["config"] }

// firstRelease has the first AMI release that knows a recent path, or path=choice.
var firstRelease = map[string]string{
	"spec.instance.localStorage.strategy=RAID10":     "v20250228",
	"spec.instance.localStorage.mountPath":           "v20250620",
	"spec.instance.localStorage.disabledMounts":      "v20250620",
	"spec.featureGates.FastImagePull":                "v20250821",
	"spec.kubelet.maxPodsExpression":                 "v20251007",
	"spec.instance.environment":                      "v20251007",
	"spec.instance.network":                          "v20251217",
	"spec.instance.localStorage.disabledMounts=SOCI": "v20260120",
}

// kubeletField has the well-known keys of a KubeletConfiguration, which nodeadm passes on unread.
func kubeletField() field {
	str := field{shape: text}
	keys := map[string]field{
		"featureGates":       mapOf(field{shape: boolean}),
		"registerWithTaints": listOf(record(map[string]field{"key": str, "value": str, "effect": str, "timeAdded": {shape: anything}})),
	}
	add := func(f field, names string) {
		for name := range strings.FieldsSeq(names) {
			keys[name] = f
		}
	}
	add(str, `apiVersion kind address cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy containerLogMaxSize
		containerRuntimeEndpoint cpuManagerPolicy hairpinMode healthzBindAddress imageServiceEndpoint kubeReservedCgroup kubeletCgroups
		memoryManagerPolicy podCIDR podLogsDir providerID reservedSystemCPUs resolvConf staticPodPath staticPodURL systemCgroups
		systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerScope volumePluginDir`)
	add(field{shape: boolean}, `cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
		enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery failCgroupV1 failSwapOn
		kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains mergeDefaultEvictionSettings protectKernelDefaults
		registerNode rotateCertificates seccompDefault serializeImagePulls serverTLSBootstrap singleProcessOOMKill`)
	add(field{shape: integer}, `containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
		imageGCHighThresholdPercent imageGCLowThresholdPercent kubeAPIBurst kubeAPIQPS maxOpenFiles maxParallelImagePulls maxPods
		nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podPidsLimit podsPerCore port readOnlyPort registryBurst registryPullQPS`)
	add(field{shape: number}, `memoryThrottlingFactor`)
	add(field{shape: duration}, `containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
		fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency
		runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod`)
	add(listOf(str), `allowedUnsafeSysctls clusterDNS enforceNodeAllocatable tlsCipherSuites`)
	add(mapOf(str), `cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod kubeReserved qosReserved
		systemReserved topologyManagerPolicyOptions`)
	add(field{shape: mapping}, `authentication authorization crashLoopBackOff logging memorySwap tracing`)
	add(field{shape: list}, `reservedMemory shutdownGracePeriodByPodPriority`)
	return record(keys)
}

// homeOf names the places in a NodeConfig where a key belongs, and is "" if there are none.
func homeOf(key string) string {
	var homes []string
	var search func(f field, path string)
	search = func(f field, path string) {
		if _, found := f.keys[key]; found {
			homes = append(homes, path)
		}
		for name, inner := range f.keys {
			search(inner, path+"."+name)
		}
	}
	search(documentField().keys["spec"], "spec")
	slices.Sort(homes)
	return strings.Join(homes, " or ")
}
