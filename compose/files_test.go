package compose_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const (
	teamKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	appURL    = `url: "s3://builds/app.tgz", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa`
	oneSecret = "secrets: {KEY: {ssm: /key}}\n"
)

var filesFolder = fstest.MapFS{
	"motd":       {Data: []byte("hello\n")},
	"team.keys":  {Data: []byte("\ufeff# The team\r\n" + teamKey + " a\r\n\r\n" + teamKey + " b")},
	"bad.keys":   {Data: []byte(teamKey + "\nssh-rsa\n")},
	"empty.keys": {Data: []byte("# nobody\n")},
	"wide.conf":  {Data: []byte("\xff\xfe$\x00{\x00A\x00}\x00")},
}

func buildWithFiles(t *testing.T, body string) []byte {
	t.Helper()
	built, findings := compose.Spec(specFile(body), filesFolder, compose.Options{})
	if built == nil {
		t.Fatal(findings)
	}
	return built
}

func TestContentAndKeyFilesNeedNoAgent(t *testing.T) {
	for short, long := range map[string]string{
		`files: [{content: "hello\n", path: /etc/motd}]`: "files: [{source: motd, path: /etc/motd}]",
		"ssh_authorized_keys: [{file: team.keys}]":       "ssh_authorized_keys: [" + teamKey + " a, " + teamKey + " b]",
	} {
		if got := buildWithFiles(t, short); !bytes.Equal(got, buildWithFiles(t, long)) || plan.IsBoothook(got) {
			t.Errorf("%s gave\n%s", short, got)
		}
	}
}

func TestAgentFilesKeepTheirOrderThroughARebuild(t *testing.T) {
	built := buildWithFiles(t, oneSecret+`files:
  - {source: motd, path: /opt/app/}
  - {content: "${KEY}", path: /etc/app.conf, render: true, secrets: [KEY], mode: 640}
  - {secret: KEY, path: /etc/key}
  - {`+appURL+`, path: /opt/app/, extract: true, owner: nobody}
`)
	p := onlyPlan(t, built)
	early, late := p.FileBatches()
	var order []string
	for _, file := range slices.Concat(early, late) {
		order = append(order, file.Path)
	}
	if p.Version != 2 || len(early) != 2 || strings.Join(order, " ") != "/etc/app.conf /etc/key /opt/app /opt/app/motd" {
		t.Errorf("version %d has %d early files of %q", p.Version, len(early), order)
	}
	if again := mustBuild(t, string(built)); !bytes.Equal(again, built) {
		t.Errorf("built again, it is\n%s", again)
	}
	unpacked, err := inspect.Unpack(built, nodeconfig.Launch{})
	if err != nil {
		t.Fatal(err)
	}
	folder := fstest.MapFS{}
	for _, file := range unpacked {
		folder[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if again, findings := compose.Spec(compose.File{Name: inspect.SpecName, Data: folder[inspect.SpecName].Data}, folder, compose.Options{}); !bytes.Equal(again, built) {
		t.Errorf("unpacked and built, it is\n%s%s", again, findings)
	}
}

func TestOnlyFoldersInAHomeAddAScript(t *testing.T) {
	const users = `parts: [{content: "#cloud-config\nusers: [{name: app}, {name: db, homedir: /srv/db}]\n"}]` + "\n"
	for entry, want := range map[string]bool{
		"path: /home/app/.config/x, owner: app": true, "path: /srv/db/conf/x, owner: 'db:db'": true,
		"path: /home/app/x, owner: app": false, "path: /etc/app/x, owner: app": false, "path: /home/app/.config/x": false,
	} {
		if got := bytes.Contains(buildWithFiles(t, users+"files: [{source: motd, "+entry+"}]"), []byte("01-home-folders")); got != want {
			t.Errorf("%s: the script is there: %t", entry, got)
		}
	}
}

func TestMistakesInFilesKeysAndTargetGroups(t *testing.T) {
	const group = `checks: [{target_group: "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/01ab"}]`
	for body, want := range map[string]string{
		`files: [{content: "", path: /a}]`:                                 "",
		`files: [{source: "s3://builds/a", path: /a}]`:                     "error: source names a file beside the spec, and cannot be a URL",
		"files: [{source: motd, content: a, path: /a}]":                    "error: files[0] must have one source",
		"files: [{content: a, path: /a/}]":                                 `error: "/a/" is a folder`,
		`files: [{url: "s3://builds/a", path: /a}]`:                        "error: a file to download needs a digest",
		"files: [{content: a, path: /a}, {secret: NO, path: /b}]":          `spec.yaml:3:42: error: no secret is named "NO"`,
		"files: [{content: a, path: /a}, {secret: KEY, path: /a}]":         `error: "/a" is already written`,
		"files: [{source: motd, path: /a, extract: true}]":                 "error: only a url can be extracted",
		"files: [{source: motd, path: /a, secrets: [KEY]}]":                "error: secrets go only into a file that is rendered",
		"files: [{secret: KEY, path: /a, render: true}]":                   "error: a secret is written as it is",
		"files: [{" + appURL + ", path: /a, extract: true, render: true}]": "error: an archive cannot be rendered",
		`files: [{content: "${KEY}", path: /a}]`:                           "warning: ${KEY} stays as it is, because the entry is not rendered",
		`files: [{content: "${KEY}", path: /a, render: true}]`:             "warning: ${KEY} stays as it is",
		"files: [{source: wide.conf, path: /a, render: true}]":             `error: "/a" is UTF-16`,
		"ssh_authorized_keys: [{file: bad.keys}]":                          "bad.keys:2: error: this is not an SSH public key",
		"ssh_authorized_keys: [{file: empty.keys}]":                        `error: "empty.keys" holds no keys`,
		"ssh_authorized_keys: [{file: gone.keys}]":                         `error: cannot read "gone.keys"`,
		`ssh_authorized_keys: [{file: ""}]`:                                "error: this is not an SSH public key",
		"checks: [{target_group: web}]":                                    `error: "web" is not the ARN of a target group`,
		group:                                                              "",
		group + "\nsignal: {lifecycle_hook: launching}":                    "error: target_group can never hold beside a launch hook",
	} {
		expectFinding(t, filesFolder, oneSecret+body+"\nallow: [unused-secret]", want)
	}
}
