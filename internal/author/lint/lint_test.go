package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func check(text string) diag.Findings {
	return lint.Sort(lint.UserDataFor([]byte(text), yamlx.InFile("f"), nodeconfig.Launch{}))
}

// brief lists findings as rule@line.
func brief(findings diag.Findings) string {
	var listed []string
	for _, f := range findings {
		listed = append(listed, fmt.Sprintf("%s@%d", f.Rule, f.Line))
	}
	return strings.Join(listed, " ")
}

func TestCloudConfigMistakes(t *testing.T) {
	const file = "write_files:\n- path: /a\n  "
	for config, want := range map[string]string{
		file + "permissions: 644":                                      "decimal-permissions@4",
		file + "permissions: 755":                                      "decimal-permissions@4",
		file + "permissions: 400":                                      "decimal-permissions@4",
		file + "permissions: 1777":                                     "decimal-permissions@4",
		file + "permissions: 0644":                                     "",
		file + "permissions: '644'":                                    "",
		file + "permissions: 420":                                      "",
		file + "permissions: 493":                                      "",
		file + "content: 22:22":                                        "retyped-value@4",
		"runcmd: [[docker, run, -dp, 22:22, -p, 80:80]]":               "retyped-value@2",
		"runcmd: [[chmod, 0644, /a]]":                                  "retyped-value@2",
		"runcmd: [[chmod, 644, /a]]":                                   "",
		"bootcmd: [[ethtool, -K, eth0, gro, off]]":                     "retyped-value@2",
		"packages: [[nginx, 1.20]]":                                    "retyped-value@2",
		"runcmd:\n- echo a: b":                                         "command-not-text@3",
		"runcmd:\n- true":                                              "command-not-text@3",
		"runcmd:\n\t- echo":                                            "invalid-yaml@3",
		"hostname:\tweb":                                               "yaml-tab@2",
		"hostname: web\t# a":                                           "yaml-tab@2",
		"hostname: \"a\tb\" # c\td\nfinal_message: |\n  a\tb\n\n  \tc": "",
		"hostname: &a x\nfqdn: &a y":                                   "duplicate-anchor@3",
		"hostname: =":                                                  "unquoted-text@2",
		"hostname: 2024-13-45":                                         "unquoted-text@2",
		"packages: nginx":                                              "wrong-type@2",

		file + "owner: root:adm":                                      "",
		file + "owner: app\nusers: [{name: app}]":                     "owner-not-yet-created@4",
		file + "owner: root:ops\ngroups: [{ops: [root]}]":             "owner-not-yet-created@4",
		file + "owner: ec2-user":                                      "unknown-owner@4",
		file + "owner: nginx\npackages: [nginx]":                      "unknown-owner@4",
		file + "owner: app\n  defer: true":                            "unknown-owner@4",
		file + "owner: app:app\n  defer: true\nusers: [default, app]": "",
		file + "owner: nginx\n  defer: true\npackages: [nginx]":       "",
		file + "owner: app\nbootcmd: [useradd app]":                   "",

		"users: [{name: ops}]\nssh_authorized_keys: [ssh-ed25519 AAAA]":          "no-default-user@3",
		"users: [default, {name: ops}]\nssh_authorized_keys: [ssh-ed25519 AAAA]": "",
	} {
		if got := check("#cloud-config\n" + config + "\n"); brief(got) != want {
			t.Errorf("%q: want %q, got\n%s", config, want, got)
		}
	}
}

func TestSecretsAreFoundAndNeverShown(t *testing.T) {
	const script, config = "#!/usr/bin/python3\n", "#cloud-config\n"
	for text, want := range map[string]string{
		script + "-----BEGIN OPENSSH PRIVATE KEY-----":                                                    "private-key@2",
		script + "-----BEGIN CERTIFICATE-----":                                                            "",
		script + "key AKIA" + "HUNTER2HUNTER2AB":                                                          "access-key@2",
		script + "aws_secret_access_key = hunter2" + strings.Repeat("x", 33):                              "access-key@2",
		script + "export DB_PASSWORD='hunter2'":                                                           "plain-password@2",
		script + "mysql --password=hunter2 db":                                                            "plain-password@2",
		script + "curl https://me:hunter2@host/":                                                          "plain-password@2",
		script + "echo 'root:hunter2' | chpasswd":                                                         "plain-password@2",
		script + `TOKEN=$(curl x) PASSWORD="$1" SECRET=/run/secret TOKEN="${A}"`:                          "",
		script + "curl http://$USER:$PASS@host:80/ http://host:80/@me":                                    "",
		config + "password: hunter2":                                                                      "plain-password@2",
		config + "password: $6$salt$hash":                                                                 "",
		config + "users: [{name: a, plain_text_passwd: hunter2}]":                                         "plain-password@2",
		config + "chpasswd: {users: [{name: a, password: hunter2, type: text}, {name: b, type: RANDOM}]}": "plain-password@2",
		config + "write_files: [{path: /k, encoding: gz+b64, content: H4sIAAAAAAACA9PVBQInV3dPP4WgYEeFgCDPMMcQVwVv10iQhC4XAG2QzOsgAAAA}]": "private-key@2",
		config + "write_files: [{path: /k, encoding: b64, content: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo=}]":                        "private-key@2",
	} {
		if got := check(text + "\n"); brief(got) != want || got.HasErrors() || strings.Contains(strings.ToLower(got.String()), "hunter2") {
			t.Errorf("%q: want %q, got\n%s", text, want, got)
		}
	}
}

