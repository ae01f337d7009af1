package signalflow_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	bash, strict = "#!/bin/bash\n", "#!/bin/bash -e\n"
	send         = "/opt/aws/bin/cfn-signal --stack s --resource R"
	onExit       = "trap '" + send + " -e $?' EXIT\n"
	onError      = "trap '" + send + " -e 1' ERR\n"
	helper       = "fail() { " + send + " -e 1 -r \"$1\"; exit 1; }\n"
	cdk          = "function exitTrap(){\nexitCode=$?\n" + send + " -e $exitCode || echo 'not sent'\n}\ntrap exitTrap EXIT\n"
	handle       = `curl -X PUT -H Content-Type: --data-binary "{\"Status\": \"%s\", \"UniqueId\": \"1\"}" liftoffref0x`
)

// findingsOf keeps those about failures and the signal.
func findingsOf(s script.Script, text string) (kept diag.Findings) {
	s.Text, s.Locate = []byte(text), yamlx.InFile("f")
	for _, f := range script.Check(s) {
		if strings.HasPrefix(f.Rule, "signal-") || strings.HasPrefix(f.Rule, "unchecked-") || f.Rule == rule.ShellSyntax.ID {
			kept = append(kept, f)
		}
	}
	return kept
}

func TestCorrectScriptsGetNothing(t *testing.T) {
	for _, text := range []string{
		bash + "setup\n" + send + " -e $?",
		bash + "setup\nrc=$?\necho done\n" + send + " --exit-code=\"${rc}\"\nexit $rc",
		bash + "a && b && c\n" + send + " -e$?",
		bash + "echo hello\n" + send,
		strict + onExit + "a\nb\n[ -f x ] || exit 3",
		strict + cdk + "a\nb",
		bash + cdk,
		bash + "(\n set +e\n cfn-init\n " + send + " -e $?\n cat /var/log/cfn-init.log >&2\n)",
		strict + onError + "a\nb\n" + send + " -e $?",
		bash + onError + "a\necho done\n" + send + " -e $?",
		"#!/bin/bash -eE\n" + onError + "main() { a; b; }\nmain\n" + send + " -e 0",
		bash + helper + "a || fail a\nif ! b; then fail b; fi\nc\n[ $? -eq 0 ] || fail c\n" + send + " -e 0",
		strict + "fail() { aws s3 cp log s3://b; " + send + " -s false; exit 1; }\na || fail\n" + send + " -s true",
		strict + "set +e\na\n" + send + " -e $?",
		strict + "rc=0\na || rc=$?\n" + send + " -e $rc",
		strict + "a || failed=1\nb || failed=1\n" + send + " -e ${failed:-0}",
		bash + "(set -e; a; b)\n" + send + " -e $?",
		bash + "main() { a || return; b || return 1; }\nmain\n" + send + " -e $?",
		bash + "report() { local rc=$1; " + send + " -e \"$rc\"; }\na\nreport $?",
		strict + "if a; then ok=true; else ok=false; fi\n" + send + " -s $ok",
		strict + "a && " + send + " -e 0 || " + send + " -e 1",
		bash + "set -o pipefail\na | tee log\n" + send + " -e $?",
		bash + "a 2>&1 | tee log\n" + send + " -e ${PIPESTATUS[0]}",
		bash + "a &\nwait $!\n" + send + " -e $?",
		bash + "n=0\na; n=$((n + $?))\nb; ((n += $?))\nif ((n == 0)); then " + send + "; else " + send + " -e 1; fi",
		bash + "a\ncase $? in 0) " + send + " -e 0;; *) " + send + " -e 1;; esac",
		bash + helper + "retry() { for i in 1 2 3; do \"$@\" && return; sleep 1; done; return 1; }\nretry a || fail\n" + send,
		bash + "until curl -f localhost; do sleep 1; done\n" + send + " -e 0",
		bash + "[ -f /done ] && exit 0\na\n" + send + " -e $?",
		strict + "S=$(which cfn-signal)\ntrap '$S -e $? liftoffref0x' EXIT\na",
		strict + "yum install -y aws-cfn-bootstrap\n" + onExit + "a",
		strict + "if [ liftoffref0x = true ]; then " + onExit + "fi\na",
		strict + "end() { rc=$?; rm -r /tmp/x; if [[ $rc -ne 0 ]]; then " + send + " -e 1; else " + send + "; fi; }\ntrap end 0\na",
		strict + "ok=false\ntrap '" + send + " -s $ok' EXIT\na\nok=true",
		strict + onExit + "id=$(curl -f a | jq .id)\nif rpm -qa | grep -q a; then b; fi\nwhile read -r a; do c; done <f",
		strict + ". /opt/lib.sh\na || die\n" + send,
		strict + "cat >/opt/end.sh <<'E'\n#!/bin/sh\ncfn-signal -e $1\nE\ntrap '/opt/end.sh $?' EXIT\na\n" + send,
		strict + "liftoff exec --stack s --resource R -- a",
		strict + "curl -fo /usr/bin/liftoff u\nchmod +x /usr/bin/liftoff\nexec liftoff exec --stack s --resource R -- a",
		strict + "trap '[ $? = 0 ] && s=SUCCESS || s=FAILURE; aws cloudformation signal-resource --status $s' EXIT\na\nb",
		bash + "s=SUCCESS\na || s=FAILURE\n" + fmt.Sprintf(handle, "$s"),
		strict + "ln -s /usr/local/bin/cfn-signal /opt/aws/bin/\ncurl -X PUT -H 'a: b' http://localhost/token\necho cfn-signal -e 0",
	} {
		if findings := findingsOf(script.Script{}, text+"\n"); len(findings) > 0 {
			t.Errorf("%s\ngot %s", text, findings)
		}
	}
}

