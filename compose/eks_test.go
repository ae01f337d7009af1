package compose_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

const pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

var (
	authority = base64.StdEncoding.EncodeToString([]byte(pem))
	// cluster is the eks block's key, and dumpedCluster what nodeadm makes of it.
	cluster       = fmt.Sprintf(`cluster: {name: "123", endpoint: "https://api.example", certificate_authority: %s, service_cidr: 10.100.0.0/16}`, authority)
	dumpedCluster = fmt.Sprintf(`{"name":"123","apiServerEndpoint":"https://api.example","certificateAuthority":%q,"cidr":"10.100.0.0/16"}`, authority)
)

// settings maps a path under spec to the JSON of its value.
type settings map[string]string

func (s settings) flatten(path string, value json.RawMessage) {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		s[path] = string(value)
	}
	for key, member := range members {
		s.flatten(strings.TrimPrefix(path+"/"+key, "/"), member)
	}
}

// wantNodeSettings adds the platform's NodeConfig where there is one, and asks nodeadm.
func wantNodeSettings(t *testing.T, target string, built []byte, want settings) {
	t.Helper()
	if target != compose.TargetEKSSelfManaged {
		platform := mime.Part{Type: mime.TypeNodeConfig, Body: []byte(`{"apiVersion":"node.eks.aws/v1alpha1","kind":"NodeConfig","spec":{"cluster":` + dumpedCluster + "}}")}
		closing := bytes.LastIndex(built, []byte("\n--"))
		built = fmt.Appendf(slices.Clone(built[:len(built)-3]), "\nContent-Type: %s\n\n%s%s", platform.Type, platform.Body, built[closing:])
	}
	dumped, err := oracle.Nodeadm(t, built)
	var document struct{ Spec json.RawMessage }
	if err != nil || json.Unmarshal(dumped, &document) != nil {
		t.Fatalf("%v\n%s", err, built)
	}
	got, all := settings{}, settings{}
	got.flatten("", document.Spec)
	all.flatten("cluster", json.RawMessage(dumpedCluster))
	for path, value := range want {
		all.flatten(path, json.RawMessage(value))
	}
	if !maps.Equal(got, all) {
		t.Errorf("nodeadm has %q\nwant %q\nfrom %s", got, all, built)
	}
}

func quoted(values ...string) string {
	encoded, _ := json.Marshal(values)
	return string(encoded)
}

// nodeSpec draws a spec, and says what it means without any of the product's code.
func nodeSpec(t *rapid.T, target string) (string, settings) {
	spec, want := "target: "+target+"\neks:\n  family: AL2023\n", settings{}
	var flags []string
	maybe := func(line string, meaning settings, flag ...string) {
		if rapid.Bool().Draw(t, line) {
			spec, flags = spec+"  "+line+"\n", append(flags, flag...)
			maps.Copy(want, meaning)
		}
	}
	word := rapid.SampledFrom([]string{"web", "yes", "n", "123", "0644", "1e3", "null", "a.b_c"}).Draw(t, "word")
	text := rapid.SampledFrom([]string{"한글 🚀", `a: "b" #c`, "--//", "on", "1:30", "a\n--BOUNDARY\n"}).Draw(t, "text")
	literal := strings.Trim(quoted(text), "[]")
	maybe("labels: {tier: "+word+", example.com/empty: ''}", nil, "--node-labels=example.com/empty=,tier="+word)
	if target == compose.TargetEKSSelfManaged {
		spec += "  " + cluster + "\n"
		maybe("taints: [{key: a, value: "+word+", effect: NoSchedule}, {key: b, effect: NoExecute}]", nil, "--register-with-taints=a="+word+":NoSchedule,b:NoExecute")
	}
	maybe("max_pods: 58", settings{"kubelet/config/maxPods": "58"})
	maybe("kubelet: {flags: [--v=2], config: {serializeImagePulls: no, evictionHard: {memory.available: 5%}}}",
		settings{"kubelet/config": `{"serializeImagePulls":false,"evictionHard":{"memory.available":"5%"}}`}, "--v=2")
	maybe(`containerd: {config: "[debug]\nlevel = 'info'\n", base_runtime_spec: {process: {env: [`+literal+`]}}}`,
		settings{"containerd": `{"config":"[debug]\nlevel = 'info'\n","baseRuntimeSpec":{"process":{"env":[` + literal + `]}}}`})
	maybe("local_storage: {strategy: RAID0, mount_path: /data, disabled_mounts: [PodLogs]}",
		settings{"instance/localStorage": `{"strategy":"RAID0","mountPath":"/data","disabledMounts":["PodLogs"]}`})
	maybe("feature_gates: {InstanceIdNodeName: true, FastImagePull: false}", settings{"featureGates": `{"InstanceIdNodeName":true,"FastImagePull":false}`})
	if len(flags) > 0 {
		want["kubelet/flags"] = quoted(flags...)
	}
	if rapid.Bool().Draw(t, "parts") {
		spec += `parts: [{content: "#!/bin/sh\necho 한글\n"}, {content: "#cloud-config\nruncmd: [a]"}]` + "\n"
	}
	if rapid.Bool().Draw(t, "plan") {
		spec += signals
	}
	return spec, want
}

