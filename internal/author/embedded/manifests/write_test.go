package manifests_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded/manifests"
)

const (
	classHead = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: web}\n"
	newScript = "#!/bin/sh\n\necho é \n"
	newBlock  = "userData: |\n    #!/bin/sh\n\n    echo é \n"
	newQuoted = `"#!/bin/sh\n\necho é \n"`
)

func written(manifest, name, userData string) (string, diag.Findings) {
	file, findings := manifests.Open("m.yaml", []byte(manifest))
	if file == nil {
		return manifest, findings
	}
	class, findings := file.Class(name)
	if !findings.HasErrors() {
		_, findings = file.Set(class, []byte(userData))
	}
	return string(file.Bytes()), findings
}

// Each has the text that goes, and the text that comes, between « | ».
var shapes = map[string]string{
	"added":            classHead + "spec:\n  role:   'node'  # why\n«|  " + newBlock + "»\n# the end\n",
	"no last line end": classHead + "spec:\n  role: node«|\n  " + newBlock + "»",
	"a block":          classHead + "spec:\n  # above\n  «userData: |\n    # old\n    old\n|" + newBlock + "»\n  # below\n  role: node\n",
	"a remark":         classHead + "spec:\n  «userData: old # why\n|# why\n  " + newBlock + "»  role: node\n",
	"blank":            classHead + "spec:\n  «userData:\n|" + newBlock + "»  role: node\n",
	"an alias":         classHead + "x: &x old\nspec:\n  «userData: *x\n|" + newBlock + "»",
	"flow":             classHead + "spec: {role: node«|, \"userData\": " + newQuoted + "»}\n",
	"JSON":             `{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "web"}, "spec": {"userData": «"a\/b"|` + newQuoted + "»}}\n",
	"among others": "# top\n---\nkind: NodePool\nref: {group: karpenter.k8s.aws/, kind: EC2NodeClass}\nbroken: {{ x }}\n--- # class\n" +
		classHead + "spec:\n  role: node\n«|  " + newBlock + "»...\n---\n" + strings.Replace(classHead, "web", "db", 1) + "spec: {userData: kept}\n",
	"in a list": "kind: List\nitems:\n- apiVersion: karpenter.k8s.aws/v1\n  kind: EC2NodeClass\n  metadata: {name: web}\n  spec:\n    role: node\n" +
		"«|    userData: |\n      #!/bin/sh\n\n      echo é \n»- kind: ConfigMap\n  spec: {userData: kept}\n",
}

func sidesOf(shape string) (before, after string) {
	head, rest, _ := strings.Cut(shape, "«")
	change, tail, _ := strings.Cut(rest, "»")
	// A | after a space starts a block.
	old, now, _ := strings.Cut(strings.ReplaceAll(change, ": |", "\x00"), "|")
	return head + strings.ReplaceAll(old, "\x00", ": |") + tail, head + strings.ReplaceAll(now, "\x00", ": |") + tail
}

func TestSetLeavesEveryOtherByte(t *testing.T) {
	for name, shape := range shapes {
		for _, saved := range []string{shape, "\ufeff" + strings.ReplaceAll(shape, "\n", "\r\n")} {
			before, want := sidesOf(saved)
			for _, from := range []string{before, want} {
				if got, findings := written(from, "web", newScript); got != want || findings.HasErrors() {
					t.Errorf("%s: got %v\n%q, want\n%q", name, findings, got, want)
				}
			}
		}
	}
}

func TestSetRefuses(t *testing.T) {
	const nodeConfig = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: application/node.eks.aws\n\nkind: NodeConfig\n--b--\n"
	plain := classHead + "spec: {role: node}\n"
	for _, c := range []struct{ manifest, name, userData, want string }{
		{"apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n", "", newScript, "has no EC2NodeClass"},
		{plain, "wep", newScript, `did you mean "web"`},
		{plain + "---\n" + plain, "", newScript, "--launcher web"},
		{plain + "---\n" + plain, "web", newScript, "m.yaml:6:1: error: this is a second"},
		{plain + "#" + strings.Repeat("x", 4<<20), "", newScript, "larger"},
		{classHead, "", newScript, "has no spec"},
		{classHead + "spec:\n  role: {{ .Values.role }}\n", "", newScript, "template for another tool"},
		{"a: b\n---\n" + classHead + "spec: {a: 1, a: 2}\n", "", newScript, "m.yaml:6:14"},
		{classHead + "spec: {userdata: old}\n", "", newScript, "write userData"},
		{classHead + "spec:\n  userData: &u old\n  other: *u\n", "", newScript, "something else"},
		{classHead + "spec: &s\n  role: node\nother: *s\n", "", newScript, "something else"},
		{classHead + "spec: {amiFamily: Bottlerocket}\n", "", newScript, "eks.family"},
		{classHead + "spec: {amiFamily: AL2023}\n", "", "[settings.kubernetes]\nmax-pods = 9\n", "runs al2023"},
		{classHead + "spec: {amiFamily: AL2}\n", "", nodeConfig, "ignores a NodeConfig"},
		{classHead + "spec: {amiFamily: Windows2022}\n", "", newScript, "runs Windows"},
		{plain, "", "\x1f\x8b\x08", "only text"},
	} {
		got, findings := written(c.manifest, c.name, c.userData)
		if err := findings.Err(); err == nil || !strings.Contains(findings.String(), c.want) || got != c.manifest {
			t.Errorf("want %q and no change, got %v", c.want, findings)
		}
	}
}

func TestAnyTextReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\t", "\n", "\r", "#", "---", "...", ": ", "é", "\u2028", "\"", "\\", "\x1b", "|"})
	for name, shape := range shapes {
		before, _ := sidesOf(shape)
		rapid.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOf(pieces).Draw(t, "head"), "") + "x" + strings.Join(rapid.SliceOf(pieces).Draw(t, "tail"), "")
			after, findings := written(before, "web", text)
			found, _ := manifests.Read("m.yaml", []byte(after))
			if findings.HasErrors() || len(found) == 0 || string(found[0].Data) != text {
				t.Fatalf("%s: %v\n%s", name, findings, after)
			}
		})
	}
}

func FuzzSet(f *testing.F) {
	for _, shape := range shapes {
		before, _ := sidesOf(shape)
		f.Add(before, newScript)
	}
	f.Fuzz(func(t *testing.T, manifest, userData string) {
		once, findings := written(manifest, "web", userData)
		if findings.HasErrors() {
			return
		}
		if twice, findings := written(once, "web", userData); twice != once || findings.HasErrors() {
			t.Errorf("a second run gives %v\n%q after\n%q", findings, twice, once)
		}
	})
}