func TestFindingsPointAtTheLineThatTheUserWrote(t *testing.T) {
	folder := fstest.MapFS{
		"users.yaml": {Data: []byte("#cloud-config\nusers: [default, app]\n")},
		"files.yaml": {Data: []byte("\r\n\r\n#cloud-config\r\nwrite_files:\r\n  - {path: /a, owner: app}\r\n")},
		"key.pem":    {Data: []byte("\n-----BEGIN PRIVATE KEY-----\n")},
	}
	const spec = `version: 1
parts:
  - users.yaml
  - files.yaml
  - content: |
      #cloud-config
      pakages: [nginx]
files: [{source: key.pem, path: /key}]
env: {BUCKET: {ref: Bucket}, API_TOKEN: hunter2}
allow: [misspelt-kye]
`
	var got []string
	for _, f := range compose.Check(compose.File{Name: "spec.yaml", Data: []byte(spec)}, folder, compose.Options{}) {
		got = append(got, f.Position.String()+" "+f.Rule)
	}
	slices.Sort(got)
	if want := []string{
		"files.yaml:5:23 owner-not-yet-created", "key.pem:2:1 private-key",
		"spec.yaml:10:9 unknown-rule", "spec.yaml:7:7 misspelt-key", "spec.yaml:9:41 plain-password",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFaultsThatShowAtTheDesk(t *testing.T) {
	// Only running them shows what is wrong with these.
	unknowable := []string{"boothook-exits-1", "first-of-two-scripts", "missing-package", "script-exits-3", "script-hangs", "script-killed"}
	names, _ := filepath.Glob("../../../testdata/faults/*/*")
	if len(names) != 28 {
		t.Fatalf("found %d faults", len(names))
	}
	for _, name := range names {
		data, _ := os.ReadFile(name)
		findings := check(string(data))
		flagged := slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Severity != diag.Note })
		switch kind := filepath.Base(filepath.Dir(name)); {
		case kind == "healthy" && findings.HasErrors(),
			kind == "repairable" && !findings.HasErrors(),
			kind != "healthy" && !flagged && !slices.Contains(unknowable, filepath.Base(name)):
			t.Errorf("%s:\n%s", name, findings)
		}
	}
}

func TestCorpus(t *testing.T) {
	const corpus = "../../../../shared/corpus"
	configs, _ := filepath.Glob(corpus + "/cloud-config/*")
	if len(configs) == 0 {
		t.Skip("there is no corpus beside the checkout")
	}
	for _, name := range configs {
		if data, _ := os.ReadFile(name); check(string(data)).HasErrors() {
			t.Errorf("%s:\n%s", name, check(string(data)))
		}
	}
	data, _ := os.ReadFile(corpus + "/eks/al2023-self-mng-bootstrap.txt")
	errors := slices.DeleteFunc(check(string(data)), func(f diag.Finding) bool { return f.Severity != diag.Error })
	if want := fmt.Sprint("no-shebang@", strings.Count(string(data), "\n")-2); brief(errors) != want {
		t.Errorf("want %s, got\n%s", want, errors)
	}
}

func TestBuiltExamplesAreClean(t *testing.T) {
	specs, _ := filepath.Glob("../../../examples/*/liftoff.yaml")
	if len(specs) == 0 {
		t.Fatal("found no examples")
	}
	for _, name := range specs {
		data, _ := os.ReadFile(name)
		if findings := compose.Check(compose.File{Name: name, Data: data}, os.DirFS(filepath.Dir(name)), compose.Options{}); len(findings) > 0 {
			t.Errorf("%s", findings)
		}
	}
	built, _ := compose.Files([]compose.File{{Name: "a", Data: []byte("#cloud-config\nruncmd: [cp a b, cp b c]\n")}},
		compose.Options{Stack: "web", Resource: "Group", AgentURL: "s3://tools/liftoff", AgentSHA256: strings.Repeat("0", 64)})
	if findings := check(string(built)); built == nil || len(findings) > 0 {
		t.Errorf("liftoff finds fault with its own output:\n%s", findings)
	}
}

func checkAnything(t interface{ Fatalf(string, ...any) }, text string) {
	for _, f := range check(text) {
		if !slices.ContainsFunc(rule.Desk(), func(r rule.Rule) bool { return r.ID == f.Rule }) || f.Message == "" {
			t.Fatalf("%q is no rule's finding", f)
		}
	}
}

func TestAnyShapeOfConfigIsSurvived(t *testing.T) {
	keys := rapid.SampledFrom(strings.Fields("runcmd bootcmd write_files users user groups chpasswd list password owner permissions name path content encoding defer packages ssh_authorized_keys"))
	var value func(depth int) *rapid.Generator[string]
	value = func(depth int) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			switch shape := rapid.IntRange(0, min(2, depth*2)).Draw(t, "shape"); shape {
			case 1:
				return "[" + strings.Join(rapid.SliceOfN(value(depth-1), 0, 3).Draw(t, "items"), ", ") + "]"
			case 2:
				return "{" + keys.Draw(t, "key") + ": " + value(depth-1).Draw(t, "value") + "}"
			}
			return rapid.SampledFrom([]string{"~", "644", "1:2", "no", "b64", "'a:b'", "''", "if"}).Draw(t, "scalar")
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		checkAnything(t, "#cloud-config\n"+keys.Draw(t, "key")+": "+value(3).Draw(t, "value")+"\n")
	})
}

func FuzzUserData(f *testing.F) {
	f.Add("#cloud-config\nruncmd:\n- |\n  a | b\n- [c, 0644]\nwrite_files: [{path: /a, owner: b, permissions: 644}]\n")
	f.Add("#!/bin/sh\nPASSWORD=abcd\napt-get install a\n")
	f.Fuzz(func(t *testing.T, text string) { checkAnything(t, text) })
}
