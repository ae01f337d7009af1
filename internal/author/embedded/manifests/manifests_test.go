package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/format/ref"
)

const (
	nodeClass = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: web}\nspec:\n"
	cluster   = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n"
	runsTrue  = "  userData: \"#!/bin/sh\\ntrue\"\n"
)

// summary has a line for each user data and each finding.
func summary(found []embedded.UserData, findings diag.Findings) string {
	var lines []string
	for _, u := range found {
		if u.Absent {
			continue
		}
		line := fmt.Sprint(u.Name, " ", u.Launch.Target, " ", u.Family, " ", u.Tokens, " ", u.Unknown)
		if u.Launch.CustomImage {
			line += " own image"
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s@%d", f.Rule, f.Line))
	}
	return strings.Join(lines, "; ")
}

func TestRead(t *testing.T) {
	group := func(text string) string { return cluster + "managedNodeGroups:\n- {name: a, " + text + "}\n" }
	const item = `{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "j"}, "spec": {"userData": "#!/bin/sh\n# \ud83d\ude00"}}`
	for _, c := range []struct{ text, want string }{
		{nodeClass + "  role: a\n", ""},
		{nodeClass + "  userData:\n", ""},
		{nodeClass + runsTrue, "web karpenter required"},
		{nodeClass + runsTrue + "  amiSelectorTerms: [{alias: al2@v20240807}]\n  metadataOptions: {httpTokens: optional}\n", "web karpenter al2 optional"},
		{nodeClass + runsTrue + "  amiFamily: AL2023\n  amiSelectorTerms: [{id: ami-1}]\n", "web karpenter al2023 required"},
		{nodeClass + runsTrue + "  amiFamily: Custom\n  amiSelectorTerms: [{alias: al2023@latest}]\n", "web custom required"},
		{nodeClass + "  amiFamily: Windows2022\n  userData: Write-Host a\n", "web windows required"},
		{nodeClass + "  amiFamily: Windows2022\n  userData: <powershell>a</powershell>\n", "refused-by-target@6"},
		{nodeClass + "  amiFamily: Custom\n  userData: '{\"ignition\": {}}'\n", "web custom required for Ignition or Talos, which liftoff does not read"},
		{nodeClass + runsTrue + "  amiFamily: Bottlerocket\n", "invalid-bottlerocket@5"},
		{nodeClass + "  userData: '# none yet'\n  amiFamily: Bottlerocket\n", ""},
		{nodeClass + "  userData: '[settings.kubernetes]'\n  amiFamily: AL2023\n", "refused-by-target@5"},
		{nodeClass + "  userdata: a\n", "unknown-node-key@5"},
		{nodeClass + "userData: a\n", "unknown-node-key@5"},
		{nodeClass + "  userData: {kind: NodeConfig}\n", "invalid-value@5"},
		{nodeClass + "  kubelet: {kubeReserved: {memory: 1GB}}\n", "invalid-node-config@5"},
		{"a: [\n---\n" + nodeClass + runsTrue + "--- # next\n" + nodeClass + runsTrue, "web karpenter required; web#2 karpenter required"},
		{"a: b\n---\n" + nodeClass + "\tuserData: a\n---\n" + nodeClass + runsTrue, "web karpenter required; invalid-yaml@7"},
		{"{\n\t\"kind\": \"List\", \"items\": [" + item + "]}", "j karpenter required"},
		{nodeClass + "  role: {{ .Role }}\n", ""},
		{nodeClass + "  role: {{ .Role }}\n" + runsTrue, "userData " + unrendered},
		{nodeClass + "  userData: |\n    {{ .Values.script | indent 4 }}\n", "web " + unrendered},
		{nodeClass + "  %{ if a }\n" + runsTrue + "  %{ endif }\n", "userData " + unrendered},
		{nodeClass + "  userData: |\n    ${indent(4, script)}\n", "web karpenter required " + unrendered},
		{nodeClass + "  userData: ctr inspect -f '{{.ID}}'\n", "web karpenter required"},

		{group("desiredCapacity: 1"), ""},
		{group("preBootstrapCommands: [a], amiFamily: AmazonLinux2023"), "a eks-managed al2023 required"},
		{group("overrideBootstrapCommand: a, amiFamily: AmazonLinux2, ami: ami-1, disableIMDSv1: false"), "a eks-managed al2 optional own image"},
		{cluster + "nodeGroups: [{name: b, amiFamily: UbuntuPro2204, preBootstrapCommands: [a]}]\n", "b eks-self-managed ubuntu required"},
		{group("preBootstrapCommands: [a], amiFamily: WindowsServer2022CoreContainer"), "a windows required"},
		{group("preBootstrapCommands: [a], amiFamily: Bottlerocket"), "unsupported-on-node@4"},
		{group("overrideBootstrapCommand: a, amiFamily: AmazonLinux2023"), "refused-by-target@4"},
		{group("preBootstrapCommand: [a]"), "unknown-node-key@4"},
		{group("preBootstrapCommands: a"), "invalid-value@4"},
		{group("preBootstrapCommands: [echo a: b]"), "invalid-value@4"},
	} {
		if got := summary(Read("f", []byte(c.text))); got != c.want {
			t.Errorf("%s\nwant %q\n got %q", c.text, c.want, got)
		}
	}
}

// However YAML spells the text, a word of the user data is found where the file has it.
func TestPositions(t *testing.T) {
	for _, text := range []string{
		nodeClass + "  userData: |\n    #!/bin/sh\n\n    if a; then\n      b HERE\n    fi\n",
		"# é\n---\na: b\n---\n" + nodeClass + "  userData: |-\n      #!/bin/sh\n      HERE",
		nodeClass + "  userData: \"#!/bin/sh\\n\\\n    echo \\\"a\\\"\\nb HERE\"\n",
		nodeClass + "  userData: >\n    #!/bin/sh\n\n    a\n    b HERE\n",
		nodeClass + "  amiFamily: Windows2022\n  userData: |\n    a\n    HERE\n",
		cluster + "nodeGroups:\n- preBootstrapCommands:\n  - a --eksctl\n  - |\n    b\n    c\n  - 'it''s HERE'\n",
		cluster + "x: &a\n- b\n- HERE\nnodeGroups:\n- preBootstrapCommands: *a\n",
		cluster + "nodeGroups:\n- preBootstrapCommands: [a]\n  overrideBootstrapCommand: |\n    kind: NodeConfig\n    spec: HERE\n",
	} {
		place := func(text string) (line, column int) {
			before, _, _ := strings.Cut(text, "HERE")
			return 1 + strings.Count(before, "\n"), len(before) - strings.LastIndex(before, "\n")
		}
		want := diag.Position{File: "f"}
		want.Line, want.Column = place(text)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			found, findings := Read("f", []byte(saved))
			if len(found) != 1 {
				t.Fatalf("%q: %d user data, and\n%s", saved, len(found), findings)
			}
			if got := found[0].Position(place(string(found[0].Data))); got != want {
				t.Errorf("%q: want %v, got %v", saved, want, got)
			}
		}
	}
}

