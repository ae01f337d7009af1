package terraform

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

func TestProvider(t *testing.T) {
	guesttest.Slow(t)
	paths := map[string]string{"terraform": findTool(t, "terraform"), "tofu": findTool(t, "tofu")}
	settings := buildMirror(t)
	for name, path := range paths {
		tool := tool{path, settings}
		t.Run(name, func(t *testing.T) {
			t.Run("example", func(t *testing.T) { testExample(t, tool) })
			t.Run("builds", func(t *testing.T) { testBuilds(t, tool) })
			t.Run("mistakes", func(t *testing.T) { testMistakes(t, tool) })
			t.Run("sensitive", func(t *testing.T) { testSensitive(t, tool) })
		})
	}
}

func (r result) expect(t *testing.T, name string, want []byte) {
	t.Helper()
	if !bytes.Equal(r.Base64, want) || r.Size != len(want) || r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(want)) {
		t.Errorf("%s has size %d, digest %s and\n%q\nwhere the CLI builds\n%q", name, r.Size, r.SHA256, r.Base64, want)
	}
}

func testExample(t *testing.T, tool tool) {
	const password = "correct-horse-battery"
	m := tool.open(t, repo+"/examples/terraform")
	m.cloud.PutSecret("prod/db", `{"password": "`+password+`"}`)

	if out := m.run(0, "plan", "-no-color", "-out=plan"); !strings.Contains(out, "data.liftoff_user_data.web will be read during apply") || strings.Contains(out, "Warning") {
		t.Errorf("the plan should wait for the unknown value, and warn of nothing:\n%s", out)
	}
	m.run(0, "apply", "plan")
	m.run(0, "plan", "-detailed-exitcode")

	web := m.results()["web"]
	web.expect(t, "web", m.liftoff("build", "liftoff.yaml", "--set", "Tier=web", "--set", "AssetsBucket=assets-20250101", "--set", "DatabaseSecret=prod/db"))
	if web.Rendered == nil || *web.Rendered != string(web.Base64) {
		t.Errorf("rendered is not the user data")
	}

	document, err := mime.Read(web.Base64)
	must(t, err)
	carried, err := plan.FromBoothook(document.Parts[0].Body)
	must(t, err)
	if secret := carried.Secrets["DB_PASSWORD"]; secret.SecretsManager.Text != "prod/db" {
		t.Errorf("the state's plan has the secret %+v", secret)
	}
	if strings.Contains(m.read("terraform.tfstate")+fmt.Sprint(carried), password) || len(m.cloud.Calls()) > 0 {
		t.Errorf("the secret was fetched or stored, after the calls %v", m.cloud.Calls())
	}

	// No argument has changed, so only reading the file again can notice.
	m.write("install.sh", m.read("install.sh")+"touch /etc/app/ready\n")
	m.run(2, "plan", "-detailed-exitcode")
}

func testBuilds(t *testing.T, tool tool) {
	m := tool.open(t, "testdata/builds")
	m.write("large.sh", "#!/bin/sh\n"+strings.Repeat("echo this line makes the user data too large for plain text\n", 400))
	m.run(0, "apply", "-auto-approve")
	if warnings := diagnosticsIn(t, m.run(0, "plan", "-detailed-exitcode", "-json")); len(warnings) > 0 {
		t.Errorf("a note is no warning, got %+v", warnings)
	}

	results := m.results()
	if notes := results["moved"].Notes; len(notes) != 1 || !strings.Contains(notes[0], "[run-order]") {
		t.Errorf("want one note about the order, got %q", notes)
	}
	for name, args := range map[string][]string{
		"inline":  {"inline.yaml", "--set", "Greeting=안녕 \"you\"\n${there}", "--set", "Port=8080"},
		"options": {"a.sh", "--stack", "web", "--resource", "Group", "--timeout", "5m", "--allow", "package-lock", "--agent-url", "s3://tools/liftoff", "--agent-sha256", strings.Repeat("a", 64)},
		"moved":   {"a.sh", "base.yaml", "b.sh"},
		"hook":    {"hook.yaml"},
		"target":  {"b.sh", "--target", "karpenter"},
		"large":   {"large.sh"},
	} {
		results[name].expect(t, name, m.liftoff(append([]string{"build"}, args...)...))
	}
	if rendered := results["large"].Rendered; rendered != nil {
		t.Errorf("gzipped user data is rendered as %q", *rendered)
	}
	if rendered, want := results["moved"].Rendered, m.liftoff("build", "a.sh", "base.yaml", "b.sh", "--format", "base64"); rendered == nil || *rendered+"\n" != string(want) {
		t.Errorf("with base64_encode, rendered is not %s", want)
	}
}

// expectDiagnostics takes, for each, pieces of its summary, of its detail and of the line that it shows.
func expectDiagnostics(t *testing.T, got []diagnostic, want [][3]string) {
	t.Helper()
	for _, w := range want {
		if !slices.ContainsFunc(got, func(d diagnostic) bool {
			return d.Severity == "error" && strings.Contains(d.Summary, w[0]) && strings.Contains(d.Detail, w[1]) && strings.Contains(d.Snippet.Code, w[2])
		}) {
			t.Errorf("no error is like %q", w)
		}
	}
	if t.Failed() || len(got) != len(want) {
		t.Errorf("want %d diagnostics, got %d:\n%q", len(want), len(got), got)
	}
}

// Every block there also has an argument that is unknown until apply.
func testMistakes(t *testing.T, tool tool) {
	expectDiagnostics(t, diagnosticsIn(t, tool.open(t, "testdata/mistakes").run(1, "plan", "-json")), [][3]string{
		{"base.yaml:2:1: liftoff error [misspelt-key]", `Hint: did you mean "packages"?`, "spec_file"},
		{"<spec>:4:3: liftoff error [unfilled-ref]", `add it to values, as "Missing"`, "spec"},
		{"[unused-set]", `"Spare", given in values`, "Spare"},
		{"part[1]/broken.sh:3:", "Hint:", "content"},
		{"[misspelt-content-type]", "text/cloud-config", "content_type"},
		{"Invalid target", `did you mean "karpenter"?`, "target"},
	})
}

func testSensitive(t *testing.T, tool tool) {
	log := tool.open(t, "testdata/sensitive").run(1, "plan", "-json", "-var", "token=hunter2 & co")
	expectDiagnostics(t, diagnosticsIn(t, log), [][3]string{
		{"[invalid-plan]", `"***" is not the name of a log group`, "Group"},
		{"Invalid stack", `"***" is not a stack's name`, "stack"},
		{"[invalid-plan]", "withheld", "spec"},
	})
	if strings.Contains(log, "hunter2") {
		t.Errorf("the value shows:\n%s", log)
	}
}
