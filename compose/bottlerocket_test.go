package compose_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
)

func tomlSettings(t *testing.T, text []byte) settings {
	t.Helper()
	var document any
	if err := toml.Unmarshal(text, &document); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	encoded, _ := json.Marshal(document)
	flat := settings{}
	flat.flatten("", encoded)
	return flat
}

func TestBottlerocketGetsTheSameSettings(t *testing.T) {
	key := "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)
	folder := fstest.MapFS{"own.toml": {Data: []byte("\ufeff[settings.kubernetes.node-labels]\r\nown = 'yes'\r\n")}}
	got := tomlSettings(t, mustBuildNode(t, folder, signals+"parts: [own.toml]\nssh_authorized_keys: ["+key+`]
eks:
  family: bottlerocket
  `+cluster+`
  labels: {example.com/tier: 1}
  taints: [{key: a, value: b, effect: NoSchedule}, {key: a, effect: NoExecute}]
  max_pods: 58
  kubelet: {config: {kubeReserved: {cpu: 1}, podPidsLimit: 99}}
  local_storage: {strategy: RAID0}
  proxy: {https: "http://proxy:3128"}
`))
	for path, want := range (settings{
		"kubernetes/cluster-name": `"123"`, "kubernetes/api-server": `"https://api.example"`, "kubernetes/cluster-certificate": `"` + authority + `"`,
		"kubernetes/cluster-dns-ip": `"10.100.0.10"`, "kubernetes/max-pods": "58", "kubernetes/pod-pids-limit": "99", "kubernetes/kube-reserved/cpu": `"1"`,
		"kubernetes/node-labels/own": `"yes"`, "kubernetes/node-labels/example.com/tier": `"1"`, "kubernetes/node-taints/a": quoted("b:NoSchedule", ":NoExecute"),
		"cloudformation/should-signal": "true", "cloudformation/stack-name": `"web"`, "cloudformation/logical-resource-id": `"Group"`,
		"network/https-proxy": `"http://proxy:3128"`, "bootstrap-commands/000-local-storage/essential": "true",
		"host-containers/admin/user-data": `"` + base64.StdEncoding.EncodeToString([]byte(`{"ssh":{"authorized-keys":["`+key+`"]}}`)) + `"`,
	}) {
		if got["settings/"+path] != want {
			t.Errorf("%s is %s, want %s", path, got["settings/"+path], want)
		}
	}
}

const bottlerocketSpec = "target: karpenter\nparts: [own.toml]\neks: {family: bottlerocket}"

func TestTOMLPartsKeepTheirText(t *testing.T) {
	for seed := range 200 {
		type table map[string][]string
		part, err := toml.Marshal(map[string]map[string]table{"settings": {"motd": {rapid.StringN(1, 8, -1).Example(seed): {awkwardText.Example(seed)}}}})
		if err != nil {
			t.Fatal(err)
		}
		got := tomlSettings(t, mustBuildNode(t, fstest.MapFS{"own.toml": {Data: part}}, bottlerocketSpec))
		for path, want := range tomlSettings(t, part) {
			if got[path] != want || len(got) != 1 {
				t.Fatalf("%s became %q", part, got)
			}
		}
	}
}

func FuzzBottlerocketPart(f *testing.F) {
	f.Add([]byte("[settings.kernel]\na = [1, {b = 'c'}]\n"))
	f.Fuzz(func(t *testing.T, part []byte) {
		if built, _ := compose.Spec(specFile(bottlerocketSpec), fstest.MapFS{"own.toml": {Data: part}}, compose.Options{}); built != nil {
			tomlSettings(t, built)
		}
	})
}

func TestBottlerocketKubeletSettingsAreCheckedTogether(t *testing.T) {
	folder := fstest.MapFS{"own.toml": {Data: []byte("[settings.kubernetes]\nimage-gc-high-threshold-percent = 70\n")}}
	for config, says := range map[string]string{
		"imageGCLowThresholdPercent: 50":                              "",
		"imageGCLowThresholdPercent: 75":                              "75, is not below the high one, 70",
		"imageGCLowThresholdPercent: 50, kubeReserved: {memory: 1GB}": "write 1Gi",
	} {
		spec := "target: karpenter\nparts: [own.toml]\neks: {family: bottlerocket, kubelet: {config: {" + config + "}}}"
		_, findings := compose.Spec(specFile(spec), folder, compose.Options{})
		if (len(findings) == 0) != (says == "") || !strings.Contains(findings.String(), says) {
			t.Errorf("%s: want %q, got\n%s", config, says, findings)
		}
	}
}
