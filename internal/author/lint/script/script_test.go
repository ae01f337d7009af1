package script

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func check(s Script, text string) (diag.Findings, string) {
	s.Text, s.Locate = []byte(text), yamlx.InFile("f")
	findings := Check(s)
	var listed []string
	for _, f := range findings {
		listed = append(listed, fmt.Sprintf("%s@%d", f.Rule, f.Line))
	}
	return findings, strings.Join(listed, " ")
}

func TestScripts(t *testing.T) {
	const sh, bash, strict = "#!/bin/sh\n", "#!/bin/bash\n", "#!/bin/bash\nset -euo pipefail\n"
	const unit = "cat >/etc/systemd/system/a.service <<E\nAfter=b.service\nE\n"
	for text, want := range map[string]string{
		sh + "if true; then\necho":                  "shell-syntax@2",
		sh + "echo 'open":                           "shell-syntax@2",
		sh + "tail -n +4 $0\nexit\n)'\x01(":         "",
		strict + "shopt -s extglob\nls !(a)":        "",
		"#!/usr/bin/python3\nif (:":                 "",
		"#!/bin/bash -e -x\ntrue":                   "bad-shebang@1",
		"#!/bin/bash -euo pipefail\ntrue":           "bad-shebang@1",
		"#!/usr/bin/env bash -e\ntrue":              "bad-shebang@1",
		"#!bash\ntrue":                              "bad-shebang@1",
		"#!/usr/bin/env -S bash -e\ncp a b\ncp b c": "",

		sh + "[[ -e a ]]":         "bashism@2",
		sh + "source /etc/a":      "bashism@2",
		sh + "mkdir /a/{b,c}":     "bashism@2",
		sh + "make &>log":         "bashism@2",
		sh + "echo ${a//b/c}":     "bashism@2",
		sh + "[ a == b ]":         "bashism@2",
		sh + "find -exec rm {} +": "",
		bash + "[[ -e a ]]":       "",

		strict + "sudo cloud-init status --wait":                                        "waits-for-cloud-init@3",
		strict + "until [ -f /var/lib/cloud/instance/boot-finished ]; do sleep 1; done": "waits-for-cloud-init@3",
		strict + "(cloud-init status --wait; touch a) &":                                "",
		strict + "later() { cloud-init status --wait; }\nlater &":                       "",
		strict + unit + "systemctl enable --now a":                                      "waits-for-cloud-init@6",
		strict + unit + "systemctl start --no-block a":                                  "",
		strict + "systemctl restart nginx":                                              "",
		strict + "shutdown -r now":                                                      "reboot-in-script@3",
		strict + "systemctl reboot":                                                     "reboot-in-script@3",
		strict + "shutdown -r +5\necho reboot":                                          "",

		sh + "cp a b\ncp b c\ncp c d":                "unchecked-command@2",
		sh + "echo a\ncp b c":                        "",
		"#!/bin/bash -xe\ncp a b\ncp b c":            "",
		sh + "cp a b || exit 1\ncp b c\nexit $?":     "",
		sh + "f() { cp a b; cp b c; }\nset -e\nf\nf": "",
		strict + "set +e\ncp a b\nset -e\ntrue":      "",
		strict + "cd a && make\ntrue":                "unchecked-command@3",
		strict + "[ -e a ] && make\ntrue":            "",
		strict + "export A=$(aws ssm get-parameter)": "unchecked-command@3",
		"#!/bin/sh -e\ncurl -fsS a | sh":             "unchecked-pipeline@2",
		"#!/bin/sh -e\necho a | grep b | sh":         "",
		strict + "curl -sS a | sh":                   "curl-without-fail@3",
		strict + "curl -Lo file a":                   "curl-without-fail@3",

		strict + "yum install nginx":                                 "package-prompt@3",
		strict + "dnf -y install nginx":                              "",
		strict + "apt-get update\napt-get install -y nginx":          "package-lock@4",
		strict + "apt-get -o DPkg::Lock::Timeout=60 -y dist-upgrade": "package-prompt@3",
		strict + "until apt-get install -qy nginx; do sleep 1; done": "",
	} {
		if findings, got := check(Script{Units: map[string]string{"b.service": "After=cloud-final.service"}}, text+"\n"); got != want {
			t.Errorf("%q: want %q, got\n%s", text, want, findings)
		}
	}
}