func TestMistakes(t *testing.T) {
	const (
		unreachable, wrong = "error signal-unreachable-on-failure@", "error signal-wrong-status@"
		fixed, ignored     = "warning signal-fixed-success@", "warning signal-ignores-failure@"
	)
	for _, c := range []struct{ text, want, says string }{
		{strict + "a\n" + send + " -e $?", unreachable + "3", "a on line 2"},
		{bash + "set -eou pipefail\nx=$(a | cut -f1)\n" + send + " -s true", unreachable + "4", "trap 'cfn-signal -e $?"},
		{"#!/bin/sh\nset -o errexit\nS=$(command -v cfn-signal)\na\nrc=$?\nsudo $S -e $rc", unreachable + "6", ""},
		{strict + "yum install -y aws-cfn-bootstrap\n" + send + " -e $?", unreachable + "3", "yum"},
		{strict + "a\nliftoff signal -e $?", unreachable + "3", "trap 'liftoff signal"},
		{strict + "a\nliftoff exec --stack s -- b", unreachable + "2", ""},
		{strict + "a\naws --region r cloudformation signal-resource --status SUCCESS", unreachable + "3", "--status $s"},
		{strict + "a\n" + fmt.Sprintf(handle, "SUCCESS"), unreachable + "3", ""},
		{strict + helper + "a || fail\nb\n" + send, unreachable + "4", "if b fails"},
		{strict + "a\nset +e\nb\n" + send + " -e $?", unreachable + "2", ""},
		{strict + "a\n" + onExit + "b", unreachable + "2", "before this command"},
		{strict + "r=$(curl -f a)\ntrap 'cfn-signal -e $? --region $r' EXIT\nb", "warning signal-unreachable-on-failure@2", ""},
		{strict + onExit + "trap 'rm x' EXIT\na\n" + send, unreachable + "5", ""},
		{strict + onError + "main() { a; }\nmain\n" + send, unreachable + "5", "set -E"},
		{strict + onError + "a\n[ -f x ] || exit 1\n" + send, unreachable + "4", "on EXIT instead"},
		{bash + "die() { echo \"$1\"; exit 1; }\na || die a\nb\n" + send + " -e $?", unreachable + "2", "this exit"},
		{bash + "a || { echo failed; exit; }\n" + send, unreachable + "2", ""},
		{bash + "a && " + send, unreachable + "2", ""},
		{bash + "a\nexit $?\n" + send + " -e $?", unreachable + "3", "always ends"},

		{bash + send + " -e $?", wrong + "2", "no command"},
		{bash + "a\necho done\n" + send + " -e $?", wrong + "4", "status of echo"},
		{bash + "a\nx=1\n" + send + " -e $?", wrong + "4", "an assignment"},
		{bash + "f() { a; local rc; rc=$?; " + send + " -e $rc; }\nf", wrong + "2", "status of local"},
		{bash + "export x=$(a)\n" + send + " -e $?", wrong + "3", "line of its own"},
		{bash + "a | tee log\n" + send + " -e $?", wrong + "3", "pipefail"},
		{bash + "a &\n" + send + " -e $?", wrong + "3", `wait "$!"`},
		{bash + "a || echo failed\n" + send + " -e $?", wrong + "3", "echo"},
		{bash + "a\n" + send + " --region $(b) -e $?", wrong + "3", "$(…)"},
		{bash + "a\n" + send + " -e $?\ncfn-signal -e $? liftoffref0x", wrong + "4", "the signal before"},
		{bash + "a\nsleep 1\nif [ $? = 0 ]; then " + send + "; else " + send + " -e 1; fi", wrong + "4", "sleep"},
		{strict + "trap \"" + send + " -e $?\" EXIT\na", wrong + "2", "single quotes"},
		{strict + "trap 'echo bye; " + send + " -e $?' EXIT\na", wrong + "2", "echo"},

		{bash + "a\n" + send + " -e 0", fixed + "3", "even if a on line 2"},
		{bash + "a\n" + send, fixed + "3", "add set -e, and move the signal into a trap"},
		{bash + "a || echo failed\n" + send + " --success true", fixed + "3", ""},
		{strict + "trap '" + send + " -e 0' EXIT\na", fixed + "2", ""},

		{bash + "a\nb\n" + send + " -e $?", ignored + "2", "into a trap"},
		{bash + helper + "a\nb || fail\n" + send + " -e 0", ignored + "3", ""},
		{bash + cdk + "a\necho done", ignored + "7", "add set -e after the trap"},
		{strict + onExit + "curl -f a | sh", ignored + "3", "pipefail"},
		{strict + "rc=0\n(a; b) || rc=$?\n" + send + " -e $rc", ignored + "3", "does not hold"},
		{bash + "for p in a b; do install $p; done\n" + send + " -e $?", ignored + "2", ""},
		{bash + "a\nliftoff exec --stack s -- b", ignored + "2", ""},
		{bash + "a\n" + send + " -e $?\nb\nc", "warning unchecked-command@4", "set -e alone would skip"},
	} {
		findings := findingsOf(script.Script{}, c.text+"\n")
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%s %s@%d", f.Severity, f.Rule, f.Line))
		}
		if strings.Join(got, " ") != c.want || !strings.Contains(findings.String(), c.says) {
			t.Errorf("%s\nwant %s, saying %q; got\n%s", c.text, c.want, c.says, findings)
		}
	}
}