func TestVariablesAreUnknownOnlyInATemplate(t *testing.T) {
	const script = "echo $ROLE ${zone} $${HOME} $other; a=1; echo ${a}"
	for role, want := range map[string]string{"nodes": script, "$ROLE": "echo " + ref.Unknown + " " + ref.Unknown + " ${HOME} $other; a=1; echo ${a}"} {
		if found, _ := Read("f", []byte(nodeClass+"  role: "+role+"\n  userData: "+script)); len(found) != 1 || string(found[0].Data) != want {
			t.Errorf("with the role %s: want %q, got %+v", role, want, found)
		}
	}
}

func TestLimits(t *testing.T) {
	repeated := cluster + "x: &a " + strings.Repeat("a", 100<<10) + "\nnodeGroups: [{preBootstrapCommands: [" + strings.Repeat("*a,", 30) + "]}]\n---\n"
	for name, text := range map[string]string{
		"a large file":     nodeClass + strings.Repeat("#\n", MaxBytes/2),
		"a large document": nodeClass + strings.Repeat("#\n", MaxBytes/4),
		"aliases":          strings.Repeat(repeated, 5),
	} {
		if got := summary(Read("f", []byte(text))); got != "input-limit@1" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(nodeClass + runsTrue + "  amiSelectorTerms: [{alias: al2023@latest}]\n  kubelet: {evictionSoft: {memory.available: 1%}}\n---\n")
	f.Add(cluster + "nodeGroups:\n- preBootstrapCommands: [a, \"b\\nc\"]\n  overrideBootstrapCommand: |\n    kind: NodeConfig\n")
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := Read("f", []byte(text))
		for _, u := range found {
			for line := range strings.Count(string(u.Data), "\n") + 3 {
				if at := u.Position(line, line%7); at.File != "f" || at.Line < 1 {
					t.Fatalf("line %d of %s is at %v", line, u.Name, at)
				}
			}
		}
	})
}

func TestAClassWithoutUserDataIsFound(t *testing.T) {
	found, _ := Read("f", []byte(nodeClass+"  role: a\n"))
	if len(found) != 1 || !found[0].Absent || !found[0].NodeClass {
		t.Errorf("got %+v", found)
	}
}
