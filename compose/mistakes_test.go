package compose_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/mime"
)

// expectFinding builds a spec, which must give no finding at all if want is "".
func expectFinding(t *testing.T, folder fstest.MapFS, body, want string) {
	t.Helper()
	built, findings := compose.Spec(specFile(body), folder, compose.Options{})
	if !strings.Contains(findings.String(), want) || want == "" && len(findings) > 0 || (built == nil) != strings.Contains(want, "error") {
		t.Errorf("%s\ngave %d bytes and %swant %q", body, len(built), findings, want)
	}
}

func TestEmptySignalKeys(t *testing.T) {
	for body, want := range map[string]string{
		"signal:\n  stack:\n  resource:\n":            "spec.yaml:4:3: error: signal.resource is empty",
		`signal: {stack: "", resource: " "}`:          "error: signal.stack is empty",
		"signal: {stack: a, resource: B, timeout: ~}": "error: signal.timeout is empty",
		"signal: {timeout: 5m}":                       "",
	} {
		expectFinding(t, nil, body, want)
	}
}

func TestFoldedText(t *testing.T) {
	const folded = "error: YAML folds"
	for body, want := range map[string]string{
		"parts:\n- content: >\n    #!/bin/sh\n    echo hi\n":           "spec.yaml:3:12: " + folded,
		"parts:\n- content: &a >-\n    #cloud-config\n    a: b\n":      folded,
		"parts:\n- content: '#!/bin/sh\n    echo hi'\n":                folded,
		"steps:\n- name: a\n  run: >\n    # why\n    echo hi\n":        folded,
		"steps:\n- name: a\n  run: >\n    echo\n    hi\n":              "",
		"parts:\n- content: '#!/bin/sh\n\n    echo hi'\n":              "",
		"parts:\n- content: |\n    #!/bin/sh -e\n    echo hi > /tmp\n": "",
	} {
		expectFinding(t, nil, body, want)
	}
}

func TestMixedLineEnds(t *testing.T) {
	folder := fstest.MapFS{"a": {Data: []byte("#!/bin/sh\n\necho\r\n")}, "b": {Data: []byte("\n#!/bin/sh\necho\r\n")}}
	for body, want := range map[string]string{
		"parts: [a]":                           "a:3: warning: this line ends in CRLF",
		"parts: [{file: b, type: boothook}]":   "b:3: warning: this line ends in CRLF",
		"steps: [{name: b, file: b}]":          "b:3: warning: this line ends in CRLF",
		"files: [{source: a, path: /a}]":       "a:3: warning: this line ends in CRLF",
		"parts: [a]\nallow: [carriage-return]": "",
	} {
		expectFinding(t, folder, body, want)
	}
}

func TestAuthorizedKeys(t *testing.T) {
	const refused = "error: this is not an SSH public key"
	blob := "AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)
	for key, want := range map[string]string{
		"ssh-ed25519 " + blob: "",
		`no-pty,command="echo \"a b\"" ssh-ed25519 ` + blob + " my laptop": "",
		"my key.pub":               refused,
		"ssh-ed25519 key.pub":      refused,
		"ssh-ed2551 " + blob:       refused,
		"ssh-rsa " + blob:          refused,
		"ssh-ed25519 " + blob[:64]: refused,
	} {
		expectFinding(t, nil, fmt.Sprintf("ssh_authorized_keys: [%q]", key), want)
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(script)
	little, _ := utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(script)
	big, _ := utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewEncoder().String(script)
	for _, data := range []string{wide, little, big, "\x7fELF\x00", "\x89PNG"} {
		for _, body := range []string{"parts: [a]", "parts: [{file: a, type: script}]", "steps: [{name: a, file: a}]"} {
			built, findings := compose.Spec(specFile(body), fstest.MapFS{"a": {Data: []byte(data)}}, compose.Options{})
			if built != nil || !strings.Contains(findings.String(), "[not-utf8]") {
				t.Errorf("%s with %q gave %s", body, data, findings)
			}
		}
	}
}

func TestAScriptThatRanOnceStillDoes(t *testing.T) {
	part := mime.Part{Type: mime.TypeScript, Name: "a.sh", Body: []byte(script)}
	twice, _ := mime.Write([]mime.Part{part, part})
	if parts := mustRead(t, mustBuild(t, string(twice))); len(parts) != 1 {
		t.Errorf("built %d parts", len(parts))
	}
}

func TestMergingLosesNothingSilently(t *testing.T) {
	const config, template = "#cloud-config\n", "## template: jinja\n#cloud-config\n"
	const runs = config + "runcmd: [a]\n"
	for texts, want := range map[[2]string]string{
		{config + "runcmd: [exit 0]", runs}:                       "merge-conflict",
		{config + "runcmd: [[exec, app]]", runs}:                  "merge-conflict",
		{config + "runcmd: [if a; then, exit 0, fi]", runs}:       "",
		{config + "runcmd: [exec >/log]", runs}:                   "",
		{runs, config + "runcmd: [exit 0]"}:                       "",
		{"#include\nhttps://example.com/a\n", runs}:               "run-order",
		{"#cloud-config-jsonp\n[]\n", runs}:                       "run-order",
		{runs, "#include\nhttps://example.com/a\n"}:               "",
		{runs, template + "{% if a %}runcmd: [b]{% endif %}"}:     "replaced-key",
		{runs, template + "  runcmd: [b]"}:                        "replaced-key",
		{runs, template + "runcmd : [b]"}:                         "replaced-key",
		{runs, template + "runcmd: [b]\nmerge_how: list(append)"}: "invalid-merge-rule",
		{runs, template + "device_aliases:\n  runcmd: b"}:         "",
		{config + "users: default", config + "users: [bob]"}:      "",
		{config + "groups: a,b", config + "groups: c"}:            "",
	} {
		_, findings := build(compose.Options{Allow: []string{"unchecked-command"}}, texts[:]...)
		if want == "" && len(findings) > 0 || want != "" && (len(findings) != 1 || findings[0].Rule != want) {
			t.Errorf("%q: want %q, got\n%s", texts, want, findings)
		}
	}
}
