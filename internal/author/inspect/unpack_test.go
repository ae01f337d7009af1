package inspect

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

func rebuild(t *testing.T, files []File) ([]byte, diag.Findings) {
	t.Helper()
	folder, taken := fstest.MapFS{}, map[string]bool{}
	for _, file := range files {
		if !filepath.IsLocal(file.Name) || strings.ContainsAny(file.Name, `/\:`) || taken[strings.ToLower(file.Name)] {
			t.Fatalf("the name %q is unsafe or taken", file.Name)
		}
		folder[file.Name], taken[strings.ToLower(file.Name)] = &fstest.MapFile{Data: file.Data}, true
	}
	return compose.Spec(compose.File{Name: SpecName, Data: folder[SpecName].Data}, folder, compose.Options{})
}

// meaning is built user data without the names that only label things. A build
// numbers its scripts, so their order in the archive is their run order.
func meaning(t *testing.T, built []byte) string {
	t.Helper()
	document, err := mime.Read(built)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, part := range document.Parts {
		if userdata.IsPlan(part) {
			p, err := plan.FromBoothook(part.Body)
			if p.Sources = nil; err != nil {
				t.Fatal(err)
			}
			part.Body, _ = p.Boothook()
		}
		fmt.Fprintf(&out, "== %s %q %q\n", part.Type, part.MergeType, part.LaunchIndex)
		if kindOf(part) == "custom" && part.Type != "text/plain" {
			fmt.Fprintln(&out, part.DeclaredName)
		}
		for line := range strings.Lines(string(part.Body)) {
			before, _, isPrelude := strings.Cut(line, "#liftoff-strict ")
			fmt.Fprintf(&out, "%q %t\n", before, isPrelude)
		}
	}
	return out.String()
}

// roundTrip reports whether the user data builds, and so whether anything was compared.
func roundTrip(t *testing.T, userData []byte) bool {
	t.Helper()
	want, faults := compose.Files([]compose.File{{Name: "user-data", Data: userData}}, compose.Options{})
	files, err := Unpack(userData, nodeconfig.Launch{})
	if err != nil {
		if want != nil && !strings.Contains(err.Error(), "is empty") {
			t.Fatalf("it builds, but: %v\n%q", err, userData)
		}
		return false
	}
	got, findings := rebuild(t, files)
	if want == nil {
		if got != nil {
			t.Fatalf("unpacking hides a fault:\n%s\n%q", faults, userData)
		}
		return false
	}
	if got == nil {
		t.Fatalf("the unpacked spec does not build:\n%s\n%s\n%q", findings, files[len(files)-1].Data, userData)
	}
	if got, want := meaning(t, got), meaning(t, want); got != want {
		t.Fatalf("got\n%s\nwant\n%s\nfrom %q", got, want, userData)
	}
	return true
}

func TestExamplesComeBack(t *testing.T) {
	specs, _ := filepath.Glob("../../../examples/*/liftoff.yaml")
	if len(specs) == 0 {
		t.Fatal("no examples")
	}
	for _, name := range specs {
		t.Run(filepath.Base(filepath.Dir(name)), func(t *testing.T) {
			data, _ := os.ReadFile(name)
			built := build.Spec(spec.Load(name, data), os.DirFS(filepath.Dir(name)), build.Options{}, build.Show)
			if !roundTrip(t, built.UserData) {
				t.Fatalf("it does not build: %s", built.Findings)
			}
		})
	}
}

const everyPlanKey = `version: 1
parts: [{file: hook.sh, type: boothook}, base.yaml, z.sh, a.sh]
env: {EMPTY: "", MODE: "0644", WORD: "no", TEXT: "caf\u00e9 \U0001F680\n: #x ", "NULL": "~"}
secrets: {DB: {secretsmanager: prod/db, key: password}, API: {ssm: /api, version: 3}}
steps:
  - {name: last, run: "# note\necho a: b\n", needs: [con]}
  - {name: con, file: step.sh, needs: [], timeout: 90s, retries: 2, user: app, env: {A: b}, secrets: [DB, API]}
  - {name: app, url: "https://example.com/app.sh?X-Amz-Signature=hush", sha256: "0000000000000000000000000000000000000000000000000000000000000000", reboot: true}
checks: [{unit: app.service}, {http: "http://127.0.0.1/up", timeout: 1m}, {tcp: "127.0.0.1:22"}, {command: "test -e /ok"}]
signal: {stack: web, resource: Group, handle: "https://example.com/handle?Signature=hush", lifecycle_hook: launching, mark_unhealthy: true}
report: {s3: "s3://reports/web", log_group: /boot, log_tail: false}
proxy: {https: "http://user:hush@proxy.internal:3128", no_proxy: [.internal]}
agent: {url: "https://example.com/liftoff?Signature=hush", sha256: "1111111111111111111111111111111111111111111111111111111111111111"}
allow: [run-order]
`

func buildSpec(t *testing.T, spec string) []byte {
	t.Helper()
	built, findings := rebuild(t, []File{
		{SpecName, []byte(spec)},
		{"hook.sh", []byte("#!/bin/sh\necho hook\n")},
		{"z.sh", []byte("#!/bin/sh\necho z\n")},
		{"a.sh", []byte("#!/bin/sh\necho a\n")},
		{"step.sh", []byte("#!/bin/sh\necho é\n")},
		{"base.yaml", []byte("#cloud-config\nbootcmd: [date]\nruncmd: [echo one, 'curl https://example.com/x?Signature=hush']\n")},
	})
	if built == nil {
		t.Fatal(findings)
	}
	return built
}

