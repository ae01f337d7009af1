package script

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestSyntaxErrorsAreThoseOfBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		guesttest.Skip(t, "there is no bash")
	}
	for _, text := range []string{
		`echo "${A} b`, "if [ -n \"${A}\" ]; then\necho", "if [ \"${A}\" ] then\necho\nfi", `echo "${A b"`, "echo $((1 + 2", "while ((1)); do echo",
		"((cd a; ls) | cat)", "echo $((cd a; ls) | cat)", "echo ${a[b c]}", "echo ${a.b}", "echo ${}",
		"cat <<EOF\na", "if true; then cat <<EOF\na",
	} {
		refused := exec.CommandContext(t.Context(), "bash", "-n", "-c", text).Run() != nil
		if findings, _ := check(Script{Kind: StepRun}, text+"\n"); findings.HasErrors() != refused {
			t.Errorf("%q: bash refuses it: %v, got\n%s", text, refused, findings)
		}
	}
}

func TestLoopsDocumentsAndInlineScripts(t *testing.T) {
	const end, waits = "/var/lib/cloud/instance/boot-finished", "error waits-for-cloud-init"
	for text, want := range map[string]string{
		"for d in a b; do if [ -f " + end + " ]; then echo; fi; done":   "",
		"while read a; do if [ -f " + end + " ]; then echo; fi; done":   "",
		"until [ -f " + end + " ] || [ $i -gt 9 ]; do i=$((i+1)); done": "",
		"while :; do [[ -f " + end + " ]] && break; done":               waits,
		"until cloud-init status | grep -q done; do sleep 1; done":      waits,
		"until ping a; do cloud-init status; echo done; done":           "",

		"cat <<EOF\na":              "warning shell-syntax",
		"cat <<EOF\na\n  EOF\ntrue": "error shell-syntax",
		"cat <<EOF\na\nEOT\ntrue":   "error shell-syntax",

		"sudo bash -eo pipefail -c 'cloud-init status --wait'": waits,
		"sh -c 'cloud-init status --wait' &":                   "",
		`sh -c "sh -c \"reboot\""`:                             "warning reboot-in-script",
		"bash -c 'if true; then echo'":                         "error shell-syntax",
		`bash -c "if true; then $A"`:                           "",
		`sh -c 'echo '\''('\'`:                                 "",
		"bash file -c '('":                                     "",
	} {
		findings, _ := check(Script{}, "#!/bin/bash\nset -eo pipefail\n"+text+"\n")
		var got []string
		for _, f := range findings {
			if got = append(got, string(f.Severity)+" "+f.Rule); f.Line != 3 {
				t.Errorf("%q: %s is on the wrong line", text, f)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: want %q, got\n%s", text, want, findings)
		}
	}
}

func BenchmarkRepeatedCommands(b *testing.B) {
	for name, command := range map[string]string{"packages": "apt-get install -y a\n", "one line": "cp a b; "} {
		for size, count := range map[string]int{"6k": 6_000, "60k": 60_000} {
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					check(Script{}, "#!/bin/bash\n"+strings.Repeat(command, count))
				}
			})
		}
	}
}
