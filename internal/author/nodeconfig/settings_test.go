package nodeconfig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func checkSpecs(specs ...string) diag.Findings {
	var findings diag.Findings
	for _, spec := range specs {
		_, found := Parse([]byte(head+"spec: {"+spec+"}\n"), yamlx.InFile("f"))
		findings = append(findings, found...)
	}
	merged, _ := mergeSpecs(specs...)
	return append(findings, CheckMerged(merged, Launch{}, diag.Position{})...)
}

func TestNodeSettings(t *testing.T) {
	config := func(text string) string { return "kubelet: {config: {" + text + "}}" }
	flags := func(entries ...string) string { return "kubelet: {flags: ['" + strings.Join(entries, "', '") + "']}" }
	containerd := func(text string) string { return `containerd: {config: "` + text + `"}` }
	const (
		invalid, unknown = "invalid-node-config", "unknown-kubelet-flag"
		v2, v3           = `[plugins.'io.containerd.grpc.v1.cri'.registry`, `[plugins.'io.containerd.cri.v1.images'.registry`
		mirror           = `.mirrors.'docker.io']\nendpoint = ['https://m.example']\n`
	)
	for _, c := range []struct {
		specs      []string
		want, says string
	}{
		{[]string{flags("--max-pods", "20", "--max_pods=20 -v=2", "--fail-swap-on --v 2", "--"+ref.Unknown, "--node-ip=${IP}")}, "", ""},
		{[]string{flags("--max-pod=20")}, unknown, "--max-pods?"},
		{[]string{flags("--maxPods=20")}, unknown, "--max-pods?"},
		{[]string{flags("--v=2 --container-runtime remote")}, unknown, "removed"},
		{[]string{flags("--shutdown-grace-period=30s")}, unknown, "shutdownGracePeriod"},
		{[]string{flags("--pod-infra-container-image=a")}, unknown + "?", "1.35"},
		{[]string{flags("--something-new")}, unknown + "?", "--help"},

		{[]string{config("evictionHard: {memory.available: 1.5Gi, nodefs.inodesFree: 5%, pid.available: '1000', imagefs.available: 0%}")}, "", ""},
		{[]string{config("evictionHard: {memory.available: " + ref.Unknown + "}, evictionMinimumReclaim: {nodefs.available: 0Mi}")}, "", ""},
		{[]string{config("evictionHard: {memory.availble: 1Gi}")}, invalid, "memory.available"},
		{[]string{config("evictionHard: {nodefs.inodesfree: 5%}")}, invalid, "nodefs.inodesFree"},
		{[]string{config("evictionHard: {nodefs.available: '<10%'}")}, invalid, "percentage"},
		{[]string{config("evictionHard: {nodefs.available: 110%}")}, invalid, "percentage"},
		{[]string{config("evictionHard: {memory.available: 0Mi}")}, invalid, "0%"},
		{[]string{flags(`--eviction-hard="memory.available<1Gi,nodefs.available<10%"`)}, "", ""},
		{[]string{flags("--eviction-hard", "memory.free<1Gi")}, invalid, "signal"},
		{[]string{flags("--eviction-hard=memory.available=1Gi")}, invalid, "NAME<VALUE"},
		{[]string{config("evictionSoft: {memory.available: 1Gi}")}, invalid + "?", "grace period"},
		{[]string{config("evictionSoft: {memory.available: 1Gi}"), flags("--eviction-soft-grace-period=memory.available=1m30s")}, "", ""},
		{[]string{config("evictionSoftGracePeriod: {memory.available: '90'}")}, invalid, "30s"},

		{[]string{config("kubeReserved: {cpu: 250m, memory: 1G, ephemeral-storage: 1e9, pid: '100'}, containerLogMaxSize: 50Mi")}, invalid, "must be text"},
		{[]string{config("kubeReserved: {cpu: '0.5', memory: 1G, ephemeral-storage: '1e9', pid: '100'}, containerLogMaxSize: 50Mi")}, "", ""},
		{[]string{config("kubeReserved: {memory: 1GB}")}, invalid, "write 1Gi"},
		{[]string{config("containerLogMaxSize: 50mb")}, invalid, "write 50Mi"},
		{[]string{config("systemReserved: {memory: 500m}")}, invalid + "?", "write 500Mi"},
		{[]string{config("systemReserved: {ephemeralStorage: 1Gi}")}, invalid, "ephemeral-storage"},
		{[]string{flags("--kube-reserved=cpu=1,memory=1GiB")}, invalid, "write 1Gi"},
		{[]string{flags("--kube-reserved=" + ref.Unknown)}, "", ""},

		{[]string{config("imageGCHighThresholdPercent: 70, imageGCLowThresholdPercent: 75")}, invalid, "75, is not below"},
		{[]string{config("imageGCHighThresholdPercent: 70"), flags("--image-gc-low-threshold=70")}, invalid, "70, is not below"},
		{[]string{config("imageGCHighThresholdPercent: 70"), config("imageGCLowThresholdPercent: 50")}, "", ""},
		{[]string{config("imageGCHighThresholdPercent: 70, imageGCLowThresholdPercent: 75"), flags("--image-gc-high-threshold 90")}, "", ""},
		{[]string{config("imageGCHighThresholdPercent: 70, imageGCLowThresholdPercent: " + ref.Unknown)}, "", ""},
		{[]string{config("imageGCHighThresholdPercent: 70")}, invalid + "?", "from 80"},
		{[]string{config("imageGCLowThresholdPercent: 90")}, invalid + "?", "from 85"},
		{[]string{config("imageGCHighThresholdPercent: 101")}, invalid, "0 to 100"},

		{[]string{containerd(v2 + mirror)}, invalid, "hosts.toml"},
		{[]string{containerd(v3 + mirror)}, invalid, "hosts.toml"},
		{[]string{containerd(v2 + mirror), containerd(v2 + `]\nconfig_path = ''`)}, "", ""},
		{[]string{containerd(v2 + `.mirrors]`)}, "", ""},
	} {
		if got := checkSpecs(c.specs...); brief(got) != c.want || !strings.Contains(got.String(), c.says) {
			t.Errorf("%s: want %q saying %q, got\n%s", c.specs, c.want, c.says, got)
		}
	}
}

