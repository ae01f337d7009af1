package lint_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

const (
	nodeHead = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n"
	settings = "[settings.kubernetes]\n"
)

var (
	authority = encode("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
	noCIDR    = nodeHead + "  cluster:\n    name: prod\n    apiServerEndpoint: https://prod.example\n    certificateAuthority: " + authority + "\n"
	joining   = noCIDR + "    cidr: 10.100.0.0/16\n"

	anywhere    = nodeconfig.Launch{}
	managed     = nodeconfig.Launch{Target: nodeconfig.Managed}
	customImage = nodeconfig.Launch{Target: nodeconfig.Managed, CustomImage: true}
	selfManaged = nodeconfig.Launch{Target: nodeconfig.SelfManaged}
	karpenter   = nodeconfig.Launch{Target: nodeconfig.Karpenter}
)

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func archiveOf(boundary string, parts ...string) string {
	delimiter := "\n--" + boundary
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\n" + delimiter + "\n" + strings.Join(parts, delimiter+"\n") + delimiter + "--\n"
}

func archive(parts ...string) string { return archiveOf("B", parts...) }
func nodePart(text string) string    { return "Content-Type: application/node.eks.aws\n\n" + text }
func scriptPart(text string, headers ...string) string {
	return "Content-Type: text/x-shellscript\n" + strings.Join(append(headers, ""), "\n") + "\n#!/bin/bash -e\n" + text + "\n"
}

// verdict lists errors by rule, and warnings with a question mark.
func verdict(text string, launch nodeconfig.Launch) (string, diag.Findings) {
	findings := lint.Sort(lint.UserDataFor([]byte(text), yamlx.InFile("f"), launch))
	var rules []string
	for _, f := range findings {
		rules = append(rules, f.Rule+map[diag.Severity]string{diag.Warning: "?", diag.Note: "."}[f.Severity])
	}
	slices.Sort(rules)
	return strings.Join(slices.Compact(rules), " "), findings
}

func TestNodeMistakes(t *testing.T) {
	beside := func(script string) string { return archive(nodePart(joining), scriptPart(script)) }
	flags := func(list string) string { return archive(nodePart(nodeHead + "  kubelet: {flags: [" + list + "]}\n")) }
	const proxy = "echo HTTPS_PROXY=http://proxy:3128 >>/etc/environment"
	encoded := archive("Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\n" + encode("#!/bin/sh\ntrue\n"))
	named := func(name string) string { return scriptPart("true", "Content-Disposition: attachment; filename="+name) }
	for _, c := range []struct {
		name, text string
		launch     nodeconfig.Launch
		want       string
	}{
		{"bare", joining, selfManaged, ""},
		{"archive", beside("true"), customImage, ""},
		{"gzip", string(mime.Gzip([]byte(beside("true")))), selfManaged, ""},
		{"script alone", archive(scriptPart("true")), managed, ""},
		{"non-ASCII NodeConfig", archive(nodePart("# café\n" + joining)), selfManaged, ""},

		{"not MIME", "#!/bin/sh\ntrue\n", managed, "refused-by-target"},
		{"bare on a managed group", nodeHead, managed, "refused-by-target"},
		{"gzip on a managed group", string(mime.Gzip([]byte(archive(scriptPart("true"))))), managed, "refused-by-target"},
		{"no room", archive(scriptPart("#" + strings.Repeat("x", 15000))), managed, "too-large?"},
		{"bootstrap.sh", beside("/etc/eks/bootstrap.sh prod"), anywhere, "al2-bootstrap"},
		{"bootstrap.sh if AL2", beside("if ! command -v nodeadm; then /etc/eks/bootstrap.sh prod; fi"), anywhere, "al2-bootstrap?"},
		{"another bootstrap.sh", beside("/opt/bootstrap.sh"), anywhere, ""},
		{"AL2", "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args \"--node-labels=a=$A,$B\"\n", customImage, "al2-bootstrap?"},
		{"AL2 label", "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args --node-labels=k8s.io/a=b\n", anywhere, "al2-bootstrap? refused-label"},
		{"no bootstrap", archive(scriptPart("true")), customImage, "missing-cluster"},
		{"no blank line", archive("Content-Type: application/node.eks.aws\n---\n" + joining), anywhere, "strict-mime"},
		{"role label", flags("--node-labels=node-role.kubernetes.io/worker="), managed, "refused-label"},
		{"no CIDR", noCIDR, selfManaged, "missing-cluster"},
		{"no CIDR, no target", noCIDR, anywhere, "missing-cluster?"},
		{"wrong case", joining + "  Kubelet: {}\n", anywhere, "unknown-node-key"},
		{"wrong indentation", joining + "kubelet: {}\n", anywhere, "unknown-node-key"},
		{"late proxy", archive(nodePart(joining), "Content-Type: text/cloud-boothook\n\n#!/bin/sh\n"+proxy), anywhere, "late-proxy?"},
		{"written proxy", archive("Content-Type: text/cloud-config\n\nwrite_files: [{path: /etc/environment, content: https_proxy=http://p}]"), managed, "late-proxy?"},
		{"timely proxy", archive(nodePart(joining+"  instance: {environment: {default: {HTTPS_PROXY: 'http://p'}}}"), scriptPart(proxy)), anywhere, "needs-recent-ami."},
		{"proxy off a node", archive(scriptPart(proxy)), anywhere, ""},
		{"nested", archive(archiveOf("C", nodePart(joining))), anywhere, "hidden-node-config"},
		{"other boundary", strings.Replace(archive(nodePart(joining)), `"B"`, "C", 1), managed, "strict-mime? unused-boundary"},
		{"one wrong boundary", archive(scriptPart("true\n--C\n" + nodePart(joining))), managed, "hidden-node-config"},
		{"first boundary wrong", strings.Replace(archive(nodePart(nodeHead), scriptPart("true")), "--B", "--C", 1), managed, "text-outside-parts"},
		{"closed too early", strings.Replace(archive(scriptPart("true"), nodePart(nodeHead)), "true\n\n--B", "true\n--B--", 1), managed, "text-outside-parts"},

		{"no dashes", flags("max-pods=3"), managed, "invalid-node-config"},
		{"value apart", flags("--v, '2', --v b"), managed, ""},
		{"line break", flags(`"--v=2\nA=b"`), managed, "invalid-node-config"},
		{"expression", joining + "  kubelet: {maxPodsExpression: 'max_pods < 30 ? int(default_enis * 1e1) : 30'}\n", anywhere, "needs-recent-ami."},
		{"unknown variable", joining + "  kubelet: {maxPodsExpression: enis * 2}\n", anywhere, "invalid-node-config? needs-recent-ami."},
		{"open bracket", joining + "  kubelet: {maxPodsExpression: (max_pods}\n", anywhere, "invalid-node-config? needs-recent-ami."},

		{"until", beside("until systemctl is-active kubelet; do sleep 1; done"), anywhere, "waits-for-kubelet"},
		{"while not", archive(scriptPart("while ! curl -f localhost:10248/healthz; do sleep 1; done")), karpenter, "waits-for-kubelet"},
		{"limited", beside("for i in 1 2; do pgrep kubelet && break; done"), anywhere, "waits-for-kubelet?"},
		{"while it runs", beside("while systemctl is-active kubelet; do sleep 1; done"), anywhere, ""},
		{"background", beside("(until pgrep kubelet; do sleep 1; done) &"), anywhere, ""},
		{"own init", beside("nodeadm init\nuntil pgrep kubelet; do sleep 1; done"), anywhere, "nodeadm-in-script?"},
		{"signal", beside("/opt/aws/bin/cfn-signal -e 0 --stack s --resource r --region eu-west-1"), anywhere, "signal-before-join?"},

		{"taint flag", flags("'--register-with-taints=a=b:NoSchedule'"), karpenter, "erased-taints"},
		{"taint flag, managed", flags("'--register-with-taints=a=b:NoSchedule'"), managed, "erased-taints?"},
		{"cluster", joining, karpenter, "platform-setting?"},
		{"base64 part", encoded, karpenter, "lost-in-rewrite"},
		{"base64 part, managed", encoded, managed, "lost-in-rewrite?"},
		{"quoted-printable", archive(scriptPart("echo caf=C3=A9", "Content-Transfer-Encoding: quoted-printable")), karpenter, "lost-in-rewrite?"},
		{"boundary in a body", archive(scriptPart("cat <<E\n--//\nE")), karpenter, "lost-in-rewrite"},
		{"order by name", archive(named("b"), named("a")), karpenter, "lost-in-rewrite?"},
		{"bare cloud-config", "#cloud-config\ntimezone: UTC\n", karpenter, "refused-by-target"},
		{"bare script", "#!/bin/sh\ntrue\n", karpenter, ""},
		{"lower case", "mime-version" + archive(scriptPart("true"))[12:], karpenter, "refused-by-target"},

		{"Bottlerocket", "# node\n" + settings + "max-pods = 20\n[settings.kubernetes.node-taints]\na = [':NoSchedule']\n", managed, ""},
		{"Bottlerocket alone", settings, selfManaged, "missing-cluster"},
		{"Bottlerocket twice", settings + settings, anywhere, "invalid-bottlerocket"},
		{"Bottlerocket key", settings + "maxPods = 20\n", anywhere, "invalid-bottlerocket"},
		{"Bottlerocket type", settings + "max-pods = '20'\n", anywhere, "invalid-bottlerocket"},
		{"Bottlerocket dotted key", settings + "eviction-hard = {memory.available = '5%'}\n", anywhere, "invalid-bottlerocket"},
		{"Bottlerocket near miss", "[settings.kubernets]\n", anywhere, "invalid-bottlerocket?"},
		{"Bottlerocket in Latin-1", "# caf\xe9\n" + settings, anywhere, "invalid-bottlerocket"},
		{"Bottlerocket in UTF-16", "\xff\xfe" + strings.Join(strings.Split(settings, ""), "\x00") + "\x00", anywhere, "invalid-bottlerocket"},
		{"Bottlerocket too long", settings + strings.Repeat("# filler\n", 15000), anywhere, "invalid-bottlerocket too-large?"},
		{"Bottlerocket label", settings + "node-labels = {'node-role.kubernetes.io/a' = ''}\n", anywhere, "refused-label"},
		{"Bottlerocket taint", settings + "node-taints = {a = 'b:Never'}\n", karpenter, "erased-taints invalid-taint"},
		{"Bottlerocket header", "[settings.host-containers.\"a\"]\n", managed, "refused-by-target"},
		{"Bottlerocket in MIME", archive("Content-Type: application/toml\n\n" + settings), anywhere, "bottlerocket-in-mime"},
	} {
		if got, findings := verdict(c.text, c.launch); got != c.want {
			t.Errorf("%s: want %q, got\n%s", c.name, c.want, findings)
		}
	}
}

func TestNodeFindingsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		archive(nodePart(nodeHead + "  kubelet:\n    Flags: []\n")):                         "unknown-node-key@11",
		archive(scriptPart("true"), "Content-Type: application/node.eks.aws\n"+joining):     "strict-mime@10 invalid-node-config@20",
		settings + "max-pods = 1\n" + settings:                                              "invalid-bottlerocket@3",
		"[settings.kubernetes.node-labels]\n# tier = 1\nother = 'tier'\n\"tier\" = 'a b'\n": "invalid-label@4",
	} {
		if got := check(text); brief(got) != want {
			t.Errorf("want %s, got\n%s", want, got)
		}
	}
}

