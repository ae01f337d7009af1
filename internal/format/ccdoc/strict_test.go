package ccdoc_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func strictOf(text string) (plain, strict ccdoc.Config, findings string) {
	plain, _ = ccdoc.Parse(ccdoc.Source{Text: []byte(text)})
	strict, found := plain.Strict(ccdoc.Origin{Name: `my "é".yaml`, Config: plain})
	return plain, strict, found.String()
}

// runList joins a list as cloud-init does, and runs it with liftoff's folders inside dir.
func runList(t *testing.T, sh, dir, key string, config ccdoc.Config) (output string, status int) {
	t.Helper()
	text, _ := config.Bytes()
	root, _ := yamlx.Parse(text, yamlx.InFile(""))
	var script string
	for _, entry := range root.Get(key).Items {
		if entry.Type() == yamlx.Str {
			script += entry.Text
		}
		for _, word := range entry.Items {
			script += shell.Quote(word.Text) + " "
		}
		script += "\n"
	}
	if _, err := exec.LookPath(sh); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs " + sh)
	}
	cmd := exec.CommandContext(t.Context(), sh, "-c", strings.NewReplacer("/run/liftoff", dir, "/var/lib/liftoff/instances", dir).Replace(script))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "INSTANCE_ID=.")
	out, _ := cmd.Output()
	return strings.Join(strings.Fields(string(out)), " "), cmd.ProcessState.ExitCode()
}

func TestStrictLists(t *testing.T) {
	for _, c := range []struct {
		list, output   string
		status, failed int
	}{
		{list: `[cd /, A=1, "f() { echo $A $PWD; }", f]`, output: "1 /"},
		{list: `["sleep 0 &", "echo a # why", null, "# alone", [echo, "it's", 1], ""]`, output: "a it's 1"},
		{list: `["cat <<E\na\nE", "cat <<E", b, "E\necho c", "cat <<E", "E", echo d]`, output: "a b c d"},
		{list: `['echo a \', b, "echo c |", cat, "false ||", echo d, "echo 'e", "f'", 'echo g \']`, output: "a b c d e f g"},
		{list: `[if, "false", then echo a, else, "echo $?", fi, "for i in 1 2; do", "echo $i", done]`, output: "1 1 2"},
		{list: `["f() {", "false", echo a, "}", f, "case x in", "x) echo b", "echo c;;", esac]`, output: "a b c"},
		{list: `[set -euC, IFS=0, echo a, echo b]`, output: "a b"},
		{`[echo a, "false && true", echo b]`, "a", 1, 2},
		{`[null, [sh, -c, exit 7], echo b]`, "", 7, 2},
		{`[echo a, "# why\n(exit 4)", "# next", "\n# why\necho b"]`, "a", 4, 2},
		{`[set -e, "false\necho a", echo b]`, "", 1, 2},
		{`[echo a, exit 3]`, "a", 3, 2},
		{`["trap 'echo $?' EXIT", (exit 5), echo b]`, "5", 5, 2},
		{`["if true; then", echo a, "false", echo b, fi]`, "a", 1, 3},
		{`["for i in 1 2; do", "echo $i", "[ $i = 2 ]", done]`, "1", 1, 3},
	} {
		for _, sh := range []string{"dash", "bash"} {
			_, strict, findings := strictOf("runcmd: " + c.list)
			dir := t.TempDir()
			output, status := runList(t, sh, dir, "runcmd", strict)
			record, _ := os.ReadFile(filepath.Join(dir, "runcmd"))
			number, _ := strconv.Atoi(strings.TrimSpace(string(record)))
			command, _ := strict.Command("runcmd", number)
			if findings != "" || output != c.output || status != c.status || status != 0 && (command.Number != c.failed || command.Origin != `my "é".yaml`) {
				t.Errorf("%s, %s: printed %q, exited %d at %+v %s", sh, c.list, output, status, command, findings)
			}
		}
	}
}

func TestBootcmdIsAsWrittenAfterTheVerdict(t *testing.T) {
	plain, strict, _ := strictOf(`bootcmd: ["false", "echo $?", set -e, "false && true", echo a, "false && true"]`)
	dir := t.TempDir()
	if output, status := runList(t, "sh", dir, "bootcmd", strict); output != "" || status != 1 {
		t.Errorf("before: printed %q, exited %d", output, status)
	}
	if err := os.WriteFile(filepath.Join(dir, "settled"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, config := range []ccdoc.Config{plain, strict} {
		if output, status := runList(t, "sh", dir, "bootcmd", config); output != "1 a" || status != 1 {
			t.Errorf("after: printed %q, exited %d", output, status)
		}
	}
}

func TestAListThatCannotBeFollowedIsLeftWithAWarning(t *testing.T) {
	for _, entry := range []string{"if true; then", "true", "echo a: b"} {
		if _, strict, findings := strictOf("runcmd:\n- echo a\n- " + entry); strict.IsStrict() || !strings.Contains(findings, "3:3: warning") {
			t.Errorf("%s: %s", entry, findings)
		}
	}
}

func unwrapsToItself(text string) bool {
	plain, strict, _ := strictOf(text)
	want, _ := plain.Bytes()
	wrapped, _ := strict.WithBoothookFallback().Bytes()
	read, _ := ccdoc.Parse(ccdoc.Source{Text: wrapped})
	got, _ := read.Unwrap().Bytes()
	return bytes.Equal(got, want)
}

func TestUnwrapUndoesStrict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entry := rapid.SampledFrom([]string{"a", "if a; then", "fi", "cat <<E", "E", `a \`, "", "# b", "a &&", "for i in 1; do", "done"})
		list, _ := json.Marshal(rapid.SliceOfN(entry, 1, 8).Draw(t, "entries"))
		if !unwrapsToItself("bootcmd: " + string(list) + "\nruncmd: " + string(list)) {
			t.Fatal("the list has changed")
		}
	})
}

func FuzzStrict(f *testing.F) {
	f.Add("if a; then", "b\nfi")
	f.Add("cat <<E", "E")
	f.Fuzz(func(t *testing.T, first, second string) {
		list, _ := json.Marshal([]string{first, second})
		if !strings.Contains(first+second, "_lo") && !strings.Contains(first+second, "#liftoff") && !unwrapsToItself("runcmd: "+string(list)) {
			t.Error("the list has changed")
		}
	})
}