// kubelet runs the real one, which --help and --version end once it has read its flags.
func kubelet(t *testing.T, args ...string) (output string, accepted bool) {
	t.Helper()
	if testing.Short() {
		t.Skip("the real kubelet is slow to start")
	}
	home, _ := os.UserHomeDir()
	program := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", "kubernetes", "bin", "kubelet")
	if _, err := os.Stat(program); err != nil {
		guesttest.Skip(t, "kubelet is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	printed, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	return string(printed), err == nil
}

func TestFlagsAgreeWithKubelet(t *testing.T) {
	help, _ := kubelet(t, "--help")
	listed := regexp.MustCompile(`(?m)^ +(?:-., )?--([\w-]+)`).FindAllStringSubmatch(help, -1)
	if len(listed) < 100 {
		t.Fatalf("too few flags in:\n%s", help)
	}
	for _, flag := range listed {
		if got := checkFlagName(flagUse{name: flag[1]}); got.HasErrors() {
			t.Errorf("kubelet has --%s:\n%s", flag[1], got)
		}
	}
	for name := range flagFields {
		if !slices.ContainsFunc(listed, func(flag []string) bool { return flag[1] == name }) {
			t.Errorf("kubelet has no --%s", name)
		}
	}
	for name := range strings.FieldsSeq(goneFlags) {
		if output, _ := kubelet(t, "--version", "--"+name+"=1"); !strings.Contains(output, "unknown flag") {
			t.Errorf("kubelet still has --%s: %.200s", name, output)
		}
	}
}

func TestQuantitiesAgreeWithKubelet(t *testing.T) {
	for amount := range strings.FieldsSeq("1 1.5Gi .5G 1. +1k 1K 1Ki 1ki 1GB 1gi 1g 100m 1e3 1E3 1E 1Ei 1e 1e-3 1.2.3 1,5Gi 10% Gi 1n 1u 0x10 1_000") {
		// This flag takes a quantity, and reads it with the parser that reservations go through.
		_, accepted := kubelet(t, "--version", "--log-text-info-buffer-size="+amount)
		if got := checkAmount("memory", yamlx.String(amount, diag.Position{}), false); got.HasErrors() == accepted {
			t.Errorf("%s: kubelet accepts it: %t, and the findings are:\n%s", amount, accepted, got)
		}
	}
}