func TestEnvelopeErrorsAreNodeadms(t *testing.T) {
	sound := archiveOf("//", nodePart(joining), scriptPart("true"))
	for name, text := range map[string]string{
		"sound":             sound,
		"CRLF":              strings.ReplaceAll(sound, "\n", "\r\n"),
		"no MIME-Version":   strings.TrimPrefix(archive(nodePart(joining)), "MIME-Version: 1.0\n"),
		"base64 body":       archive(nodePart(encode(joining))),
		"gzip body":         archive(nodePart(encode(string(mime.Gzip([]byte(joining)))))),
		"marked bare":       "\ufeff" + joining,
		"unquoted boundary": strings.Replace(sound, `"//"`, "//", 1),
		"unclosed":          strings.TrimSuffix(sound, "--//--\n"),
		"other boundary":    strings.Replace(sound, `"//"`, "B", 1),
		"blank line first":  "\n" + archive(nodePart(joining)),
		"bad parameter":     strings.Replace(sound, "x-shellscript", "x-shellscript; charset", 1),
		"plain type":        strings.Replace(sound, "application/node.eks.aws", "text/plain", 1),
		"empty part":        archive(nodePart(joining), nodePart("")),
		"nested":            archive(sound),
	} {
		_, refusal := oracle.Nodeadm(t, []byte(text))
		if _, findings := verdict(text, selfManaged); findings.HasErrors() != (refusal != nil) {
			t.Errorf("%s: nodeadm says %v, and lint says\n%s", name, refusal, findings)
		}
	}
}

