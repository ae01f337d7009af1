package compose_test

import (
	"bytes"
	"encoding/base64"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const mirrors = `registries: {
  docker.io: {mirrors: ["https://b.internal/", "http://a.internal:5000/repository/hub", "https://b.internal"]},
  "*": {mirrors: ["https://harbor.internal/v2/all"]}}`

// writtenFiles gives the content of each write_files entry, by path.
func writtenFiles(t *testing.T, built []byte) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, part := range mustRead(t, built) {
		if part.Type != mime.TypeCloudConfig {
			continue
		}
		root, _ := yamlx.Parse(part.Body, yamlx.InFile("built"))
		for _, entry := range root.Get("write_files").List() {
			content := []byte(entry.Get("content").Text)
			if entry.Get("encoding") != nil {
				content, _ = base64.StdEncoding.DecodeString(string(content))
			}
			files[entry.Get("path").Text] = string(content)
		}
	}
	return files
}

func TestNodeKeysNeedNoAgentAndPassNodeadm(t *testing.T) {
	folder := fstest.MapFS{
		"post.sh":   {Data: []byte("#!/bin/sh\nuntil systemctl is-active kubelet; do sleep 1; done\ncat <<END\n--//\n한글\nEND\n")},
		"team.keys": {Data: []byte("# ops\r\n" + schemaKey + " a\r\n")},
	}
	for _, target := range compose.Targets()[1:] {
		body := "target: " + target + "\nssh_authorized_keys: [{file: team.keys}]\neks: {labels: {a: b}, after_join: [post.sh], " + mirrors
		if target == compose.TargetEKSSelfManaged {
			body += ", " + cluster
		}
		expectFinding(t, folder, body+"}", "")
		built := mustBuildNode(t, folder, body+"}")
		wantNodeSettings(t, target, built, settings{"kubelet/flags": quoted("--node-labels=a=b")})
		if bytes.Contains(built, []byte("#liftoff-plan")) || !bytes.Contains(built, []byte(schemaKey+" a")) {
			t.Errorf("want the key and no plan:\n%s", built)
		}
		if got := writtenFiles(t, built)["/etc/eks/after-join/01-post.sh"]; got != string(folder["post.sh"].Data) {
			t.Errorf("the script became %q", got)
		}
		if again, findings := build(compose.Options{Target: target}, string(built)); !bytes.Equal(again, built) || len(findings) > 0 {
			t.Errorf("building it again gives %s\n%s", findings, again)
		}
		if target == compose.TargetEKSManaged {
			golden(t, "eks-keys", built)
		}
	}
}

