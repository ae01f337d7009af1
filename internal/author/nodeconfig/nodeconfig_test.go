package nodeconfig

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const head = "apiVersion: " + APIVersion + "\nkind: NodeConfig\n"

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var authority = encode("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")

// brief lists errors by rule, warnings with a question mark and notes with a full stop.
func brief(findings diag.Findings) string {
	var rules []string
	for _, f := range findings {
		rules = append(rules, f.Rule+map[diag.Severity]string{diag.Warning: "?", diag.Note: "."}[f.Severity])
	}
	return strings.Join(rules, " ")
}

func TestSpecMistakes(t *testing.T) {
	for spec, want := range map[string]string{
		"cluster: {name: a_B-1, cidr: 'fd00::/108', certificateAuthority: " + authority + "}": "",
		"cluster: {cidr: " + ref.Unknown + ", certificateAuthority: " + ref.Unknown + "}":     "",
		"cluster: {certificateAuthority: " + encode(authority) + "}":                          "invalid-cluster",

		"cluster: {cidr: 10.100.0.0}":                         "invalid-cluster",
		"cluster: {name: 'arn:aws:eks:cluster/a'}":            "invalid-cluster",
		"cluster: {name: 123}":                                "invalid-node-config",
		"cluster: {name: y}":                                  "invalid-node-config",
		"cluster: {name: 2024-01-01}":                         "",
		"cluster: {apiServerEndpoint: a.example}":             "invalid-cluster?",
		"cluster: {apiServerEndpoint: 'https://a b'}":         "invalid-cluster",
		"cluster: {certificateAuthority: YQ}":                 "invalid-cluster",
		"cluster: {certificateAuthority: YQ==}":               "invalid-cluster?",
		"cluster: {apiserverEndpoint: 'https://a'}":           "unknown-node-key",
		"cluster: {somethingNew: 1}":                          "unknown-node-key?",
		"kubelet: {maxPods: 1}":                               "unknown-node-key",
		"kubelet: {config: {max-pods: 1, somethingNew: 1}}":   "unknown-node-key",
		"kubelet: {config: {maxPods: '1'}}":                   "invalid-node-config",
		"kubelet: {config: {clusterDNS: 10.0.0.10}}":          "invalid-node-config",
		"kubelet: {config: {kubeReserved: {cpu: 1}}}":         "invalid-node-config",
		"kubelet: {config: {shutdownGracePeriod: 1d}}":        "invalid-node-config",
		"kubelet: {config: {logging: {n: 1}}}":                "retyped-value?",
		"kubelet: {config: {registerWithTaints: [{key: a}]}}": "invalid-taint",
		"instance: {localStorage: {strategy: raid0}}":         "invalid-node-config",
		"instance: {localStorage: {strategy: RAID10}}":        "needs-recent-ami.",
		"featureGates: {InstanceIDNodeName: true}":            "unknown-node-key",
		"containerd: {config: '[a'}":                          "invalid-node-config",
		"containerd: {config: {a: b}}":                        "invalid-node-config",

		`kubelet: {flags: ['--node-labels="a=b,node.kubernetes.io/c=,topology.kubernetes.io/zone=z" --v=2']}`: "",
		"kubelet: {flags: [--node-labels, a.k8s.io/b=c]}":                                                     "refused-label",
		"kubelet: {flags: ['--node-labels=a=-b,A.b/c=d,e']}":                                                  "invalid-label invalid-label invalid-label",
		"kubelet: {flags: ['--register-with-taints=a:NoExecute,a=b:NoSchedule']}":                             "",
		"kubelet: {flags: ['--register-with-taints=a:NoExecute,a=b:NoExecute,c:NO_EXECUTE']}":                 "invalid-taint invalid-taint",
	} {
		if _, got := Parse([]byte(head+"spec: {"+spec+"}\n"), yamlx.InFile("f")); brief(got) != want {
			t.Errorf("%s: want %q, got\n%s", spec, want, got)
		}
	}
}

func TestDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff# a\r\n---\r\n" + head + "---\n# b\n": "",
		head + "---\n" + head:                        "later-document@3",
		"":                                           "invalid-node-config@1",
		head + "# \xff\n":                            "invalid-node-config@3",
		strings.Replace(head, "Config", "", 1):       "invalid-node-config@2",
		head + "spec:\n containerd:\n  config: |\n   a = 1\n   b =\n": "invalid-node-config@7",
	} {
		got := ""
		_, findings := Parse([]byte(text), yamlx.InFile("f"))
		for _, f := range findings {
			got += fmt.Sprintf("%s@%d", f.Rule, f.Line)
		}
		if got != want {
			t.Errorf("%q: want %q, got\n%s", text, want, findings)
		}
	}
}

func mergeSpecs(specs ...string) (*yamlx.Node, diag.Findings) {
	var documents []*yamlx.Node
	for i, spec := range specs {
		document, _ := Parse([]byte(head+"spec: {"+spec+"}\n"), yamlx.InFile(fmt.Sprint("file", i)))
		documents = append(documents, document)
	}
	return Merge(documents...)
}

func TestOverridesNameBothOrigins(t *testing.T) {
	for _, form := range []string{"kubelet: {config: {maxPods: %d}}", "containerd: {config: 'a.b = %d'}", "cluster: {name: a%d}"} {
		_, findings := mergeSpecs(fmt.Sprintf(form, 1), fmt.Sprintf(form, 1), fmt.Sprintf(form, 2))
		if brief(findings) != "overridden-value?" || findings[0].File != "file2" || !strings.Contains(findings[0].Message, "file1:3") {
			t.Errorf("%s:\n%s", form, findings)
		}
	}
}

func TestCheckMerged(t *testing.T) {
	const flag, config = "kubelet: {flags: ['--register-with-taints=a:NoSchedule']}", "kubelet: {config: {registerWithTaints: [{key: b, effect: NoSchedule}]}}"
	for _, c := range []struct {
		specs  []string
		launch Launch
		want   string
	}{
		{nil, Launch{Target: Managed}, ""},
		{nil, Launch{Target: Managed, CustomImage: true}, "missing-cluster"},
		{nil, Launch{Target: SelfManaged}, "missing-cluster"},
		{[]string{"cluster: {enableOutpost: true}"}, Launch{}, "missing-cluster"},
		{[]string{flag, flag}, Launch{}, ""},
		{[]string{flag, strings.Replace(flag, "=a", "=b", 1)}, Launch{}, "erased-taints"},
		{[]string{flag, config}, Launch{}, "erased-taints"},
		{[]string{config}, Launch{Target: Karpenter}, "erased-taints"},
		{[]string{"kubelet: {config: {maxPods: 9}}"}, Launch{Target: Karpenter}, "platform-setting?"},
		{[]string{"kubelet: {config: {maxPods: 9}, maxPodsExpression: '9'}"}, Launch{Target: Managed}, "platform-setting? platform-setting."},
	} {
		merged, _ := mergeSpecs(c.specs...)
		if got := CheckMerged(merged, c.launch, diag.Position{}); brief(got) != c.want {
			t.Errorf("%v for %v: want %q, got\n%s", c.specs, c.launch, c.want, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(head + "spec: {kubelet: {flags: ['--node-labels=a=b --register-with-taints=a:NoExecute'], config: {n: 1e3}}, containerd: {config: a=1}}\n---\n")
	f.Add(head + "spec: {cluster: {name: a, cidr: 10.0.0.0/8, apiServerEndpoint: a, certificateAuthority: YQ==}}\n")
	f.Add(head + "spec: {kubelet: {flags: [--eviction-soft, memory.available<1GB, --image-gc-low-threshold=90], config: {kubeReserved: {cpu: 1m}}}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		document, findings := Parse([]byte(text), yamlx.InFile("f"))
		if document == nil && !findings.HasErrors() {
			t.Fatal("no tree and no error")
		}
		merged, _ := Merge(document, document)
		CheckMerged(merged, Launch{Target: Karpenter}, diag.Position{})
	})
}