func mustBuildNode(t *testing.T, folder fstest.MapFS, body string) []byte {
	t.Helper()
	built, findings := compose.Spec(specFile(body), folder, compose.Options{})
	if built == nil {
		t.Fatalf("%s\n%s", body, findings)
	}
	return built
}

func TestRealNodeadmReadsTheIntendedSettings(t *testing.T) {
	for _, target := range compose.Targets()[1:] {
		t.Run(target, func(t *testing.T) {
			for seed := range 15 {
				var want settings
				spec := rapid.Custom(func(t *rapid.T) (spec string) {
					spec, want = nodeSpec(t, target)
					return spec
				}).Example(seed)
				wantNodeSettings(t, target, mustBuildNode(t, nil, spec), want)
			}
		})
	}
}

func TestPartsClusterFileAndProxyReachNodeadm(t *testing.T) {
	const header = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	folder := fstest.MapFS{
		"a.yaml": {Data: []byte(header + "spec: {kubelet: {flags: [--v=1], config: {maxPods: 9, clusterDomain: a.local}}}")},
		"b.yaml": {Data: []byte("\ufeff" + strings.ReplaceAll(header, "\n", "\r\n") + "spec: {kubelet: {flags: [--v=2]}}")},
		"cluster.json": {Data: fmt.Appendf(nil, `{"cluster": {"name": "123", "endpoint": "https://api.example", "certificateAuthority": {"data": %q},
			"kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.100.0.0/16"}}}`, authority)},
	}
	built := mustBuildNode(t, folder, "parts: [a.yaml, b.yaml]\nproxy: {https: 'http://proxy:3128', no_proxy: [.internal]}\neks: {proxy: {no_proxy: [.own]}, cluster: cluster.json, max_pods: 58}")
	want := settings{"kubelet": `{"flags":["--v=1","--v=2"],"config":{"maxPods":58,"clusterDomain":"a.local"}}`}
	for name, value := range map[string]string{
		"http_proxy": "http://proxy:3128", "https_proxy": "http://proxy:3128",
		"no_proxy": "localhost,127.0.0.1,::1,169.254.169.254,fd00:ec2::254,.internal,.own,10.100.0.0/16",
	} {
		want["instance/environment/default/"+name], want["instance/environment/default/"+strings.ToUpper(name)] = `"`+value+`"`, `"`+value+`"`
	}
	wantNodeSettings(t, compose.TargetEKSSelfManaged, built, want)
}