func TestHowAnAfterJoinScriptWasSavedChangesNoByte(t *testing.T) {
	const clean = "#!/bin/sh\necho é\n"
	built := func(text string) []byte {
		return mustBuildNode(t, fstest.MapFS{"a.sh": {Data: []byte(text)}}, "target: karpenter\neks: {after_join: [a.sh]}")
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, saved := range []string{crlf, "\ufeff" + clean, utf16, "\n\n" + clean} {
		if got := built(saved); !bytes.Equal(got, built(clean)) {
			t.Errorf("%q built to\n%s", saved, got)
		}
	}
}

func TestMirrorsMeanTheSameToBothFamilies(t *testing.T) {
	const pulls = "capabilities = [\"pull\", \"resolve\"]\n"
	want := map[string]string{
		"/etc/containerd/certs.d/docker.io/hosts.toml": "[host.\"https://b.internal\"]\n" + pulls + "[host.\"http://a.internal:5000/repository/hub\"]\n" + pulls,
		"/etc/containerd/certs.d/_default/hosts.toml":  "[host.\"https://harbor.internal/v2/all\"]\n" + pulls + "override_path = true\n",
	}
	if got := writtenFiles(t, mustBuildNode(t, nil, "target: karpenter\neks: {"+mirrors+"}")); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	got := tomlSettings(t, mustBuildNode(t, nil, "target: karpenter\neks: {family: bottlerocket, "+mirrors+"}"))
	if got["settings/container-registry/mirrors"] != `[{"endpoint":["https://harbor.internal/v2/all"],"registry":"*"},`+
		`{"endpoint":["https://b.internal","http://a.internal:5000/repository/hub/v2"],"registry":"docker.io"}]` {
		t.Errorf("got %q", got)
	}
}

func TestCloudFormationFillsAMirror(t *testing.T) {
	spec := specFile(`target: eks-managed
files: [{content: a, path: /a}]
eks: {registries: {docker.io: {mirrors: [{ref: Whole}]}, quay.io: {mirrors: [{sub: "https://${Host}/v2/quay"}]}}}`)
	deferred, findings := compose.CloudFormation(spec, nil, compose.Options{})
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	var fill func([]compose.Piece) []byte
	fill = func(pieces []compose.Piece) (text []byte) {
		for _, piece := range pieces {
			switch {
			case piece.Ref != "":
				text = append(text, "https://whole"...)
			case piece.Function != "":
				text = append(text, "https://host/v2/quay"...)
			default:
				text = base64.StdEncoding.AppendEncode(append(text, piece.Text...), fill(piece.Base64))
			}
		}
		return text
	}
	direct, _ := compose.Spec(spec, nil, compose.Options{Set: map[string]string{"Whole": "https://whole", "Host": "host"}})
	if got, want := writtenFiles(t, fill(deferred.Pieces)), writtenFiles(t, direct); len(got) != 3 || !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestBottlerocketListsOfTablesAppend(t *testing.T) {
	table := func(list, registry, rest string) string {
		return "[[settings.container-registry." + list + "]]\nregistry = '" + registry + "'\n" + rest + "\n"
	}
	folder := fstest.MapFS{
		"a.toml": {Data: []byte(table("mirrors", "a.io", "endpoint = ['https://a']") + table("credentials", "a.io", "username = 'a'"))},
		"b.toml": {Data: []byte(table("mirrors", "b.io", "endpoint = ['https://b']") + table("credentials", "b.io", "username = 'b'"))},
	}
	const head = "target: karpenter\nparts: [a.toml, b.toml, a.toml]\neks: {family: bottlerocket, registries: "
	body := head + "{c.io: {mirrors: ['https://c']}}}"
	expectFinding(t, folder, body, "")
	built := mustBuildNode(t, folder, body)
	want := settings{
		"settings/container-registry/mirrors": `[{"endpoint":["https://a"],"registry":"a.io"},{"endpoint":["https://b"],"registry":"b.io"},` +
			`{"endpoint":["https://c"],"registry":"c.io"}]`,
		"settings/container-registry/credentials": `[{"registry":"a.io","username":"a"},{"registry":"b.io","username":"b"}]`,
	}
	if got := tomlSettings(t, built); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if again := mustBuild(t, string(built)); !bytes.Equal(again, built) {
		t.Errorf("building it again gives:\n%s", again)
	}
	expectFinding(t, folder, head+"{b.io: {mirrors: ['https://c']}}}", "warning: settings.container-registry.mirrors[1] overrides a different value at b.toml")
}

func TestNodeKeyMistakes(t *testing.T) {
	folder := fstest.MapFS{
		"a.sh": {Data: []byte(script)}, "empty.sh": {}, "bare.sh": {Data: []byte("\n\necho a\n")},
		"broken.sh": {Data: []byte("#!/bin/sh\nif true\n")},
		"signal.sh": {Data: []byte("#!/bin/sh\n/opt/aws/bin/cfn-signal --stack a --resource B --region us-east-1\n")},
	}
	const managed = "target: eks-managed\neks: "
	mirror := func(url string) string { return managed + "{registries: {docker.io: {mirrors: ['" + url + "']}}}" }
	for _, c := range [][2]string{
		{managed + "{after_join: [b.sh]}", `error: cannot read "b.sh"`},
		{managed + "{after_join: [../a.sh]}", "error: \"../a.sh\" is outside"},
		{managed + "{after_join: [empty.sh]}", `error: "empty.sh" is empty`},
		{managed + "{after_join: [bare.sh]}", "bare.sh:3: error: after_join takes only scripts"},
		{managed + "{after_join: [broken.sh]}", "broken.sh:2:1: error"},
		{managed + "{after_join: [a.sh, a.sh]}", ""},
		{managed + "{after_join: [signal.sh]}", ""},
		{signals + managed + "{after_join: [signal.sh]}", "signal.sh:2: error"},
		{managed + "\n  after_join:\n  - content: >\n      #!/bin/sh\n      true\n", "error: YAML folds"},
		{managed + "{family: bottlerocket, after_join: [a.sh]}", "error: Bottlerocket has no shell"},

		{managed + "{registries: {../a: {mirrors: ['https://a']}}}", `error: "../a" is not the name of a registry`},
		{managed + "{registries: {'https://docker.io': {mirrors: ['https://a']}}}", "error: \"https://docker.io\" is not the name"},
		{managed + "{registries: {docker.io: {}}}", `error: the registry "docker.io" has no mirrors`},
		{mirror("mirror.internal"), "spec.yaml:3:42: error: this is not the URL of a mirror"},
		{mirror("https://a/b?c"), "error: this is not the URL"},
		{mirror("https://me:secret@a"), "error: a mirror's URL cannot hold"},
		{managed + "{" + mirrors + `, containerd: {config: "[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '/srv'"}}`, "warning: this config_path leaves out"},

		{managed + "{proxy: {https: 'http://p'}}", "note: eks.cluster gives no service range"},
		{managed + "{family: bottlerocket, proxy: {https: 'http://p', no_proxy: [10.100.0.0/16]}}", ""},
		{"eks: {labels: {a: b}}", "name one: add target: eks-managed, eks-self-managed or karpenter\nspec.yaml:2:1: error"},
		{"eks: {" + cluster + "}", "note: the spec has eks and no target"},
		{"target: ec2\neks: {" + cluster + "}", ""},
	} {
		expectFinding(t, folder, c[0], c[1])
	}
}

func FuzzMirror(f *testing.F) {
	f.Add(`https://a:1/v2/"\é`)
	f.Fuzz(func(t *testing.T, url string) {
		spec := specFile("target: karpenter\neks: {registries: {a.io: {mirrors: [{ref: M}]}}}")
		built, _ := compose.Spec(spec, nil, compose.Options{Set: map[string]string{"M": url}})
		if built == nil {
			return
		}
		hosts := tomlSettings(t, []byte(writtenFiles(t, built)["/etc/containerd/certs.d/a.io/hosts.toml"]))
		if hosts["host/"+strings.TrimRight(url, "/")+"/capabilities"] == "" {
			t.Errorf("%q became %q", url, hosts)
		}
	})
}