func TestBuildsPassForTheirTarget(t *testing.T) {
	files := []compose.File{{Name: "a", Data: []byte("#!/bin/sh -e\necho café\ncat <<E\n--//\nE\n")}, {Name: "b", Data: []byte("#cloud-config\nruncmd: [echo é]\n")}}
	for _, launch := range []nodeconfig.Launch{managed, karpenter} {
		built, problems := compose.Files(files, compose.Options{Target: launch.Target})
		if got, findings := verdict(string(built), launch); built == nil || got != "" {
			t.Errorf("%s:\n%s%s", launch.Target, problems, findings)
		}
	}
}

func TestNodeCorpus(t *testing.T) {
	names, _ := filepath.Glob("../../../../shared/corpus/eks/*")
	if len(names) == 0 {
		t.Skip("there is no corpus beside the checkout")
	}
	for _, name := range names {
		data, _ := os.ReadFile(name)
		launch := selfManaged
		if strings.Contains(name, "eks-mng") {
			launch = managed
		}
		_, findings := verdict(string(data), launch)
		for _, f := range findings {
			if f.Severity == diag.Error && f.Rule != mime.RuleNoShebang || f.Rule == mime.RuleForeignPart {
				t.Errorf("%s: %s", name, f)
			}
		}
	}
}

func FuzzNodeUserData(f *testing.F) {
	f.Add(archive(nodePart(joining), scriptPart("until pgrep kubelet; do :; done")))
	f.Add(settings + "node-labels = {a = 'b'}\nnode-taints = {a = ['b:NoSchedule']}\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, launch := range []nodeconfig.Launch{managed, selfManaged, karpenter} {
			if _, findings := verdict(text, launch); slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Rule == "" || f.Message == "" }) {
				t.Fatalf("%s", findings)
			}
		}
	})
}
