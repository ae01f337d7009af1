package cfn

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/cfnlint"
)

var agentFlags = []string{"--agent-url", "https://example.com/liftoff", "--agent-sha256", strings.Repeat("0", 64)}

// try is liftoff for a run that may fail.
func try(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, said strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(fakeaws.Env(deadEndpoint), asLiftoff), &out, &said
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), said.String(), cmd.ProcessState.ExitCode()
}

// importAndBuild runs import and then the command that it prints. It gives what that wrote and said.
func importAndBuild(t *testing.T, input string, flags ...string) (output, said string) {
	t.Helper()
	_, said = liftoff(t, append([]string{"import", input, "-o", filepath.Join(t.TempDir(), "web")}, flags...)...)
	lines := strings.Split(strings.TrimSpace(said), "\n")
	next := strings.Fields(lines[len(lines)-1])
	_, said = liftoff(t, slices.Concat(next[1:], agentFlags)...)
	return next[len(next)-1], said
}

// importedTemplates gives the wired form of each user data for Linux in the corpus and in testdata, with its source.
func importedTemplates(t *testing.T) (sources map[string]string) {
	t.Helper()
	names, _ := filepath.Glob("../../../shared/corpus/templates/*")
	if len(names) == 0 {
		t.Log("the corpus of published templates is not beside this checkout, so only testdata is imported")
	}
	sources = map[string]string{}
	for _, name := range append(names, "testdata/import.yaml") {
		data := read(t, name)
		template, findings := cfntemplate.Parse(name, data)
		if template == nil {
			t.Fatal(findings)
		}
		source := write(t, filepath.Join(t.TempDir(), filepath.Base(name)), data)
		for _, u := range template.UserData() {
			if u.Node != nil && !bytes.Contains(data, []byte("cfn-init.exe")) {
				wired, _ := importAndBuild(t, source, "--resource", u.Owner.ID)
				sources[wired] = source
			}
		}
	}
	return sources
}

// lintRules counts the findings of each rule.
func lintRules(t *testing.T, file string) (counts map[string]int, findings diag.Findings) {
	t.Helper()
	out, said, _ := try(t, "lint", "--format", "json", file)
	var report struct{ Findings diag.Findings }
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatal(err, said)
	}
	counts = map[string]int{}
	for _, f := range report.Findings {
		counts[f.Rule]++
	}
	return counts, report.Findings
}

func TestImportsPassOurLintWithNothingNew(t *testing.T) {
	for wired, source := range importedTemplates(t) {
		before, _ := lintRules(t, source)
		// A failure that the script overlooks goes by another rule once the script does not signal.
		before["unchecked-command"] += before["signal-ignores-failure"]
		after, findings := lintRules(t, wired)
		for _, f := range findings {
			if after[f.Rule] > before[f.Rule] {
				t.Errorf("%s: %s", filepath.Base(source), f)
			}
		}
	}
}

func TestImportsPassCfnLintWithNothingNew(t *testing.T) {
	cfnLint := cfnlint.Find(t)
	sources := importedTemplates(t)
	var files []string
	for wired, source := range sources {
		files = append(files, wired, source)
	}
	broken := write(t, filepath.Join(t.TempDir(), "broken.yaml"), []byte("Resources: {Web: {Type: AWS::EC2::Instance, Properties: {ImageId: !Ref Missing}}}"))
	out, _ := cfnLint(append(slices.Compact(slices.Sorted(slices.Values(files))), broken)...) // It fails for the broken one.
	found := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		// A line has the file, four numbers, and the rule with its message.
		if fields := strings.SplitN(line, ":", 6); len(fields) == 6 {
			found[fields[0]] = append(found[fields[0]], fields[5])
		}
	}
	if len(found[broken]) == 0 {
		t.Fatalf("cfn-lint finds no fault with a broken ref:\n%s", out)
	}
	for wired, source := range sources {
		for _, finding := range found[wired] {
			if !slices.Contains(found[source], finding) {
				t.Errorf("%s: %s", filepath.Base(source), finding)
			}
		}
	}
}

func TestWiringTellsOfInitThatNothingRunsAnyMore(t *testing.T) {
	source := write(t, filepath.Join(t.TempDir(), "stack.yaml"), read(t, "testdata/import.yaml"))
	if _, said := importAndBuild(t, source); strings.Count(said, "[wire-init]") != 1 || strings.Contains(said, "[init-not-run]") {
		t.Error(said)
	}
	if _, said := importAndBuild(t, source, "--keep-init"); strings.Contains(said, "[wire-init]") {
		t.Error(said)
	}
	script := write(t, filepath.Join(t.TempDir(), "other.sh"), []byte("#!/bin/sh\ndate\n"))
	if _, said := liftoff(t, "build", script, "--resource", "Web", "--template", source); strings.Contains(said, "[wire-init]") || !strings.Contains(said, "[init-not-run]") {
		t.Error(said)
	}
}

func TestImportOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	kept := write(t, filepath.Join(dir, "liftoff.yaml"), []byte("mine"))
	if _, said, status := try(t, "import", "testdata/import.yaml", "-o", dir); status != 1 || !strings.Contains(said, "not empty") || string(read(t, kept)) != "mine" {
		t.Error(status, said)
	}
	source := write(t, filepath.Join(dir, "wired.yaml"), read(t, "testdata/import.yaml"))
	if wired, _ := importAndBuild(t, source); filepath.Base(wired) != "wired-2.yaml" {
		t.Error(wired)
	}
}

func TestImportTakesTheCLIsJSON(t *testing.T) {
	dir := t.TempDir()
	userData := base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\ndate\ncfn-signal -e $? --stack web --resource Web\n"))
	reply := write(t, filepath.Join(dir, "reply.json"), []byte(`{"InstanceId": "i-1", "UserData": {"Value": "`+userData+`"}}`))
	liftoff(t, "import", reply, "-o", dir+"/web")
	if got := string(read(t, dir+"/web/user-data.sh")); got != "#!/bin/sh\ndate\n" {
		t.Error(got)
	}
}

func TestUnpackPointsATemplateToImport(t *testing.T) {
	if _, said, status := try(t, "inspect", "testdata/import.yaml", "--unpack", "my web"); status != 2 || !strings.Contains(said, "liftoff import testdata/import.yaml -o 'my web'") {
		t.Error(status, said)
	}
}