func TestEveryWrapperIsSeenThrough(t *testing.T) {
	for _, wrapper := range []string{
		"sudo", "sudo -Hu root", "setsid", "stdbuf -oL", "stdbuf -o L", "ionice -c3", "ionice -c 3", "env -u A B=c", "nice -n 5", "nohup", "command",
		"timeout -s KILL $T", "flock -w 5 /lock", "runuser -u root --", "su root --", "systemd-run --unit a", "cloud-init-per once a", "xargs -I {}",
		"eatmydata", "exec", "/usr/bin/time -o f", "busybox", "retry 3", "sudo setsid nice",
	} {
		if findings, _ := check(Script{}, "#!/bin/bash\n"+wrapper+" apt-get install nginx\n"); len(findings) == 0 || findings[0].Rule != rule.PackagePrompt.ID {
			t.Errorf("behind %s: got %s", wrapper, findings)
		}
		if calls := selfsignal.CallsIn([]byte(wrapper + " cfn-signal")); len(calls) != 1 {
			t.Errorf("behind %s: got the calls %v", wrapper, calls)
		}
	}
	for _, harmless := range []string{"command -v reboot", "systemd-run --on-active=60 reboot", "setsid -f cloud-init status --wait", "systemd-run sh -c 'cloud-init status --wait'"} {
		if findings, got := check(Script{}, "#!/bin/bash\n"+harmless+"\n"); got != "" {
			t.Errorf("%s: got %s", harmless, findings)
		}
	}
}

func TestWhereAScriptRunsMatters(t *testing.T) {
	for _, c := range []struct {
		script     Script
		text, want string
	}{
		{Script{Kind: Runcmd, EntryLines: []int{1, 2}}, "cp a b\ncp b c\n", "unchecked-command@1"},
		{Script{Kind: Runcmd, EntryLines: []int{1, 2}, EntriesChecked: true}, "cd a && make\ncp b c\n", ""},
		{Script{Kind: Runcmd, EntryLines: []int{1, 3}, EntriesChecked: true}, "cp a b\ncp b c\ntrue\n", "unchecked-command@1"},
		{Script{Kind: Bootcmd, EntryLines: []int{1}}, "systemctl start nginx\n", "early-unit-start@1"},
		{Script{Kind: StepRun}, "cloud-init status --wait\ncurl -f a | sh\n[[ a ]]\n", ""},
	} {
		if findings, got := check(c.script, c.text); got != c.want {
			t.Errorf("%q: want %q, got\n%s", c.text, c.want, findings)
		}
	}
	findings, _ := check(Script{}, "#!/bin/sh\necho 한글; cp a b\ncp a b\ntrue\n")
	if len(findings) != 1 || findings[0].Column != 10 || !strings.Contains(findings[0].Message, "1 more") {
		t.Errorf("got %s", findings)
	}
}

// Debian's own scripts work, so an error in one is a false one.
func TestNoErrorInWorkingScripts(t *testing.T) {
	root, checked := guesttest.Image(t, container.Debian13).Root, 0
	for _, pattern := range []string{"usr/bin/*", "usr/sbin/*", "var/lib/dpkg/info/*inst", "usr/lib/*/*"} {
		names, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, name := range names {
			if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 200_000 {
				continue
			}
			if text, _ := os.ReadFile(name); strings.HasPrefix(string(text), "#!") {
				checked++
				if findings, _ := check(Script{Kind: StepFile}, string(text)); findings.HasErrors() {
					t.Errorf("%s: %v", name, findings.Err())
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d scripts were checked", checked)
	}
}

func checkPositions(t interface{ Fatalf(string, ...any) }, text string) {
	text = "#!/bin/sh\n" + text
	findings, _ := check(Script{}, text)
	for _, f := range findings {
		if f.Line < 1 || f.Line > strings.Count(text, "\n")+1 || f.Column < 1 {
			t.Fatalf("%s is outside the script", f)
		}
	}
}

func TestAnyWordsAreSurvived(t *testing.T) {
	word := rapid.SampledFrom(strings.Split("sudo,-u,env,curl,apt-get,install,set,-o,systemctl,start,export,a=$(b),$(,),{,},f(),|,&&,||,&,\n,<<E,E,>,if,then,fi,',$?,!,exit,sh,-c,-x,cat,tee,a,./a,su,<,<<<,$HOME,[", ","))
	rapid.Check(t, func(t *rapid.T) { checkPositions(t, strings.Join(rapid.SliceOf(word).Draw(t, "words"), " ")) })
	checkPositions(t, strings.Repeat("$(", 1<<20))
}

func FuzzCheck(f *testing.F) {
	f.Add("f() { sudo -u a curl b | sh; }\ncat >/etc/systemd/system/a <<E\nE\nexport a=$(b) && for c in {1,2}; do f & done\n")
	f.Fuzz(func(t *testing.T, text string) { checkPositions(t, text) })
}