func TestNodeMistakes(t *testing.T) {
	const managed, rocket = "target: eks-managed\n", "target: eks-managed\neks:\n  family: bottlerocket\n"
	large := fstest.MapFS{
		"14k.sh":      {Data: []byte(script + strings.Repeat("# filler\n", 1550))},
		"comma.json":  {Data: []byte("{\n\"name\": \"a\",\n}")},
		"proxy.env":   {Data: []byte("A=b\nhttps_proxy=http://proxy\n")},
		"own.toml":    {Data: []byte("[settings.kubernetes]\nmax-pods = '20'\n")},
		"cluster.txt": {Data: []byte(`{"cluster": {"name": "a", "status": "CREATING"}}`)},
	}
	for body, want := range map[string]string{
		managed:                                   "",
		managed + "parts: [14k.sh]":               "error: the user data is 14",
		managed + "eks: {custom_image: true}":     "error: the node cannot join without the cluster's name",
		managed + "eks: {" + cluster + "}":        "warning: EKS adds the cluster's details itself",
		"target: eks-self-managed":                "error: the node cannot join",
		"eks: {labels: {a: b}}":                   "error: the node cannot join",
		"eks: {cluster: cluster.txt}":             "cluster.txt: error: the cluster has no endpoint",
		"target: eks-manged":                      "error: cannot build for the target \"eks-manged\" [unknown-target]\n  hint: did you mean \"eks-managed\"?",
		managed + "eks: {family: al2}":            `error: "al2" is not a family`,
		managed + "eks: {max_pods: 0}":            "error: max_pods must be at least 1",
		managed + "eks: {labels: {a: 'b,c=d'}}":   "spec.yaml:3:19: error",
		managed + signals:                         "warning: SUCCESS will mean that the kubelet has started",
		managed + "eks: {kubelet: {config: [a]}}": "error: eks.kubelet.config must be a mapping",

		managed + "parts: [14k.sh]\neks: {custom_image: true, " + cluster + "}": "",
		managed + "eks:\n  labels:\n    node-role.kubernetes.io/web: a":         "spec.yaml:5:34: error",
		managed + "eks: {kubelet: {config: {clusterDomain: {ref: A}}}}":         "error: this cannot be a reference",
		"target: karpenter\neks: {taints: [{key: a, effect: NoSchedule}]}":      "error: these taints erase",
		"eks: {cluster: comma.json}":                                            "comma.json:3: error: it is not the JSON of a cluster",
		managed + "eks: {proxy: {no_proxy: [a]}}":                               "error: eks.proxy names no proxy",
		managed + "parts: [own.toml]":                                           "own.toml:1: error: these are Bottlerocket's settings",
		managed + "files: [{source: proxy.env, path: /etc/environment}]":        "proxy.env:2: warning: this proxy is set after",

		rocket + "parts: [own.toml]":                    "own.toml:2: error: Bottlerocket refuses this type of value for max-pods",
		rocket + "parts: [{content: '[kubernetes]'}]":   "error: Bottlerocket reads only the table settings",
		rocket + "  kubelet: {config: {maxPods: many}}": "error: spec.kubelet.config.maxPods must be a whole number",
		rocket + "  cluster: {outpost_id: a}":           "error: Bottlerocket has no cluster.outpost_id",
		rocket:                                          "",
		rocket + "parts: [14k.sh]":                      "14k.sh:1: error: Bottlerocket takes only TOML, and cannot run",
		rocket + "parts: [cluster.txt]":                 "error: Bottlerocket takes only TOML, and this is not",
		rocket + "steps: [{name: a, run: b}]":           "error: steps needs cloud-init or the agent",
		rocket + "signal: {lifecycle_hook: a}":          "error: signal.lifecycle_hook needs",
		rocket + "  kubelet: {flags: [--v=2]}":          "error: Bottlerocket has no kubelet.flags",
		rocket + "  kubelet: {config: {address: a}}":    "error: liftoff knows no Bottlerocket setting",
		rocket + "  custom_image: true":                 "error: nothing else tells this node its cluster",
	} {
		expectFinding(t, large, body, want)
	}
}

func TestEKSExamples(t *testing.T) {
	values := map[string]string{
		"PublicKey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43), "AWS::StackId": "web",
		"Cluster": "123", "Cluster.Endpoint": "https://api.example", "Cluster.CertificateAuthorityData": pem,
	}
	for name, want := range map[string]settings{
		"managed-ssh": {"kubelet": `{"flags":["--node-labels=tier=web"],"config":{"shutdownGracePeriod":"30s"}}`},
		"karpenter":   {"containerd/config": `"[plugins.\"io.containerd.grpc.v1.cri\".containerd]\ndiscard_unpacked_layers = false\n"`},
		"self-managed": {
			"kubelet/flags": quoted("--node-labels=tier=batch", "--register-with-taints=dedicated=batch:NoSchedule"), "instance/localStorage/strategy": `"RAID0"`,
		},
		"bottlerocket": nil,
	} {
		folder := filepath.Join("../examples", "eks-"+name)
		data, _ := os.ReadFile(filepath.Join(folder, "liftoff.yaml"))
		set := maps.Clone(values)
		maps.DeleteFunc(set, func(name, _ string) bool { return !bytes.Contains(data, []byte(name)) })
		built, findings := compose.Spec(compose.File{Name: name, Data: data}, os.DirFS(folder), compose.Options{Set: set})
		switch {
		case len(findings) > 0:
			t.Errorf("%s", findings)
		case want != nil:
			wantNodeSettings(t, "eks-"+name, built, want)
		}
		golden(t, "eks-"+name, built)
	}
}
