package compose_test

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/mime"
)

var update = flag.Bool("update", false, "rewrite the golden files; changed bytes replace users' fleets")

const script = "#!/bin/sh\necho ok\n"

func specFile(body string) compose.File {
	return compose.File{Name: "spec.yaml", Data: []byte("version: 1\n" + body)}
}

func build(options compose.Options, texts ...string) ([]byte, diag.Findings) {
	var files []compose.File
	for _, text := range texts {
		files = append(files, compose.File{Name: "input", Data: []byte(text)})
	}
	return compose.Files(files, options)
}

func mustBuild(t *testing.T, texts ...string) []byte {
	t.Helper()
	built, findings := build(compose.Options{}, texts...)
	if built == nil {
		t.Fatal(findings)
	}
	return built
}

func mustRead(t *testing.T, built []byte) []mime.Part {
	t.Helper()
	document, err := mime.Read(built)
	if err != nil || len(document.Parts) == 0 {
		t.Fatalf("%q: %v", built, err)
	}
	for _, problem := range document.Problems {
		if problem.Severity == diag.Error {
			t.Fatalf("%q: %s", built, problem)
		}
	}
	return document.Parts
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// noise is text that does not compress below half its size.
func noise(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "echo %x\n", sha256.Sum256(fmt.Append(nil, i)))
	}
	return text.String()
}

func golden(t *testing.T, name string, got []byte) {
	t.Helper()
	file := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(file, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if string(got) != readFile(t, file) {
		t.Errorf("%s changed:\n%s", name, got)
	}
}

func TestBuiltBytesDoNotChange(t *testing.T) {
	site, findings := compose.Spec(compose.File{Name: "spec.yaml", Data: []byte(readFile(t, "testdata/site/spec.yaml"))}, os.DirFS("testdata/site"), compose.Options{})
	// The site has both packages and a NodeConfig.
	if len(findings) != 1 || findings[0].Rule != "module-not-run" {
		t.Fatal(findings)
	}
	compressed := mustBuild(t, script+noise(300))
	golden(t, "site", site)
	golden(t, "gzip-digest", fmt.Appendf(nil, "%x %x\n", compressed[:10], sha256.Sum256(compressed)))
	if again := mustBuild(t, string(site)); !bytes.Equal(again, site) {
		t.Errorf("building it again gives:\n%s", again)
	}
}

func TestHowAFileWasSavedChangesNoByte(t *testing.T) {
	for _, clean := range []string{
		"#!/bin/sh\necho 한글\n", "#cloud-config\na: |\n  é\n  b\n", "#cloud-boothook\n" + script, "## template: jinja\n" + script,
		readFile(t, "../testdata/faults/healthy/foreign-part"), readFile(t, "testdata/site/node.yaml"),
	} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, saved := range []string{crlf, "\ufeff" + clean, utf16, "\n\n" + clean, "\r\n" + crlf} {
			if got := mustBuild(t, saved); !bytes.Equal(got, mustBuild(t, clean)) {
				t.Errorf("%q built to\n%s", saved, got)
			}
		}
	}
}

func TestRepairableUserDataIsRepairedWithANote(t *testing.T) {
	names, _ := filepath.Glob("../testdata/faults/repairable/*")
	if len(names) == 0 {
		t.Fatal("no files")
	}
	for _, name := range names {
		built, findings := build(compose.Options{}, readFile(t, name))
		if len(findings) != 1 || findings[0].Severity != diag.Note {
			t.Fatalf("%s: %s", name, findings)
		}
		var bodies string
		for _, part := range mustRead(t, built) {
			bodies += string(part.Body)
		}
		if a := strings.Index(bodies, "/srv/a"); a < 0 || a > strings.Index(bodies, "/srv/b") {
			t.Errorf("%s built to\n%s", name, built)
		}
	}
}