func TestBuiltUserDataComesBackByteForByte(t *testing.T) {
	for _, spec := range []string{
		everyPlanKey,
		everyPlanKey + "strict: false\n",
		"version: 1\nparts: [base.yaml]\nstrict: true\n",
		"version: 1\nparts: [base.yaml, z.sh]\n",
		strings.Replace(everyPlanKey, "base.yaml, ", "", 1),
	} {
		want := buildSpec(t, spec)
		files, err := Unpack(want, nodeconfig.Launch{})
		if err != nil {
			t.Fatal(err)
		}
		if got, findings := rebuild(t, files); !bytes.Equal(got, want) {
			t.Errorf("%s\ngot\n%s\nwant\n%s", findings, got, want)
		}
		for _, file := range files {
			if bytes.Contains(file.Data, []byte("_lo")) {
				t.Errorf("%s keeps liftoff's own entries:\n%s", file.Name, file.Data)
			}
		}
	}
}

func TestRepeatedScriptStillRunsOnce(t *testing.T) {
	script := mime.Part{Type: mime.TypeScript, Name: "a.sh", Body: []byte("#!/bin/sh\necho a\n")}
	archive, _ := mime.Write([]mime.Part{script, script})
	if files, err := Unpack(archive, nodeconfig.Launch{}); err != nil || len(files) != 2 {
		t.Errorf("%v: %q", err, files)
	}
}

func TestFilesComeBack(t *testing.T) {
	for _, pattern := range []string{"../../../testdata/faults/*/*", "../../../../shared/corpus/eks/*", "../../../../shared/corpus/cloud-config/*"} {
		t.Run(filepath.Base(filepath.Dir(pattern)), func(t *testing.T) {
			names, _ := filepath.Glob(pattern)
			if len(names) == 0 && strings.Contains(pattern, "corpus") {
				t.Skip("the corpus is absent")
			}
			compared := 0
			for _, name := range names {
				data, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				if roundTrip(t, data) {
					compared++
				}
			}
			if t.Logf("%d of %d build", compared, len(names)); compared == 0 {
				t.Error("none was compared")
			}
		})
	}
}

// generated is an archive of up to six parts of every kind, under awkward names.
func generated(seed uint64) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	const appends = "Merge-Type: list(append)+dict(no_replace,recurse_list)+str()\n"
	archive := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n"
	for n := range 1 + random.IntN(6) {
		script := fmt.Sprintf("#!/bin/sh\necho %d %s\n", n, pick("", "é", "한글", "# MIME-Version: 1.0"))
		kinds := [][3]string{
			{mime.TypeScript, script},
			{"text/plain", script},
			{pick(mime.TypeScriptPerBoot, mime.TypeScriptPerOnce, mime.TypeScriptPerInstance), script},
			{mime.TypeBoothook, pick("", "#cloud-boothook\n") + script},
			{mime.TypeCloudConfig, fmt.Sprintf("%s%s: [p%d]\n", pick("", "#cloud-config\n"), pick("runcmd", "bootcmd", "packages"), n), pick("", appends, "Merge-Type: dict(replace)+list()+str()\n")},
			{mime.TypeJinja, "## template: jinja\n" + pick(script, "#cloud-config\nruncmd: ['echo {{ v1.region }}']\n"), appends},
			{pick(mime.TypeInclude, mime.TypeIncludeOnce), "https://example.com/more\n"},
			{mime.TypeJSONPatch, "#cloud-config-jsonp\n[]\n"},
			{mime.TypeNodeConfig, "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"},
			{"application/vnd.example", pick("\x00\xff\r\n\x80", "one\r\ntwo\r\n", "\xff\xfea\x00", "plain")},
		}
		kind := kinds[random.IntN(len(kinds))]
		archive += "--B\nContent-Transfer-Encoding: base64\nContent-Type: " + kind[0] + "\n" + kind[2] + pick("", "", "", "", "Launch-Index: 1\n")
		if name := pick("", "", "a.sh", "A.SH", "10-a.sh", "9", "z", "../../up", "/etc/passwd", "..", "Liftoff.yaml", "NUL.txt", "-rf", strings.Repeat("x", 200)); name != "" {
			archive += fmt.Sprintf("Content-Disposition: attachment; filename=%q\n", name)
		}
		archive += "\n" + base64.StdEncoding.EncodeToString([]byte(kind[1])) + "\n"
	}
	data := []byte(archive + "--B--\n")
	if random.IntN(8) == 0 {
		data = mime.Gzip(data)
	}
	if random.IntN(4) == 0 {
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	return data
}

func TestGeneratedArchivesComeBack(t *testing.T) {
	const archives = 300
	compared := 0
	for seed := range uint64(archives) {
		if roundTrip(t, generated(seed)) {
			compared++
		}
	}
	if t.Logf("%d of %d build", compared, archives); compared < archives*3/4 {
		t.Error("too few were compared")
	}
}

func FuzzInspect(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(generated(seed))
	}
	f.Add([]byte("#cloud-config-archive\n- {content: \"#!/bin/sh\\n\", filename: ../x}\n- \"runcmd: [a]\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		roundTrip(t, data)
		report, err := Describe("user-data", data, nil)
		if err != nil {
			return
		}
		shared := report.Size.Envelope
		for _, part := range report.Parts {
			shared += part.Share
		}
		if text, err := report.Text(false); err != nil || strings.ContainsAny(text, "\x1b\r\x00") || shared != report.Size.Bytes || report.Size.Envelope < 0 {
			t.Fatalf("%v: %q", err, text)
		}
	})
}