func TestOnlyWhatRunsWithoutAPlanIsFollowed(t *testing.T) {
	const text = "set -e\na\n" + send + " -e $?\n"
	for _, c := range []struct {
		script script.Script
		found  bool
	}{
		{script.Script{Kind: script.Runcmd, EntryLines: []int{1, 2, 3}}, true},
		{script.Script{Kind: script.Runcmd, EntryLines: []int{1, 2, 3}, EntriesChecked: true}, false},
		{script.Script{Kind: script.StepRun}, false},
	} {
		if findings := findingsOf(c.script, text); findings.HasErrors() != c.found {
			t.Errorf("%+v: got %s", c.script, findings)
		}
	}
}

func survive(t interface{ Fatalf(string, ...any) }, text string) {
	text = bash + text + "\n" + send + " -e $?\n"
	lines := strings.Count(text, "\n") + 1
	for _, f := range findingsOf(script.Script{}, text) {
		if f.Line < 1 || f.Line > lines || f.Hint == "" || strings.Contains(f.Message, "if  fails") || strings.HasPrefix(f.Message, " ") {
			t.Fatalf("%s is outside the script, or lacks something", f)
		}
	}
	for _, call := range signalflow.Calls([]byte(text), yamlx.InFile("f")) {
		if call.At.Line < 1 {
			t.Fatalf("%+v has no place", call)
		}
	}
}

func TestAnyWordsAreSurvived(t *testing.T) {
	word := rapid.SampledFrom(strings.Split(`a,f,f() { f; a; },cfn-signal,liftoff exec,curl -T,-e,--,$?,"$@",x=$?,$x,x=$(a),local,set -e,trap,'exit 1',EXIT,ERR,eval,exit,return,break 2,shift,sudo -u,exec,[,],!,|,&&,||,&,(a),((x++)),;,`+"\n,\n", ","))
	rapid.Check(t, func(t *rapid.T) { survive(t, strings.Join(rapid.SliceOf(word).Draw(t, "words"), " ")) })
}

// costly are scripts whose paths, calls or values multiply.
func costly(n int) map[string]string {
	var calls, choices strings.Builder
	for i := range n {
		fmt.Fprintf(&calls, "f%d() { f%d; f%[2]d; f%[2]d; f%[2]d; }\n", i, i+1)
		fmt.Fprintf(&choices, "if a; then v%d=1; fi\n", i)
	}
	return map[string]string{
		"commands":  strings.Repeat("a b c || echo failed\n", n),
		"calls":     calls.String() + "f0",
		"choices":   choices.String(),
		"loops":     strings.Repeat("while a; do ", n) + "b" + strings.Repeat("; done", n),
		"doubling":  "x=y\n" + strings.Repeat("x=$x$x\n", n),
		"arguments": "f() { f \"$@\" \"$@\" \"$@\" \"$@\"; }\n" + strings.Repeat("f a\n", n),
		"pipes":     strings.Repeat("grep a | ", n) + "b",
		"traps":     "trap 'eval \"$x\"' ERR\nx='eval \"$x\"; eval \"$x\"'\n" + strings.Repeat("a\n", n),
	}
}

func TestCostlyScriptsEnd(t *testing.T) {
	for _, text := range costly(200) {
		survive(t, text)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{400, 4000} {
		for name, text := range costly(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					findingsOf(script.Script{}, bash+text+"\n"+send+" -e $?\n")
				}
			})
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(helper + cdk + "a | tee b || fail; for i in 1 2; do [[ $? -ne 0 ]] && break; done; x=$(( ${PIPESTATUS[0]} + 1 ))")
	f.Add("set -eE; " + onError + "f() { local -a c=(cfn-signal -e); \"${c[@]}\" ${1:-0}; }; case $x in a) f 1 & ;; esac; eval 'exit 1'")
	f.Add(fmt.Sprintf(handle, "$s") + "\ncat >/a.sh <<E\nliftoff exec -- a\nE\nsh /a.sh")
	f.Fuzz(func(t *testing.T, text string) { survive(t, text) })
}
