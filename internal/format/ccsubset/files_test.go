package ccsubset

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// envelope is the least that passes for a certificate.
const envelope = `"-----BEGIN CERTIFICATE-----\nMAMCAQE=\n-----END CERTIFICATE-----\n"`

func settingsOfText(text string) (Settings, diag.Findings) {
	root, findings := yamlx.Parse([]byte(text), yamlx.InFile("user-data"))
	if root == nil {
		return Settings{}, findings
	}
	return Read(root)
}

func gzipInBase64(data []byte) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(data)
	writer.Close()
	return base64.StdEncoding.EncodeToString(zipped.Bytes())
}

func TestAnyContentSurvivesEveryEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		plain, zipped := base64.StdEncoding.EncodeToString(data), gzipInBase64(data)
		for _, form := range []string{
			`content: !!binary "` + plain + `"`, `encoding: " B64", content: "` + plain + `\r\n"`,
			`encoding: gz, content: !!binary ` + zipped, `encoding: gzip+base64, content: ` + zipped[:5] + " " + zipped[5:],
		} {
			s, findings := settingsOfText("write_files: [{path: /a, " + form + "}]")
			if len(findings) > 0 || !bytes.Equal(s.Files[0].Content, data) {
				t.Fatalf("%s gives %v, %v", form, s.Files, findings)
			}
		}
	})
}

func TestFileModesInEverySpelling(t *testing.T) {
	for written, want := range map[string]uint32{
		"null": 0o644, "0640": 0o640, "'0640'": 0o640, "'640'": 0o640, "0o640": 0o640, "' 0O640'": 0o640, "416": 0o640, "416.0": 0o640,
		"0x1a0": 0o640, "0b110_100_000": 0o640, "644": 0o1204, "'4755'": 0o4755, "04755": 0o4755, "'0000'": 0,
	} {
		if s, findings := settingsOfText("write_files: [{path: /a, permissions: " + written + "}]"); len(findings) > 0 || s.Files[0].Mode != want {
			t.Errorf("%s gives %v, %v; want %o", written, s.Files, findings, want)
		}
	}
}

func TestFilesPackagesAndCertificatesAreRead(t *testing.T) {
	s, findings := settingsOfText(`
write_files:
  - {path: etc/../a/}
  - {path: /b, owner: "app", append: "yes", defer: true, content: 1.10}
  - {path: /c, owner: "None: adm"}
  - {path: /d, owner: null}
packages: [a, [b, 1.10], [c], [d, null], "@Development Tools", {apt: [e, [f, "2"]]}]
package_update: false
apt_update: true
apt_reboot_if_required: true
ca-certs: {remove-defaults: true, trusted: ` + envelope + `}
final_message: "## template: basic\nup $UPTIME\n"
`)
	for _, c := range [][2]any{
		{len(findings), 0},
		{s.Files, []File{
			{Path: "/a", Content: []byte{}, Mode: 0o644, User: "root", Group: "root"},
			{Path: "/b", Content: []byte("1.10"), Mode: 0o644, User: "app", Append: true, Deferred: true},
			{Path: "/c", Content: []byte{}, Mode: 0o644, Group: "adm"},
			{Path: "/d", Content: []byte{}, Mode: 0o644},
		}},
		{s.Packages, Packages{Update: true, RebootIfRequired: true, Install: []Package{
			{Name: "a"}, {"b", "1.10", false}, {Name: "c"}, {Name: "d"}, {Name: "@Development Tools"}, {"e", "", true}, {"f", "2", true},
		}}},
		{s.Certificates, Certificates{[]string{strings.ReplaceAll(strings.Trim(envelope, `"`), `\n`, "\n")}, true, true}},
		{s.FinalMessage, "up $UPTIME"},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %+v, want %+v (%v)", c[0], c[1], findings)
		}
	}
}

func TestWrongFilesPackagesAndCertificatesAreRefused(t *testing.T) {
	half := fmt.Sprintf("{path: /a, encoding: gz+b64, content: %s}", gzipInBase64(make([]byte, maxUnzipped/2+1)))
	for _, c := range [][2]string{
		{"write_files: {path: /a}", "write_files must be a list"},
		{"write_files: [/a]", "write_files[0] must be a mapping"},
		{"write_files: [null]", "write_files[0] is empty"},
		{"write_files: [{content: hunter2}]", "has no path"},
		{"write_files: [{path: /a/..}]", "path must be the path of a file"},
		{"write_files: [{path: /a, content: {hunter2: b}}]", "content must be text"},
		{"write_files: [{path: /a, encoding: zip}]", "encoding must be"},
		{"write_files: [{path: /a, encoding: b64, content: hunter2}]", "not valid base64"},
		{"write_files: [{path: /a, encoding: gzip, content: hunter2}]", "not valid gzip"},
		{"write_files: [{path: /a, encoding: gz+b64, content: " + gzipInBase64([]byte("cut short"))[:24] + "}]", "not valid gzip"},
		{"write_files: [" + half + ", " + half + "]", "write_files[1].content takes the files past 32 MiB"},
		{"write_files: [{path: /a, permissions: u+x}]", "octal mode"},
		{"write_files: [{path: /a, permissions: 0689}]", "octal mode"},
		{"write_files: [{path: /a, permissions: 4755}]", "octal mode"},
		{"write_files: [{path: /a, owner: 'a:b:c'}]", "user:group"},
		{"write_files: [{path: /a, owner: '--help'}]", "user:group"},
		{"write_files: [{path: /a, source: {uri: hunter2}}]", `"write_files[0].source" is not supported`},
		{"packages: [--purge]", "a package's name"},
		{`packages: ["a\nb"]`, "a package's name"},
		{"packages: [[a, b, c]]", "a package's name"},
		{"packages: [[]]", "a package's name"},
		{"packages: [null]", "packages[0] is empty"},
		{"packages: [{snap: [a]}]", `"packages[0].snap" is not supported`},
		{"package_upgrade: security", "true or false"},
		{"ca_certs: {trusted: [hunter2]}", "not a PEM certificate"},
		{"ca_certs: {trusted: [" + strings.Replace(envelope, "AQE=", "", 1) + "]}", "not a PEM certificate"},
		{"ca_certs: {trusted: [" + strings.ReplaceAll(envelope, "CERTIFICATE", "PRIVATE KEY") + "]}", "not a PEM certificate"},
		{`final_message: "## Template: Jinja\n{{uptime}}"`, "Jinja template (final_message) is not supported"},
	} {
		_, findings := settingsOfText(c[0])
		if len(findings) != 1 || !findings.HasErrors() || findings[0].Line != 1 ||
			!strings.Contains(findings[0].Message, c[1]) || strings.Contains(fmt.Sprint(findings), "hunter2") {
			t.Errorf("%.80s gives %v, want %q", c[0], findings, c[1])
		}
	}
}