func TestAnArchiveKeepsItsRealRunOrder(t *testing.T) {
	archive, _ := mime.Write([]mime.Part{
		{Type: mime.TypeScript, Name: "z.sh", Body: []byte("#!/bin/z")},
		{Type: mime.TypeScript, Name: "a.sh", Body: []byte("#!/bin/a")},
	})
	built, findings := build(compose.Options{}, string(archive))
	if parts := mustRead(t, built); parts[0].Name != "01-a.sh" || parts[1].Name != "02-z.sh" || !strings.Contains(findings.String(), "run-order") {
		t.Errorf("%s%s", findings, built)
	}
}

func onlyPlan(t *testing.T, built []byte) plan.Plan {
	t.Helper()
	parts := mustRead(t, built)
	for i, part := range parts {
		if plan.IsBoothook(part.Body) != (i == 0) {
			t.Fatalf("the plan must be the first part, and no other:\n%s", built)
		}
	}
	p, err := plan.FromBoothook(parts[0].Body)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPlan(t *testing.T) {
	const hook, inline = "#!/bin/sh\necho hook\n", "#!/bin/sh\necho inline\n"
	folder := fstest.MapFS{"bin/a.sh": {Data: []byte(script)}, "hook": {Data: []byte("#cloud-boothook\n" + hook)}, "step.sh": {Data: []byte("\ufeff#!/bin/sh\r\n")}}
	built, findings := compose.Spec(specFile(fmt.Sprintf(`parts: [hook, '.\bin\a.sh', {content: %q}]
env: {A: {ref: A}}
steps: [{name: one, file: step.sh}]
signal: {stack: web, resource: Group}`, inline)), folder, compose.Options{Set: map[string]string{"A": "é\n"}})
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	rebuilt, findings := build(compose.Options{Stack: "other"}, string(built))
	if rebuilt == nil {
		t.Fatal(findings)
	}
	for stack, userData := range map[string][]byte{"web": built, "other": rebuilt} {
		p := onlyPlan(t, userData)
		if p.Signal.Stack.Text != stack || p.Signal.Resource.Text != "Group" || p.Signal.Timeout != plan.Duration(plan.DefaultTimeout) ||
			p.Env["A"].Text != "é\n" || p.Steps[0].Script != "#!/bin/sh\n" {
			t.Errorf("got %+v", p)
		}
		for body, name := range map[string]string{script: "bin/a.sh", hook: "hook", inline: "parts[2]"} {
			if got := p.Sources[plan.SourceKey([]byte(body))]; got != name {
				t.Errorf("%s is called %q", name, got)
			}
		}
	}

	_, findings = compose.Spec(specFile("parts: [old]\nsteps: [{name: two, run: x}]"), fstest.MapFS{"old": {Data: built}}, compose.Options{})
	if !findings.HasErrors() || !strings.Contains(findings.String(), "already has a plan, with different steps") {
		t.Errorf("two sets of steps gave: %s", findings)
	}
}

func TestNoAgentFeatureNoPlan(t *testing.T) {
	for _, body := range []string{"", "env: {}\nsteps: []", "allow: [no-shebang]\nparts: [{content: echo, type: script}]"} {
		built, findings := compose.Spec(specFile(body), nil, compose.Options{})
		if built == nil || bytes.Contains(built, []byte("liftoff")) {
			t.Errorf("%q built to %s%s", body, findings, built)
		}
	}
}

func TestSpecErrors(t *testing.T) {
	folder := fstest.MapFS{
		"small.sh": {Data: []byte(script)}, "big.sh": {Data: []byte(script + noise(600))}, "bare": {Data: []byte("echo\n")},
		"huge": {Data: make([]byte, mime.MaxInput+1)}, "a.yaml": {Data: []byte("#cloud-config\nruncmd: [a]")},
		"jinja": {Data: []byte("## template: jinja\n#cloud-config\nruncmd: [{{ a }}]")},
	}
	for body, want := range map[string]string{
		"target: mainframe":                                "spec.yaml:2:9: error: cannot build for",
		"sources: {a: b}":                                  `unknown key "sources"`,
		"steps: [{name: a, script: b}]":                    `unknown key "script"`,
		"steps:\n- {name: a, run: x}\n- {name: a, run: x}": "spec.yaml:4:10: error: two steps",
		"steps: [{name: a, file: bare}]":                   "spec.yaml:2:25: error: the script of step",
		"signal: {stack: web}":                             "spec.yaml:2:1: error: stack and resource",
		"parts: [../x]":                                    "outside the spec's folder",
		"parts: [bare]":                                    "bare:1: error: the first line",
		"parts: [{file: bare, type: boothok}]":             `did you mean "boothook"?`,
		"parts: [{file: bare, type: boothook}]":            "[no-shebang]",
		"parts: [{}]":                                      "exactly one of file and content",
		"parts: [a.yaml, jinja]":                           "jinja:1: error: this part is merged on the instance",
		"parts: [small.sh, big.sh]":                        "largest after gzip: big.sh ",
		"parts: [huge]":                                    "[input-limit]",
		"files: [{source: bare, path: etc}]":               "absolute path",
		"files: [{source: bare, path: /a, mode: 999}]":     "not an octal mode",
		"files: [{source: bare, path: /}, {source: bare, path: /bare}]":    "already written",
		"ssh_authorized_keys: [id_ed25519.pub]":                            "not an SSH public key",
		"parts:\n- content: |\n    #cloud-config\n    a: b\n    c: !Ref d": "spec.yaml:6:8: error: cloud-init cannot read",
	} {
		if built, findings := compose.Spec(specFile(body), folder, compose.Options{}); built != nil || !strings.Contains(findings.String(), want) {
			t.Errorf("%s gave\n%swant %s", body, findings, want)
		}
	}
	for text, want := range map[string]string{"version: 2\nnovel: 1": "upgrade liftoff", "parts: []": "version: 1"} {
		if _, findings := compose.Spec(compose.File{Data: []byte(text)}, nil, compose.Options{}); len(findings) != 1 || !strings.Contains(findings[0].Hint, want) {
			t.Errorf("%s gave\n%s", text, findings)
		}
	}
}

func TestGzipOnlyPastTheLimit(t *testing.T) {
	room := mime.MaxSize - len(mustBuild(t, script))
	if built := mustBuild(t, script+strings.Repeat("#", room)); len(built) != mime.MaxSize {
		t.Errorf("user data that just fits has %d bytes", len(built))
	}
	if built := mustBuild(t, script+strings.Repeat("#", room+1)); built[0] != 0x1f {
		t.Error("one byte more is not gzipped")
	}
}

func TestIsSpec(t *testing.T) {
	for text, want := range map[string]bool{
		"# web\n\nversion: 1": true, "\ufeffVersion: 1": true, `{"version": 1}`: true, "parts:\n - [": true,
		"version: 1\nparts:\n- content: |\n    MIME-Version: 1.0\n": true,
		"#cloud-config\nversion: 1":                                 false, "ssh_authorized_keys: []": false, "echo hi": false, "": false,
		readFile(t, "testdata/site/node.yaml"): false,
	} {
		if compose.IsSpec([]byte(text)) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func FuzzBuild(f *testing.F) {
	names, _ := filepath.Glob("../testdata/faults/*/*")
	for _, name := range append(names, "testdata/site/spec.yaml", "testdata/site.golden") {
		data, _ := os.ReadFile(name)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		built, findings := build(compose.Options{}, string(data))
		if compose.IsSpec(data) {
			built, findings = compose.Spec(compose.File{Data: data}, os.DirFS("testdata/site"), compose.Options{})
		}
		if (built == nil) != findings.HasErrors() || len(built) > mime.MaxSize {
			t.Fatalf("%d bytes with findings %s", len(built), findings)
		}
		if built != nil && !bytes.Contains(data, []byte("allow")) {
			mustRead(t, built)
		}
	})
}
